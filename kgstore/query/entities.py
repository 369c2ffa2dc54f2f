"""Entities by id and by key."""

import numpy as np

from kgstore.results import Scored
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text.titles import title_key

KINDS = ("article", "target", "synset", "record", "text", "field")


class Entities(Part):
    """`keys`, `names`, `proper` and `kinds` (positions in `KINDS`) are indexed by entity id."""

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        folder.save_strings("keys", db.texts("SELECT key FROM kg_entity ORDER BY id"))
        folder.save_strings("names", db.texts("SELECT name FROM kg_entity ORDER BY id"))
        kinds = db.columns(
            "SELECT list_position(?, kind) - 1 AS kind FROM kg_entity ORDER BY id", [list(KINDS)]
        )
        folder.save_array("kinds", kinds["kind"].astype(np.uint8))
        folder.save_array("proper", db.columns("SELECT proper FROM kg_entity ORDER BY id")["proper"])
        ids = db.columns("SELECT entity_id FROM kg_entity_key ORDER BY key")["entity_id"]
        folder.save_index("by_key", db.texts("SELECT key FROM kg_entity_key ORDER BY key"), ids)

    def __init__(self, db: Database, folder: Folder) -> None:
        self.keys = folder.strings("keys")
        self.names = folder.strings("names")
        self.kinds = folder.array("kinds")
        self.proper = folder.array("proper")
        self.by_key = folder.index("by_key")

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, key: str) -> int | None:
        """The entity with this key, id or title. A lower-case word is a term, and no title."""
        entity = self.by_key.get(key)
        if entity < 0 and (key != key.lower() or "(" in key):
            entity = self.by_key.get(title_key(key))
        return entity if entity >= 0 else None

    def scored(self, entity: int, score: float) -> Scored:
        return Scored(self.names[entity], float(score), "entity", self.keys[entity])
