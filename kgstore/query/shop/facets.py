"""Brands and other facets' values in a query, each with the evidence that it is meant as one.

`ring` is the brand in `ring doorbell`, because doorbells have that brand. It is not in `crimp ring`, because the
fittings that have the word in their names do not.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from kgstore.query.shop.keys import find_keys, key_of_words
from kgstore.query.shop.products import FACET_VALUES, products, root
from kgstore.results import Scored
from kgstore.store.arrays import Folder, Index
from kgstore.store.database import Database, Part
from kgstore.text.tokens import FUNCTION_WORDS, words


@dataclass(frozen=True)
class FacetSettings:
    coined: float = 5.0  # products' worth of belief in a value that is no everyday word
    elsewhere: float = 0.4  # what is left of the belief in an everyday word, in a category without that value
    shortest_respaced: int = 5  # letters; a shorter name is met by chance across a space


SETTINGS = FacetSettings()
_VALUES = f"""
    SELECT f.key, f.name, facet, term, source = 'user',
           (SELECT min(s.key) FROM kg_sense s JOIN kg_sense_entity e ON e.sense_id = s.id
            WHERE e.entity_id = f.id AND s.term = a.term),
           term IN (SELECT term FROM kg_meaning JOIN kg_entity ON id = entity_id
                    WHERE kind <> 'record' AND NOT kg_meaning.proper
                    UNION SELECT word FROM kg_word WHERE verb + modifier > 0)
    FROM ({FACET_VALUES}) f JOIN kg_alias a ON a.entity_id = f.id AND source IN ('record', 'user')
    ORDER BY f.key, display <> f.name, term"""


class FacetValue(NamedTuple):
    key: str  # of its entity
    name: str
    facet: str
    term: str
    sense: str | None
    is_everyday: bool
    # By the key of a category, and under "" for all: the products that have the value, and those that only say it.
    counts: dict[str, list[int]]

    def products(self) -> dict[str, int]:
        """How many have it, in each category that has any."""
        return {category: has for category, (has, _) in self.counts.items() if category and has}

    def belief(self, categories: Sequence[Scored] | None) -> float:
        """The probability that it is meant, in a query for these categories. None is for no other evidence."""
        has, says = self.counts[""]
        extra = 0.5 if self.is_everyday else SETTINGS.coined
        prior = (has + extra) / (has + says + extra + 0.5)
        if categories is None:
            return prior
        prior *= SETTINGS.elsewhere if self.is_everyday else 1
        found = prior
        for category in categories:
            has, says = self.counts.get(category.key, (0, 0))
            found += category.score * ((has + prior / 2) / (has + says + 0.5) - prior)
        return found


def _counts(
    db: Database, index: Index, named: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, list[int]]]:
    """`named` has the keys of the values that each key of the index names."""
    counts: dict[str, dict[str, list[int]]] = {key: {"": [0, 0]} for keys in named.values() for key in keys}
    longer = {key: name for name in named for key in named[name]}

    def said(text: str) -> set[str]:
        folded = words(text)
        forms = (folded, [word[:-1] if root(word) == root(word[:-1]) else word for word in folded])
        return {key for form in forms for _, _, name in find_keys(index, form) for key in named[name]}

    in_category = lru_cache(None)(lambda key: said(key.rpartition(">")[2].removeprefix("category:")))
    for product in products(db):
        kinds = set().union(*map(in_category, product.categories))
        own = " ".join(
            longer.get(key, "") for key in product.values
        )  # `black` is not amiss in a `matte black` thing
        found = [key for key in said(product.name) if longer[key] not in own]
        sides = dict.fromkeys(product.values, 0) | dict.fromkeys(found, 1)
        sides |= {key: 1 for key in kinds if not key.startswith("brand:") or key not in product.values}
        for key, side in sides.items():
            for category in ("", *product.categories) if key in counts else ():
                counts[key].setdefault(category, [0, 0])[side] += 1
    return counts


class Facets(Part):
    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        values: dict[str, dict[str, FacetValue]] = {}
        for key, name, facet, term, is_alias, sense, is_everyday in db.rows(_VALUES):
            is_everyday = (is_everyday or len(term) < 3 or term in FUNCTION_WORDS) and not is_alias
            if typed := key_of_words(term.split()):
                value = FacetValue(key, name, facet, term, sense, is_everyday, {})
                values.setdefault(typed, {}).setdefault(key, value)
        folder.save_index("rows", list(values))
        named = {typed: list(found) for typed, found in values.items()}
        counts = _counts(db, folder.index("rows"), named) if values else {}
        folder.save_strings(
            "values",
            (
                json.dumps([(*each[:-1], counts[each.key]) for each in found.values()])
                for found in values.values()
            ),
        )

    def __init__(self, db: Database, folder: Folder) -> None:
        self._rows, self._values = folder.index("rows"), folder.strings("values")
        self.is_empty = not len(self._rows)
        self.named = lru_cache(1 << 12)(self._named)

    def _named(self, key: str) -> list[FacetValue]:
        row = self._rows.get(key)
        return [] if row < 0 else list(map(FacetValue._make, json.loads(self._values[row])))

    def find(self, folded: Sequence[str]) -> Iterator[tuple[int, int, FacetValue]]:
        """Each value that the words could be, with its first word and the word after its last."""
        for start, end, key in find_keys(self._rows, folded):
            for value in self.named(key):
                if len(key) >= SETTINGS.shortest_respaced or end - start <= value.term.count(" ") + 1:
                    yield start, end, value
