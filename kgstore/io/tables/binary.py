"""Parquet files and Excel workbooks, whose cells keep their types."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from kgstore.errors import InputError, KGStoreError, KGStoreWarning
from kgstore.io import limits
from kgstore.io.skips import Skips
from kgstore.io.streams import Source
from kgstore.io.tables.grid import SAMPLE, Cells, Wanted, grid_table, named_header
from kgstore.io.tables.table import Row, Table

PARQUET, ZIP = b"PAR1", b"PK\x03\x04"
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # how a workbook holds control characters


@contextmanager
def _opened(source: Source, format: str) -> Iterator[IO[bytes]]:
    """A file that can seek. Both libraries meet damage with errors of any class, so all are caught."""
    try:
        with source.path.open("rb") as file:
            if file.read(4) in (PARQUET, ZIP):
                yield file
                return
        with source.open() as packed, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(packed, copy)
            yield copy
    except KGStoreError:
        raise
    except Exception as error:
        raise InputError(
            f"{source.name} is not a readable {format} file ({error}). Save it again."
        ) from error


def _python_values(column: Any) -> list[Any]:
    try:
        values: list[Any] = column.to_pylist()
    except (ValueError, OverflowError):  # nanoseconds, or a year that Python's dates cannot hold
        values = column.cast("string").to_pylist()
    return values


def parquet_table(source: Source) -> Table:
    import pyarrow.parquet

    with _opened(source, "Parquet") as file:
        schema = pyarrow.parquet.ParquetFile(file).schema_arrow
        types = dict(zip(schema.names, schema.types, strict=True))

    def scan(_: Skips) -> Iterator[Row]:
        with _opened(source, "Parquet") as file:
            number = 0
            reader = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            for batch in reader.iter_batches(2048, use_threads=False):
                for values in zip(*map(_python_values, batch.columns), strict=True):
                    number += 1
                    yield Row(values, number, source.name)

    return Table(source.name, "parquet", tuple(schema.names), scan, types=types)


@contextmanager
def _workbook(source: Source) -> Iterator[Any]:
    import openpyxl

    with _opened(source, "xlsx") as file:
        members = zipfile.ZipFile(file).infolist()
        if not any(member.filename.startswith("xl/") for member in members):
            raise InputError(
                f"{source.name} is a zip file but not a workbook. Unpack it, or save it as CSV or xlsx."
            )
        packed, unpacked = sum(m.compress_size for m in members), sum(m.file_size for m in members)
        limits.check_expansion(packed, unpacked, source.name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield book


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value) if "_x00" in value else value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):  # 7, formatted to show as 007
        return str(value).zfill(len(cell.number_format))
    return value


def _sheet_rows(sheet: Any) -> Iterator[tuple[int, Cells]]:
    sheet.reset_dimensions()  # some programs write a wrong size, and rows beyond it would be lost
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        yield number, cells if any(cell is not None for cell in cells) else []


def workbook_table(source: Source, wanted: Wanted) -> Table:
    """The first visible sheet with an expected header, or else the first with anything on it."""
    with _workbook(source) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        samples = {
            sheet.title: [cells for _, cells in islice(_sheet_rows(sheet), SAMPLE)] for sheet in visible
        }
    used = [title for title, rows in samples.items() if any(rows)]
    if not used:
        raise InputError(f"{source.name} has no sheet with anything on it.")
    title = next((title for title in used if named_header(samples[title], wanted) is not None), used[0])
    if len(used) > 1:
        others = ", ".join(repr(other) for other in used if other != title)
        message = (
            f"{source.name}: only the sheet {title!r} is read. To use {others}, save each as its own file."
        )
        warnings.warn(message, KGStoreWarning, stacklevel=2)

    def grid(_: Skips) -> Iterator[tuple[int, Cells]]:
        with _workbook(source) as book:
            yield from _sheet_rows(book[title])

    return grid_table(source.name, "xlsx", grid, wanted, None)
