"""Writes a table in the format that its name asks for, row by row, and only ever as a whole file."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from kgstore.errors import UsageError
from kgstore.io.files import packed_file
from kgstore.io.streams import plain_name
from kgstore.io.tables import sinks
from kgstore.io.tables.cells import arrow_rows, distinct
from kgstore.io.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


def table_format(path: Path) -> str:
    suffix = plain_name(path).suffix.lower()
    if suffix not in FORMATS:
        raise UsageError(f"Cannot tell the format of {path} from its name. End it in {', '.join(FORMATS)}.")
    return suffix


def _sink(file: IO[bytes], path: Path, columns: Sequence[str], like: Table | None) -> sinks.Sink:
    format = table_format(path)
    if format == ".parquet":
        return sinks.Parquet(file, distinct(columns), like.types if like else {}, path.resolve().parent)
    if format == ".xlsx":
        return sinks.Workbook(file, columns, str(path))
    if format in (".csv", ".tsv"):
        comma = ";" if like and like.delimiter == ";" else ","
        return sinks.Delimited(file, columns, "\t" if format == ".tsv" else comma)
    return sinks.Json(file, distinct(columns), array=format == ".json")


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]], like: Table | None = None
) -> int:
    """Gives the number of rows. `like` is the table that they came from, whose types and separator are kept."""
    count = 0
    with packed_file(path) as file, closing(_sink(file, path, columns, like)) as sink:
        for values in rows:
            sink.write(values)
            count += 1
        sink.finish()
    return count


def write_batches(path: Path, schema: "pa.Schema", batches: "Iterable[pa.RecordBatch]") -> int:
    """As `write_table`, for rows whose types are known."""
    import pyarrow.parquet as pq

    if table_format(path) != ".parquet":
        return write_table(path, schema.names, (row for batch in batches for row in arrow_rows(batch)))
    count = 0
    with packed_file(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as parquet:
        for batch in batches:
            parquet.write_batch(batch)
            count += len(batch)
    return count
