"""Deriving every array of a store ahead of its first question."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from kgstore import query
from kgstore.errors import DamagedStoreError, StoreError
from kgstore.store.database import Database, Part

_HEADERS = 3 * 4096  # bytes before a DuckDB file's first block


def _descendants(kind: type[Part]) -> Iterator[type[Part]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _check_length(db: Database) -> None:
    """DuckDB opens a file that was cut short, and fails only when a question reaches the missing part."""
    query = "SELECT total_blocks * block_size FROM pragma_database_size() WHERE database_name = ?"
    if db.size < _HEADERS + db.value(query, [db.catalog]):
        raise DamagedStoreError(f"{db.path} is cut short. Copy or build it again.")


def load_parts(db: Database) -> Iterator[Part]:
    """Map each `Part` that the store has the data for. They are looked for, so that a new one is never left cold."""
    _check_length(db)
    for module in pkgutil.walk_packages(query.__path__, f"{query.__name__}."):
        import_module(module.name)
    for kind in _descendants(Part):
        if kind.applies(db):
            yield db.part(kind)


def warm(db: Database) -> None:
    for _ in load_parts(db):
        if db.cache.problem:
            raise StoreError(db.cache.problem)
