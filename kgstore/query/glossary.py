"""The terms of the user's documents, each with its other names, its concept and a sentence that shows it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import NamedTuple

from kgstore.errors import StoreError, check_positive
from kgstore.store.database import Database
from kgstore.store.sql import WHOLE_TEXT
from kgstore.text.plurals import plurals
from kgstore.text.sentence import sentences
from kgstore.text.tokens import normalize

_KEYNESS = 3.0  # the log of how much commoner than elsewhere in the store an everyday word must be
_SURE_KEYNESS = 6.0  # from here on, only the number of documents ranks a term
_LEAST_DOCUMENTS = 3  # for an everyday word
_LEAST_BACKGROUND = 10_000  # mentions; a store with little else to compare with takes any word for rare
_TRIED = 12  # documents in which a term's sentence is looked for
_SENTENCE = (40, 240)  # the characters of a sentence that reads well in a table
_MARKUP = re.compile(r"\*\*|\]\(|[`<|]")


@dataclass(frozen=True)
class Term:
    """A term of the glossary."""

    name: str
    """The term as it is shown, or as you have named it."""
    synonyms: tuple[str, ...]
    """Its other names, such as an abbreviation."""
    concept: str | None
    """What it is a kind of in these documents, if that is known."""
    documents: int
    """How many documents mention it, by any of its names."""
    example: str | None
    """A sentence of the documents that shows it."""
    term: str
    """The normalised term, by which the SQL views have it."""


class _Use(NamedTuple):
    """How the documents use one term."""

    term: str
    display: str
    texts: list[int]
    keyness: float = 0.0
    entity: int | None = None  # what it mostly names, if other names of that are its synonyms
    is_listed: bool = True  # by the build as a term of the field, or by the user's files
    concept: str | None = None
    is_noun: bool = True  # one word in lower case, which is seldom a verb or an adjective


_USES = f"""
    WITH used AS MATERIALIZED (
        SELECT term, count(*) AS mentions, list(DISTINCT text_id) AS texts
        FROM kg_mention WHERE text_id IN (SELECT entity_id FROM kg_text) GROUP BY term
    ), usual AS (
        SELECT term, arg_max(entity_id, (n, -entity_id)) AS entity_id,
               arg_max_null(sense_id, (n, coalesce(-sense_id, 0))) AS sense_id
        FROM (SELECT term, entity_id, sense_id, count(*) AS n FROM kg_mention GROUP BY ALL) GROUP BY term
    ), own AS (
        SELECT term, entity_id, sum(count) AS uses FROM kg_alias WHERE source IN ('field', 'record', 'user')
        GROUP BY ALL
    ), total AS (
        SELECT sum(mentions) AS here, greatest((SELECT sum(count) FROM kg_term) - here, {_LEAST_BACKGROUND}) AS other
        FROM used
    )
    SELECT term, t.display, texts, ln(mentions / here * other / (greatest(t.count - mentions, 0) + 1)),
           -- A corrected sense may have no entity, and its names still belong together.
           if(usual.entity_id IS NULL, likeliest, own.entity_id),
           term IN (SELECT term FROM own
                    UNION SELECT unnest([instance, concept]) FROM kg_isa WHERE trusted), c.display,
           t.display = lower(t.display) AND NOT regexp_matches(term, ' |ing$')
               AND term NOT IN (SELECT word FROM kg_word WHERE noun < 2 * (verb + modifier))
    FROM used JOIN kg_term t USING (term) JOIN usual USING (term) LEFT JOIN own USING (term, entity_id)
    LEFT JOIN (SELECT term, arg_max(entity_id, (uses, -entity_id)) AS likeliest FROM own GROUP BY term) USING (term)
    LEFT JOIN (SELECT id AS likeliest, true AS is_new FROM kg_entity WHERE kind = 'field') USING (likeliest)
    -- An everyday sense says nothing of a word that the field uses in its own way.
    LEFT JOIN (SELECT id, concept FROM kg_sense) s
        ON s.id = if(is_new AND own.entity_id IS NULL AND usual.entity_id IS NOT NULL, NULL, sense_id)
    LEFT JOIN (SELECT term AS concept, display FROM kg_term) c USING (concept), total ORDER BY term
"""
# The other names of what is mentioned, such as the synonyms in the user's ontology.
_UNUSED = """
    SELECT term, min(display), min(entity_id) FROM kg_alias SEMI JOIN kg_mention USING (entity_id)
    WHERE source IN ('field', 'record') AND term NOT IN (SELECT term FROM kg_mention) GROUP BY term ORDER BY term
