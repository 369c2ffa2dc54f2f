"""What `understand` returns."""

from dataclasses import dataclass
from typing import Literal

from kgstore.query.shop.quantities import Quantity
from kgstore.results import Scored

Kind = Literal["term", "compound", "quantity", "attribute", "verb", "modifier", "function", "unknown"]


@dataclass(frozen=True, slots=True)
class Clue:
    """One reason for a segment's sense."""

    text: str
    """The segment that gave it; the segment's own text for its prior."""
    source: str
    """`prior`, `instance`, `concept`, `term`, `vectors`, or the role `subject`, `object` or `pp`."""
    weight: float
    """How far it favours this sense over the runner-up, in log-odds."""


@dataclass(frozen=True)
class Segment:
    """One or more words that belong together. `text[start:end]` of the input is its text."""

    text: str
    start: int
    end: int
    concept: str | None = None
    """What it is. None for a function word, a verb, a modifier, or an unknown word that nothing explains."""
    entity: str | None = None
    """The key of the entity that it names."""
    alternatives: tuple[Scored, ...] = ()
    """Its senses, the chosen one first: the concept, its probability here, and the sense's key."""
    kind: Kind = "unknown"
    """`term` is one that the store knows; `compound` is a phrase that only its words vouch for."""
    term: str | None = None
    """The normalised term, in the singular; for a verb, its lemma."""
    sense: str | None = None
    """The key of the chosen sense."""
    external_id: str | None = None
    """The id that came with the entity: a SKU, an ontology's id or a synset."""
    corrected: str | None = None
    """What was read instead of `text`, if a typo was mended."""
    evidence: tuple[Clue, ...] = ()
    """Why it has this sense, the strongest reason first, if that was asked for."""
    quantity: Quantity | None = None
    """Its number or range, and unit."""
    value: str | None = None
    """For a facet or an attribute, the value to filter `concept` by, as the catalogue spells it if it has it."""
    negated: bool = False
    """Whether it is what the query does not want, as `arms` in `chair without arms`."""
    inferred: bool = False
    """Whether the store lacks it, and `concept` is only what its context suggests."""


@dataclass(frozen=True, slots=True)
class Interpretation:
    """One reading of a text. The scores of readings of the same text are comparable, and higher is better."""

    segments: tuple[Segment, ...]
    score: float
    head: Segment | None = None
    """The segment that names what is wanted."""
    categories: tuple[Scored, ...] = ()
    """The catalogue's categories, the likeliest first, with their probabilities. Empty if it has no such thing."""
    corrected: str | None = None
    """The whole text as it was read, if a typo was mended."""

    def __str__(self) -> str:
        return " | ".join(f"{s.text} [{s.concept}]" if s.concept else s.text for s in self.segments)
