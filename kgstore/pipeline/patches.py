"""A stage's output as a change to the base's table, so that an extension writes only what it adds.

`kg_x.parquet` has the new rows, and `replaced-kg_x.parquet` the keys of the base's rows that go. Without that second
file, the new rows are the whole table. Without either, the base's table stays as it is.
"""

from collections.abc import Iterable
from pathlib import Path

import pyarrow.parquet as pq

from kgstore.store.packed_contexts import CONTEXT_TABLES
from kgstore.store.schema import metadata
from kgstore.store.sql import identifier, parquet


def replaced_by(file: Path) -> Path:
    return file.with_name(f"replaced-{file.name}")


def stored_name(name: str) -> str:
    return CONTEXT_TABLES[name].packed if name in CONTEXT_TABLES else name


def columns_of(name: str) -> str:
    """Ours alone, since an analyst may have added some."""
    return ", ".join(map(identifier, metadata.tables[stored_name(name)].columns.keys()))


def key_of_patch(file: Path) -> str:
    return ", ".join(map(identifier, pq.read_schema(replaced_by(file)).names))


def rows_in(files: Iterable[Path]) -> int:
    return sum(pq.read_metadata(file).num_rows for file in files)


def rows_of(file: Path) -> str:
    return parquet(file.parent, file.name)


def patched(name: str, files: list[Path]) -> str:
    """SQL for a table as these outputs leave it."""
    parts = [f"FROM {rows_of(file)}" for file in files]
    if all(replaced_by(file).exists() for file in files):
        joins = (f"ANTI JOIN {rows_of(replaced_by(file))} USING ({key_of_patch(file)})" for file in files)
        kept = f"(SELECT {columns_of(name)} FROM base.{stored_name(name)} {' '.join(joins)})"
        parts.insert(0, f"FROM {CONTEXT_TABLES[name].unpacked(kept) if name in CONTEXT_TABLES else kept}")
    return f"({' UNION ALL BY NAME '.join(parts)})"
