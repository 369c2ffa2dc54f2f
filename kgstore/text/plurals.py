"""Singular and plural of normalised phrases. Spelling only proposes; a vocabulary decides."""

from collections.abc import Callable, Container

from kgstore.text.wordlists import word_list

_LINES = [line.split() for line in word_list("plurals.txt")]
LISTED = {one: many for one, *many in _LINES if one[0] != "-"}
ENDINGS = [(one[1:], many[1:]) for one, many, *_ in _LINES if one[0] == "-"]
SHORTEST = 4  # letters of a plural that is not listed, and of a word that has one of the endings

_SINGULAR = {each: one for one, many in LISTED.items() for each in many}
_SINGULAR_ENDINGS = tuple(one for one, _ in ENDINGS)
_PLURAL_ENDINGS = ("s", *(many for _, many in ENDINGS))

Known = Container[str] | Callable[[str], object]


def _regular(word: str) -> str:
    if word.endswith("sis"):
        return word[:-2] + "es"
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if word.endswith("y") and word[-2:-1] not in "aeiou" else word + "s"


def plurals(term: str) -> list[str]:
    """Every way to put the term's last word into the plural, the regular one first."""
    rest, space, word = term.rpartition(" ")
    if LISTED.get(word):
        return [rest + space + each for each in LISTED[word]]
    found = [rest + space + _regular(word)]
    if len(word) >= SHORTEST and word.endswith(_SINGULAR_ENDINGS):
        found += [term[: -len(one)] + many for one, many in ENDINGS if word.endswith(one)]
    return found


def _guesses(word: str) -> list[str]:
    if word in _SINGULAR:
        return [_SINGULAR[word]] if _SINGULAR[word] != word else []
    if len(word) < SHORTEST or not word.endswith(_PLURAL_ENDINGS):
        return []
    guesses = [word[:-2]] if word.endswith(("sses", "xes", "ches", "shes")) else []
    guesses += [word[:-3] + "y"] if word.endswith("ies") else []
    guesses += [word[:-1], word[:-2], word[:-2] + "is"] if word.endswith("es") else [word[:-1]]
    if word.endswith(_PLURAL_ENDINGS[1:]):
        guesses += [word[: -len(many)] + one for one, many in ENDINGS if word.endswith(many)]
    return guesses


def singulars(term: str) -> list[str]:
    """Every term that this one could be the plural of. The likeliest is first: `box` before `boxe`."""
    rest, space, word = term.rpartition(" ")
    return [rest + space + guess for guess in dict.fromkeys(_guesses(word)) if word in plurals(guess)]


def _test(known: Known) -> Callable[[str], object]:
    return known if callable(known) else known.__contains__


def singular(term: str, known: Known) -> str | None:
    """The known term that this one is the plural of, if any."""
    rest, space, word = term.rpartition(" ")
    for guess in _guesses(word):
        if _test(known)(rest + space + guess) and word in plurals(guess):
            return rest + space + guess
    return None


def plural(term: str, known: Known) -> str | None:
    """The known term that is the plural of this one, if any."""
    return next(filter(_test(known), plurals(term)), None)


def singular_acronym(written: str) -> str:
    """`LLM` for `LLMs`. Any other word stays as it is."""
    return written[:-1] if written.endswith("s") and sum(map(str.isupper, written)) > 1 else written
