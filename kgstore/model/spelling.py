"""Mending typos, and joining or splitting words as the user's own names do.

A doubtful word competes with each word near it in letters or in sound, and with each pair that it splits into.
The weights of their features are fitted by `benchmarks/fit_spelling.py`.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from math import log1p
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from kgstore.model.catalogue import CATEGORIES, FACET_VALUES
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats, Ints, softmax, unit
from kgstore.paths import packaged
from kgstore.store.arrays import Folder, Index, SharedRows, Strings
from kgstore.store.database import Database, Part
from kgstore.text.plurals import plural, plurals, singular, singulars
from kgstore.text.sounds import sound_key
from kgstore.text.spelling import KEYBOARD, one_edit_away, splits, two_edits_away
from kgstore.text.tokens import Token, stems, words
from kgstore.text.wordlists import FUNCTION_WORDS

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
_GOODS = """SELECT term, sum(prior) FROM kg_sense WHERE NOT contains(term, ' ') AND id IN (
                SELECT sense_id FROM kg_sense_concept WHERE concept IN ('artifact', 'material', 'food', 'color'))
            GROUP BY term"""
_PHRASES = """SELECT term FROM kg_term WHERE contains(term, ' ')
              UNION SELECT phrase FROM kg_ngram WHERE count > 0 AND contains(phrase, ' ')"""


class WordStats(NamedTuple):
    seen: float = 0  # its count in the store's texts
    frequency: float = 0
    capitalised: float = 0
    in_dictionary: float = 0
    own: float = 0  # its uses in the user's names, in either number
    logged: float = 0  # its weight in query logs
    goods: float = 0  # the share of its senses that are things that can be bought, or what those are made of

    @property
    def is_usual(self) -> bool:
        return bool(self.in_dictionary or self.own or self.logged or self.seen >= SETTINGS.common)


def _pair_key(vectors: WordVectors, first: str, second: str) -> str:
    return f"{vectors.singular(first)} {vectors.singular(second)}"


def _trigrams(word: str) -> list[int]:
    codes = [0, 0, *(min(ord(letter) - 96, 27) if letter >= "a" else 27 for letter in word), 0]
    return [(a * _LETTERS + b) * _LETTERS + c for a, b, c in zip(codes, codes[1:], codes[2:], strict=False)]


def _letter_model(spellings: Iterable[str]) -> np.ndarray:
    """The log-probability of each letter after each two, in words of a to z."""
    codes = np.frombuffer(f"``{'``'.join(spellings)}`".encode(), np.uint8).astype(np.int64) - ord(
        "`"
    )  # before `a`
    cells = ((codes[:-2] * _LETTERS + codes[1:-1]) * _LETTERS + codes[2:])[(codes[1:-1] + codes[2:]) > 0]
    counts = np.bincount(cells, minlength=_LETTERS**3).reshape(-1, _LETTERS) + 0.1
    return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)).ravel(), np.float32)


def save_vocabulary(folder: Folder, db: Database, names: Iterable[tuple[str, int]]) -> None:
    """`names` are the user's own, each with its weight."""
    known: dict[str, WordStats] = {}
    rows, vectors = db.rows(_WORDS), db.part(WordVectors)
    for word, count, frequency, capitalised, _, in_dictionary in rows:
        known[word] = WordStats(count, frequency, capitalised, in_dictionary)
    folder.save_array("letters", _letter_model(known))
    for word, _, frequency, capitalised, is_noun, _ in rows:
        if is_noun and len(word) > 2:
            form = plural(word, known) or plurals(word)[0]
            many = known.get(form, WordStats(capitalised=capitalised))
            known[form] = many._replace(frequency=max(many.frequency, frequency / 4), in_dictionary=1)
    own: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for name, weight in names:
        folded = words(name)
        for word in folded:
            own[word] += weight
        for first, second in pairwise(folded):
            pairs[_pair_key(vectors, first, second)] += weight
    in_either_number: Counter[str] = Counter()
    for word, count in own.items():
        in_either_number[vectors.singular(word)] += count
    logged = dict(db.rows("SELECT phrase, queries FROM kg_ngram WHERE queries > 0"))
    # A name in the plural vouches for its singular, which may be in no dictionary.
    ones = (vectors.singular(word) for word in own if vectors.singular(word) in singulars(word))
    listed = {*known, *own, *ones, *FUNCTION_WORDS, *logged}
    spellings = sorted(filter(str.isalpha, listed), key=lambda word: (word[0], len(word), word))
    goods = dict(db.rows(_GOODS))
    stats = [
        WordStats(
            *known.get(word, WordStats())[:4],
            in_either_number[one],
            logged.get(word, 0),
            round(goods.get(one, 0), 1),
        )
        for word, one in zip(spellings, map(vectors.singular, spellings), strict=True)
    ]
    heard = [word for word, each in zip(spellings, stats, strict=True) if each.is_usual and len(word) > 3]
    sounds = sound_key("\n".join(heard)).split("\n")
    folder.save_index("sounds", [f"{sound} {word}" for sound, word in zip(sounds, heard, strict=False)])
    folder.save_strings("spellings", spellings)
    folder.save_index("rows", spellings)
    folder.save_array("shelves", np.array([ord(word[0]) << 16 | len(word) for word in spellings], np.int64))
    folder.save_rows("stats", np.array(stats, np.float32).reshape(-1, len(WordStats._fields)))
    for phrase in (*db.texts(_PHRASES), *logged):
        for first, second in pairwise(phrase.split()):
            pairs[_pair_key(vectors, first, second)] += 0
    folder.save_index("pairs", list(pairs), np.array(list(pairs.values()), np.int64))


