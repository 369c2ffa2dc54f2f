"""`--base`, corrections, and what survives a rebuild."""

import json
import random
import shutil

import duckdb
import numpy as np
import pytest

import kgstore
from kgstore.numeric.linalg import unit

QUICK = {"wordnet": False, "workers": 1}
SIGNATURE = "Kind regards from the Wombleton service desk"
JARGON = {
    "The {} zorp gateway lost its frobnik cable, so the computer software crashed": (
        "red",
        "old",
        "new",
        "big",
        "spare",
        "main",
    ),
    "My ripe {} pear and sweet quibberry came from the orchard": (
        "green",
        "soft",
        "small",
        "fresh",
        "large",
        "best",
    ),
}


def tickets():
    dice = random.Random(1)
    return [
        f"{sentence.format(word)} on day {dice.randrange(10**6)}.\n\n> quoted snarfle reply\n\n{SIGNATURE}"
        for sentence, words in JARGON.items()
        for word in words * 4
    ]


@pytest.fixture(scope="module")
def tickets_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("tickets") / "tickets.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in tickets()))
    return path


@pytest.fixture(scope="module")
def extended(build_store, store_path, tickets_file):
    with kgstore.open(build_store(sources=[tickets_file], base=store_path)) as kg:
        yield kg


def count(kg, word):
    return kg.db.value("SELECT count FROM kg_word WHERE word = ?", [word]) or 0


def test_counts_add_up_and_keys_stay(extended, kg):
    assert count(extended, "orchard") == count(kg, "orchard") + 24
    for query in (
        "SELECT id, key FROM kg_entity",
        "SELECT key FROM kg_sense",
        "SELECT instance, concept FROM kg_isa",
    ):
        assert set(kg.db.rows(query)) <= set(extended.db.rows(query))
    assert extended.conceptualize("the goalie")[0].key == "Ice hockey"
    assert extended.check() == {}


def test_a_known_word_moves_as_far_as_the_new_texts_use_it(extended, kg):
    def cosine(word):
        query = "SELECT vector FROM kg_word_vector WHERE model = 'crx' AND word = ?"
        old, new = (unit(np.array(each.db.value(query, [word]), np.float32)) for each in (kg, extended))
        return old @ new

    assert cosine("orchard") < 0.99
    assert cosine("hockey") > 0.999


def test_jargon_and_names_are_learnt(extended):
    assert "zorp gateway" in [
        segment.text for segment in extended.understand("price of zorp gateway").segments
    ]
    assert {"zorp", "cable", "gateway"} & {word.name for word in extended.similar("frobnik", top=5)}
    predictions = extended.classify(["frobnik", "quibberry"], ["computer software", "fruit"])
    assert [prediction.label for prediction in predictions] == ["computer software", "fruit"]


def test_a_repeated_signature_or_quote_counts_once(extended):
    assert (count(extended, "wombleton"), count(extended, "snarfle")) == (1, 1)


def test_the_same_file_again_counts_once(extended, build_store, tickets_file, contents):
    again = contents(build_store(sources=[tickets_file], base=extended.path))
    once = contents(extended.path)
    for table, rows in once.items():
        assert len(again[table]) == len(rows), table
    for table in ("kg_word", "kg_alias", "kg_meaning", "kg_evidence", "kg_source"):
        assert again[table] == once[table]


def test_diff_shows_what_came_and_went(extended, kg, run):
    changes = {(change.kind, change.change): change for change in kg.diff(extended.path, top=50)}
    assert sum(key.startswith("text:") for key in changes["entity", "added"].examples) == 48
    assert "zorp gateway" in changes["term", "added"].examples
    assert ("entity", "removed") not in changes
    back = run("diff", extended.path, kg.path, "-f", "json").json()
    learned = extended.db.value("SELECT count(*) FROM kg_entity WHERE kind = 'field'")
    assert ("entity", "removed", 48 + learned) in [(row["kind"], row["change"], row["count"]) for row in back]
    assert kg.diff(kg.path) == []


