import csv
import gzip
import shutil
from pathlib import Path

import duckdb
import pytest
import spacy

import kgstore

TEXT = "Investors buy shares of Apple. Zorblat Quennel sells software, and Quennel likes Microsoft."


def found(kg, text, **options):
    mentions = kg.mentions(text, **options)
    assert all(text[each.start : each.end] == each.text and 0 < each.score <= 1 for each in mentions)
    return [(each.text, each.entity) for each in mentions]


def test_names_are_linked_and_unknown_ones_have_no_entity(kg):
    assert found(kg, TEXT, names=True) == [
        ("Apple", "Apple Inc."),
        ("Zorblat Quennel", None),
        ("Quennel", None),
        ("Microsoft", "Microsoft"),
    ]
    assert kg.mentions(TEXT, names=True)[0].concept == "company"


def test_offsets_are_into_the_text_as_given(kg):
    page = (
        "<p>Caf&eacute; owners buy from <b>Microsoft</b>.</p><p>See https://example.org/Microsoft today.</p>"
    )
    assert found(kg, page, names=True)[-1:] == [("Microsoft", "Microsoft")]
    assert [each.start for each in kg.mentions(page) if each.entity == "Microsoft"] == [page.index("Micro")]


@pytest.mark.parametrize("text", ["", " \n", "?!", "of the", "😀", "a" * 5000, "'s 's", "(AB)"])
def test_texts_with_nothing_to_link(kg, text):
    assert [entity for _, entity in found(kg, text) if entity] == []


def test_a_long_text_is_read_to_its_end(kg):
    for sentence in ("They use software from Microsoft. ", "they use software from microsoft "):
        assert found(kg, sentence * 400).count((sentence.split()[-1].strip("."), "Microsoft")) == 400


def test_a_store_of_the_first_format(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "format-0001.duckdb.gz"
    with gzip.open(fixture) as packed, (tmp_path / "old.duckdb").open("wb") as file:
        shutil.copyfileobj(packed, file)
    with kgstore.open(tmp_path / "old.duckdb") as old:
        assert ("Microsoft", "Microsoft") in found(old, TEXT)


def test_the_command_keeps_every_row_and_tells_the_frequent_unknown_names(run, write, tmp_path):
    rows = [f"{n},The new server from Zorblat runs software by Microsoft." for n in range(3)]
    source = write("texts.csv", "\n".join(["id,text", *rows, "3,so what", "4,We met Quennel."]))
    ran = run("mentions", "--input", source, "--names", "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        written = [(row["id"], row["mention"], row["entity"]) for row in csv.DictReader(file)]
    assert written[4:] == [
        ("2", "Zorblat", ""),
        ("2", "Microsoft", "Microsoft"),
        ("3", "", ""),
        ("4", "Quennel", ""),
    ]
    assert "texts: Zorblat (3)." in ran.stderr
    assert run("mentions", TEXT, "--names", "-f", "json").json()[0]["entity"] == "Apple Inc."


def test_sql_and_spacy_give_the_same_mentions(kg, store_path):
    expected = kg.mentions(TEXT, names=True)
    with duckdb.connect() as connection:
        kg.register(connection)
        ((rows, null),) = connection.execute(
            "SELECT kg_mentions(?, names := true), kg_mentions(NULL)", [TEXT]
        ).fetchall()
    assert ([kgstore.Mention(**row) for row in rows], null) == (expected, None)
    nlp = spacy.blank("en")
    nlp.add_pipe("kgstore", config={"store": str(store_path), "names": True})
    doc = nlp(TEXT)
    group = doc.spans["kgstore_mentions"]
    assert [(s.text, s.kb_id_ or None) for s in group] == [(each.text, each.entity) for each in expected]
    assert group.attrs["scores"] == [each.score for each in expected]


def test_the_context_chooses_the_meaning_in_a_query(kg):
    assert ("python", "Python (programming language)") in found(kg, "python software code")
    assert ("python", "Python (programming language)") not in found(kg, "python snake eats prey")


@pytest.mark.parametrize("typed", ["micro soft", "microsoft's"])
def test_a_name_is_found_however_it_is_spaced(kg, typed):
    assert "Microsoft" in dict(found(kg, f"{typed} software")).values()


def test_an_abbreviation_means_what_the_text_says(kg):
    text = "They all read a book about Michael Jordan (MJ) last spring. They still talk of MJ at their work."
    assert found(kg, text, names=True) == [
        (name, "Michael Jordan") for name in ("Michael Jordan", "MJ", "MJ")
    ]


def test_a_surname_means_the_full_name_even_in_a_headline(kg):
    text = "Fans cheer for Jordan\n\nThe crowd waited for hours, and then Michael Jordan came out to meet them all."
    assert found(kg, text, names=True) == [("Jordan", "Michael Jordan"), ("Michael Jordan", "Michael Jordan")]
