"""The one reader and writer of tables, for every command."""

from kgstore.io.tables.cells import parse_count
from kgstore.io.tables.opening import read_lines, read_table, read_texts
from kgstore.io.tables.table import Row, Table

__all__ = ["Row", "Table", "parse_count", "read_lines", "read_table", "read_texts"]
