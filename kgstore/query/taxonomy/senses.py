"""The senses of a term."""

from dataclasses import dataclass

from kgstore.query.entities import Entities
from kgstore.query.lexicon import Lexicon
from kgstore.query.taxonomy.network import NO_ENTITY
from kgstore.query.taxonomy.vertices import require_vertex
from kgstore.store.database import Database
from kgstore.store.quoting import literal


@dataclass(frozen=True, slots=True)
class Sense:
    """One meaning of a term, such as apple the fruit."""

    key: str
    """Its key, such as `apple/fruit`. Any method that takes a term takes this too."""
    concept: str
    """The concept that names it best."""
    members: tuple[str, ...]
    """All of its concepts, the best fit first."""
    prior: float
    """How likely the term is to have this meaning, when there is no context."""
    entity: str | None
    """The key of its likeliest entity, if it has one."""


def senses(db: Database, text: str) -> list[Sense]:
    vertex = require_vertex(db, text)
    rows = db.rows(
        f"SELECT id, key, concept, prior, entity_id FROM kg_sense WHERE term = {literal(vertex.term)} ORDER BY id"
    )
    if not rows:
        return []
    among = f"sense_id BETWEEN {rows[0][0]} AND {rows[-1][0]}"
    if vertex.sense is not None:
        rows = [row for row in rows if row[0] == vertex.sense]
    elif vertex.entity != NO_ENTITY:
        holding = db.rows(
            f"SELECT sense_id FROM kg_sense_entity WHERE {among} AND entity_id = {vertex.entity}"
        )
        rows = [row for row in rows if row[:1] in holding]
    members = db.rows(
        f"SELECT sense_id, concept FROM kg_sense_concept WHERE {among} AND depth = 0 ORDER BY weight DESC, concept"
    )
    display, keys = db.part(Lexicon).display, db.part(Entities).keys
    return [
        Sense(
            key,
            display(concept),
            tuple(display(member) for sense, member in members if sense == number),
            prior,
            None if entity is None else keys[entity],
        )
        for number, key, concept, prior, entity in rows
    ]
