"""A key that English words share if they sound alike, in the manner of Metaphone (Philips 1990)."""

import re

_RULES = [
    (re.compile(pattern, re.MULTILINE), sound)
    for pattern, sound in (
        (r"^[kgp](?=n)|^w(?=r)|^p(?=s)|(?<=m)b$|(?<=[aeiou])gh|(?<=[wrk])h", ""),
        (r"ph", "f"),
        (r"t?ch|sh|[cst]i(?=[ao])", "X"),
        (r"s?c(?=[eiy])|z", "s"),
        (r"d?g(?=[eiy])", "j"),
        (r"x", "ks"),
        (r"[cqg]", "k"),
        (r"d", "t"),
        (r"^[aeiouy]", "A"),
        (r"[aeiouywh]", ""),
        (r"(.)\1+", r"\1"),
    )
]


def sound_key(word: str) -> str:
    """Its consonants as they are heard: `spkt` for `spigot` and `spicket`. Each line is taken for a word."""
    for pattern, sound in _RULES:
        word = pattern.sub(sound, word)
    return word
