"""An extension weighs only the terms that it touches. It must end where weighing everything does."""

import json
import shutil

import duckdb
import pytest

import kgstore
from kgstore.pipeline import mentions
from kgstore.pipeline.link import stage as link
from kgstore.pipeline.senses import touched

FILES = {
    "first": "id,text\na,The python ate a pear and an apple.\nb,A jaguar is a big cat.\n"
    "c,Fruits such as quinces and pears are sold in Paris.\n",
    "documents": "id,text\nd,Snakes such as cobras and pythons hunt mice.\ne,Apples and plums are sweet.\n",
    "isa": "instance,concept,count\nQuibberries,fruits,4\napple,snack food,9\npear,snack food,2\nsnake,hazard,3\n",
    "trusted": "instance,concept\nfruit,produce item\nJaguar,project code name\n",
    "corrections": "action,kind,term,target\nadd,edge,python,house pet\nblock,edge,pear,fruit\nadd,alias,pomme,apple\n",
    "catalogue": "id,name,category\n1,Pear Phone,Phones\n2,Jaguar Bicycle,Bicycles\n",
    "remove": "id\nc\n",
}
CHANGES = [("documents", "isa", "trusted", "corrections", "catalogue"), ("remove",)]


def rows(store, query):
    with duckdb.connect(store, read_only=True) as connection:
        return connection.execute(f"FROM ({query}) ORDER BY ALL").fetchall()


def weighed_again(store):
    ((counts,),) = rows(store, "SELECT counts FROM kg_stage WHERE name = 'senses'")
    return json.loads(counts).get("terms weighed again")


@pytest.fixture(scope="module")
def base(tmp_path_factory, plain_store):
    folder = tmp_path_factory.mktemp("incremental")
    for name, content in FILES.items():
        (folder / f"{name}.csv").write_text(content)
    path = folder / "base.duckdb"
    return kgstore.build([], path, documents=folder / "first.csv", base=plain_store, workers=1).store


def extend(base, target, *names, **options):
    files = {name: base.with_name(f"{name}.csv") for name in names}
    return kgstore.build([], target, base=base, workers=1, **files, **options).store


@pytest.mark.parametrize("names", CHANGES, ids="+".join)
def test_the_store_is_the_same_as_after_weighing_everything(base, names, tmp_path, monkeypatch, contents):
    short = extend(base, tmp_path / "short.duckdb", *names)
    monkeypatch.setattr(touched, "MOST_TOUCHED", -1)
    monkeypatch.setattr(link, "earlier_working", lambda *_: None)
    long = extend(base, tmp_path / "long.duckdb", *names, work_dir=tmp_path / "work")
    assert 0 < weighed_again(short) < len(rows(short, "FROM kg_term")) / 3
    assert weighed_again(long) is None
    assert rows(short, "FROM kg_isa") != rows(base, "FROM kg_isa")
    ours, theirs = contents(short, vectors=True), contents(long, vectors=True)
    for table in ours.keys() - {"kg_working"}:
        assert ours[table] == theirs[table], table
    with kgstore.open(short) as kg:
        assert kg.check() == {}


def test_an_extension_by_nothing_weighs_nothing(store_path, tmp_path):
    same = extend(store_path, tmp_path / "same.duckdb")
    assert weighed_again(same) == 0
    for table in (
        "kg_isa",
        "kg_sense",
        "kg_meaning",
        "kg_word_vector",
        "kg_concept_context",
        "kg_vector_mean",
    ):
        assert rows(same, f"FROM {table}") == rows(store_path, f"FROM {table}"), table


def test_what_an_analyst_added_is_kept_and_a_typed_correction_is_applied(base):
    edited = shutil.copyfile(base, base.with_name("edited.duckdb"))
    with duckdb.connect(edited) as connection:
        connection.execute(
            """CREATE TABLE notes AS SELECT 'mine' AS note; ALTER TABLE kg_correction ADD COLUMN who VARCHAR;
               INSERT INTO kg_correction VALUES ('add', 'edge', 'pear', 'gift', 'sales'),
                                                ('block', 'edge', 'pear', 'fruit', NULL)"""
        )
    extend(edited, edited, force=True)
    assert rows(edited, "SELECT note, who FROM notes, kg_correction WHERE action = 'add'") == [
        ("mine", "sales")
    ]
    assert rows(edited, "SELECT concept FROM kg_isa WHERE instance = 'pear' AND trusted") == [("gift",)]
    assert rows(edited, "FROM kg_isa WHERE instance = 'pear' AND concept = 'fruit'") == []
    assert rows(edited, "SELECT DISTINCT id FROM mention_kinds WHERE kind = 'gift'") == [("a",), ("c",)]
    for table in ("kg_word_vector", "kg_posting", "kg_term_context_packed", "kg_text"):
        assert rows(edited, f"FROM {table}") == rows(base, f"FROM {table}")


def test_of_many_documents_only_those_with_a_changed_term_are_read_again(base, tmp_path, monkeypatch):
    monkeypatch.setattr(mentions, "_MANY_CHARACTERS", 0)
    correction = tmp_path / "corrections.csv"
    correction.write_text("action,kind,term,target\nadd,edge,jaguar,project code name\n")
    built = kgstore.build([], tmp_path / "new.duckdb", base=base, corrections=correction, workers=1)
    assert built.counts["mentions.documents read"] == 1
    assert rows(built.store, "SELECT id FROM mention_kinds WHERE kind = 'project code name'") == [("b",)]
    others = "FROM mentions WHERE id <> 'b'"
    assert rows(built.store, others) == rows(base, others) != []


def test_the_terms_near_a_new_text_are_those_of_a_whole_build(build_store, write):
    link = {"start": 5, "end": 12, "target": "Armor"}
    articles = [
        {"title": f"Knight {n}", "text": f"Some armored men rode in {n}.", "links": [link] * (n < 2)}
        for n in range(100)
    ]
    lexicon = write("lexicon.tsv", "term\tnoun\tshare\tconcepts\nuse case\t100\t100\tsituation\n")
    base = build_store([*articles, {"title": "Armor", "text": "Armor is a covering."}], sources=[lexicon])
    extended = build_store(["The armor has two use cases."], base=base)
    # `armored` is too seldom a link to name armor, and `use case` has no entity.
    assert rows(extended, "SELECT term, lower FROM kg_phrase WHERE term IN ('armored', 'use case')") == [
        ("use case", 1)
    ]
