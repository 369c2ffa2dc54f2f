"""Reads a batch of texts as word counts and vectors, for `classify`, `topics` and `embed`.

A word's context is the mean vector of the texts that it matters most to, which is its ESA bag made dense. Its kind
is the mean vector of its concepts. Jargon gets its meaning in these two ways.
"""

import json
import threading
from collections.abc import Callable, Hashable, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgstore.model.entities import KINDS, Entities
from kgstore.model.esa import Esa
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats, Ints, chunks, unit, with_data
from kgstore.numeric.vectors import FEW_VECTORS, NIBBLES, VectorTable, pool, quantise
from kgstore.paths import packaged
from kgstore.store.arrays import Folder, Index, numbered
from kgstore.store.database import Database, Part
from kgstore.text.counting import Tokens, encode, frequencies
from kgstore.text.plurals import singular
from kgstore.text.tokens import stems
from kgstore.text.wordlists import FUNCTION_WORDS, NEGATIONS

# How much of its context and of its kind a word takes on. What saved classifiers have learned rests on these.
MIX: dict[str, float] = json.loads(packaged("data", "word_mix.json").read_bytes())


Tables = Sequence[NDArray[Any]]

_MOST_BYTES, _MOST_WORDS = 64_000_000, 150_000
_CELLS_A_BLOCK, _LEAST_BLOCK = 1 << 19, 256  # a block of new words stays in the processor's cache


