import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import kgstore


@pytest.fixture
def copy(store_path, tmp_path):
    return shutil.copy(store_path, tmp_path / "an analyst's copy.duckdb")


def edit(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


def test_what_is_no_store_is_refused_by_name(tmp_path):
    with pytest.raises(kgstore.StoreError, match=r"no store at .*kgstore build"):
        kgstore.open(tmp_path / "missing.duckdb")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(kgstore.StoreError, match="not a DuckDB file"):
        kgstore.open(tmp_path / "table.csv")
    edit(tmp_path / "other.duckdb", "CREATE TABLE t (a INT)")
    with pytest.raises(kgstore.StoreError, match="not a kgstore store"):
        kgstore.open(tmp_path / "other.duckdb")


def test_a_newer_store_is_refused(copy):
    edit(copy, "UPDATE kg_version SET version_num = '9000'")
    for call in (kgstore.open, kgstore.migrate):
        with pytest.raises(kgstore.StoreError, match="newer kgstore"):
            call(copy)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9])
def test_a_truncated_store_is_called_damaged(copy, share):
    os.truncate(copy, int(copy.stat().st_size * share))
    with pytest.raises(kgstore.DamagedStoreError), kgstore.open(copy) as kg:
        kg.check()


def test_an_analysts_lock_is_named(copy):
    holder = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", holder, copy], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        client.stdout.readline()
        with pytest.raises(kgstore.StoreError, match=r"locked by another client.*read-only"):
            kgstore.open(copy)
        with pytest.raises(kgstore.StoreError, match="locked by another client"):
            kgstore.build([], copy, base=copy, wordnet=False, force=True)


def test_a_store_opens_through_the_users_own_connection(copy):
    with duckdb.connect(copy) as connection:
        with kgstore.open(connection) as kg:
            assert kg.concepts("pear")[0].name == "fruit"
        assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_answers_follow_an_analysts_edit(copy):
    with kgstore.open(copy) as kg:
        assert kg.concepts("pear")[0].name == "fruit"
    edit(copy, "UPDATE kg_term SET display = 'FRUIT!' WHERE term = 'fruit'")
    with kgstore.open(copy) as kg:
        assert kg.concepts("pear")[0].name == "FRUIT!"


def ask(kg, term):
    return (
        kg.concepts(term),
        kg.similar(term),
        kg.relatedness(term, "fruit"),
        kg.understand(f"{term} price"),
        kg.classify([term], ["fruit", "computer", "animal"]),
        kg.info().counts,
    )


def test_eight_threads_answer_as_one_does(copy, kg):
    terms = ["apple", "jaguar", "python", "dog"] * 6
    with kgstore.open(copy) as cold, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda term: ask(cold, term), terms)) == [ask(kg, term) for term in terms]


def test_a_closed_store_says_so(copy):
    kg = kgstore.open(copy)
    kg.close()
    with pytest.raises(kgstore.StoreError, match="closed"):
        kg.similar("pear")


def test_check_finds_what_an_edit_broke(copy, kg, run):
    assert kg.check() == {}
    edit(copy, "DELETE FROM kg_entity WHERE key = 'Pear'; UPDATE kg_meaning SET prior = 2 WHERE term = 'dog'")
    ran = run("check", "--store", copy)
    assert ran.exit_code == 1
    assert "kg_posting.entity_id is in kg_entity" in ran.stdout
    assert "a term's meanings sum to one\t1" in ran.stdout
