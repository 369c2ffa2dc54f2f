"""The entities and terms that a text mentions, and the names in it that the store lacks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, repeat
from typing import NamedTuple

from kgstore.choices import UnderstandMethod
from kgstore.query.understand.inventory import DISCOVERED, Inventory
from kgstore.query.understand.mentions import linking
from kgstore.query.understand.mentions.signals import COLUMN, Described, Describer
from kgstore.query.understand.mentions.spotting import (
    SETTINGS,
    TextWord,
    abbreviated,
    abbreviates,
    blocks,
    capitalised_runs,
    is_name_alone,
    is_ordinary,
    is_query,
    is_spelled_out,
)
from kgstore.query.understand.methods import SenseModel, model_of
from kgstore.query.understand.prose import ProseReader
from kgstore.results import Segment
from kgstore.store.database import Database
from kgstore.text.cleaning.message import about_message
from kgstore.text.tokens import normalize

_INITIALS = re.compile(r"(?:\w\.){2,4}")  # `U.K.` keeps its last stop
_SURE = 0.75  # a one-word link with a lower score may be part of a longer name that the store lacks


@dataclass(frozen=True, slots=True)
class Mention:
    """A name or term in a text, linked to the entity that it means."""

    text: str
    """The words as they were written."""
    start: int
    """The offset of its first character in the input."""
    end: int
    """The offset just past its last character."""
    entity: str | None
    """The entity's key. None for a name that the store lacks, and for a term that has no entity."""
    concept: str | None
    """What it is here, such as `company`. None if the store does not say."""
    score: float
    """The probability that `entity` is right."""


class Annotation(NamedTuple):
    """A mention, by the words of its block."""

    start: int
    end: int
    score: float
    is_name: bool
    entity: str | None = None
    concept: str | None = None
    number: int = -1  # the entity's id
    share: float = 0.0  # of this meaning among those of its term
    is_own: bool = False
    is_everyday: bool = False
    term: str | None = None
    sense: str | None = None
    is_carried: bool = False  # its meaning is the one that the text gave it elsewhere


class _Reader:
    """Reads one text, and remembers its names, so that a surname or an abbreviation means what it did before."""

    def __init__(self, describer: Describer, text: str, weights: linking.Weights, model: SenseModel) -> None:
        self._describer, self._text, self._weights = describer, text, weights
        self._prose = ProseReader(describer.db, model)
        self._named: set[int] = set()
        self._short: dict[str, Annotation] = {}

    def read(self) -> Iterator[tuple[list[TextWord], list[Annotation], list[Annotation]]]:
        """Each block, its mentions, and the other terms of its best reading, which are too ordinary for a link."""
        remaining, is_first = blocks(self._describer.inventory, self._text), True
        while batch := list(islice(remaining, SETTINGS.batch)):
            in_query = is_first and is_query(batch[0])
            for block, terms in zip(
                batch, self._describer.describe(self._prose, self._text, batch, in_query), strict=True
            ):
                yield (
                    block,
                    *self._links(
                        block,
                        [_as_named(x) if x.meaning.entity in self._named else x for x in terms],
                        in_query,
                    ),
                )
                is_first = in_query = False

    def _links(
        self, block: list[TextWord], terms: Sequence[Described], in_query: bool
    ) -> tuple[list[Annotation], list[Annotation]]:
        every, reported, segments = [], [], []
        for term, (score, is_reported) in zip(
            terms, linking.links(terms, in_query, self._weights), strict=True
        ):
            spot, _, (meant, number, is_own, _, _), features = term
            link = Annotation(
                spot.start,
                spot.end,
                score,
                linking.is_name(term),
                meant.entity or None,
                meant.concept or None,
                number,
                features[COLUMN["share"]],
                is_own,
                linking.is_everyday(term),
                meant.term,
                meant.sense or None,
            )
            every.append(link)
            if is_reported:
                reported.append(link)
            if features[COLUMN["segment"]]:
                segments.append(link)
        kept = _apart(reported)
        unknown = _unknown(block, kept, every, self._describer.is_title)
        found = list(self._carried(block, _apart([*unknown, *kept])))
        self._named.update(link.number for link in found if link.number >= 0)
        taken = {place for link in found for place in range(link.start, link.end)}
        return found, [
            Annotation(link.start, link.end, link.share, *link[3:])
            for link in segments
            if taken.isdisjoint(range(link.start, link.end))
        ]

    def _carried(self, block: list[TextWord], links: Sequence[Annotation]) -> Iterator[Annotation]:
        """`Hasek` after `Jesse Hasek`, and `LLM` after `large language model (LLM)`."""
        starting, before, done = {link.start: link for link in links}, None, 0
        for each in reversed(links):  # a headline has the surname before the full name
            self._remember(block, each)
        for place, word in enumerate(block):
            if place < done:
                continue
            link = starting.get(place)
            if link is None or link.end == place + 1:
                if word.is_acronym and (start := abbreviated(block, place)) is not None:
                    is_long_form = before and (before.start, before.end) == (start, place)
                    self._short[word.singular] = (
                        before if before and is_long_form else _unlinked_abbreviation(place, link)
                    )
                elif word.is_acronym and is_spelled_out(block, place):
                    after = starting.get(place + 1)
                    is_long_form = after and abbreviates(word.singular, block[after.start : after.end])
                    self._short[word.singular] = (
                        after if after and is_long_form else _unlinked_abbreviation(place, link)
                    )
                if self._text[word.start].isupper() and (earlier := self._short.get(word.singular)):
                    link = earlier._replace(start=place, end=place + 1, is_carried=True)
            else:
                self._remember(block, link)
            if link:
                before, done = link, link.end
                yield link

    def _remember(self, block: list[TextWord], link: Annotation) -> None:
        """The last word of a name may stand for all of it: `Hasek`, but not `University`."""
        last = block[link.end - 1]
        is_short_name = link.is_name and 1 < link.end - link.start <= 3 and block[link.end - 2].joined
        if is_short_name and last.is_capital and not last.is_acronym and self._describer.is_surname(last):
            self._short[last.singular] = link


