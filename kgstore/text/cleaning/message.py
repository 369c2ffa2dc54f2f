"""The message in a text, and answers about it with offsets into the text as it was given."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import tee, zip_longest
from typing import Any, TypeVar

from kgstore.text.cleaning import footers, mail, words
from kgstore.text.cleaning.chat import MAYBE_CHAT, chat_edits, emoji_edits
from kgstore.text.cleaning.edits import Edit, Message
from kgstore.text.cleaning.markup import entity_edits, is_html, tag_edits
from kgstore.text.columns import Columns
from kgstore.text.loops import PhraseFinder
from kgstore.text.sentence import broken_lines
from kgstore.text.tokens import ADDRESS

_ADDRESS = re.compile(
    rf"<?(?:{ADDRESS.pattern})>?|\[(?:cid|image):[^\]\n]{{0,200}}\]|\bpic\.twitter\.com/\w+"
)
_DOMAIN = re.compile(r"@[\w-]++\.[A-Za-z]")  # unlike a mention
_FROM_SIGN = re.compile(r"(?:@|://|www\.|mailto:|\[(?:cid|image):|\.com/).*")
_FROM_AT = re.compile(r"@\S*")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
# Lines of uuencode or base64. A checksum has no capitals, and a gene's sequence no small letters.
_ENCODED = re.compile(
    r"\n(?:M[ -`]{60}|(?=[A-Za-z0-9+/]{60})(?=[^\n]*[a-z])(?=[^\n]*[A-Z])(?=[^\n]*\d|[^\n]{76}\r?$)"
    r"[A-Za-z0-9+/]{60,}+=*)(?=\r?$)",
    re.MULTILINE,
)
_BLOCK_TEXTS, _BLOCK_CHARACTERS = 1000, 5_000_000  # the texts among which footers are looked for

# A text without one of these is spared the pattern that it hints at.
_OF_LINKS = frozenset({".com/", "www."})
_HINTS = PhraseFinder(
    *_OF_LINKS, *mail.RUN_ON_HINTS, *mail.MARKERS, *footers.NOTICE_HINTS, *footers.BANNER_HINTS
)


def _has_link(text: str, hints: set[str]) -> bool:
    """The finder is full, and one character is quick to look for."""
    has_picture = "[" in text and ("[cid:" in text or "[image:" in text)
    return has_picture or ("/" in text and "://" in text) or not _OF_LINKS.isdisjoint(hints)


def _address_edits(text: str, has_link: bool) -> Iterator[Edit]:
    """The pattern is slow, so it starts at the word that has a sign of an address."""
    end = 0
    for sign in (_FROM_SIGN if has_link or "mailto:" in text else _FROM_AT).finditer(text):
        start, end = max(text.rfind(" ", end, sign.start()), end), sign.end()
        for found in _ADDRESS.finditer(text, start, end):
            yield Edit(*found.span(), " ")


def _without_markup(message: Message) -> Message:
    if "\x1b" in message.text:  # pasted from a terminal
        message = message.edited(Edit(*found.span()) for found in _COLOUR.finditer(message.text))
    was_html = "<" in message.text and is_html(message.text)
    if was_html:
        message = message.edited(tag_edits(message.text))
    if "&" in message.text:
        is_escaped = not was_html and "<" not in message.text
        message = message.edited(entity_edits(message.text))
        if is_escaped and "<" in message.text and is_html(message.text):
            message = message.edited(tag_edits(message.text))
            message = message.edited(entity_edits(message.text))
    return message


def _mended(message: Message) -> Message:
    if not message.text.isascii():
        message = message.edited(words.garble_edits(message.text))
        message = message.edited(words.invisible_edits(message.text))
    return message


def _dehyphenated(message: Message) -> Message:
    return message.edited(words.hyphen_edits(message.text)) if "\n" in message.text else message


def _without_mail(message: Message, hints: set[str], forwards: bool) -> Message:
    text, has_history = message.text, not hints.isdisjoint(mail.RUN_ON_HINTS)
    if has_history and not forwards and (end := mail.run_on_history(text)):
        message = message.edited([Edit(end, len(text))])
    if not hints.isdisjoint(footers.BANNER_HINTS):
        message = message.edited(footers.banner_edits(message.text))
    if not hints.isdisjoint(footers.NOTICE_HINTS):
        message = message.edited(footers.notice_edits(message.text))
    if "\n" in text:
        if has_history or "\n>" in text or mail.CUE.search(text):
            has_marker = not hints.isdisjoint(mail.MARKERS)
            message = message.edited(mail.mail_edits(message.text, has_marker, forwards))
        if _ENCODED.search(message.text):
            message = message.edited(Edit(*found.span()) for found in _ENCODED.finditer(message.text))
    return message


def _message(text: str, forwards: bool = False) -> Message:
    message = Message(text)
    if "<" in text and MAYBE_CHAT.search(text):
        message = message.edited(chat_edits(text))
    message = _mended(_without_markup(message))
    hints = _HINTS.within(message.text)
    message = _without_mail(message, hints, forwards)
    has_link = _has_link(message.text, hints)
    if has_link or ("@" in message.text and _DOMAIN.search(message.text)):
        bare = message.edited(_address_edits(message.text, has_link))
        # An address that is all there is, as in a search log, is the message.
        message = bare if any(map(str.isalnum, bare.text)) else message
    if ":" in message.text and (" :" in message.text or message.text.startswith(":")):
        message = message.edited(emoji_edits(message.text))
    return _dehyphenated(message)


def _unwrapped(text: str, forwards: bool = False) -> Message:
    message = _message(text, forwards)
    return message.edited(Edit(start, end, " ") for start, end in broken_lines(message.text))


def _by_column(text: str, find: Callable[[str, bool], Message]) -> Message:
    if not isinstance(text, Columns):
        return find(text, False)
    message, end, forwards = Message(str(text)), len(text), mail.is_forward(text)
    for cell in filter(None, reversed(text.cells)):
        message = message.with_part(find(cell, forwards), end - len(cell))
        end -= len(cell) + 1
    return message


def find_message(text: str) -> Message:
    """The text without markup, web addresses, earlier messages, signature and legal notice."""
    return _by_column(text, _message)


def _is_plain(text: str) -> bool:
    """Whether there is surely nothing to clean, as in most short texts."""
    has_marks = "\n" in text or "<" in text or "&" in text or "@" in text or ":" in text or "\x1b" in text
    return not (has_marks or not text.isascii() or _HINTS.within(text))


def _clean_cell(text: str, forwards: bool = False) -> str:
    if _is_plain(text):
        return text
    message = _message(text, forwards)
    return message.text.strip() if message.steps else text


def _clean_cells(text: str) -> list[str]:
    if not isinstance(text, Columns):
        return [_clean_cell(text)]
    return [_clean_cell(cell, mail.is_forward(text)) for cell in text.cells]


def clean(text: str) -> str:
    return "\n".join(filter(None, _clean_cells(text)))


def without_markup(text: str) -> str:
    """For a text that is no message, such as a product's description: HTML and entities go, and words are mended."""
    return _dehyphenated(_mended(_without_markup(Message(str(text))))).text


