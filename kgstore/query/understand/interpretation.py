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
    """The segment that the evidence comes from. For the prior, it is the segment's own text."""
    source: str
    """The kind of evidence: `prior`, `instance`, `concept`, `term`, `vectors`, `subject`, `object` or `pp`."""
    weight: float
    """How far it favours this sense over the runner-up, in log-odds."""


@dataclass(frozen=True)
class Segment:
    """One or more words of a text that belong together."""

    text: str
    """The words as they were typed."""
    start: int
    """The offset of its first character in the input."""
    end: int
    """The offset just past its last character."""
    concept: str | None = None
    """What it is. None for a function word, a verb, a modifier, or an unknown word that nothing explains."""
    entity: str | None = None
    """The key of the entity that it names."""
    alternatives: tuple[Scored, ...] = ()
    """Its possible senses, the chosen one first. Each has a concept, a probability and a sense key."""
    kind: Kind = "unknown"
    """`term` if the store knows it, `compound` for an unknown name or phrase, or another kind of word."""
    term: str | None = None
    """The normalised term, in the singular; for a verb, its lemma."""
    sense: str | None = None
    """The key of the chosen sense."""
    external_id: str | None = None
    """The id that came with the entity: a SKU, an ontology's id or a synset."""
    corrected: str | None = None
    """With `mend`, the corrected spelling. None if nothing was changed."""
    evidence: tuple[Clue, ...] = ()
    """With `explain`, the reasons for its sense, the strongest first."""
    quantity: Quantity | None = None
    """For a quantity, its number or range and its unit."""
    value: str | None = None
    """For a brand, colour or other attribute, the value to filter on, as the catalogue spells it."""
    negated: bool = False
    """Whether the query excludes it, like `arms` in `chair without arms`."""
    inferred: bool = False
    """Whether `concept` is a guess from the context, because the store does not know these words."""


@dataclass(frozen=True, slots=True)
class Interpretation:
    """One reading of a text: how it splits into segments, and what each means."""

    segments: tuple[Segment, ...]
    """The segments in order. Together they cover every word."""
    score: float
    """Higher is better. It compares readings of the same text only."""
    head: Segment | None = None
    """The segment that names what is wanted, like `battery` in `drill battery`."""
    categories: tuple[Scored, ...] = ()
    """Up to five catalogue categories with their probabilities, the likeliest first."""
    corrected: str | None = None
    """With `mend`, the whole text with its typos corrected. None if nothing was changed."""

    def __str__(self) -> str:
        return " | ".join(f"{s.text} [{s.concept}]" if s.concept else s.text for s in self.segments)
