"""What a database holds: its tables, views, macros, sequences and types."""

from typing import NamedTuple

import duckdb

# In an order in which they can be dropped. The functions are qualified, since a store may have macros of any name.
_ENTRIES = """
    SELECT DISTINCT kind, schema_name, name, comment, rank FROM (
        SELECT 'VIEW' AS kind, database_name, schema_name, view_name AS name, comment, 0 AS rank
        FROM system.duckdb_views() WHERE NOT internal
        UNION ALL SELECT CASE function_type WHEN 'macro' THEN 'MACRO' ELSE 'MACRO TABLE' END,
                         database_name, schema_name, function_name, comment, 1
        FROM system.duckdb_functions() WHERE function_type IN ('macro', 'table_macro') AND NOT internal
        UNION ALL SELECT 'TABLE', database_name, schema_name, table_name, comment, 2 FROM system.duckdb_tables()
        UNION ALL SELECT 'SEQUENCE', database_name, schema_name, sequence_name, comment, 3
        FROM system.duckdb_sequences()
        UNION ALL SELECT 'TYPE', database_name, schema_name, type_name, comment, 4
        FROM system.duckdb_types() WHERE NOT internal)
    WHERE database_name = ? ORDER BY rank, schema_name, name
"""


class CatalogEntry(NamedTuple):
    kind: str
    schema: str
    name: str
    comment: str | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        """What two entries clash by: a table and a view cannot share a name."""
        return "TABLE" if self.kind == "VIEW" else self.kind, self.schema.lower(), self.name.lower()


def entries(connection: duckdb.DuckDBPyConnection, database: str) -> list[CatalogEntry]:
    return [CatalogEntry(*row[:4]) for row in connection.execute(_ENTRIES, [database]).fetchall()]
