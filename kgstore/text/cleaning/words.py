"""Mends words that were garbled by a wrong encoding, or broken by a soft hyphen or at the end of a line."""

import re
from collections.abc import Iterator
from functools import cache

from kgstore.text.cleaning.edits import Edit
from kgstore.text.tokens import INVISIBLE
from kgstore.text.wordlists import word_list

_BEYOND_ASCII = re.compile(r"(?<!\S)[!-~]*+[^\x00-\x7f]\S*+", re.ASCII)
_INVISIBLE = re.compile(rf"\xad\r?\n[ \t]*+|[{INVISIBLE}]")
_HYPHENATED = re.compile(r"-(?<=[^\W\d_]-)[ \t]?\r?\n[ \t]*+(?=([^\W\d_]{1,40}))")
_LAST_WORD = re.compile(r"[^\W\d_]++\Z")
_LONGEST_WORD = 40


def garble_edits(text: str) -> Iterator[Edit]:
    """`cafÃ©` becomes `café`. Word by word, so that offsets lead back."""
    import ftfy  # slow to import, and most texts are ASCII
    from rapidfuzz.distance import Levenshtein

    for found in _BEYOND_ASCII.finditer(text):
        if (mended := ftfy.fix_encoding(found[0])) != found[0]:
            old = new = 0
            for same in Levenshtein.opcodes(found[0], mended).as_matching_blocks():
                if (old, new) != (same.a, same.b):
                    yield Edit(found.start() + old, found.start() + same.a, mended[new : same.b])
                old, new = same.a + same.size, same.b + same.size


def invisible_edits(text: str) -> Iterator[Edit]:
    return (Edit(*found.span()) for found in _INVISIBLE.finditer(text))


@cache
def _common_words() -> frozenset[str]:
    return frozenset(word_list("common_words.txt"))


def hyphen_edits(text: str) -> Iterator[Edit]:
    """Across a line end, `cou-rier` becomes one word. `well-known` keeps its hyphen, since each half is a word."""
    for found in _HYPHENATED.finditer(text.replace("‐", "-")):  # one opening character is far quicker to find
        before = _LAST_WORD.search(text, max(found.start() - _LONGEST_WORD, 0), found.start())
        first, second, known = before[0] if before else "", found[1], _common_words()
        if second in ("and", "or"):  # pre- and post-war
            continue
        is_compound = (second[0].isupper() and not first.isupper()) or (
            (first + second).lower() not in known and {first.lower(), second.lower()} <= known
        )
        yield Edit(found.start() + is_compound, found.end())
