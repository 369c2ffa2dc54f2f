"""The default bootstrap: self-training on a sample, held to the labels' meaning and wary of skew.

Each round fits naive Bayes over stems and a centroid over vectors to the current soft labels, and mixes their
scores with the first ones. Nothing assumes that the labels are equally common, or that all of them occur.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import Floats, Ints, unit
from kgstore.query.classify.deciding import shares
from kgstore.query.classify.scorer import Doubles, Learned
from kgstore.query.classify.settings import BOOTSTRAP

_HALVINGS = 6
_STEM = "U24"  # longer ones are hashes and encoded files, whose start will do


class Features(NamedTuple):
    stems: Any  # distinct and sorted
    counts: csr_array  # texts x stems
    vectors: Doubles  # texts x dimensions, at length one


def features(stems: Sequence[str], counts: csr_array, vectors: Doubles) -> Features:
    """`counts` is texts x words, and `stems` has each word's. Function words count too: they mark intents."""
    distinct, slots = np.unique(np.array(stems, _STEM), return_inverse=True)
    merge = csr_array(
        (np.ones(len(slots)), slots, np.arange(len(slots) + 1)), shape=(len(slots), len(distinct))
    )
    return Features(distinct, counts @ merge, vectors)


def label_shares(odds: Floats) -> Floats:
    """The share of each label in a batch, by the EM of Saerens, Latinne and Decaestecker."""
    found: Floats = np.ones(odds.shape[1], np.float32)
    for _ in range(BOOTSTRAP.share_rounds):
        counts = found * ((1 / (odds @ found)) @ odds)
        found = ((counts + 2 / len(found)) / (len(odds) + 2)).astype(np.float32)
    return found


def _trust_and_prior(odds: Floats) -> tuple[float, Floats]:
    """How far to heed what is learned, and the log-odds that each label gets for dominating the batch."""
    texts, labels = odds.shape
    found = label_shares(odds)
    unevenness = float(found @ np.log(found * labels) / np.log(labels))  # 0 for equal shares, 1 for one label
    certainty = texts**2 / (texts**2 + BOOTSTRAP.least_texts**2)
    # Self-training splits a dominant class among the other labels, so the more skew, the less it is heeded.
    calm = np.exp(-((max(unevenness - BOOTSTRAP.usual_unevenness, 0) / BOOTSTRAP.unevenness_width) ** 2))
    trust = certainty * calm * texts / (texts + BOOTSTRAP.texts_a_label * labels)
    prior = certainty * BOOTSTRAP.dominant_weight * np.maximum(found - BOOTSTRAP.dominant_share, 0)
    return float(trust), prior.astype(np.float32)


def _naive_bayes(counts: Floats) -> Floats:
    """Stems x labels: the log of how much commoner a stem is under a label, smoothed towards no difference."""
    totals, everywhere = counts.sum(axis=0), counts.sum(axis=1, keepdims=True) + 0.1
    ratios = counts * (totals.sum() / (totals + 1))
    ratios /= everywhere
    return np.asarray(np.log1p(ratios, out=ratios))


def _centroids(sums: Floats) -> Floats:
    return np.asarray(unit(sums.T).T)


def _cross_fitted(folds: list[Any], soft: Floats, fit: Any) -> tuple[Floats, Floats]:
    """Each text's scores by what the other folds teach, and the weights that all of them teach.

    Both are scaled so that the scores have a spread of 1.
    """
    step = len(folds)
    parts = [rows.T @ soft[number::step] for number, rows in enumerate(folds)]
    total = sum(parts[1:], parts[0])
    scores = np.empty_like(soft)
    for number, (rows, part) in enumerate(zip(folds, parts, strict=True)):
        scores[number::step] = rows @ fit(total - part)
    spread = max(float((scores - scores.mean(axis=1, keepdims=True)).std()), 1e-6)
    return scores / spread, fit(total) / spread


def _find(stems: Any, learned: Learned) -> tuple[Ints, Ints]:
    """Which of these stems were learned, and where."""
    slots = np.searchsorted(learned["stems"], stems)
    seen = np.flatnonzero(slots < len(learned["stems"]))
    seen = seen[learned["stems"][slots[seen]] == stems[seen]]
    return seen, slots[seen]


def _stem_rows(features: Features, learned: Learned) -> tuple[csr_array, Ints]:
    """The learned stems' part of each text's unit TF-IDF row, and where those stems were learned."""
    seen, slots = _find(features.stems, learned)
    rarity = np.full(len(features.stems), learned["rarity"][-1])
    rarity[seen] = learned["rarity"][slots]
    rows = features.counts.copy()
    rows.data = np.log1p(rows.data) * rarity[rows.indices]
    return unit(rows)[:, seen], slots


def _centred(features: Features, learned: Learned) -> Floats:
    return np.asarray(
        unit((features.vectors - learned["centre"]) * features.vectors.any(axis=1, keepdims=True))
    )