class WordMemory:
    """Tables with a row for each word that was met. When they are full, empty ones take their place.

    A row is written once, so threads can read the tables that they were given without a lock.
    """

    def __init__(self, db: Database) -> None:
        self._lock = threading.Lock()
        self._rows: dict[Hashable, int] = {}
        self._tables: Tables = ()

    def recall(self, words: Sequence[Hashable], work_out: Callable[[Ints], Tables]) -> tuple[Tables, Ints]:
        """The tables, and the row of each of some distinct words.

        `work_out` gives the rows of the words at some places. A row must not depend on the other words.
        """
        with self._lock:
            rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.intp, len(words))
            new = (rows < 0).nonzero()[0]
            if not self._tables or len(self._rows) + len(new) > len(self._tables[0]):
                new = np.arange(len(words))
                self._rows, self._tables = {}, _empty(work_out(new[:0]), len(words))
            if len(new):
                self._add(words, new, work_out)
                rows[new] = np.arange(len(self._rows) - len(new), len(self._rows))
            return self._tables, rows

    def _add(self, words: Sequence[Hashable], new: Ints, work_out: Callable[[Ints], Tables]) -> None:
        step = max(_LEAST_BLOCK, _CELLS_A_BLOCK // sum(table[:1].size for table in self._tables))
        for start in range(0, len(new), step):
            places, first = new[start : start + step], len(self._rows) + start
            for table, block in zip(self._tables, work_out(places), strict=True):
                table[first : first + len(places)] = block
        self._rows.update(zip(map(words.__getitem__, new.tolist()), count(len(self._rows))))


def _empty(like: Tables, least: int) -> Tables:
    """At their full size at once. The system gives them memory only as they fill."""
    row_bytes = sum(table.itemsize * int(np.prod(table.shape[1:])) for table in like)
    size = max(min(_MOST_BYTES // row_bytes, _MOST_WORDS), least, 1)
    return [np.empty((size, *table.shape[1:]), table.dtype) for table in like]


NOT = "not"
_GRAMMAR = FUNCTION_WORDS | NEGATIONS

_ENTITIES_A_BLOCK = 100_000
# One of the user's documents or records says as much about a word as so many general texts. More helps
# with jargon and hurts elsewhere; `make bench ONLY=extension` measures both.
_OWN_TEXTS = 10.0
_IN_PIECES = 0.7  # the weight in a text of a word that is known only by its pieces
# Subjects and first sentences say what a text is about. So the first word counts this much more, and the extra
# fades over so many words.
LEAD, _LEAD_WORDS = 4.0, 25.0
_LEADS = (1 + LEAD * np.exp(-np.arange(10 * _LEAD_WORDS) / _LEAD_WORDS)).astype(np.float32)

_OPENING, _PASSAGES, _PASSAGE = 1200, 4, 150  # characters, passages, and characters of each
_READ_WHOLE = _OPENING + _PASSAGES * _PASSAGE
_MANY_WORDS, _DIMENSIONS_A_BLOCK = 10_000, 64

_KINDS = """
    SELECT instance, concept, p_concept::REAL AS weight, trusted FROM kg_isa WHERE NOT contains(instance, ' ')
    QUALIFY p_concept >= max(p_concept) OVER (PARTITION BY instance) / 10 ORDER BY instance, concept"""


class WordKnowledge(Part):
    """What the store adds to the vector of a word."""

    contexts: VectorTable  # by ESA stem; row -1 is zeros, as in the next
    kinds: VectorTable
    kind_rows: Index
    is_own: NDArray[np.bool_]  # by kind row: whether the user said what the word is

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        vectors = db.part(WordVectors)
        contexts = _contexts(db, vectors)
        blocks = (contexts[rows] for rows in chunks(np.arange(len(contexts))))
        folder.save_vectors("contexts", (len(contexts) + 1, vectors.dimensions), blocks, NIBBLES)
        edges = db.columns(_KINDS)
        (words, instances), (names, concepts) = numbered(edges["instance"]), numbered(edges["concept"])
        mix = csr_array((edges["weight"], (instances, concepts)), shape=(len(words), len(names)))
        of_concepts = vectors.texts(names)
        blocks = (mix[rows] @ of_concepts for rows in chunks(np.arange(len(words))))
        folder.save_vectors("kinds", (len(words) + 1, vectors.dimensions), blocks, NIBBLES)
        folder.save_index("kind_rows", words)
        folder.save_array("is_own", np.bincount(instances, edges["trusted"], len(words) + 1) > 0)


def _contexts(db: Database, vectors: WordVectors) -> Floats:
    """From stems to the entities in their postings, and back, with each entity as the mean of its words."""
    commonest = db.texts(
        """SELECT coalesce(arg_max(word, (count, word)), stem) FROM kg_stem LEFT JOIN kg_word USING (stem)
           GROUP BY id, stem ORDER BY id"""
    )
    of_stems = vectors.look_up(list(commonest)).vectors
    by_entity = db.part(Esa).postings().T.tocsr()
    kinds, has_text = db.part(Entities).kinds, np.diff(by_entity.indptr) > 0
    contexts, general = np.zeros_like(of_stems), has_text.copy()
    for kind in ("text", "record"):
        own = has_text & (kinds == KINDS.index(kind))
        if own.sum() >= FEW_VECTORS:
            _add_contexts(contexts, by_entity[np.flatnonzero(own)], of_stems, _OWN_TEXTS)
            general &= ~own
    _add_contexts(contexts, by_entity[np.flatnonzero(general)], of_stems, 1)
    return contexts


def _add_contexts(contexts: Floats, texts: csr_array, of_stems: Floats, weight: float) -> None:
    """What all the texts have in common is taken out. It would make every word of a field alike."""
    sample = unit(texts[:: texts.shape[0] // 20_000 + 1] @ of_stems)
    usual = sample.mean(axis=0) if len(sample) >= FEW_VECTORS else 0
    for start in range(0, texts.shape[0], _ENTITIES_A_BLOCK):
        block = texts[start : start + _ENTITIES_A_BLOCK]
        contexts += block.T.tocsr() @ (weight * (unit(block @ of_stems) - usual))


class Words(NamedTuple):
    """Each field has an entry for each of some distinct words."""

    words: Sequence[str]
    stems: Sequence[str]  # every negation has the stem `not`
    # Directions in whole numbers, whose products are exact in any order of adding up.
    vectors: NDArray[np.int8]
    lengths: Floats  # of those
    weights: Floats  # how much each counts in a text; 0 for a word without a vector
    stem_rows: NDArray[np.int64]  # in the ESA index, or -1
    is_content: NDArray[np.bool_]
    is_known: NDArray[np.bool_]  # as a word of its own, and not only by its pieces
    is_negation: NDArray[np.bool_]


def _add_directions(vectors: Floats, table: VectorTable, rows: NDArray[np.int64], weights: Floats) -> None:
    places = (rows >= 0).nonzero()[0]
    if len(places):
        directions = table[rows[places]]
        directions *= weights[places, None]
        vectors[places] += directions


def _read_new(db: Database, words: Sequence[str]) -> Tables:
    """The fields of `Words`, from `stems` on."""
    knowledge, mix = db.part(WordKnowledge), MIX
    vectors, weights, is_whole = db.part(WordVectors).look_up(words)
    is_content = ~np.fromiter(map(_GRAMMAR.__contains__, words), bool, len(words))
    stemmed = stems(words)
    stem_rows = np.where(is_content, db.part(Esa).rows.many(stemmed), -1)
    kind_rows = np.where(is_content, knowledge.kind_rows.many(words), -1)
    for place in np.flatnonzero(~is_content).tolist():
        if words[place] in NEGATIONS:
            stemmed[place] = NOT
    for place in np.flatnonzero(is_content & (kind_rows < 0)).tolist():
        if one := singular(words[place], knowledge.kind_rows):
            kind_rows[place] = knowledge.kind_rows.get(one)
    is_own = knowledge.is_own[kind_rows]
    _add_directions(vectors, knowledge.contexts, stem_rows, np.full(len(words), mix["context"], np.float32))
    # What the user says that a word is outweighs all that it means to others.
    _add_directions(vectors, knowledge.kinds, kind_rows, np.where(is_own, 2, mix["isa"]).astype(np.float32))
    vectors = quantise(vectors, np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    is_known = is_whole | is_own | (stem_rows >= 0)
    weights = np.where(weights > 0, weights, lengths > 0) * np.where(is_known, 1, _IN_PIECES)
    return (
        np.array(stemmed, object),
        vectors.astype(np.int8),
        np.maximum(lengths, 1),
        weights.astype(np.float32),
        stem_rows,
        is_content,
        is_known,
        np.fromiter(map(NOT.__eq__, stemmed), bool, len(words)),
    )


def read_words(db: Database, words: Sequence[str]) -> Words:
    """For distinct words. Each is looked up in the store when it is first met, and then remembered."""
    tables, rows = db.once(WordMemory).recall(
        words, lambda places: _read_new(db, [words[place] for place in places.tolist()])
    )
    stemmed, *rest = (table.take(rows, axis=0) for table in tables)
    return Words(words, stemmed.tolist(), *rest)


class TextBatch(NamedTuple):
    """Some texts, as the default classifier and `topics` see them."""

    words: Words
    counts: csr_array  # texts x words, with the opening words weighing more
    weighted: csr_array  # the same, times each word's weight
    vectors: Floats  # each text's, at length one
    lengths: Floats  # of those before they were scaled
    tokens: Tokens

    @property
    def sizes(self) -> Ints:
        """Each text's number of distinct words."""
        return np.asarray(self.counts.indptr[1:] - self.counts.indptr[:-1])

    def token_weights(self) -> Floats:
        """How much each token counts, by its word and its place. A word without a vector counts fully."""
        starts, weights = self.tokens.starts, self.words.weights
        places = np.arange(starts[-1]) - starts[:-1].repeat(starts[1:] - starts[:-1])
        return np.asarray((weights + (weights == 0)).take(self.tokens.ids) * _LEADS.take(places, mode="clip"))


def _without_ends(passage: str) -> list[str]:
    """What stands between its first and its last word, which may be cut. The list is empty if nothing does."""
    return [middle for rest in passage.split(None, 1)[1:] for middle in rest.rsplit(None, 1)[:-1]]


def _excerpt(text: str) -> str:
    """Of a long text, the opening and some passages spread over the rest. They give its topic at a bounded cost."""
    text = text.strip()
    step = max((len(text) - _OPENING) // _PASSAGES, _PASSAGE)
    passages = (text[end - _PASSAGE : end] for end in range(len(text), _OPENING + _PASSAGE, -step))
    whole_words = [middle for passage in passages for middle in _without_ends(passage)]
    return " ".join([*text[:_OPENING].rsplit(None, 1)[:1], *whole_words])


def _pooled(weighted: csr_array, words: Words) -> Floats:
    """Many words go in turn, for a few dimensions at a time. That gives the same sums within the processor's cache."""
    scales = np.reciprocal(words.lengths)
    if len(scales) < _MANY_WORDS:
        return pool(weighted, words.vectors, scales)
    by_word = with_data(weighted, weighted.data * scales[weighted.indices]).tocsc()
    starts = range(0, words.vectors.shape[1], _DIMENSIONS_A_BLOCK)
    return np.hstack([by_word @ words.vectors[:, start : start + _DIMENSIONS_A_BLOCK] for start in starts])


def read_batch(db: Database, texts: Sequence[str], *, whole: bool = False) -> TextBatch:
    """Of a long text only an excerpt is read, unless it is to be read `whole`."""
    tokens = encode([text if whole or len(text) <= _READ_WHOLE else _excerpt(text) for text in texts])
    if (
        len(tokens.words) >= _MANY_WORDS
    ):  # copies lie in memory in their order, which speeds each pass over them
        tokens.words[:] = "\n".join(tokens.words).split("\n")
    words, counts = read_words(db, tokens.words), frequencies(tokens, LEAD, _LEAD_WORDS, np.float32)
    weighted = with_data(counts, counts.data**0.9 * words.weights[counts.indices])
    sums = _pooled(weighted, words)
    lengths = np.maximum(np.sqrt(np.vecdot(sums, sums)), 1e-12)
    sums /= lengths[:, None]
    return TextBatch(words, counts, weighted, sums, lengths, tokens)
