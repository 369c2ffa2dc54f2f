"""A knowledge table, from the example store into a store without its texts."""

import json
import re

import duckdb
import pyarrow.parquet as pq
import pytest

import kgstore
from kgstore.text.tokens import words


@pytest.fixture(scope="module")
def table(kg, tmp_path_factory):
    path = tmp_path_factory.mktemp("knowledge") / "example.knowledge.parquet"
    assert kg.export(path, credit="Our team, CC0") == pq.read_metadata(path).num_rows
    return path


@pytest.fixture(scope="module")
def told(table, build_store):
    with kgstore.open(build_store(sources=[table])) as store:
        yield store


def test_the_new_store_knows_the_names_senses_and_contexts(kg, told):
    assert told.check() == {}
    for term in ("apple", "jaguar", "jordan", "titanic"):
        assert {s.entity for s in told.senses(term)} == {s.entity for s in kg.senses(term)}
    assert told.concepts("Jaguar Cars")[0].name == kg.concepts("Jaguar Cars")[0].name
    assert told.understand("apple company").segments[0].entity == "Apple Inc."
    assert told.conceptualize("hockey")[0].key == "Ice hockey"
    assert told.context("apple") and "Toyota" in [each.name for each in told.similar("Jaguar Cars", top=5)]


def test_counts_arrive_as_they_were(kg, told):
    for query in (
        "SELECT word, count, lower, upper FROM kg_word WHERE word IN ('apple', 'the', 'film')",
        """SELECT term, key, mentions FROM kg_meaning JOIN kg_entity ON id = entity_id
           WHERE term IN ('apple', 'jaguar') AND mentions > 0""",
    ):
        assert sorted(told.db.rows(query)) == sorted(kg.db.rows(query)) != []
    assert told.db.rows("SELECT format, licence FROM kg_source") == [("knowledge", "Our team, CC0")]


def test_it_holds_no_sentence(kg, table):
    """No four words of a text stand together in it, but for those of a title or a concept."""
    cells = re.findall(r'"([^"]+)"', json.dumps(pq.read_table(table).to_pylist(), ensure_ascii=False))
    terms = {term for (term,) in kg.db.rows("SELECT term FROM kg_term")}
    titles = {key for (key,) in kg.db.rows("SELECT key FROM kg_entity UNION SELECT name FROM kg_entity")}
    long = [cell for cell in cells if len(words(cell)) > 3]
    assert len(cells) > 1000
    assert [cell for cell in long if cell not in titles and " ".join(words(cell)) not in terms] == []


def test_top_keeps_the_best_known(kg, tmp_path, run):
    path = tmp_path / "few.knowledge.parquet"
    assert run("export", path, "--top", 5).exit_code == 0
    kept = duckdb.sql(f"SELECT key FROM '{path}' WHERE words IS NOT NULL").fetchall()
    famous = kg.db.rows(
        """SELECT key FROM kg_entity JOIN kg_meaning ON id = entity_id GROUP BY key, words
           ORDER BY (sum(mentions) + 0.1) * sqrt(words + 10) DESC, key LIMIT 5"""
    )
    assert sorted(kept) == sorted(famous)
    assert "format knowledge" in run("export", tmp_path / "isa.csv", "--top", 5).stderr


def test_a_table_counts_once_and_lasts_through_an_extension(table, told, build_store):
    article = {"title": "Jaguar Cars", "text": "Jaguar Cars is a company that builds sedans in Coventry."}
    with kgstore.open(build_store([article], sources=[table], base=told.db.path)) as extended:
        for query in (
            "FROM kg_citation",
            "SELECT id, key FROM kg_entity",
            "FROM kg_word WHERE word = 'apple'",
        ):
            assert sorted(extended.db.rows(query)) == sorted(told.db.rows(query)) != []
        assert (
            extended.db.value("SELECT description FROM kg_entity WHERE key = 'Jaguar Cars'")
            == article["text"]
        )


def test_a_team_passes_on_its_records_and_jargon_but_no_ticket(build_store, write, tmp_path):
    tickets = [f"The flux router drops packets again, says caller{n} today." for n in range(6)]
    tickets += [f"Nothing else of note in building{n}." for n in range(30)]
    catalogue = write("products.csv", "sku,name,category\n007,Gazelle,Running Shoes\n")
    fixes = write(
        "fixes.csv", "action,kind,term,target\nadd,edge,flux router,appliance\nadd,alias,gz,Gazelle\n"
    )
    path = tmp_path / "ours.knowledge.parquet.xz"
    with kgstore.open(build_store(tickets, catalogue=[catalogue], corrections=[fixes])) as ours:
        ours.export(path)
    with kgstore.open(build_store(sources=[path])) as theirs:
        assert theirs.check() == {}
        assert theirs.concepts("flux router")[0].name == "appliance"
        assert theirs.understand("gz").segments[0].external_id == "007"
        assert theirs.db.rows("FROM kg_entity WHERE kind = 'text'") == []
        assert theirs.db.rows("FROM kg_word WHERE word LIKE 'caller%'") == []


def test_faulty_rows_are_named(table, tmp_path, run):
    path, store = tmp_path / "edited.parquet", tmp_path / "store.duckdb"
    duckdb.sql(
        f"COPY (SELECT * REPLACE (if(key = 'Jaguar Cars', -1, words) AS words) FROM '{table}') TO '{path}'"
    )
    ran = run("build", path, "--store", store, "--no-wordnet", "--strict", "--workers", 1)
    assert ran.exit_code and "'Jaguar Cars' has a count that is negative" in ran.stderr
    duckdb.sql(f"COPY (SELECT * REPLACE ('many' AS words) FROM '{table}') TO '{path}'")
    ran = run("build", path, "--store", store, "--no-wordnet", "--workers", 1)
    assert ran.exit_code and "not a sound knowledge table" in ran.stderr
