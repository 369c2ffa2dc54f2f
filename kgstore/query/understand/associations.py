"""How much likelier each context is beside a sense, a concept or a term than anywhere else."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kgstore.query.understand.pairs import PairTable, sql_digest
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part


@dataclass(frozen=True)
class AssociationSettings:
    # An unseen pair scores 0, and a seen one log(1 + ratio / smoothing): a mixture with the background.
    smoothing: float = 3.0
    discount: float = 0.75  # taken from each count, since a pair that was seen once is mostly luck
    pseudo_count: float = 20.0  # added to each total, so that a thinly seen owner claims little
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
            cells = sql.execute("FROM cell").fetchnumpy()
        PairTable.save(folder, "cells", np.asarray(cells["key"]), np.asarray(cells["score"]))

    def __init__(self, db: Database, folder: Folder) -> None:
        self.get = PairTable(folder, "cells").get


class TermAssociations(Associations):
    """The noun phrases of the terms that are not concepts. They are many, and only one model reads them."""

    queries = (_cells(f"(FROM kg_term_context WHERE NOT {_OF_CONCEPTS})", "term", "tc"),)
