"""The one reader of files that hold right answers: examples to learn from, and sets to measure on."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kgstore.errors import InputError
from kgstore.io.tables import read_table, read_texts
from kgstore.paths import StrPath

LABEL_HEADERS = ("label", "category", "class", "topic", "intent", "tag", "gold")
_YES, _NO = ("true", "1", "yes", "y", "right"), ("false", "0", "no", "n", "wrong")


def read_labelled(
    path: Path, columns: Sequence[str] = (), label_column: str | None = None
) -> tuple[list[str], list[str]]:
    """The texts of a table, and their labels. A label is empty where the cell is."""
    table, text = read_texts(path, columns)
    with table:
        label = table.column(label_column) if label_column else table.column(*LABEL_HEADERS)
        if label in text:
            raise InputError(
                f"{table.name}: the column {table.columns[label]!r} cannot be both the text and the label. "
                "Name the text column."
            )
        table.report({"text": text, "labels": [label]})
        rows = [(row.joined(text), row.text(label)) for row in table]
    return [text for text, _ in rows], [label for _, label in rows]


class Answer(NamedTuple):
    """One row of a labelled file. Each cell goes by the first of its column's names."""

    where: str
    cells: dict[str, str]

    def texts(self, *names: str) -> tuple[str, ...]:
        return tuple(self.cells[name] for name in names)

    def number(self, name: str) -> float:
        try:
            number = float(self.cells[name].replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.where}: {name} must be a number, not {self.cells[name]!r}.")
        return number

    def truth(self, name: str) -> bool:
        if self.cells[name].lower() not in (*_YES, *_NO):
            raise InputError(f"{self.where}: the label is {self.cells[name]!r}. Write true or false.")
        return self.cells[name].lower() in _YES


def read_answers(path: StrPath, *columns: str | Sequence[str], optional: Sequence[str] = ()) -> list[Answer]:
    """Each column is a name, or several that it may go by. An optional one that is missing has empty cells."""
    wanted = [(names,) if isinstance(names, str) else names for names in columns]
    with read_table(
        path, expect=[*(name for names in wanted for name in names), *optional], header=True
    ) as table:
        found: dict[str, int | None] = {names[0]: table.column(*names) for names in wanted}
        found |= {name: table.find(name) for name in optional}
        table.report({name: [column] for name, column in found.items()})
        rows = [
            Answer(row.where, {name: row.text(column) for name, column in found.items()}) for row in table
        ]
    if not rows:
        raise InputError(f"{path} has no rows to measure on.")
    return rows
