"""The `kgstore` command: its subcommands, and how errors and warnings reach the user."""

import copy
import io
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer

from kgstore.cli.guard import guarded
from kgstore.cli.output import note
from kgstore.errors import KGStoreError, KGStoreWarning, UsageError
from kgstore.io.notes import sent_to
from kgstore.progress import showing
from kgstore.version import __version__

_MODULES = (
    *("classify", "topics", "taxonomy", "understand", "search", "glossary", "relatedness"),
    *("sql", "export", "serve", "build", "admin"),
)
# The sections of `--help`, in order. A test checks that every command is in one.
_PANELS = {
    "Everyday commands": ("classify", "topics", "understand", "concepts", "search", "sql", "build", "serve"),
    "Terms in texts": ("mentions", "keyphrases", "glossary", "disambiguate", "chunk"),
    "What things are": ("explore", "instances", "senses", "isa", "categorize", "ancestors", "taxonomy"),
    "Related things and vectors": (
        *("similar", "relatedness", "conceptualize", "embed", "context", "verb-concepts"),
    ),
    "Managing stores": ("info", "export", "diff", "migrate", "warm", "cache"),
    "Checking quality": ("check", "doubts", "cycles"),
    "Experimental": ("triples", "coref"),
}
_EVALUATIONS = ("classification", "taxonomy", "understanding")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kgstore {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn text into one DuckDB file of concepts, and classify, relate and understand text with it."""


def _guarded(command: Any) -> Any:
    command = copy.copy(command)
    command.callback = guarded(command.callback)
    return command


def create_app(only: str | None = None) -> typer.Typer:
    """Every command, or `only` one if there is one of that name: setting up forty of them takes a while."""
    app = typer.Typer(
        callback=_options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    commands = {}
    for module in _MODULES:
        for command in import_module(f"kgstore.cli.{module}").app.registered_commands:
            name = command.name or command.callback.__name__.replace("_", "-")
            commands[name] = _guarded(command)
            if name == only:
                app.registered_commands = [commands[name]]
                return app
    for panel, names in _PANELS.items():
        for name in names:
            commands[name].rich_help_panel = panel
            app.registered_commands.append(commands.pop(name))
    app.registered_commands += commands.values()
    evaluations = typer.Typer(help="Measure a store on a labelled file.", no_args_is_help=True)
    for area in _EVALUATIONS:
        evaluations.registered_commands += map(
            _guarded, import_module(f"kgstore.cli.eval_{area}").app.registered_commands
        )
    app.add_typer(evaluations, name="eval", rich_help_panel="Checking quality")
    return app


def _show_warning(message: Warning | str, category: type[Warning], *where: object, **more: object) -> None:
    note(f"Warning: {message}")


class _ClosedOutput(io.StringIO):
    def write(self, text: str) -> int:
        raise UsageError("Standard output is closed, so there is nowhere to print the result.")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _fail(message: str, status: int = 1) -> None:
    note(f"Error: {message}")
    raise SystemExit(status)


def _readable(argument: str) -> str:
    """Undecodable bytes arrive as surrogates. Keep them in a file's name, and replace them elsewhere."""
    return argument if os.path.lexists(argument) else argument.encode(errors="replace").decode()


def _stand_in_for_closed_streams() -> None:
    """Python has None for a stream that the shell closed."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stderr = sys.stderr or io.StringIO()
    sys.stdout = sys.stdout or _ClosedOutput()


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    arguments = [_readable(word) for word in arguments]
    _stand_in_for_closed_streams()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    with warnings.catch_warnings(), sent_to(_Notes()), showing(True):
        warnings.simplefilter("default", KGStoreWarning)
        warnings.showwarning = _show_warning
        try:
            create_app(arguments[0] if arguments else None)(arguments, prog_name="kgstore")
        except KGStoreError as error:
            _fail(str(error), 2 if isinstance(error, UsageError) else 1)
        except OSError as error:
            _fail(f"{error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
