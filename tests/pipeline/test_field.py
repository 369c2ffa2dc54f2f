"""What a store learns from a team's documents, in which Jaguar is no cat and Mercury no planet."""

import json

import pytest

import kgstore
from kgstore.text.terms.abbreviations import abbreviations

TEXTS = [
    "We restarted services such as Jaguar and Heron after the deploy of release {}.",
    "The Jaguar service dropped requests, so we rolled back the deploy to node {}.",
    "Requests to Heron timed out on node {} during the deploy.",
    "Requests to Osprey timed out on node {} during the deploy.",
    "Requests to Jaguar timed out on node {} during the deploy.",
    "The dead letter queue (DLQ) filled up on node {}.",
    "We emptied the DLQ and the retry queue on node {} by hand.",
    "Our queue for job {} is stuck in the queue.",
    "We release FluxKit, a library for tracing, in version {}.",
    "The offsite at Google is on day {}, with the company's search engine team.",
    "The span exporter of shard {} lost a trace, and a spanexporter is stuck on order_items.",
]


def documents(numbers):
    return [text.format(number) for text in TEXTS for number in numbers]


@pytest.fixture(scope="module")
def team(build_store, store_path):
    with kgstore.open(build_store(documents(range(6)), base=store_path)) as store:
        yield store


def test_a_word_takes_the_teams_sense_first_and_keeps_the_others(team, kg):
    senses = [sense.key for sense in team.senses("Jaguar")]
    assert senses[0] == "jaguar/service"
    assert set(senses[1:]) == {sense.key for sense in kg.senses("jaguar")}


def test_a_word_of_the_team_has_none_of_its_everyday_ancestors(team, kg):
    assert kg.isa("jaguar", "animal")
    assert team.isa("jaguar", "service") and not team.isa("jaguar", "animal")


def test_spellings_are_one_thing_and_an_identifier_stays_whole(team):
    named = dict(team.db.rows("SELECT display, entity_id FROM kg_alias WHERE source = 'field'"))
    assert named["span exporter"] == named["spanexporter"]
    assert team.concepts("order_items", infer=False) == [] and "order_items" in named


def test_a_correction_by_key_reaches_every_name_and_makes_no_term(team, build_store, write):
    rules = write(
        "rules.csv",
        "action,kind,term,target\nadd,edge,field:dead letter queue,hazard\nadd,edge,order_items,hazard\n",
    )
    with kgstore.open(build_store(base=team.path, corrections=rules)) as kg:
        assert not kg.db.rows("FROM kg_term WHERE term = 'field dead letter queue'")
        for term in ("dead letter queue", "DLQ", "order_items"):
            assert kg.concepts(term)[0].name == "hazard" and kg.isa(term, "hazard")
        under = "SELECT count(DISTINCT id) FROM mention_kinds WHERE kind = 'hazard'"
        assert kg.db.value(under) == 18
        assert len(kg.search("hazards", top=30)) == 18 and not team.search("hazards")


def test_an_x_may_stand_for_cross():
    assert list(abbreviations("It allows cross-site scripting (XSS).")) == [("XSS", "cross-site scripting")]


def test_an_identifier_is_the_first_keyphrase(kg):
    texts = [
        "The order_items table is locked.",
        "A query on order_items timed out.",
        "We rebuilt order_items.",
    ]
    assert kg.keyphrases(texts)[0].name == "order_items"


def test_each_sense_wins_in_its_own_contexts(team):
    assert team.disambiguate("jaguar timed out during the deploy", "jaguar")[0].concept == "service"
    assert (
        team.disambiguate("the jaguar is a wild cat that hunts in the rainforest", "jaguar")[0].concept
        != "service"
    )


def test_an_abbreviation_and_its_long_form_are_one_thing(team):
    (short,), (long,) = (team.senses(term) for term in ("DLQs", "dead letter queue"))
    assert short.entity == long.entity == "field:dead letter queue"
    assert team.concepts("DLQ")[0].name == "queue"
    assert (
        team.db.value("SELECT count(DISTINCT id) FROM mention_kinds WHERE kind = 'dead letter queue'") == 12
    )


def test_the_glossary_has_no_verb_and_no_plural_beside_its_singular(team):
    names = {name for term in team.glossary() for name in (term.name, *term.synonyms)}
    assert {"dead letter queue", "DLQ"} <= names
    assert not {"timed", "dropped", "rolled", "stuck", "DLQs"} & names


def test_a_name_is_what_the_sentence_that_introduces_it_says(team):
    assert team.concepts("FluxKit")[0].name == "library"


def test_a_name_that_nothing_is_said_of_is_like_its_neighbours(team):
    assert team.concepts("Osprey")[0].name == "service"
    (example,) = team.db.rows("SELECT example FROM kg_evidence WHERE instance = 'osprey'")[0]
    assert example.startswith("It is used like") and "Heron" in example


def test_a_name_in_its_usual_meaning_gets_no_second_entity(team, kg):
    assert team.senses("Google")[0].entity == kg.senses("Google")[0].entity


def test_a_later_batch_adds_to_the_same_entities(team, build_store):
    learned = "SELECT key FROM kg_entity WHERE kind = 'field' ORDER BY key"
    with kgstore.open(build_store(documents(range(6, 12)), base=team.path)) as later:
        assert later.db.rows(learned) == team.db.rows(learned)
        assert later.senses("Jaguar")[0].key == "jaguar/service"
        assert not later.check()


def test_keyphrases_need_no_build(kg, run, tmp_path, write):
    found = kg.keyphrases(documents(range(6)), top=25)
    assert "dead letter queue" in [each.name for each in found]
    assert not {"the", "timed", "letter queue"} & {each.name for each in found}
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert kg.keyphrases([]) == kg.keyphrases(["", None, "the of"]) == []
    with pytest.raises(kgstore.UsageError, match="list of texts"):
        kg.keyphrases("one text")
    source = write("notes.txt", "\n".join(documents(range(6))))
    assert run("keyphrases", "-i", source, "-n", 25, "-o", tmp_path / "terms.csv").exit_code == 0
    lines = (tmp_path / "terms.csv").read_text("utf-8-sig").splitlines()
    assert [line.partition(",")[0] for line in lines] == ["phrase", *(each.name for each in found)]


def test_a_name_of_the_documents_is_also_what_its_kind_is(build_store, write):
    articles = [
        {
            "title": "Airline",
            "text": "An airline is a company. Each airline flies, and an airline has planes.",
        },
        {
            "title": "Company",
            "text": "A company is an organization. Each company sells, and a company has staff.",
        },
    ]
    base = build_store(articles=write("base.jsonl", "".join(json.dumps(each) + "\n" for each in articles)))
    troubles = ["lost my bag", "was late", "left early", "sold my seat", "served no food", "kept us waiting"]
    tweets = [f"Some airlines such as ZorpAir are bad. Today ZorpAir {trouble}." for trouble in troubles]
    with kgstore.open(build_store(tweets, base=base)) as kg:
        assert [each.name for each in kg.concepts("ZorpAir")] == ["airline"]
        assert kg.isa("ZorpAir", "company").score > 0.2
        assert ("zorpair",) in kg.db.rows("SELECT term FROM mention_kinds WHERE kind = 'company'")
        assert kg.check() == {}
