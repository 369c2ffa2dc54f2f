"""What a method of classification provides."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Ints
from kgstore.results import Scored

Doubles = NDArray[np.float64]
Learned = Mapping[str, NDArray[Any]]  # what adapting to a sample has found; empty before
Explanation = tuple[tuple[Scored, ...], tuple[Scored, ...]]  # words, entities
_EXPLAINED = 5  # words, and entities, for each text


def without(learned: Learned, *names: str) -> dict[str, NDArray[Any]]:
    """All but the arrays of these names, and those of the layers of these names."""
    return {key: array for key, array in learned.items() if key.partition(".")[0] not in names}


def strongest(contributions: NDArray[Any]) -> list[tuple[int, float]]:
    """The positions of the greatest positive contributions, each with its share of all the positive ones."""
    positive = np.flatnonzero(contributions > 0)
    top = positive[np.argsort(-contributions[positive], kind="stable")[:_EXPLAINED]]
    shares = (contributions[top] / contributions[positive].sum()).astype(np.float64).round(3)
    return list(zip(top.tolist(), shares.tolist(), strict=True))


class Scorer(Protocol):
    """Scores are texts x leaves: chances, or for the paper's methods similarities.

    Minus infinity means that nothing ties the text to the label.
    """

    unknown: NDArray[np.bool_]  # for each leaf, whether the store knows none of its words

    def alike(self) -> list[tuple[int, int]]:
        """The pairs of leaves that the method cannot tell apart."""

    def score(self, texts: Sequence[str], learned: Learned) -> Doubles: ...

    def adapt(self, texts: Sequence[str]) -> tuple[Learned, Doubles]:
        """Learn from unlabelled texts, and score them."""

    def explain(self, texts: Sequence[str], leaves: Ints, learned: Learned) -> list[Explanation]:
        """Why each text got its leaf, which is -1 if it got none."""
