"""What everyday words mean: the vectors that were distilled from a sentence encoder.

A store without them has the CRX vectors of its own words here instead, so callers need no second path.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgstore.encoder import Encoder, Pieces, unpack_encoder
from kgstore.numeric.linalg import Floats, matrix_of, unit
from kgstore.numeric.vectors import VectorTable, Whitening, pool
from kgstore.store.arrays import Folder, Index, Strings
from kgstore.store.database import Database, Part
from kgstore.store.sql import WORD_SMOOTHING
from kgstore.text.counting import encode, frequencies
from kgstore.text.plurals import singular, singulars
from kgstore.text.wordlists import FUNCTION_WORDS

_SAMPLE = 30_000  # vectors that the whitening is estimated from
_LEAST_WORDS = 1_000_000  # a smaller corpus does not show which words are common in English
_DIGITS_OF_CODE = re.compile(r"\d(?:\D++\d|\d{4})")
_FUNCTION_WEIGHT = 0.4  # at most; they tell intents apart, but not topics


def _is_code(word: str) -> bool:
    """An id or an encoded file, whose pieces mean nothing."""
    return len(word) >= 30 or (not word.isalpha() and _DIGITS_OF_CODE.search(word) is not None)


class WordRows(NamedTuple):
    """A row for each of some words."""

    vectors: Floats  # at length one, or zero for a word without one
    weights: Floats  # how much it counts in a text, up to 1
    is_whole: NDArray[
        np.bool_
    ]  # whether the store or the encoder has the word itself, and not only its pieces


class WordVectors(Part):
    """A vector and a weight for any word."""

    model: str  # `encoder` or `crx`
    words: Strings
    rows: Index
    vectors: VectorTable  # row -1 is zeros
    frequencies: Floats  # of each row's word in running text
    _pieces: VectorTable
    _mean: Floats
    _matrix: Floats

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        is_distilled = db.value("SELECT count(*) FROM kg_word_vector WHERE model = 'encoder'") > 0
        model = "encoder" if is_distilled else "crx"
        table = f"FROM kg_word_vector WHERE model = '{model}' AND NOT contains(word, ' ')"
        size = db.value(f"SELECT len(vector) {table} LIMIT 1") or 1
        pieces = np.zeros((0, size), np.float32)
        if is_distilled and db.has_table("kg_encoder_file"):
            unpack_encoder(db.rows("SELECT name, content FROM kg_encoder_file"), folder.path / "encoder")
            pieces = np.vstack([pieces, *map(matrix_of, db.batches("FROM kg_piece_vector ORDER BY id"))])
        sample = pieces[:: len(pieces) // (2 * _SAMPLE) + 1]
        if not len(sample):
            commonest = f"FROM (FROM kg_word ORDER BY count DESC, word LIMIT {_SAMPLE})"
            batches = db.batches(f"SELECT vector {table} AND word IN (SELECT word {commonest})")
            sample = np.vstack([sample, *map(matrix_of, batches)])
        whitening = Whitening.fit(sample)

        # Rows stay in the order of the table, which spares sorting the vectors. The last row is for no word.
        found = db.columns(
            f"""SELECT word, coalesce(count, 0) AS count
                FROM (SELECT rowid AS row, word {table}) LEFT JOIN kg_word USING (word) ORDER BY row"""
        )
        words = found["word"].tolist()
        folder.save_strings("words", words)
        folder.save_index("rows", words)
        blocks = map(matrix_of, db.batches(f"SELECT vector {table}", size=8192))
        folder.save_vectors("vectors", (len(words) + 1, size), map(whitening.apply, blocks))
        total = max(db.value("SELECT coalesce(sum(count), 0) FROM kg_word"), _LEAST_WORDS)
        folder.save_array("frequencies", np.append(found["count"] / total, 0).astype(np.float32))
        folder.save_vectors("pieces", (len(pieces), size), [whitening.apply(pieces)])
        folder.save_array("mean", whitening.mean)
        folder.save_array("matrix", whitening.matrix)
        folder.save_value("model", model)

    def __init__(self, db: Database, folder: Folder) -> None:
        super().__init__(db, folder)
        self.singular = lru_cache(1 << 16)(self._singular)
        self.encoder_folder = folder.path / "encoder"
        self.dimensions, self.has_encoder = self.vectors.dimensions, len(self._pieces) > 0

    @property
    def space(self) -> str:
        """The same for two stores if their vectors can be compared."""
        return hashlib.sha256(self._mean.round(2).tobytes()).hexdigest()[:16]

    @cached_property
    def _tokenizer(self) -> Pieces:
        return Pieces(self.encoder_folder)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.encoder_folder, threads=1, small=True)

    def _singular(self, word: str) -> str:
        """One form for a word and its plural: of the singulars that it may have, the commonest in the store."""
        guesses = [guess for guess in singulars(word) if guess not in FUNCTION_WORDS]
        if not guesses:
            return word
        # Once more, since `lens` looks like a plural too, and must be one with `lenses`.
        one = max(guesses, key=lambda guess: (row := self.rows.get(guess)) >= 0 and 1 + self.frequencies[row])
        return self.singular(one) if len(one) < len(word) else one

    def _from_pieces(self, words: Sequence[str]) -> tuple[Floats, list[bool]]:
        """The mean of each word's pieces, and whether it is one piece. A word that falls into letters gets zeros."""
        split = self._tokenizer.of(words, framed=False)
        split = [ids if len(ids) < len(word) else [] for word, ids in zip(words, split, strict=True)]
        used, slots = np.unique(
            np.fromiter((id for ids in split for id in ids), np.int64), return_inverse=True
        )
        starts = np.cumsum([0, *map(len, split)])
        mix = csr_array((np.ones(len(slots), np.float32), slots, starts), shape=(len(words), len(used)))
        return unit(pool(mix, self._pieces[used])), [len(ids) == 1 for ids in split]

    def look_up(self, words: Sequence[str]) -> WordRows:
        """For folded words. One that the store lacks has its singular's vector, or else that of its pieces."""
        rows = self.rows.many(words)
        for place in np.flatnonzero(rows < 0).tolist():
            if one := singular(words[place], self.rows):
                rows[place] = self.rows.get(one)
        vectors, is_whole = self.vectors[rows], rows >= 0
        missing = [place for place in np.flatnonzero(~is_whole).tolist() if not _is_code(words[place])]
        if self.has_encoder and missing:
            vectors[missing], is_whole[missing] = self._from_pieces([words[place] for place in missing])
        weights = WORD_SMOOTHING / (WORD_SMOOTHING + self.frequencies[rows])
        is_function = np.fromiter(map(FUNCTION_WORDS.__contains__, words), bool, len(words))
        weights[is_function] = np.minimum(weights[is_function], _FUNCTION_WEIGHT)
        return WordRows(vectors, weights * vectors.any(axis=1), is_whole)

    def texts(self, texts: Sequence[str]) -> Floats:
        """The weighted mean of each text's words, at length one. It is zeros if none has a vector."""
        tokens = encode(texts)
        vectors, weights, _ = self.look_up(tokens.words)
        return np.asarray(unit(pool(frequencies(tokens).sqrt(), vectors, weights)))

    def phrases(self, texts: Sequence[str]) -> Floats:
        """As `texts`, but read by the encoder itself where the store has it. That takes up to a millisecond each."""
        if not self.has_encoder:
            return self.texts(texts)
        return Whitening(self._mean, self._matrix).apply(self._encoder.encode(texts))