def _tempering(first: Floats, scores: Floats, trust: float) -> float:
    """The factor, at most 1, that leaves the new scores as much surer than the first as they are likely to be."""

    def doubt(evidence: Floats) -> float:
        return float(1 - shares(evidence).max(axis=1).mean())

    wanted, low, high = doubt(first) * (1 - trust * BOOTSTRAP.doubt_removed), (1 - trust) ** 2, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if doubt(middle * scores) > wanted else (low, middle)
    return high


def _mean_over_stems(rows: csr_array, values: Floats) -> Doubles:
    return np.asarray(rows @ values.astype(np.float64) / np.maximum(rows.sum(axis=1), 1e-9))


def _shared_fit(rows: csr_array, fit: Floats, trust: float) -> Learned:
    """Each stem's mean fit, scaled so that texts differ by it as much as they do by their own."""
    of_stems = rows.T @ (fit - fit.mean()) / (rows.sum(axis=0) + BOOTSTRAP.fit_smoothing)
    of_stems *= fit.std() / max(float(_mean_over_stems(rows, of_stems).std()), 1e-6)
    parts = {"fit_of_stems": of_stems, "mean_fit": fit.mean(), "fit_share": trust * BOOTSTRAP.shared_fit}
    return {name: np.asarray(value, np.float32) for name, value in parts.items()}


def _learn(evidence: Doubles, features: Features) -> Learned:
    """`evidence` is the first scores, texts x labels, of texts that have one."""
    texts = len(evidence)
    spread = np.bincount(features.counts.indices, minlength=len(features.stems))
    widest = np.argsort(-spread, kind="stable")[: BOOTSTRAP.stems]
    kept = np.sort(widest[spread[widest] > 1])
    learned = {
        "stems": features.stems[kept],
        # The last is for every other stem.
        "rarity": np.sqrt(np.log((2 + texts) / (1 + np.append(spread[kept], 1)))),
        "centre": features.vectors.mean(axis=0),
    }
    rows, vectors = _stem_rows(features, learned)[0], _centred(features, learned)
    first = evidence.astype(np.float32)
    trust, bias = _trust_and_prior(shares(first))
    keep = 1 - trust + trust * BOOTSTRAP.anchor
    stem_weight, vector_weight = trust * BOOTSTRAP.stem_weight, trust * BOOTSTRAP.vector_weight
    row_folds, vector_folds = (
        [part[fold :: BOOTSTRAP.folds] for fold in range(BOOTSTRAP.folds)] for part in (rows, vectors)
    )
    scores = first + bias
    for _ in range(BOOTSTRAP.rounds + 1):
        soft = shares(scores)
        soft *= soft.max(axis=1, keepdims=True) ** BOOTSTRAP.confidence_power
        by_stems, of_stems = _cross_fitted(row_folds, soft, _naive_bayes)
        by_vectors, of_vectors = _cross_fitted(vector_folds, soft, _centroids)
        scores = keep * first + bias + stem_weight * by_stems + vector_weight * by_vectors
    sharpness = _tempering(first, scores, trust)
    learned |= _shared_fit(rows, first.max(axis=1), trust)
    weights: dict[str, Any] = {
        "keep": keep,
        "bias": bias,
        "of_stems": stem_weight * of_stems,
        "of_vectors": vector_weight * of_vectors,
    }
    return learned | {name: np.asarray(sharpness * value, np.float32) for name, value in weights.items()}


def word_evidence(stems: Sequence[str], learned: Learned) -> Doubles:
    """Stems x labels: what the sample taught of each."""
    seen, slots = _find(np.array(stems, _STEM), learned)
    evidence = np.zeros((len(stems), len(learned["bias"])))
    evidence[seen] = learned["of_stems"][slots]
    return evidence


def apply(evidence: Doubles, features: Features, learned: Learned) -> Doubles:
    """The sample says which label is best. Whether any fits is for the store to say, of this text and its like."""
    rows, slots = _stem_rows(features, learned)
    scores = (
        learned["keep"] * evidence + learned["bias"] + rows @ learned["of_stems"][slots].astype(np.float64)
    )
    scores += _centred(features, learned) @ learned["of_vectors"].astype(np.float64)
    known = np.isfinite(evidence).any(axis=1)
    own = evidence[known].max(axis=1)
    shared = learned["mean_fit"] + _mean_over_stems(rows, learned["fit_of_stems"][slots])[known]
    scores[known] += (own + learned["fit_share"] * (shared - own) - scores[known].max(axis=1))[:, None]
    return np.asarray(scores)


def bootstrap(evidence: Doubles, features: Features) -> tuple[Learned, Doubles]:
    """What a sample teaches, and its scores after that. With one text or one label there is nothing to learn."""
    known = np.flatnonzero(np.isfinite(evidence).any(axis=1))
    if len(known) < 2 or evidence.shape[1] < 2:
        return {}, evidence
    learned = _learn(
        evidence[known], Features(features.stems, features.counts[known], features.vectors[known])
    )
    return learned, apply(evidence, features, learned)
