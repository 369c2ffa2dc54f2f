"""Why the store holds an edge."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgstore.query.lexicon import Lexicon
from kgstore.query.taxonomy.network import Network
from kgstore.store.database import Database
from kgstore.store.quoting import literal
from kgstore.store.statements import ABOUT_AN_ENTITY


@dataclass(frozen=True, slots=True)
class Evidence:
    """One source's support for an IsA edge."""

    source: str
    """`text`, `wordnet`, `records`, `corrections`, or the name of an imported file."""
    pattern: str
    """How the edge was found, such as `definition` or `such as`."""
    count: float
    """The source's raw count, before weighting."""
    example: str | None
    """A sentence or phrase that states the edge, if the store has one."""


def evidence_for(db: Database, term: str, groups: Sequence[Sequence[int]]) -> list[tuple[Evidence, ...]]:
    """For each group of a term's edges, its evidence by source and pattern, the most frequent first."""
    network, lexicon = db.part(Network), db.part(Lexicon)
    named = {int(network.entity[edge]) for group in groups for edge in group}
    named |= {entity for entity, _, _ in lexicon.meanings(term)}
    rows = db.rows(
        f"""SELECT instance, concept, instance_entity_id, source, pattern, count, example FROM kg_evidence
            WHERE instance = {literal(term)} OR (instance_entity_id IN ({", ".join(map(str, [-1, *named]))})
                AND pattern IN {ABOUT_AN_ENTITY})
            ORDER BY count DESC, instance <> {literal(term)}, example, concept"""
    )
    found = []
    for group in groups:
        concepts = {network.terms[network.concept[edge]] for edge in group}
        endings = tuple(f" {concept}" for concept in concepts)
        # An inherited edge rests on the pointer that leads to it.
        inheriting = {int(network.entity[edge]) for edge in group if network.wordnet[edge] > 0}
        merged: dict[tuple[str, str], Evidence] = {}
        for instance, concept, entity, source, pattern, count, example in rows:
            states = concept in concepts or (source == "text" and concept.endswith(endings))
            if source == "wordnet" and (states or entity in inheriting):
                steps = [instance, concept, *([] if states else ["…", min(concepts)])]
                pattern, example = "parent" if states else "ancestor", " → ".join(steps)
            elif not states:
                continue
            old = merged.get((source, pattern))
            total = count + old.count if old and source != "wordnet" else count
            merged[source, pattern] = Evidence(source, pattern, total, old.example if old else example)
        if ("wordnet", "parent") in merged:
            merged.pop(("wordnet", "ancestor"), None)
        found.append(tuple(sorted(merged.values(), key=lambda one: (-one.count, one.source, one.pattern))))
    return found
