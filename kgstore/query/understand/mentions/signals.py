"""What speaks for each mention and for each of its meanings: its counts, its spelling, and the words around it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kgstore.model.entities import KINDS, Entities
from kgstore.model.lexicon import Lexicon
from kgstore.model.spelling import Speller, Vocabulary
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats
from kgstore.query.understand.inventory import (
    DISCOVERED,
    OWN,
    PLAIN,
    PROPER,
    TERM,
    TRAIT,
    Candidate,
    Form,
    Inventory,
)
from kgstore.query.understand.lattice import Lattice
from kgstore.query.understand.mentions.spotting import Spot, TextWord, mended_spots, spots_of
from kgstore.query.understand.prose import ProseReader, Scoring
from kgstore.query.understand.scorer import field_of
from kgstore.query.understand.segmentation import WORD_COLUMN
from kgstore.store.arrays import Folder, Index
from kgstore.store.database import Database, Part
from kgstore.text.names import split_title
from kgstore.text.tokens import normalize
from kgstore.text.wordlists import FUNCTION_WORDS

# The commonest name that a word closes, if that accounts for a fair share of the word's uses.
_FULL_NAMES = """
    SELECT word, arg_max(row, (name.count, row)) AS row
    FROM (SELECT row, count, words[-1] AS word
          FROM (SELECT *, string_split(term, ' ') AS words, row_number() OVER (ORDER BY term) - 1 AS row FROM kg_term)
          WHERE len(words) > 1 AND count >= 3 AND display <> lower(display)) name
    JOIN kg_word w USING (word)
    WHERE word NOT IN (SELECT term FROM kg_meaning) AND w.upper > 4 * w.lower AND name.count >= 0.15 * w.count
      AND length(word) > 2
    GROUP BY word ORDER BY word"""

# A field's documents also use everyday words such as `task`, whose meaning they do not thereby settle.
_OWN = """
    SELECT DISTINCT term || ' ' || entity_id FROM kg_alias JOIN kg_entity e ON e.id = entity_id
    WHERE source = 'user' OR (source = 'field' AND (e.proper OR contains(term, ' ') OR display <> lower(display)))"""


class LinkCounts(Part):
    """Each count is the logarithm of one more than it."""

    entities: Floats  # by id: the texts that refer to it, the editors' links among them, and its own words
    terms: Floats  # by row of the `Lexicon`: its links, and the texts that have it without and with a capital
    full_names: Index  # the row of the name that a word is short for, if it is no term itself: `lakers`
    own: Index  # a term, a space and an entity's id, where the user's own data gives the term that meaning

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        cited = "UNION ALL SELECT entity_id, texts, links FROM kg_citation" * db.has_table("kg_citation")
        queries = {
            "entities": f"""
                SELECT coalesce(texts, 0) AS texts, coalesce(links, 0) AS links, words FROM kg_entity LEFT JOIN (
                    SELECT id, sum(texts) AS texts, sum(links) AS links FROM (
                        SELECT target_id AS id, 1 AS texts, explicit::INTEGER AS links FROM kg_link {cited})
                    GROUP BY id) USING (id)
                ORDER BY id""",
            "terms": """
                SELECT coalesce(links, 0) AS links, coalesce(lower, 0) AS lower, coalesce(upper, 0) AS upper
                FROM kg_term LEFT JOIN kg_phrase USING (term) LEFT JOIN (
                    SELECT term, sum(count) AS links FROM kg_alias WHERE source = 'anchor' GROUP BY term) USING (term)
                ORDER BY term""",
        }
        for name, query in queries.items():
            counts = np.column_stack(list(db.columns(query).values())).astype(np.float32)
            folder.save_array(name, np.log1p(counts).astype(np.float16))
        names = db.columns(_FULL_NAMES)
        folder.save_index("full_names", names["word"].tolist(), names["row"])
        folder.save_index("own", list(db.texts(_OWN)))


SPOT_FEATURES = (
    *("bias", "one word", "words", "whole text", "short", "function edge", "comma"),
    *("capital", "lower", "opens", "respelled", "mended", "completed"),
    *("capitalised", "least capitalised", "frequency", "common", "verb", "modifier"),
    *("inside term", "inside name", "crosses term", "bond inside", "bond before", "bond after"),
    *("alone", "beside capital", "beside name", "beside term"),
)
_TRAITS = [WORD_COLUMN[name] for name in ("capitalised", "frequency", "verb", "modifier")]
_CHANGES = {"": (0, 0, 0), "respelled": (1, 0, 0), "mended": (0, 1, 0), "completed": (0, 0, 1)}


def _own_features(
    block: Sequence[TextWord], spot: Spot, traits: Sequence[Sequence[float]]
) -> tuple[float, ...]:
    """`SPOT_FEATURES` up to `modifier`. `traits` has the `_TRAITS` of each word."""
    start, end, _, _, change = spot
    size, first, (respelled, mended, completed) = end - start, block[start], _CHANGES[change]
    if size == 1:
        capitalised, frequency, verb, modifier = traits[start]
        return (
            1, 1, 0, len(block) == 1, len(first.word) <= 3, 0, 0,
            first.is_capital and not first.is_lower, first.is_lower, first.opens, respelled, mended, completed,
            capitalised, capitalised, frequency, frequency * (1 - capitalised), verb, modifier,
        )  # fmt: skip
    words = block[start:end]
    content = [n for n in range(start, end) if block[n].word not in FUNCTION_WORDS] or [start]
    is_lower = any(block[n].is_lower for n in content)
    is_edged = first.word in FUNCTION_WORDS or words[-1].word in FUNCTION_WORDS
    capitals, frequencies, _, _ = zip(*(traits[n] for n in content), strict=True)
    common = min(traits[n][1] * (1 - traits[n][0]) for n in content)
    return (
        *(1, 0, math.log(size), size == len(block), 0, is_edged, not all(word.joined for word in words[:-1])),
        *(not is_lower and any(word.is_capital for word in words), is_lower, 0, respelled, mended, completed),
        *(max(capitals), min(capitals), min(frequencies), common, 0, 0),
    )


def _place_features(
    block: Sequence[TextWord],
    spot: Spot,
    traits: Sequence[Sequence[float]],
    covering: Sequence[tuple[Spot, ...]],
) -> tuple[float, ...]:
    """The rest of `SPOT_FEATURES`. `covering` has the terms of several words that each word is in."""
    start, end = spot.start, spot.end
    is_inside = crosses = is_beside_capital = is_beside_term = False
    is_alone, inside_name, beside_name = True, 0.0, 0.0
    for a, b, form, _, _ in covering[start] + covering[end - 1]:
        crosses = crosses or a < start < b < end or start < a < end < b
        if a <= start and end <= b and b - a > end - start:
            is_inside = True
            inside_name = max(inside_name, math.log1p(form.mentions) / 3 * (form.flags & PROPER > 0))
    for joint, place in ((start - 1, start - 1), (end - 1, end)):
        if block[joint].joined and block[place].word not in FUNCTION_WORDS:  # the last word is joined to none
            is_alone, is_beside_capital = False, is_beside_capital or block[place].is_capital
            # A neighbour that belongs to a term of its own is no sign of a longer name that the store lacks.
            if covering[place] and any(x.end == start or x.start == end for x in covering[place]):
                is_beside_term = True
            else:
                beside_name = max(beside_name, traits[place][0])
    if is_beside_capital:
        is_beside_capital = block[start].opens or any(word.is_capital for word in block[start:end])
    bond = min([word.bond for word in block[start : end - 1]]) if end - start > 1 else 0
    return (
        is_inside, inside_name, crosses, bond, block[start - 1].bond, block[end - 1].bond,
        is_alone, is_beside_capital, beside_name, is_beside_term,
    )  # fmt: skip


# Of a meaning: whatever the text, by the term's case, and by its context.
FIXED = (
    *("prior", "proper", "synset", "target", "untyped", "texts", "links", "length"),
    *("is title", "part of title", "ends title", "sole", "qualified", "region", "name", "inflected"),
    *("term links", "term lower", "term upper"),
)
CASE = ("name with capital", "name in lower case", "acronym")
CONTEXT = ("context", "title words", "named before", "segment", "share", "log share")
LINK_FEATURES = (*SPOT_FEATURES, *FIXED, *CASE, *CONTEXT)
COLUMN = {name: column for column, name in enumerate(LINK_FEATURES)}
_PROPER, _CAPITAL, _LOWER = FIXED.index("proper"), COLUMN["capital"], COLUMN["lower"]
_PUBLIC = ("article", "target", "synset")  # any other kind of entity is from the user's own data
_WELL_KNOWN = math.log(100)  # texts that refer to an entity
_KEPT_MEANINGS = 1 << 15


class FormMeaning(NamedTuple):
    """Of one form."""

    candidate: Candidate
    entity: int  # -1 for none
    is_own: bool  # from the user's documents, catalogue or ontology
    others: frozenset[str]  # the words of its title that the form lacks
    fixed: tuple[float, ...]


class Described(NamedTuple):
    """A term, with its likeliest meaning."""

    spot: Spot
    option: int  # among `noun_rows`
    meaning: FormMeaning
    features: tuple[float, ...]  # `LINK_FEATURES`


# The likeliest meaning, its share, the context's part in its score, and whether the words are a segment.
Choice = tuple[int, float, float, bool]


def _lattices(reader: ProseReader, block: Sequence[TextWord], spots: Sequence[Spot]) -> Iterator[Lattice]:
    for first in _firsts(block):
        after = first + len(block[first].passage.words)
        asides = [(x.start - first, x.end - first, x.form) for x in spots if first <= x.start < after]
        yield reader.lattice(block[first].passage, asides=asides)


def _firsts(block: Sequence[TextWord]) -> Iterator[int]:
    """Where each passage starts."""
    first = 0
    while first < len(block):
        yield first
        first += len(block[first].passage.words)


def _choices(
    block: Sequence[TextWord], spots: Sequence[Spot], scorings: Sequence[Scoring]
) -> list[tuple[Spot, Choice]]:
    """In the order of the spots. A function word that is no name here has none."""
    found = {}
    for first, (lattice, scores, path) in zip(_firsts(block), scorings, strict=True):
        field, chosen = field_of(scores, path).tolist(), dict(zip(path.spans, path.candidates, strict=True))
        for candidate in path.candidates:
            field[candidate] += 1e-3  # of equals, the one that the search took
        for number, (start, end, low, high) in enumerate(lattice.extents):
            form = lattice.spans[number].form
            low += form.flags & PLAIN > 0 and lattice.candidates[low] == form.low
            if form.flags & TERM and (odds := field[low:high]):
                best = odds.index(top := max(odds))
                share = 1 / sum([math.exp(each - top) for each in odds]) if high - low > 1 else 1.0
                context = top - scores.unary.item(low + best)
                found[first + start, first + end, form] = best, share, context, chosen.get(number, -1) >= low
    return [(spot, choice) for spot in spots if (choice := found.get(spot[:3]))]


def noun_rows(form: Form) -> range:
    """Its meanings, as rows of the `Inventory`."""
    return range(form.low + (form.flags & PLAIN > 0), form.high)


class Describer:
    """Gives the features of the terms in a block, and remembers the meanings that it has met."""

    def __init__(self, db: Database) -> None:
        self.inventory, self._entities = db.part(Inventory), db.part(Entities)
        self._lexicon, self._counts = db.part(Lexicon), db.part(LinkCounts)
        self.db = db
        self.meaning = lru_cache(_KEPT_MEANINGS)(self._meaning)
        self._full_name = lru_cache(_KEPT_MEANINGS)(self._counts.full_names.get)

    def _entity(self, row: int) -> int:
        key = self.inventory.candidate(row).entity
        return self._entities.by_key.get(key) if key else -1

    def _fame(self, entity: int) -> list[float]:
        return self._counts.entities[entity].tolist() if entity >= 0 else [0, 0, 0]

    def _meaning(self, form: Form, phrase: str, option: int) -> FormMeaning:
        rows = noun_rows(form)
        found, traits = self.inventory.candidate(rows[option]), self.inventory.traits[rows[option]].tolist()
        entity = self._entity(rows[option])
        kind = KINDS[self._entities.kinds[entity]] if entity >= 0 else ""
        is_own = kind not in _PUBLIC if kind else form.flags & (OWN | DISCOVERED) > 0
        is_own |= f"{found.term} {entity}" in self._counts.own
        title, qualifier = split_title(found.name)
        title, term = normalize(title), self._lexicon.rows.get(found.term)
        # The inventory calls none of the user's own meanings proper.
        meanings = self._lexicon.meanings(found.term) if is_own else ()
        proper = traits[TRAIT["proper"]] or any(x.proper and x.entity_id == entity for x in meanings)
        # The user's own entities have no fame, and their prior must not lose to that of the others.
        fame = np.max([self._fame(self._entity(row)) for row in rows], 0) if is_own else self._fame(entity)
        fixed = [
            math.log(max(traits[TRAIT["probability"]], 1e-12)),
            proper,
            kind in ("synset", "") and not is_own,
            kind == "target" and not is_own,
            not found.concept and not is_own,
            *fame,
            title == found.term or is_own,
            title != found.term and f" {found.term} " in f" {title} " and not is_own,
            title.endswith(f" {found.term}") and not is_own,
            len(rows) == 1,
            bool(qualifier) and not is_own,
            found.name.lower().startswith(f"{found.term}, "),
            proper and (entity < 0 or self._entities.proper[entity]),
            found.term != phrase,
            *(self._counts.terms[term].tolist() if term >= 0 else (0, 0, 0)),
        ]
        others = frozenset(normalize(found.name).split()).difference(phrase.split()) - FUNCTION_WORDS
        return FormMeaning(found, entity, is_own, others, tuple(map(float, fixed)))

    def is_surname(self, word: TextWord) -> bool:
        """Whether a word is seldom in lower case, and is not chiefly the whole name of something, as `Mexico` is."""
        if self.inventory.word_features[word.form.word, WORD_COLUMN["capitalised"]] <= 0.5:
            return False
        if not word.form.flags & TERM:
            return True
        first = dict(zip(FIXED, self.meaning(word.form, word.word, 0).fixed, strict=True))
        return not (first["is title"] and first["name"] and first["length"] and first["texts"] > _WELL_KNOWN)

    def is_title(self, word: TextWord) -> bool:
        """Whether it says what a person is, as `Senator` does."""
        return bool(self.inventory.word_features[word.form.word, WORD_COLUMN["role"]] > 0.5)

    def _spots(self, text: str, block: list[TextWord], in_query: bool) -> list[Spot]:
        found = spots_of(self.inventory, block)
        for place, word in enumerate(block):
            if (row := self._full_name(word.word)) >= 0:
                form = self.inventory.form(name := self._lexicon.terms[row])
                found += [Spot(place, place + 1, form, name, "completed")] * (form.flags & TERM > 0)
        if in_query:
            speller = Speller(self.db.part(Vocabulary), self.db.part(WordVectors))
            typed = {spot[:4] for spot in found}
            found += [x for x in mended_spots(self.inventory, speller, text, block) if x[:4] not in typed]
        return [spot for spot in found if block[spot.start].passage is block[spot.end - 1].passage]

    def describe(
        self, reader: ProseReader, text: str, blocks: Sequence[list[TextWord]], in_query: bool
    ) -> list[list[Described]]:
        """The terms of some blocks in a row. `in_query` says that the first is a query."""
        spots = [self._spots(text, block, in_query and not number) for number, block in enumerate(blocks)]
        lattices = [list(_lattices(reader, *each)) for each in zip(blocks, spots, strict=True)]
        scorings = [list(map(reader.read, each)) for each in lattices]
        return list(map(self._described, blocks, spots, list(map(_choices, blocks, spots, scorings))))

    def _described(
        self, block: Sequence[TextWord], spots: Sequence[Spot], choices: Sequence[tuple[Spot, Choice]]
    ) -> list[Described]:
        traits = (
            np.concatenate([block[first].passage.features for first in _firsts(block)])
            .take(_TRAITS, 1)
            .tolist()
        )
        present = {word.word for word in block}
        full: dict[int, Spot] = {}  # a full name in this block counts as one in an earlier block does
        covering: list[tuple[Spot, ...]] = [()] * len(block)
        for spot in [spot for spot in spots if spot.end - spot.start > 1]:
            for place in range(spot.start, spot.end):
                covering[place] += (spot,)
            if not spot.change and (entity := self.meaning(spot.form, spot.phrase, 0).entity) >= 0:
                full[entity] = spot
        found = []
        for spot, (best, share, context, is_segment) in choices:
            meaning, own = self.meaning(spot.form, spot.phrase, best), _own_features(block, spot, traits)
            _, entity, _, others, fixed = meaning
            proper = fixed[_PROPER]
            case = proper * own[_CAPITAL], proper * own[_LOWER], proper * block[spot.start].is_acronym
            is_named = entity in full and _is_longer_elsewhere(full[entity], spot)
            around = context, not present.isdisjoint(others), is_named, is_segment, share, math.log(share)
            features = own + _place_features(block, spot, traits, covering) + fixed + case + around
            found.append(Described(spot, best, meaning, features))
        return found


def _is_longer_elsewhere(other: Spot, spot: Spot) -> bool:
    if other.end - other.start <= spot.end - spot.start:
        return False
    return other.end <= spot.start or other.start >= spot.end
