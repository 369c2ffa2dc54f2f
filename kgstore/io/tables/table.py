"""A table as its readers see it, whatever format it came in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from kgstore.errors import InputError
from kgstore.io.skips import Skips, place
from kgstore.io.tables.cells import cell_text, header_key


class Row(NamedTuple):
    """`values` are as the file had them, one for each column. In Parquet, `line` is the row's number."""

    values: Sequence[Any]
    line: int
    file: str

    @property
    def where(self) -> str:
        return place(self.file, self.line)

    def value(self, column: int | None) -> Any:
        return None if column is None else self.values[column]

    def text(self, column: int | None) -> str:
        return "" if column is None else cell_text(self.values[column])

    def joined(self, columns: Iterable[int]) -> str:
        """The text of several columns, a line each."""
        return "\n".join(filter(None, map(self.text, columns)))

    def is_blank(self) -> bool:
        return not any(map(cell_text, self.values))


@dataclass
class Table:
    """Rows that stream from a file. Without a header, the columns are `column1`, `column2` and so on."""

    name: str
    format: str  # csv, tsv, lines, json, parquet, xlsx, markdown or folder
    columns: tuple[str, ...]
    scan: Callable[[Skips], Iterator[Row]]  # every row, from the start of the file
    has_header: bool = True
    delimiter: str | None = None
    types: Mapping[str, Any] = field(default_factory=dict)  # the Arrow type of each Parquet column
    skips: Skips = field(default_factory=lambda: Skips(strict=True))
    resources: ExitStack = field(default_factory=ExitStack)

    def rows(self, *, keep_blank: bool = False) -> Iterator[Row]:
        """The rows in order. Those with nothing in any cell are left out, unless `keep_blank`."""
        for row in self.scan(self.skips):
            if keep_blank or not row.is_blank():
                yield row

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def sample(self, size: int = 200) -> list[Row]:
        """The first rows that can be read. They still come when the table is read."""
        rows = (row for row in self.scan(Skips()) if not row.is_blank())
        return [row for _, row in zip(range(size), rows, strict=False)]

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has, in any case."""
        keys = [header_key(column) for column in self.columns]
        for name in names:
            if name in self.columns:
                return self.columns.index(name)
            if header_key(name) in keys:
                return keys.index(header_key(name))
        return None

    def column(self, name: str, *synonyms: str) -> int:
        """As `find`, for a column that must be there."""
        found = self.find(name, *synonyms)
        if found is None:
            others = f" (or {', '.join(map(repr, synonyms[:4]))})" if synonyms else ""
            raise InputError(f"{self.name} has no column {name!r}{others}. {self.describe()}")
        return found

    def describe(self) -> str:
        if self.has_header:
            return f"Its columns are: {', '.join(map(repr, self.columns))}."
        first = [cell_text(value)[:40] for row in self.sample(1) for value in row.values]
        return (
            f"No header was found. Its first row is: {', '.join(map(repr, first))}."
            if first
            else "It is empty."
        )

    def close(self) -> None:
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def numbered_columns(width: int) -> tuple[str, ...]:
    return tuple(f"column{number}" for number in range(1, width + 1))
