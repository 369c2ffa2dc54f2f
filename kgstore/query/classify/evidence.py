"""What speaks for each label, before anything is learned from the user's texts.

Each word has a cosine with each label, and a match with each of the labels' own words. A text's evidence is made of
four sums of those over its words:

    cosine     of the text's mean vector with the label's. It carries the broad topic.
    nearness   the root of the mean squared cosine, to which only the words near the label add much.
    coverage   how well each of the label's own words is met. A text has to meet all of "card payment fee", and
               cannot make up for a missing fee with many words about cards.
    negation   of both the text and the label, which vectors hardly show. It counts for less in a long text.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import Floats, Ints, packed, unit
from kgstore.query.knowledge import LEAD, NOT, Knowledge, TextBatch, Words, read_batch, read_words
from kgstore.query.labels import Label, LabelTree
from kgstore.query.weights import WEIGHTS
from kgstore.query.word_vectors import WordVectors
from kgstore.store.database import Database
from kgstore.text.counting import encode, frequencies, with_data
from kgstore.text.tokens import words as split_words

# An encoder is trained on sentences, and a bare name is none.
FRAMES = ("about {}", "topic: {}")
_PARENT_WEIGHT = 0.5  # a label's ancestors say where it belongs
_CELLS_A_BLOCK = 1 << 19  # of words x labels, which bounds the memory and keeps a block in the cache
_LEAST_BLOCK = 256  # words
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def label_text(db: Database, label: Label) -> str:
    """`card_arrival` and `CardArrival` are two words, unless the store knows one, like `PowerBook`."""

    def split(match: re.Match[str]) -> str:
        return match[0] if read_words(db, split_words(match[0])).is_known.all() else _HUMP.sub(" ", match[0])

    text = label.text.replace("_", " ")
    return re.sub(r"[A-Za-z]*[a-z][A-Z][A-Za-z]*", split, text) if _HUMP.search(text) else text


def ancestry(tree: LabelTree) -> csr_array:
    """Leaves x all labels: how much each label's words count for each leaf."""
    column = {name: number for number, name in enumerate(tree.names)}
    cells = [
        (row, column[name], 1.0 if name == leaf.name else _PARENT_WEIGHT)
        for row, leaf in enumerate(tree.leaves)
        for name in tree.paths[leaf.name]
    ]
    rows, columns, weights = zip(*cells, strict=True)
    return csr_array((weights, (rows, columns)), shape=(len(tree.leaves), len(column)), dtype=np.float32)


class Sums(NamedTuple):
    """Texts x leaves. The names are those of the weights."""

    cosine: Floats
    nearness: Floats
    coverage: Floats
    negation: Floats

    def evidence(self) -> Floats:
        """In log-odds among the labels."""
        return np.asarray(sum(WEIGHTS["evidence"][name] * part for name, part in self._asdict().items()))


