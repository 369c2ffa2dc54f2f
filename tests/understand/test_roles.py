import pytest

from kgstore.api.parsing import parse_function
from kgstore.syntax.roles import relations


def roles_in(sentence):
    (parse,) = parse_function()([sentence])
    return {(parse.lower[token], role, phrase) for token, role, phrase in relations(parse)}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Children eat apples and pears.", "children subject eat; apples object eat; pears object eat"),
        ("The cake was eaten by the dog.", "cake object eat; dog subject eat; dog pp by"),
        ("The driver gave up the race.", "driver subject give up; race object give up"),
        (
            "Banks invest in startups.",
            "banks subject invest; banks subject invest in; startups object invest in; startups pp in",
        ),
        (
            "The woman who wrote the book smiled.",
            "woman subject write; book object write; woman subject smile",
        ),
        (
            "The cat caught a mouse and ate the cheese.",
            "cat subject catch; mouse object catch; cat subject eat; cheese object eat",
        ),
        ("The car is in front of the house.", "house pp in front of"),
        ("The delay was because of the storm.", "storm pp because of"),
    ],
)
def test_the_roles_of_a_sentence(sentence, expected):
    assert roles_in(sentence) == {tuple(each.split(" ", 2)) for each in expected.split("; ")}


def test_a_passive_with_a_preposition_keeps_its_participle():
    assert ("paris", "object", "born in") in roles_in("The painter was born in Paris.")
