"""A catalogue: any table with a row for each thing, such as a shop's products."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from kgstore.errors import InputError
from kgstore.io import limits
from kgstore.io.skips import Skips
from kgstore.io.tables import Table, read_table
from kgstore.io.tables.cells import cell_list
from kgstore.sources.records import Document, Name
from kgstore.text.tokens import normalize

_ID = (
    "id",
    "sku",
    "product id",
    "item id",
    "product code",
    "item number",
    "code",
    "key",
    "asin",
    "gtin",
    "ean",
    "upc",
)
_NAME = ("name", "title", "product name", "product title", "item name", "label", "product", "item", "term")
_TEXT = ("description", "text", "definition", "summary", "details", "product description", "long description")
_CATEGORIES = (
    "category",
    "categories",
    "subcategory",
    "product type",
    "type",
    "product category",
    "category path",
)
_SYNONYMS = ("synonyms", "synonym", "aliases", "alias", "also known as", "aka", "other names")
_FACETS = ("brand", "manufacturer", "brand name")
_STEP = re.compile(r" >+ |(?<=\w)>+(?=\w)| -> | ?[›»→] ?")  # but `Dogs >5kg` is a name


@dataclass(frozen=True)
class CatalogueColumns:
    """Which columns hold what. Those left unset are guessed from the usual headers.

    The distinct values of a column in `facets` become records too: `Acme`, in the column `brand`, is a brand.
    """

    id: str | None = None
    name: str | None = None
    text: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    facets: tuple[str, ...] = ()


def _named(columns: CatalogueColumns) -> tuple[str, ...]:
    lists = (*columns.text, *columns.categories, *columns.synonyms, *columns.facets)
    return tuple(filter(None, (columns.id, columns.name, *lists)))


class _Layout:
    """The positions of the columns. A column that the user gave one job is not guessed for another."""

    def __init__(self, table: Table, columns: CatalogueColumns) -> None:
        taken = {table.column(name) for name in _named(columns)}

        def positions(given: Sequence[str | None], usual: Sequence[str]) -> list[int]:
            guessed = dict.fromkeys(map(table.find, usual))
            return [table.column(name) for name in given if name] or [
                column for column in guessed if column is not None and column not in taken
            ]

        names = positions([columns.name], _NAME) or ([0] if len(table.columns) == 1 else [])
        if not names:
            raise InputError(
                f"{table.name}: cannot tell which column holds the names. {table.describe()} "
                "Name the column, or give it the header 'name'."
            )
        self.name = names[0]
        self.id = next(iter(positions([columns.id], _ID)), None)
        self.text = positions(columns.text, _TEXT)
        self.categories = positions(columns.categories, _CATEGORIES)
        self.synonyms = positions(columns.synonyms, _SYNONYMS)
        self.facets = {
            column: _concept(table.columns[column]) for column in positions(columns.facets, _FACETS)
        }


def _concept(header: str) -> str:
    return " ".join(header.replace("_", " ").lower().split()).removesuffix(" name")


@lru_cache(1 << 16)
def _key(name: str) -> str:
    """One key for `Acme`, `ACME` and `Acme.`, however each row spells it."""
    return normalize(name) or name


def _steps(path: Sequence[str]) -> Iterator[Document]:
    """A record for each step of `A > B > C`, keyed by its whole path: two branches may share a name."""
    parents: tuple[str, ...] = ()
    for depth, step in enumerate(path, 1):
        key = "category:" + " > ".join(map(_key, path[:depth]))
        yield Document("record", title=step, key=key, names=(Name(step),), parents=parents)
        parents = (key,)


def read_catalogue(
    path: Path, columns: CatalogueColumns, skips: Skips, encoding: str | None
) -> Iterator[Document]:
    expect = (*_named(columns), *_ID, *_NAME, *_TEXT, *_CATEGORIES, *_SYNONYMS, *_FACETS)
    with read_table(
        path, expect=expect, header=True, skips=skips, whole_files=False, encoding=encoding
    ) as table:
        layout = _Layout(table, columns)
        leaves: dict[str, tuple[str, ...]] = {}  # by the cell's text, which many rows share
        seen: set[str | None] = set()
        for row in table:
            name = " ".join(row.text(layout.name).split())
            if not name:
                skips.add(row.where, f"the column {table.columns[layout.name]!r} is empty")
                continue
            categories: tuple[str, ...] = ()
            for column in layout.categories:
                cell = row.text(column)
                if cell not in leaves:
                    paths = [
                        list(filter(None, _STEP.split(" ".join(item.split()))))
                        for item in cell_list(row.values[column])
                    ]
                    leaves[cell] = tuple(steps[-1] for steps in paths if steps)
                    for steps in paths:
                        limits.check_nesting(len(steps), row.where)
                        for record in _steps(steps) if len(steps) > 1 else ():
                            if record.key not in seen:
                                seen.add(record.key)
                                yield record
                categories += leaves[cell]
            related = []
            for column, concept in layout.facets.items():
                if value := row.text(column):
                    key = f"{concept}:{_key(value)}"
                    related.append(key)
                    if key not in seen:
                        seen.add(key)
                        yield Document(
                            "record", title=value, key=key, names=(Name(value),), categories=(concept,)
                        )
            names = [name]
            for column in layout.synonyms:
                names += cell_list(row.values[column])
            identifier = row.text(layout.id) or None
            yield Document(
                "record",
                row.joined(layout.text),
                name,
                key=identifier or name,
                external_id=identifier,
                categories=tuple(dict.fromkeys(categories)),
                names=tuple(map(Name, dict.fromkeys(names))),
                related=tuple(related),
            )
