"""The concepts that a phrase such as `four-footed animal` or `car brand` stands for, though it is no term."""

import re

from kgstore.query.taxonomy.settings import SETTINGS
from kgstore.query.taxonomy.vertices import Vertex, find_vertex
from kgstore.store.database import Database
from kgstore.text.tokens import FUNCTION_WORDS, words

KIND_OF = re.compile(r"^(?:an? )?(?:kind|type|sort|form|article|piece)s? of (?:an? )?", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"[,;/]| (?:or|and|&) ")
_COMPLEMENT = re.compile(r" (?:of|for|to|in|from|with) .*")


def by_head(db: Database, text: str) -> Vertex | None:
    """The longest known term that ends a phrase: `animal` for `four-footed animal`."""
    parts = words(_COMPLEMENT.sub("", text))[-12:]  # no term is longer, and each ending costs a look-up
    found = (
        find_vertex(db, " ".join(parts[first:]))
        for first in range(len(parts))
        if parts[first] not in FUNCTION_WORDS
    )
    return next(filter(None, found), None)


def concepts_of(db: Database, text: str) -> list[tuple[Vertex, float]]:
    """The concepts that a category's name or description stands for, each with how fully it does."""
    if whole := find_vertex(db, text):
        return [(whole, 1.0)]
    found = []
    for part in _ALTERNATIVES.split(text):
        name = KIND_OF.sub("", part.strip())
        if vertex := find_vertex(db, name):
            found.append((vertex, 1.0))
        elif vertex := by_head(db, name):
            found.append((vertex, SETTINGS.by_head))
    return found
