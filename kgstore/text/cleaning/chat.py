"""Slack's markup: mentions of people, links with their labels, and the names of emoji."""

import re
from collections.abc import Iterator

from kgstore.text.cleaning.edits import Edit
from kgstore.text.cleaning.markup import without_code

_PERSON = r"<@[UWB][A-Z0-9]{2,20}(?:\|[^<>\n]{0,80})?>"
_NOTICE = re.compile(rf"{_PERSON} has (?:joined|left) the (?:channel|group)\.?\s*")
_MARK = re.compile(
    rf"{_PERSON}|<!(?:here|channel|everyone|subteam\^\w+)(?:\|[^<>\n]{{0,80}})?>"
    r"|<(?:#[CG][A-Z0-9]{2,20}(?=[|>])|(?:https?://|mailto:|tel:|!date\^)[^<>|\n]++(?=\|))\|?(?P<label>[^<>\n]*+)>"
)
MAYBE_CHAT = re.compile(r"<(?:[@!#]|http|mailto:|tel:)")
_EMOJI = re.compile(r"(?<!\S)(?::(?:[a-z][a-z0-9_+-]{1,40}|[+-]1|100):){1,20}+(?![^\s.,!?])")
_MAYBE_EMOJI = re.compile(r":[a-z0-9_+-]{2,41}+:")  # one opening character is far quicker to find


def chat_edits(text: str) -> Iterator[Edit]:
    if _NOTICE.fullmatch(text):
        yield Edit(0, len(text))
        return
    for found in _MARK.finditer(without_code(text)):
        if found["label"]:
            yield Edit(found.start(), found.start("label"))
            yield Edit(found.end("label"), found.end())
        else:
            yield Edit(*found.span(), " ")


def emoji_edits(text: str) -> Iterator[Edit]:
    """At the start of a line, `:returns:` may be a field of reStructuredText. Emoji alone are the message."""
    if not _MAYBE_EMOJI.search(text):
        return
    code_free = without_code(text)
    if any(map(str.isalpha, _EMOJI.sub("", code_free))):
        found = _EMOJI.finditer(code_free)
        yield from (Edit(*each.span()) for each in found if text[each.start() - 1 : each.start()] != "\n")
