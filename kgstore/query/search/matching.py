"""From a query to what it asks for, and to the phrases of the documents that can stand for each of its words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats, Ints
from kgstore.query.search.passages import Occurrences, Passages
from kgstore.query.search.set_aside import SetAside
from kgstore.query.search.spaces import Spaces
from kgstore.store.arrays import Folder, Index, Strings, row_starts
from kgstore.store.database import Database, Part
from kgstore.text.names import is_code
from kgstore.text.plurals import plurals, singulars
from kgstore.text.spelling import LONGEST, one_edit_away, splits
from kgstore.text.tokens import stems, words
from kgstore.text.wordlists import FUNCTION_WORDS

_LEAST_PRIOR = 0.4
_NAMES = f"""
    SELECT term, entity_id AS family FROM (
        SELECT term, arg_max(entity_id, (prior, entity_id)) AS entity_id FROM kg_meaning
        WHERE prior >= {_LEAST_PRIOR} GROUP BY term)
    QUALIFY count(*) OVER (PARTITION BY entity_id) > 1"""


class Synonyms(Part):
    _terms: Strings
    _families: Index
    _starts: Ints

    @classmethod
    def applies(cls, db: Database) -> bool:
        return Passages.applies(db)

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        folder.save_strings("terms", db.texts(f"SELECT term FROM ({_NAMES}) ORDER BY family, term"))
        families = db.columns(f"SELECT family FROM ({_NAMES}) ORDER BY family")["family"].astype(np.int64)
        folder.save_index("families", folder.strings("terms"), families)
        folder.save_array("starts", row_starts(families, 0))

    def of(self, phrase: str) -> list[str]:
        """For a normalised phrase, which may be a plural."""
        for term in (phrase, *singulars(phrase)):
            if (family := self._families.get(term)) >= 0:
                names = (self._terms[row] for row in range(*self._starts[family : family + 2]))
                return [name for name in names if name != term]
        return []


def _added_kinds(db: Database) -> dict[str, list[str]]:
    """The terms that the user's corrections put right under each concept."""
    return dict(
        db.rows(
            """SELECT concept, list(DISTINCT instance ORDER BY instance)
               FROM (FROM kg_evidence WHERE source = 'corrections') SEMI JOIN kg_isa USING (instance, concept)
               GROUP BY concept"""
        )
    )


Phrase = tuple[str, ...]

SYNONYM = 0.8  # the strength of another name or spelling, where the word itself has 1
_KIND = 0.7  # of a term that the user says is a kind of what was asked for
SET_ASIDE = 0.25  # of the word in a quoted reply, a signature or a footer
_PAIR = 0.3  # the weight of two of the query's words in a row, where a word has 1
_NEAR = 0.35  # the cosine above which a word of like meaning counts for something
_LONGEST_NAME = 6  # words
_MENDED_LETTERS = range(5, 25)
_UNCOMMON = 5e-6  # the share of running text of a word that is no longer an everyday one
_KEYWORDS = 4  # at most; in a longer query, a rare word is as often beside the point
_RARE = 5  # documents
_ABBREVIATION = re.compile(
    r"([b-df-hj-np-tv-z]{2,}?[b-df-hj-np-rt-z])(s?)"
)  # the stemmer keeps their plurals
_MODEL_NUMBER = re.compile(r"\w{2,}\d")
_MODEL_SUFFIX = re.compile(r"[a-z][a-z\d]{0,7}")  # after a digit, it would be another number
_AROUND = ",;:!?()[]{}<>\"'`#“”"
# Unlike `high-speed`, `3.5` and `100mg`, which are words and amounts.
_IDENTIFIER = re.compile(r"[^\W\d_]\W?\d|\d{5}|\w_\w|[^\W\d]{2}\.[^\W\d]{2}|\d-\d+-\d")


class Match(NamedTuple):
    phrase: Phrase
    strength: float  # up to 1
    found: Occurrences


@dataclass
class QueryTerm:
    """A word of the query, or two in a row. A passage is credited with its best match for it."""

    phrase: Phrase
    weight: float
    idf: float
    matches: list[Match] = field(default_factory=list)


def _with_suffixes(index: Passages, phrase: Phrase) -> Iterator[Phrase]:
    """`M5799` as `M5799DWF`, with its parts as they are, joined or split."""
    joined = "".join(phrase)
    is_amount = joined.isdigit() and len(joined) < 4
    if is_amount or phrase[0] in FUNCTION_WORDS or not joined[-1].isdigit():
        return
    cuts = (cut for cut in range(1, min(len(joined), LONGEST)) if joined[:cut].isalpha())
    forms = [phrase, (joined,), *((joined[:cut], joined[cut:]) for cut in cuts)]
    for *series, number in dict.fromkeys(forms):
        if _MODEL_NUMBER.fullmatch(number) and all(word in index.word_rows for word in series):
            for word in sorted(index.word_rows.trie.keys(number)):
                if _MODEL_SUFFIX.fullmatch(word, len(number)):
                    yield (*series, word)


