"""How much likelier each context is beside a sense, a concept or a term than anywhere else.

Rows and columns are named by digests, and a cell's key is the exclusive or of the two. The cells are in a
cuckoo hash table: each is in one of three slots, where a binary search would miss the cache twenty times. A slot
keeps 24 bits of the key, so about one missing cell in six million is taken for another.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from kgstore.numeric.linalg import Floats, spans
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text import loops

Keys = NDArray[np.int64]
Run = tuple[
    int, int, int, int, float
]  # a first line and the one after the last, a column, a place and a factor

_VALUE_BITS = 8  # a cell's value shares a word with its key
_KEY_MASK = (1 << 63) - (1 << _VALUE_BITS)
_STEP = np.float32(1 / 24)  # values are logarithms, and kept to this precision
_SHIFTS = np.array([_VALUE_BITS, 17, 27], np.int64)
_PLACING_ROUNDS = 5000


@lru_cache(1 << 12)
def digest(kind: str, name: str) -> int:
    """The name of a row or a column."""
    text = f"{kind} {name}".encode(errors="replace")
    return int.from_bytes(hashlib.md5(text, usedforsecurity=False).digest()[8:], "little") & _KEY_MASK


def sql_digest(kind: str, name: str) -> str:
    """`digest` of two SQL expressions; 0, which names nothing, where one is null."""
    return f"coalesce((md5_number_lower({kind} || ' ' || {name}) & {_KEY_MASK})::BIGINT, 0)"


def _place(cells: Keys, size: int) -> Keys | None:
    """All cells move at once. One that loses a slot, or is pushed out of one, tries another of its own."""
    table, homeless, dice = np.zeros(size, np.int64), cells, np.random.default_rng(0)
    for _ in range(_PLACING_ROUNDS):
        if not len(homeless):
            return table
        slots = (homeless >> dice.choice(_SHIFTS, len(homeless))) % size
        before = table[slots]
        table[slots] = homeless
        homeless = np.where(table[slots] == homeless, before, homeless)
        homeless = homeless[homeless != 0]
    return None


class PairTable:
    """Holds values between 0 and 10. A missing cell is 0."""

    @staticmethod
    def save(folder: Folder, name: str, keys: Keys, values: Floats) -> None:
        steps = np.clip(np.rint(values / _STEP), 0, (1 << _VALUE_BITS) - 1).astype(np.uint8)
        cells = np.unique((keys | steps)[steps > 0])
        size = int(len(cells) * 1.16) + 16  # three slots a key work up to nine tenths full
        # The size is odd, since the keys of a grid agree in their low bits more often than chance.
        while (table := _place(cells, size | 1)) is None:
            size += size // 8
        folder.save_array(name, table.astype(np.uint32))

    def __init__(self, folder: Folder, name: str) -> None:
        self._table = folder.array(name)

    def get(self, keys: Keys) -> Floats:
        """A key's low byte is 0, and its slot holds its low 32 bits with the value in that byte."""
        keys = keys[..., None]
        found = self._table.take((keys >> _SHIFTS) % len(self._table)) ^ keys.astype(np.uint32)
        least = np.minimum.reduce(
            found, axis=-1
        )  # the value where the key is the same, and far more elsewhere
        least *= least < 1 << _VALUE_BITS
        return np.asarray(np.multiply(least, _STEP, dtype=np.float32))

    def add(self, sums: Floats, rows: Keys, weights: Floats, runs: list[Run]) -> None:
        """For each run, add to one place of some lines of `sums` the weighted cells of the same lines of `rows`.

        A row or a column that is named 0 has no cells.
        """
        if loops.compiled:
            loops.compiled.add_cells(sums, rows, weights, runs, self._table, _SHIFTS, _STEP)
        elif runs := [run for run in runs if run[2]]:
            lows, highs, *rest = map(np.array, zip(*runs, strict=True))
            lines = spans(lows, highs - lows)
            columns, places, factors = (each.repeat(highs - lows) for each in rest)
            cells = self.get(rows[lines] ^ columns[:, None]) * (rows[lines] != 0)
            np.add.at(sums, (lines, places), (factors * cells.dot(weights)).astype(np.float32))

    def sums(self, rows: Keys, weights: Floats, columns: Sequence[int]) -> Floats:
        """For each line of `rows` and each column, the weighted sum of their cells."""
        size = len(rows)
        sums = np.zeros((size, len(columns)), np.float32)
        self.add(
            sums, rows, weights, [(0, size, each, place, 1.0) for place, each in enumerate(columns) if each]
        )
        return sums


