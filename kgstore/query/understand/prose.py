"""Reads a text a sentence at a time, for `disambiguate`, `chunk`, `mentions` and the view of mentions alike."""

from collections.abc import Sequence
from typing import NamedTuple

from kgstore.query.understand.beam import Path, best_paths
from kgstore.query.understand.intent import IntentReader
from kgstore.query.understand.inventory import Form
from kgstore.query.understand.lattice import Lattice, Passage, lattice_of
from kgstore.query.understand.methods import SETTINGS, SenseModel
from kgstore.query.understand.scorer import Scores, SenseScorer
from kgstore.store.database import Database


class Scoring(NamedTuple):
    lattice: Lattice
    scores: Scores
    path: Path


class ProseReader:
    """For one text, whose names it remembers."""

    def __init__(self, db: Database, model: SenseModel) -> None:
        self.model, self.scorer, self._intents = model, db.once(SenseScorer), db.once(IntentReader)
        self.named: set[int] = set()

    def lattice(
        self,
        passage: Passage,
        fixed: Sequence[tuple[int, int]] = (),
        asides: Sequence[tuple[int, int, Form]] = (),
    ) -> Lattice:
        return lattice_of(passage, self._intents.of_prose(passage), fixed, asides)

    def read(self, lattice: Lattice) -> Scoring:
        scores = self.scorer.scores(lattice, self.model, self.named)
        (path,) = best_paths(
            lattice.extents[: lattice.searched], scores.unary, scores.pair, SETTINGS.prose_beam
        )
        self.named.update([scores.names[each] for each in path.candidates if scores.names[each]])
        return Scoring(lattice, scores, path)
