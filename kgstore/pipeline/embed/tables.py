"""Vectors between NumPy and Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.io.files import replacing
from kgstore.linalg import Floats

_SCHEMA = pa.schema(
    [("token", "string"), ("count", "int32"), ("vector", pa.list_(pa.float32())), ("scale", "float32")]
)
# DuckDB stores whole numbers up to this in seven bits, a quarter of a float's. A cosine moves by about 0.001.
_LARGEST = 63
BATCH = 8192


def write_vectors(path: Path, batches: Iterable[tuple[Sequence[str], Sequence[int], Floats]]) -> None:
    """Writes (token, count, vector, scale) rows. The file appears only when whole, so a rerun can trust it."""
    with (
        replacing(path) as draft,
        pq.ParquetWriter(draft, _SCHEMA, compression="none", use_dictionary=False) as writer,
    ):
        for tokens, counts, matrix in batches:
            offsets = np.arange(len(tokens) + 1, dtype=np.int32) * matrix.shape[1]
            scales = np.abs(matrix).max(axis=1, initial=1e-30) / _LARGEST
            whole = np.rint(matrix / scales[:, None]) + 0  # minus zero would be stored as an exception
            vectors = pa.ListArray.from_arrays(offsets, whole.ravel())
            writer.write_table(pa.table([tokens, counts, vectors, scales], schema=_SCHEMA))


def read_vectors(sql: duckdb.DuckDBPyConnection, query: str) -> tuple[list[str], Floats, list[int]]:
    """The tokens, matrix and counts of a query for (token, count, vector, scale)."""
    table = sql.execute(query).to_arrow_table()
    values = table["vector"].combine_chunks().flatten().to_numpy()
    return (
        table["token"].to_pylist(),
        values.reshape(len(table), -1 if len(table) else 0) * table["scale"].fill_null(1).to_numpy()[:, None],
        table["count"].to_pylist(),
    )
