"""Term extraction, against counts that were worked out by hand."""

import pytest

from kgstore.text.terms.abbreviations import abbreviations
from kgstore.text.terms.candidates import count_usage
from kgstore.text.terms.terminology import English, Terminology, WordClasses

NOUN, VERB, MODIFIER = WordClasses(100, noun=5), WordClasses(100, verb=5), WordClasses(100, modifier=5)
ENGLISH = English(
    dict.fromkeys(("rotor", "blade", "angle", "attack", "entity", "recognition", "study"), NOUN)
    | dict.fromkeys(("improve", "prompt", "name", "tune"), VERB)
    | {"named": MODIFIER}
)


def noun_phrases(*texts):
    terms = Terminology(count_usage(texts), ENGLISH)
    found = [each for each in terms.values() if terms.is_noun_phrase(each)]
    return {each.term: each for each in found if each.term not in terms.fragments(found)}


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("We test large language models (LLMs).", [("LLMs", "large language models")]),
        ("We use NER (named entity recognition).", [("NER", "named entity recognition")]),
        ("With Chain-of-Thought (CoT), it works.", [("CoT", "Chain-of-Thought")]),
        ("A normal electrocardiogram (ECG; n = 4)", [("ECG", "electrocardiogram")]),
        ("the Department of Motor Vehicles (DMV)", [("DMV", "Department of Motor Vehicles")]),
        ("We landed in Chicago (ORD) at two (PM).", []),
        ("The results (below) hold (2020).", []),
    ],
)
def test_an_abbreviation_gets_its_long_form(text, pairs):
    assert list(abbreviations(text)) == pairs


def test_uses_are_counted_with_their_places():
    usages = {
        each.written: each for each in count_usage(["Check the rotor blade, a rotor.", "We rotor it. #rotor"])
    }
    assert usages["rotor"][1:] == (3, 3, 3, 3, 2, 1, 1, 0)
    assert "blade a" not in usages and "rotor blade" in usages


def test_number_and_capitals_make_one_term():
    found = noun_phrases(
        "Rotor blades improve studies.", "On the rotor blades of a rotor blade, and the LLMs."
    )
    assert (found["rotor blade"].uses, found["rotor blade"].singular) == (3, "rotor blade")
    assert (found["study"].singular, found["llm"].singular) == ("study", "LLM")
    assert not [term for term in found if "improve" in term]


def test_hyphens_and_of_stay_inside_a_term():
    found = noun_phrases("After fine-tuning, the angle of attack of a BERT-based study rose.")
    assert {"fine tuning", "angle of attack"} <= found.keys() and "bert based" not in found


def test_a_verb_of_the_dictionary_is_a_noun_where_the_texts_use_it_so():
    assert "prompt" not in noun_phrases(*["We prompt the rotor."] * 5)
    assert "prompt" in noun_phrases(*["It is in the prompt."] * 5)


def test_the_end_of_a_longer_term_is_none():
    found = noun_phrases(*["It is about named entity recognition."] * 5)
    assert "named entity recognition" in found and "entity recognition" not in found
