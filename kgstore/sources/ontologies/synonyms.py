"""How far each scope of an ontology's synonyms is a name."""

from collections.abc import Iterable

from kgstore.sources.records import Name

# A later rank yields to a term whose own name it is. A broad synonym names something wider, and is no name.
_RANKS = {"exact": 1, "narrow": 10, "related": 10}


def scoped_names(synonyms: Iterable[tuple[str, str]]) -> tuple[Name, ...]:
    ranks: dict[str, int] = {}
    for text, scope in synonyms:
        if text.strip() and scope in _RANKS:
            ranks[text] = min(_RANKS[scope], ranks.get(text, _RANKS[scope]))
    return tuple(Name(text, rank=rank) for text, rank in ranks.items())