def _spellings(index: Passages, phrase: Phrase) -> Iterator[Phrase]:
    """`log in` as `login`, `PDFs` as `PDF`, and `DCD771` as `DCD-771` or `DCD771C2`."""
    yield from _with_suffixes(index, phrase)
    if len(phrase) > 1:
        if phrase[0] not in FUNCTION_WORDS and (joined := "".join(phrase)) in index.word_rows:
            yield (joined,)
        return
    (word,) = phrase
    if abbreviation := _ABBREVIATION.fullmatch(word):
        yield (abbreviation[1] if abbreviation[2] else word + "s",)
    yield from (pair for pair in splits(word, index.word_rows) if pair[0] not in FUNCTION_WORDS)


def _other_names(db: Database, said: Sequence[str]) -> Iterator[tuple[range, Match]]:
    """Each with the places of the words that it stands for. A word inside a longer name has none of its own."""
    index, synonyms, named_until = db.part(Passages), db.part(Synonyms), 0
    kinds = db.once(_added_kinds)
    for start in range(len(said)):
        for end in range(min(start + _LONGEST_NAME, len(said)), start, -1):
            phrase = tuple(said[start:end])
            if FUNCTION_WORDS.issuperset(phrase):
                continue
            others = list(_spellings(index, phrase))
            if end > named_until and (names := synonyms.of(" ".join(phrase))):
                named_until = end
                for name in map(str.split, names):
                    if not set(name) <= {*phrase, *FUNCTION_WORDS}:  # `states` is not `United States`
                        others += [tuple(name), *((*name[:-1], many) for many in plurals(name[-1]))]
            for other in others:
                if found := index.find(other, exact=True):
                    yield range(start, end), Match(other, SYNONYM, found)
            for concept in (text := " ".join(phrase), *singulars(text)) if kinds else ():
                for other in (tuple(term.split()) for term in kinds.get(concept, ())):
                    if found := index.find(other):
                        yield range(start, end), Match(other, _KIND, found)


def _mended(db: Database, word: str) -> Iterator[Match]:
    """The commonest word that is one slip away from a word that nobody knows."""
    index = db.part(Passages)
    if word.isalpha() and len(word) in _MENDED_LETTERS and word not in db.part(WordVectors).rows:
        rows = [
            row
            for row in map(index.word_rows.get, one_edit_away(word, index.word_rows))
            if index.is_content[row]
        ]
        if rows and (found := index.find(meant := (index.words[min(rows)],))):
            yield Match(meant, SYNONYM, found)


def _query_term(index: Passages, phrase: Phrase, weight: float) -> QueryTerm:
    found = index.find(phrase)
    idf = float(index.idf(len(found.passages) if found else 0))
    return QueryTerm(phrase, weight, idf, [Match(phrase, 1.0, found)] if found else [])


def query_terms(db: Database, said: Sequence[str]) -> list[QueryTerm]:
    """What some folded words ask for. Function words count only in a query that has no others."""
    index, stemmed = db.part(Passages), stems(said)
    places = [place for place, word in enumerate(said) if word not in FUNCTION_WORDS] or range(len(said))
    repeats = Counter(stemmed[place] for place in places)
    terms: dict[Phrase, QueryTerm] = {}
    at: dict[tuple[int, int], QueryTerm] = {}
    for first, last in (*zip(places, places, strict=True), *pairwise(places)):
        key = tuple(stemmed[first : last + 1])
        if key not in terms:
            # A long query repeats its subject. A word weighs the root of its count, and a pair their geometric mean.
            weight = (repeats[key[0]] * repeats[key[-1]]) ** 0.25 * (1 if first == last else _PAIR)
            terms[key] = _query_term(index, tuple(said[first : last + 1]), weight)
        at[first, last] = terms[key]
    for term in terms.values():
        if found := db.part(SetAside).within(index, term.phrase):
            term.matches.append(Match(term.phrase, SET_ASIDE, found))
    for span, match in _other_names(db, said):
        for term in (at[first, last] for first in span for last in span if (first, last) in at):
            term.matches.append(match)
    single = [
        term for term in terms.values() if len(term.phrase) == 1 and term.phrase[0] not in FUNCTION_WORDS
    ]
    near = db.part(Spaces).near_words([term.phrase[0] for term in single], _NEAR)
    for term, others in zip(single, near, strict=True):
        if not term.matches:
            term.matches += _mended(db, term.phrase[0])
        for other, cosine in others if term.phrase[0].isalpha() else ():  # 2019 is near 2018
            if len(set(stems([other, *term.phrase]))) > 1 and (found := index.find([other])):
                term.matches.append(Match((other,), SYNONYM * ((cosine - _NEAR) / (1 - _NEAR)) ** 0.5, found))
    return list(terms.values())