class Vocabulary(Part):
    """The words that a typo may stand for, and who vouches for each: the texts, the dictionary, the shop or its log."""

    _vectors: WordVectors
    _rows: Index
    _spellings: Strings  # by first letter and length, which `_shelves` has for each
    _shelves: Ints
    _stats: SharedRows
    _pairs: Index
    _sounds: Index  # each usual word, after its sound and a space
    _letters: Floats

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        save_vocabulary(folder, db, db.rows(_OWN))

    def __init__(self, db: Database, folder: Folder) -> None:
        super().__init__(db, folder)
        # From 0 without a catalogue to about 1 for a large one, which then has most of what its shoppers mean.
        self.breadth = log1p(np.count_nonzero(self._stats[:, WordStats._fields.index("own")]) / 300) / 3
        self.words = self._rows.trie
        self._shelf = lru_cache(None)(self._read_shelf)

    def stats(self, word: str) -> WordStats | None:
        row = self._rows.get(word)
        return None if row < 0 else WordStats._make(self._stats[row].tolist())

    def pair(self, first: str, second: str) -> int:
        """How often the user's names have these words side by side; 0 if only a log or other texts do, and else -1."""
        return self._pairs.get(_pair_key(self._vectors, first, second))

    def surprisal(self, word: str) -> tuple[float, float]:
        """How surprising its letters are on average, and at worst."""
        surprises = (-self._letters[_trigrams(word)]).tolist()
        return sum(surprises) / len(surprises), max(surprises)

    def _read_shelf(self, initial: str, length: int) -> list[str]:
        shelf = ord(initial) << 16 | length
        return [self._spellings[row] for row in range(*self._shelves.searchsorted([shelf, shelf + 1]))]

    def one_edit_from(self, word: str) -> list[str]:
        return one_edit_away(word, self.words)

    def two_edits_from(self, word: str) -> list[str]:
        """Those with the same first letter, which is seldom the wrong one."""
        shelves = (self._shelf(word[0], len(word) + more) for more in range(-2, 3))
        return [other for shelf in shelves for other in two_edits_away(word, shelf)]

    def sounding_like(self, word: str) -> list[str]:
        """Those that differ in at most half of its letters."""
        alike = (key.partition(" ")[2] for key in self._sounds.trie.keys(f"{sound_key(word)} "))
        return sorted(other for other in alike if 0 < OSA.distance(word, other) <= len(word) // 2)


@dataclass(frozen=True)
class SpellingSettings:
    # A word is mended if one other is this likely to be meant. Without a shop's words, a strange one is often a brand.
    sure: float = 0.72
    sure_in_shop: float = 0.6
    shop: float = 0.4  # the least `breadth` of a shop's vocabulary, which is about 700 words
    shortest: int = 3  # a shorter word is one letter from too many others
    long: int = 6  # from here on, a word may have two mistakes
    longest: int = 30
    common: int = 20  # a word that the texts have this often is never doubted
    # A log has typos too, but each is far rarer there than the word that was meant. Weights are roots of counts.
    outweighs: float = 8.0
    spacing: int = 2  # how often the shop must write a compound its way, and never the query's, to respace it


SETTINGS = SpellingSettings()
_FITTED = json.loads(packaged("data", "spelling.json").read_bytes())
_ALIKE = ("aeiouy", "cks", "sz", "gj", "fv", "dt", "mn", "bp", "qk", "uw")  # in sound
_NO_VOWELS = str.maketrans("", "", _ALIKE[0])
_NEAR = {(a, b) for group in _ALIKE for a in group for b in group} | {
    pair for row in KEYBOARD for a, b in pairwise(row) for pair in ((a, b), (b, a))
}


class SpellingFeatures(NamedTuple):
    # Of the word as it was typed:
    kept: float = 0
    length: float = 0
    mean_surprisal: float = 0
    worst_surprisal: float = 0
    seen: float = 0
    listed: float = 0  # in the dictionary
    whole: float = 0  # the store or the encoder has a vector for it
    inflection: float = 0  # it is a known word with a regular ending
    plural: float = 0  # of a known word
    a_name: float = 0  # how surely the texts have it with a capital
    rare: float = 0  # they have it once or twice, as they do many typos
    typed_goods: float = 0
    among_strange: float = 0  # the share of the other words that are in no dictionary, as in another language
    opens: float = 0  # it is the first of several words, as brands are
    alone: float = 0
    short: float = 0
    # Of what it may stand for:
    frequency: float = 0
    capitalised: float = 0
    in_dictionary: float = 0
    is_own: float = 0
    own: float = 0
    foreign: float = 0  # it is not the shop's, by how many words the shop has
    in_use: float = 0  # the texts have it, and not only the dictionary
    doubling: float = 0  # the only mistake is in doubling a letter
    swap: float = 0
    two_edits: float = 0  # or more
    more_edits: float = 0  # beyond two
    edited_share: float = 0  # of its letters
    same_sound: float = 0
    vowels: float = 0  # only they differ
    addition: float = 0
    completion: float = 0  # the typed word stops short
    goods: float = 0
    is_whole: float = 0
    unheard_of: float = 0  # neither the dictionary nor the shop has it, and the texts seldom
    odd_edits: float = 0  # letters that no slip of the finger or the ear explains
    omission: float = 0
    first_letter: float = 0
    last_letter: float = 0
    likeness: float = 0  # of its vector and that of the typed word's pieces
    split: float = 0
    split_pair: float = 0
    split_own_pair: float = 0
    split_length: float = 0  # of the shorter half
    split_function: float = 0  # one half is a function word
    # Of either, beside the other words:
    pairs: float = 0
    own_pairs: float = 0
    coherence: float = 0
    closest: float = 0  # its likeness to the nearest of them


_WEIGHTS = np.array([_FITTED["weights"].get(name, 0.0) for name in SpellingFeatures._fields], np.float32)


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _odd_edits(typed: str, meant: str) -> int:
    if sorted(typed) == sorted(meant) or _undoubled(typed) == _undoubled(meant):
        return 0
    count = 0
    for edit in Levenshtein.editops(typed, meant):
        kind, at, other = edit.tag, edit.src_pos, edit.dest_pos
        if kind == "replace":
            count += (typed[at], meant[other]) not in _NEAR
        elif kind == "delete":
            beside = typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2]
            count += not any(typed[at] == each or (typed[at], each) in _NEAR for each in beside)
    return count


