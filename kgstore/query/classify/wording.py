"""What the store knows of each word of a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Floats, Ints
from kgstore.query.classify.background import Background, DistilledWords, TrainedWords, WordSpace
from kgstore.query.classify.scorer import Doubles
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.classify.topics import Topics
from kgstore.query.esa import Esa
from kgstore.store.database import Database
from kgstore.text.tokens import FUNCTION_WORDS, stems

NOT = "not"
_NEGATIONS = {word for word in FUNCTION_WORDS if word.endswith("n't")}
_NEGATIONS |= {word.replace("'", "") for word in _NEGATIONS} | {NOT, "no", "never", "cannot"}
_GRAMMAR = FUNCTION_WORDS | _NEGATIONS


class Wording(NamedTuple):
    """Each field has an entry for each word. A row of -1 means none, as for every function word."""

    words: Sequence[str]
    stems: Sequence[str]  # every negation has the stem `not`
    is_content: NDArray[np.bool_]
    stem_rows: Ints  # in the ESA index
    vector_rows: tuple[Ints, ...]  # in each of the reader's spaces
    idf: Doubles  # for function words and unknown ones too
    weight: Doubles  # how much it says about a topic; 0 if the store knows nothing of it

    def take(self, positions: Ints) -> "Wording":
        listed = positions.tolist()
        return Wording(
            [self.words[position] for position in listed],
            [self.stems[position] for position in listed],
            self.is_content[positions],
            self.stem_rows[positions],
            tuple(rows[positions] for rows in self.vector_rows),
            self.idf[positions],
            self.weight[positions],
        )


class Reader:
    def __init__(self, db: Database) -> None:
        self.esa, self.background = db.part(Esa), db.part(Background)
        self.topics = db.part(Topics)
        trained, distilled = db.part(TrainedWords), db.part(DistilledWords)
        self.spaces: tuple[WordSpace, ...] = (trained, distilled) if len(distilled.rows) else (trained,)

    def look_up(self, words: Sequence[str]) -> Wording:
        stemmed = stems(words)
        is_content = np.array([word not in _GRAMMAR for word in words], bool)
        stem_rows = np.where(is_content, self.esa.rows.many(stemmed), -1)
        indexed = stem_rows >= 0
        vector_rows = tuple(np.where(is_content, space.rows.many(words), -1) for space in self.spaces)
        for space, rows in zip(self.spaces, vector_rows, strict=True):
            borrows = indexed & (rows < 0)
            rows[borrows] = space.by_stem[stem_rows[borrows]]
        idf = np.where(is_content, np.log(2 + self.esa.size), SETTINGS.function_idf)
        idf[indexed] = self.esa.idf[stem_rows[indexed]]
        for position in np.flatnonzero(~is_content).tolist():
            if words[position] in _NEGATIONS:
                stemmed[position], idf[position] = NOT, SETTINGS.negation_idf
        is_known = np.logical_or.reduce([indexed, *(rows >= 0 for rows in vector_rows)])
        weight = is_known * self.weight(idf, stem_rows, vector_rows[0])
        return Wording(words, stemmed, is_content, stem_rows, vector_rows, idf, weight)

    def weight(self, idf: Doubles | Floats, stem_rows: Ints, trained_rows: Ints) -> Doubles:
        focus = self.spaces[0].focus[trained_rows].astype(np.float64) ** SETTINGS.focus_power
        return np.asarray(
            idf * focus * self.topics.focus[stem_rows].astype(np.float64) ** SETTINGS.topic_focus_power
        )

    def vectors(self, wording: Wording) -> list[Doubles]:
        """Words x dimensions: the topic vectors, and then those of each space.

        They are in double precision, in which the size of a batch cannot show in a score.
        """
        spaces: tuple[Topics | WordSpace, ...] = (self.topics, *self.spaces)
        pairs = zip(spaces, (wording.stem_rows, *wording.vector_rows), strict=True)
        return [space.vectors.take(rows, axis=0).astype(np.float64) for space, rows in pairs]
