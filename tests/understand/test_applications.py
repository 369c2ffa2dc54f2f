import pytest

from kgstore import UsageError


def plain(found):
    return [(each.subject.text, each.verb, each.object and each.object.text) for each in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The children ate a banana and a pear.",
            [("The children", "ate", "a banana"), ("The children", "ate", "a pear")],
        ),
        ("The film was not directed by Larry Page.", [("The film", "was not directed by", "Larry Page")]),
        ("Google invested in Toyota.", [("Google", "invested in", "Toyota")]),
        ("Mars is a planet. The dog sleeps.", [("Mars", "is", "a planet"), ("The dog", "sleeps", None)]),
    ],
)
def test_triples(kg, text, expected):
    assert plain(kg.triples(text)) == expected


def test_arguments_are_typed_and_placed(kg):
    text = "It rained. Microsoft bought the ripe apples."
    triple = kg.triples(text)[-1]
    assert (triple.subject.concept, triple.lemma, triple.object.concept) == ("company", "buy", "fruit")
    assert text[triple.object.start : triple.object.end] == "the ripe apples"


def resolved(kg, text, *arguments, **options):
    return [(each.mention.text, each.antecedent.text) for each in kg.coref(text, *arguments, **options)]


def test_a_noun_phrase_goes_to_the_instance_of_its_concept(kg):
    text = "Toyota opened an office in Brazil. The country is large. The company is proud."
    assert resolved(kg, text) == [("The country", "Brazil"), ("The company", "Toyota")]


@pytest.mark.parametrize("things", ["a banana and a planet", "a planet and a banana"])
def test_a_pronoun_goes_to_what_fits_its_verb(kg, things):
    assert resolved(kg, f"We saw {things}. Children ate it.") == [("it", "a banana")]


def test_a_pronoun_agrees_in_number(kg):
    assert resolved(kg, "The dog chased the cats. They were afraid.") == [("They", "the cats")]


def test_a_new_thing_has_no_antecedent(kg):
    assert resolved(kg, "Toyota opened an office. The weather was fine.") == []


def test_the_caller_can_name_the_mention_and_the_candidates(kg):
    text = "Google sold a banana to Toyota. Children ate it."
    (found,) = kg.coref(text, "it", candidates=["Google", "Toyota"])
    assert {each.name for each in found.alternatives} == {"Google", "Toyota"}
    assert sum(each.score for each in found.alternatives) == pytest.approx(1)
    with pytest.raises(UsageError, match="as it is written"):
        kg.coref(text, "she")
