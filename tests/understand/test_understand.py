import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from hypothesis import given, settings, strategies as st

import kgstore
from kgstore import LimitError, UnknownTermError, UsageError
from kgstore.query.understand.intent import IntentReader
from kgstore.query.understand.lattice import lattice_of, passage_of
from kgstore.query.understand.methods import MODELS
from kgstore.query.understand.scorer import SenseScorer
from kgstore.text import loops
from kgstore.text.tokens import tokenize

WORDS = [
    "apple",
    "jaguar",
    "python",
    "michael",
    "jordan",
    "harry",
    "potter",
    "watch",
    "eat",
    "the",
    "in",
    "stock",
    "market",
    "mercury",
    "ice",
    "hockey",
    "10",
    "kg",
    "qzx",
]
queries = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


def entity_of(kg, query, text, **options):
    return next(each.entity for each in kg.understand(query, **options).segments if each.text == text)


@pytest.mark.parametrize(
    ("query", "text", "entity"),
    [
        ("apple orchard juice", "apple", "Apple"),
        ("apple software", "apple", "Apple Inc."),
        ("eat an apple", "apple", "Apple"),
        ("jordan basketball", "jordan", "Michael Jordan"),
        ("mercury or mars", "mercury", "Mercury (planet)"),
        ("watch harry potter", "harry potter", "Harry Potter (film)"),
        ("read harry potter", "harry potter", "Harry Potter"),
    ],
)
def test_the_context_decides_the_sense(kg, query, text, entity):
    assert entity_of(kg, query, text) == entity


def test_the_most_frequent_sense_ignores_the_context(kg):
    found = {
        entity_of(kg, query, "apple", method="frequent") for query in ("apple orchard", "apple software")
    }
    assert len(found) == 1


def test_a_name_without_a_referent_does_not_make_plain_words_named(kg, monkeypatch):
    scorer, text = SenseScorer(kg.db), "they watch harry potter"
    monkeypatch.setattr(scorer.inventory, "keys", scorer.inventory.keys * 0)
    lattice, model = lattice_of(passage_of(scorer.inventory, text, tokenize(text))), MODELS["combined"]
    assert scorer.scores(lattice, model, set()).unary.tolist() == scorer.scores(lattice, model).unary.tolist()


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join), st.sampled_from(list(MODELS)))
def test_the_compiled_loops_score_as_python_does(kg, text, method):
    scorer = SenseScorer(kg.db)
    lattice = lattice_of(passage_of(scorer.inventory, text, tokenize(text)))
    pair = scorer.scores(lattice, MODELS[method]).pair
    with mock.patch.object(loops, "compiled", None):
        assert abs(scorer.scores(lattice, MODELS[method]).pair - pair).max() < 1e-4


@settings(max_examples=60)
@given(queries, st.sampled_from(list(MODELS)))
def test_the_fast_search_agrees_with_brute_force(kg, query, method):
    scorer = SenseScorer(kg.db)
    passage = passage_of(scorer.inventory, query, tokenize(query))
    lattice = lattice_of(passage, IntentReader(kg.db).of_query(passage).hints)
    scores = scorer.scores(lattice, MODELS[method])

    def readings(at):
        if at == len(lattice.words):
            yield ()
        for start, end, low, high in lattice.extents:
            if start == at:
                yield from ((one, *rest) for one in range(low, high) for rest in readings(end))

    totals = [
        sum(scores.unary[c] for c in chosen)
        + sum(scores.pair[pair] for pair in itertools.combinations(chosen, 2))
        for chosen in readings(0)
    ]
    found = kg.readings(query, top=3, method=method)
    assert [each.score for each in found] == pytest.approx(sorted(totals, reverse=True)[:3], abs=1e-3)
    assert found[0].score == kg.understand(query, method=method).score


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4) | st.sampled_from("$%,.'\"-/\n\ud800"), max_size=9),
    st.booleans(),
)
def test_segments_cover_every_word_in_order(kg, pieces, spaced):
    text = (" " if spaced else "").join(pieces)
    segments = kg.understand(text, mend=True, explain=True).segments
    assert all(text[each.start : each.end] == each.text for each in segments)
    assert all(a.end <= b.start for a, b in itertools.pairwise(segments))
    # Mending may split a word, and cleaning may make a sign of garbled letters.
    segments = kg.understand(text, clean=False).segments
    assert all(any(s.start <= t.start and t.end <= s.end for s in segments) for t in tokenize(text))


