"""Answers about the message in a text, with offsets into the text as it was given."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from typing import Any, TypeVar

from kgstore.text.cleaning import Message, find_message

T = TypeVar("T")


def _restored(answer: Any, text: str, message: Message) -> Any:
    """Every part of an answer that has a `start` and an `end` gets those of the original."""
    if type(answer) in (list, tuple):
        return type(answer)(_restored(part, text, message) for part in answer)
    if not dataclasses.is_dataclass(answer) or isinstance(answer, type):
        return answer
    names = [field.name for field in dataclasses.fields(answer) if field.init]
    parts = {name: _restored(getattr(answer, name), text, message) for name in names}
    if {"text", "start", "end"} <= parts.keys():
        start, end = message.original_span(parts["start"], parts["end"])
        parts |= {"text": text[start:end], "start": start, "end": end}
    return dataclasses.replace(answer, **parts)


def about_message(text: str, clean: bool, ask: Callable[[str], T]) -> T:
    message = find_message(text) if clean else Message(text)
    answer = ask(message.text)
    return _restored(answer, text, message) if message.steps else answer


def about_messages(
    texts: Iterable[str], clean: bool, ask: Callable[[Iterator[str]], Iterator[T]]
) -> Iterator[T]:
    """As `about_message`, for a stream, which is read one text at a time."""
    pairs, ahead = tee((text, find_message(text) if clean else Message(text)) for text in texts)
    for answer, (text, message) in zip(ask(message.text for _, message in ahead), pairs, strict=True):
        yield _restored(answer, text, message) if message.steps else answer
