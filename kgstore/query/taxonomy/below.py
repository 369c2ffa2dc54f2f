"""The edges that lead up to a concept, and the best of them."""

from collections.abc import Iterator

import numpy as np

from kgstore.linalg import Ints
from kgstore.query.taxonomy.network import NO_ENTITY, Network
from kgstore.query.taxonomy.rankings import Weights
from kgstore.query.taxonomy.vertices import Vertex, concept_entity
from kgstore.store.database import Database

_SPARE = 8  # candidates per answer, since one entity may have that many names among them


def edges_below(db: Database, concept: Vertex, *, wordnet: bool = True) -> tuple[Ints, Weights]:
    """One edge per instance of a concept or of its synonyms, with their summed weight, the heaviest first."""
    network = db.part(Network)
    entity = concept_entity(db, concept)
    edges = network.edges_to(concept.number) if concept.entity == NO_ENTITY else np.arange(0)
    synonyms = network.edges_to_entity(entity) if entity != NO_ENTITY else np.arange(0)
    if len(edges):
        synonyms = synonyms[network.concept[synonyms] != concept.number]
    if not len(synonyms) and wordnet:
        return edges, network.weights(edges)
    edges = np.concatenate([edges, synonyms])
    _, first, group = np.unique(network.instance[edges], return_index=True, return_inverse=True)
    weights = np.bincount(group, network.weights(edges, wordnet=wordnet)).astype(np.float64)
    order = np.argsort(-weights, kind="stable")
    order = order[(weights[order] > 1e-6) & (network.instance[edges[first[order]]] != concept.number)]
    return edges[first[order]], weights[order]


def _by_score(scores: Weights, wanted: int) -> Iterator[int]:
    """Positions by falling score. The rest is sorted only if the best few turn out not to be enough."""
    floor = np.partition(scores, -wanted)[-wanted] if wanted < len(scores) else -np.inf
    for chosen in (scores >= floor, scores < floor):
        positions = np.flatnonzero(chosen)
        yield from map(int, positions[np.argsort(-scores[positions], kind="stable")])


def best_edges(network: Network, edges: Ints, scores: Weights, top: int) -> list[tuple[int, float]]:
    """The best edges, one per entity: `USA` and `America` do not follow `United States`."""
    entities = network.entity[edges]
    nicknames = network.is_nickname[edges]
    if nicknames.any():  # `Jordan` stands for Michael Jordan only if his name does not
        scores = np.where(nicknames & np.isin(entities, entities[~nicknames]), -np.inf, scores)
    best: list[tuple[int, float]] = []
    seen: set[int] = set()
    for position in _by_score(scores, top * _SPARE):
        entity = int(entities[position])
        if len(best) == top or scores[position] == -np.inf:
            break
        if entity == NO_ENTITY or entity not in seen:
            seen.add(entity)
            best.append((int(edges[position]), float(scores[position])))
    return best
