"""The user's documents and their mentions, as a bare DuckDB client sees them."""

import csv
import gzip
import json
import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import kgstore
from kgstore.io.notes import Skips
from kgstore.pipeline import mentions
from kgstore.sources.documents import plan, read
from kgstore.store.database import Database

SHARED = "Trouble with the tuna delivery"
TICKETS = [
    ("007", "Lunch 😀", "I ate a <b>ripe</b> pear.\n\nThe pear was sweet."),
    ("7", "Lunch 😀", "I ate a <b>ripe</b> pear.\n\nThe pear was sweet."),
    ("8", "Outage", "Google is down again."),
    *((f"T-{n}", SHARED, f"Van {n} came late.") for n in range(5)),
    (
        "N",
        "",
        "Apple sells software to Ines Varga, but Varga prefers Microsoft.\n\nOn 3 May, Al wrote:\n> Buy a cherry.",
    ),
    ("", "", "Nobody gave this an id."),
]


def rows(store, query):
    with duckdb.connect(store, read_only=True) as connection:
        return connection.execute(query).fetchall()


def about(store, kind):
    return {id for (id,) in rows(store, f"SELECT id FROM kg_mention_kinds WHERE kind = '{kind}'")}


def check_agreement(store, clean=True):
    """The view has each span of `mentions`, with its entity and score, and no other row overlaps one."""
    with kgstore.open(store) as kg:
        wanted = {
            (id, each.start, each.end, each.entity): each.score
            for id, text in kg.db.rows("SELECT id, text FROM kg_documents")
            for each in kg.mentions(text, clean=clean)
        }
        listed = kg.db.rows('SELECT id, start, "end", entity, score FROM mentions')
        assert kg.check() == {}
    scores = {row[:4]: row[4] for row in listed}
    assert wanted and {span: scores.get(span) for span in wanted} == pytest.approx(wanted, abs=1e-3)
    for id, start, end, _ in scores.keys() - wanted.keys():
        assert not any(id == other and start < last and first < end for other, first, last, _ in wanted)


