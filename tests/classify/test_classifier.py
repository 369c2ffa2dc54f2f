import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kgstore
from kgstore import InputError, KGStoreWarning, Label, Prediction, StoreError, UsageError
from kgstore.model import reader
from kgstore.model.labels import LabelTree
from kgstore.model.reader import read_batch
from kgstore.query.classify import classifier as module, evidence, saving
from kgstore.query.classify.scorer import METHODS
from kgstore.query.classify.weights import WEIGHTS

UNKNOWN = Prediction(None, 0.0, {})


def names(answers):
    return [answer.label for answer in answers]


@pytest.mark.parametrize("bootstrap", [False, True])
def test_texts_get_their_topic(kg, texts, labels, bootstrap):
    answers = kg.classify(list(texts), labels, bootstrap=bootstrap)
    assert names(answers) == list(texts.values())
    for answer in answers:
        assert list(answer.scores) == list(labels)
        assert answer.score == max(answer.scores.values())
        assert 0 < sum(answer.scores.values()) <= 1 + 1e-5


@pytest.mark.parametrize("method", METHODS)
def test_a_text_with_no_known_word_is_kept_and_never_guessed(kg, labels, method):
    batch = ["", None, "qzx vvk", "of the and", "?!", "日本語", float("nan"), "\ud800", "ripe pears"]
    answers = kg.classify(batch, labels, method=method)
    assert answers[:-1] == [UNKNOWN] * 8
    assert answers[-1].label
    assert kg.classify([], labels, method=method) == []


@pytest.mark.parametrize(
    "batch", [[], [""], ["qzx", "vvk"], ["pears"], ["pears", "pears", ""], ["pears", "lions"]]
)
def test_bootstrap_takes_batches_with_nothing_to_learn_from(kg, labels, batch):
    assert names(kg.classify(batch, labels, bootstrap=True, explain=True)) == names(
        kg.classify(batch, labels)
    )


@pytest.mark.parametrize("method", METHODS)
def test_an_answer_does_not_depend_on_the_batch(kg, texts, labels, method):
    alone = [kg.classify([text], labels, method=method, explain=True)[0] for text in texts]
    assert kg.classify(list(texts), labels, method=method, explain=True) == alone


def test_blocks_change_nothing(kg, texts, labels, monkeypatch):
    expected = kg.classify(list(texts), labels)
    kg.db.made.clear()
    monkeypatch.setattr(reader, "_LEAST_BLOCK", 3)
    monkeypatch.setattr(reader, "_CELLS_A_BLOCK", 1)
    monkeypatch.setattr(reader, "_MOST_WORDS", 12)
    monkeypatch.setattr(module, "_BATCH", (3, 1000))
    assert kg.classify(list(texts), labels) == expected


def test_a_batch_of_many_words_has_the_same_vectors(kg, texts, monkeypatch):
    few = read_batch(kg.db, texts)
    monkeypatch.setattr(reader, "_MANY_WORDS", 1)
    many = read_batch(kg.db, texts)
    assert many.words.words == few.words.words
    assert np.array_equal(many.vectors, few.vectors)


def test_threads_share_a_classifier(kg, texts, labels):
    classifier = kg.classifier(labels)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda text: classifier.predict([text])[0], texts))
    assert answers == kg.classify(list(texts), labels)


@pytest.mark.parametrize(
    "column",
    [
        lambda values: pd.Series(values, dtype="string", index=[7, 3, 5]),
        pd.Series,
        pl.Series,
        pa.array,
        lambda values: np.array(values, object),
        iter,
        lambda values: pd.DataFrame({"subject": [None] * 3, "body": values}),
        lambda values: pl.DataFrame({"body": values}),
        lambda values: [(None, value) for value in values],
    ],
)
def test_any_column_or_frame_will_do(kg, labels, column):
    assert names(kg.classify(column(["pears", None, "lions"]), labels)) == ["fruit", None, "animal"]


def test_a_threshold_turns_away_a_text_about_something_else(kg, labels):
    near, far = kg.classify(["The lion hunts deer", "The goalie stopped the puck"], labels, threshold=0.5)
    assert near.label == "animal"
    assert far.label is None
    assert far.score == max(far.scores.values()) < 0.5


def test_multi_label_lists_every_label_that_fits(kg, labels):
    both, one = kg.classify(["software for fruit", "lions"], labels, multi_label=True)
    assert set(both.labels) == {"tech", "fruit"}
    assert both.labels[0] == both.label
    assert one.labels == ("animal",)


def test_a_parent_sums_its_leaves_and_answers_when_they_are_in_doubt(kg):
    tree = [Label("cat", parent="animal"), Label("dog", parent="animal"), Label("software")]
    (answer,) = kg.classify(["a cat and a dog"], tree)
    assert answer.path == ("animal", answer.label)
    assert answer.scores["animal"] == pytest.approx(answer.scores["cat"] + answer.scores["dog"], abs=1e-5)
    threshold = (answer.score + answer.scores["animal"]) / 2
    (cautious,) = kg.classify(["a cat and a dog"], tree, threshold=threshold)
    assert (cautious.label, cautious.path, cautious.score) == ("animal", ("animal",), answer.scores["animal"])


