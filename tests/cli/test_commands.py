import csv
import io
import subprocess
import sys

import numpy as np
import pytest

from kgstore.cli.options import Format
from kgstore.cli.output import emit

AWKWARD = [{"name": '[bold]a\tb\n"c",\x1b[2J', "score": float("nan")}]


def test_formats_keep_awkward_text_as_text(capsys):
    def shown(format):
        emit(AWKWARD, format)
        return capsys.readouterr().out

    assert shown(Format.jsonl) == '{"name": "[bold]a\\tb\\n\\"c\\",\\u001b[2J", "score": null}\n'
    assert list(csv.reader(io.StringIO(shown(Format.csv))))[1] == [AWKWARD[0]["name"], ""]
    assert shown(None) == 'name\tscore\n[bold]a b "c", [2J\t\n'
    assert '[bold]a b "c", [2J' in shown(Format.table)


def test_the_commands_agree_with_python(run, kg):
    assert run("relatedness", "Google", "Larry Page", "-f", "json").json()[0]["score"] == kg.relatedness(
        "Google", "Larry Page"
    )
    assert [row["key"] for row in run("similar", "Pear", "-f", "json").json()] == [
        s.key for s in kg.similar("Pear")
    ]
    assert (
        run("conceptualize", "-", "-n", 1, stdin="the goalie")
        .stdout.splitlines()[1]
        .startswith("Ice hockey\t")
    )


def test_embed_writes_a_row_for_each_row(run, kg, tmp_path):
    (tmp_path / "in.csv").write_text("id;text\n007;ripe pears\n008;qqqq\n")
    for output in ("out.npy", "out.jsonl"):
        ran = run("embed", "--input", tmp_path / "in.csv", "--output", tmp_path / output)
        assert (ran.exit_code, "Warning: 1 of 2" in ran.stderr) == (0, True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy")[0], kg.embed(["ripe pears"])[0])
    assert (tmp_path / "out.jsonl").read_text().splitlines()[
        1
    ] == '{"id": "008", "text": "qqqq", "vector": null}'


def test_eval_counts_an_unknown_pair_as_the_least_related(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("word1,word2,score\npear,cherry,9\npear,software,3\npear,qqqq,1\n")
    (result,) = run("eval", "relatedness", tmp_path / "pairs.csv", "-f", "json").json()
    assert (result["spearman"], result["coverage"]) == pytest.approx((1, 2 / 3))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["similar", "bananna"], 1, "Did you mean 'banana'"),
        (["similar", "pear", "--top", "0"], 2, "--top"),
        (["similar", "pear", "--store", "missing.duckdb"], 1, "no store at"),
        (["embed", "pear", "-i", "x.csv"], 2, "Give texts or --input"),
        (["build", "missing.txt", "--store", "x.duckdb"], 1, "no file or folder missing.txt"),
        (["build", "--store", "x.duckdb"], 2, "nothing to build from"),
        (["cache", "--clear", "home"], 2, "must be one of"),
    ],
)
def test_mistakes_get_a_message_and_a_status(run, arguments, status, message):
    ran = run(*arguments)
    assert (ran.exit_code, ran.stdout) == (status, "")
    assert message in ran.stderr


def test_cache_shows_and_clears_only_what_builds_made(run, tmp_path):
    stage = tmp_path / f"read-{'0' * 32}"
    stage.mkdir()
    (stage / "rows.parquet").write_bytes(b"x" * 500_000)
    (tmp_path / "thesis.txt").write_text("mine")
    assert run("cache", "--work-dir", tmp_path, "-f", "json").json()[0]["megabytes"] == 0.5
    assert "Freed 0.5 MB" in run("cache", "--work-dir", tmp_path, "--clear", "work").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_query_loads_no_slow_library(store_path, kg):
    kg.concepts("pear")
    script = (
        "import sys; from kgstore.cli.app import main\n"
        "try: main(sys.argv[1:])\n"
        "finally: print({'spacy', 'gensim', 'alembic', 'sqlalchemy', 'pandas'} & set(sys.modules))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, "concepts", "pear", "-s", store_path], capture_output=True, text=True
    )
    assert ran.stdout.splitlines()[1].startswith("fruit\t")
    assert ran.stdout.endswith("set()\n")