@pytest.fixture(scope="module")
def first(build_store, plain_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    with (folder / "tickets.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("case", "title", "text"), *TICKETS])
    (folder / "kinds.csv").write_text("instance,concept\nfruit,perishable\nperishable,cargo\n")
    columns = kgstore.CatalogueColumns(id="case")
    return build_store(
        sources=[folder / "tickets.csv"], columns=columns, trusted=folder / "kinds.csv", base=plain_store
    )


@pytest.fixture(scope="module")
def second(build_store, first, tmp_path_factory):
    base = shutil.copy(first, tmp_path_factory.mktemp("base"))
    duckdb.connect(base).execute("DROP VIEW documents; CREATE TABLE documents AS SELECT 1 AS mine").close()
    later = [{"id": 8.0, "text": "An aardvark is an animal. It ate a pear."}]
    later += [{"id": "9", "text": text} for text in ("One reply.", "Another reply.")]
    with pytest.warns(kgstore.KGStoreWarning) as heard:
        store = build_store(later, base=base)
    said = " ".join(str(warning.message) for warning in heard)
    assert "replace 1 of the base's documents" in said
    assert "share 1 of the ids, such as '9'" in said
    return store


def test_documents_keep_their_ids_and_titles_name_nothing(first):
    found = rows(first, "SELECT id, title, source FROM documents")
    assert found[:-1] == [(id, title or None, "tickets.csv") for id, title, _ in TICKETS[:-1]]
    assert len(found[-1][0]) == 16
    assert rows(first, "SELECT kind, name FROM entities WHERE name LIKE '%Outage%'") == [
        ("text", "8: Outage")
    ]


def test_offsets_count_in_the_text_that_the_view_shows(first):
    found = rows(
        first,
        """SELECT d.text, start, "end", m.text, concept FROM mentions m JOIN documents d USING (id)
                           WHERE term = 'pear'""",
    )
    assert [(text[start:end], *rest) for text, start, end, *rest in found] == [("pear", "pear", "fruit")] * 4


def test_kinds_are_transitive_and_reach_a_line_that_many_repeat(first):
    assert about(first, "cargo") == about(first, "pear") == {"007", "7"}
    assert about(first, "fish") == {f"T-{n}" for n in range(5)}


def test_the_view_agrees_with_mentions(first, second):
    check_agreement(first)
    check_agreement(second)
    assert rows(first, "SELECT text, entity FROM mentions WHERE id = 'N' ORDER BY start") == [
        ("Apple", "Apple Inc."),
        ("software", "Software"),
        ("Ines Varga", None),
        ("Varga", None),
        ("Microsoft", "Microsoft"),
    ]
    kinds = "SELECT DISTINCT id, start, score FROM mention_kinds ORDER BY ALL"
    assert rows(first, kinds) == rows(first, "SELECT id, start, score FROM mentions ORDER BY ALL")


def test_a_correction_and_a_removal_reach_the_view(build_store, first, write, monkeypatch):
    rules = "action,kind,term,target\nblock,sense,apple,company\nadd,alias,van,Microsoft\n"
    store = build_store(
        base=first, corrections=write("rules.csv", rules), remove=write("ids.csv", "id\nT-4\n")
    )
    monkeypatch.setattr(Database, "_derive", lambda *_: pytest.fail("The build has derived these arrays."))
    check_agreement(store)
    assert about(first, "company") == {"8", "N"}
    assert about(store, "company") == {"8", "N", "T-0", "T-1", "T-2", "T-3"}
    assert rows(store, "FROM mentions WHERE entity = 'Apple Inc.' OR id = 'T-4'") == []


def test_a_build_that_stops_among_the_documents_resumes_there(first, write, tmp_path, monkeypatch):
    store, done, real = Path(shutil.copy(first, tmp_path)), [], mentions._annotate_shard
    edges = write("edges.csv", "instance,concept\ntuna,catch\n")

    def stopping(*task):
        done.append(task[2])
        if len(done) == 2:
            raise KeyboardInterrupt
        real(*task)

    def extend():
        kgstore.build([], store, base=store, trusted=edges, force=True, workers=1, work_dir=tmp_path / "work")

    monkeypatch.setattr(mentions, "_SHARD_CHARACTERS", 150)
    monkeypatch.setattr(mentions, "_annotate_shard", stopping)
    with pytest.raises(KeyboardInterrupt):
        extend()
    assert store.read_bytes() == first.read_bytes()
    extend()
    assert done[1] == done[2] and done.count(done[0]) == 1
    check_agreement(store)
    assert about(store, "catch") == {f"T-{n}" for n in range(5)}


def test_an_uncleaned_document_stays_so_in_later_builds(build_store, plain_store, write, monkeypatch):
    quoting = {"id": "Q", "text": "Thanks for the pear.\n\nOn 3 May, Al wrote:\n> Buy a cherry."}
    base = build_store([quoting, "A tuna swam by."], base=plain_store, clean=False)
    monkeypatch.setattr(mentions, "_SHARD_CHARACTERS", 1)
    store = build_store(base=base, trusted=write("edges.csv", "instance,concept\ntuna,catch\n"), workers=2)
    check_agreement(store, clean=False)
    assert about(base, "cherry") == about(store, "cherry") == {"Q"}


def test_an_extension_keeps_mentions_and_replaces_by_id(first, second):
    kept = "SELECT id, start, term, sense, entity FROM mentions WHERE id NOT IN ('8', '9') ORDER BY ALL"
    assert rows(second, kept) == rows(first, kept)
    assert about(second, "fruit") == {"007", "7", "8"}
    assert (about(first, "google"), about(second, "google")) == ({"8"}, set())
    assert rows(second, "FROM documents") == [(1,)]
    with kgstore.open(second) as kg:
        assert kg.check() == {}
        assert kg.info().counts["documents"] == len(TICKETS) + 2


def test_the_first_format_gets_the_views_and_takes_documents(build_store, write):
    old = write(
        "old.duckdb",
        gzip.decompress((Path(__file__).parents[1] / "fixtures/format-0001.duckdb.gz").read_bytes()),
    )
    with kgstore.open(old) as kg:
        assert (kg.check(), kg.info().counts["documents"]) == ({}, 0)
    write("notes/may/lunch.md", "# Lunch\n\nI ate a pear.")
    assert about(build_store(sources=[old.with_name("notes")], base=old), "fruit") == {"may/lunch.md"}
    kgstore.migrate(old)
    assert rows(old, "FROM documents JOIN mentions USING (id) JOIN mention_kinds USING (id)") == []


@pytest.mark.parametrize(
    ("text", "genre", "kind"),
    [
        ("A fox is a canid.", None, "article"),
        ("A fox is a canid.", "documents", "text"),
        ("We saw one today.", None, "text"),
        ("We saw one today.", "articles", "article"),
    ],
)
def test_the_texts_or_the_user_say_what_a_title_is(write, text, genre, kind):
    (part,) = plan(write("d.jsonl", json.dumps({"id": "1", "title": "Fox", "text": text})))
    assert [document.kind for document in read(replace(part, genre=genre), Skips())] == [kind]


def test_a_missing_id_column_is_named(write):
    (part,) = plan(write("d.jsonl", json.dumps({"id": "1", "text": "Hello there"})))
    with pytest.raises(kgstore.InputError, match="no column 'ref'"):
        list(read(part, Skips(), columns=kgstore.CatalogueColumns(id="ref")))
