"""What speaks for each label, before anything is learned from the user's texts.

Each word has a cosine with each label, and a match with each of the labels' own words. A text's evidence is made of
these sums of those over its words:

    cosine     of the text's mean vector with the label's. It carries the broad topic.
    nearness   the root of the mean squared cosine, to which only the words near the label add much.
    coverage   how well each of the label's own words is met. A text has to meet all of "card payment fee", and
               cannot make up for a missing fee with many words about cards.
    negation   of both the text and the label, which vectors hardly show. It counts for less in a long text.
    keywords   the root of the share of the text that a label lists word for word, where descriptions are lists.
    listed     the fourth power of that share. A text that is all but an item of a list belongs to its label.
    kinds      how far the text's terms are instances of the label, by the IsA network.
    opinion    how far the text is for or against, where the labels are.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import compress, count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.model.labels import Label, LabelTree
from kgstore.model.reader import (
    LEAD,
    NOT,
    Tables,
    TextBatch,
    WordKnowledge,
    WordMemory,
    Words,
    read_batch,
    read_words,
)
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats, Ints, chunks, unit
from kgstore.numeric.vectors import quantise, weighted_sums
from kgstore.query.classify.keywords import Keywords, has_list
from kgstore.query.classify.kinds import POWER, Instances
from kgstore.query.classify.opinion import Opinions, polarities
from kgstore.query.classify.weights import Weights
from kgstore.store.database import Database
from kgstore.text.counting import encode, frequencies

_PARENT_WEIGHT = 0.5  # a label's ancestors say where it belongs
_LEAVES_A_BLOCK = 500
_KEPT_MODELS = 4
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def label_text(db: Database, label: Label) -> str:
    """`card_arrival` and `CardArrival` are two words, unless the store knows one, like `PowerBook`."""

    def split(match: re.Match[str]) -> str:
        return (
            match[0] if read_words(db, encode([match[0]]).words).is_known.all() else _HUMP.sub(" ", match[0])
        )

    text = label.text.replace("_", " ")
    return re.sub(r"[A-Za-z]*[a-z][A-Z][A-Za-z]*", split, text) if _HUMP.search(text) else text


def ancestry(tree: LabelTree) -> csr_array:
    """Leaves x all labels: how much each label's words count for each leaf."""
    cells = [
        (row, tree.columns[name], 1.0 if name == leaf.name else _PARENT_WEIGHT)
        for row, leaf in enumerate(tree.leaves)
        for name in tree.paths[leaf.name]
    ]
    rows, columns, weights = zip(*cells, strict=True)
    return csr_array((weights, (rows, columns)), shape=(len(tree.leaves), len(tree.names)), dtype=np.float32)


class Sums(NamedTuple):
    """Texts x leaves. The names are those of the weights."""

    cosine: Floats
    nearness: Floats
    coverage: Floats
    negation: Floats
    keywords: Floats
    listed: Floats
    opinion: Floats
    kinds: Floats

    def evidence(self, weights: Mapping[str, float]) -> Floats:
        """In log-odds among the labels."""
        return np.asarray(sum(weights[name] * part for name, part in zip(self._fields, self, strict=True)))


