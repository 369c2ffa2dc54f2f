"""The build as a whole: caching, workers, and replacing a store."""

import errno
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import duckdb
import pytest

import kgstore
from kgstore.encoder import DEFAULT_ENCODER
from kgstore.pipeline import runner
from kgstore.pipeline.work import Work
from kgstore.store.replace import exclusive

QUICK = {"wordnet": False, "workers": 1}


@pytest.fixture
def old(store_path, tmp_path, monkeypatch):
    monkeypatch.setenv("KGSTORE_ENCODER", DEFAULT_ENCODER)  # as it was built, so that its stages are reused
    return shutil.copy(store_path, tmp_path / "wiki.duckdb")


@pytest.fixture
def stages_run(monkeypatch):
    names = []
    produce = Work._produce
    monkeypatch.setattr(
        Work, "_produce", lambda self, stage, *more: names.append(stage.name) or produce(self, stage, *more)
    )
    return names


def test_only_what_a_change_reaches_is_run_again(articles, old, stages_run, contents, store_path):
    kgstore.build(shutil.copy(articles, old.parent), old, force=True, **QUICK)
    assert stages_run == []
    kgstore.build(articles, old, force=True, seed=7, **QUICK)
    assert "embed" in stages_run
    assert not {"read", "link", "index", "isa"} & set(stages_run)
    assert (
        contents(old, vectors=True)["kg_word_vector"] != contents(store_path, vectors=True)["kg_word_vector"]
    )


def test_one_worker_and_a_seed_repeat_even_the_vectors(articles, tmp_path, contents, plain_store):
    # In another process, so that the order of Python's sets differs.
    command = [
        "build",
        articles,
        "--store",
        tmp_path / "again.duckdb",
        "--work-dir",
        tmp_path,
        "--no-wordnet",
        "--workers",
        "1",
    ]
    subprocess.run([sys.executable, "-c", "from kgstore.cli.app import main; main()", *command], check=True)
    assert contents(tmp_path / "again.duckdb", vectors=True) == contents(plain_store, vectors=True)


@pytest.fixture(scope="module")
def sharded(articles, tmp_path_factory):
    """The example dump as three files, which make three shards, and the store that one worker makes of them."""
    folder = tmp_path_factory.mktemp("sharded")
    head, *pages = articles.read_text().removesuffix("</mediawiki>\n").split("<page>")
    (folder / "dump").mkdir()
    for number in range(3):
        (folder / "dump" / f"{number}.xml").write_text(
            "<page>".join([head, *pages[number::3]]) + "</mediawiki>"
        )
    return folder / "dump", kgstore.build(folder / "dump", folder / "one.duckdb", **QUICK).store


def test_two_workers_give_the_tables_of_one(sharded, tmp_path, contents):
    two = kgstore.build(
        sharded[0], tmp_path / "two.duckdb", wordnet=False, workers=2, work_dir=tmp_path
    ).store
    assert contents(two) == contents(sharded[1])


def test_a_dask_cluster_gives_them_too(sharded, tmp_path, contents):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        store = kgstore.build(
            sharded[0],
            tmp_path / "dask.duckdb",
            scheduler=cluster.scheduler_address,
            work_dir=tmp_path,
            **QUICK,
        ).store
        assert cluster.scheduler.n_tasks > 10
    assert contents(store) == contents(sharded[1])


def test_a_store_is_replaced_only_with_force_and_another_database_never(articles, old, tmp_path):
    with pytest.raises(kgstore.BuildError, match="--force"):
        kgstore.build(articles, old, **QUICK)
    duckdb.connect(tmp_path / "sales.duckdb").execute("CREATE TABLE sales (a INT)").close()
    with pytest.raises(kgstore.StoreError, match="not a kgstore store"):
        kgstore.build(articles, tmp_path / "sales.duckdb", force=True, **QUICK)
    later = old.read_bytes()[:12] + bytes([255] * 8) + old.read_bytes()[20:]
    for content in (old.read_bytes()[:5000], later, b"SQLite format 3\0", b"a,b\n", articles.read_bytes()):
        old.write_bytes(content)
        with pytest.raises(kgstore.BuildError, match="replaces only a store"):
            kgstore.build(old, old, force=True, **QUICK)
        assert old.read_bytes() == content


