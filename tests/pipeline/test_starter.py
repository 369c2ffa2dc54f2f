"""How the starter store comes to be: in two steps, and with all that a user added to an earlier edition."""

import shutil

import duckdb
import pytest

import kgstore
from kgstore import resources
from kgstore.api import starter
from kgstore.paths import begun_starter_path, starter_path


@pytest.fixture(autouse=True)
def small_starter(articles, tmp_path, monkeypatch):
    """The example articles stand in for WordNet and the knowledge table, which take minutes."""
    monkeypatch.setenv("KGSTORE_DATA", str(tmp_path))
    monkeypatch.setattr(starter, "KNOWLEDGE", articles)
    monkeypatch.setattr("kgstore.sources.curated.NAMES", ())
    monkeypatch.setattr("kgstore.sources.curated.NETWORK", ())
    monkeypatch.setattr(starter, "cores", lambda: 1)
    monkeypatch.setattr(resources, "wordnet", lambda: None)


def early_answers(kg):
    return [
        kg.classify(
            ["ripe pears from the orchard", "the goalie stopped the puck"], ["fruit", "hockey"], explain=True
        ),
        kg.concepts("apple"),
        kg.instances("fruit"),
        kg.senses("jaguar"),
        kg.ancestors("pear"),
    ]


def test_a_first_classify_waits_for_no_late_stage_and_answers_as_the_whole_does(
    monkeypatch, contents, tmp_path
):
    monkeypatch.delenv("KGSTORE_ENCODER")
    with kgstore.open() as kg:
        early, classifier = early_answers(kg), kg.classifier(["fruit", "hockey"])
        assert begun_starter_path().exists() and not starter_path().exists()
        assert kg.classify(["ripe pears"], ["fruit", "hockey"], method="crx")[0].label == "fruit"
        assert starter_path().exists() and not begun_starter_path().exists()
        assert kg.path == starter_path()
        assert kg.context("apple")
        assert kg.load_classifier(classifier.to_bytes()).predict(["plums"]) == classifier.predict(["plums"])
        in_two_steps = kg.path
    monkeypatch.setenv("KGSTORE_DATA", str(tmp_path / "at once"))
    at_once = starter.ensure_starter()
    assert contents(in_two_steps) == contents(at_once)
    with kgstore.open() as kg:
        assert early_answers(kg) == early


def test_the_earlier_starter_stays_whole_and_serves_its_classifiers(store_path, tmp_path):
    earlier = tmp_path / "starter.duckdb"
    shutil.copy(store_path, earlier)
    with duckdb.connect(earlier) as sql:
        sql.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
        sql.execute("INSERT INTO kg_correction VALUES ('add', 'edge', 'quince', 'fruit')")
    texts = ["the goalie stopped the puck", "ripe pears from the orchard", "a hockey team", "apple juice"]
    with kgstore.open(earlier) as kg:
        classifier = kg.classifier(["hockey", "fruit"]).adapt(texts)
        saved, scores = classifier.to_bytes(), classifier.scores(texts)
    before = earlier.read_bytes()

    with kgstore.open() as kg:
        assert kg.db.path != earlier
        assert kg.db.rows("FROM notes") == [("mine",)]
        assert kg.concepts("quince")[0].name == "fruit"
        assert (kg.load_classifier(saved).scores(texts) == scores).all()
    assert earlier.read_bytes() == before
