"""How a field's terms hang on a backbone, with a tiny lexicon, and vectors that have one axis for each topic."""

from collections import Counter

import duckdb
import numpy as np
import pytest

from kgstore.pipeline.field.backbone import Backbone
from kgstore.pipeline.field.hierarchy import Hierarchy
from kgstore.pipeline.field.meanings import MeaningChooser, Option
from kgstore.pipeline.field.usage import _ContextReader
from kgstore.pipeline.field.vocabulary import SETTINGS, FieldTerms, _is_term
from kgstore.text.terms.candidates import count_usage
from kgstore.text.terms.terminology import English, Terminology, WordClasses
from kgstore.text.tokens import stems

PARENTS = {
    **dict.fromkeys(("software", "object", "event", "feeling", "group", "person", "content")),
    **{"library": "software", "box": "object", "stone": "object", "fear": "feeling", "brand": "group"},
    **{"flood": "event", "defect": "event", "task": "event", "production": "event", "edition": "content"},
}
TOPICS = (
    "software library compiler defect bug",
    "object box stone wood",
    "flood river",
    "fear feeling",
    "brand shoe",
    "production edition",
    "general",
)
# The share, the concept and the distinctive word of each sense.
SENSES = {
    "compiler": [(1.0, "software", "library")],
    "bug": [(1.0, "defect", "compiler")],
    "crate": [(1.0, "box", "wood")],
    "gem": [(1.0, "stone", "stone")],
    "panic": [(1.0, "fear", "feeling")],
    "hacker": [(1.0, "person", "shoe")],
    "overflow": [(0.8, "flood", "river"), (0.2, "defect", "bug")],
    "generation": [(0.6, "edition", "edition"), (0.4, "production", "production")],
    "task": [(1.0, "task", "compiler")],
    "Puma": [(0.7, "brand", "shoe")],
    "puma": [(0.3, "object", "wood")],
    "Ruby": [(0.3, "library", "compiler")],
    "ruby": [(0.7, "stone", "stone")],
}
NOUNS = dict.fromkeys(("metric", "metrics", "window", "cookie", "cooky", "pair"), WordClasses(noun=1))


def terminology(texts, **words):
    return Terminology(count_usage(texts), English(NOUNS | words))


def backbone():
    with duckdb.connect() as sql:
        sql.execute(
            """CREATE TABLE backbone (concept TEXT, entity_id INTEGER, parents TEXT[], kind TEXT);
               CREATE TABLE lexicon (term TEXT, concepts TEXT[], same TEXT, share DOUBLE, noun DOUBLE)"""
        )
        for number, (concept, parent) in enumerate(PARENTS.items()):
            row = [concept, number, [parent] if parent else [], parent or concept]
            sql.execute("INSERT INTO backbone VALUES (?, ?, ?, ?)", row)
        return Backbone(sql)


def learn(texts, terms, *, topics=SETTINGS.least_topics):
    """Each term's concepts and ancestors. Every term stands near `topics` words of the field."""
    everything = terminology(texts)
    chosen = {term: everything[term] for term in ("compiler", "bug", *terms) if term in everything}
    vocabulary = FieldTerms(everything, chosen, chosen)
    reader = _ContextReader(vocabulary)
    for text in texts:
        reader.read(text)
    for term in chosen:
        reader.found.topics[term] = Counter(["software", *(f"word{number}" for number in range(topics))])
    options = {}
    for number, (display, (share, concept, word)) in enumerate(
        ((display, sense) for display, senses in SENSES.items() for sense in senses), 100
    ):
        option = Option(
            number, display, share, False, True, display.istitle(), False, concept, [], *stems([word])
        )
        options.setdefault(display.lower(), []).append(option)
    rows = {stem: axis for axis, words in enumerate(TOPICS) for stem in stems(words.split())}
    weights = dict.fromkeys(rows, 1.0) | dict.fromkeys(stems(["general"]), 0.0)
    vectors = np.eye(len(TOPICS), dtype=np.float32)
    tree = Hierarchy(
        MeaningChooser(vocabulary, reader.found, vectors, rows, weights, backbone(), options), {}, {}
    )
    return {
        term: {
            name for each in node.lineage() for name in (each.name, each.concept, PARENTS.get(each.concept))
        }
        - {term, None}
        for term, node in tree.terms.items()
    }


def said(*phrases):
    return [f"we saw the {phrase} there." for phrase in ("compiler", "bug") for _ in range(3)] + [
        f"We saw the {phrase} there." for phrase in phrases for _ in range(3)
    ]


def test_a_word_whose_senses_do_not_fit_has_no_ancestor_unless_it_is_for_a_person():
    words = ["crate", "panic", "hacker", "task", "overflow"]
    found = learn(said(*words), words)
    assert found["crate"] == found["panic"] == set()
    assert found["hacker"] == {"person"} and found["bug"] == {"defect", "event"}


def test_a_few_contexts_do_not_take_a_words_sense_away():
    assert learn(said("crate"), ["crate"], topics=5)["crate"] == {"box", "object"}


def test_a_phrase_takes_its_head_in_the_sense_of_the_field():
    found = learn(said("buffer overflow", "overflow"), ["buffer overflow", "overflow"])
    assert found["buffer overflow"] == {"overflow", "defect", "event"}


def test_a_name_that_is_also_a_word_is_the_famous_one_only_if_that_fits():
    found = learn(said("Puma", "Ruby", "embedded Ruby"), ["puma", "ruby", "embedded ruby"])
    assert found["puma"] == set() and found["ruby"] == {"library", "software"}
    assert found["embedded ruby"] == {"ruby", "library", "software"}


def test_a_borrowed_word_is_what_the_names_that_it_is_said_of_are():
    names = ["Ruby", "Zorp", "Quux", "Blarg"]
    texts = said(*(f"{name} gem" for name in names))
    assert learn(texts, ["gem", *map(str.lower, names)])["gem"] == {"software"}
    assert learn(texts, ["gem", "ruby"])["gem"] == set()


@pytest.mark.parametrize(("written", "concept"), [("generation", "production"), ("generations", "edition")])
def test_a_noun_for_an_action_is_one_unless_it_is_counted(written, concept):
    assert concept in learn(said("generation", written), ["generation"], topics=5)["generation"]


def test_a_phrase_is_what_a_classifier_after_it_says():
    members = ["parsing task", "tagging task"]
    texts = said(*(f"{each} task" for each in (*members, "slot filling")), "hard time")
    found = learn(texts, ["task", *members, "slot filling", "slot filling task", "hard time"])
    assert "task" in found["slot filling"] and found["hard time"] == set()


@pytest.mark.parametrize(
    ("texts", "form", "term"),
    [
        (["It is on a metric."] * 3 + ["We use two metrics."], "metrics", "metric"),
        (["It sets a cookie.", "It sets cookies."], "cookies", "cookie"),
        (["It opens a window.", "It fails on Windows."], "windows", "windows"),
        (["We wrote some QA pairs."], "qa pairs", "qa pair"),
    ],
)
def test_a_plural_is_one_term_with_its_singular_unless_it_is_a_name(texts, form, term):
    assert terminology(texts).forms[form].term == term


def test_the_words_of_a_hyphenated_term_count_as_used():
    texts = ["It is better after fine-tuning."] * 20 + ["Other words fill this text up."] * 500
    found = terminology(texts, fine=WordClasses(300, modifier=1), tuning=WordClasses(100, noun=1))
    assert _is_term(found, found["fine tuning"])