def _as_named(term: Described) -> Described:
    """For a meaning that an earlier block mentions."""
    at = COLUMN["named before"]
    return term._replace(features=(*term.features[:at], True, *term.features[at + 1 :]))


def _unlinked_abbreviation(place: int, link: Annotation | None) -> Annotation:
    """A mention with no entity for an abbreviation that the text defines, unless its link is the user's own."""
    return link if link and link.is_own else Annotation(place, place + 1, 1.0, is_name=True)


def _apart(links: Iterable[Annotation]) -> list[Annotation]:
    """Of links that overlap, the one that is likely to explain most words."""
    taken: set[int] = set()
    kept = []
    for link in sorted(links, key=lambda link: -link.score * (link.end - link.start) ** 2):
        if taken.isdisjoint(words := range(link.start, link.end)):
            taken.update(words)
            kept.append(link)
    return sorted(kept, key=lambda link: link.start)


def _is_known(rival: Annotation, first: TextWord) -> bool:
    """Whether the store knows these words well, though they are not linked: `Thursday`, `American`."""
    return not first.is_acronym and not first.is_handle and (rival.share > 0.5 or rival.is_everyday)


def _unknown(
    block: list[TextWord],
    kept: Sequence[Annotation],
    every: Sequence[Annotation],
    is_title: Callable[[TextWord], bool],
) -> Iterator[Annotation]:
    """Words with capitals that no link explains. The score is the chance that no known term is meant."""
    linked = {place for link in kept for place in range(link.start, link.end)}
    firm = (link for link in kept if link.end - link.start > 1 or link.score >= _SURE)
    known = {(link.start, link.end): link for link in sorted(every, key=lambda link: link.score)}
    for start, end in capitalised_runs(
        block, {n for link in firm for n in range(link.start, link.end)}, is_title
    ):
        rest = [block[n] for n in range(start, end) if n not in linked]
        rival = known.get((start, end))
        # `President Bush` is explained by its link.
        if len(rest) < end - start and all(map(is_ordinary, rest)):
            continue
        if rival and _is_known(rival, block[start]):
            continue
        if end - start > 1 or is_name_alone(block[start], block):
            yield Annotation(start, end, 1 - rival.score if rival else 1.0, is_name=True)


class Placed(NamedTuple):
    """An annotation with its offsets in the text."""

    start: int
    end: int
    link: Annotation
    is_mention: bool  # else a term that is too ordinary to be worth a link


def annotate(db: Database, text: str, method: UnderstandMethod = "default") -> Iterator[Placed]:
    """Every mention and every other term of a text, in order."""
    reader = _Reader(db.once(Describer), text, linking.fitted_weights(), model_of(method))
    for block, mentioned, others in reader.read():
        both = [*zip(mentioned, repeat(True)), *zip(others, repeat(False))]
        for link, is_mention in sorted(both, key=lambda each: each[0].start):
            start, end = block[link.start].start, block[link.end - 1].end
            yield Placed(start, end + bool(_INITIALS.fullmatch(text, start, end + 1)), link, is_mention)


def find_mentions(
    db: Database, text: str, names: bool, method: UnderstandMethod = "default"
) -> list[Mention]:
    return [
        Mention(text[start:end], start, end, link.entity, link.concept, link.score)
        for start, end, link, is_mention in annotate(db, text, method=method)
        if is_mention and (link.is_name or not names)
    ]


def mentions(db: Database, text: str, names: bool = False, clean: bool = True) -> list[Mention]:
    return about_message(text, clean, lambda message: find_mentions(db, message, names))


def as_defined(db: Database, text: str, segments: Sequence[Segment]) -> list[Segment]:
    """The segments, with the meaning that the text itself gives to a surname or an abbreviation."""
    carried = {each[:2]: each.link for each in annotate(db, text) if each.link.is_carried}
    return [
        replace(
            each,
            concept=link.concept,
            entity=link.entity,
            sense=link.sense,
            external_id=None,
            alternatives=(),
            evidence=(),
        )
        if (link := carried.get((each.start, each.end))) and link.entity != each.entity
        else each
        for each in segments
    ]


def unknown_names(db: Database, found: Sequence[Mention]) -> dict[str, str]:
    """The names among some mentions that the store lacks: each one folded, and as it is written."""
    inventory = db.part(Inventory)
    bare = {normalize(each.text): each.text for each in found if not each.entity and not each.concept}
    # A term that was found in the user's documents may have neither, and is known.
    return {name: text for name, text in bare.items() if not inventory.form(name).flags & DISCOVERED}
