"""The entities of a build, and every key that leads to one."""

from dataclasses import dataclass, field

import duckdb


@dataclass(slots=True, eq=False)
class Entity:
    key: str
    name: str
    kind: str
    external_id: str | None = None
    pos: str | None = None
    description: str | None = None
    words: int = 0
    proper: bool = False
    id: int = -1  # set from the start for an entity of the base store, else by `Registry.number`
    inherited: bool = False
    merged_into: "Entity | None" = None

    @property
    def final(self) -> "Entity":
        return self.merged_into or self


@dataclass
class Registry:
    entities: list[Entity] = field(default_factory=list)
    keys: dict[str, Entity] = field(default_factory=dict)

    @classmethod
    def of_base(cls, sql: duckdb.DuckDBPyConnection) -> "Registry":
        columns = "key, name, kind, external_id, pos, description, words, proper, id, true"
        entities = [
            Entity(*row)
            for row in sql.execute(f"SELECT {columns} FROM base.kg_entity ORDER BY id").fetchall()
        ]
        keys = sql.execute("SELECT key, entity_id FROM base.kg_entity_key").fetchall()
        return cls(entities, {key: entities[number] for key, number in keys})

    def add(self, entity: Entity) -> Entity:
        self.entities.append(entity)
        self.keys[entity.key] = entity
        return entity

    def find(self, key: str) -> Entity | None:
        entity = self.keys.get(key)
        return entity.final if entity else None

    def merge(self, article: Entity, synset: Entity) -> bool:
        """Make one entity of the two, unless either is taken.

        It has the article's key, unless the base store gave it the synset's.
        """
        is_taken = synset.kind != "synset" or synset.merged_into or article.merged_into or article.external_id
        if is_taken or (article.inherited and synset.inherited):
            return False
        kept, dropped = (synset, article) if synset.inherited else (article, synset)
        kept.kind, kept.name, kept.description = (
            "article",
            article.name,
            article.description or synset.description,
        )
        kept.external_id, kept.pos, kept.proper = synset.external_id, synset.pos, synset.proper
        kept.words += dropped.words
        dropped.merged_into = kept
        return True

    def number(self) -> None:
        """Give dense ids to the entities that are left. Those of the base store come first, so theirs stay."""
        self.entities = [entity for entity in self.entities if not entity.merged_into]
        for number, entity in enumerate(self.entities):
            entity.id = number
