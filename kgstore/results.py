"""The results that several questions share. The others stand beside the question that returns them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Scored:
    """One entry of a ranking. `name` is for people; `key` finds the same thing again."""

    name: str
    score: float
    kind: Literal["word", "term", "entity"] = "term"
    key: str = ""


@dataclass(frozen=True, slots=True)
class Prediction:
    """`label` is None if the item has no known word (`scores` is then empty), or if no label is good enough.

    `score` is that of `label`, or of the best label when none was good enough.
    """

    label: str | None
    score: float
    scores: Mapping[str, float]  # of every label, in the order they were given
    labels: tuple[str, ...] = ()  # `label`, and with `multi_label` every other that fits, best first
    path: tuple[str, ...] = ()  # the ancestors of `label` from the top, then `label`
    words: tuple[Scored, ...] = ()  # with `explain`: the words that spoke most for the label
    entities: tuple[Scored, ...] = ()  # with `explain`: the entities that the text and the label share
