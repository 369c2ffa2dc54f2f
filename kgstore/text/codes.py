"""Names that are typed in many ways: codes such as `DCD-771`, and brands such as `Black & Decker`."""

import re

from kgstore.text.tokens import fold, words

_CODE = re.compile(r"(?=.*(?:\d|\w[-_./]\w))[\w./#-]{4,40}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_AND = re.compile(r"\s*&\s*|(?<=\w\w)\s*\+\s*(?=\w\w)")
_SHORTEST_NUMBER = 5  # digits; a shorter number in a query is a size or a count far more often than an id


def compact(text: str) -> str:
    """Only the letters and digits, folded."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


def is_code(text: str) -> bool:
    """Whether an id or model number could not be taken for a word or an amount."""
    return _CODE.fullmatch(text) is not None and not (text.isdigit() and len(text) < _SHORTEST_NUMBER)


def typed_spellings(name: str) -> list[str]:
    """The name, then how it is typed with `and` for its `&`, and without its apostrophes."""
    spellings = [name, _AND.sub(" and ", name)]
    spellings += [re.sub("['’]", "", each) for each in spellings]
    distinct = {tuple(words(each)): each for each in reversed(spellings)}
    return sorted(distinct.values(), key=spellings.index)