def match_weight(index: Passages, term: QueryTerm, match: Match) -> float:
    """A rare synonym of a common word is worth no more than the word."""
    return term.weight * match.strength * min(term.idf, float(index.idf(len(match.found.passages))))


def bm25(index: Passages, terms: Sequence[QueryTerm]) -> Floats:
    """The score of every passage (Robertson and Zaragoza 2009), with the best match in each word's place."""
    scores, credit = np.zeros((2, len(index)), np.float32)
    for term in terms:
        for match in term.matches:
            passages = match.found.passages
            credit[passages] = np.maximum(
                credit[passages], match_weight(index, term, match) * index.tf_weight(match.found)
            )
        scores += credit
        credit.fill(0)
    return np.asarray(scores)


def _bare(chunk: str) -> str:
    """Without the punctuation around it. The dot of `.NET` stays."""
    return chunk.lstrip(_AROUND).rstrip(_AROUND + ".")


def _rare_phrase(index: Passages, chunk: str) -> Iterator[Ints]:
    """The passages that have it as it is written, or else in any other spelling, if few documents do."""
    if not (phrase := tuple(words(chunk))):
        return
    spellings = [phrase] if index.find(phrase, exact=True) else _spellings(index, phrase)
    if found := [each.passages for spelling in spellings if (each := index.find(spelling, exact=True))]:
        passages = np.unique(np.concatenate(found))
        if len(np.unique(index.documents[passages])) <= _RARE:
            yield passages


def _whole_query(index: Passages, query: str, terms: Sequence[QueryTerm]) -> list[Occurrences]:
    """Where the query is one word, or a name that has others: it and those."""
    strong = [
        {match.phrase: match.found for match in term.matches if match.strength >= SYNONYM} for term in terms
    ]
    names = (
        [found for phrase, found in strong[0].items() if all(phrase in each for each in strong)]
        if terms
        else []
    )
    return [*names, found] if names and (found := index.find(words(query))) else names


def _is_name(db: Database, term: QueryTerm) -> bool:
    """Whether a word or number is rare here in all its forms, and no common word of the language either."""
    (word,), index, vectors = term.phrase, db.part(Passages), db.part(WordVectors)
    is_rare = term.idf >= index.idf(min(1 + len(index) // 100, _RARE))
    return bool(is_rare and len(word) > 2 and vectors.frequencies[vectors.rows.get(word)] < _UNCOMMON)


def precedence(db: Database, query: str, terms: Sequence[QueryTerm]) -> Ints:
    """For every passage, how many reasons it has to come before all that are merely alike.

    It has the one word or name that was asked for, or a rare code or name, or its document's id was given.
    """
    index = db.part(Passages)
    reasons = np.zeros(len(index), np.int32)
    chunks = {_bare(chunk) for chunk in query.split()}
    codes = {chunk for chunk in chunks if is_code(chunk) and _IDENTIFIER.search(chunk)}
    for found in _whole_query(index, query, terms):
        reasons[found.passages] = 1
    for chunk in chunks if len(chunks) == 1 else codes:
        for passages in _rare_phrase(index, chunk):
            reasons[passages] += 1
        # What no message has is found where it was set aside.
        is_missing = (phrase := words(chunk)) and not index.find(phrase)
        if is_missing and (aside := db.part(SetAside).within(index, phrase)) and len(aside.passages) <= _RARE:
            reasons[aside.passages] += 1
    keywords = [term for term in terms if len(term.phrase) == 1]
    if 1 < len(keywords) <= _KEYWORDS and len(chunks) > 1 and not reasons.any():
        for term in keywords:
            if _is_name(db, term):
                for passages in _rare_phrase(index, term.phrase[0]):
                    reasons[passages] += 1
    highest = reasons.max()
    for id in {query.strip(), _bare(query.strip()), *codes}:
        if (document := index.numbers.get(id.lower())) >= 0:
            reasons[index.firsts[document] : index.firsts[document + 1]] = highest + 1
    return reasons