@dataclass(frozen=True)
class AssociationSettings:
    # An unseen pair scores 0, and a seen one log(1 + ratio / smoothing): a mixture with the background.
    smoothing: float = 3.0
    discount: float = 0.75  # taken from each count, since a pair that was seen once is mostly luck
    pseudo_count: float = 20.0  # added to each total, so that a thinly seen owner claims little
    listed: float = 5.0  # the score of what a curated table says that a verb takes
    weakest: float = 0.3  # scores below it hardly change an answer, and are a third of the cells


SETTINGS = AssociationSettings()

_COUNTED = f"(count - {SETTINGS.discount}) / (total + {SETTINGS.pseudo_count})"
_SHARED = f"probability * (1 - {SETTINGS.discount} / instances)"
_OF_CONCEPTS = "(role <> 'np' OR term IN (SELECT concept FROM kg_sense))"


def _cells(rows: str, owner: str, plane: str, weight: str = "count", seen: str = _COUNTED) -> str:
    """SQL for the key and score of each row. `weight` is what a row has, and `seen` its share of `total`."""
    return f"""
        SELECT xor(owner.digest, phrase.digest) AS key,
               ln(1 + ({seen}) / background / {SETTINGS.smoothing})::REAL AS score
        FROM {rows}
        JOIN (SELECT {owner}, role, sum({weight}) AS total, {sql_digest(repr(plane), owner)} AS digest
              FROM {rows} GROUP BY {owner}, role) owner USING ({owner}, role)
        JOIN phrase USING (role, phrase) WHERE score >= {SETTINGS.weakest}"""


# What a curated table says that a verb takes, it takes all kinds of too.
_TAKEN = f"""
    SELECT xor({sql_digest("'cr'", "below")}, {sql_digest("role", "verb")}), {SETTINGS.listed} * 0.9 ** place
    FROM (SELECT verb, role, unnest(concepts) AS ancestor, generate_subscripts(concepts, 1) AS place
        FROM kg_verb_lexicon)
    JOIN (SELECT concept AS below, ancestor FROM kg_ancestor SEMI JOIN kg_backbone USING (concept) WHERE score > 0
          UNION SELECT concept, concept FROM kg_backbone) USING (ancestor)"""


class Associations(Part):
    """Rows are `ir` (by referent), `cr` (by concept) and `tc` (by term). Columns are a role and a phrase."""

    queries: ClassVar[tuple[str, ...]] = (
        _cells("kg_instance_context", "referent", "ir"),
        _cells("kg_concept_context", "concept", "cr", "probability", _SHARED),
        _cells(f"(FROM kg_term_context WHERE {_OF_CONCEPTS})", "term", "tc"),
    )

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        with db.new_cursor() as sql:
            sql.execute(
                f"""CREATE TEMP TABLE phrase AS
                        SELECT role, phrase, count / sum(count) OVER (PARTITION BY role) AS background,
                               {sql_digest("role", "phrase")} AS digest
                        FROM kg_context_phrase;
                    CREATE TEMP TABLE cell (key BIGINT, score REAL)"""
            )
            for query in cls.queries:
                sql.execute(f"INSERT INTO cell {query}")
            if cls is Associations and db.has_table("kg_verb_lexicon"):
                sql.execute(f"INSERT INTO cell {_TAKEN}")
            cells = sql.execute("SELECT key, max(score) AS score FROM cell GROUP BY key").fetchnumpy()
        PairTable.save(folder, "cells", np.asarray(cells["key"]), np.asarray(cells["score"]))

    def __init__(self, db: Database, folder: Folder) -> None:
        table = PairTable(folder, "cells")
        self.get, self.add, self.sums = table.get, table.add, table.sums


class TermAssociations(Associations):
    """The noun phrases of the terms that are not concepts. They are many, and only one model reads them."""

    queries = (_cells(f"(FROM kg_term_context WHERE NOT {_OF_CONCEPTS})", "term", "tc"),)