"""
_CORRECTED = """
    SELECT instance, arg_max(display, (weight, concept))
    FROM kg_isa SEMI JOIN (FROM kg_evidence WHERE source = 'corrections') USING (instance, concept)
    JOIN kg_term ON term = concept GROUP BY instance
"""


class _Rules:
    """The user's corrections, by normalised term."""

    def __init__(self, db: Database) -> None:
        self.concepts: dict[str, str] = dict(db.rows(_CORRECTED))
        self.names: dict[str, str] = {}
        self.dropped: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.apart: set[frozenset[str]] = set()
        self.typed: dict[str, str] = {}
        # An alias's target may be an entity's key, which stands for that entity's name.
        for action, kind, typed, target in db.rows(
            """SELECT lower(trim(action)), lower(trim(c.kind)), term,
                      if(lower(trim(c.kind)) = 'alias', coalesce(e.name, target), target)
               FROM kg_correction c
               LEFT JOIN (FROM kg_entity_key ANTI JOIN kg_term ON key = display) k ON k.key = target
               LEFT JOIN kg_entity e ON e.id = entity_id ORDER BY ALL"""
        ):
            term = normalize(typed)
            match action, kind:
                case "add", "term":
                    self.names[term] = target
                case "block", "term":
                    self.dropped.add(term)
                case "add", "alias":
                    self.aliases[term], self.typed[term] = normalize(target), typed
                    self.typed.setdefault(normalize(target), target)
                case "block", "alias":
                    self.apart.add(frozenset((term, normalize(target))))


@dataclass
class _Entry:
    """The names of one thing. The first is the one that the entry stands under."""

    uses: list[_Use]
    texts: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.texts = {text for use in self.uses for text in use.texts}

    def rank(self) -> tuple[float, str]:
        """First come the terms that many documents use, and that the rest of the store seldom does."""
        keyness = max(use.keyness for use in self.uses)
        return -round(math.log1p(len(self.texts)) * min(max(keyness, 1), _SURE_KEYNESS), 6), self.uses[0].term


def _groups(uses: dict[str, _Use], rules: _Rules) -> list[list[_Use]]:
    """Terms that name one entity are one group, and the user's aliases join and part them."""

    def order(use: _Use) -> tuple[object, ...]:
        is_ruled = use.term in rules.names or use.term in rules.dropped
        is_minor = use.term in many, use.display.isupper() or not use.texts
        return use.term in rules.aliases, not is_ruled, use.term not in targets, is_minor, -len(use.texts)

    many = {
        form
        for use in uses.values()
        for form in plurals(use.term)
        if form in uses and uses[form].entity == use.entity is not None
    }
    targets = set(rules.aliases.values()).union(*rules.apart)
    by_entity: dict[object, list[list[_Use]]] = defaultdict(list)
    for use in sorted(uses.values(), key=order):
        groups = by_entity[use.term if use.entity is None else use.entity]
        fitting = (g for g in groups if not any(frozenset((use.term, u.term)) in rules.apart for u in g))
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(use)
    home = {use.term: group for groups in by_entity.values() for group in groups for use in group}
    for alias, target in rules.aliases.items():
        if alias in home and target in home and home[alias] is not home[target]:
            moved = home[alias]
            home[target] += moved
            home.update((use.term, home[target]) for use in moved)
    return [group for term, group in home.items() if group[0].term == term]


def _belongs(entry: _Entry, rules: _Rules) -> bool:
    if entry.uses[0].term in rules.dropped:
        return False
    if any(use.term in rules.names for use in entry.uses):
        return True
    # The build would have learned a name that three documents use, so this `RB` is only the end of a file's name.
    return any(
        use.texts
        and (
            use.is_listed or (use.is_noun and use.keyness >= _KEYNESS and len(use.texts) >= _LEAST_DOCUMENTS)
        )
        for use in entry.uses
    )


