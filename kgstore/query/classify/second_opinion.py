"""A sentence encoder's opinion of whole texts. It reads word order and negation, which word vectors cannot."""

from collections.abc import Sequence

import numpy as np

from kgstore.encoder import Encoder
from kgstore.linalg import Floats, unit
from kgstore.query.classify.evidence import FRAMES, ancestry
from kgstore.query.labels import LabelTree
from kgstore.query.weights import WEIGHTS

# Encoders differ in how alike they find things that have nothing in common, so each is asked about these.
_UNRELATED = (
    "a quiet river",
    "income tax",
    "she fixed the door",
    "violin lessons",
    "how old is it?",
    "red onions",
)


class SecondOpinion:
    def __init__(self, encoder: Encoder, tree: LabelTree, texts: Sequence[str]) -> None:
        """`texts` has the wording of each of the tree's labels."""
        self._encoder = encoder
        unrelated = encoder.encode(_UNRELATED)
        self._floor = min(float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()), 0.9)
        framed = sum(encoder.encode([frame.format(text) for text in texts]) for frame in ("{}", *FRAMES))
        self._labels = unit(ancestry(tree) @ unit(framed)).T.astype(np.float64)

    def revise(self, texts: Sequence[str], evidence: Floats) -> Floats:
        cosines = (self._encoder.encode(texts) @ self._labels - self._floor) / (1 - self._floor)
        return np.asarray(WEIGHTS["encoder"]["keep"] * evidence + WEIGHTS["encoder"]["cosine"] * cosines)