def _edits(typed: str, meant: str) -> dict[str, float]:
    count = OSA.distance(typed, meant)
    return {
        "two_edits": count > 1,
        "more_edits": max(count - 2, 0),
        "edited_share": count / len(meant),
        "odd_edits": _odd_edits(typed, meant),
        "first_letter": meant[0] != typed[0],
        "last_letter": meant[-1] != typed[-1],
        "doubling": _undoubled(typed) == _undoubled(meant),
        "swap": sorted(typed) == sorted(meant),
        "omission": len(meant) > len(typed),
        "addition": len(meant) < len(typed),
        "completion": meant.startswith(typed),
        "same_sound": sound_key(typed) == sound_key(meant),
        "vowels": typed.translate(_NO_VOWELS) == meant.translate(_NO_VOWELS),
    }


def _vouched(stats: WordStats, breadth: float) -> dict[str, float]:
    own = stats.own + stats.logged
    return {
        "frequency": log1p(stats.frequency),
        "capitalised": stats.capitalised,
        "in_dictionary": stats.in_dictionary,
        "is_own": own > 0,
        "own": log1p(own),
        "foreign": breadth * (own == 0),
        "in_use": stats.seen > 2,
        "goods": stats.goods,
        "unheard_of": not stats.is_usual,
    }


