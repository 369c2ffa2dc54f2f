"""A second opinion from a sentence encoder, on just the texts that the store is unsure of."""

from collections.abc import Sequence

import numpy as np

from kgstore.encoder import Encoder
from kgstore.linalg import Floats, Ints, unit
from kgstore.query.classify.deciding import shares
from kgstore.query.classify.scorer import Doubles
from kgstore.query.classify.settings import CONSULTING, SETTINGS
from kgstore.query.labels import Label, LabelTree

# An encoder is trained on sentences, and a bare name is none. The mean over some frames is steadier than any one.
_FRAMES = ("{}", "{}?", "about {}", "I have a question about {}.")
# Encoders differ in how alike they find things that have nothing in common, so each is asked about these.
_UNRELATED = (
    "a quiet river",
    "income tax",
    "she fixed the door",
    "violin lessons",
    "how old is it?",
    "red onions",
)


def _trust(texts: Sequence[str]) -> Doubles:
    """The store's say in each text. A short one depends more on grammar, which only the encoder reads."""
    words = np.array([len(text.split()) for text in texts], np.float64)
    return CONSULTING.store_weight * words / (words + CONSULTING.half_words)


def unsure(texts: Sequence[str], evidence: Doubles) -> Ints:
    """The texts whose best label does not stand out. One with no known word gets no guess, so is not among them."""
    top = shares(evidence).max(axis=1)
    return np.flatnonzero((top > 0) & (top < 1 - CONSULTING.leeway * _trust(texts)))


class Consultant:
    def __init__(self, encoder: Encoder, tree: LabelTree) -> None:
        self._encoder = encoder
        unrelated = encoder.encode(_UNRELATED)
        floor = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())
        scale = CONSULTING.encoder_weight / max(1 - floor, CONSULTING.least_range)
        self._labels = scale * unit(np.array([self._vector(leaf) for leaf in tree.leaves])).T.astype(
            np.float64
        )

    def _vector(self, label: Label) -> Floats:
        framed = self._encoder.encode([frame.format(label.text.replace("_", " ")) for frame in _FRAMES])
        examples = self._encoder.encode(label.examples).sum(axis=0) / max(len(label.examples), 1) ** 0.5
        return np.asarray(unit(framed.sum(axis=0, keepdims=True))[0] + SETTINGS.example_weight * examples)

    def revise(self, texts: Sequence[str], evidence: Doubles) -> None:
        """The encoder has a say in which label is best. Whether any fits stays the store's judgement."""
        rows = unsure(texts, evidence)
        asked = [texts[row] for row in rows.tolist()]
        scores = _trust(asked)[:, None] * evidence[rows] + self._encoder.encode(asked) @ self._labels
        evidence[rows] = scores + (evidence[rows].max(axis=1) - scores.max(axis=1))[:, None]
