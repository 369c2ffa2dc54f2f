"""Which runs of words could be segments, and how good each is before any sense is chosen.

A span's score is a linear function of its features, fitted as a semi-Markov CRF by
`benchmarks/fit_segmentation.py`. A single word scores 0, so scores are log-odds against splitting.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from math import exp, inf, log1p
from operator import itemgetter, mul
from typing import NamedTuple

import numpy as np

from kgstore.numeric.linalg import Floats
from kgstore.paths import packaged
from kgstore.query.understand.inventory import (
    DISCOVERED,
    INFLECTED,
    LISTED,
    OWN,
    PROPER,
    TERM,
    TYPED,
    UNKNOWN,
    WORK,
    Form,
)
from kgstore.query.understand.inventory_sql import WORD_FEATURES
from kgstore.results import Segment
from kgstore.text.wordlists import FUNCTION_WORDS, PREPOSITIONS


@dataclass(frozen=True)
class SegmentationSettings:
    longest_compound: int = 4  # words, for a phrase that is not a term
    margin: float = 1.2  # a span on no segmentation this close to the best is not worth disambiguating
    capitals: float = (
        2.5  # for two words of one name that the store lacks, in a text whose capitals mark names
    )
    title: float = 4.0  # against the film in `power plants in america`
    own: float = 4.0  # for each word of one of the user's own names, which general phrases must not swallow
    discovered: float = 1.5  # a phrase of the user's own texts has passed a test already
    logged: float = 6.0  # for two words that a query log never has apart
    log_doubt: float = 2.0  # added to their weight there, so that one query proves little
    quantity: float = 5.0  # more than all but a famous name that begins or ends with the same number
    punctuation: float = -3.0  # for each comma or the like inside a term


SETTINGS = SegmentationSettings()

_SUREST = 12.0  # log-odds, so that the odds of a whole window stay finite
WORD_COLUMN = {name: column for column, name in enumerate(WORD_FEATURES)}
JOINT_FEATURES = ("seen", "together", "capitalised")


class SpanFeatures(NamedTuple):
    """Of two or more words. The last seven are for a phrase that is no term, and the others for a term."""

    term: float = 0
    mentions: float = 0
    unmentioned: float = 0
    proper: float = 0
    typed: float = 0
    inflected: float = 0
    extra_words: float = 0
    opens_with_the: float = 0
    opens_with_function: float = 0
    closes_with_function: float = 0
    function_inside: float = 0
    function_in_name: float = 0
    all_function: float = 0
    listed: float = 0
    work: float = 0
    work_mentions: float = 0
    name_opens_with_function: float = 0  # `In America` is seldom the film
    function_and_noun: float = 0  # nor is `the dog` the painting
    ends_with_place: float = 0
    pair: float = 0
    triple: float = 0
    longer: float = 0
    triple_seen: float = 0
    with_of: float = 0  # `department of taxation`
    of_after_its_word: float = 0
    of_before_name: float = 0


_COMPOUNDS = {
    (2, False): SpanFeatures(pair=1),
    (3, False): SpanFeatures(triple=1),
    (3, True): SpanFeatures(triple=1, triple_seen=1),
    (4, False): SpanFeatures(longer=1),
}
SPAN_FEATURES = tuple(name.replace("_", " ") for name in SpanFeatures._fields)


class SpanWeights(NamedTuple):
    """`words` has a row for each feature of the word before a joint, and a column for each of the word after."""

    words: Floats
    joint: list[float]
    span: list[float]

    @classmethod
    def load(cls) -> "SpanWeights":
        fitted = json.loads(packaged("data", "segmentation.json").read_bytes())
        return cls(
            np.array([fitted["words"][name] for name in WORD_FEATURES], np.float32),
            [fitted["joint"][name] for name in JOINT_FEATURES],
            [fitted["span"][name] for name in SPAN_FEATURES],
        )


WEIGHTS = SpanWeights.load()


class Span(NamedTuple):
    start: int  # in words
    end: int
    score: float
    form: Form
    segment: Segment | None = None  # if there is no sense to choose
    probability: float = 1.0  # that it is a segment


class Hints(NamedTuple):
    """What is known of a text's segments beforehand."""

    likely: Sequence[Span] = ()  # such as quantities, which compete with names that hold a number
    settled: Sequence[Span] = ()  # these are segments
    cuts: Sequence[int] = ()  # the words that end any compound that they are in


