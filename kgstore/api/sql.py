"""A user's SQL, run on an open store with its views, macros and functions."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

import duckdb
import pyarrow as pa

from kgstore.api.sql_functions import Functions
from kgstore.errors import InputError, ResourceError, UsageError, check_choice
from kgstore.io.tables.cells import added_columns
from kgstore.store.database import Database, Parameters

_BATCH = 8192
_FUNCTION_FAULT = re.compile(r"executing the UDF: \w+: (.*?)\s*(?:\n\nAt:|\Z)", re.DOTALL)


def _explained(error: Exception) -> InputError:
    message = str(error).strip()
    if fault := _FUNCTION_FAULT.search(message):
        return InputError(fault[1])
    if "attached in read-only mode" in message:
        return InputError(
            "kgstore opens the store read-only. Use CREATE TEMP TABLE or COPY … TO, "
            "or open the file in a DuckDB client to change it."
        )
    return InputError(f"The query failed. {message}")


@contextmanager
def executed(
    db: Database, functions: Functions, query: str, parameters: Parameters, tables: Mapping[str, Any]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A cursor that holds the result of the last statement. Errors while fetching get clear messages too."""
    if not isinstance(query, str) or not query.strip():
        raise UsageError("Give a query, such as: FROM concepts('apple')")
    if isinstance(parameters, str):
        raise UsageError("parameters must be a list or a mapping. For one value, pass [value].")
    with db.user_cursor() as cursor:
        added = functions.add_to(cursor)
        try:
            for name, table in tables.items():
                cursor.register(name, table)
            if cursor.execute(query, parameters) is None or cursor.description is None:
                raise UsageError("The query has no statement.")
            yield cursor
        except duckdb.Error as error:
            raise _explained(error) from error
        finally:
            # They would outlive the cursor, in the database that all queries share.
            for name in added:
                with suppress(duckdb.Error):
                    cursor.remove_function(name)


def query_frame(
    db: Database,
    functions: Functions,
    query: str,
    parameters: Parameters,
    tables: Mapping[str, Any],
    frame: str,
) -> Any:
    check_choice("frame", frame, ("arrow", "pandas", "polars"))
    if frame != "arrow" and not find_spec(frame):
        raise ResourceError(f"This needs {frame}, which is not installed. Run: pip install {frame}")
    with executed(db, functions, query, parameters, tables) as result:
        if frame == "arrow":
            return result.to_arrow_table()
        return result.df() if frame == "pandas" else result.pl()


@contextmanager
def query_batches(
    db: Database, query: str, parameters: Parameters
) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    """A result of any length, as a stream. Duplicate column names, as from a join, are numbered."""
    with executed(db, Functions(db, {}), query, parameters, {}) as cursor:
        reader = cursor.to_arrow_reader(_BATCH)
        names = reader.schema.names
        names = names if len(set(names)) == len(names) else added_columns([], names)
        schema = pa.schema([field.with_name(name) for field, name in zip(reader.schema, names, strict=True)])
        yield schema, (batch.rename_columns(names) for batch in _batches(reader))


def _batches(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """Arrow reports a query that fails midway as an OSError, which would look like a disk error."""
    try:
        yield from reader
    except OSError as error:
        raise duckdb.Error(str(error)) from error
