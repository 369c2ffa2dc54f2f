"""The embeddings, as unit vectors in memory-mapped matrices."""

from collections.abc import Sequence
from typing import ClassVar, get_args

import numpy as np

from kgstore.choices import VectorModel
from kgstore.errors import check_choice
from kgstore.linalg import Floats, Ints, centre, matrix_of, unit
from kgstore.store.arrays import Folder, fill
from kgstore.store.constants import WORD_SMOOTHING
from kgstore.store.database import Database, Part


def _save_matrix(db: Database, folder: Folder, name: str, query: str, counts: Ints, dimensions: int) -> None:
    """The mean that is taken out is weighted by log frequency, so the many barely trained vectors do not decide it."""
    matrix = folder.new_array(name, (len(counts), dimensions), np.float32)
    fill(matrix, (unit(matrix_of(batch)) for batch in db.batches(query, size=8192)))
    centre(matrix, np.arange(len(counts)), np.log1p(counts))


class Space(Part):
    """One model's vectors. A word's row is `word_rows.get(word)` and an entity's `entity_rows[id]`; -1 is none."""

    model: ClassVar[str]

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
        _save_matrix(db, folder, "word_vectors", f"SELECT vector {words}", counts, dimensions)
        columns = db.columns(f"SELECT entity_id, count {entities}")
        rows = np.full(db.value("SELECT count(*) FROM kg_entity"), -1, np.int32)
        rows[columns["entity_id"]] = np.arange(len(columns["entity_id"]))
        folder.save_array("entity_rows", rows)
        folder.save_array("entity_ids", columns["entity_id"])
        folder.save_array("entity_counts", columns["count"])
        _save_matrix(db, folder, "entity_vectors", f"SELECT vector {entities}", columns["count"], dimensions)

    def __init__(self, db: Database, folder: Folder) -> None:
        self.words = folder.strings("words")
        self.word_rows = folder.index("word_rows")
        self.word_vectors: Floats = folder.array("word_vectors")
        self.word_counts = folder.array("word_counts")
        self.word_weights: Floats = folder.array("word_weights")
        self.entity_ids = folder.array("entity_ids")
        self.entity_rows = folder.array("entity_rows")
        self.entity_vectors: Floats = folder.array("entity_vectors")
        self.entity_counts = folder.array("entity_counts")
        self.dimensions: int = self.word_vectors.shape[1]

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
        return unit(self.word_weights[rows] @ self.word_vectors[rows]) if len(rows) else None


class Crx(Space):
    """Words and entities in one space, from their raw contexts. Neighbours are things of one kind."""

    model = "crx"


class Ccx(Space):
    """Entities, from the entities around them. Neighbours are things that go together."""

    model = "ccx"


def space_of(db: Database, model: str) -> Space:
    check_choice("model", model, get_args(VectorModel))
    return db.part(Crx) if model == "crx" else db.part(Ccx)
