"""Concepts from the labels on an encyclopedia's article: its qualifier, categories, description and infobox."""

import re
from collections.abc import Container

from kgstore.pipeline.isa.words import (
    ADMINISTRATIVE,
    KIND,
    LAYOUT,
    LOOSE,
    PRIVATIVE,
    RELATIONAL,
    TOPIC,
    is_role,
)
from kgstore.text.number import singular
from kgstore.text.titles import split_title
from kgstore.text.tokens import FUNCTION_WORDS, normalize

_MAX_WORDS = 3
_COMPLEMENT = re.compile(
    r",| \(| (?:\w+ed |born |made |set |shot |written |built |known |\w+ing (?=in |to |for |from |the ))?"
    r"(?:of|in|on|at|by|for|from|with|to|about|who|that|which|under|during|involving|featuring|using|containing) "
)


_CONJUNCT = re.compile(r",? and |, | & |/")
_AFTER_THE_NOUNS = re.compile(
    _COMPLEMENT.pattern.replace(",| ", ";| ", 1) + r"| (?:since|between|near|as|where|born) "
)
_KIND_OF = re.compile(
    rf"^(?:an? |the )?(?:(?:\w+ )?(?:{'|'.join(sorted(KIND))}) of (?:an? )?)?", re.IGNORECASE
)
_NO_KIND = re.compile(
    r"none|noreplace|topics? referred|(?:wikimedia )?lists? |overview |index ", re.IGNORECASE
)


def _narrowed(modifiers: list[str], head: str) -> str | None:
    """The head with its nearest modifiers. A hyphenated one is kept whole or not at all."""
    units = [normalize(modifier).split() for modifier in modifiers]
    if head in RELATIONAL or any(PRIVATIVE.intersection(unit) for unit in units):
        return None
    kept = head.split()
    for unit in reversed(units):
        plain = all(word.isalpha() and word not in LOOSE and word not in FUNCTION_WORDS for word in unit)
        if not plain or "century" in unit or len(kept) + len(unit) > _MAX_WORDS:
            break
        kept[:0] = unit
    return " ".join(kept)


def qualifier_concept(title: str, count_nouns: Container[str]) -> str | None:
    """`movie` from `Titanic (1997 movie)`, but nothing from `Field (physics)` or `Paris (Texas)`."""
    *modifiers, last = _COMPLEMENT.split(split_title(title)[1])[0].split() or [""]
    head = normalize(last)
    if not last.islower() or head not in count_nouns or head in TOPIC or head.endswith("ics"):
        return None
    # In "(Beatles album)" the name only tells two albums apart.
    return _narrowed(modifiers if all(word.islower() or word == "TV" for word in modifiers) else [], head)


def category_concept(category: str, count_nouns: Container[str]) -> str | None:
    """`american chess player` from `American chess players`. A singular head names a topic, not a kind."""
    *modifiers, last = _COMPLEMENT.split(category.removeprefix("Category:").replace("_", " "))[0].split() or [
        ""
    ]
    if (modifiers and not last.islower()) or "and" in modifiers:
        return None
    *prefix, word = normalize(last).split() or [""]
    head = singular(word, count_nouns)
    if head is None or head in ADMINISTRATIVE or head in TOPIC:
        return None
    if not modifiers and re.search(r" in (?:[a-z]|popular)", category):
        return None  # "Horses in art" holds paintings
    # Half of a name is no modifier: "Columbia University scientists".
    names = [position for position, word in enumerate(modifiers) if position and not word.islower()]
    return _narrowed(modifiers[names[-1] + 1 :] if names else modifiers, " ".join([*prefix, head]))


def description_concepts(description: str) -> list[str]:
    """`american singer` and `songwriter` from the short description `American singer-songwriter (born 1989)`."""
    if _NO_KIND.match(description):
        return []
    opening = _KIND_OF.sub("", description)
    # In "2020 film directed by" the participle goes with the complement; a year may end the phrase too.
    phrases = _CONJUNCT.split(re.sub(r"[ \d–-]+$", "", _AFTER_THE_NOUNS.split(opening)[0]))
    found = []
    for position, phrase in enumerate(phrases):
        *modifiers, last = phrase.split() or [""]
        parts = last.split("-")
        heads = [normalize(part) for part in (parts if all(map(is_role, parts)) else [last])]
        is_name = not last.islower() and bool(modifiers or position) and not is_role(heads[0])
        # "Film and television actor" is no film.
        shares_head = position < len(phrases) - 1 and " " in phrases[-1] and is_role(phrases[-1])
        if is_name or (shares_head and not is_role(heads[0])) or not heads[0].replace(" ", "").isalpha():
            continue
        found += [_narrowed(modifiers, heads[0]), *heads[1:]]
    return [concept for concept in found if concept and concept not in FUNCTION_WORDS]


def infobox_concept(name: str, count_nouns: Container[str]) -> str | None:
    """`video game` from `Infobox video game`. `Infobox football biography` names a layout, and not a kind."""
    *modifiers, head = normalize(name).split() or [""]
    if head not in count_nouns or head in TOPIC or head in LAYOUT:
        return None
    return _narrowed(modifiers, head)
