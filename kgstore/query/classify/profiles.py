"""Each label as weighted words."""

import re
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import unit
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.classify.wording import Reader, Wording
from kgstore.query.labels import Label, LabelTree
from kgstore.text.counting import encode, frequencies
from kgstore.text.tokens import words

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Profiles(NamedTuple):
    wording: Wording
    topical: csr_array  # leaves x words, each word by what it says about a topic
    literal: csr_array  # the same, with all words alike


def _spelled_out(label: Label, reader: Reader) -> str:
    """`CardArrival` is two words, unless the store knows it as one, like `PowerBook`."""

    def split(match: re.Match[str]) -> str:
        return match[0] if reader.look_up(words(match[0])).weight.any() else _HUMP.sub(" ", match[0])

    return (
        re.sub(r"[A-Za-z]*[a-z][A-Z][A-Za-z]*", split, label.text) if _HUMP.search(label.text) else label.text
    )


def profiles_of(tree: LabelTree, reader: Reader) -> Profiles:
    parts: list[tuple[int, float, str]] = []
    for row, leaf in enumerate(tree.leaves):
        for label in (leaf, *tree.ancestors(leaf)):
            weight = 1.0 if label is leaf else SETTINGS.parent_weight
            parts.append((row, weight, _spelled_out(label, reader)))
            # Examples point in different directions, so their sum grows as the root of their number.
            each = weight * SETTINGS.example_weight / max(len(label.examples), 1) ** 0.5
            parts += [(row, each, example) for example in label.examples]
    rows, weights, texts = zip(*parts, strict=True)
    mix = csr_array((weights, (rows, np.arange(len(parts)))), shape=(len(tree.leaves), len(parts)))
    tokens = encode(texts)
    counts, wording = frequencies(tokens).sqrt(), reader.look_up(tokens.words)
    topical = unit(mix @ unit(counts.multiply(wording.idf * (wording.weight > 0))))
    topical.eliminate_zeros()
    return Profiles(wording, topical, unit(mix @ unit(counts)))