def test_a_store_names_its_sources_without_the_builders_folders(kg):
    assert [source["name"] for source in kg.info().sources] == [DEFAULT_ENCODER, "articles.xml"]


def test_a_second_build_of_one_store_is_turned_away(articles, old):
    with exclusive(old), pytest.raises(kgstore.BuildError, match="Another build"):
        kgstore.build(articles, old, force=True, **QUICK)


def test_an_open_reader_outlives_a_publish(articles, old):
    with kgstore.open(old) as reader:
        reader.concepts("pear")
        kgstore.build(articles, old, force=True, limit=3, **QUICK)
        with kgstore.open(old) as newer:
            assert newer.db.value("SELECT count(*) FROM kg_entity WHERE kind = 'article'") == 3
            newer.concepts("pear")
        assert reader.conceptualize("the goalie")[0].key == "Ice hockey"


@pytest.mark.parametrize("stage", ["link", "publish"])
def test_a_full_disk_leaves_the_old_store_and_the_build_resumes(
    articles, old, monkeypatch, contents, store_path, stage
):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = old.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(kgstore.BuildError, match="disk is full"):
        if stage == "publish":
            patch.setattr("kgstore.pipeline.publish.load_table", full)
        else:
            patch.setattr(
                runner,
                "STAGES",
                [replace(s, run=full) if s.name == stage else s for s in runner.STAGES],
            )
        kgstore.build(articles, old, force=True, **QUICK)
    assert old.read_bytes() == before
    assert not list(old.parent.glob(".*draft*"))
    assert contents(kgstore.build(articles, old, force=True, **QUICK).store) == contents(store_path)


def test_a_stale_log_is_not_replayed_into_the_new_store(articles, old):
    crash = (
        "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); "
        "c.execute('CREATE TABLE notes AS SELECT 1 AS a; DELETE FROM kg_term'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", crash, old], check=True)
    assert old.with_name("wiki.duckdb.wal").exists()
    with kgstore.open(kgstore.build(articles, old, force=True, **QUICK).store) as kg:
        assert (kg.db.rows("FROM notes"), kg.check()) == ([(1,)], {})


def test_broken_records_are_counted_or_stop_a_strict_build(tmp_path, run):
    good = json.dumps({"title": "Pear", "text": "A pear is a fruit."})
    (tmp_path / "in.jsonl").write_text(f"{good}\n{{broken\n{good}\n")
    arguments = [
        "build",
        tmp_path / "in.jsonl",
        "--store",
        tmp_path / "s.duckdb",
        "--no-wordnet",
        "--workers",
        1,
    ]
    strict = run(*arguments, "--strict")
    assert (strict.exit_code, "line 2" in strict.stderr, (tmp_path / "s.duckdb").exists()) == (1, True, False)
    lenient = run(*arguments).stderr
    for said in ("Expect roughly", "1 documents, 1 repeats, 1 skipped", "line 2", "Skipped 1 records"):
        assert said in lenient


def test_the_named_encoding_reaches_every_kind_of_input(build_store, write):
    files = {
        "catalogue": "name,category\nŁyżka,spoon\n",
        "isa": "instance,concept\nŻubr,animal\n",
        "aliases": "alias,term\nŁoś,Żubr\n",
    }
    paths = {name: write(f"{name}.csv", text.encode("cp1250")) for name, text in files.items()}
    with kgstore.open(build_store(**paths, encoding="cp1250")) as kg:
        assert [kg.concepts(term)[0].name for term in ("Łyżka", "Żubr", "Łoś")] == [
            "spoon",
            "animal",
            "animal",
        ]
