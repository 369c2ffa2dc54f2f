"""From what a user types to a term, and from a term to its entities."""

import unicodedata
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgstore.errors import UnknownTermError
from kgstore.model.entities import Entities
from kgstore.numeric.linalg import Floats, Ints
from kgstore.paths import is_starter
from kgstore.results import Scored
from kgstore.store.arrays import Folder, Index, Strings, row_starts
from kgstore.store.database import Database, Part
from kgstore.text.names import split_title, usual_wording
from kgstore.text.plurals import singular
from kgstore.text.spelling import LONGEST, close_matches, one_edit_away
from kgstore.text.tokens import normalize

_NUMBERED = "(SELECT row_number() OVER (ORDER BY term) - 1 AS row, term FROM kg_term)"
_STARTER_HINT = (
    "This is the starter store, which is small. "
    "Build a larger one with: kgstore build --wikipedia simple --store wiki.duckdb"
)
_LETTERS = "abcdefghijklmnopqrstuvwxyz "


class Meaning(NamedTuple):
    entity_id: int
    prior: float
    proper: bool


class Lexicon(Part):
    terms: Strings  # in alphabetical order
    rows: Index  # each term's place in that order
    forms: Index  # the row of the term that a plural or other spelling means
    _displays: Strings
    _counts: Ints
    _starts: Ints  # of each term's meanings in the next three
    _entity_id: Ints
    _prior: Floats
    _proper: NDArray[np.bool_]

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        folder.save_strings("terms", db.texts("SELECT term FROM kg_term ORDER BY term"))
        folder.save_index("rows", folder.strings("terms"))
        folder.save_strings("displays", db.texts("SELECT display FROM kg_term ORDER BY term"))
        counts = db.columns("SELECT count FROM kg_term ORDER BY term")["count"]
        folder.save_array("counts", counts)
        forms = f"FROM kg_form JOIN {_NUMBERED} USING (term) GROUP BY form ORDER BY form"
        rows = db.columns(f"SELECT min(row) AS row {forms}")["row"]
        folder.save_index("forms", db.texts(f"SELECT form {forms}"), rows)
        meanings = db.columns(
            f"""SELECT row, entity_id, prior::FLOAT AS prior, proper FROM kg_meaning JOIN {_NUMBERED} USING (term)
                ORDER BY row, kg_meaning.prior DESC, entity_id"""
        )
        folder.save_array("starts", row_starts(meanings.pop("row").astype(np.int64), len(counts)))
        for name, values in meanings.items():
            folder.save_array(name, values)

    def term(self, text: str) -> str | None:
        """The term that a text means: by its exact form, then folding case, then number."""
        typed = " ".join(unicodedata.normalize("NFC", text).split())
        folded = normalize(text)
        for form in (typed, folded):
            if (row := self.forms.get(form)) >= 0:
                return self.terms[row]
        return folded if folded in self.rows else singular(folded, self.rows)

    def require_term(self, text: str) -> str:
        term = self.term(text)
        if term is None:
            raise self.unknown(text)
        return term

    def unknown(self, text: str) -> UnknownTermError:
        return UnknownTermError(text, self.near(text), _STARTER_HINT if is_starter(self._db.path) else "")

    def near(self, text: str, top: int = 3) -> list[str]:
        """Known terms that are spelled much like the text, the likeliest first."""
        folded = normalize(text)
        if not 1 < len(folded) <= LONGEST:
            return []
        found = sorted(one_edit_away(folded, self.rows, _LETTERS), key=lambda t: (-self.count(t), t))
        if len(found) < top:
            kin = islice(self.rows.trie.iterkeys(folded[: max(2, len(folded) // 2)]), 5000)
            found += close_matches(folded, set(kin) - {folded}, top)
        return [self.display(term) for term in dict.fromkeys(found)][:top]

    def display(self, term: str) -> str:
        row = self.rows.get(term)
        return self._displays[row] if row >= 0 else term

    def count(self, term: str) -> int:
        row = self.rows.get(term)
        return int(self._counts[row]) if row >= 0 else 0

    def scored(self, term: str, score: float) -> Scored:
        return Scored(self.display(term), float(score), "term", term)

    def meanings(self, term: str) -> list[Meaning]:
        """The entities that a term can name, the likeliest first."""
        row = self.rows.get(term)
        if row < 0:
            return []
        span = slice(self._starts[row], self._starts[row + 1])
        return list(
            map(
                Meaning,
                self._entity_id[span].tolist(),
                self._prior[span].tolist(),
                self._proper[span].tolist(),
            )
        )

    def entity(self, text: str) -> int | None:
        """The entity that a text most likely means: a key or title, else a meaning of its term."""
        entities = self._db.part(Entities)
        if (found := entities.find(text.strip())) is not None:
            return found
        name, qualifier = split_title(text.strip())
        term = self.term(text) or (self.term(name) if qualifier else None)
        meanings = self.meanings(term) if term else []
        if qualifier and not self.term(text):
            # `Inception (film)`, where the store calls it `Inception`; but not `Inception (band)`.
            meanings = [meaning for meaning in meanings if self._is_a(meaning.entity_id, qualifier)]
        # A capital is evidence for a name. Lower case is none against one, since people type queries so.
        named = [meaning for meaning in meanings if meaning.proper] if text != text.lower() else []
        return (named or meanings)[0].entity_id if meanings else None

    def _is_a(self, entity: int, qualifier: str) -> bool:
        about = self._db.value(
            f"SELECT concat(key, ' ', description[:200]) FROM kg_entity WHERE id = {entity:d}"
        )
        return (
            normalize(usual_wording(qualifier)).rpartition(" ")[2] in normalize(usual_wording(about)).split()
        )
