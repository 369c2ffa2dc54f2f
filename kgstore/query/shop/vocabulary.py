"""The words that a typo may stand for, and who vouches for each: the texts, the dictionary, the shop or its log."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from math import log1p
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgstore.query.shop.products import CATEGORIES, FACET_VALUES, root
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text.number import plural
from kgstore.text.tokens import FUNCTION_WORDS, words
from kgstore.text.typos import one_edit_away

_PER = 2_000_000  # words of text that frequencies are given for, so that stores of any size compare
_HEADING = 3  # a category's or a brand's name counts as this many products'
_LETTERS = 28  # the edge of a word, a to z, and any other
_WORDS = f"""
    SELECT word, count, count * {_PER} / sum(count) OVER (), (upper + 0.5) / (upper + lower + 1), noun > 0,
           noun + verb + modifier > 0
    FROM kg_word WHERE regexp_full_match(word, '[a-z]+')"""
_OWN = f"""
    SELECT display,
           if(entity_id IN (SELECT id FROM ({CATEGORIES}) UNION SELECT id FROM ({FACET_VALUES})), {_HEADING}, 1)
    FROM kg_alias WHERE source IN ('record', 'user')
    UNION ALL SELECT description, 1 FROM kg_entity WHERE kind = 'record' AND description <> ''
    UNION ALL SELECT DISTINCT instance, 1 FROM kg_evidence WHERE trusted AND pattern IN ('added', 'imported')"""
_PHRASES = """SELECT term FROM kg_term WHERE contains(term, ' ')
              UNION SELECT phrase FROM kg_ngram WHERE count > 0 AND contains(phrase, ' ')"""


class Standing(NamedTuple):
    seen: float = 0  # its count in the store's texts
    frequency: float = 0
    capitalised: float = 0
    in_dictionary: float = 0
    own: float = 0  # its uses in the user's names, in either number
    logged: float = 0  # its weight in query logs


def pair_key(first: str, second: str) -> str:
    return f"{root(first)} {root(second)}"


def _trigrams(word: str) -> list[int]:
    codes = [0, 0, *(min(ord(letter) - 96, 27) if letter >= "a" else 27 for letter in word), 0]
    return [(a * _LETTERS + b) * _LETTERS + c for a, b, c in zip(codes, codes[1:], codes[2:], strict=False)]


def _letter_model(spellings: Iterable[str]) -> np.ndarray:
    """The log-probability of each letter after each two."""
    cells = np.fromiter((cell for word in spellings for cell in _trigrams(word)), np.int64)
    counts = np.bincount(cells, minlength=_LETTERS**3).reshape(-1, _LETTERS) + 0.1
    return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)).ravel(), np.float32)


def save_vocabulary(folder: Folder, db: Database, names: Iterable[tuple[str, int]]) -> None:
    """`names` are the user's own, each with its weight."""
    known: dict[str, Standing] = {}
    rows = db.rows(_WORDS)
    for word, count, frequency, capitalised, _, in_dictionary in rows:
        known[word] = Standing(count, frequency, capitalised, in_dictionary)
    folder.save_array("letters", _letter_model(known))
    for word, _, frequency, capitalised, is_noun, _ in rows:
        if is_noun and len(word) > 2:
            many = known.get(plural(word), Standing(capitalised=capitalised))
            known[plural(word)] = many._replace(frequency=max(many.frequency, frequency / 4), in_dictionary=1)
    own: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for name, weight in names:
        folded = words(name)
        for word in folded:
            own[word] += weight
        for first, second in pairwise(folded):
            pairs[pair_key(first, second)] += weight
    roots: Counter[str] = Counter()
    for word, count in own.items():
        roots[root(word)] += count
    logged = dict(db.rows("SELECT phrase, queries FROM kg_ngram WHERE queries > 0"))
    # A name in the plural vouches for its singular, which may be in no dictionary.
    ones = (word[:-1] for word in own if root(word[:-1]) == root(word))
    listed = {*known, *own, *ones, *FUNCTION_WORDS, *logged}
    spellings = sorted(filter(str.isalpha, listed), key=lambda word: (word[0], len(word), word))
    standings = [
        (*known.get(word, Standing())[:4], roots[root(word)], logged.get(word, 0)) for word in spellings
    ]
    folder.save_strings("spellings", spellings)
    folder.save_index("rows", spellings)
    folder.save_array("shelves", np.array([ord(word[0]) << 16 | len(word) for word in spellings], np.int64))
    folder.save_rows("standings", np.array(standings, np.float32).reshape(-1, len(Standing._fields)))
    for phrase in (*db.texts(_PHRASES), *logged):
        for first, second in pairwise(phrase.split()):
            pairs[pair_key(first, second)] += 0
    folder.save_index("pairs", list(pairs), np.array(list(pairs.values()), np.int64))


class KnownWords:
    def __init__(self, folder: Folder) -> None:
        self._rows, self._spellings = folder.index("rows"), folder.strings("spellings")
        self._standings, self._shelves = folder.rows("standings"), folder.array("shelves")
        self._pairs, self._letters = folder.index("pairs"), folder.array("letters")
        # From 0 without a catalogue to about 1 for a large one, which then has most of what its shoppers mean.
        self.breadth = log1p(np.count_nonzero(self._standings[:, Standing._fields.index("own")]) / 300) / 3
        self._shelf = lru_cache(None)(self._read_shelf)

    def standing(self, word: str) -> Standing | None:
        row = self._rows.get(word)
        return None if row < 0 else Standing._make(self._standings[row].tolist())

    def pair(self, first: str, second: str) -> int:
        """How often the user's names have these words side by side; 0 if only a log or other texts do, and else -1."""
        return self._pairs.get(pair_key(first, second))

    def oddness(self, word: str) -> tuple[float, float]:
        """How surprising its letters are on average, and at worst."""
        surprises = (-self._letters[_trigrams(word)]).tolist()
        return sum(surprises) / len(surprises), max(surprises)

    def _read_shelf(self, initial: str, length: int) -> list[str]:
        shelf = ord(initial) << 16 | length
        return [self._spellings[row] for row in range(*self._shelves.searchsorted([shelf, shelf + 1]))]

    def one_edit_from(self, word: str) -> list[str]:
        return sorted(filter(self._rows.trie.__contains__, one_edit_away(word)))

    def two_edits_from(self, word: str) -> list[str]:
        """Those with the same first letter, which is seldom the wrong one."""
        shelves = (self._shelf(word[0], len(word) + more) for more in range(-2, 3))
        return [
            other
            for shelf in shelves
            for other, edits, _ in process.extract(
                word, shelf, scorer=OSA.distance, score_cutoff=2, limit=None
            )
            if edits == 2
        ]


class Vocabulary(Part):
    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        save_vocabulary(folder, db, db.rows(_OWN))

    def __init__(self, db: Database, folder: Folder) -> None:
        self.words = KnownWords(folder)
