"""What stages work out on the way, kept in the store so that an extension need not work it out again."""

from collections.abc import Iterable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.pipeline.patches import rows_of
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import Job
from kgstore.version import __version__

_PREFIX = "working-"


def _packed(sql: duckdb.DuckDBPyConnection, file: Path) -> bytes:
    """The same rows always give the same bytes."""
    rows = sql.execute(f"FROM {rows_of(file)} ORDER BY ALL").to_arrow_table()
    sink = pa.BufferOutputStream()
    pq.write_table(rows.combine_chunks(), sink, compression="zstd", use_dictionary=False)
    return bytes(sink.getvalue())


def keep_workings(sql: duckdb.DuckDBPyConnection, folders: Iterable[Path]) -> None:
    """Fill kg_working from the stages' folders."""
    files = (file for folder in folders for file in folder.glob(f"{_PREFIX}*.parquet"))
    rows = [(file.stem.removeprefix(_PREFIX), _packed(sql, file)) for file in files]
    create_table(sql, "memory.written", {"name": "string", "content": "large_binary"}, rows)
    sql.execute("INSERT INTO kg_working FROM memory.written ORDER BY name")


def can_reuse(job: Job, sql: duckdb.DuckDBPyConnection) -> bool:
    """Whether the base was built by this release, and keeps its encoder."""
    built_by = sql.execute("SELECT value FROM base.kg_meta WHERE key = 'kgstore_version'").fetchall()
    return built_by == [(__version__,)] and not job.options.encoder_folder


def earlier_working(job: Job, sql: duckdb.DuckDBPyConnection, name: str) -> str | None:
    """SQL for what the base's build wrote as `working-<name>`, if that still holds."""
    found = sql.execute("SELECT content FROM base.kg_working WHERE name = ?", [name]).fetchall()
    if not (found and can_reuse(job, sql)):
        return None
    file = job.scratch / f"earlier-{name}.parquet"
    file.write_bytes(found[0][0])
    return rows_of(file)
