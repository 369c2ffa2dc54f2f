"""Vectors between NumPy and Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.io.files import replacing
from kgstore.linalg import Floats
from kgstore.pipeline.embed.contexts import ENTITY

_SCHEMA = pa.schema(
    [("token", "string"), ("count", "int32"), ("vector", pa.list_(pa.float32())), ("scale", "float32")]
)
# DuckDB stores whole numbers up to these in seven and in five bits. A cosine moves by about 0.001 and 0.005.
# Most entities are seen so seldom that training moves theirs by far more.
_LARGEST, _LARGEST_OF_ENTITY = 63, 15
BATCH = 8192


def _scales(tokens: Sequence[str], matrix: Floats) -> Floats:
    largest = [_LARGEST_OF_ENTITY if token.startswith(ENTITY) else _LARGEST for token in tokens]
    return np.asarray(np.abs(matrix).max(axis=1, initial=1e-30) / largest, np.float32)


def write_vectors(
    path: Path, batches: Iterable[tuple[Sequence[str], Sequence[int], Floats]], *, exact: bool = False
) -> None:
    """Writes (token, count, vector, scale) rows. The file appears only when whole, so a rerun can trust it."""
    with (
        replacing(path) as draft,
        pq.ParquetWriter(draft, _SCHEMA, compression="none", use_dictionary=False) as writer,
    ):
        for tokens, counts, matrix in batches:
            offsets = np.arange(len(tokens) + 1, dtype=np.int32) * matrix.shape[1]
            scales = np.ones(len(tokens), np.float32) if exact else _scales(tokens, matrix)
            # Adding zero removes each minus zero, which would be stored as an exception.
            values = matrix if exact else np.rint(matrix / scales[:, None]) + 0
            vectors = pa.ListArray.from_arrays(offsets, values.ravel())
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
