"""Every written form that can be a segment or part of one, and what it can mean."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from kgstore.model.catalogue import CATEGORY
from kgstore.query.understand import inventory_sql as queries
from kgstore.query.understand.directions import ROWS
from kgstore.store.arrays import Folder, SharedRows, Strings
from kgstore.store.database import Database, Part, texts_of
from kgstore.text.matcher import PhraseMatcher
from kgstore.text.plurals import plurals, singulars
from kgstore.text.tokens import normalize
from kgstore.text.wordlists import FUNCTION_WORDS

_FLAG = {name: 1 << bit for bit, name in enumerate(queries.FORM_FLAGS)}
TERM, PLAIN, VERB, PROPER = _FLAG["term"], _FLAG["plain"], _FLAG["verb"], _FLAG["proper"]
TYPED, OWN, DISCOVERED, INFLECTED = _FLAG["typed"], _FLAG["own"], _FLAG["discovered"], _FLAG["inflected"]
LISTED, WORK, OFTEN_NAME = _FLAG["listed"], _FLAG["work"], _FLAG["often name"]

# The position of each named column in `Inventory.keys` and `Inventory.traits`.
KEY = {name: column for column, name in enumerate(queries.CANDIDATE_KEYS)}
TRAIT = {name: column for column, name in enumerate(queries.CANDIDATE_TRAITS)}


class Candidate(NamedTuple):
    """One thing that a form can mean. A field is empty where it has none."""

    kind: str
    term: str = ""
    concept: str = ""
    sense: str = ""
    entity: str = ""
    name: str = ""
    external_id: str = ""


class Form(NamedTuple):
    low: int  # its candidates; candidate 0 stands for a word that is not known
    high: int
    word: int  # its row of `word_features`
    vector: int
    mentions: int
    together: int  # how often its words stand side by side
    capitalised: int
    queries: int
    flags: int


UNKNOWN = Form(0, 1, 0, 0, 0, 0, 0, 0, 0)
_UNPACKED = 1 << 15
_UNSEEN_WORD = {"bias": 1.0, "unseen": 1.0, "capitalised": 0.7, "no term": 1.0}


def _selected(columns: Mapping[str, str], rows: str) -> str:
    return f"SELECT {', '.join(columns.values())} FROM {rows} ORDER BY number"


def _fill(sql: duckdb.DuckDBPyConnection, query: str, target: NDArray[Any], rows: NDArray[Any]) -> None:
    done = 0
    for batch in sql.execute(query).to_arrow_reader(1 << 16):
        columns = [column.to_numpy(zero_copy_only=False).astype(target.dtype) for column in batch.columns]
        target[rows[done : done + len(batch)]] = np.stack(columns, axis=1)
        done += len(batch)


def _register(
    sql: duckdb.DuckDBPyConnection, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    import pyarrow as pa

    texts = {column: pa.array([row[n] for row in rows], pa.string()) for n, column in enumerate(columns)}
    sql.register(name, pa.table(texts))


def _other_numbers(sql: duckdb.DuckDBPyConnection) -> None:
    """Plurals of common nouns and short names, and singulars of the user's categories (`Running Shoes`)."""
    countable = """SELECT term FROM meaning WHERE regexp_matches(term, '[a-z]{2}$')
                   AND (NOT proper OR term NOT LIKE '% %' OR (own AND term NOT LIKE '% % % %')) GROUP BY term"""
    _register(
        sql,
        "plurals",
        ["form", "term"],
        [(many, term) for term in texts_of(sql, countable) for many in plurals(term)],
    )
    own = texts_of(sql, "SELECT DISTINCT term FROM meaning WHERE own AND term LIKE '%s'")
    _register(
        sql, "singulars", ["singular", "term"], [(one, term) for term in own for one in singulars(term)]
    )
    _register(sql, "function_word", ["word"], [(word,) for word in FUNCTION_WORDS])
    sql.execute(
        f"""CREATE TEMP TABLE plural_form AS
               SELECT *, term IN (SELECT term FROM meaning WHERE own OR NOT proper) AS common
               FROM plurals WHERE form <> term AND form NOT IN (FROM function_word)
                              AND term NOT IN (FROM function_word)
                              AND (common OR (form IN (SELECT word FROM kg_word)
                                              AND form NOT IN (SELECT term FROM meaning)));
           CREATE TEMP TABLE singular_form AS
               -- Of several spellings, those that are nouns; all of them if the store knows none.
               SELECT singular, term FROM (
                   SELECT *, string_split(singular, ' ')[-1] IN (SELECT word FROM kg_word WHERE noun > 0) AS is_noun
                   FROM singulars WHERE term IN (SELECT concept FROM kg_isa UNION SELECT term FROM meaning
                                                 WHERE starts_with(entity, '{CATEGORY}')))
               QUALIFY is_noun = bool_or(is_noun) OVER (PARTITION BY term)"""
    )


