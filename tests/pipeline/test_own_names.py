"""Wrapped tickets, and the user's own names and rules, in one small build."""

import warnings
from pathlib import Path

import pytest

import kgstore

CASES = Path(__file__).parents[1] / "cases"
LISTS = {
    "isa": "Quillon,fountain pen\nVorn,pen\n",
    "trusted": "Blorps,hose reels\n",
    "aliases": "qn,Quillon\nzz,Nowhere\n",
    "corrections": "block,edge,nosuch,thing\nadd,edge,!!,thing\nadd,edge,fig,Fig\nadd,edge,Vorns,tea kettles\n",
}


@pytest.fixture(scope="module")
def built(build_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    for name, text in LISTS.items():
        (folder / f"{name}.csv").write_text(text)
    (folder / "shop.csv").write_text(
        'sku,name,category,description\n1,Mug &amp; Lid,Mugs,"<p style=""a:navy"">Clay</p>"\n'
    )
    sources = [
        CASES / name for name in ("tickets-html.csv", "dashes.csv", "genes.obo", "impact.txt", "hearst.txt")
    ]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lists = {name: folder / f"{name}.csv" for name in LISTS}
        path = build_store(sources=sources, catalogue=folder / "shop.csv", **lists)
    with kgstore.open(path) as kg:
        yield kg, [str(each.message) for each in caught if each.category is kgstore.KGStoreWarning]


def test_the_words_are_those_of_the_messages(built):
    words = {word for (word,) in built[0].db.rows("SELECT word FROM kg_word")}
    assert words >= {"kilnword", "ovenword", "fridgeword", "mixerword", "grillword", "brakes", "clay"}
    assert not words & {"div", "14px", "span", "style", "navy", "amp"}


def test_a_rule_is_applied_or_the_build_says_why_not(built):
    kg, said = built
    assert [kg.concepts(term)[0].name for term in ("qn", "Quillon")] == ["fountain pen"] * 2
    assert sorted(said) == [
        "The alias 'zz' has no effect: the store does not know 'Nowhere'.",
        "The block of the edge from 'nosuch' to 'thing' has no effect: the store does not know 'nosuch'.",
        "The edge from '!!' to 'thing' has no effect: the name has no letter or digit.",
        "The edge from 'fig' to 'Fig' has no effect: it says that a term is itself.",
    ]


def test_a_name_with_and_in_it(built):
    assert built[0].concepts("foot and mouth disease")[0].name == "disease"
    assert not built[0].db.rows("FROM kg_isa WHERE instance = 'mouth disease'")


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("the impact on sales", {}),
        ("it was small", {}),
        ("WAS mutation", {"WAS": "gene"}),
        ("a mutation in IMPACT", {"IMPACT": "gene"}),
        ("an illness", {}),
        ("a blue qn", {"qn": "fountain pen"}),
    ],
)
def test_case_scope_and_aliases_count_in_a_query(built, text, typed):
    segments = built[0].understand(text).segments
    assert {each.text: each.concept for each in segments if each.concept and each.kind == "term"} == typed
