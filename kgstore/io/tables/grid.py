"""A table from rows of cells, as CSV files and spreadsheets hold them."""

from collections.abc import Callable, Iterator
from itertools import islice

from kgstore.io import limits
from kgstore.io.skips import Skips, place
from kgstore.io.tables.cells import cell_text, header_key
from kgstore.io.tables.header import Cells, Totals, Wanted, extent_of, filled_cells, header_row, subheaders
from kgstore.io.tables.table import Row, Table, numbered_columns

Grid = Callable[[Skips], Iterator[tuple[int, Cells]]]  # each row with its line; an empty line has no cells

SAMPLE = 200  # rows that decide the layout


def _folded_total(cells: Cells, width: int) -> Cells:
    """A report may put the word `Total` beyond the last column. It moves to the first."""
    return [" ".join(filter(None, map(cell_text, (cells[0], *cells[width:])))), *cells[1:width]]


def grid_table(name: str, format: str, grid: Grid, wanted: Wanted, empty: object = "") -> Table:
    """`empty` fills the cells that a short row lacks."""
    sample = []
    for line, cells in islice(grid(Skips()), SAMPLE):
        limits.check_columns(len(cells), place(name, line))
        sample.append((line, cells))
    rows = [cells for _, cells in sample]
    top = header_row(rows, wanted)
    if top is None:
        start = data_start = 0
        columns = numbered_columns(max(map(extent_of, rows), default=0) or 1)
    else:
        start, data_start = sample[top][0], sample[top + subheaders(rows[top], rows[top + 1 :])][0]
        names = [cell if isinstance(cell, str) else cell_text(cell) for cell in rows[top]]
        # A sheet has no commas to go astray, so a cell beyond its header is a column without a name.
        widest = max(map(extent_of, rows[top:]))
        names += [""] * (widest - len(names) if format in ("xlsx", "html") else 0)
        columns = tuple(names[: max(extent_of(names), widest)])
    width = len(columns)
    totals, keys = Totals(rows, wanted), list(map(header_key, columns))
    last = columns[-1].strip() if top is not None and (width > 1 or wanted.prose) else None

    def aside(line: int, cells: Cells) -> str | None:
        if line <= data_start:
            return "another header row"
        if len(cells) >= width and cells[width - 1] in (last, columns[-1]) and last is not None:
            return "the header again" if list(map(header_key, cells[:width])) == keys else None
        return "a total" if width > 1 and cells in totals else None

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
            what = aside(line, cells)
            if len(cells) != width:
                limits.check_columns(len(cells), place(name, line))
                if extent_of(cells) > width and what:
                    cells = _folded_total(cells, width)
                elif extent_of(cells) > width:
                    cause = f"the row has {extent_of(cells)} cells, and the table {width} columns"
                    skips.add(
                        place(name, line), f"{cause}. Put quotes around a cell that holds the separator"
                    )
                    continue
                cells = [*cells[:width], *[empty] * (width - len(cells))]
            yield Row(cells, line, name, what)

    titles = ("the rows above its header",) if any(map(filled_cells, rows[: top or 0])) else ()
    return Table(name, format, columns, scan, has_header=top is not None, left_out=titles)
