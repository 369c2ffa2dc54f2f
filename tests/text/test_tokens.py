import unicodedata

import pytest
from hypothesis import given, strategies as st

from kgstore.text.tokens import fold, fold_all, normalize, tokenize, words

PHRASES = st.text(st.sampled_from([*"abcSs XYZ019.,-_&+#'’()éßİﬁ中\u0301\n"]), max_size=30)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++", "c++"),
        ("C#", "c#"),
        ("AT&T", "at&t"),
        (".NET", ".net"),
        ("U.S.", "u s"),
        ("The  Who", "the who"),
        ("NaN", "nan"),
        ("X-Men: Apocalypse", "x men apocalypse"),
        ("card_arrival", "card arrival"),
        ("McDonald’s", "mcdonald 's"),
        ("O’Neill", "o'neill"),
        ("Cafe\u0301", "cafe"),
        ("STRAẞE", "strasse"),
        ("１６ＧＢ", "16gb"),
        ("1,200.5 miles", "1,200.5 miles"),
        ("🙂", ""),
    ],
)
def test_normal_forms(text, expected):
    assert normalize(text) == expected


@given(PHRASES)
def test_normalising_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)


@given(PHRASES)
def test_case_and_composition_do_not_matter(text):
    variants = (text.upper(), unicodedata.normalize("NFD", text), unicodedata.normalize("NFC", text))
    assert {normalize(variant) for variant in variants} == {normalize(text)}


@given(st.text(max_size=60))
def test_tokens_point_at_their_own_text_in_order(text):
    tokens = tokenize(text)
    assert [token.word for token in tokens] == fold_all([text[token.start : token.end] for token in tokens])
    bounds = [bound for token in tokens for bound in (token.start, token.end)]
    assert bounds == sorted(bounds)


def test_a_possessive_leaves_the_name_findable():
    assert words("Apple's shares weren't up") == ["apple", "'s", "shares", "weren't", "up"]
    assert fold("Ünïcode") == "unicode"
