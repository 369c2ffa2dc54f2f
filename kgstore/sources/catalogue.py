"""A catalogue: any table with a row for each thing, such as a shop's products."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from kgstore.errors import KGStoreWarning
from kgstore.io import limits
from kgstore.io.skips import Skips
from kgstore.io.tables import Row, Table, read_table
from kgstore.io.tables.cells import cell_list
from kgstore.sources.catalogue_layout import HEADERS, Layout, facet_name
from kgstore.sources.category_paths import CategoryPath, Notation
from kgstore.sources.records import Document, Name
from kgstore.text.cleaning import without_markup
from kgstore.text.codes import is_code, typed_spellings
from kgstore.text.tokens import normalize

_SAMPLE = 20_000  # rows that show how a column writes its categories
_NO_VALUE = frozenset({"n a", "na", "none", "null", "unknown", "default title", "unbranded", "other"})


@dataclass(frozen=True)
class CatalogueColumns:
    """Which columns of a catalogue hold what. Those left unset are guessed from the headers."""

    id: str | None = None
    """The column of your ids, which come back in results."""
    name: str | None = None
    """The column of names."""
    text: tuple[str, ...] = ()
    """The columns of descriptions."""
    categories: tuple[str, ...] = ()
    """The columns of categories, each a name or a path such as `Sport > Shoes`."""
    synonyms: tuple[str, ...] = ()
    """The columns of other names."""
    facets: tuple[str, ...] = ()
    """Columns whose values become entities too: `Acme`, in the column `brand`, is a brand."""


@lru_cache(1 << 16)
def _key(name: str) -> str:
    """One key for `Acme`, `ACME` and `Acme.`, however each row spells it."""
    return normalize(name) or name


def _category_key(path: CategoryPath) -> str:
    """The whole path, since two branches may share a name."""
    return "category:" + " > ".join(map(_key, path))


def _names(name: str) -> tuple[Name, ...]:
    return tuple(map(Name, typed_spellings(name)))


def _line(row: Row, column: int) -> str:
    return " ".join(without_markup(row.text(column)).split())


def _with_variants(table: Table, layout: Layout) -> Iterator[list[Row]]:
    """Each row, with those after it that have its id and no name of their own: its sizes and colours."""
    rows: list[Row] = []
    for row in table:
        identifier = row.text(layout.id)
        if rows and identifier and identifier == rows[0].text(layout.id) and not row.text(layout.name):
            rows.append(row)
            continue
        if rows:
            yield rows
        rows = [row]
    if rows:
        yield rows


class _Records:
    """Turns rows into records. A category or a facet's value is a record too, the first time it is seen."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._layout = layout
        sample = table.sample(_SAMPLE)
        self._notations = {
            column: Notation.of(row.values[column] for row in sample) for column in layout.categories
        }
        self._paths: dict[tuple[str, ...], list[CategoryPath]] = {}  # by the cells, which many rows share
        self._of_parent: dict[str, list[CategoryPath]] = {}
        self._seen: set[str] = set()

    def _read_paths(self, row: Row) -> list[CategoryPath]:
        cells = [found for column, how in self._notations.items() if (found := how.paths(row.values[column]))]
        paths = [path for cell in cells for path in cell]
        if self._layout.nested and len(cells) > 1 and sum(map(len, paths)) == len(cells):
            paths = [tuple({_key(step): step for (step,) in paths}.values())]
        steps = {_key(step) for path in paths if len(path) > 1 for step in path}
        for path in paths:
            limits.check_nesting(len(path), row.where)
        return [path for path in paths if len(path) > 1 or _key(path[0]) not in steps]

    def _categories(self, row: Row) -> list[CategoryPath]:
        """A variant that has none of its own has its parent's."""
        layout = self._layout
        cells = tuple(map(row.text, layout.categories))
        if cells not in self._paths:
            self._paths[cells] = self._read_paths(row)
        paths = self._paths[cells] or self._of_parent.get(row.text(layout.parent).removeprefix("id:"), [])
        if layout.parent is not None:
            self._of_parent |= dict.fromkeys(filter(None, map(row.text, (layout.id, *layout.codes))), paths)
        return paths

    def _facets(self, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
        """The facet and value of each filled cell. Only the first of a thing's rows names its options."""
        layout = self._layout
        options = {column: facet_name(rows[0].text(name)) for column, name in layout.options.items()}
        for column, facet in (layout.facets | options).items():
            for row in rows if facet else ():
                values = cell_list(row.values[column], "|;," if column in options else "|;")
                yield from ((facet, value) for value in values if _key(value) not in _NO_VALUE)

    def _is_new(self, key: str) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def of(self, rows: Sequence[Row], name: str) -> Iterator[Document]:
        layout, row = self._layout, rows[0]
        paths = self._categories(row)
        for path in (whole[:depth] for whole in paths for depth in range(1, len(whole) + 1)):
            if self._is_new(key := _category_key(path)):
                parents = (_category_key(path[:-1]),) if len(path) > 1 else ()
                yield Document("record", title=path[-1], key=key, names=_names(path[-1]), parents=parents)
        if layout.name in layout.categories:  # a list of categories, and of nothing in them
            return
        related = list(map(_category_key, paths))
        for facet, value in self._facets(rows):
            related.append(key := f"{facet}:{_key(value)}")
            if self._is_new(key):
                yield Document("record", title=value, key=key, names=_names(value), categories=(facet,))
        names = [name]
        for each in rows:
            names += (synonym for column in layout.synonyms for synonym in cell_list(each.values[column]))
            names += filter(is_code, map(each.text, layout.codes))
        identifier = row.text(layout.id) or None
        yield Document(
            "record",
            row.joined(layout.text),
            name,
            key=identifier or name,
            external_id=identifier,
            categories=tuple(dict.fromkeys(path[-1] for path in paths)),
            names=tuple(map(Name, dict.fromkeys(names))),
            related=tuple(dict.fromkeys(related)),
        )


def read_catalogue(
    path: Path, columns: CatalogueColumns, skips: Skips, encoding: str | None
) -> Iterator[Document]:
    given = {
        job: [named] if isinstance(named, str) else list(named or ())
        for job, named in asdict(columns).items()
    }
    expect = (*(name for names in given.values() for name in names), *HEADERS)
    with read_table(
        path, expect=expect, header=True, skips=skips, whole_files=False, encoding=encoding
    ) as table:
        layout = Layout(table, given)
        table.report(layout.uses())
        for doubt in layout.doubts():
            warnings.warn(doubt, KGStoreWarning, stacklevel=1)
        records = _Records(table, layout)
        for rows in _with_variants(table, layout):
            if name := _line(rows[0], layout.name):
                yield from records.of(rows, name)
            else:
                skips.add(rows[0].where, f"the column {table.columns[layout.name]!r} is empty")