def _sentences_with(written: str, text: str) -> Iterator[str]:
    """Those of the first paragraph that has these words."""
    pattern = re.compile(r"(?<!\w)" + r"\W+".join(map(re.escape, written.split())) + r"(?!\w)", re.IGNORECASE)
    if found := pattern.search(text):
        start = text.rfind("\n", 0, found.start()) + 1
        for _, sentence in sentences(text[start:].partition("\n")[0]):
            if place := pattern.search(sentence):
                skipped = sentence.find(" ", place.start() - _SENTENCE[1] // 2, place.start()) + 1
                is_late = len(sentence) > _SENTENCE[1] and place.start() > _SENTENCE[1] // 2
                shown = "…" + sentence[skipped:] if is_late else sentence
                yield shorten(shown, _SENTENCE[1], placeholder="…", break_on_hyphens=False)


def _aptness(sentence: str, concept: str | None) -> tuple[bool, bool, bool, int]:
    """A whole sentence of prose is best, and then one that also says what the term is."""
    is_prose = sum(letter.isalpha() or letter == " " for letter in sentence) > 0.85 * len(sentence)
    is_prose = is_prose and not _MARKUP.search(sentence)
    is_whole = sentence[0].isupper() and sentence.endswith(".") and len(sentence) >= _SENTENCE[0]
    has_concept = concept is not None and f" {concept.lower()}" in sentence.lower()
    return is_prose, is_whole, has_concept, -abs(len(sentence) - 100)


def _examples(db: Database, entries: Sequence[_Entry], concepts: Sequence[str | None]) -> list[str | None]:
    tried = [
        [(use, text) for use in entry.uses for text in sorted(use.texts)[:_TRIED]][:_TRIED]
        for entry in entries
    ]
    numbers = sorted({text for pairs in tried for _, text in pairs})
    chosen = "IN (SELECT unnest(?::INTEGER[]))"
    rows = db.rows(
        f"""SELECT entity_id, coalesce(message, text), coalesce(title, ''), {WHOLE_TEXT}
            FROM kg_text WHERE entity_id {chosen}""",
        [numbers],
    )
    texts = {number: parts for number, *parts in rows}
    spans = db.rows(
        f"""SELECT term, text_id, min([start, "end"]) FROM kg_mention WHERE text_id {chosen} GROUP BY ALL""",
        [numbers],
    )
    written = {(term, text): texts[text][2][start:end] for term, text, (start, end) in spans}
    examples = []
    for pairs, concept in zip(tried, concepts, strict=True):
        found = [
            (_aptness(sentence, concept), sentence)
            for use, text in pairs
            for part in texts[text][:2]
            for sentence in _sentences_with(written.get((use.term, text), use.display), part)
        ]
        examples.append(max(found)[1] if found else None)
    return examples


def _concept(entry: _Entry, rules: _Rules) -> str | None:
    terms = [use.term for use in entry.uses]
    given = (*map(rules.concepts.get, terms), *(use.concept for use in entry.uses))
    return next((concept for concept in given if concept and normalize(concept) not in terms), None)


def glossary(db: Database, top: int) -> list[Term]:
    check_positive("top", top)
    if not db.has_table("kg_text") or not db.value("SELECT count(*) FROM kg_text"):
        raise StoreError(
            f"{db.path} holds no documents of yours, so it has no glossary. "
            "Build a store of them with: kgstore build DOCUMENTS --base starter --store NEW"
        )
    rules = _Rules(db)
    uses = {term: _Use(term, name, []) for term, name in (rules.typed | rules.names).items() if term}
    uses |= {term: _Use(term, name, [], entity=entity) for term, name, entity in db.rows(_UNUSED)}
    uses |= {row[0]: _Use(*row) for row in db.rows(_USES)}
    entries = [entry for entry in map(_Entry, _groups(uses, rules)) if _belongs(entry, rules)]
    entries.sort(key=_Entry.rank)
    # The terms that the user added or named are in any glossary that has room for them.
    kept = sorted(entries, key=lambda entry: not any(use.term in rules.names for use in entry.uses))[:top]
    entries = sorted(kept, key=_Entry.rank)
    concepts = [_concept(entry, rules) for entry in entries]
    terms = []
    for entry, concept, example in zip(entries, concepts, _examples(db, entries, concepts), strict=True):
        first = entry.uses[0]
        name = next((rules.names[use.term] for use in entry.uses if use.term in rules.names), first.display)
        many = {form for use in entry.uses for form in plurals(use.term)}
        named = (use for use in entry.uses if use.term not in many or use.term in rules.aliases)
        others = (rules.typed[u.term] if u.term in rules.aliases else u.display for u in named)
        synonyms = tuple(other for other in others if normalize(other) != normalize(name))
        terms.append(Term(name, synonyms, concept, len(entry.texts), example, first.term))
    return terms


def parents(terms: Sequence[Term]) -> list[int | None]:
    """For each term, the position of the term that is its concept, if the glossary has that. There is no cycle."""
    named = {normalize(name): place for place, term in enumerate(terms) for name in term.synonyms}
    named |= {name: place for place, term in enumerate(terms) for name in (normalize(term.name), term.term)}
    above: list[int | None] = [None] * len(terms)
    for place, term in enumerate(terms):
        parent = reached = named.get(normalize(term.concept)) if term.concept else None
        while reached is not None and reached != place:
            reached = above[reached]
        above[place] = parent if reached is None else None
    return above
