from pathlib import Path

import numpy as np
import pytest

from kgstore import Label
from kgstore.model.labels import LabelTree, read_label_file
from kgstore.query.classify.spans import covering_phrases, phrase_key, sieve_of
from kgstore.query.classify.weights import WEIGHTS
from kgstore.text.counting import encode

CASES = Path(__file__).parents[1] / "cases"


def test_rows_with_one_name_are_merged(write):
    assert read_label_file(CASES / "same-name.csv") == [
        Label("praise", "good, nice, great, best"),
        Label("billing", "refund, charge"),
    ]
    file = write("l.csv", "label,description,parent\nFood,,\nFruit,pear,food\nfruit ,pear,\nFRUIT,fig,\n")
    assert read_label_file(file) == [Label("Food"), Label("Fruit", "pear, fig", parent="Food")]
    assert LabelTree([Label("a", "x", "one"), Label("a", "y", "two")]).leaves == (
        Label("a", "x, y", ["one", "two"]),
    )


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_long_list_keeps_its_own_words(kg, bootstrap):
    right = dict.fromkeys(["Good", "Good service", "Best app"], "praise")
    right |= {"good driver": "gooddriver", "worst app": "complaint", "customer care": "support"}
    answers = kg.classify(list(right), CASES / "long-labels.csv", bootstrap=bootstrap)
    assert [answer.label for answer in answers] == list(right.values())


def test_the_longest_phrase_covers_a_word_and_none_runs_into_the_next_text():
    phrases = sorted(["york", "new york", "new york times"], key=lambda phrase: phrase_key(phrase.split()))
    keys = np.array([phrase_key(phrase.split()) for phrase in phrases], np.uint64)
    tokens = encode(["New York Times in new", "", "york new york"])
    may_open = np.isin(tokens.words, ["new"])
    found = np.take(*covering_phrases(tokens, tokens.words, may_open, keys, sieve_of(keys)))
    assert [[*phrases, None][place] for place in found] == [
        *["new york times"] * 3,
        *(None, None, "york", "new york", "new york"),
    ]


def test_a_saved_classifier_keeps_its_weights(kg, labels, texts, monkeypatch):
    classifier = kg.classifier(labels)
    saved, before = classifier.to_bytes(), classifier.predict(list(texts))
    monkeypatch.setitem(WEIGHTS, "evidence", dict.fromkeys(WEIGHTS["evidence"], 1.0))
    assert kg.load_classifier(saved).predict(list(texts)) == before != kg.classify(list(texts), labels)