class LabelModel:
    """The leaves of a tree as vectors, and as shares of their own words. Its size is linear in their number."""

    def __init__(self, db: Database, tree: LabelTree, weights: Weights) -> None:
        self._weights = weights
        self.texts = [label_text(db, label) for label in tree.by_name.values()]
        tokens, inherited = encode(self.texts), ancestry(tree)
        self.words = words = read_words(db, tokens.words)
        counts = inherited @ frequencies(tokens).sign().astype(np.float32)
        # A word of many labels tells less, and a word without a vector can still be matched as it is spelled.
        idf = np.where(words.weights > 0, words.weights, 1) * np.maximum(counts.sum(axis=0), 1) ** -0.3
        shares = csr_array(counts.multiply(idf), dtype=np.float32)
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
        self._labels = quantise(vectors, np.float32)
        self._label_lengths = np.maximum(np.linalg.norm(self._labels, axis=1), 1)
        self._labels_and_words = np.vstack([self._labels, words.vectors]).T
        self._memory = WordMemory(db)
        self._instances = (
            Instances(db, self._labels, self._label_lengths) if weights["evidence"]["kinds"] else None
        )
        own = [self.texts[tree.columns[leaf.name]] for leaf in tree.leaves]
        self._keywords = Keywords(own) if weights["evidence"]["keywords"] and has_list(own) else None
        poles = polarities([label_text(db, Label(leaf.name)) for leaf in tree.leaves], own)
        self.opinions = Opinions(db, poles) if weights["evidence"]["opinion"] and poles is not None else None
        if self.opinions:  # or `not bad` would speak for `not happy`
            self._is_negated &= ~self.opinions.is_polar

    def _vectors(self, db: Database, inherited: csr_array) -> Floats:
        static, words = db.part(WordVectors), self.words
        if not static.has_encoder:
            return np.asarray(self.shares @ unit(words.vectors))
        # An encoder is trained on sentences, and a bare name is none.
        framed = sum(
            weight * static.phrases([frame.replace("{}", text) for text in self.texts])
            for frame, weight in self._weights["frames"].items()
        )
        context = unit(self.shares @ db.part(WordKnowledge).contexts[words.stem_rows])
        return np.asarray(unit(inherited @ unit(framed)) + self._weights["labels"]["context"] * context)

    @cached_property
    def rivals(self) -> Floats:
        """For each leaf, its greatest cosine with another."""
        lengths, found = self._label_lengths, []
        for leaves in chunks(np.arange(len(lengths)), _LEAVES_A_BLOCK):
            cosines = self._labels[leaves] @ self._labels.T / (lengths[leaves, None] * lengths)
            cosines[np.arange(len(leaves)), leaves] = 0
            found.append(cosines.max(axis=1))
        return np.concatenate(found)

    def literal(self, stems: Sequence[str]) -> tuple[Ints, Ints]:
        """The places of the stems that a label has too, and of its words."""
        shared = compress(count(), map(self._same_stem.__contains__, stems))
        pairs = [(row, column) for row in shared for column in self._same_stem[stems[row]]]
        rows, columns = np.array(pairs, np.int64).reshape(-1, 2).T
        return rows, columns

    def _fold(self, words: Words, places: Ints) -> tuple[Floats, Floats]:
        """Two rows for each of some words.

        One has its cosines with the leaves, the squares of those above zero, and a 1. The other has the fourth
        power of its cosines with the labels' words.
        """
        vectors, lengths = words.vectors[places].astype(np.float32), words.lengths[places, None]
        products, leaves = vectors @ self._labels_and_words, len(self._labels)
        cosines = products[:, :leaves] / (lengths * self._label_lengths)
        matches = np.maximum(products[:, leaves:], 0)
        matches /= lengths * self.words.lengths
        matches *= matches
        matches *= matches
        matches[self.literal([words.stems[place] for place in places.tolist()])] = 1
        return np.concatenate([cosines, np.maximum(cosines, 0) ** 2, np.ones_like(lengths)], axis=1), matches

    def _folded(self, words: Words) -> tuple[Tables, Ints]:
        return self._memory.recall(words.words, partial(self._fold, words))

    def _by_token(self, batch: TextBatch) -> Floats:
        """Tokens x leaves: each one's part of the signals that depend on the order of words."""
        shares, weights = _by_text(batch.tokens.starts, _token_shares(batch)), self._weights["evidence"]
        parts = np.zeros((shares.shape[1], len(self.unknown)), np.float32)
        if self._keywords:
            places, leaves = self._keywords.matches(batch)
            matches = np.zeros_like(parts)
            matches[places] = leaves.toarray()
            parts += weights["keywords"] * _parts_of_power(shares, matches, 0.5)
            parts += weights["listed"] * _parts_of_power(shares, matches, 4)
        if self._instances:
            table, rows = self._instances.of_tokens(batch)
            parts += weights["kinds"] * _parts_of_power(shares, table[rows], 1 / POWER)
        return parts

    def sums(self, texts: Sequence[str], batch: TextBatch) -> Sums:
        (cosines, matches), rows = self._folded(batch.words)
        starts, rows, leaves = batch.counts.indptr, rows[batch.counts.indices], len(self.unknown)
        sums = weighted_sums(starts, rows, batch.weighted.data, cosines)
        met = np.sqrt(np.sqrt(weighted_sums(starts, rows, _presence(batch), matches)))
        keywords = listed = kinds = nothing = np.zeros((len(texts), leaves), np.float32)
        shares = _token_shares(batch)
        if self._keywords:
            places, of_places = self._keywords.matches(batch)
            matched = (
                _by_text(places.searchsorted(batch.tokens.starts), shares[places]) @ of_places
            ).toarray()
            keywords, listed = np.sqrt(matched), np.square(np.square(matched))
        if self._instances:
            table, of_tokens = self._instances.of_tokens(batch)
            kinds = weighted_sums(batch.tokens.starts, of_tokens, shares, table) ** (1 / POWER)
        return Sums(
            cosine=sums[:, :leaves] / batch.lengths[:, None],
            nearness=np.sqrt(sums[:, leaves:-1] / np.maximum(sums[:, -1:], 1e-12)),
            coverage=(self.shares @ met.T).T,
            negation=_negation(batch)[:, None] * self._is_negated,
            keywords=keywords,
            listed=listed,
            kinds=kinds,
            opinion=self.opinions.for_labels(self.opinions.of_texts(texts)) if self.opinions else nothing,
        )

    def contributions(self, batch: TextBatch) -> list[Floats]:
        """For each text, its words x leaves: each word's part of the evidence. They add up to all but the opinion."""
        (cosines, matches), rows = self._folded(batch.words)
        cosines = cosines[:, : len(self.unknown)]
        presence, negation, weights = _presence(batch), _negation(batch), self._weights["evidence"]
        is_negation = batch.words.is_negation[batch.counts.indices]
        found, by_token = [], self._by_token(batch)
        for row, length in enumerate(batch.lengths):
            span = slice(*batch.counts.indptr[row : row + 2])
            words, weighted = rows[batch.counts.indices[span]], batch.weighted.data[span, None]
            squares = weighted * np.maximum(cosines[words], 0) ** 2 / max(weighted.sum(), 1e-12)
            met = presence[span, None] * matches[words]
            negations = negation[row] * is_negation[span, None] / max(is_negation[span].sum(), 1)
            found.append(
                weights["cosine"] * weighted * cosines[words] / length
                + weights["nearness"] * squares / np.maximum(squares.sum(axis=0), 1e-30) ** 0.5
                + weights["coverage"] * (self.shares @ (met / np.maximum(met.sum(axis=0), 1e-30) ** 0.75).T).T
                + weights["negation"] * negations * self._is_negated
            )
            own = slice(*batch.tokens.starts[row : row + 2])
            found[-1] += (batch.counts.indices[span, None] == batch.tokens.ids[own]) @ by_token[own]
        return found

    def opinion_parts(self, texts: Sequence[str]) -> list[list[tuple[str, Floats]]]:
        """For each text, the words and emoji behind its opinion, each with its part of the evidence for each leaf."""
        if not self.opinions:
            return [[] for _ in texts]
        signs = self._weights["evidence"]["opinion"] * self.opinions.is_polar.mean() * self.opinions.signs
        return [[(word, value * signs) for word, value in parts] for parts in self.opinions.parts(texts)]


