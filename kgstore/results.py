"""The results that several questions share. The others stand beside the question that returns them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Literal

from kgstore.notebook import SHOWN_ROWS, html_table


@dataclass(frozen=True, slots=True)
class Scored:
    """One entry of a ranking."""

    name: str
    """The name to show."""
    score: float
    """Higher is better. The method that made the ranking says what it measures."""
    kind: Literal["word", "term", "entity"] = "term"
    """What kind of thing it is."""
    key: str = ""
    """The string to pass to another call to ask about exactly this thing."""


class _PackedScores:
    """Makes the dict `scores` when it is first read. With many labels, it costs more than finding the scores."""

    __slots__ = ("_packed",)
    _packed: tuple[Sequence[str], bytes]  # the labels, and a double for each

    if not TYPE_CHECKING:  # to which every name would be an attribute

        def __getattr__(self, name: str) -> dict[str, float]:
            if name != "scores":
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            labels, doubles = self._packed
            object.__setattr__(self, name, dict(zip(labels, memoryview(doubles).cast("d"), strict=True)))
            return self.scores


@dataclass(frozen=True, slots=True)
class Prediction(_PackedScores):
    """`label` is None if the item has no known word (`scores` is then empty), or if no label is good enough.

    `score` is that of `label`, or of the best label when none was good enough.
    """

    label: str | None
    """The best label, or None."""
    score: float
    """How likely the label is to be right. Methods other than the default give a similarity."""
    scores: Mapping[str, float]
    """The score of every label, in the order that the labels were given."""
    labels: tuple[str, ...] = ()
    """`label`, and with `multi_label` every other label that fits, best first."""
    path: tuple[str, ...] = ()
    """In a hierarchy of labels, the ancestors of `label` from the top, and then `label`."""
    words: tuple[Scored, ...] = ()
    """With `explain`, the text's words that count most towards the label."""
    entities: tuple[Scored, ...] = ()
    """With `explain`, the entities that the text and the label are both about."""

    def _repr_html_(self) -> str:
        ranked = sorted(self.scores.items(), key=lambda pair: -pair[1])
        caption = f"Label: {', '.join(self.labels)}" if self.labels else "No label"
        return html_table(caption, ["label", "score"], ranked, len(ranked))


def packed_predictions(
    paths: Sequence[tuple[str, ...]], scores: Iterable[float], labels: Sequence[str], doubles: Iterable[bytes]
) -> list[Prediction]:
    """Answers with the one label at the end of a path, and with `doubles` as the scores of `labels`.

    They are filled a field at a time, in a third of the time that a frozen class's constructor takes.
    """
    answers = list(map(object.__new__, repeat(Prediction, len(paths))))
    fields: dict[str, Iterable[object]] = {
        "label": map(itemgetter(-1), paths),
        "score": scores,
        "labels": map(itemgetter(slice(-1, None)), paths),
        "path": paths,
        "words": repeat(()),
        "entities": repeat(()),
        "_packed": zip(repeat(labels), doubles),
    }
    for name, values in fields.items():
        deque(map(getattr(Prediction, name).__set__, answers, values), maxlen=0)
    return answers


class Predictions(list[Prediction]):
    """A list, which a notebook shows as a table beside the first texts."""

    def __init__(self, answers: Iterable[Prediction] = (), texts: Sequence[str] = ()) -> None:
        super().__init__(answers)
        # By identity, so that a list that was sorted since shows no text beside another's answer.
        self._texts = list(zip(self[:SHOWN_ROWS], texts, strict=False))

    def _repr_html_(self) -> str:
        texts = {id(answer): text for answer, text in self._texts}
        rows = ((texts.get(id(answer)), ", ".join(answer.labels), answer.score) for answer in self)
        return html_table(f"Texts: {len(self):,}", ["text", "label", "score"], rows, len(self))


@dataclass(frozen=True, slots=True, repr=False)
class Topic:
    """A group of texts that are about one thing. Its name and description serve as a label for `classify`."""

    name: str
    """A name made of its most distinctive phrases."""
    description: str
    """The phrases to give to `classify` as the label's description."""
    rows: tuple[int, ...]
    """The positions of its texts in the input, from 0."""
    words: tuple[str, ...]
    """The words and phrases that set it apart from the other topics, best first."""
    examples: tuple[str, ...]
    """Its most typical texts."""

    def __repr__(self) -> str:
        return f"<Topic {self.name!r}: {len(self.rows):,} rows>"

    def _repr_html_(self) -> str:
        examples = "".join(f"<li>{escape(text[:300])}</li>" for text in self.examples)
        heading = f"<b>{escape(self.name)}</b> ({len(self.rows):,} rows)"
        return f"<p>{heading}<br>{escape(self.description)}</p><ul>{examples}</ul>"
