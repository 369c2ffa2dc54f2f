"""The words of a query that say what is not wanted: `without arms`, `no drill`, `gluten free`."""

from collections.abc import Sequence

from kgstore.query.shop.tagging import listed
from kgstore.query.understand.inventory import PLAIN, PROPER, TERM, UNKNOWN, Form
from kgstore.text.tokens import DETERMINERS, FUNCTION_WORDS

_NEGATORS = listed("negation")
_PREFIXES = frozenset({"no", "non", "not"})  # these reach one word, since the head may follow: `no drill rod`
_CONTINUING = DETERMINERS | {"any", "and", "or", "nor", "in"}
CUES = _NEGATORS | {"free", "o"}


def _is_suffix(words: Sequence[str], known: Sequence[dict[int, Form]], place: int) -> bool:
    """Whether `free` belongs to the noun before it, and not to `free range` or `free shipping`."""
    before = known[place - 1].get(1, UNKNOWN)
    if words[place - 1] in FUNCTION_WORDS or (before.flags & PLAIN and not before.flags & TERM):
        return False
    if 2 in known[place - 1] or place == len(words) - 1:
        return True
    opens_term = known[place].get(2, UNKNOWN).flags & TERM
    return not opens_term and not words[place + 1].endswith(("ing", "delivery"))


def _scope(words: Sequence[str], known: Sequence[dict[int, Form]], place: int) -> range:
    word, start = words[place], place + 1
    if word == "free":
        return range(place - 1, place) if place and _is_suffix(words, known, place) else range(0)
    if word == "o" and words[place - 1 : place] != ["w"]:
        return range(0)
    if word in _PREFIXES:
        while start < len(words) - 1 and words[start] in FUNCTION_WORDS:
            start += 1
        if start == len(words) or words[start][0].isdigit():  # `no 2 pencil`
            return range(0)
        terms = [size for size, form in known[start].items() if form.flags & TERM and not form.flags & PROPER]
        size = max(terms, default=1)
        return range(start, start + (size if place or start + size < len(words) else 1))
    end = start
    while end < len(words) and (words[end] not in FUNCTION_WORDS or words[end] in _CONTINUING):
        if words[end] == "in" and end > start:
            break
        end += 1
    return range(start, end)


def negations(words: Sequence[str], known: Sequence[dict[int, Form]]) -> list[tuple[int, range]]:
    """The place of each word that negates, and those of the words that it negates."""
    return [
        (place, scope)
        for place, word in enumerate(words)
        if word in CUES and (scope := _scope(words, known, place))
    ]
