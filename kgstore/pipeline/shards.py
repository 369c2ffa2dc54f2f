"""Shards: Parquet files of whole documents, the unit of parallel work."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

_NAME = pa.struct([("text", pa.string()), ("uses", pa.int32()), ("rank", pa.int32())])
_LINK = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("target", pa.string())])
DOCUMENTS = pa.schema(
    [
        ("doc", pa.int64()),  # shard number * SHARD_SPAN + row
        ("digest", pa.int64()),
        ("trusted", pa.bool_()),
        *((name, pa.string()) for name in ("kind", "text", "title", "key", "external_id", "pos", "redirect")),
        ("links", pa.list_(_LINK)),
        ("names", pa.list_(_NAME)),
        *((name, pa.list_(pa.string())) for name in ("categories", "parents", "related")),
    ]
)
_MENTION = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("term", pa.string()),
        ("entity_id", pa.int32()),
        ("how", pa.string()),
    ]
)
SENTENCES = pa.schema(
    [
        ("entity_id", "int32"),
        ("kind", "string"),
        ("position", "int32"),
        ("text", "string"),
        ("mentions", pa.list_(_MENTION)),
    ]
)
SHARD_SPAN = 1 << 20


def write_rows(path: Path, schema: pa.Schema, rows: Sequence[Sequence[Any]]) -> None:
    pq.write_table(as_table(schema, rows), path)


def as_table(schema: pa.Schema, rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else ([] for _ in schema)
    return pa.table([pa.array(c, f.type) for c, f in zip(columns, schema, strict=True)], schema=schema)


def read_rows(path: Path, *columns: str) -> list[tuple[Any, ...]]:
    table = pq.ParquetFile(path).read(list(columns), use_threads=False)
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def shard_number(path: Path) -> str:
    """The `00012` of `documents-00012.parquet`."""
    return path.stem.rpartition("-")[2]


def sizes(paths: Iterable[Path]) -> list[int]:
    return [path.stat().st_size for path in paths]


def create_table(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    columns: Mapping[str, str],
    rows: Sequence[Sequence[Any]],
) -> None:
    """Hand rows that Python worked out to SQL, in bulk. `columns` maps names to Arrow type names."""
    connection.register("incoming", as_table(pa.schema(list(columns.items())), rows))
    connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM incoming")
    connection.unregister("incoming")
