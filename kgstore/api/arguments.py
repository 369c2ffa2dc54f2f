"""Checks the plain arguments of public calls against their annotations, so that a wrong one is a `UsageError`."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from kgstore.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")

_KINDS: dict[Any, tuple[type, str]] = {
    str: (str, "a string"),
    bytes: (bytes, "bytes"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    NoneType: (NoneType, "None"),
    os.PathLike[str]: (os.PathLike, "a path"),
    Sequence[str]: (Iterable, "a list of strings"),
}


def _kinds(annotation: Any) -> dict[type, str]:
    """What an annotation allows. Empty if it is more than plain values, which the callee checks itself."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return dict(_KINDS[member] for member in members) if all(member in _KINDS for member in members) else {}


def _check(name: str, value: object, kinds: dict[type, str]) -> None:
    if Iterable in kinds and isinstance(value, Iterable):
        # An iterator would be used up by a look at it.
        if iter(value) is value or all(isinstance(item, str) for item in value):
            return
    elif isinstance(value, tuple(kinds)):
        return
    remedy = " Make one call for each." if isinstance(value, list | tuple) and Iterable not in kinds else ""
    raise UsageError(f"{name} must be {' or '.join(kinds.values())}, not {value!r:.60}.{remedy}")


def checked(function: Callable[P, R]) -> Callable[P, R]:
    parameters = inspect.signature(function).parameters
    allowed = {name: kinds for name, each in parameters.items() if (kinds := _kinds(each.annotation))}

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        for name, value in (*zip(parameters, arguments, strict=False), *named.items()):
            if name in allowed and type(value) not in allowed[name]:
                _check(name, value, allowed[name])
        return function(*arguments, **named)

    return call if allowed else function


def checked_methods(kind: type[R]) -> type[R]:
    for name, method in list(vars(kind).items()):
        if inspect.isfunction(method) and not name.startswith("_"):
            setattr(kind, name, checked(method))
    return kind
