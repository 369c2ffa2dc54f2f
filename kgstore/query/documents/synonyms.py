"""The other names of what a term most likely means: `MRI` and `magnetic resonance imaging`."""

import numpy as np

from kgstore.query.documents.passages import Passages
from kgstore.store.arrays import Folder, row_starts
from kgstore.store.database import Database, Part
from kgstore.text.number import singulars

_LEAST_PRIOR = 0.4
_NAMES = f"""
    SELECT term, entity_id AS family FROM (
        SELECT term, arg_max(entity_id, (prior, entity_id)) AS entity_id FROM kg_meaning
        WHERE prior >= {_LEAST_PRIOR} GROUP BY term)
    QUALIFY count(*) OVER (PARTITION BY entity_id) > 1"""


class Synonyms(Part):
    @classmethod
    def applies(cls, db: Database) -> bool:
        return Passages.applies(db)

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        folder.save_strings("terms", db.texts(f"SELECT term FROM ({_NAMES}) ORDER BY family, term"))
        families = db.columns(f"SELECT family FROM ({_NAMES}) ORDER BY family")["family"].astype(np.int64)
        folder.save_index("families", folder.strings("terms"), families)
        folder.save_array("starts", row_starts(families, 0))

    def __init__(self, db: Database, folder: Folder) -> None:
        self._terms, self._families = folder.strings("terms"), folder.index("families")
        self._starts = folder.array("starts")

    def of(self, phrase: str) -> list[str]:
        """For a normalised phrase, which may be a plural."""
        for term in (phrase, *singulars(phrase)):
            if (family := self._families.get(term)) >= 0:
                names = (self._terms[row] for row in range(*self._starts[family : family + 2]))
                return [name for name in names if name != term]
        return []
