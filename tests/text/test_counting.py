import math
from unittest import mock

import pytest
from hypothesis import example, given, strategies as st

from kgstore.query.texts import batches, sample
from kgstore.text import counting
from kgstore.text.counting import encode, frequencies
from kgstore.text.tokens import words

AWKWARD = st.text(st.sampled_from(list("aAsS1.,'’&+#(\"_- \n\t\x1c\x85\xa0\u2003\u0301¨éİßﬁ½")), max_size=30)


@pytest.mark.parametrize("worth_arrow", [1, 10**9])
@given(texts=st.lists(AWKWARD | st.text(max_size=20), max_size=5))
@example(texts=["\ud800a", "C++ and .NET, AT&T's 2.4GHz", "", "x 's (.net)"])
def test_the_fast_path_finds_the_tokeniser_s_words(worth_arrow, texts):
    with mock.patch.object(counting, "_WORTH_ARROW", worth_arrow):
        tokens = encode(texts)
    spans = zip(tokens.starts[:-1], tokens.starts[1:], strict=True)
    assert [[tokens.words[id] for id in tokens.ids[a:b]] for a, b in spans] == [words(text) for text in texts]


def test_opening_words_weigh_more_in_each_text():
    counts = frequencies(encode(["b a b", "", "a"]), lead=2, lead_words=1).toarray()
    assert counts.ravel() == pytest.approx([1 + 2 / math.e, 3 + 1 + 2 / math.e**2, 0, 0, 3, 0])


def test_a_sample_is_bounded_distinct_and_blind_to_order():
    texts = [f"text {number % 500}" for number in range(2000)]
    chosen = sample(iter(texts), size=50)
    assert len(set(chosen)) == 50
    assert chosen == sample(reversed(texts), size=50)
    assert min(int(text[5:]) for text in chosen) < 100 < 400 < max(int(text[5:]) for text in chosen)
    assert 80 < sum(map(len, sample(texts, characters=100))) <= 100


def test_batches_end_at_either_limit():
    assert list(batches(["a", "b", "c", "long text", "d"], 2, 5)) == [["a", "b"], ["c", "long text"], ["d"]]
    assert list(batches(["long text", "d"], 2, 5)) == [["long text"], ["d"]]