def joint_features(pair: Form) -> tuple[float, ...]:
    """Of two content words side by side, beyond what each says alone."""
    seen = pair.together
    return seen > 0, log1p(seen), pair.capitalised / (seen + 1)


def span_features(words: Sequence[str], function: Sequence[bool], form: Form, each: Floats) -> SpanFeatures:
    """`function` says which of the words are function words, and `each` has their features."""
    size, flags = len(words), form.flags
    if not flags & TERM and function[1]:
        return SpanFeatures(
            with_of=1,
            of_after_its_word=float(each[0, WORD_COLUMN["before of"]]),
            of_before_name=float(each[2, WORD_COLUMN["name"]]),
        )
    if not flags & TERM:
        return _COMPOUNDS[min(size, 4), size == 3 and form.together > 0]
    inside, proper = sum(function[1:-1]), flags & PROPER > 0
    return SpanFeatures(
        term=1,
        mentions=log1p(form.mentions),
        unmentioned=not form.mentions,
        proper=proper,
        typed=flags & TYPED > 0,
        inflected=flags & INFLECTED > 0,
        extra_words=size - 2,
        opens_with_the=words[0] == "the",
        opens_with_function=function[0],
        closes_with_function=function[-1],
        function_inside=inside,
        function_in_name=inside and proper,
        all_function=all(function),
        listed=flags & LISTED > 0,
        work=flags & WORK > 0,
        work_mentions=log1p(form.mentions) if flags & WORK else 0,
        name_opens_with_function=proper and function[0],
        function_and_noun=(size == 2 and function[0]) * (1 - float(each[1, WORD_COLUMN["name"]])),
        ends_with_place=proper * float(each[-1, WORD_COLUMN["place"]]),
    )


def phrases(
    words: Sequence[str], known: Sequence[dict[int, Form]], joinable: Sequence[bool]
) -> Iterator[tuple[int, int, Form]]:
    """Each term of several words, and each short run of words that may be joined, as start, end and form."""
    for start, forms in enumerate(known):
        end = start + 1
        while joinable[end - 1] and end - start < SETTINGS.longest_compound:
            end += 1
            yield start, end, forms.get(end - start, UNKNOWN)
        for size, form in forms.items():
            if start + size > end and form.flags & TERM:
                yield start, start + size, form
        if start + 2 < len(words) and words[start + 1] == "of" and words[start] not in FUNCTION_WORDS:
            for end in range(start + 3, min(start + 2 + SETTINGS.longest_compound, len(words) + 1)):
                if words[end - 1] in FUNCTION_WORDS or (end > start + 3 and not joinable[end - 2]):
                    break
                if not forms.get(end - start, UNKNOWN).flags & TERM:
                    yield start, end, UNKNOWN


def joinable_words(function: Sequence[bool], breaks: Sequence[int]) -> list[bool]:
    """Whether each word and the next could be in a compound."""
    joinable = [
        not (this or following) for this, following in zip(function, [*function[1:], True], strict=True)
    ]
    for place in breaks:
        joinable[place] = False
    return joinable


def affinities_of(features: Floats) -> list[float]:
    """Of each word for the next, by what each says alone."""
    found: list[float] = np.vecdot(features[:-1].dot(WEIGHTS.words), features[1:]).tolist()
    return found


def joints_of(
    affinities: Sequence[float], known: Sequence[dict[int, Form]], joinable: Sequence[bool]
) -> list[float]:
    joints, logged = [0.0] * len(joinable), {}
    for place in compress(range(len(joints)), joinable):
        joints[place] = affinities[place]
        if pair := known[place].get(2):
            joints[place] += sum(map(mul, WEIGHTS.joint, joint_features(pair)))
            if pair.queries:
                apart = max(known[n].get(1, UNKNOWN).queries for n in (place, place + 1))
                logged[place] = (
                    SETTINGS.logged * (pair.queries / (max(apart, pair.queries) + SETTINGS.log_doubt)) ** 2
                )
    for place, bonus in logged.items():
        joints[place] += bonus
        for beside in {place - 1, place + 1} - logged.keys():  # the log also shows where the phrase ends
            if 0 <= beside < len(joints) and joinable[beside]:
                joints[beside] -= bonus / 2
    return joints


