"""The units that may follow a number: those of `data/units.txt`, and the user's own."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kgstore.paths import word_list
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text.number import plural

_GAP = re.compile(r"[\s.-]+")
# A trusted edge to `unit of flow` makes a unit, and an alias of that is another spelling.
_OWN = """
    WITH own AS (SELECT DISTINCT instance, regexp_extract(concept, '^units? of (.+)', 1) AS kind
                 FROM kg_evidence WHERE trusted AND kind <> '')
    SELECT instance, kind, instance FROM own
    UNION SELECT lower(term), own.kind, instance FROM kg_correction JOIN own ON lower(target) = instance
          WHERE action = 'add' AND kg_correction.kind = 'alias'
    ORDER BY ALL"""


class Unit(NamedTuple):
    kind: str
    symbol: str | None


def _listed() -> Iterator[tuple[str, Unit]]:
    for line in word_list("units.txt"):
        kind, units = line.split(":")
        for symbol, spellings in (unit.replace("_", " ").split("=") for unit in units.split()):
            yield from ((spelling, Unit(kind, symbol)) for spelling in spellings.split(","))


def _pattern(spelling: str) -> str:
    if spelling.endswith("*"):
        return rf"(?<=\d){spelling[:-1]}"
    written = r"\.?[ -]?".join(map(re.escape, spelling.split()))
    return written if spelling[0] not in "\"'’”" else f"(?<![ -]){written}"


class UnitTable:
    def __init__(self, own: Mapping[str, Unit]) -> None:
        units = dict(_listed()) | dict(own)
        self._units = {_GAP.sub("", spelling.rstrip("*")): unit for spelling, unit in units.items()}
        spellings = "|".join(map(_pattern, sorted(units, key=len, reverse=True)))
        # No letter may follow, but for the x of `2ftx4ft`.
        self.pattern = re.compile(rf"[ -]?({spellings})(?:(?![^\W_])|(?=x ?\d)|(?<=['’])(?=\d))", re.I | re.A)

    def __getitem__(self, spelling: str) -> Unit:
        return self._units[_GAP.sub("", spelling.lower())]


class Units(Part):
    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        (folder.path / "own.json").write_text(json.dumps(db.rows(_OWN)))

    def __init__(self, db: Database, folder: Folder) -> None:
        rows = json.loads((folder.path / "own.json").read_bytes())
        self.table = UnitTable(
            {form: Unit(kind, symbol) for word, kind, symbol in rows for form in (plural(word), word)}
        )
