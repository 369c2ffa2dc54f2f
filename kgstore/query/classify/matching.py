"""How much of a label's own wording a text holds: each word, or a kind of it, or a word like it.

Unlike topic evidence it saturates, so that a short text has to meet all of "card payment fee", and cannot make
up for a missing fee with many words about cards.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgstore.linalg import unit
from kgstore.query.classify.kinds import Kinds
from kgstore.query.classify.profiles import Profiles
from kgstore.query.classify.scorer import Doubles
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.classify.wording import Reader, Wording


def _keys(profiles: Profiles) -> tuple[Wording, Doubles]:
    """The labels' distinct stems, each by one of its words, and leaves x stems."""
    wording = profiles.wording
    _, first, slots = np.unique(np.array(wording.stems, object), return_index=True, return_inverse=True)
    merge = csr_array((np.ones(len(slots)), (np.arange(len(slots)), slots)), shape=(len(slots), len(first)))
    weights = (profiles.literal @ merge).tocsr()
    weights.sort_indices()
    for start, stop in zip(weights.indptr[:-1], weights.indptr[1:], strict=True):
        row = weights.data[start:stop]
        telling = row * wording.idf[first[weights.indices[start:stop]]]
        row[np.argsort(-telling, kind="stable")[SETTINGS.match_words :]] = 0
    weights.eliminate_zeros()
    used = np.unique(weights.indices)
    return wording.take(first[used]), unit(weights[:, used].toarray()).astype(np.float64)


class Matcher:
    def __init__(self, reader: Reader, kinds: Kinds, profiles: Profiles) -> None:
        self._kinds = kinds
        self.keys, self.labels = _keys(profiles)
        self._vectors = reader.vectors(self.keys)[-1].T
        self._by_stem = {stem: key for key, stem in enumerate(self.keys.stems)}
        by_prefix = defaultdict(list)
        for key in np.flatnonzero(self.keys.is_content).tolist():
            if len(word := self.keys.words[key]) >= SETTINGS.prefix and word.isalpha():
                by_prefix[word[: SETTINGS.prefix]].append(key)
        self._by_prefix = dict(by_prefix)

    def literal(self, wording: Wording) -> tuple[list[int], list[int]]:
        """The words that have the stem of a label's word, and which one."""
        found = [position for position, stem in enumerate(wording.stems) if stem in self._by_stem]
        return found, [self._by_stem[wording.stems[position]] for position in found]

    def has_prefix(self, wording: Wording) -> NDArray[np.bool_]:
        size, prefixes = SETTINGS.prefix, self._by_prefix
        return np.where(
            wording.is_content, np.array([word[:size] in prefixes for word in wording.words], bool), False
        )

    def closeness(self, wording: Wording, vectors: list[Doubles]) -> Doubles:
        """Words x the labels' words: the squared strength of each match."""
        close = vectors[-1] @ self._vectors
        np.maximum(close, 0, out=close)
        close *= close
        for position in np.flatnonzero(self.has_prefix(wording)).tolist():
            close[position, self._by_prefix[wording.words[position][: SETTINGS.prefix]]] += (
                SETTINGS.prefix_match
            )
        rows, keys = np.flatnonzero(wording.stem_rows >= 0), np.flatnonzero(self.keys.stem_rows >= 0)
        ties = self._kinds.ties[wording.stem_rows[rows]][:, self.keys.stem_rows[keys]].tocoo()
        close[rows[ties.row], keys[ties.col]] += SETTINGS.isa_match * ties.data
        np.minimum(close, 1, out=close)
        close[self.literal(wording)] = 1
        close *= close
        close *= (wording.idf / SETTINGS.plain_idf)[:, None]
        return np.asarray(close)

    def score(self, met: Doubles) -> Doubles:
        """From each text's sums of closeness to its match with each label."""
        return np.asarray((np.sqrt(met) - SETTINGS.unmatched) @ self.labels.T)
