"""The methods of Shalaby and Zadrozny (2018), section 5.3: sparse bags, dense bags, and aligned bags.

Each takes the weights of a text's bag and of a label's, and the matrix of their entities' similarities. Song and Roth's
three alignments compare entities by word vectors, and these by their own CRX vectors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kgstore.errors import NoEvidenceError, UsageError
from kgstore.model.embeddings import Space, space_of
from kgstore.model.entities import Entities
from kgstore.model.esa import BAG_SIZE, DENSE_BAG_SIZE, Bag, Esa, densify
from kgstore.model.labels import LabelTree
from kgstore.numeric import rocchio
from kgstore.numeric.linalg import Floats, Ints, lengths, unit
from kgstore.query.classify.scorer import Doubles, Explanation, Learned, strongest
from kgstore.results import Scored
from kgstore.store.database import Database
from kgstore.text.tokens import stems, words

LEAST_SIMILARITY = 0.85  # the paper's, for the two ways that pick a match


def vectors_of(bag: Bag, space: Space) -> Floats:
    """A row for each entity, of zeros if it has no vector."""
    rows = space.entity_rows[bag.entities]
    vectors = np.zeros((len(rows), space.dimensions), np.float32)
    vectors[rows >= 0] = space.entity_vectors[rows[rows >= 0]]
    return vectors


def many_to_many(text: Floats, label: Floats, similarity: Floats) -> float:
    """The weighted mean over all pairs."""
    return float(text @ similarity @ label / (text.sum() * label.sum()))


def best_match(text: Floats, label: Floats, similarity: Floats) -> float:
    """A cosine in which each of the text's entities stands for the label's entity most like it."""
    match, closeness = similarity.argmax(axis=1), similarity.max(axis=1)
    total = (text * label[match] * closeness)[closeness >= LEAST_SIMILARITY].sum()
    return float(total / (np.linalg.norm(text) * np.linalg.norm(label)))


def hungarian(text: Floats, label: Floats, similarity: Floats) -> float:
    """The same, with the one-to-one matching that has the greatest total similarity."""
    from scipy.optimize import linear_sum_assignment

    close = similarity >= LEAST_SIMILARITY
    rows, columns = np.flatnonzero(close.any(axis=1)), np.flatnonzero(close.any(axis=0))
    candidates = (similarity[np.ix_(rows, columns)] * close[np.ix_(rows, columns)]).astype(np.float64)
    first, second = linear_sum_assignment(candidates, maximize=True)
    total = text[rows[first]] * label[columns[second]] @ candidates[first, second]
    return float(total / (np.linalg.norm(text) * np.linalg.norm(label)))


ALIGN = {"many-to-many": many_to_many, "best-match": best_match, "hungarian": hungarian}


_SPARSE_ROUNDS = 50  # a round of Algorithm 1 over sparse bags is dear, so each takes more than one text


def bags_of(esa: Esa, texts: Sequence[str], top: int) -> list[Bag]:
    return [esa.bag(text, top) for text in texts]


class PaperScorer:
    def __init__(self, db: Database, tree: LabelTree, method: str, dimensions: int | None) -> None:
        self._db, self._esa, self._method = db, db.part(Esa), method
        self._is_dense = method in ("crx", "ccx")
        self._size = dimensions or (DENSE_BAG_SIZE if self._is_dense else BAG_SIZE)
        if method != "esa":
            self._space = space_of(db, "ccx" if method == "ccx" else "crx")
            if not len(self._space.entity_ids):
                raise NoEvidenceError(
                    f"{db.path} has no entity vectors for the method {method}. Use the default."
                )
        texts = ["\n".join([leaf.text, *leaf.examples]) for leaf in tree.leaves]
        self._bags = bags_of(self._esa, texts, self._size)
        self._labels = self._as_labels(self._rows(self._bags))
        self.unknown = np.asarray(~self._labels["labels"].any(axis=1))

    def _rows(self, bags: Sequence[Bag]) -> Any:
        """Unit vectors: dense by equation 8, or sparse with a column for each entity."""
        if self._is_dense:
            rows = np.zeros((len(bags), self._space.dimensions), np.float32)
            for row, bag in zip(rows, bags, strict=True):
                if (vector := densify(bag, self._space)) is not None:
                    row[:] = vector
            return unit(rows)
        weights = np.concatenate([np.empty(0, np.float32), *(bag.weights for bag in bags)])
        entities = np.concatenate([np.empty(0, np.int64), *(bag.entities for bag in bags)])
        starts = np.cumsum([0, *(len(bag.entities) for bag in bags)])
        return unit(csr_array((weights, entities, starts), shape=(len(bags), self._esa.size)))

    def _as_labels(self, rows: Any, *others: Any) -> Learned:
        """Label vectors as a dense array, which for sparse bags has only the columns that are in use."""
        if self._is_dense:
            return {"labels": rows, "columns": np.arange(rows.shape[1])}
        columns = np.unique(np.concatenate([matrix.indices for matrix in (rows, *others)]))
        return {"labels": rows[:, columns].toarray(), "columns": columns}

    def alike(self) -> list[tuple[int, int]]:
        labels = self._labels["labels"]
        return [
            (first, second) for first, second in np.argwhere(np.triu(labels @ labels.T > 0.99, 1)).tolist()
        ]

    def _without_unknown(self, scores: Any, rows: Any) -> Doubles:
        return np.where((lengths(rows) > 0)[:, None] & ~self.unknown, scores, -np.inf).astype(np.float64)

    def _similarity(self, bag: Bag, vectors: Floats, label: Bag, label_vectors: Floats) -> Floats:
        similarity = vectors @ label_vectors.T
        _, rows, columns = np.intersect1d(bag.entities, label.entities, True, return_indices=True)
        similarity[rows, columns] = 1  # also for an entity without a vector
        return similarity

    def _aligned(self, bags: Sequence[Bag]) -> Doubles:
        scores = np.zeros((len(bags), len(self._bags)))
        labels = [
            (leaf, self._bags[leaf], vectors_of(self._bags[leaf], self._space))
            for leaf in np.flatnonzero(~self.unknown)
        ]
        for row, bag in zip(scores, bags, strict=True):
            vectors = vectors_of(bag, self._space)
            for leaf, label, label_vectors in labels if len(vectors) else ():
                similarity = self._similarity(bag, vectors, label, label_vectors)
                row[leaf] = ALIGN[self._method](bag.weights, label.weights, similarity)
        return scores

    def _cut(self, bags: Sequence[Bag]) -> list[Bag]:
        return [Bag(bag.entities[: self._size], bag.weights[: self._size]) for bag in bags]

    def score_bags(self, bags: Sequence[Bag], learned: Learned) -> Doubles:
        """Bags may be longer than this scorer's, so that one set serves a whole curve."""
        bags = self._cut(bags)
        rows, labels = self._rows(bags), learned or self._labels
        if self._method in ALIGN:
            scores = self._aligned(bags)
        else:
            scores = rows[:, labels["columns"]] @ labels["labels"].T.astype(np.float64)
        # Where a sparse bag meets no label's, any answer would be a guess.
        scores[~scores.any(axis=1)] = -np.inf
        return self._without_unknown(scores, rows)

    def adapt_bags(self, bags: Sequence[Bag]) -> tuple[Learned, Doubles]:
        if self._method in ALIGN:
            raise UsageError(
                f"The method {self._method} has no label vector to bootstrap. Use crx, ccx or esa."
            )
        rows = self._rows(self._cut(bags))
        start = self._as_labels(self._rows(self._bags), rows)
        step = 1 if self._is_dense else 1 + len(bags) // (_SPARSE_ROUNDS * len(self._bags))
        result = rocchio.bootstrap(rows[:, start["columns"]], start["labels"], step)
        scores = np.where(result.scores.any(axis=1, keepdims=True), result.scores, -np.inf)
        return {"labels": result.labels, "columns": start["columns"]}, self._without_unknown(scores, rows)

    def score(self, texts: Sequence[str], learned: Learned) -> Doubles:
        return self.score_bags(bags_of(self._esa, texts, self._size), learned)

    def adapt(self, texts: Sequence[str]) -> tuple[Learned, Doubles]:
        return self.adapt_bags(bags_of(self._esa, texts, self._size))

    def _closeness(self, bag: Bag, leaf: int, learned: Learned) -> Floats:
        """How near each of the bag's entities is to the label."""
        labels = learned or self._labels
        if self._method in ALIGN:
            label = self._bags[leaf]
            vectors = vectors_of(bag, self._space), vectors_of(label, self._space)
            return np.asarray(self._similarity(bag, vectors[0], label, vectors[1]).max(axis=1))
        if self._is_dense:
            return np.asarray(vectors_of(bag, self._space) @ labels["labels"][leaf])
        slots = np.searchsorted(labels["columns"], bag.entities).clip(max=len(labels["columns"]) - 1)
        return np.asarray(labels["labels"][leaf, slots] * (labels["columns"][slots] == bag.entities))

    def _why(self, text: str, leaf: int, learned: Learned) -> Explanation:
        esa, entities = self._esa, self._db.part(Entities)
        (bag,) = bags_of(esa, [text], self._size)
        closeness = self._closeness(bag, leaf, learned)
        found = words(text)
        spelling = dict(zip(stems(found)[::-1], found[::-1], strict=True))
        rows, weights = esa.query(text)
        for position, row in enumerate(rows):
            span = slice(esa.starts[row], esa.starts[row + 1])
            _, in_row, in_bag = np.intersect1d(esa.entities[span], bag.entities, True, return_indices=True)
            weights[position] *= esa.weights[span][in_row] @ closeness[in_bag]
        named = [(spelling[esa.stems[rows[position]]], share) for position, share in strongest(weights)]
        return (
            tuple(Scored(word, share, "word", word) for word, share in named),
            tuple(
                entities.scored(bag.entities[slot], share)
                for slot, share in strongest(bag.weights * closeness)
            ),
        )

    def explain(self, texts: Sequence[str], leaves: Ints, learned: Learned) -> list[Explanation]:
        pairs = zip(texts, leaves.tolist(), strict=True)
        return [self._why(text, leaf, learned) if leaf >= 0 else ((), ()) for text, leaf in pairs]
