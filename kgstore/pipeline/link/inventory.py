"""For each form in the dictionary, what it can mean."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

from kgstore.pipeline.link.dictionary import Dictionary, column, save_dictionary
from kgstore.pipeline.link.settings import SETTINGS
from kgstore.store.arrays import Folder, row_starts
from kgstore.text.tokens import stems

_FORMS = f"""
    CREATE TABLE form AS
    WITH term AS (
        SELECT term, bool_or(is_named AND NOT proper) AS has_text, bool_or(is_field) AS is_field
        FROM meaning GROUP BY term
        UNION ALL SELECT term, true, false FROM discovered ANTI JOIN meaning USING (term)
    ), forms AS (
        SELECT form, coalesce(p.term, form) AS common_term
        FROM (SELECT term AS form FROM term UNION SELECT form FROM plural_form SEMI JOIN term USING (term))
        LEFT JOIN (FROM plural_form SEMI JOIN term USING (term)) p USING (form)
        WHERE regexp_matches(form, '\\pL') AND length(form) > 1
    )
    SELECT row_number() OVER (ORDER BY form) - 1 AS number, form, common_term,
           common_term IN (FROM discovered) AS is_discovered, coalesce(is_field, false) AS is_field,
           -- `won` is a noun in the dictionary, but one that is never seen cannot be this frequent.
           coalesce(one.noun < {SETTINGS.noun_share} * (one.noun + one.verb + one.modifier)
                    OR (one.noun < 1 AND NOT has_text AND one.lower > (SELECT sum(count) FROM word) / 20000), false)
               OR coalesce(one.noun < 2 AND regexp_matches(form, '(ing|ed)$')
                           AND one.stem IN (SELECT stem FROM word WHERE verb > 5), false)
               OR coalesce(one.upper > one.lower
                           AND one.modifier > {SETTINGS.modifier_share} * (one.noun + one.modifier), false)
               AS is_doubtful,
           coalesce(spelled.upper > 4 * spelled.lower, false) AS is_name
    FROM forms LEFT JOIN term ON term = common_term
    LEFT JOIN word one ON one.word = common_term
    LEFT JOIN word spelled ON spelled.word = string_split(form, ' ')[-1]
"""
_CHOICES = """
    SELECT number, entity_id, prior, proper, is_own, is_short FROM (
        SELECT number, meaning.* FROM form JOIN meaning ON term = form WHERE proper OR common_term = form
        UNION ALL
        SELECT number, meaning.* FROM form JOIN meaning ON term = common_term
        WHERE common_term <> form AND (NOT proper OR is_own))
    ORDER BY number, prior DESC, entity_id
"""
_CHOICE_COLUMNS = ("entity_id", "prior", "proper", "is_own", "is_short")
_NONE: frozenset[str] = frozenset()
_MOST_UNPACKED = 120_000  # entries, about 200 MB with their signatures
_FORM_COLUMNS = ("is_discovered", "is_doubtful", "is_name", "is_field")


def save_inventory(path: Path, sql: duckdb.DuckDBPyConnection) -> Folder:
    sql.execute(_FORMS)
    folder = save_dictionary(path, sql, "form")
    folder.save_strings("common_terms", column(sql, "SELECT common_term FROM form ORDER BY number"))
    folder.save_strings("signatures", column(sql, "SELECT coalesce(signature, '') FROM entity ORDER BY id"))
    flags = sql.execute(f"SELECT {', '.join(_FORM_COLUMNS)} FROM form ORDER BY number").fetchnumpy()
    choices = sql.execute(_CHOICES).fetchnumpy()
    folder.save_array("starts", row_starts(np.asarray(choices["number"]), len(flags["is_name"])))
    for name, values in (flags | choices).items():
        folder.save_array(name, np.asarray(values))
    sql.execute("DROP TABLE form")
    return folder


class Choice(NamedTuple):
    entity: int
    prior: float
    is_short: bool


class Reading(NamedTuple):
    """The meanings of a form in one case, the likeliest first."""

    term: str
    choices: list[Choice]
    entities: frozenset[int]
    is_clear: bool
    stems: frozenset[str]  # of the term itself, which says nothing about its meaning
    likely: Sequence[Choice] = ()


class Entry(NamedTuple):
    lower: Reading | None
    upper: Reading | None
    opening: Reading | None  # at the start of a sentence, where the capital tells nothing
    is_doubtful: bool  # a word that is more often not a noun
    is_field: bool  # a name or a new term of the user's documents


def _reading(term: str, choices: list[Choice]) -> Reading:
    total = sum(choice.prior for choice in choices)
    is_clear = bool(choices) and choices[0].prior >= SETTINGS.clear_prior * total and not choices[0].is_short
    entities = frozenset(choice.entity for choice in choices)
    if is_clear:
        return Reading(term, choices, entities, True, _NONE)
    # A meaning a hundred times rarer than the first is not worth the look at the context.
    likely = [choice for choice in choices if choice.prior >= SETTINGS.rarest * choices[0].prior]
    return Reading(
        term, choices, entities, False, frozenset(stems(term.split())), likely[: SETTINGS.candidates]
    )


class LinkInventory(dict[int, Entry]):
    """Entries by form number, each unpacked from the shared files when first met."""

    def __init__(self, path: Path) -> None:
        self.dictionary = Dictionary(path)
        folder = self.dictionary.folder
        self._forms, self._common_terms = folder.strings("forms"), folder.strings("common_terms")
        self._signatures = folder.strings("signatures")
        self._unpacked: dict[int, tuple[str, ...]] = {}
        self._starts = folder.array("starts").data
        self._choices = [folder.array(name) for name in _CHOICE_COLUMNS]
        self._flags = [folder.array(name).data for name in _FORM_COLUMNS]

    def signature(self, entity: int) -> tuple[str, ...]:
        if (found := self._unpacked.get(entity)) is None:
            found = self._unpacked[entity] = tuple(map(sys.intern, self._signatures[entity].split()))
        return found

    def __missing__(self, number: int) -> Entry:
        if len(self) >= _MOST_UNPACKED:
            self.clear()
            self._unpacked.clear()
        span = slice(self._starts[number], self._starts[number + 1])
        common, proper = [], []
        for entity, prior, is_proper, is_own, is_short in zip(
            *(c[span].tolist() for c in self._choices), strict=True
        ):
            # The user's own names count however they are written.
            if is_proper or is_own:
                proper.append(Choice(entity, prior, is_short))
            if not is_proper or is_own:
                common.append(Choice(entity, prior, is_short))
        is_discovered, is_doubtful, is_name, is_field = (flags[number] for flags in self._flags)
        as_common = _reading(self._common_terms[number], common) if common or is_discovered else None
        as_proper = _reading(self._forms[number], proper) if proper else None
        self[number] = entry = Entry(
            lower=as_common or (as_proper if is_name else None),
            upper=as_proper or as_common,
            opening=(as_proper or as_common) if is_name else as_common,
            is_doubtful=bool(is_doubtful),
            is_field=bool(is_field),
        )
        return entry
