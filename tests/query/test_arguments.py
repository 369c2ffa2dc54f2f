"""Wrong types, and texts that are wrapped in markup, in every public question."""

import inspect
import math

import numpy as np
import pytest
import sqlalchemy

import kgstore

WRAPPED = '<div title="apple"><p>Ripe&nbsp;<b>pears</b> http://example.org/car</p></div>'
RIGHT = {"texts": ["pear"], "terms": ["pear"], "labels": ["fruit", "car"], "categories": ["fruit", "car"]}
NAMES = ("term", "concept", "instance", "text", "verb", "a", "b", "query")


def calls():
    for name, method in inspect.getmembers(kgstore.Store, inspect.isfunction):
        parameters = list(inspect.signature(method).parameters.values())[1:]
        needed = {
            each.name: RIGHT.get(each.name, "pear") for each in parameters if each.default is each.empty
        }
        for each in parameters if name[0] != "_" else ():
            if each.name in (*NAMES, "top"):
                wrong = [math.nan, b"pear", *([None] if each.default is not None else [])]
                yield from ((name, needed | {each.name: value}) for value in wrong)


def test_wrong_types_are_usage_errors(kg):
    for name, arguments in calls():
        with pytest.raises(kgstore.UsageError):
            getattr(kg, name)(**arguments)
    with pytest.raises(kgstore.UsageError, match="by their paths"):
        kgstore.build([None], "s.duckdb")
    assert kg.concepts(np.str_("pear"), np.int64(1)) == kg.concepts("pear", 1)


def test_offsets_refer_to_the_text_as_it_was_given(kg):
    for segments in (
        kg.understand(WRAPPED).segments,
        kg.understand([WRAPPED])[0].segments,
        kg.chunk(WRAPPED),
    ):
        assert segments[0].start == WRAPPED.index("Ripe")
        assert segments[-1].end == WRAPPED.index("</b>")
        assert all(WRAPPED[each.start : each.end] == each.text for each in segments)
    assert kg.disambiguate(WRAPPED, "pear")[0].text == "pears"
    assert kg.chunk(WRAPPED, clean=False)[0].start < WRAPPED.index("Ripe")


def test_vectors_and_bags_are_those_of_the_message(kg, run):
    np.testing.assert_array_equal(kg.embed([WRAPPED]), kg.embed(["Ripe pears"]))
    assert (
        kg.conceptualize(WRAPPED) == kg.conceptualize("Ripe pears") != kg.conceptualize(WRAPPED, clean=False)
    )
    assert ["div" in run("chunk", WRAPPED, flag).stdout for flag in ("--clean", "--no-clean")] == [
        False,
        True,
    ]


def test_register_takes_sqlalchemy_s_connection(kg):
    for inner in (lambda connection: connection, lambda connection: connection.connection.driver_connection):
        with sqlalchemy.create_engine("duckdb:///:memory:").connect() as connection:
            kg.register(inner(connection))
            assert (
                connection.exec_driver_sql("SELECT kg_classify('ripe pears', ['fruit', 'car'])").scalar()
                == "fruit"
            )
    with sqlalchemy.create_engine("sqlite://").connect() as other, pytest.raises(kgstore.UsageError):
        kg.register(other)
