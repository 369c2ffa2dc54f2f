"""The embeddings, as unit vectors in memory-mapped matrices."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, get_args

import numpy as np

from kgstore.choices import VectorModel
from kgstore.errors import check_choice
from kgstore.numeric.linalg import Floats, Ints, matrix_of, unit
from kgstore.numeric.vectors import VectorTable, pool
from kgstore.store.arrays import Folder, Index, Strings
from kgstore.store.database import Database, Part
from kgstore.store.sql import WORD_SMOOTHING


def _save_centred(db: Database, folder: Folder, name: str, query: str, counts: Ints, dimensions: int) -> None:
    """The mean is weighted by log frequency, so the many barely trained vectors do not decide it."""

    def blocks() -> Iterator[Floats]:
        return map(matrix_of, db.batches(query, size=8192))

    # A build's vectors are small whole numbers, so they take a byte each here and lose nothing.
    is_whole = all(np.array_equal(block, block.clip(-127, 127).round()) for block in blocks())
    dtype = np.int8 if is_whole else np.float32
    codes = (block.astype(dtype) for block in blocks())
    folder.save_vectors(name, (len(counts), dimensions), codes, dtype, np.log1p(counts))


class Space(Part):
    """One model's vectors. A word's row is `word_rows.get(word)` and an entity's `entity_rows[id]`; -1 is none."""

    model: ClassVar[str]
    is_deferred = True

    words: Strings
    word_rows: Index
    word_vectors: VectorTable
    word_counts: Ints
    word_weights: Floats
    entity_ids: Ints
    entity_rows: Ints
    entity_vectors: VectorTable
    entity_counts: Ints
    dimensions: int

    @classmethod
    def applies(cls, db: Database) -> bool:
        return cls is not Space

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        words = f"FROM kg_word_vector WHERE model = '{cls.model}'"
        entities = f"FROM kg_entity_vector WHERE model = '{cls.model}'"
        dimensions = (
            db.value(f"SELECT len(vector) {words} LIMIT 1")
            or db.value(f"SELECT len(vector) {entities} LIMIT 1")
            or 1
        )
        folder.save_value("dimensions", dimensions)
        # Rows stay in the order of the table, which spares sorting the vectors.
        folder.save_strings("words", db.texts(f"SELECT word {words}"))
        folder.save_index("word_rows", folder.strings("words"))
        counts = db.columns(
            f"""SELECT coalesce(w.count, p.count, 1) AS count FROM (SELECT rowid AS row, word {words}) v
                LEFT JOIN kg_word w USING (word) LEFT JOIN kg_phrase p ON p.term = v.word ORDER BY row"""
        )["count"]
        total = db.value("SELECT coalesce(sum(count), 1) FROM kg_word")
        folder.save_array("word_counts", counts.astype(np.int64))
        folder.save_array(
            "word_weights", (WORD_SMOOTHING / (WORD_SMOOTHING + counts / total)).astype(np.float32)
        )
        _save_centred(db, folder, "word_vectors", f"SELECT vector {words}", counts, dimensions)
        columns = db.columns(f"SELECT entity_id, count {entities}")
        rows = np.full(db.value("SELECT count(*) FROM kg_entity"), -1, np.int32)
        rows[columns["entity_id"]] = np.arange(len(columns["entity_id"]))
        folder.save_array("entity_rows", rows)
        folder.save_array("entity_ids", columns["entity_id"])
        folder.save_array("entity_counts", columns["count"])
        _save_centred(db, folder, "entity_vectors", f"SELECT vector {entities}", columns["count"], dimensions)

    def word(self, word: str) -> Floats | None:
        row = self.word_rows.get(word)
        return self.word_vectors[row] if row >= 0 else None

    def entity(self, entity: int) -> Floats | None:
        row = self.entity_rows[entity]
        return self.entity_vectors[row] if row >= 0 else None

    def text(self, words: Sequence[str]) -> Floats | None:
        """The weighted mean of the known words' vectors, at length one."""
        rows = self.word_rows.many(words)
        rows = rows[rows >= 0]
        return unit(pool(self.word_weights[rows], self.word_vectors[rows])) if len(rows) else None


class Crx(Space):
    """Words and entities in one space, from their raw contexts. Neighbours are things of one kind."""

    model = "crx"


class Ccx(Space):
    """Entities, from the entities around them. Neighbours are things that go together."""

    model = "ccx"


def space_of(db: Database, model: str) -> Space:
    check_choice("model", model, get_args(VectorModel))
    return db.part(Crx) if model == "crx" else db.part(Ccx)