def _is_new_name(
    first: Floats, known: Sequence[dict[int, Form]], capitals: Sequence[bool], start: int, end: int
) -> bool:
    """Whether these words have capitals, hold no longer term, and do not open with a title such as `Senator`."""
    if not all(capitals[start:end]):
        return False
    is_ordinary = first[WORD_COLUMN["role"]] > 0.5 or (not start and first[WORD_COLUMN["capitalised"]] < 0.5)
    return not is_ordinary and not any(
        size > 1 and place + size > start and form.flags & TERM
        for place in range(max(start - 3, 0), end)
        for size, form in known[place].items()
    )


def spans(
    words: Sequence[str],
    known: Sequence[dict[int, Form]],
    breaks: Sequence[int],
    features: Floats,
    affinities: Sequence[float],
    hints: Hints,
    capitals: Sequence[bool] | None = None,
) -> list[Span]:
    """The spans worth considering, by their first word. Every one of them is on some segmentation.

    The arguments before `hints` are those of a `Passage`.
    """
    s = SETTINGS
    function = [word in FUNCTION_WORDS for word in words]
    found = [
        Span(start, start + 1, s.own / 2 if form.flags & OWN and not function[start] else 0.0, form)
        for start, form in enumerate([forms.get(1, UNKNOWN) for forms in known])
    ]
    apart = [
        place for each in (*hints.likely, *hints.settled) for place in range(max(each.start - 1, 0), each.end)
    ]
    joinable = joinable_words(function, [*breaks, *apart, *hints.cuts])
    joints = joints_of(affinities, known, joinable)
    for start, end, form in phrases(words, known, joinable):
        own = span_features(words[start:end], function[start:end], form, features[start:end])
        score = sum(joints[start : end - 1]) + sum(map(mul, WEIGHTS.span, own))
        if form.flags & OWN:
            score = max(score, 0) + s.own * (end - start)
        elif form.flags & DISCOVERED:
            score = max(score, 0) + s.discovered
        elif (
            capitals and not form.flags & TERM and _is_new_name(features[start], known, capitals, start, end)
        ):
            score = max(score, 0) + s.capitals * (end - start - 1)
        elif capitals and form.flags & PROPER and not any(capitals[start or 1 : end]):
            score -= 2 * s.capitals
        if (
            start
            and form.flags & WORK
            and words[start] in PREPOSITIONS
            and not (capitals and capitals[start])
        ):
            score -= s.title
        if breaks:
            score += s.punctuation * sum(start <= place < end - 1 for place in breaks)
        if score > -s.margin:  # else its words alone beat it by the margin
            found.append(Span(start, end, score, form))
    for each in hints.likely:
        rivals = [span for span in found if span.start == each.start and span.end == each.end]
        for rival in rivals:
            found.remove(rival)
        found.append(max([each, *rivals], key=lambda span: span.score))
    for each in hints.settled:
        found = [*(span for span in found if span.end <= each.start or span.start >= each.end), each]
    if len(found) > len(words) or hints.settled or hints.likely:
        found.sort(key=itemgetter(0, 1))
        return _pruned(found)
    return found


def _pruned(found: Sequence[Span]) -> list[Span]:
    """Where no span crosses a gap, what stands on one side has no bearing on the other."""
    kept: list[Span] = []
    first = reach = 0
    for place, span in enumerate(found):
        reach = max(reach, span.end)
        if place + 1 == len(found) or found[place + 1].start == reach:
            kept += [span] if place == first else _near_best(found[first : place + 1], reach)
            first = place + 1
    return kept


def _near_best(found: Sequence[Span], last: int) -> list[Span]:
    """Each gets its probability from the forward and backward sums over all segmentations."""
    first = found[0].start
    before, after, forward, backward = ([value] * (last + 1) for value in (-inf, -inf, 0.0, 0.0))
    before[first], after[last], forward[first], backward[last] = 0.0, 0.0, 1.0, 1.0
    steps = [(span.start, span.end, span.score, exp(min(span.score, _SUREST))) for span in found]
    for start, end, score, odds in steps:
        before[end] = max(before[end], before[start] + score)
        forward[end] += forward[start] * odds
    for start, end, score, odds in reversed(steps):
        after[start] = max(after[start], after[end] + score)
        backward[start] += backward[end] * odds
    floor = after[first] - SETTINGS.margin
    return [
        Span(
            start,
            end,
            score,
            span.form,
            span.segment,
            min(forward[start] * odds * backward[end] / backward[first], 1.0),
        )
        for span, (start, end, score, odds) in zip(found, steps, strict=True)
        if before[start] + score + after[end] > floor
    ]
