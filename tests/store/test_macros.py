"""Each macro against the Python method that it mirrors, over a column of arguments."""

import duckdb
import pytest

import kgstore
from kgstore import KGStoreError
from kgstore.model.lexicon import Lexicon
from kgstore.query.taxonomy.vertices import find_vertex

SUBJECTS = [
    *(
        "apple",
        "Apple",
        " APPLES ",
        "Apple Inc.",
        "apple/company",
        "apple/fruit",
        "jaguar",
        "Jaguar Cars",
        "jordan",
    ),
    *("Mercury (planet)", "Titanic (1997 movie)", "Harry_Potter_(film)", "Toyota (company)", "Toyota (band)"),
    *("fruit", "Fruits", "movie", "film", "companies", "animal", "country", "Blues", "blue", "ice hockey"),
    *("basketball player", "orchard", "the goalie stopped the shots", "zzqx", "", "'; DROP TABLE kg_isa; --"),
]
# Named like the macros' own parameters, columns and aliases, none of which may capture them.
ASKED = """(SELECT unnest($subjects) AS concept, 1 AS term, 2 AS own, 3 AS slot, 4 AS kind, 5 AS words,
            6 AS role, 7 AS model, 8 AS w) q"""


def python_answer(ask, subject):
    try:
        return ask(subject)
    except KGStoreError:
        return []


def assert_agrees(kg, call, ask, tolerance=1e-6):
    found = {subject: {} for subject in SUBJECTS}
    query = f"SELECT q.concept, m.key, m.name, m.score FROM {ASKED}, {call} m"
    for subject, key, name, score in kg.db.rows(query, {"subjects": SUBJECTS}):
        assert (key, name) not in found[subject]
        found[subject][key, name] = score
    assert sum(map(bool, found.values())) >= 5
    for subject in SUBJECTS:
        expected = {(each.key, each.name): each.score for each in python_answer(ask, subject)}
        assert found[subject] == pytest.approx(expected, abs=tolerance), subject


def test_ancestors(kg):
    assert_agrees(kg, "ancestors(concept, top := 99)", lambda text: kg.ancestors(text, 99), 1e-3)


def test_concepts(kg):
    assert_agrees(kg, "concepts(concept, top := 99)", lambda text: kg.concepts(text, 99, infer=False))


def test_instances(kg):
    """A phrase with no instance of its own needs the word vectors, and so Python."""
    assert_agrees(
        kg,
        "instances(q.concept, top := 99)",
        lambda text: kg.instances(text, 99) if find_vertex(kg.db, text) else [],
    )


def test_senses(kg):
    rows = kg.db.rows(f"SELECT q.concept, s.* FROM {ASKED}, senses(q.concept) s", {"subjects": SUBJECTS})
    expected = [
        (subject, sense.key, sense.concept, list(sense.members), sense.prior, sense.entity)
        for subject in SUBJECTS
        for sense in python_answer(kg.senses, subject)
    ]
    assert len(rows) > 20
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize(
    "options", [{}, {"role": "object"}, {"role": "subject", "inherit": False}, {"concept": "Companies"}]
)
def test_context(kg, options):
    named = "".join(f", {name} := {value!r}" for name, value in options.items())
    assert_agrees(
        kg, f"context(concept, top := 999{named})", lambda text: kg.context(text, top=999, **options)
    )


def test_context_of_a_concept_alone(kg):
    rows = kg.db.rows("SELECT key, score FROM context(NULL, concept := 'Fruits', top := 999)")
    assert rows
    assert dict(rows) == pytest.approx(
        {c.key: c.score for c in kg.context(concept="fruit", top=999)}, abs=1e-6
    )


@pytest.mark.parametrize("options", [{}, {"kind": "word"}, {"kind": "entity"}, {"model": "ccx"}])
def test_similar(kg, options):
    named = "".join(f", {name} := {value!r}" for name, value in options.items())
    assert_agrees(
        kg,
        f"similar(concept, top := 3{named})",
        lambda text: kg.similar(text, top=3, **{"model": "crx"} | options),
        1e-3,
    )


@pytest.mark.parametrize("model", ["crx", "ccx"])
def test_vector_relatedness(kg, model):
    query = f"SELECT concept, vector_relatedness(concept, 'Google', model := '{model}') FROM {ASKED}"
    rows = kg.db.rows(query, {"subjects": SUBJECTS})
    assert sum(score is not None for _, score in rows) >= 5
    for subject, score in rows:
        expected = python_answer(lambda text: [kg.relatedness(text, "Google", method=model)], subject)
        assert [score] == pytest.approx(expected or [None], abs=1e-3), subject


def test_results_come_best_first(kg):
    assert [name for (name,) in kg.db.rows("SELECT name FROM concepts('apple', top := 2)")] == [
        found.name for found in kg.concepts("apple", 2)
    ]


@pytest.mark.parametrize("call", ["context('apple', role := 'verb')", "similar('apple', model := 'bert')"])
def test_a_wrong_option_names_the_choices(kg, call):
    with pytest.raises(duckdb.Error, match="must be one of"):
        kg.db.rows(f"FROM {call}")


def test_to_term_reads_odd_spellings_as_python_does(build_store, tmp_path):
    names = [
        "C++",
        "C#",
        "C",
        "AT&T",
        ".NET",
        "net",
        "U.S.",
        "The Who",
        "It",
        "null",
        "NaN",
        "café",
        "O'Neill",
    ]
    names += [
        "McDonald's",
        "news",
        "new",
        "Straße",
        "wi-fi",
        "2.4GHz",
        "Windows",
        "window",
        "red mouse",
        "東京",
    ]
    names += ["apple pie", "tool box", "wild berry", "data analysis", "Night Watchman", "Ёж", "がっこう"]
    edges = tmp_path / "edges.csv"
    edges.write_text(
        "instance,concept\n" + "".join(f"{name},kind {n}\n" for n, name in enumerate(names)), "utf-8"
    )
    typed = [form for name in names for form in (name, name.lower(), name.upper(), f" {name}s!", f"“{name}”")]
    typed += [
        "cafe\u0301",
        "McDonald’s",
        "mcdonald 's",
        "red mice",
        "red mouses",
        "tool boxes",
        "wild berries",
    ]
    typed += [
        "wild berrys",
        "data analyses",
        "night watchmen",
        "apple\u00a0\tpies",
        "Wi Fi",
        "c++11",
        "strasse",
    ]
    with kgstore.open(build_store(isa=edges)) as kg:
        found = kg.db.rows("SELECT term, to_term(term) FROM unnest(?) t(term)", [[*typed, None]])
        expected = {text: kg.db.part(Lexicon).term(text) for text in typed} | {None: None}
        assert dict(found) == expected
        assert expected["C++"] != expected["C#"] != expected["C"]
        # A store with no texts has no vectors or contexts, which is no error.
        assert kg.db.rows("FROM similar('café')") == kg.db.rows("FROM context('café')") == []
