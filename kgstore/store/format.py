"""The versions of the file format. Reading them must not cost an import of Alembic."""

# Alembic revisions, oldest first. A test holds this list to the migrations folder.
REVISIONS = ("0001", "0002", "0003")
# These open as they are. They lack some tables, which `Database.has_table` tells, and the vectors' scale.
# Their contexts are tables, with the names and columns of today's views.
READABLE = ("0001", "0002", "0003")
VERSION_TABLE = "kg_version"
# The oldest DuckDB whose clients can open a store.
STORAGE_VERSION = "v1.2.0"
