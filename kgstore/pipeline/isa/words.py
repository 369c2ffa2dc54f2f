"""The word classes of `data/isa_words.txt`, which explains each."""

import re

from kgstore.paths import word_list

_LINES = [line.split(": ") for line in word_list("isa_words.txt")]
_AGENT = re.compile(r"(?:[eo]r|ist|ian|ess|man|person)$")


def _words(wanted: str) -> frozenset[str]:
    return frozenset(
        word.replace("_", " ") for name, line in _LINES if name == wanted for word in line.split()
    )


KIND = _words("kind")
SERIAL = _words("serial")
SERIALISED = _words("serialised")
QUANTITY = _words("quantity")
RELATIONAL = _words("relational")
LOOSE = _words("loose")
PRIVATIVE = _words("privative")
TOPIC = _words("topic")
ADMINISTRATIVE = _words("administrative")
LAYOUT = _words("layout")
VAGUE = _words("vague")
_ROLE = _words("role")


def is_role(noun: str) -> bool:
    """Whether a noun looks like something that a person is."""
    return noun in _ROLE or bool(_AGENT.search(noun))
