"""The instances of a concept, also of one that the store knows only by its words, such as `african animal`.

They are those of its head word and of the concepts that mean much the same (`automaker`), as far as each instance
has to do with the other words.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from kgstore.choices import Rank
from kgstore.errors import check_choice, check_positive
from kgstore.model.embeddings import Crx
from kgstore.model.entities import Entities
from kgstore.model.lexicon import Lexicon
from kgstore.model.network import NO_ENTITY, Network
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import best, chunks
from kgstore.numeric.vectors import VectorTable
from kgstore.query.taxonomy.members import KIND_OF, best_edges, by_head, concepts_of, edges_below, vector_of
from kgstore.query.taxonomy.vertices import RANKS, Vertex, edges_of, find_vertex, require_vertex, scorer
from kgstore.results import Scored
from kgstore.store.arrays import Folder, Strings
from kgstore.store.database import Database, Part
from kgstore.text.names import bare_title
from kgstore.text.plurals import singular
from kgstore.text.tokens import content_words


@dataclass(frozen=True)
class PhraseSettings:
    least_instances: int = 3  # of a concept that may stand in for the phrase
    concepts: int = 12
    nearness: float = 8.0  # a concept weighs its cosine with the phrase, to this power
    head: float = 0.3  # the least that the head word weighs, beside the nearest concept
    candidates: int = 300  # of each concept
    fame: float = 0.6  # the power of an edge's weight
    least_share: float = 0.01  # of the best instance's weight
    modifiers: float = 10.0  # log-odds for a cosine of one between an instance and the other words


PHRASES = PhraseSettings()


class ConceptVectors(Part):
    """The mean word vector of each concept that has some instances."""

    terms: Strings
    vectors: VectorTable

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        query = f"SELECT concept FROM kg_isa GROUP BY ALL HAVING count(*) >= {PHRASES.least_instances} ORDER BY ALL"
        terms, space = [term for (term,) in db.rows(query)], db.part(WordVectors)
        folder.save_strings("terms", terms)
        blocks = (space.texts([terms[row] for row in rows]) for rows in chunks(np.arange(len(terms))))
        folder.save_vectors("vectors", (len(terms), space.dimensions), blocks)


def _stand_ins(db: Database, text: str, heads: list[Vertex]) -> dict[Vertex, float]:
    network, known = db.part(Network), db.part(ConceptVectors)
    found = dict.fromkeys(heads, PHRASES.head)
    if db.part(WordVectors).has_encoder:  # the vectors of a store's own text only tell topics apart
        cosines = known.vectors @ db.part(WordVectors).texts([text])[0]
        # `car` is near `car brand`, and another kind of thing.
        modifiers = set(content_words(text)).difference(*(head.term.split() for head in heads))
        rows = best(cosines, 4 * PHRASES.concepts)
        kinds = db.part(WordVectors).texts([known.terms[row].rpartition(" ")[2] for row in rows])
        is_kind = (kinds @ db.part(WordVectors).texts([head.term for head in heads]).T).max(axis=1) >= (
            kinds @ db.part(WordVectors).texts([" ".join(sorted(modifiers))])[0]
        )
        rows = rows[is_kind & (cosines[rows] > 0)][: PHRASES.concepts]
        for row in rows:
            vertex = Vertex(known.terms[row], network.find(known.terms[row]))
            found[vertex] = max(
                found.get(vertex, 0), float(cosines[row] / cosines[rows[0]]) ** PHRASES.nearness
            )
    return found


def described_edges(db: Database, text: str) -> dict[int, float] | None:
    """An edge of each instance, with its weight. None if the store does not know every word of the phrase."""
    network, space = db.part(Network), db.part(Crx)
    phrase = KIND_OF.sub("", text.strip())
    heads = [vertex for vertex, _ in concepts_of(db, text)]
    if whole := find_vertex(db, text):  # a `tropical fruit` is a fruit, but a `hot dog` is no dog
        head = by_head(db, phrase.partition(" ")[2])
        is_kind = db.part(Lexicon).display(whole.term).islower()
        heads = [head] if is_kind and head and head.number in network.concept[edges_of(db, whole)] else []
    said = content_words(phrase)
    if not heads or any(db.part(WordVectors).rows.get(word) < 0 for word in said):
        return None
    named = {word for head in heads for word in head.term.split()}
    modifiers = [word for word in said if word not in named and not singular(word, named)]
    direction = space.text(modifiers) if modifiers else None
    weights: dict[tuple[int, int], float] = defaultdict(float)
    edge_of: dict[tuple[int, int], int] = {}
    for concept, fit in (_stand_ins(db, phrase, heads) if modifiers else dict.fromkeys(heads, 1.0)).items():
        for edge, weight in best_edges(network, *edges_below(db, concept), PHRASES.candidates):
            instance = int(network.instance[edge]), int(network.entity[edge])
            weights[instance] += fit * weight**PHRASES.fame
            edge_of.setdefault(instance, edge)
    found = {}
    for (number, entity), weight in weights.items():
        term = network.terms[number]
        vector = None if direction is None else vector_of(db, space, Vertex(term, number, entity))
        cosine = 0.0 if vector is None or direction is None else float(vector @ direction)
        if term not in said and not (whole and term == whole.term):
            found[edge_of[number, entity]] = weight * float(np.exp(PHRASES.modifiers * cosine))
    least = PHRASES.least_share * max(found.values(), default=0)
    return {edge: weight for edge, weight in found.items() if weight >= least}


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
