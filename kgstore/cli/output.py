"""Results on stdout, in the format that the user or the terminal asks for."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from kgstore.cli.options import Format
from kgstore.io.tables.cells import json_ready

Row = Mapping[str, Any]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_HIGH_CONTROL = re.compile(r"[\x7f-\x9f]")
_TABLE_ROWS = 1000  # a table is laid out in memory, so a long result is shown as several


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return repr(round(value, digits)) if abs(value) >= 0.01 else f"{value:.{digits}g}"
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ", ".join(_cell(item, digits) for item in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _one_line(text: str) -> str:
    """Without tabs, line breaks or terminal escapes."""
    return _CONTROL.sub(" ", text)


def _inert(text: str) -> str:
    """Without terminal escapes. A file keeps them, since they are the user's data."""
    return "\n".join(map(_one_line, text.split("\n")))


def _json(row: Row) -> str:
    """The json module escapes the other control characters."""
    return _HIGH_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False))


def _print_table(columns: Sequence[str], rows: Iterator[Row]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    while page := list(islice(rows, _TABLE_ROWS)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in columns:
            is_number = any(type(row.get(column)) in (int, float) for row in page)
            table.add_column(
                Text(_one_line(column)), justify="right" if is_number else "left", overflow="fold"
            )
        for row in page:
            table.add_row(*(Text(_one_line(_cell(row.get(column), 3))) for column in columns))
        console.print(table)


def _print_json(rows: Iterator[Row]) -> None:
    opening = "["
    for row in rows:
        sys.stdout.write(f"{opening}\n  {_json(row)}")
        opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(line + "\n" for line in lines)


def _chosen(format: Format | None) -> Format:
    return format or (Format.table if sys.stdout.isatty() else Format.tsv)


def emit(rows: Iterable[Any], format: Format | None, columns: Sequence[str] | None = None) -> None:
    """Print mappings or dataclasses as they come. `columns` picks what a table shows; JSON has everything."""
    format = _chosen(format)
    stream: Iterator[Row] = map(json_ready, rows)
    if format == Format.json:
        return _print_json(stream)
    if format == Format.jsonl:
        return _print_lines(map(_json, stream))
    first = list(islice(stream, 1))
    columns = columns or (list(first[0]) if first else [])
    stream = chain(first, stream)
    if not first:
        note("No results.")
    if format == Format.table:
        return _print_table(columns, stream)
    lines = chain(
        [columns] if columns else [], ([_cell(row.get(name), 6) for name in columns] for row in stream)
    )
    if format == Format.csv:
        lines = (list(map(_inert, line)) for line in lines) if sys.stdout.isatty() else lines  # type: ignore[assignment]
        csv.writer(sys.stdout, lineterminator="\n").writerows(lines)
    else:
        _print_lines("\t".join(map(_one_line, line)) for line in lines)


def emit_bursts(bursts: Iterable[Iterable[Any]], format: Format | None, columns: Sequence[str]) -> None:
    """As `emit`, and each burst's rows have reached the reader before the next burst is waited for."""

    def flushed() -> Iterator[Any]:
        for rows in bursts:
            yield from rows
            sys.stdout.flush()

    if _chosen(format) != Format.table:
        return emit(flushed(), format, columns)
    for rows in bursts:  # a table cannot be added to
        emit(rows, format, columns)
        sys.stdout.flush()


def note(message: str) -> None:
    """A message for the person, kept out of the results."""
    print(_inert(message), file=sys.stderr)
