"""How alike two things are by what they are: the overlap of their concepts."""

import numpy as np

from kgstore.query.esa import Bag, cosine
from kgstore.query.lexicon import Lexicon
from kgstore.query.resolve import Subject
from kgstore.store.arrays import Folder, row_starts
from kgstore.store.database import Database, Part

_SENSES = 4  # of a word; a rarer one is not what anybody means by it alone


class ConceptOverlap(Part):
    """Each sense as a bag of concepts, in which a rare concept weighs more than `thing`."""

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        senses = db.value("SELECT count(*) FROM kg_sense")
        terms = "(SELECT row_number() OVER (ORDER BY term) - 1 AS row, term FROM kg_term)"
        bags = db.columns(
            f"""WITH held AS (
                    SELECT sense_id, concept, max(weight) AS weight FROM (
                        SELECT sense_id, concept, weight FROM kg_sense_concept
                        UNION ALL SELECT id, term, 1 FROM kg_sense WHERE term IN (SELECT concept FROM kg_sense_concept))
                    GROUP BY ALL)
                SELECT sense_id, row::INT AS concept,
                       (sqrt(weight) * ln(1 + {senses} / count(*) OVER (PARTITION BY row)))::FLOAT AS weight
                FROM held JOIN {terms} ON term = held.concept ORDER BY sense_id, row"""
        )
        folder.save_array("starts", row_starts(bags["sense_id"], senses))
        folder.save_array("concepts", bags["concept"])
        folder.save_array("weights", bags["weight"])
        of_term = db.columns(
            f"SELECT row, id, prior FROM kg_sense JOIN {terms} USING (term) ORDER BY row, prior DESC, id"
        )
        folder.save_array("term_starts", row_starts(of_term["row"], db.value("SELECT count(*) FROM kg_term")))
        folder.save_array("term_senses", of_term["id"])
        folder.save_array("term_priors", of_term["prior"])
        of_entity = db.columns(
            "SELECT entity_id, arg_max(sense_id, (share, sense_id)) AS id FROM kg_sense_entity GROUP BY ALL"
        )
        entity_senses = np.full(db.value("SELECT count(*) FROM kg_entity"), -1, np.int32)
        entity_senses[of_entity["entity_id"]] = of_entity["id"]
        folder.save_array("entity_senses", entity_senses)

    def __init__(self, db: Database, folder: Folder) -> None:
        self._lexicon = db.part(Lexicon)
        self._starts, self._concepts, self._weights = map(folder.array, ("starts", "concepts", "weights"))
        self._term_starts, self._term_senses = folder.array("term_starts"), folder.array("term_senses")
        self._term_priors, self._entity_senses = folder.array("term_priors"), folder.array("entity_senses")

    def _senses(self, subject: Subject) -> list[tuple[int, float]]:
        if not subject.is_word and subject.entity is not None:
            sense = int(self._entity_senses[subject.entity])
            return [(sense, 1.0)] if sense >= 0 else []
        if subject.sense is not None:
            return [(subject.sense, 1.0)]
        if subject.term is None:
            return []
        row = self._lexicon.rows.get(subject.term)
        span = slice(self._term_starts[row], self._term_starts[row + 1])
        return list(zip(self._term_senses[span].tolist(), self._term_priors[span].tolist(), strict=True))[
            :_SENSES
        ]

    def _bag(self, sense: int) -> Bag:
        span = slice(self._starts[sense], self._starts[sense + 1])
        return Bag(self._concepts[span], self._weights[span])

    def overlap(self, a: Subject, b: Subject) -> float | None:
        """The cosine of the two closest senses, a little less for rare ones. None if either has no concept."""
        return max(
            (
                cosine(self._bag(one), self._bag(other)) * (prior * other_prior) ** 0.25
                for one, prior in self._senses(a)
                for other, other_prior in self._senses(b)
            ),
            default=None,
        )