class Speller:
    def __init__(self, known: Vocabulary, vectors: WordVectors) -> None:
        self._known, self._vectors = known, vectors

    def _is_doubtful(self, word: str) -> bool:
        if not (SETTINGS.shortest <= len(word) <= SETTINGS.longest and word.isalpha() and word.isascii()):
            return False
        stats = self._known.stats(word) or WordStats()
        return not (stats.own or stats.seen >= SETTINGS.common or word in FUNCTION_WORDS)

    def _splits(self, word: str) -> Iterator[tuple[str, str, WordStats]]:
        """Into two words that are in use. The pair has the stats of the lesser."""
        for first, second in splits(word, self._known.words, 2):
            if (one := self._known.stats(first)) and (other := self._known.stats(second)):
                is_usual = one.is_usual and other.is_usual
                is_long = all(len(half) > 2 or half in FUNCTION_WORDS for half in (first, second))
                if self._known.pair(first, second) >= 0 or (is_usual and is_long):
                    yield first, second, WordStats._make(map(min, one, other))

    def _rivals(self, word: str, typed: WordStats) -> Iterator[tuple[str, dict[str, float]]]:
        known, singular_of = self._known, self._vectors.singular
        near = known.one_edit_from(word)
        far = known.two_edits_from(word) if len(word) >= SETTINGS.long and not typed.in_dictionary else []
        for other in dict.fromkeys((*near, *far, *known.sounding_like(word))):
            stats = known.stats(other) or WordStats()
            if singular_of(other) == singular_of(word) or not (stats.is_usual or other in near):
                continue
            if len(other) <= SETTINGS.shortest and (len(other) < len(word) - 1 or not stats.in_dictionary):
                continue
            is_vouched = stats.own or stats.logged or stats.in_dictionary or stats.seen > typed.seen
            if (
                len(word) == SETTINGS.shortest
            ):  # so many are abbreviations that only the shop's words may compete
                is_vouched = stats.own
            if is_vouched and stats.logged >= SETTINGS.outweighs * typed.logged:
                yield other, _vouched(stats, known.breadth) | _edits(word, other)
        for first, second, stats in () if typed.logged else self._splits(word):
            pair = known.pair(first, second)
            how = {"split": 1, "split_pair": pair >= 0, "split_own_pair": pair > 0}
            how |= {"split_length": min(len(first), len(second), 5)}
            how |= {"split_function": not FUNCTION_WORDS.isdisjoint((first, second))}
            yield f"{first} {second}", _vouched(stats, known.breadth) | how

    def _as_typed(self, word: str, typed: WordStats) -> dict[str, float]:
        mean, worst = self._known.surprisal(word)
        bases = (base for stem in stems([word]) if stem != word for base in (stem, stem + "e"))
        inflected = word.endswith(("ed", "ing", "er", "ers", "less", "able", "ly")) and any(
            (self._known.stats(base) or WordStats()).in_dictionary for base in bases
        )
        return {
            "kept": 1,
            "length": log1p(len(word)),
            "mean_surprisal": mean,
            "worst_surprisal": worst,
            "seen": log1p(typed.seen),
            "listed": typed.in_dictionary,
            "inflection": inflected,
            "plural": singular(word, self._known.words) is not None,
            "a_name": typed.capitalised,
            "rare": 0 < typed.seen <= 2,
            "typed_goods": typed.goods,
            "short": len(word) == SETTINGS.shortest,
        }

    def options(self, words: Sequence[str], place: int) -> dict[str, SpellingFeatures]:
        """What a word may stand for, itself first. There is nothing for a word beyond doubt."""
        word = words[place]
        typed = self._known.stats(word) or WordStats()
        if not self._is_doubtful(word) or not (rivals := dict(self._rivals(word, typed))):
            return {}
        found = {word: self._as_typed(word, typed)} | rivals
        around = (*words[max(place - 4, 0) : place], *words[place + 1 : place + 5])
        others = [other for other in around if other.isalpha() and other not in FUNCTION_WORDS]
        vectors, _, is_whole = self._vectors.look_up([*(each.split()[-1] for each in found), *others])
        coherence = (vectors[: len(found)] @ unit(vectors[len(found) :].sum(axis=0))).tolist()
        likeness = (vectors[: len(found)] @ vectors[0]).tolist()
        found[word] |= {"whole": bool(is_whole[0]), "alone": not others, "opens": not place and bool(others)}
        strange = sum(not (self._known.stats(other) or WordStats()).is_usual for other in others)
        found[word]["among_strange"] = strange / max(len(others), 1)
        closest = (vectors[: len(found)] @ vectors[len(found) :].T).max(axis=1, initial=0).tolist()
        for row, (option, features) in enumerate(found.items()):
            parts = option.split()
            pairs = [self._known.pair(before, parts[0]) for before in words[max(place - 1, 0) : place]]
            pairs += [self._known.pair(parts[-1], after) for after in words[place + 1 : place + 2]]
            features["pairs"] = sum(count >= 0 for count in pairs)
            features["own_pairs"] = sum(count > 0 for count in pairs)
            features["coherence"] = coherence[row]
            features["closest"] = closest[row]
            features["is_whole"] = bool(row and is_whole[row])
            features["likeness"] = likeness[row] if row else 0.0
        return {option: SpellingFeatures(**features) for option, features in found.items()}

    def _best(self, words: Sequence[str], place: int) -> str:
        word = words[place]
        if self._is_doubtful(word):
            for first, second, _ in self._splits(word):
                logged = (self._known.stats(word) or WordStats()).logged
                is_compound = min(len(first), len(second)) > 2 and FUNCTION_WORDS.isdisjoint((first, second))
                if is_compound and self._known.pair(first, second) >= SETTINGS.spacing * (logged + 1):
                    return f"{first} {second}"
        if options := self.options(words, place):
            chances = softmax(np.array(list(options.values()), np.float32) @ _WEIGHTS)
            is_shop = self._known.breadth >= SETTINGS.shop
            if chances[1:].max() > (SETTINGS.sure_in_shop if is_shop else SETTINGS.sure):
                return list(options)[int(chances[1:].argmax()) + 1]
        return word

    def _belong_together(self, first: str, second: str) -> bool:
        """Whether the shop writes them as one word, or one of them is no word and together they are."""
        whole = self._known.stats(first + second)
        if whole is None or not FUNCTION_WORDS.isdisjoint((first, second)):
            return False
        apart = self._known.pair(first, second)
        if whole.own and min(len(first), len(second)) > 1:
            return apart <= 0 and whole.own + whole.logged >= SETTINGS.spacing
        halves = (self._known.stats(half) or WordStats() for half in (first, second))
        is_broken = any(not half.is_usual and half.seen < whole.frequency for half in halves)
        return apart < 0 and is_broken and bool(whole.in_dictionary or whole.own)

    def mend(self, text: str, tokens: Sequence[Token]) -> tuple[list[Token], list[str]]:
        """The tokens after any joining and splitting, each with the word as typed, and the words to read."""
        joined: list[Token] = []
        words: list[str] = []
        for token in tokens:
            is_adjacent = joined and text[joined[-1].end : token.start] in (" ", "-")
            if is_adjacent and self._belong_together(words[-1], token.word):
                joined[-1] = Token(f"{joined[-1].word} {token.word}", joined[-1].start, token.end)
                words[-1] += token.word
            else:
                joined.append(token)
                words.append(token.word)
        # A word whose letters have no offsets of their own could not be split.
        places = [n for n, token in enumerate(joined) if token.end - token.start == len(words[n])]
        typed = list(words)
        for _ in range(2):  # a mended word may be the clue to the one before it
            for place in places:
                if words[place] == typed[place]:
                    words[place] = self._best(words, place)
            if words == typed:
                break
        found = []
        for token, word in zip(joined, words, strict=True):
            cut = token.start + word.find(" ")
            found += [token._replace(end=cut), token._replace(start=cut)] if " " in word else [token]
        return found, " ".join(words).split()
