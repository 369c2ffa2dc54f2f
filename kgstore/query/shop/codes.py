"""Products by their SKU, their other codes, or the model number in their name."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgstore.query.shop.keys import find_keys, key_of_words
from kgstore.query.shop.products import CATEGORIES, CATEGORY, FACET_VALUES
from kgstore.query.shop.quantities import QuantityReader
from kgstore.query.shop.units import Units, UnitTable
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text.codes import is_code
from kgstore.text.tokens import words

_RECORDS = f"""
    SELECT e.key, external_id, e.name, category, coalesce(names, []) FROM kg_entity e
    LEFT JOIN (SELECT source_id AS id, arg_min(key, c.id) AS category
               FROM kg_link JOIN ({CATEGORIES}) c ON c.id = target_id AND explicit GROUP BY 1) USING (id)
    LEFT JOIN (SELECT entity_id AS id, list(display) AS names
               FROM kg_alias WHERE source = 'record' GROUP BY 1) USING (id)
    WHERE kind = 'record' AND NOT starts_with(e.key, '{CATEGORY}') AND id NOT IN (SELECT id FROM ({FACET_VALUES}))
    ORDER BY e.key"""
# Capitals and at least two digits, in five characters or more: DCD771C2, WH-1000XM4.
_MODEL = re.compile(
    r"(?<![\w.-])(?=[\w-]{5})(?=[\w-]*[A-Z])(?=(?:[A-Z-]*\d){2})[A-Z\d]+(?:-[A-Z\d]+)*(?![\w-])"
)


class Coded(NamedTuple):
    key: str
    external_id: str
    category: str | None  # its key


def _models(name: str, units: UnitTable) -> Iterator[str]:
    for found in _MODEL.findall(name):
        if not any(each.kind != "number" for each in QuantityReader(units, found).measures(0, 1)):
            yield found


class Codes(Part):
    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        units = db.part(Units).table
        ids: dict[str, Coded | None] = {}  # None for one that several products share
        others: dict[str, Coded | None] = {}
        for key, external_id, name, category, names in db.rows(_RECORDS):
            product = Coded(key, external_id, category)
            listed = (each for each in names if each != name and is_code(each))
            own = [external_id] if external_id != name and is_code(external_id) else []
            for found, codes in ((ids, own), (others, [*listed, *_models(name, units)])):
                for code in {key_of_words(words(code)) for code in codes}:
                    found[code] = None if code in found else product
        sole = {code: product for code, product in (others | ids).items() if product and code}
        folder.save_index("rows", list(sole))
        folder.save_strings("products", map(json.dumps, sole.values()))

    def __init__(self, db: Database, folder: Folder) -> None:
        self._rows, self._products = folder.index("rows"), folder.strings("products")
        self.is_empty = not len(self._rows)

    def find(self, folded: Sequence[str]) -> Iterator[tuple[int, int, Coded]]:
        """Each product that some of the words could be the code of."""
        for start, end, key in find_keys(self._rows, folded):
            yield start, end, Coded._make(json.loads(self._products[self._rows.get(key)]))
