"""Writes docs/reference from the code: `make reference`."""

import ast
import dataclasses
import enum
import inspect
import itertools
import re
import textwrap
import typing
from pathlib import Path

import typer

import kgstore
from kgstore.cli.app import create_app
from kgstore.cli.options import FormatOption, StoreOption
from kgstore.store.schema import metadata

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
SHARED = {typing.get_args(option)[1].help for option in (StoreOption, FormatOption)}
NOTE = "<!-- Written by `make reference`. -->"
TERMS = (
    "`crx` (Concept Raw Context) and `ccx` (Concept-Concept Context) are two kinds of embedding, and `esa` is\n"
    "Explicit Semantic Analysis. The [glossary](../start.md#glossary) explains these and the other terms, and\n"
    "lists [the papers](../start.md#the-papers)."
)


def commands(group=None, prefix="kgstore"):
    group = group or typer.main.get_command(create_app())
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def flag(parameter):
    if parameter.param_type_name == "argument":
        return parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
    return ", ".join([*parameter.opts, *parameter.secondary_opts])


def _values(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    if inspect.isclass(hint) and issubclass(hint, enum.Enum):
        return [member.value for member in hint]
    return [value for part in typing.get_args(hint) for value in _values(part)]


def choices(command, parameter):
    return _values(inspect.signature(command.callback).parameters[parameter.name].annotation)


def _cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def _commands_page():
    yield "# Commands"
    yield (
        "Results go to stdout, and progress and warnings to stderr. `-` is stdin. The exit status is 0, 1 for an\n"
        "error, or 2 for wrong usage. Commands that read a store take `--store` (default: `KGSTORE_PATH`, else the\n"
        "starter store) and `--format table|tsv|csv|json|jsonl` (default: a table on a terminal, TSV in a pipe)."
    )
    yield f"To choose one, see [which command do I want?](../start.md#which-command-do-i-want)\n{TERMS}"
    for name, command in commands():
        yield f"## `{name}`\n\n{inspect.cleandoc(command.help)}"
        rows = []
        for parameter in command.params:
            if parameter.help in SHARED or parameter.hidden:
                continue
            notes = [parameter.help or ""]
            if allowed := choices(command, parameter):
                notes.append(f"One of {', '.join(f'`{choice}`' for choice in allowed)}.")
            if parameter.default is not None and parameter.default is not False:
                notes.append(f"Default: `{parameter.default}`.")
            if parameter.multiple and "Repeat" not in notes[0]:
                notes.append("Repeatable.")
            rows.append(f"| `{flag(parameter)}` | {_cell(' '.join(notes))} |")
        if rows:
            yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def signature(function):
    """Names, kinds and defaults: what a caller depends on."""
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def members(cls):
    return [
        (name, member)
        for name, member in inspect.getmembers(cls)
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
        if (cls.__name__, name) != ("Store", "db")  # which the manual says is not public
    ]


def _doc(thing):
    text, prompt, example = (inspect.getdoc(thing) or "").partition(">>> ")
    summary, _, arguments = text.partition("Args:\n")
    arguments = re.sub(r"(?m)^    (\w+):", r"- `\1`:", arguments).replace("\n        ", "\n  ")
    return (summary + arguments).strip() + (f"\n\n```pycon\n{prompt}{example}\n```" if example else "")


def _source(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _type(annotation):
    """As the source has it, since evaluating it would spell out every alias."""
    text = re.sub(r"'([\w.\[\]]+)'", r"\1", ast.unparse(annotation))  # forward references
    if "Literal" in text:
        return ast.unparse(annotation)
    return re.sub(r"\b(Floats|Ints|Doubles)\b", "numpy.ndarray", text).replace("nx.", "networkx.")


def returns(function):
    return _type(_source(getattr(function, "fget", function)).returns)


def fields(cls):
    """The name, type and description of each public field. A description is the string below the field."""
    found = {}
    for base in filter(dataclasses.is_dataclass, reversed(cls.__mro__)):
        for line, below in itertools.pairwise([*_source(base).body, None]):
            if isinstance(line, ast.AnnAssign):
                meaning = below.value.value if isinstance(below, ast.Expr) else ""
                found[line.target.id] = _type(line.annotation), meaning
    return [(f.name, *found[f.name]) for f in dataclasses.fields(cls) if not f.name.startswith("_")]


def _described(function):
    result = returns(function)
    return _doc(function) + ("" if result == "None" else f"\n\nReturns `{result}`.")


def _python_page():
    yield "# Python API"
    yield "Everything here is in `kgstore`. Results are immutable. See also [integrations](../integrations.md)."
    yield TERMS
    things = {name: getattr(kgstore, name) for name in kgstore.__all__}
    errors = {
        name: thing
        for name, thing in things.items()
        if inspect.isclass(thing) and issubclass(thing, Exception)
    }
    for name, thing in things.items():
        if inspect.isfunction(thing):
            yield f"## `{name}{signature(thing)}`\n\n{_described(thing)}"
    classes = [name for name, thing in things.items() if inspect.isclass(thing) and name not in errors]
    for name in sorted(classes, key=lambda name: (name != "Store", name)):
        yield f"## `{name}`\n\n{_doc(things[name])}"
        if dataclasses.is_dataclass(things[name]):
            rows = [f"| `{f}` | `{_cell(kind)}` | {_cell(text)} |" for f, kind, text in fields(things[name])]
            yield "\n".join(["| Field | Type | Meaning |", "|---|---|---|", *rows])
        for member_name, member in members(things[name]):
            call = "" if isinstance(member, property) else signature(member)
            yield f"### `{name}.{member_name}{call}`\n\n{_described(member)}".strip()
    rows = [
        f"| `{name}` | `{error.__bases__[0].__name__}` | {_cell(error.__doc__)} |"
        for name, error in errors.items()
    ]
    yield "\n".join(["## Errors\n", "| Class | Is a | Meaning |", "|---|---|---|", *rows])


def _schema_page():
    yield "# Tables"
    yield "These may change through migrations. Programs should use the [views and macros](../sql.md), which do not."
    yield f"A type that ends in `?` may be NULL.\n{TERMS}"
    for name, table in sorted(metadata.tables.items()):
        rows = [
            f"| `{c.name}` | {c.type}{'?' if c.nullable else ''} | {_cell(c.comment)} |"
            for c in table.columns
        ]
        heading = f"## `{name}`\n\n{table.comment} Sorted by `{table.info['order']}`.\n"
        yield "\n".join([heading, "| Column | Type | Meaning |", "|---|---|---|", *rows])


def pages():
    makers = {"commands.md": _commands_page, "python.md": _python_page, "tables.md": _schema_page}
    return {name: "\n\n".join([NOTE, *make()]) + "\n" for name, make in makers.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
