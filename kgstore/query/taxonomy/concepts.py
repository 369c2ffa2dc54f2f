"""The concepts of a term, and those that several terms have in common."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgstore.choices import Rank
from kgstore.errors import UsageError, check_choice, check_positive
from kgstore.query.lexicon import Lexicon
from kgstore.query.taxonomy.evidence import Evidence, evidence_for
from kgstore.query.taxonomy.graph import reach
from kgstore.query.taxonomy.network import NO_ENTITY, Network
from kgstore.query.taxonomy.rankings import RANKS, scorer
from kgstore.query.taxonomy.settings import SETTINGS
from kgstore.query.taxonomy.vertices import Vertex, edges_of, require_vertex
from kgstore.results import Scored
from kgstore.store.database import Database


@dataclass(frozen=True, slots=True)
class Concept(Scored):
    """One concept of a term, with its score."""

    inferred: bool = False
    """Whether it is a guess from similar terms, because no source states it."""
    evidence: tuple[Evidence, ...] = ()
    """With `explain`, what each source says for it."""


class _Found(NamedTuple):
    term: str
    score: float
    edges: list[int]


def _stated(db: Database, vertex: Vertex, rank: Rank) -> dict[int, _Found]:
    """A subject's concepts. Synonyms, such as movie and film, are one, under the name that is most used."""
    network = db.part(Network)
    edges = edges_of(db, vertex)
    if not len(edges):
        return {}
    groups: dict[int, list[int]] = {}
    for edge, concept, entity in zip(
        *(a.tolist() for a in (edges, network.concept[edges], network.concept_entity[edges])), strict=True
    ):
        groups.setdefault(entity if entity != NO_ENTITY else -1 - concept, []).append(edge)
    starts = np.cumsum([0, *map(len, groups.values())])[:-1]
    ordered = np.array([edge for group in groups.values() for edge in group])
    joint = np.add.reduceat(network.weight[ordered], starts)
    totals = np.add.reduceat(network.concept_total[network.concept[ordered]], starts)
    scores = scorer(rank, "concepts")(joint, float(joint.sum()), totals, network.total).tolist()
    return {
        key: _Found(network.terms[network.concept[group[0]]], score, group)
        for (key, group), score in zip(groups.items(), scores, strict=True)
    }


def _combine(scores: Sequence[float], rank: Rank) -> float:
    """The geometric mean, so that a concept must suit every term. NPMI is a logarithm already."""
    return float(np.mean(scores) if rank == "npmi" else np.exp(np.mean(np.log(scores))))


def _shared(db: Database, vertices: Sequence[Vertex], rank: Rank) -> list[tuple[str, float, list[list[int]]]]:
    """Each concept that all the subjects have, with its score and each subject's edges to it."""
    network = db.part(Network)
    stated = [_stated(db, vertex, rank) for vertex in vertices]
    if len(stated) == 1:
        return [(found.term, found.score, [found.edges]) for found in stated[0].values()]
    by_name = [
        {network.terms[network.concept[e]]: f for f in one.values() for e in f.edges} for one in stated
    ]
    shared = []
    for key, first in stated[0].items():
        matches = [one.get(key) or names.get(first.term) for one, names in zip(stated, by_name, strict=True)]
        if len(found := [match for match in matches if match]) == len(vertices):
            shared.append(
                (first.term, _combine([one.score for one in found], rank), [one.edges for one in found])
            )
    if shared:
        return shared
    # A poodle and a trout meet only further up.
    above = [reach(db, vertex) for vertex in vertices]
    met = set(above[0]).intersection(*above[1:])
    # The lowest meeting point says most, so each one below a concept counts against it.
    numbers = {term: network.find(term) for term in met}
    lower = Counter(
        t for term, n in numbers.items() for t in reach(db, Vertex(term, n, network.usual_entity(n)))
    )
    return [
        (t, _combine([one[t] for one in above], "typicality") * SETTINGS.higher ** lower[t], []) for t in met
    ]


def concepts(
    db: Database, texts: Sequence[str], top: int, rank: Rank, *, evidence: bool, infer: bool
) -> list[Concept]:
    check_positive("top", top)
    check_choice("rank", rank, RANKS)
    if not texts:
        raise UsageError("Give at least one term.")
    display = db.part(Lexicon).display
    vertices = list(dict.fromkeys(require_vertex(db, text) for text in texts))
    lacking = [vertex for vertex in vertices if not len(edges_of(db, vertex))]
    if lacking and infer:
        from kgstore.query.taxonomy.inference import inferred_concepts

        guesses = [
            inferred_concepts(db, vertex) if vertex in lacking else reach(db, vertex) for vertex in vertices
        ]
        scores = {
            term: _combine([one[term] for one in guesses], "typicality")
            for term in set(guesses[0]).intersection(*guesses[1:])
        }
        ranked = sorted(scores, key=lambda term: (-scores[term], term))[:top]
        return [Concept(display(term), scores[term], "term", term, inferred=True) for term in ranked]
    best = sorted(_shared(db, vertices, rank), key=lambda found: (-found[1], found[0]))[:top]
    reasons: list[tuple[Evidence, ...]] = [() for _ in best]
    for position, vertex in enumerate(vertices if evidence and best and best[0][2] else ()):
        found = evidence_for(db, vertex.term, [edges[position] for _, _, edges in best])
        reasons = [old + new for old, new in zip(reasons, found, strict=True)]
    return [
        Concept(display(term), score, "term", term, evidence=why)
        for (term, score, _), why in zip(best, reasons, strict=True)
    ]
