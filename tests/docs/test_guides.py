"""Runs the `sh`, `sql` and `python` blocks of a page in order, in a copy of the examples.

A page that is no guide starts with the example store, which docs/start.md builds.

A `text` block shows output of the block before it. It shows every line in full, except where it
has `…`. A number with decimals may be a little off, since training differs between machines.
"""

import re
import shlex
import shutil
from pathlib import Path

import duckdb
import pytest

import kgstore
from kgstore.cli.app import main
from kgstore.paths import packaged

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    "guides/analyst.md",
    "guides/search-engineer.md",
    "guides/nlp-developer.md",
    "sql.md",
    "search.md",
    "integrations.md",
    "mentions.md",
    "understanding.md",
]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# What the `store_path` fixture has already run.
EXAMPLE_BUILD = "kgstore build articles.xml --no-wordnet --store wiki.duckdb"


def command(*arguments):
    with pytest.raises(SystemExit) as exit:
        main([*arguments, *(["--workers", "1", "--quiet"] if arguments[0] == "build" else [])])
    assert not exit.value.code, arguments


def shell(block, store_path, monkeypatch):
    for line in block.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case words if words == EXAMPLE_BUILD.split():
                shutil.copyfile(store_path, "wiki.duckdb")
            case ["kgstore", *arguments]:
                command(*arguments)
            case ["export", setting]:
                monkeypatch.setenv(*setting.split("="))
            case ["cp", "-r", "data/examples", folder, "&&", "cd", same] if folder == same:
                pass  # the test starts there
            case ["mv", old, new]:
                Path(old).replace(new)
            case words:
                assert not words, f"This test cannot run: {line}"


def sql(block):
    if not block.startswith("ATTACH"):
        return command("sql", "--", block)
    with duckdb.connect() as client:
        for statement in client.extract_statements(block):
            for row in client.execute(statement).fetchall():
                print(*row)


def shows(block, output):
    pieces = re.split(r"(…|-?\d+\.\d+)", " ".join(block.split()))
    pattern = "".join(
        re.escape(piece) if n % 2 == 0 else ".*?" if piece == "…" else r"(-?[\d.e-]+)"
        for n, piece in enumerate(pieces)
    )
    found = re.fullmatch(pattern.replace(r"\ .*?", ".*?").replace(r".*?\ ", ".*?"), " ".join(output.split()))
    numbers = [float(piece) for piece in pieces[1::2] if piece != "…"]
    return bool(found) and list(map(float, found.groups())) == pytest.approx(numbers, abs=0.15)


def test_what_is_left_out_must_be_marked():
    output = "name\tscore\nfruit\t0.512\ncompany\t0.488\n"
    assert shows("name score\nfruit 0.51\n…", output)
    assert not any(
        shows(block, output) for block in ("name score\nfruit 0.51", "…\nfruit 0.91\n…", "name\nfruit\n…")
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_page_runs_and_shows_true_output(page, store_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(packaged("data", "examples"), tmp_path / "examples"))
    names, output, checked = {}, "", 0
    pages = [page] if page.startswith("guides/") else ["start.md", page]
    text = "".join((DOCS / name).read_text(encoding="utf-8") for name in pages)
    for language, block in BLOCK.findall(text):
        if language == "text":
            assert shows(block, output), output
            checked += 1
            continue
        runners = {
            "sh": lambda b: shell(b, store_path, monkeypatch),
            "sql": sql,
            "python": lambda b: exec(b, names),
        }
        runners[language](block)
        output = capsys.readouterr().out
    for value in names.values():
        if isinstance(value, kgstore.Store | duckdb.DuckDBPyConnection):
            value.close()
    assert checked


def test_the_sql_page_lists_every_view_and_macro(kg):
    page = (DOCS / "sql.md").read_text(encoding="utf-8")
    names = kg.db.rows(
        """SELECT '`' || view_name || '`' FROM duckdb_views() WHERE NOT internal AND NOT view_name ^@ 'kg_'
           UNION SELECT '`' || function_name || '(' FROM duckdb_functions() WHERE NOT internal"""
    )
    assert len(names) > 20
    assert [name for (name,) in names if name not in page] == []
