"""Deriving every array of a store ahead of its first question."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from kgstore import query
from kgstore.errors import StoreError
from kgstore.store.database import Database, Part


def _descendants(kind: type[Part]) -> Iterator[type[Part]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def load_parts(db: Database) -> Iterator[Part]:
    """Map each `Part` that the store has the data for. They are looked for, so that a new one is never left cold."""
    for module in pkgutil.walk_packages(query.__path__, f"{query.__name__}."):
        import_module(module.name)
    for kind in _descendants(Part):
        if kind.applies(db):
            yield db.part(kind)


def warm(db: Database) -> None:
    for _ in load_parts(db):
        if db.cache.problem:
            raise StoreError(db.cache.problem)
