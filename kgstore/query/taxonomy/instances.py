"""The instances of a concept."""

from dataclasses import replace

import numpy as np

from kgstore.choices import Rank
from kgstore.errors import check_choice, check_positive
from kgstore.query.entities import Entities
from kgstore.query.lexicon import Lexicon
from kgstore.query.taxonomy.below import best_edges, edges_below
from kgstore.query.taxonomy.described import described_edges
from kgstore.query.taxonomy.network import NO_ENTITY, Network
from kgstore.query.taxonomy.rankings import RANKS, scorer
from kgstore.query.taxonomy.vertices import find_vertex, require_vertex
from kgstore.results import Scored
from kgstore.store.database import Database
from kgstore.text.titles import bare_title


def _as_named(db: Database, found: Scored, entity: int) -> Scored:
    """Among bands, `nirvana` is `Nirvana`."""
    if entity == NO_ENTITY or not (entities := db.part(Entities)).proper[entity]:
        return found
    name = bare_title(entities.names[entity])
    return replace(found, name=name) if name.lower() == found.name else found


def instances(db: Database, text: str, top: int, rank: Rank) -> list[Scored]:
    check_positive("top", top)
    check_choice("rank", rank, RANKS)
    network, lexicon = db.part(Network), db.part(Lexicon)
    vertex = find_vertex(db, text)
    is_phrase = vertex is None or (vertex.entity == NO_ENTITY and not len(edges_below(db, vertex)[0]))
    if is_phrase and (described := described_edges(db, text)):
        edges, weights = np.array(list(described)), np.array(list(described.values()))
        # Scaled so that no instance has more of this concept than of all its concepts.
        weights *= (network.instance_total[network.instance[edges]] / weights).min()
    else:
        edges, weights = edges_below(db, require_vertex(db, text))
    totals = network.instance_total[network.instance[edges]]
    scores = scorer(rank, "instances")(weights, totals, float(weights.sum()), network.total)
    return [
        _as_named(db, lexicon.scored(network.terms[network.instance[edge]], score), int(network.entity[edge]))
        for edge, score in best_edges(network, edges, scores, top)
    ]
