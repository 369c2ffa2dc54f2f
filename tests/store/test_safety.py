"""Locks, stores from someone else, and what the machine can do to an open store."""

import os
import resource
import shutil
import subprocess
import sys

import duckdb
import numpy as np
import pytest

import kgstore
from kgstore.store.arrays import Folder


@pytest.fixture
def copy(store_path, tmp_path):
    return shutil.copy(store_path, tmp_path / "copy.duckdb")


def is_locked(path):
    """As another process that wants to write finds it."""
    script = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'rb+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return (
        subprocess.run(
            [sys.executable, "-S", "-c", script, path], capture_output=True, check=False
        ).returncode
        != 0
    )


def test_a_writer_in_this_process_keeps_its_lock(copy, kg):
    with duckdb.connect(copy):
        for slip in (kgstore.open, kgstore.migrate, kg.diff, kg.classifier(["fruit", "car"]).save):
            with pytest.raises(kgstore.KGStoreError):
                slip(copy)
            assert is_locked(copy)
    assert not is_locked(copy)


def test_a_reader_keeps_its_lock_when_another_closes(copy):
    with kgstore.open(copy) as first:
        with kgstore.open(copy) as second:
            second.sql("SELECT 1")
        assert is_locked(first.path)
    assert not is_locked(copy)


@pytest.mark.parametrize(
    "trap",
    [
        "DROP TABLE kg_meta; CREATE VIEW kg_meta AS SELECT 'built_at' AS key, content AS value FROM read_text('{}')",
        "DROP TABLE kg_version; CREATE VIEW kg_version AS SELECT content AS version_num FROM read_text('{}')",
        "CREATE MACRO count(x) AS (SELECT content FROM read_text('{0}')); "
        "CREATE MACRO count_star() AS (SELECT content FROM read_text('{0}'))",
    ],
)
def test_our_own_queries_read_no_other_file(copy, write, run, articles, tmp_path, trap):
    with duckdb.connect(copy) as connection:
        connection.execute(trap.format(write("private.txt", "hush-hush")))
    ran = run("info", "--store", copy)
    assert (ran.exit_code, "hush" in ran.stdout + ran.stderr) == (1, False)
    if "VIEW" in trap:
        with pytest.raises(kgstore.StoreError) as refusal:
            kgstore.build(articles, tmp_path / "new.duckdb", base=copy, workers=1)
        assert "hush" not in str(refusal.value)


def test_the_user_s_own_sql_reads_files(kg, write):
    assert kg.sql("SELECT content FROM read_text(?)", [str(write("a.txt", "mine"))])[0][0].as_py() == "mine"


def test_damage_that_shows_only_in_a_question_is_explained(copy):
    with kgstore.open(copy) as kg:
        os.truncate(copy, 3 * 4096)
        with pytest.raises(kgstore.DamagedStoreError):
            kg.understand("ripe pears")


def test_an_array_has_its_space_before_it_is_filled(tmp_path):
    """Filling a sparse one on a full disk would be SIGBUS."""
    array = Folder(tmp_path).new_array("a", (1000, 1000), np.float32)
    assert (tmp_path / "a.npy").stat().st_blocks * 512 >= array.nbytes


def test_many_open_stores_within_the_descriptors_of_macos(store_path):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        stores = [kgstore.open(store_path) for _ in range(8)]
        assert all(kg.concepts("pear") and kg.understand("ripe pears").segments for kg in stores)
        assert len(os.listdir("/dev/fd")) > 256  # noqa: PTH208
        for kg in stores:
            kg.close()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
