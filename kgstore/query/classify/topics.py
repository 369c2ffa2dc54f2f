"""A topic vector for each stem: the dense bag (equation 8) of the entities in its postings.

A word's own vector says what could stand in its place. Its bag says what texts with it are about, and even a
word that occurs once has one.
"""

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import FEW_VECTORS, Floats, Ints, unit
from kgstore.query.classify.background import Background, TrainedWords, postings_of
from kgstore.query.embeddings import Ccx
from kgstore.query.esa import Esa
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part

_DIMENSIONS = 100  # the main directions, which are the broad topics
_ROWS_A_BLOCK = 20_000


def _entities_by_words(postings: csr_array, words: TrainedWords) -> Floats:
    """Each entity as the mean of its words, for the many that CCX has no vector of, such as untitled texts."""
    by_entity = postings.T.tocsr()
    by_entity = csr_array(
        (by_entity.data, words.by_stem[by_entity.indices] % len(words.vectors), by_entity.indptr),
        shape=(by_entity.shape[0], len(words.vectors)),
    )
    vectors = np.empty((by_entity.shape[0], words.vectors.shape[1]), np.float32)
    for start in range(0, len(vectors), _ROWS_A_BLOCK):
        vectors[start : start + _ROWS_A_BLOCK] = unit(
            by_entity[start : start + _ROWS_A_BLOCK] @ words.vectors
        )
    return vectors


class _Bags:
    """Dense bags in one space, about the mean of running text. An entity without a vector counts as that mean."""

    def __init__(self, vectors: Floats, rows: Ints, sample: csr_array, shares: Floats) -> None:
        self._vectors, self._rows = vectors, rows
        self._mean = np.zeros(vectors.shape[1], np.float32)
        sums, covered = self._sums(sample)
        if len(vectors) >= FEW_VECTORS:
            self._mean = shares @ sums / max(float(shares @ covered), 1e-30)

    def _sums(self, postings: csr_array) -> tuple[Floats, Floats]:
        rows = self._rows[postings.indices]
        weights = postings.data * (rows >= 0) / np.repeat(postings.sum(axis=1), np.diff(postings.indptr))
        if not len(self._vectors):
            return np.zeros((postings.shape[0], len(self._mean)), np.float32), np.zeros(
                postings.shape[0], np.float32
            )
        bags = csr_array(
            (weights, np.maximum(rows, 0), postings.indptr), shape=(postings.shape[0], len(self._vectors))
        )
        return bags @ self._vectors, bags.sum(axis=1)

    def __call__(self, postings: csr_array) -> Floats:
        sums, covered = self._sums(postings)
        return np.asarray(sums - np.outer(covered, self._mean))


class Topics(Part):
    """`vectors`, `focus` and `sampled` are as in a `WordSpace`, by ESA stem."""

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        esa, background, ccx = db.part(Esa), db.part(Background), db.part(Ccx)
        postings = postings_of(esa)
        sample, shares = postings[background.stems], background.frequency * esa.idf[background.stems]
        shares = (shares / max(shares.sum(), 1e-30)).astype(np.float32)
        by_words = _entities_by_words(postings, db.part(TrainedWords))
        spaces = [
            _Bags(ccx.entity_vectors, ccx.entity_rows, sample, shares),
            _Bags(by_words, np.arange(len(by_words)), sample, shares),
        ]
        sampled = np.hstack([bags(sample) for bags in spaces])
        axes = np.linalg.eigh((sampled.T * shares) @ sampled)[1][:, -_DIMENSIONS:]
        usual = max(shares @ np.linalg.norm(sampled @ axes, axis=1), 1e-30)
        vectors = folder.new_array("vectors", (len(esa.idf) + 1, axes.shape[1]), np.float32)
        focus = np.ones(len(vectors), np.float32)
        for start in range(0, len(esa.idf), _ROWS_A_BLOCK):
            span = slice(start, min(start + _ROWS_A_BLOCK, len(esa.idf)))
            block = np.hstack([bags(postings[span]) for bags in spaces]) @ axes
            lengths = np.linalg.norm(block, axis=1)
            vectors[span], focus[span] = unit(block), np.where(lengths > 0, lengths / usual, 1)
        folder.save_array("focus", focus)
        folder.save_array("sampled", vectors[background.stems])

    def __init__(self, db: Database, folder: Folder) -> None:
        self.vectors: Floats = folder.array("vectors")
        self.sampled: Floats = folder.array("sampled")
        self.focus: Floats = folder.array("focus")
