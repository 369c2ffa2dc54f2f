"""What a new user tries first, on the real starter store."""

import re
import shutil
from pathlib import Path

import pytest
from test_guides import BLOCK, shell, shows

from kgstore.api.starter import KNOWLEDGE
from kgstore.paths import packaged

README = Path(__file__).parents[2] / "README.md"


@pytest.mark.parametrize(
    ("query", "concepts"),
    [
        ("watch harry potter", {"watch": None, "harry potter": "movie|film"}),
        ("read harry potter", {"read": None, "harry potter": "novel|book.*"}),
        ("rolex watch", {"rolex": "company|.*brand", "watch": "device|timepiece|clock|instrument"}),
        ("jaguar sedan dealer", {"jaguar": "manufacturer|company|car brand", "sedan": "automobile|car"}),
        ("python tutorial", {"python": "programming language"}),
        ("jordan 10 day weather forecast", {"jordan": "country", "10 day": "duration"}),
        ("cheap flights", {"flights": "travel|trip|journey"}),
        ("jobs in ohio", {"jobs": "role|job|occupation|work", "ohio": "US state"}),
        ("new cars", {"cars": ".*vehicle"}),
        ("st brendan hospital", {"st brendan hospital": "hospital"}),
        ("larry britt", {"larry britt": "person"}),
        ("yellow fever", {"yellow fever": "infection|disease"}),
        ("power plants in america", {"america": "country"}),
        ("us exports", {"us": "country"}),
        ("help us", {"us": None}),
    ],
)
def test_a_query_is_read_as_a_person_would(starter, query, concepts):
    found = {segment.text: segment.concept for segment in starter.understand(query).segments}
    for text, wanted in concepts.items():
        assert re.fullmatch(wanted, found[text] or "") if wanted else found[text] is None, found


@pytest.mark.parametrize(
    ("query", "concept"),
    [
        ("qzx lyrics", "song"),
        ("flights to qzx", "city"),
        ("qzx ceo", "company"),
        ("the qzx", None),
        ("qzx", None),
    ],
)
def test_an_unknown_name_gets_a_concept_from_its_context(starter, query, concept):
    (segment,) = (each for each in starter.understand(query).segments if each.text == "qzx")
    assert (segment.kind, segment.concept, segment.inferred) == ("unknown", concept, concept is not None)


def test_first_concepts_and_instances_are_those_that_a_person_gives(starter):
    assert starter.concepts("Taylor Swift")[0].name == "singer"
    assert starter.concepts("Wi-Fi")[0].name.endswith(("technology", "standard"))
    assert "man" not in [sense.concept for sense in starter.senses("Queen (chess)")]
    assert starter.db.rows("SELECT external_id FROM kg_entity WHERE key = 'Banana'") == starter.db.rows(
        "SELECT external_id FROM kg_entity e JOIN kg_entity_key k ON id = entity_id WHERE k.key = 'banana.n.02'"
    )  # the fruit, and not the plant
    assert "nut" not in [each.name for each in starter.instances("fruit", 3)]
    assert "subsidiary" not in [each.name for each in starter.instances("company", 10)]
    assert starter.isa(
        starter.instances("tropical fruit")[0].name, "fruit"
    )  # a term that has no instance itself
    assert starter.instances("red herring") == starter.instances("Hudson River") == []
    brands = starter.instances("car brand")
    assert (
        sum(
            bool(starter.isa(each.key, "company") or starter.isa(each.key, "manufacturer")) for each in brands
        )
        >= 6
    )


@pytest.mark.parametrize(
    ("term", "true", "false"),
    [
        ("person", "living thing", "dog"),
        ("password", "information", "evidence"),
        ("pregnancy", "condition", "mammal"),
        ("Slack", "software", "substance"),
        ("bird", "animal", "mammal"),
        ("street", "road", "Roman road"),
    ],
)
def test_a_term_has_its_true_kinds_and_no_silly_one(starter, term, true, false):
    assert starter.isa(term, true) and not starter.isa(term, false)


def test_plain_words_in_a_sentence_are_no_titles(starter):
    found = starter.disambiguate("The man fed the dog near the river.")
    assert [each.text for each in found] == ["man", "dog", "river"]


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("We measured AP (atrial pressure) in each patient, and the AP fell after an hour.", set()),
        ("Officials said on Monday that President Obama had met business leaders there.", {"Barack Obama"}),
        ("Officials said on Monday that Mr Putin had met business leaders to talk.", {"Vladimir Putin"}),
    ],
)
def test_titles_and_abbreviations_are_linked_as_the_text_means_them(starter, text, entities):
    assert {each.entity for each in starter.mentions(text, names=True)} - {None} == entities


def test_a_nationality_is_no_empire_or_language(starter):
    text = "The British government said that British firms would pay, and German and French ministers agreed."
    assert not {each.concept for each in starter.mentions(text)} & {"empire", "language"}


def test_the_table_is_small_and_credited(starter):
    assert KNOWLEDGE.stat().st_size <= 5_000_000
    assert "Wikipedia" in starter.db.value("SELECT licence FROM kg_source WHERE format = 'knowledge'")


def python(block):
    """Runs a block. A comment after a question lists words that its answer must show."""

    def check(answer, comment):
        assert [part for part in comment.split(", ") if part != "…" and part not in repr(answer)] == [], (
            answer
        )

    exec(
        re.sub(r"(?m)^( *)(kg\..*?)  # (.*)$", lambda m: f"{m[1]}check({m[2]}, {m[3]!r})", block),
        {"check": check},
    )


def test_every_example_of_the_readme(starter, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(packaged("data", "examples"), tmp_path / "examples"))
    monkeypatch.setenv("KGSTORE_DATA", str(starter.db.path.parent))
    blocks = BLOCK.findall(README.read_text(encoding="utf-8"))
    assert len(blocks) >= 3
    for language, block in blocks:
        with monkeypatch.context() as patch:  # each block starts from the starter
            if language == "python":
                python(block)
            elif language == "console":
                for example in block.replace("\\\n", " ").split("$ ")[1:]:
                    line, _, shown = example.partition("\n")
                    capsys.readouterr()
                    shell(line, None, patch)
                    assert shows(shown, output := capsys.readouterr().out), output
            else:  # make's targets install and test the project itself
                shell(re.sub(r"(?m)^make .*$", "", block), None, patch)


def test_mentions_of_the_users_types_are_found_known_or_not(starter):
    found = starter.mentions(
        "She was given metformin and Zorblatinib, which Pfizer sells in Ohio.", types=["drug", "company"]
    )
    assert [(each.text, each.concept) for each in found] == [
        ("metformin", "drug"),
        ("Zorblatinib", "drug"),
        ("Pfizer", "company"),
    ]
    assert starter.mentions("Tim Cook said Apple will open a store in Berlin.", types=["drug"]) == []


def test_a_path_that_only_wordnet_has_is_a_hint_and_not_true(starter):
    answer = starter.isa("password", "evidence")
    assert starter.isa("password", "vegetable").score < answer.score < 0.5 and not answer.path
