"""What a rebuild must keep, and what must not stop it. The builds share one work folder, so most only publish."""

import os
import shutil
import signal
from contextlib import suppress

import duckdb
import pytest

import kgstore
from kgstore.pipeline import publish, read
from kgstore.store import migrate


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keeping")
    (folder / "isa.csv").write_text("instance,concept\npear,fruit\n")
    (folder / "rules.csv").write_text("add,edge,fig,fruit\n")

    def build(store, **options):
        given = {"isa": folder / "isa.csv", "corrections": folder / "rules.csv", "work_dir": folder / "work"}
        return kgstore.build((), store, wordnet=False, workers=1, force=True, **given | options)

    build.first, build.work = build(folder / "first.duckdb").store, folder / "work"
    return build


@pytest.fixture
def store(build, tmp_path):
    return shutil.copy(build.first, tmp_path / "s.duckdb")


def sql(store, statements):
    with duckdb.connect(store) as connection:
        return connection.execute(statements).fetchall()


def test_names_columns_and_the_mode_are_kept(build, store):
    sql(
        store,
        """DROP VIEW terms; CREATE TABLE terms AS SELECT 1 AS a;
           CREATE OR REPLACE MACRO concepts(x) AS TABLE SELECT 2; COMMENT ON MACRO TABLE concepts IS 'Mine';
           ALTER TABLE kg_correction ADD COLUMN why VARCHAR; UPDATE kg_correction SET why = 'asked'""",
    )
    store.chmod(0o600)
    with pytest.warns(kgstore.KGStoreWarning, match="Your own (terms|concepts) is kept"):
        build(store)
    assert sql(store, "FROM terms, concepts('x'), (SELECT why FROM kg_correction)") == [(1, 2, "asked")]
    assert store.stat().st_mode & 0o777 == 0o600


def test_a_migration_s_views_do_not_displace_a_table(store, tmp_path):
    sql(store, "DROP VIEW isa; CREATE TABLE isa AS SELECT 1 AS a; DELETE FROM kg_meta WHERE key = 'views'")
    with pytest.warns(kgstore.KGStoreWarning, match="Your own isa is kept"):
        migrate.upgraded_copy(store, tmp_path / "new.duckdb")
    assert sql(tmp_path / "new.duckdb", "FROM isa") == [(1,)]


def test_keys_and_defaults_are_kept(build, store):
    sql(
        store,
        """CREATE MACRO zero() AS 7; CREATE SEQUENCE next;
           CREATE TABLE z (id INT PRIMARY KEY DEFAULT nextval('next'), n INT DEFAULT zero());
           CREATE TABLE a (id INT PRIMARY KEY, z INT REFERENCES z, up INT REFERENCES a);
           INSERT INTO z DEFAULT VALUES; INSERT INTO a VALUES (1, 1, NULL); INSERT INTO a VALUES (2, 1, 1);
           CREATE VIEW mine AS SELECT count(*) AS n FROM isa; DELETE FROM kg_isa""",
    )
    build(store)
    assert sql(store, "INSERT INTO z DEFAULT VALUES; FROM z") == [(1, 7), (2, 7)]
    assert sql(store, "SELECT count(*), max(n) FROM a, mine") == [(2, 2)]
    with pytest.raises(duckdb.ConstraintException):
        sql(store, "INSERT INTO a VALUES (3, 99, NULL)")
    with kgstore.open(store) as kg:
        assert (kg.check(), kg.sql("FROM concepts('fig')").num_rows) == ({}, 1)


def test_a_column_that_cannot_be_kept_stops_the_build(build, store):
    sql(store, "ALTER TABLE kg_term ADD COLUMN note VARCHAR")
    with pytest.raises(kgstore.BuildError, match=r"cannot keep kg_term\.note"):
        build(store)


def test_a_ctrl_c_that_a_library_swallows_still_stops_it(build, store, monkeypatch):
    def swallow(*_):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(publish, "keep_workings", swallow)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            build(store)
    finally:
        signal.signal(signal.SIGINT, before)
    assert store.read_bytes() == build.first.read_bytes()


@pytest.mark.parametrize("name", ["what?/s.duckdb", "what?.duckdb"])
def test_a_question_mark_in_the_path(build, tmp_path, name):
    with kgstore.open(build(tmp_path / name).store) as kg:
        assert kg.concepts("fig")[0].name == "fruit"


def test_files_that_are_cut_short_in_the_work_folder(build, store):
    (networks,) = build.work.glob("networks-*/")
    (networks / "stage.json").unlink()
    (networks / "scratch").mkdir()
    (networks / "scratch" / "import-0.done").write_text('{"res')
    for file in (*build.work.glob("base-*.duckdb"), *build.work.glob(f"{read.STAGE.name}-*/*.parquet")):
        os.truncate(file, file.stat().st_size // 2)
    with kgstore.open(build(store).store) as kg:
        assert kg.concepts("pear")[0].name == "fruit"
