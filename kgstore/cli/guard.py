"""Checks, before a command runs, that no output would overwrite an input, a store or another output."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from kgstore.errors import UsageError
from kgstore.io.files import check_output, same_file

# The names of the commands' parameters.
_OUTPUTS = ("output", "html", "save_model", "plot", "rows_output", "review", "save_counts")
# These write every row of --input back with their answer, and `TextInput` checks that nothing else is lost.
_IN_PLACE = ("classify", "understand", "categorize", "embed")


def _paths(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    for name, value in arguments.items():
        yield from (
            (name, path) for path in (value if isinstance(value, list) else [value]) if isinstance(path, Path)
        )


def _is_stdin(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    return False


def _check(command: str, arguments: Mapping[str, Any]) -> None:
    paths = list(_paths(arguments))
    for name, output in paths:
        if name not in _OUTPUTS:
            continue
        check_output(output)
        if _is_stdin(output):
            raise UsageError(f"{output} is also the command's standard input. Write to another file.")
        for other, path in paths:
            is_in_place = (name, other) == ("output", "input") and command in _IN_PLACE
            if other == name or (is_in_place and output.suffixes[-2:] == path.suffixes[-2:] != []):
                continue
            if same_file(output, path) or (
                output.is_file() and output.resolve().is_relative_to(path.resolve())
            ):
                use = "writes another result to" if other in _OUTPUTS else "reads"
                raise UsageError(f"{output} is a file that the command {use}. Write to another file.")


def guarded(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def run(**arguments: Any) -> Any:
        _check(command.__name__, arguments)
        return command(**arguments)

    return run
