"""From the odds among the labels to the chance that a label is right."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import sigmoid, softmax
from kgstore.query.classify.scorer import Doubles
from kgstore.query.weights import WEIGHTS


class Verdict(NamedTuple):
    """The first two are texts x leaves. The others have a value for each text."""

    evidence: NDArray[Any]  # from the labels' meaning alone
    scores: NDArray[Any]  # with all that was learned; minus infinity where nothing ties the text to the label
    words: NDArray[Any]  # how many it has
    mass: NDArray[Any]  # the length of the sum of their vectors: small for filler
    rival: NDArray[Any]  # the cosine of its best label with the label most like that one


def signs(verdict: Verdict) -> dict[str, Doubles]:
    """What tells whether each text's best label is right. The names are those of the weights."""
    texts, labels = verdict.scores.shape
    shares = softmax(verdict.scores.astype(np.float64)).max(axis=1)
    odds = np.log(shares + 1e-6) - np.log(1 - shares + 1e-6) if labels > 1 else np.ones(texts)
    margin = np.arcsinh(odds)  # labels overlap, so no odds make an answer certain
    evidence = verdict.evidence[np.arange(texts), verdict.scores.argmax(axis=1)]
    fit, words = np.log(np.maximum(evidence, 1), dtype=np.float64), np.log1p(verdict.words, dtype=np.float64)
    return {
        "constant": np.ones(texts),
        "margin": margin,
        "fit": fit,
        "words": words,
        "margin_by_fit": margin * fit,
        "margin_by_words": margin * words,
        "mass": np.log(verdict.mass + 0.1, dtype=np.float64),
        "brevity": 1 / (1 + verdict.words),
        "rival": verdict.rival,
        "labels": np.full(texts, np.log(labels)),
    }


def one_of(
    verdict: Verdict, weights: Mapping[str, float], recalibration: NDArray[Any] | None = None
) -> Doubles:
    """Each label's chance where at most one is right. What is left of 1 is the chance that none fits."""
    odds = sum(weights[name] * sign for name, sign in signs(verdict).items())
    chance = sigmoid(odds if recalibration is None else recalibration[0] * odds + recalibration[1])[:, None]
    shares = softmax(verdict.scores.astype(np.float64))
    top = shares.max(axis=1, keepdims=True)
    # The others stay behind the best, and within what it leaves.
    scale = np.minimum(0.99 * chance / np.maximum(top, 1e-12), (1 - chance) / np.maximum(1 - top, 1e-12))
    is_best = np.arange(shares.shape[1]) == shares.argmax(axis=1)[:, None]
    return np.where(is_best, chance, shares * scale)


def each_by_itself(verdict: Verdict) -> Doubles:
    """Each label's chance of fitting, whatever the others do. What was learned orders them, at the same level."""
    top = verdict.scores.max(axis=1, keepdims=True)
    levelled = (
        verdict.scores - np.where(np.isfinite(top), top, 0) + verdict.evidence.max(axis=1, keepdims=True)
    )
    return sigmoid(WEIGHTS["fit"]["evidence"] * levelled.astype(np.float64) + WEIGHTS["fit"]["constant"])
