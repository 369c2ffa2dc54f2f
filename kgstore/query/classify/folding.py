"""Topic evidence, folded into one weight for each word and label.

Multiplying the postings by a label's bag, or the vectors by its vector, need not wait for a text. So a text's
score is a weighted sum over its words, and only the words that occur are ever folded.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Floats, Ints, unit
from kgstore.query.classify.background import postings_of
from kgstore.query.classify.profiles import Profiles
from kgstore.query.classify.scorer import Doubles
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.classify.wording import Reader, Wording

_STEMS_A_BLOCK = 2_000  # their postings then stay in the processor's cache
_REMEMBERED = 1 << 24  # stems x labels, up to which a stem is folded only once for a whole stream


class SparseFold:
    """The cosine of a stem's postings and a label's bag of entities."""

    def __init__(self, reader: Reader, profiles: Profiles) -> None:
        esa = self._esa = reader.esa
        self.postings = postings_of(esa)
        indexed = np.flatnonzero(profiles.wording.stem_rows >= 0)
        self.bags = unit(
            profiles.topical[:, indexed] @ unit(self.postings[profiles.wording.stem_rows[indexed]])
        )
        self._by_entity = self.bags.T.tocsr()
        remembered = len(esa.idf) if len(esa.idf) * self.bags.shape[0] <= _REMEMBERED else 0
        self._folded = np.empty((remembered, self.bags.shape[0]), np.float32)
        self._is_folded = np.zeros(remembered, bool)

    def _fold(self, stems: Ints) -> Floats:
        cosines = np.empty((len(stems), self.bags.shape[0]), np.float32)
        for start in range(0, len(stems), _STEMS_A_BLOCK):
            block = slice(start, start + _STEMS_A_BLOCK)
            cosines[block] = (self.postings[stems[block]] @ self._by_entity).toarray()
        cosines /= np.maximum(self._esa.lengths[stems, None], 1e-30)
        return cosines

    def __call__(self, rows: Ints) -> Doubles:
        stems, slots = np.unique(rows[rows >= 0], return_inverse=True)
        if len(self._is_folded):
            # Threads that race here write the same numbers, and each marks a stem only when it is written.
            new = stems[~self._is_folded[stems]]
            self._folded[new] = self._fold(new)
            self._is_folded[new] = True
        evidence = np.zeros((len(rows), self.bags.shape[0]))
        evidence[rows >= 0] = (self._folded[stems] if len(self._is_folded) else self._fold(stems))[slots]
        return evidence


def _contrast(covariance: Doubles) -> Doubles:
    """A ridge inverse, which takes from each label's evidence what it shares with the others'."""
    variances = covariance.diagonal()
    typical = variances[variances > 0].mean() if (variances > 0).any() else 1.0
    ridge = np.eye(len(covariance)) + SETTINGS.contrast * covariance / typical
    return np.asarray(np.linalg.inv(ridge) * (1 + SETTINGS.contrast))


class Scale:
    """Puts evidence in standard deviations of a word of running text, about that word's mean."""

    def __init__(self, sample: NDArray[Any], shares: Doubles) -> None:
        self.mean: Doubles = shares @ sample
        variances = shares @ (sample - self.mean) ** 2
        # One for all labels, so that a label with little evidence is not blown up.
        varied = variances[variances > 1e-12]
        self.spread = float(np.sqrt(varied.mean())) if len(varied) else 1.0

    def __call__(self, evidence: NDArray[Any]) -> Doubles:
        return np.asarray((evidence - self.mean) / self.spread)


class DenseFold:
    """The cosine of a word's vector and a label's, and its square, to which only near words add much."""

    def __init__(
        self, labels: Doubles, sample: Floats, shares: Doubles, weights: tuple[float, float]
    ) -> None:
        self.labels = unit(labels).T.astype(np.float64)
        cosines = sample @ self.labels.astype(np.float32)
        self._linear = weights[0] / Scale(cosines, shares).spread
        self._squared = weights[1] / Scale(np.maximum(cosines, 0) ** 2, shares).spread
        self.sampled = self._weigh(cosines)
        self._mean = shares @ self.sampled

    def _weigh(self, cosines: NDArray[Any]) -> Doubles:
        return np.asarray(cosines * (self._linear + self._squared * np.maximum(cosines, 0)))

    def __call__(self, vectors: Doubles, rows: Ints) -> Doubles:
        return np.asarray((self._weigh(vectors @ self.labels) - self._mean) * (rows >= 0)[:, None])


class Fold:
    """Call it on some words to get their evidence for each label, which is 0 on average in running text."""

    def __init__(self, reader: Reader, profiles: Profiles) -> None:
        self.sparse = SparseFold(reader, profiles)
        stems = reader.background.stems
        rows = reader.spaces[0].by_stem[stems]
        shares = reader.background.frequency * reader.weight(reader.esa.idf[stems], stems, rows)
        shares = shares / max(shares.sum(), 1e-30)
        cosines = (self.sparse.bags @ reader.background.by_entity).toarray().T.astype(np.float64)
        self._cosine_mean = shares @ cosines
        self._scale = Scale(cosines**SETTINGS.sparse_power, shares)
        sampled = self._softened(cosines)
        self._softened_mean = shares @ sampled
        weights = (SETTINGS.topic_weights, SETTINGS.trained_weights, SETTINGS.distilled_weights)
        samples = [reader.topics.sampled, *(space.sampled for space in reader.spaces)]
        spaces = zip(reader.vectors(profiles.wording), samples, weights, strict=False)
        self._dense = [
            DenseFold(profiles.topical @ words, sample, shares, pair) for words, sample, pair in spaces
        ]
        self.label_vectors = self._dense[-1].labels  # dimensions x labels, in the best of the word spaces
        sampled = sum((fold.sampled for fold in self._dense), sampled)
        sampled -= shares @ sampled
        covariance = (sampled.T * shares) @ sampled
        deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-30))
        self.correlation: Doubles = covariance / np.outer(deviations, deviations)
        self._contrast = _contrast(covariance)

    def _softened(self, cosines: Doubles) -> Doubles:
        cap = SETTINGS.sparse_cap
        return np.asarray(cap * np.arcsinh(self._scale(cosines**SETTINGS.sparse_power) / cap))

    def __call__(self, wording: Wording, vectors: list[Doubles]) -> tuple[Doubles, Doubles]:
        """Words x labels, twice: all the evidence, and the plain ESA cosines."""
        cosines = self.sparse(wording.stem_rows)
        evidence = (self._softened(cosines) - self._softened_mean) * (wording.stem_rows >= 0)[:, None]
        for fold, block, rows in zip(
            self._dense, vectors, (wording.stem_rows, *wording.vector_rows), strict=True
        ):
            evidence += fold(block, rows)
        return evidence @ self._contrast, (cosines - self._cosine_mean) * (wording.stem_rows >= 0)[:, None]
