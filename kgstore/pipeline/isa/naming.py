"""Sentences that introduce a name: `We release FooNet, a parser for …`, `FooNet: A Parser`, `a parser called FooNet`.

A parser seldom knows such a name for one, so the sentence is cut down to `It is a parser`, as definitions are.
"""

import re
from collections.abc import Iterator

from kgstore.pipeline.isa.selection import clause_of

_NAME = r"(?<![\w@#-])(?P<name>(?=[\w.+-]*[A-Z])[^\W_][\w.+-]*[\w+])"
_AN = r"(?:an?|the first) "
_INTRODUCED = re.compile(
    rf"\b(?:propose|present|introduce|release|develop|describe|build|create|construct|announce|launch)(?:s|e?d)? "
    rf"{_NAME}(?: \([^()]*\))?(?:,|:| ?[–—]| -+) ?(?P<what>{_AN}.*)"
)
_TITLED = re.compile(rf"^{_NAME}(?::| ?[–—]| -+) (?P<what>(?i:{_AN}).*)")
_CALLED = re.compile(
    rf"\b(?P<what>{_AN}(?:(?!an? )[\w-]+,? ){{0,7}}?[\w-]+),? (?:(?:which |that )?(?:is |we )?)"
    rf"(?:called|named|dubbed|termed|coined|call|namely) (?:as )?[\"“]?{_NAME}(?! [A-Z])"
)
# `a dataset, FooSet, that …`
_SET_OFF = re.compile(rf"\b(?P<what>an? (?:new|novel) (?:[\w-]+ ){{0,5}}[\w-]+), {_NAME}[,.]")


def naming_clauses(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each introduced name starts and ends, and the clause that says what it is."""
    for pattern in (_TITLED, _INTRODUCED, _CALLED, _SET_OFF):
        found = pattern.search(text)
        # A title's first word has a capital whatever it is.
        if found and not (pattern is _TITLED and found["name"][1:].islower() and len(text) > 200):
            what = found["what"].lower() if pattern is _TITLED else found["what"]
            if clause := clause_of("is", what):
                yield *found.span("name"), clause
