"""Tickets in a mail client's HTML, with a footer, or above a quoted reply."""

from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"


def labelled(run, path, *options):
    given = ("-i", path, "--labels", CASES / "support.tsv", "-f", "json", *options)
    return run("classify", *given).json()


def answers(rows):
    return [(row["label"], row["score"]) for row in rows]


@pytest.mark.parametrize("options", [(), ("--bootstrap",)])
@pytest.mark.parametrize("name", ["html-body.csv", "disclaimer.csv"])
def test_they_get_the_answers_of_the_plain_ones(run, name, options):
    plain, wrapped = (labelled(run, CASES / each, *options) for each in ("plain.csv", name))
    assert [row["label"] for row in plain] == ["billing", "delivery"] * 3
    assert answers(wrapped) == answers(plain)
    assert wrapped[0]["body"].replace('"', '""') in (CASES / name).read_text() != plain[0]["body"]


def test_the_flag_turns_it_off(run):
    assert "billing" not in {row["label"] for row in labelled(run, CASES / "html-body.csv", "--no-clean")}


def test_a_quoted_reply(run):
    assert labelled(run, CASES / "quoted-reply.csv")[0]["label"] == "delivery"


def test_addresses_and_entities_are_no_evidence(kg):
    (found,) = kg.classify(["pears &amp; figs http://t.co/Ab1"], ["fruit", "website"], explain=True)
    assert {word.name for word in found.words} <= {"pears", "figs"}
    assert found.scores == kg.classify(["pears & figs"], ["fruit", "website"])[0].scores


def test_examples_are_cleaned_and_the_choice_is_saved(kg):
    texts, names = ["the lid is off", "it never came"], ["k1", "k2"]
    wrapped = kg.classifier({"k1": "damage", "k2": "delay"}).learn([f"<div>{t}</div>" for t in texts], names)
    plain = kg.classifier({"k1": "damage", "k2": "delay"}).learn(texts, names)
    assert wrapped.predict(["a div broke"]) == plain.predict(["a div broke"])
    raw = kg.load_classifier(kg.classifier(["fruit", "website"], clean=False).to_bytes())
    assert raw.predict(["<div>pears</div>"]) != raw.predict(["pears"])
