"""Mending one wrong, missing, extra or swapped letter in a known name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kgstore.query.understand.inventory import OWN, PLAIN, TERM, Inventory
from kgstore.text.phrases import MAX_WORDS
from kgstore.text.typos import one_edit_away


@dataclass(frozen=True)
class SpellingSettings:
    shortest: int = 4  # a shorter word is one letter from too many others
    longest: int = 30
    # A corpus has typos too. A word that is no term, and is seen less often than this, may be one.
    rare: int = 5


SETTINGS = SpellingSettings()


def _best_name(inventory: Inventory, words: Sequence[str], place: int) -> tuple[int, bool, float]:
    """How good the best term over one word is: its length, whether it is the user's, and its fame."""
    return max(
        (
            (size, bool(form.flags & OWN), math.log1p(form.mentions))
            for start in range(max(0, place - MAX_WORDS + 1), place + 1)
            for size, form in inventory.starting(" ".join(words[start : place + MAX_WORDS]) + " ")
            if start + size > place and form.flags & TERM
        ),
        default=(0, False, 0.0),
    )


def corrected(inventory: Inventory, words: Sequence[str]) -> list[str]:
    """The words, with each unknown one replaced where one edit makes it a term or part of one."""
    words = list(words)
    for place, word in enumerate(words):
        form = inventory.form(word)
        if not (SETTINGS.shortest <= len(word) <= SETTINGS.longest and word.isalpha()):
            continue
        if form.flags & PLAIN or form.mentions >= SETTINGS.rare or _best_name(inventory, words, place)[0]:
            continue
        options = [
            (_best_name(inventory, [*words[:place], other, *words[place + 1 :]], place), other)
            for other in one_edit_away(word)
            if other + " " in inventory.trie
        ]
        if options and (best := max(options))[0][0]:
            words[place] = best[1]
    return words
