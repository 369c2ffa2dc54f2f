"""The types of requests and replies, made from the signatures of the methods that answer them."""

import inspect
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from kgstore.query.labels import Label
from kgstore.server.problems import Failure
from kgstore.server.questions import Question, method_of

_CHARACTERS = 100_000  # in one string
_LABELS = 1000
# These decide how much work a small request can ask for.
_LARGEST = {"top": 1000, "count": 1000, "dimensions": 10_000, "up": 10, "down": 3}
_CONFIG = ConfigDict(extra="forbid", str_max_length=_CHARACTERS, allow_inf_nan=False)
# Python's `Labels` may also be a path or a data frame.
_Labels = (
    Annotated[list[str | Label], Field(max_length=_LABELS)]
    | Annotated[dict[str, str | list[str] | None], Field(max_length=_LABELS)]
)
_TYPES: dict[str, tuple[Any, Any]] = {
    "labels": (_Labels | None, None),
    "categories": (_Labels, ...),
    "candidates": (Annotated[list[str], Field(max_length=_LABELS)], []),
}


def _option(parameter: inspect.Parameter) -> tuple[Any, Any]:
    bounded = parameter.annotation, Field(parameter.default, le=_LARGEST.get(parameter.name))
    return _TYPES.get(parameter.name, bounded)


def is_optional(question: Question) -> bool:
    """Whether it can be asked about no subject, as `context` can about a concept alone."""
    parameters = inspect.signature(method_of(question)).parameters
    return all(name in parameters and parameters[name].default is None for name in question.subject)


def request_type(question: Question, batch_size: int) -> type[BaseModel]:
    fields: dict[str, Any] = dict.fromkeys(question.subject, (str | None, None))
    if question.plural and question.takes == "collection":
        fields[question.plural] = list[str], ...
    elif question.plural:
        about = (
            f"A batch, in place of {' and '.join(question.subject)}. The reply is a list in the same order."
        )
        kind = list[tuple[str, str]] if len(question.subject) == 2 else list[str]
        fields[question.plural] = kind | None, Field(None, max_length=batch_size, description=about)
    parameters = inspect.signature(method_of(question)).parameters
    fields |= {name: _option(parameters[name]) for name in question.options}
    name = f"{question.name.title().replace('_', '')}Request"
    return create_model(name, __config__=_CONFIG, **fields | dict(question.extra))


def reply_type(question: Question) -> Any:
    one = question.returns or inspect.signature(method_of(question)).return_annotation
    if not question.subject:
        return one
    return one | list[one | Failure if question.takes == "one" else one]  # type: ignore[misc]
