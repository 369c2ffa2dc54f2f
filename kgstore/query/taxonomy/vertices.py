"""Where a question starts in the IsA network: at a term, or at one sense or entity of it."""

from dataclasses import dataclass

import numpy as np

from kgstore.linalg import Ints
from kgstore.query.entities import Entities
from kgstore.query.lexicon import Lexicon
from kgstore.query.resolve import resolve_term
from kgstore.query.taxonomy.network import NO_ENTITY, Network
from kgstore.store.database import Database
from kgstore.text.tokens import normalize


@dataclass(frozen=True, slots=True)
class Vertex:
    term: str
    number: int | None  # in the network, which lacks a term that has no edge
    entity: int = NO_ENTITY  # if one meaning was asked for
    sense: int | None = None


def _of_entity(db: Database, entity: int) -> Vertex:
    """By whichever of its names has the most edges."""
    network = db.part(Network)
    terms = db.rows(
        f"SELECT term FROM kg_meaning WHERE entity_id = {entity} ORDER BY prior DESC, mentions DESC, term"
    )
    vertices = [Vertex(term, network.find(term), entity) for (term,) in terms]
    fallback = Vertex(normalize(db.part(Entities).names[entity]), None, entity)
    return max(vertices, key=lambda vertex: len(edges_of(db, vertex)), default=fallback)


def find_vertex(db: Database, text: str) -> Vertex | None:
    """`Apple` is the term in all its meanings, and not just the article."""
    subject = resolve_term(db, text)
    entity = NO_ENTITY if subject.entity is None else subject.entity
    if subject.term is None:
        return None if subject.entity is None else _of_entity(db, entity)
    number = db.part(Network).find(subject.term)
    if subject.sense is not None:
        return Vertex(subject.term, number, entity, subject.sense)
    if (
        number is None and db.part(Entities).find(text.strip()) is not None
    ):  # its edges are under another name
        return _of_entity(db, entity)
    return Vertex(subject.term, number)


def require_vertex(db: Database, text: str) -> Vertex:
    vertex = find_vertex(db, text)
    if vertex is None:
        raise db.part(Lexicon).unknown(text)
    return vertex


def edges_of(db: Database, vertex: Vertex) -> Ints:
    """The edges that lead up from a vertex, the heaviest first."""
    network = db.part(Network)
    edges = network.edges_from(vertex.number)
    if vertex.entity == NO_ENTITY and vertex.sense is None:
        return edges
    own = edges[network.entity[edges] == vertex.entity] if vertex.entity != NO_ENTITY else edges[:0]
    if len(own) or not len(edges):
        return own
    # Two films of one title share their edges, which then have the entity of the better known.
    if vertex.sense is not None:
        said = db.rows(f"SELECT concept FROM kg_sense_concept WHERE sense_id = {vertex.sense}")
    else:
        phrases = db.rows(f"SELECT concept FROM kg_evidence WHERE instance_entity_id = {vertex.entity}")
        said = [
            (" ".join(parts[n:]),)
            for (phrase,) in phrases
            for parts in [phrase.split()]
            for n in range(len(parts))
        ]
    concepts = [number for (concept,) in said if (number := network.find(concept)) is not None]
    return np.asarray(edges[np.isin(network.concept[edges], concepts)])


def concept_entity(db: Database, vertex: Vertex) -> int:
    """The entity that a vertex names as a concept, through which `film` finds what is called a movie."""
    if vertex.entity != NO_ENTITY:
        return vertex.entity
    network = db.part(Network)
    if len(network.edges_to(vertex.number)):
        return network.usual_entity(vertex.number)
    common = (entity for entity, _, proper in db.part(Lexicon).meanings(vertex.term) if not proper)
    return next(common, NO_ENTITY)
