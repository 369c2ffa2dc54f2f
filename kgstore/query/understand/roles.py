"""Verbs and prepositions in a text that has no parse: word order stands in for it."""

from collections.abc import Iterator
from typing import NamedTuple

from kgstore.paths import word_list
from kgstore.query.understand.inventory import VERB, Inventory
from kgstore.query.understand.lattice import Lattice
from kgstore.query.understand.pairs import digest
from kgstore.text.tokens import DETERMINERS

_PREPOSITIONS = {phrase: digest("pp", phrase) for phrase in word_list("prepositions.txt")}
# In prose these are often pronouns, and in a query seldom.
_DETERMINERS = DETERMINERS | {"her", "some", "any", "this", "that", "these", "those"}
_BEFORE_VERB = frozenset(
    [
        "to",
        "i",
        "you",
        "we",
        "they",
        "he",
        "she",
        "it",
        "who",
        "can",
        "will",
        "would",
        "should",
        "must",
        "don't",
        "not",
    ]
)


class Slot(NamedTuple):
    """What a verb or preposition says about the spans on one side of it."""

    candidate: int
    role: str
    column: int
    spans: list[int]


def verb_position(words: list[str], place: int) -> float:
    """Between 1 where only a verb could stand, and -1 where none could."""
    before = words[place - 1] if place else ""
    after = words[place + 1] if place + 1 < len(words) else ""
    if before in _BEFORE_VERB:
        return 1.0 if before != "to" or after else 0.0
    if before in _DETERMINERS or before in _PREPOSITIONS or after == "of":
        return -1.0
    if after in _DETERMINERS:
        return 1.0
    return -1.0 if not after else 0.0 if before else 0.5


def _following(lattice: Lattice, place: int) -> list[int]:
    words = lattice.words
    last = place + 1 if place < len(words) and words[place] in _DETERMINERS else place
    return [n for n, extent in enumerate(lattice.extents) if place <= extent[0] <= last]


def slots(inventory: Inventory, lattice: Lattice) -> Iterator[Slot]:
    words = lattice.words
    for span, (start, end, low, _) in zip(lattice.spans, lattice.extents, strict=True):
        if end - start > 1 or lattice.candidates[low] != span.form.low:
            continue
        if span.form.flags & VERB:
            phrase = inventory.candidate(span.form.low).term
            if start:
                before = [n for n, extent in enumerate(lattice.extents) if extent[1] == start]
                yield Slot(low, "subject", digest("subject", phrase), before)
            if end < len(words) and words[end] in _PREPOSITIONS:
                phrase, end = f"{phrase} {words[end]}", end + 1
            if end < len(words):
                yield Slot(low, "object", digest("object", phrase), _following(lattice, end))
        elif words[start] in _PREPOSITIONS and end < len(words):
            phrases = (" ".join(words[first:end]) for first in range(max(0, end - 4), end))
            column = next(_PREPOSITIONS[phrase] for phrase in phrases if phrase in _PREPOSITIONS)
            yield Slot(low, "pp", column, _following(lattice, end))
