"""Finds the header in rows of cells, as CSV files and spreadsheets hold them."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from kgstore.io.skips import Skips, place
from kgstore.io.tables.cells import cell_text, header_key, is_number
from kgstore.io.tables.table import Row, Table, numbered_columns

Cells = Sequence[Any]
Grid = Callable[[Skips], Iterator[tuple[int, Cells]]]  # each row with its line; an empty line has no cells

SAMPLE = 200  # rows that decide the layout
_TITLE_ROWS = 20  # how far down a header may be


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of the table."""

    expect: frozenset[str] = frozenset()  # header keys
    header: bool | None = None
    min_columns: int = 1
    prose: bool = False  # it holds texts, so a row of short names above them is a header
    whole_files: bool = True  # in a folder, a text file is one row and not a list

    def hits(self, cells: Cells) -> int:
        return sum(
            isinstance(cell, str) and len(cell) < 200 and header_key(cell) in self.expect for cell in cells
        )


def _filled(cells: Cells) -> int:
    return sum(bool(cell_text(cell)) for cell in cells)


def _extent(cells: Cells) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell_text(cell)), default=0)


def named_header(rows: Sequence[Cells], wanted: Wanted) -> int | None:
    """The row that holds expected names, if all above it can be a title."""
    best: tuple[int, int] | None = None
    above = 0  # the most cells in a row so far
    for index, cells in enumerate(rows[:_TITLE_ROWS]):
        filled, hits = _filled(cells), wanted.hits(cells)
        # Above a blank row there may be notes as wide as the table, such as `Exported,2024-01-31`.
        notes = sum(bool(_filled(row)) for row in rows[:index])
        is_clear = wanted.header or hits >= min(filled, 2)
        set_apart = index > 0 and not _filled(rows[index - 1]) and is_clear and notes <= 2 * filled
        # `name, surname, 12` is a row of data that happens to hold an expected word.
        is_data = hits == 1 and not wanted.header and any(map(is_number, cells))
        if (
            hits
            and not is_data
            and (above < filled or (set_apart and not best))
            and (not best or hits > best[0])
        ):
            best = hits, index
        above = max(above, filled)
    return best[1] if best else None


def _below_titles(rows: Sequence[Cells]) -> int:
    """The first row that is not a title: one that is narrower than the table, or a lone cell."""
    filled = [index for index, cells in enumerate(rows) if _filled(cells)]
    if not filled:
        return 0
    usual = max(statistics.multimode(_extent(rows[index]) for index in filled))
    for index in filled[:_TITLE_ROWS]:
        extent = _extent(rows[index])
        set_apart = index + 1 < len(rows) and not _filled(rows[index + 1])
        if not (extent < usual and (extent == 1 or set_apart)):
            return index
    return filled[0]


def _unlike_the_rest(first: Cells, rest: Sequence[Cells], wanted: Wanted) -> bool:
    """Whether a row with no expected name in it is a header all the same."""
    if any(is_number(cell) or len(cell_text(cell).split()) > 6 for cell in first):
        return False
    if not wanted.expect and not wanted.prose:
        return True
    for column, name in enumerate(first):
        below = [text for cells in rest if column < len(cells) and (text := cell_text(cells[column]))]
        if not below:
            continue
        if cell_text(name) and all(map(is_number, below)):
            return True
        words = statistics.median(len(text.split()) for text in below)
        if wanted.prose and words > 2 * len(cell_text(name).split()):
            return True
    return False


def _header(rows: Sequence[Cells], wanted: Wanted) -> int | None:
    if wanted.header is False or not any(map(_filled, rows)):
        return None
    if (named := named_header(rows, wanted)) is not None:
        return named
    top = _below_titles(rows)
    return top if wanted.header or _unlike_the_rest(rows[top], rows[top + 1 :], wanted) else None


def grid_table(name: str, format: str, grid: Grid, wanted: Wanted, empty: object = "") -> Table:
    """`empty` fills the cells that a short row lacks."""
    sample = list(islice(grid(Skips()), SAMPLE))
    rows = [cells for _, cells in sample]
    top = _header(rows, wanted)
    if top is None:
        start = 0
        columns = numbered_columns(max(map(_extent, rows), default=0) or 1)
    else:
        start = sample[top][0]
        names = [cell if isinstance(cell, str) else cell_text(cell) for cell in rows[top]]
        # A sheet has no commas to go astray, so a cell beyond its header is a column without a name.
        widest = max(map(_extent, rows[top:]))
        names += [""] * (widest - len(names) if format == "xlsx" else 0)
        columns = tuple(names[: max(_extent(names), widest)])
    width = len(columns)

    def scan(skips: Skips) -> Iterator[Row]:
        gap = 0  # empty lines, which are rows only between other rows, and never in a CSV of several columns
        for line, cells in grid(skips):
            if line <= start:
                continue
            if not cells:
                gap += width == 1 or format == "xlsx"
                continue
            if gap:
                yield from (Row([empty] * width, line - before, name) for before in range(gap, 0, -1))
                gap = 0
            if len(cells) != width:
                if _extent(cells) > width:
                    cause = f"the row has {_extent(cells)} cells, and the table {width} columns"
                    skips.add(
                        place(name, line), f"{cause}. Put quotes around a cell that holds the separator"
                    )
                    continue
                cells = [*cells[:width], *[empty] * (width - len(cells))]
            yield Row(cells, line, name)

    return Table(name, format, columns, scan, has_header=top is not None)