def test_examples_give_meaning_to_a_code(kg):
    coded = [Label("Q1", examples=["The lion hunts", "dogs"]), Label("Q2", examples="ripe pears")]
    assert names(kg.classify(["cats are mammals", "sweet cherries"], coded)) == ["Q1", "Q2"]


def test_names_are_read_as_words(kg):
    assert names(kg.classify(["the goalie", "a program"], ["IceHockey", "computer_software"])) == [
        "IceHockey",
        "computer_software",
    ]


def test_negation_tells_two_intents_apart(kg):
    intents = ["computer working", "computer not working"]
    assert names(kg.classify(["my computer works", "my computer doesn't work"], intents)) == intents


def test_an_unknown_label_is_reported_and_wins_only_by_its_own_word(kg):
    with pytest.warns(KGStoreWarning, match="knows no distinctive word.*'zorblax'"):
        answers = kg.classify(["my zorblax broke", "the goalie", "zorblax"], ["zorblax", "fruit"])
    assert names(answers) == ["zorblax", "fruit", "zorblax"]
    assert answers[1].scores["zorblax"] == 0


def test_labels_that_are_alike_are_reported(kg, recwarn):
    kg.classifier(["cat", "dog", "computer working", "computer not working"])
    assert not recwarn
    with pytest.warns(KGStoreWarning, match="'car' and 'Cars'"):
        kg.classifier(["car", "fruit", "Cars"])


@pytest.mark.parametrize("method", ["default", "esa"])
def test_an_explanation_names_the_deciding_words_and_entities(kg, labels, method):
    (answer,) = kg.classify(["Yesterday we had pears"], labels, method=method, explain=True)
    assert (answer.words[0].name, answer.words[0].kind) == ("pears", "word")
    assert {"Pear", "Fruit"} & {entity.key for entity in answer.entities[:2]}
    assert sum(word.score for word in answer.words) <= 1.005


@pytest.mark.parametrize("method", ["default", "crx", "esa"])
def test_a_saved_classifier_gives_the_same_answers(kg, texts, labels, method, tmp_path):
    adapted = kg.classifier(labels, method=method, threshold=0.1).adapt(iter(texts))
    adapted.save(tmp_path / "topics.model")
    later = ["bananas", "a new phone", "qzx", *texts]
    assert kg.load_classifier(tmp_path / "topics.model").predict(later) == adapted.predict(later)
    assert adapted.predict(later) != kg.classifier(labels, method=method, threshold=0.1).predict(later)


def test_bootstrapping_is_adapting_and_then_predicting(kg, texts, labels):
    batch = [*texts, *texts, ""]
    assert kg.classify(batch, labels, bootstrap=True) == kg.classifier(labels).adapt(batch[::-1]).predict(
        batch
    )


def test_a_classifier_knows_its_store(kg, store_path, texts, labels, tmp_path):
    other = shutil.copy(store_path, tmp_path)
    with duckdb.connect(other) as connection:
        connection.execute("UPDATE kg_meta SET value = 'other' WHERE key = 'build_id'")
    with kgstore.open(other) as rebuilt:
        with pytest.warns(KGStoreWarning, match="another store"):
            rebuilt.load_classifier(kg.classifier(labels).to_bytes())
        with pytest.raises(StoreError, match="bootstrap again"):
            rebuilt.load_classifier(kg.classifier(labels, method="crx").adapt(list(texts)).to_bytes())
        adapted = kg.classifier(labels).adapt(list(texts))
        with pytest.warns(KGStoreWarning, match="another store"):
            assert rebuilt.load_classifier(adapted.to_bytes()).predict([*texts]) == adapted.predict([*texts])


def test_the_parts_of_an_explanation_add_up_to_the_evidence(kg, texts):
    labels = {"animal": "lion, dogs", "tech": "computer software", "fruit": "sweet banana, pears"}
    model, batch = evidence.LabelModel(kg.db, LabelTree(labels), WEIGHTS), read_batch(kg.db, list(texts))
    totals = np.array([parts.sum(axis=0) for parts in model.contributions(batch)])
    assert totals == pytest.approx(model.sums(list(texts), batch).evidence(WEIGHTS["evidence"]), abs=1e-3)


def test_a_word_that_the_store_lacks_has_a_meaning(kg, labels):
    assert not kg.db.value("SELECT count(*) FROM kg_word WHERE word IN ('mangoes', 'smartwatch')")
    assert names(kg.classify(["mangoes", "smartwatch"], labels)) == ["fruit", "tech"]