class LabelModels:
    """The models of the last few sets of labels, so that `classify` in a loop compiles once."""

    def __init__(self, db: Database) -> None:
        self._of_labels = lru_cache(_KEPT_MODELS)(
            lambda labels, weights: LabelModel(db, LabelTree(labels), json.loads(weights))
        )

    def of(self, tree: LabelTree, weights: Weights) -> LabelModel:
        return self._of_labels(tuple(tree.by_name.values()), json.dumps(weights))


def _token_shares(batch: TextBatch) -> Floats:
    """Each token's share of its text."""
    weights, starts = batch.token_weights(), batch.tokens.starts
    filled = (sizes := starts[1:] - starts[:-1]).nonzero()[0]
    totals = np.add.reduceat(weights, starts[filled], dtype=np.float64)
    return np.divide(weights, totals.repeat(sizes[filled]), out=weights)


def _by_text(starts: Ints, values: Floats) -> csr_array:
    """Texts x tokens, from a value for each token and where each text starts among them."""
    return csr_array((values, np.arange(len(values)), starts), (len(starts) - 1, len(values)))


def _parts_of_power(shares: csr_array, values: Floats, power: float) -> Floats:
    """Each token's part of a power of its text's weighted mean of `values`."""
    means = np.repeat(shares @ values, np.diff(shares.indptr), axis=0)
    return np.asarray(shares.data[:, None] * values * np.maximum(means, 1e-30) ** (power - 1))


def _presence(batch: TextBatch) -> Floats:
    """For each cell of the counts, in coverage: a repeat counts for little, and a word without a vector counts too."""
    counts, weights = batch.counts, batch.words.weights
    return np.asarray((counts.data / (1 + LEAD)) ** 0.4 * (weights + (weights == 0))[counts.indices])


def _negation(batch: TextBatch) -> Floats:
    """For each text with a negation, 1 over the root of its number of words."""
    if not np.count_nonzero(batch.words.is_negation):
        return np.zeros(len(batch.lengths), np.float32)
    sizes = np.maximum(batch.sizes, 1).astype(np.float32)
    return np.asarray((batch.counts @ batch.words.is_negation > 0) / np.sqrt(sizes))
