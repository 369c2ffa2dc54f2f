"""Networks that are dense or deep."""

from itertools import permutations

import pytest

import kgstore
from kgstore.query.taxonomy import vertices


@pytest.fixture(scope="module")
def odd(build_store, tmp_path_factory):
    edges = [(f"ring{a}", f"ring{b}") for a, b in permutations(range(16), 2)]
    edges += [(f"step{number}", f"step{number + 1}") for number in range(200)]
    path = tmp_path_factory.mktemp("odd") / "edges.csv"
    path.write_text("instance,concept\n" + "".join(f"{a},{b}\n" for a, b in edges))
    with kgstore.open(build_store(trusted=path)) as kg:
        yield kg


def test_cycles_among_terms_that_are_all_each_other(odd):
    assert [len(cycle) for cycle in odd.cycles(130)] == [2] * 120 + [3] * 10


def test_ancestors_reach_the_top_of_a_long_chain(odd):
    assert [each.name for each in odd.ancestors("step0", 500)] == [
        f"step{number}" for number in range(1, 201)
    ]


def test_a_long_term_costs_a_few_look_ups(kg, monkeypatch):
    asked, resolve = [], vertices.resolve_term
    monkeypatch.setattr(vertices, "resolve_term", lambda db, text: asked.append(text) or resolve(db, text))
    assert kg.categorize(["zq " * 300 + "pear"], ["fruit", "animal"])[0].label == "fruit"
    assert len(asked) < 50