class Inventory(Part):
    matcher: PhraseMatcher
    _forms: SharedRows  # by its numbers
    word_features: SharedRows
    # By candidate:
    keys: NDArray[np.int64]
    traits: SharedRows
    _labels: Strings

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        with db.new_cursor() as sql:
            blocked = db.rows(
                "SELECT term FROM kg_correction WHERE action = 'block' AND kind IN ('edge', 'sense')"
            )
            _register(sql, "corrected", ["term"], [(normalize(term),) for (term,) in blocked])
            aliases = db.rows(
                "SELECT term, target FROM kg_correction WHERE action = 'add' AND kind = 'alias'"
            )
            _register(sql, "aliased", ["form", "term"], [tuple(map(normalize, row)) for row in aliases])
            for statement in queries.NO_CURATED_TABLES.split(";"):
                if not db.has_table(statement.split()[3]):
                    sql.execute(statement)
            sql.execute(f"{ROWS}; {queries.MEANINGS}")
            _other_numbers(sql)
            sql.execute(f"{queries.WORDS}; {queries.CANDIDATES}; {queries.FORMS}")
            counts = "SELECT (SELECT count(*) FROM candidate), (SELECT count(*) FROM word)"
            candidates, words = sql.execute(counts).fetchall()[0]
            rows = np.arange(1, candidates + 1)
            keys = folder.new_array("keys", (candidates + 1, len(KEY)), np.int64)
            _fill(sql, _selected(queries.CANDIDATE_KEYS, queries.CANDIDATE_ROWS), keys, rows)
            traits = folder.draft_array((candidates + 1, len(TRAIT)), np.float32)
            _fill(sql, _selected(queries.CANDIDATE_TRAITS, "candidate"), traits, rows)
            folder.save_strings("labels", _labels(sql))
            features = folder.draft_array((words + 1, len(queries.WORD_FEATURES)), np.float32)
            listed = ", ".join(f"({each})::REAL" for each in queries.WORD_FEATURES.values())
            _fill(sql, f"SELECT {listed} FROM word ORDER BY number", features, np.arange(1, words + 1))
            features[0] = [_UNSEEN_WORD.get(name, 0.0) for name in queries.WORD_FEATURES]
            matcher = PhraseMatcher.of(texts_of(sql, "SELECT form FROM form"))
            folder.save_trie("matcher", matcher.trie)
            slots = np.fromiter(
                map(matcher.number, texts_of(sql, "SELECT form FROM form")), np.int64, len(matcher)
            )
            forms = folder.draft_array((len(matcher), len(UNKNOWN)), np.int32)
            _fill(sql, f"SELECT {', '.join(Form._fields)} FROM form", forms, slots)
        for name, table in (("traits", traits), ("word_features", features), ("forms", forms)):
            folder.save_rows(name, table)

    def __init__(self, db: Database, folder: Folder) -> None:
        super().__init__(db, folder)
        # Queries use the same few thousand words again and again, and unpacking a row costs more than finding it.
        self.candidate = lru_cache(_UNPACKED)(self._candidate)
        self._form = lru_cache(_UNPACKED)(self._form_at)

    def _form_at(self, slot: int) -> Form:
        return Form._make(self._forms[slot].tolist())

    def forms_in(self, words: Sequence[str]) -> list[dict[int, Form]]:
        """For each word, the forms that start there, by their number of words."""
        found: list[dict[int, Form]] = []
        for matches in self.matcher.everywhere(words):
            found.append(forms := {})
            for key, number in matches:
                forms[key.count(" ")] = self._form(number)
        return found

    def form(self, phrase: str) -> Form:
        number = self.matcher.number(phrase)
        return UNKNOWN if number < 0 else self._form(number)

    def _candidate(self, row: int) -> Candidate:
        kind, term, concept, sense, entity, name, external_id = self._labels[row].split(queries.SEPARATOR)
        sense = term + sense if sense.startswith("/") else sense
        return Candidate(kind, term, concept, sense, entity, name or entity, external_id)


def _labels(sql: duckdb.DuckDBPyConnection) -> Iterator[str]:
    yield queries.SEPARATOR.join(Candidate("unknown"))
    yield from texts_of(sql, queries.labels(Candidate._fields))
