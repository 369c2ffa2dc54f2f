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
    first_new: int = 0  # the id after the base store's

    @classmethod
    def of_base(cls, sql: duckdb.DuckDBPyConnection, wanted: str) -> "Registry":
        """With the base's entities that meet a condition."""
        columns = "key, name, kind, external_id, pos, description, words, proper, id, true"
        rows = sql.execute(f"SELECT {columns} FROM base.kg_entity WHERE {wanted} ORDER BY id").fetchall()
        entities = {row[8]: Entity(*row) for row in rows}
        keys = sql.execute(
            f"SELECT k.key, id FROM base.kg_entity_key k JOIN base.kg_entity ON id = entity_id WHERE {wanted}"
        ).fetchall()
        (count,) = sql.execute("SELECT count(*) FROM base.kg_entity").fetchall()[0]
        return cls(list(entities.values()), {key: entities[number] for key, number in keys}, count)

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
        new = (entity for entity in self.entities if not entity.inherited)
        for number, entity in enumerate(new, self.first_new):
            entity.id = number