class LabelModel:
    """The leaves of a tree as vectors, and as shares of their own words. Its size is linear in their number."""

    def __init__(self, db: Database, tree: LabelTree) -> None:
        self.texts = [label_text(db, label) for label in tree.by_name.values()]
        tokens, inherited = encode(self.texts), ancestry(tree)
        self.words = words = read_words(db, tokens.words)
        counts = inherited @ frequencies(tokens).sign().astype(np.float32)
        # A word of many labels tells less, and a word without a vector can still be matched as it is spelled.
        weights = np.where(words.weights > 0, words.weights, 1) * np.maximum(counts.sum(axis=0), 1) ** -0.3
        shares = csr_array(counts.multiply(weights), dtype=np.float32)
        self.shares = csr_array(shares.multiply(1 / np.maximum(shares.sum(axis=1), 1e-12)[:, None]))
        self.unknown = counts @ (words.is_known & words.is_content) == 0
        self._same_stem: dict[str, list[int]] = {}
        for column, stem in enumerate(words.stems):
            self._same_stem.setdefault(stem, []).append(column)
        self._is_negated = counts[:, self._same_stem.get(NOT, [])].sum(axis=1) > 0
        vectors = self._vectors(db, inherited)
        for leaf in np.flatnonzero(self.unknown).tolist():
            if examples := tree.leaves[leaf].examples:  # they say what a code such as Q1 stands for
                vectors[leaf] = read_batch(db, examples).vectors.sum(axis=0)
                self.unknown[leaf] = not vectors[leaf].any()
        self._labels = packed(vectors, np.float32)
        self._label_lengths = np.maximum(np.linalg.norm(self._labels, axis=1), 1)

    def _vectors(self, db: Database, inherited: csr_array) -> Floats:
        static, words = db.part(WordVectors), self.words
        if not static.has_encoder:
            return np.asarray(self.shares @ unit(words.vectors))
        framed = sum(static.phrases([frame.format(text) for text in self.texts]) for frame in FRAMES)
        context = unit(self.shares @ unit(db.part(Knowledge).contexts[words.stem_rows]))
        return np.asarray(unit(inherited @ unit(framed)) + WEIGHTS["words"]["label_context"] * context)

    def rivals(self, leaves: Ints) -> Floats:
        """For each of some leaves, its greatest cosine with another."""
        distinct, slots = np.unique(leaves, return_inverse=True)
        lengths = self._label_lengths
        cosines = self._labels[distinct] @ self._labels.T / (lengths[distinct, None] * lengths)
        cosines[np.arange(len(distinct)), distinct] = 0
        return np.asarray(cosines.max(axis=1)[slots])

    def literal(self, stems: Sequence[str]) -> tuple[Ints, Ints]:
        """The places of the stems that a label has too, and of its words."""
        pairs = [(row, column) for row, stem in enumerate(stems) for column in self._same_stem.get(stem, ())]
        rows, columns = np.array(pairs, np.int64).reshape(-1, 2).T
        return rows, columns

    def fold(self, words: Words, rows: slice) -> tuple[Floats, Floats]:
        """Some words' cosines with the leaves, and the fourth power of their cosines with the labels' words."""
        vectors, lengths = words.vectors[rows], words.lengths[rows, None]
        cosines = vectors @ self._labels.T / (lengths * self._label_lengths)
        matches = vectors @ self.words.vectors.T
        np.maximum(matches, 0, out=matches)
        matches /= lengths * self.words.lengths
        matches *= matches
        matches *= matches
        matches[self.literal(words.stems[rows])] = 1
        return cosines, matches

    def _folded(self, words: Words) -> tuple[Floats, Floats]:
        step = max(_LEAST_BLOCK, _CELLS_A_BLOCK // sum(self.shares.shape))
        blocks = [
            self.fold(words, slice(start, start + step)) for start in range(0, len(words.words) + 1, step)
        ]
        cosines, matches = map(np.concatenate, zip(*blocks, strict=True))
        return cosines, matches

    def sums(self, batch: TextBatch) -> Sums:
        cosines, matches = self._folded(batch.words)
        totals = np.maximum(batch.weighted.sum(axis=1), 1e-12)[:, None]
        met = np.sqrt(np.sqrt(_presence(batch) @ matches))
        return Sums(
            cosine=batch.weighted @ cosines / batch.lengths[:, None],
            nearness=np.sqrt(batch.weighted @ np.maximum(cosines, 0) ** 2 / totals),
            coverage=(self.shares @ met.T).T,
            negation=np.outer(_negations(batch).sum(axis=1), self._is_negated),
        )

    def contributions(self, batch: TextBatch) -> list[Floats]:
        """For each text, its words x leaves: each word's part of the evidence. The parts add up to it."""
        cosines, matches = self._folded(batch.words)
        presence, negations, weights = _presence(batch), _negations(batch), WEIGHTS["evidence"]
        found = []
        for row, length in enumerate(batch.lengths):
            span = slice(*batch.counts.indptr[row : row + 2])
            words, weighted = batch.counts.indices[span], batch.weighted.data[span, None]
            squares = weighted * np.maximum(cosines[words], 0) ** 2 / max(weighted.sum(), 1e-12)
            met = presence.data[span, None] * matches[words]
            found.append(
                weights["cosine"] * weighted * cosines[words] / length
                + weights["nearness"] * squares / np.maximum(squares.sum(axis=0), 1e-30) ** 0.5
                + weights["coverage"] * (self.shares @ (met / np.maximum(met.sum(axis=0), 1e-30) ** 0.75).T).T
                + weights["negation"] * negations.data[span, None] * self._is_negated
            )
        return found


def _presence(batch: TextBatch) -> csr_array:
    """Texts x words, for coverage: a repeat counts for little, and a word without a vector counts too."""
    counts, weights = batch.counts, np.where(batch.words.weights > 0, batch.words.weights, 1)
    return with_data(counts, (counts.data / (1 + LEAD)) ** 0.4 * weights[counts.indices])


def _negations(batch: TextBatch) -> csr_array:
    """Texts x words. A text's negations add up to 1 over the root of its number of words."""
    counts = batch.counts
    found = np.array([stem == NOT for stem in batch.words.stems], np.float32)[counts.indices]
    sizes = np.diff(counts.indptr)
    totals = np.maximum(with_data(counts, found).sum(axis=1), 1) * np.sqrt(sizes, dtype=np.float32)
    return with_data(counts, found / np.repeat(totals, sizes))
