"""Other ways in which people type a name: `macys`, `redsox`, `wal mart`, `springfield mo`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kgstore.query.understand.inventory import PROPER, TERM, Form, Inventory
from kgstore.text.tokens import FUNCTION_WORDS

LONGEST = 4  # words
_RUN_TOGETHER = range(5, 31)  # the letters of a word that may be several
_COMPLETIONS = 200  # of a town's name and one letter


def _split(inventory: Inventory, rest: str, done: str = "") -> Iterator[str]:
    """The known phrases that have these letters."""
    if not rest:
        yield done.rstrip()
    for cut in range(1, len(rest) + 1):
        if next(inventory.trie.iterkeys(done + rest[:cut]), None) is None:
            return
        if next(inventory.trie.iterkeys(longer := f"{done}{rest[:cut]} "), None) is not None:
            yield from _split(inventory, rest[cut:], longer)


def _with_region(inventory: Inventory, town: str, short: str) -> Iterator[str]:
    """Titles such as `Springfield, Missouri`, where the region has these letters in this order."""
    letters = re.compile(".*".join(map(re.escape, short)))
    for key in islice(inventory.trie.iterkeys(f"{town} {short[0]}"), _COMPLETIONS):
        form = inventory.form(key[:-1])
        name, comma, _ = inventory.candidate(form.low).name.partition(", ")
        if comma and name.count(" ") == town.count(" ") and letters.match(key, len(town) + 1):
            yield key[:-1]


def _spellings(
    inventory: Inventory, words: Sequence[str], forms: dict[int, Form]
) -> Iterator[tuple[int, str]]:
    first = forms.get(1)
    if len(words[0]) in _RUN_TOGETHER and not (first and first.flags & TERM):
        yield from ((1, phrase) for phrase in _split(inventory, words[0]))
    for size in range(1, len(words) + 1):
        phrase, last = " ".join(words[:size]), words[size - 1]
        for place, word in enumerate(words[:size]):
            if word.endswith("s") and word not in FUNCTION_WORDS:
                yield size, " ".join([*words[:place], word[:-1], "'s", *words[place + 1 : size]])
            if place and FUNCTION_WORDS.isdisjoint(words[place - 1 : place + 1]):
                yield size, " ".join(words[:place]) + " ".join(words[place:size])
        is_town = size in forms and forms[size].flags & TERM and last not in FUNCTION_WORDS
        if is_town and size < len(words) and len(words[size]) == 2 and words[size] not in FUNCTION_WORDS:
            yield from ((size + 1, each) for each in _with_region(inventory, phrase, words[size]))


def respelled(
    inventory: Inventory, words: Sequence[str], forms: dict[int, Form]
) -> Iterator[tuple[int, str, Form]]:
    """The number of words, the spelling and the form of each name that the words may begin with.

    `forms` are those that they begin with as they are.
    """
    for size, phrase in _spellings(inventory, words, forms):
        form = inventory.form(phrase)
        if form.flags & TERM and form.flags & PROPER:
            yield size, phrase, form