def _without_footers(rows: list[list[str]]) -> list[str]:
    columns = [footers.without_footers(list(cells)) for cells in zip_longest(*rows, fillvalue="")]
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def clean_all(texts: Iterable[str]) -> Iterator[str]:
    """The message of each text, also without a footer that recurs among the thousand texts around it."""
    block: list[list[str]] = []
    before: list[list[str]] = []
    size = 0
    for text in texts:
        block.append(_clean_cells(text))
        size += len(text)
        if len(block) == _BLOCK_TEXTS or size > _BLOCK_CHARACTERS:
            yield from _without_footers(block)
            before, block, size = block, [], 0
    if block:  # the last few alone could not tell a footer
        yield from _without_footers(before[len(block) :] + block)[-len(block) :]


T = TypeVar("T")


@cache
def _fields(kind: type) -> tuple[str, ...]:
    return (
        tuple(each.name for each in dataclasses.fields(kind) if each.init)
        if dataclasses.is_dataclass(kind)
        else ()
    )


def _restored(answer: Any, text: str, message: Message) -> Any:
    """Every part of an answer that has a `start` and an `end` gets those of the original."""
    kind: type = type(answer)
    if kind is list or kind is tuple:
        return kind([_restored(part, text, message) for part in answer])
    if not (names := _fields(kind)):
        return answer
    parts = {name: _restored(getattr(answer, name), text, message) for name in names}
    if {"text", "start", "end"} <= parts.keys():
        start, end = message.original_span(parts["start"], parts["end"])
        parts |= {"text": text[start:end], "start": start, "end": end}
    return kind(**parts)


def _asked_about(text: str, clean: bool) -> Message:
    """These questions read sentences, so a line that was broken inside one is joined."""
    return _by_column(text, _unwrapped) if clean and not _is_plain(text) else Message(str(text))


def about_message(text: str, clean: bool, ask: Callable[[str], T]) -> T:
    message = _asked_about(text, clean)
    answer = ask(message.text)
    return _restored(answer, text, message) if message.steps else answer


def about_messages(
    texts: Iterable[str], clean: bool, ask: Callable[[Iterator[str]], Iterator[T]]
) -> Iterator[T]:
    """As `about_message`, for a stream, which is read one text at a time."""
    pairs, ahead = tee((text, _asked_about(text, clean)) for text in texts)
    for answer, (text, message) in zip(ask(message.text for _, message in ahead), pairs, strict=True):
        yield _restored(answer, text, message) if message.steps else answer
