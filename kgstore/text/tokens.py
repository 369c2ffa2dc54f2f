"""Tokens, and the folding that makes `Café`, `CAFE` and `cafe` one word."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import Stemmer

from kgstore.paths import word_list

_LETTERS = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*"
TOKEN = re.compile(
    rf"""
    (?=[^ ,])(?:                                   # gives up at once between words
      [A-Za-z]++(?![^ ,.\n])                       # the usual word, which needs none of the tests below
    | \d+(?:[.,]\d+)+[^\W_]*                       # 3.5, 1,200, 2.4ghz
    | {_LETTERS}
      (?:(?:&|['’](?![sS]\b)){_LETTERS})*          # AT&T, O'Neill, don't
      (?:(?:\+\+?|\#)(?![\w+\#]))?                 # C++, C#
    | (?<=[\w\u0300-\u036f])['’][sS]\b             # the possessive is a token, so Apple's holds Apple
    | (?<![^\s("])\.[A-Za-z]{{2,}}(?![^\W_])       # .NET
    )
    """,
    re.VERBOSE,
)
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_PLAIN_WORDS = re.compile(r"[a-z0-9]+(?: [a-z0-9]+)*")

FUNCTION_WORDS = frozenset(word for line in word_list("function_words.txt") for word in line.split())
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "his", "its", "our", "their", "'s"})

_stemmers = threading.local()  # a stemmer keeps state, so threads cannot share one


class Token(NamedTuple):
    word: str  # folded
    start: int
    end: int


def fold(text: str) -> str:
    """Remove case, accents and compatibility forms."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", plain)).replace("’", "'")


def fold_all(spelled: Sequence[str]) -> list[str]:
    """`fold` for each of many words, at the cost of about one call."""
    return fold("\n".join(spelled)).split("\n") if spelled else []


def words(text: str) -> list[str]:
    """The folded words of a text."""
    return TOKEN.findall(fold(text))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def tokenize(text: str) -> list[Token]:
    """The folded words of a text, with their offsets in it."""
    return [Token(fold(match[0]), *match.span()) for match in TOKEN.finditer(text)]


def normalize(text: str) -> str:
    """The form of a phrase that the store is keyed by: its folded words, joined by spaces."""
    folded = fold(text)
    if _PLAIN_WORDS.fullmatch(folded):
        return folded
    # Closing the gap before a possessive lets a normalised phrase normalise to itself.
    return " ".join(TOKEN.findall(folded.replace(" 's", "'s")))


def stems(folded: Sequence[str]) -> list[str]:
    """The Snowball stem of each folded word."""
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    stemmed: list[str] = _stemmers.english.stemWords(folded)
    return stemmed


def content_stems(text: str) -> set[str]:
    return set(stems(content_words(text)))