ADDITIONS = """
    CREATE SCHEMA mine; CREATE SEQUENCE numbers; CREATE TYPE mood AS ENUM ('ok', 'bad');
    CREATE TABLE mine."my notes" (id INT PRIMARY KEY DEFAULT nextval('numbers'), term VARCHAR, felt mood);
    COMMENT ON TABLE mine."my notes" IS 'kept';
    INSERT INTO mine."my notes" (term, felt) VALUES ('pear', 'ok');
    CREATE VIEW noted AS SELECT display, felt FROM mine."my notes" JOIN kg_term USING (term);
    CREATE MACRO twice(x, factor := 2) AS x * factor;
    INSERT INTO kg_correction VALUES ('add', 'edge', 'Pear', 'dessert'), ('Block', 'alias', 'jordan', 'Michael Jordan');
"""


def test_corrections_and_an_analysts_work_survive_force_and_base(articles, store_path, tmp_path):
    path = shutil.copy(store_path, tmp_path / "wiki.duckdb")
    duckdb.connect(path).execute(ADDITIONS).close()
    (tmp_path / "aliases.csv").write_text("alias,term\nBig G,Google\nzzz,no such thing\n")
    (tmp_path / "fixes.csv").write_text("action,kind,term,target\nblock,edge,tuna,fish\n")
    with pytest.warns(kgstore.KGStoreWarning, match="'zzz' has no effect"):
        kgstore.build(
            articles,
            path,
            force=True,
            aliases=tmp_path / "aliases.csv",
            corrections=tmp_path / "fixes.csv",
            **QUICK,
        )
        kgstore.build([], tmp_path / "next.duckdb", base=path, **QUICK)
    for store in (path, tmp_path / "next.duckdb"):
        with kgstore.open(store) as kg:
            assert kg.db.rows("SELECT *, twice(2) FROM noted") == [("pear", "ok", 4)]
            assert kg.db.value("SELECT comment FROM duckdb_tables() WHERE table_name = 'my notes'") == "kept"
            assert "dessert" in [concept.name for concept in kg.concepts("pear")]
            assert "tuna" not in [instance.name for instance in kg.instances("fish")]
            assert [sense.concept for sense in kg.senses("jordan")] == ["country"]
            assert kg.relatedness("big g", "Google", method="ccx") == pytest.approx(1)


def test_a_wrong_row_in_the_corrections_table_is_named(articles, store_path, tmp_path):
    path = shutil.copy(store_path, tmp_path / "wiki.duckdb")
    duckdb.connect(path).execute("INSERT INTO kg_correction VALUES ('drop', 'edge', 'a', 'b')").close()
    with pytest.raises(kgstore.InputError, match="add or block"):
        kgstore.build(articles, path, force=True, **QUICK)


def test_next_months_catalogue_renames_a_row_and_adds_a_category(build_store, tmp_path):
    (tmp_path / "march.csv").write_text("sku,name,category\n007,Glow Max,Camping > Torches\n")
    (tmp_path / "april.csv").write_text(
        "sku,name,category\n007,Glow Pro,Camping > Torches\n008,Wick,Camping > Lanterns\n"
    )
    march = build_store(catalogue=tmp_path / "march.csv")
    with kgstore.open(build_store(base=march, catalogue=tmp_path / "april.csv")) as kg:
        assert [segment.entity for segment in kg.understand("glow pro wick").segments] == ["007", "008"]
        assert kg.understand("glow max").segments[0].entity is None
        assert kg.check() == {}


def test_an_edge_stays_though_new_counts_no_longer_give_it(build_store, store_path, tmp_path):
    base = shutil.copy(store_path, tmp_path / "base.duckdb")
    # No evidence gives these, as when a meaning's prior has since fallen below what an edge needs.
    duckdb.connect(base).execute(
        """INSERT INTO kg_isa SELECT instance, 'company', NULL, NULL, 0.1, 0, 1, false, 0.1, 0.1, 0.9, 1
           FROM (VALUES ('pear'), ('tuna')) t(instance);
           DELETE FROM kg_working WHERE name = 'digests'"""
    ).close()
    (tmp_path / "fixes.csv").write_text("action,kind,term,target\nblock,edge,tuna,company\n")
    with kgstore.open(build_store(base=base, corrections=tmp_path / "fixes.csv")) as kg:
        companies = set(kg.db.texts("SELECT instance FROM kg_isa WHERE concept = 'company'"))
        assert companies & {"pear", "tuna"} == {"pear"}
        assert kg.check() == {}
