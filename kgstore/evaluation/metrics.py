"""The measures that every evaluation shares. A prediction of None is a miss."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

L = TypeVar("L", bound=Hashable)
NAN = float("nan")


def accuracy(gold: Sequence[object], predicted: Sequence[object]) -> float:
    """The share of right answers. With one label an item, this is also micro-averaged F1."""
    hits = [guess is not None and truth == guess for truth, guess in zip(gold, predicted, strict=True)]
    return sum(hits) / len(hits) if hits else NAN


def coverage(predicted: Sequence[object]) -> float:
    """The share of items that got an answer."""
    return sum(guess is not None for guess in predicted) / len(predicted) if len(predicted) else NAN


def confusion(gold: Sequence[L], predicted: Sequence[L | None]) -> Counter[tuple[L, L | None]]:
    """How often each pair of a true and a predicted label occurs."""
    return Counter(zip(gold, predicted, strict=True))


def precision_recall_f1(
    gold: Sequence[L], predicted: Sequence[L | None]
) -> dict[L, tuple[float, float, float]]:
    """The three measures for each true label."""
    pairs, guessed = confusion(gold, predicted), Counter(predicted)
    return {
        label: (hits / max(guessed[label], 1), hits / size, 2 * hits / (size + guessed[label]))
        for label, size in Counter(gold).items()
        for hits in [pairs[label, label]]
    }


def macro_f1(gold: Sequence[L], predicted: Sequence[L | None]) -> float:
    """The mean F1 of the labels that occur in `gold`."""
    scores = [f1 for _, _, f1 in precision_recall_f1(gold, predicted).values()]
    return sum(scores) / len(scores) if scores else NAN


def ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Ranks from 1. Ties share their mean rank, and NaN (no answer) is lowest."""
    return np.asarray(stats.rankdata(_lowest_if_missing(values)), np.float64)


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    """Spearman's rank correlation; 0 if either side is constant."""
    a, b = ranks(first), ranks(second)
    if len(a) < 2:
        return NAN
    return float(stats.spearmanr(a, b).statistic) if np.ptp(a) and np.ptp(b) else 0.0


def average_precision(relevant: ArrayLike, scores: ArrayLike) -> float:
    """The mean precision at each relevant item. Tied scores are taken together, so order cannot flatter."""
    truth = np.asarray(relevant, bool)
    if not truth.any():
        return NAN
    _, group = np.unique(-_lowest_if_missing(scores), return_inverse=True)
    hits = np.bincount(group, weights=truth)
    precision = np.cumsum(hits) / np.cumsum(np.bincount(group))
    return float(precision @ hits / truth.sum())


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a positive outscores a negative, ties counting half."""
    truth = np.asarray(positive, bool)
    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives or not negatives:
        return NAN
    return float((ranks(scores)[truth].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def _lowest_if_missing(values: ArrayLike) -> NDArray[Any]:
    numbers = np.asarray(values, np.float64)
    return np.where(np.isnan(numbers), -np.inf, numbers)