@given(queries)
@settings(max_examples=40)
def test_the_senses_of_a_fixed_term_sum_to_one(kg, query):
    (segment,) = kg.disambiguate(f"{query.replace('mercury', '')} mercury", "mercury")
    assert sum(each.score for each in segment.alternatives) == pytest.approx(1)
    assert segment.alternatives[0].key == segment.sense


@pytest.mark.parametrize("text", ["", "   ", "😀🎉", "?!"])
def test_a_text_without_words_has_no_segments(kg, text):
    assert kg.understand(text).segments == ()
    assert kg.chunk(text) == kg.triples(text) == kg.coref(text) == []


def test_function_words_and_unknown_words_have_no_concept(kg):
    segments = kg.understand("qzx of the 東京").segments
    assert [(each.kind, each.concept) for each in segments] == [
        (kind, None) for kind in ("unknown", "function", "function", "unknown")
    ]


def test_a_long_text_is_refused_by_understand_and_read_by_chunk(kg):
    text = "michael jordan and " * 3400
    with pytest.raises(LimitError, match="10,000"):
        kg.understand(text)
    assert [each.text for each in kg.chunk(text)] == ["michael jordan", "and"] * 3400


def test_the_best_readings_of_several_windows_are_in_order(kg):
    readings = kg.readings("apple and jaguar or " * 30, top=4)
    assert [len(each.segments) for each in readings] == [120] * 4
    assert [each.score for each in readings] == sorted((each.score for each in readings), reverse=True)


@pytest.mark.parametrize("typed", ["micheal jordan", "michal jordan", "michaell jordan", "michael jordon"])
def test_a_typo_in_a_name_is_mended_on_request_and_shown(kg, typed):
    (segment,) = kg.understand(typed, mend=True).segments
    assert (segment.text, segment.corrected, segment.entity) == (typed, "michael jordan", "Michael Jordan")
    assert all(each.corrected is None for each in kg.understand(typed).segments)


def test_known_words_are_never_mended(kg):
    assert [each.corrected for each in kg.understand("pear for deer", mend=True).segments] == [None] * 3


def test_the_evidence_names_the_word_that_decided(kg):
    apple = kg.understand("apple of software", explain=True).segments[0]
    assert apple.evidence[0].text == "software"
    odds = apple.alternatives[0].score / apple.alternatives[1].score
    assert sum(clue.weight for clue in apple.evidence) == pytest.approx(math.log(odds), abs=0.25)
    assert kg.understand("apple of software").segments[0].evidence == ()


def test_capitals_are_evidence_in_a_sentence(kg):
    found = kg.disambiguate("We like Apple a lot.\nWe like the apple a lot.", "apple")
    assert [(each.start, each.entity) for each in found] == [(8, "Apple Inc."), (33, "Apple")]


def test_a_term_is_disambiguated_inside_a_longer_one(kg):
    (segment,) = kg.disambiguate("Michael Jordan played basketball.", "jordan")
    assert (segment.text, segment.entity) == ("Jordan", "Michael Jordan")


def test_wrong_arguments_are_refused(kg):
    with pytest.raises(UsageError, match="combined"):
        kg.understand("apple", method="best")
    with pytest.raises(UsageError, match="a string"):
        kg.chunk(["apple"])
    with pytest.raises(UnknownTermError):
        kg.disambiguate("An apple.", "qzx")


def test_threads_get_the_same_answers(kg):
    texts = [" ".join(pair) for pair in itertools.combinations(WORDS, 2)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(kg.understand, texts)) == list(map(kg.understand, texts))


def test_a_column_gives_a_list_and_a_stream_is_read_lazily(kg):
    import pandas as pd

    with pytest.warns(kgstore.KGStoreWarning, match="Text 3 has no reading"):
        found = kg.understand(pd.Series(["pear", None, "a " * 6000]))
    assert list(map(str, found)) == ["pear [fruit]", "", ""]
    assert str(next(kg.understand(itertools.cycle(["pear"])))) == "pear [fruit]"
