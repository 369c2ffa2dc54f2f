"""The vectors of a concept's typical instances, whose mean is its prototype."""

from kgstore.linalg import Floats
from kgstore.query.embeddings import Space
from kgstore.query.taxonomy.below import best_edges, edges_below
from kgstore.query.taxonomy.network import Network
from kgstore.query.taxonomy.settings import SETTINGS
from kgstore.query.taxonomy.vertices import Vertex
from kgstore.query.vectors import term_vector
from kgstore.store.database import Database


def vector_of(db: Database, space: Space, vertex: Vertex) -> Floats | None:
    return term_vector(db, space, vertex.term, vertex.entity)


def typical_instances(db: Database, concept: Vertex, *, wordnet: bool = True) -> list[Vertex]:
    network = db.part(Network)
    best = best_edges(network, *edges_below(db, concept, wordnet=wordnet), SETTINGS.typical_instances)
    numbers = ((int(network.instance[edge]), int(network.entity[edge])) for edge, _ in best)
    return [Vertex(network.terms[number], number, entity) for number, entity in numbers]


def instance_vectors(
    db: Database, space: Space, concept: Vertex, *, wordnet: bool = True
) -> dict[str, Floats]:
    """The vectors of a concept's typical instances, by term."""
    found = {one.term: vector_of(db, space, one) for one in typical_instances(db, concept, wordnet=wordnet)}
    return {term: vector for term, vector in found.items() if vector is not None}
