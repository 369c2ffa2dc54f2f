"""Text as SQL, for the few places where DuckDB takes no parameter."""

import glob
from pathlib import Path


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def parquet(folder: Path, pattern: str, *, numbered: bool = False) -> str:
    """A table expression for the Parquet files in a folder, whose own name may look like a pattern.

    With `numbered`, it also has the columns `filename` and `file_row_number`.
    """
    files = literal(Path(glob.escape(str(folder))) / pattern)
    return f"read_parquet({files}, hive_partitioning = false, filename = {numbered}, file_row_number = {numbered})"
