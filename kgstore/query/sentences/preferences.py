"""How well a noun phrase fits a verb, a concept or another phrase: what `triples` and `coref` ask the store."""

from dataclasses import dataclass
from functools import lru_cache
from math import log1p

import numpy as np

from kgstore.query.understand.associations import Associations
from kgstore.query.understand.interpretation import Segment
from kgstore.query.understand.pairs import digest
from kgstore.store.database import Database
from kgstore.text.tokens import normalize


@dataclass(frozen=True)
class PreferenceSettings:
    seen: float = 0.5  # the weight of having seen the very term with the verb, beside its concepts' lift
    cached: int = 1 << 12  # verbs and senses, since each costs a SQL look-up


SETTINGS = PreferenceSettings()


class Preferences:
    """Answers from the store. Each score is 0 where it knows nothing, and about 3 where the fit is plain."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._associations = db.part(Associations)
        self._lifts = lru_cache(SETTINGS.cached)(self._read_lifts)
        self._concepts = lru_cache(SETTINGS.cached)(self._read_concepts)

    def _read_lifts(self, verb: str, role: str) -> dict[str, float]:
        query = "SELECT concept, lift FROM kg_verb_concept WHERE verb = ? AND role = ?"
        return dict(self.db.rows(query, [verb, role]))

    def _read_concepts(self, term: str, sense: str | None) -> dict[str, float]:
        senses = self.db.rows("SELECT id, key, prior FROM kg_sense WHERE term = ? ORDER BY id", [term])
        weights: dict[str, float] = {}
        for number, prior in [(number, 1.0) for number, key, _ in senses if key == sense] or [
            (number, prior) for number, _, prior in senses[:3]
        ]:
            for concept, weight in self.db.rows(
                "SELECT concept, weight FROM kg_sense_concept WHERE sense_id = ?", [number]
            ):
                weights[concept] = weights.get(concept, 0.0) + prior * weight
        return weights

    def concepts(self, phrase: Segment) -> dict[str, float]:
        """What a phrase is, each with a weight up to 1: those of its sense, or without one, of its term."""
        if phrase.term:
            return {**self._concepts(phrase.term, phrase.sense), phrase.term: 1.0}
        if phrase.concept:
            return {**self._concepts(head := normalize(phrase.concept), None), head: 1.0}
        return {}

    def seen(self, phrase: Segment, role: str, other: str) -> float:
        """Plain co-occurrence of the term, in any sense, with `other`."""
        key = digest("tc", phrase.term or "") ^ digest(role, other)
        return float(self._associations.get(np.array([key]))[0])

    def by_concept(self, phrase: Segment, role: str, verb: str) -> float:
        """Section 7.4: the lift that VR gives the phrase's concepts as this verb's subject or object."""
        lifts, concepts = self._lifts(verb, role), self.concepts(phrase)
        total = sum(concepts.values())
        return sum(weight * log1p(lifts.get(concept, 0)) for concept, weight in concepts.items()) / (
            total or 1
        )

    def argument(self, phrase: Segment, role: str, verb: str) -> float:
        return self.by_concept(phrase, role, verb) + SETTINGS.seen * self.seen(phrase, role, verb)

    def beside(self, phrase: Segment, role: str, other: str) -> float:
        """How much likelier `other` is near the phrase's sense, or else its concept, than anywhere."""
        concept = normalize(phrase.concept or "")
        rows = [digest("ir", phrase.entity or phrase.sense or ""), digest("cr", concept)]
        return float(self._associations.get(np.array(rows) ^ digest(role, other)).mean())