def test_a_copied_store_needs_no_network_and_no_cache(kg, store_path, texts, labels, tmp_path, monkeypatch):
    expected = kg.classify([*texts, "smartwatch"], labels)
    monkeypatch.setenv("KGSTORE_DATA", str(tmp_path / "data"))
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with kgstore.open(shutil.copy(store_path, tmp_path)) as copied:
        assert copied.classify([*texts, "smartwatch"], labels) == expected


def test_a_file_that_is_no_classifier_is_refused(kg, labels, tmp_path, monkeypatch):
    whole = kg.classifier(labels).to_bytes()
    for data in (b"", b"label,description", whole[:-30]):
        with pytest.raises(InputError, match="not a saved classifier"):
            kg.load_classifier(data)
    with pytest.raises(InputError, match="Cannot read"):
        kg.load_classifier(tmp_path / "missing")
    with pytest.raises(InputError, match="cannot be written"):
        kg.classifier(labels).save(tmp_path / "missing" / "model")
    monkeypatch.setattr(saving, "FORMAT", 0)
    with pytest.raises(InputError, match="newer kgstore"):
        kg.load_classifier(whole)


def test_a_stream_is_read_only_as_far_as_needed(kg, texts, labels, monkeypatch):
    monkeypatch.setattr(module, "_STREAM_BATCH", (5, 1000))
    assert names(islice(kg.classifier(labels).pipe(cycle(texts)), 16)) == list(texts.values()) * 2


def test_workers_keep_the_order(kg, texts, labels, monkeypatch):
    monkeypatch.setattr(module, "_STREAM_BATCH", (3, 1000))
    classifier, batch = kg.classifier(labels).adapt(list(texts)), [*texts, None] * 3
    assert list(classifier.pipe(batch, workers=2, explain=True)) == classifier.predict(batch, explain=True)


def test_scores_as_an_array(kg, labels):
    classifier = kg.classifier(labels)
    scores = classifier.scores(["pears", ""])
    assert scores[0].tolist() == list(classifier.predict(["pears"])[0].scores.values())
    assert np.isnan(scores[1]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": "one text"}, r"pass \[text\]"),
        ({"texts": [b"bytes"]}, "not bytes"),
        ({"labels": "fruit"}, "list of names"),
        ({"labels": []}, "no labels"),
        ({"labels": [Label("a", parent="b"), Label("a", parent="c")]}, "under both"),
        ({"labels": [1, 2]}, "must be a text"),
        ({"labels": {"a": 5}}, "must be text"),
        ({"labels": [Label("a", parent="b"), Label("b", parent="a")]}, "a > b > a"),
        ({"method": "magic"}, "must be one of"),
        ({"dimensions": 5}, "paper's methods"),
        ({"method": "crx", "dimensions": 0}, "from 1"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"method": "esa", "multi_label": True}, "needs a threshold"),
        ({"method": "esa", "encoder": "a/b"}, "default method"),
        ({"method": "hungarian", "bootstrap": True}, "no label vector"),
    ],
)
def test_a_wrong_argument_is_explained(kg, arguments, message):
    with pytest.raises(UsageError, match=message):
        kg.classify(**{"texts": ["pears"], "labels": ["fruit", "animal"]} | arguments)


def test_a_list_typed_as_one_label_is_reported(kg):
    with pytest.warns(KGStoreWarning, match="only one label, 'fruit,animal'"):
        kg.classifier(["fruit,animal"])


@pytest.mark.parametrize("read", [Path, pd.read_csv, pl.read_csv])
def test_labels_come_from_a_path_or_a_frame(kg, tmp_path, read):
    (tmp_path / "topics.csv").write_text("Label,Description\nA1,fruit\nB2,animal\n")
    assert names(kg.classify(["lions", "pears"], read(tmp_path / "topics.csv"))) == ["B2", "A1"]


def test_learned_rows_keep_their_label_and_teach_others_after_saving(kg, labels):
    first = kg.classifier(labels).learn(
        ["apple keynote", "apple keynote today", "lions"], ["tech", "tech", "tech"]
    )
    second = kg.load_classifier(first.to_bytes()).learn(["lions", "pears"], ["animal", None])
    batch = ["the apple keynote", "lions", "pears"]
    assert names(first.predict(batch))[:2] == ["tech", "tech"]
    assert names(second.predict(batch)) == ["tech", "animal", "fruit"]


def test_a_second_subject_in_its_own_sentence_gets_its_label(kg, labels):
    text = "The software on my computer crashed, and the program lost my files. Also the pears were not ripe."
    assert set(kg.classify([text], labels, multi_label=True)[0].labels) == {"tech", "fruit"}


def test_a_lone_label_does_not_fit_everything(kg):
    answers = kg.classify(["ripe pears", "The goalie stopped the puck"], ["fruit"], multi_label=True)
    assert names(answers) == ["fruit", None]
