"""The entities and terms that a text mentions, and the names in it that the store lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgstore.query.documents import linking
from kgstore.query.documents.link_features import Described, Describer
from kgstore.query.documents.names import abbreviated, capitalised_runs
from kgstore.query.documents.spotting import Word, blocks, is_query, spots
from kgstore.query.messages import about_message
from kgstore.query.understand.inventory import DISCOVERED, Inventory
from kgstore.store.database import Database
from kgstore.text.tokens import normalize


@dataclass(frozen=True, slots=True)
class Mention:
    """`entity` is a key. It is None for a name that the store lacks, and for a term that has no entity."""

    text: str
    start: int
    end: int
    entity: str | None
    concept: str | None
    score: float  # the probability that `entity` is right


class Link(NamedTuple):
    """A mention, by the words of its block."""

    start: int
    end: int
    score: float
    is_name: bool
    entity: str | None = None
    concept: str | None = None
    number: int = -1  # the entity's id
    is_known: bool = True


class _Reader:
    """Reads one text, and remembers its names, so that a surname or an abbreviation means what it did before."""

    def __init__(self, describer: Describer, weights: linking.Weights) -> None:
        self._describer, self._weights = describer, weights
        self._named: set[int] = set()
        self._short: dict[str, Link] = {}

    def _link(self, term: Described, in_query: bool) -> tuple[Link, bool]:
        choice = linking.choose(term, self._weights)
        score = linking.confidence(choice, in_query, self._weights)
        found = self._describer.inventory.candidate(int(term.options.rows[choice.option]))
        number = int(term.options.entities[choice.option])
        link = Link(
            *term.spot[:2], score, choice.is_name, found.entity or None, found.concept or None, number
        )
        return link, linking.is_reported(choice, score, in_query, self._weights)

    def links(self, block: list[Word], in_query: bool) -> list[Link]:
        terms = self._describer.describe(block, spots(self._describer.inventory, block), self._named)
        scored = [self._link(term, in_query) for term in terms]
        kept = _apart([link for link, is_reported in scored if is_reported])
        kept = _apart([*_unknown(block, kept, [link for link, _ in scored]), *kept])
        found = list(self._carried(block, kept))
        self._named.update(link.number for link in found if link.number >= 0)
        return found

    def _carried(self, block: list[Word], links: Sequence[Link]) -> Iterator[Link]:
        """`Hasek` after `Jesse Hasek`, and `LLM` after `large language model (LLM)`."""
        starting, before, done = {link.start: link for link in links}, None, 0
        for place, word in enumerate(block):
            if place < done:
                continue
            link = starting.get(place)
            if link is None or link.end == place + 1:
                if (start := abbreviated(block, place)) is not None:
                    is_long_form = before and (before.start, before.end) == (start, place)
                    self._short[word.singular] = before if before and is_long_form else _lacking(place, link)
                if (word.is_capital or word.opens) and (earlier := self._short.get(word.singular)):
                    link = earlier._replace(start=place, end=place + 1)
            elif link.is_name and self._is_personal(block[link.start : link.end]):
                self._short[block[link.end - 1].singular] = link
            if link:
                before, done = link, link.end
                yield link

    def _is_personal(self, words: Sequence[Word]) -> bool:
        """Whether the last word of a name stands for all of it: `Hasek`, but not `York` or `University`."""
        last = words[-1]
        if len(words) > 3 or not last.is_capital or last.is_acronym:
            return False
        return self._describer.is_surname(last)


def _lacking(place: int, link: Link | None) -> Link:
    return link or Link(place, place + 1, 1.0, is_name=True, is_known=False)


def _apart(links: Sequence[Link]) -> list[Link]:
    """Of links that overlap, the one that is likely to explain most words."""
    taken: set[int] = set()
    kept = []
    for link in sorted(links, key=lambda link: -link.score * (link.end - link.start) ** 2):
        if taken.isdisjoint(words := range(link.start, link.end)):
            taken.update(words)
            kept.append(link)
    return sorted(kept, key=lambda link: link.start)


def _unknown(block: list[Word], kept: Sequence[Link], every: Sequence[Link]) -> Iterator[Link]:
    """Words with capitals that no link explains. The score is the chance that no known term is meant."""
    linked = {place for link in kept for place in range(link.start, link.end)}
    known = {(link.start, link.end): link.score for link in every}
    for start, end in capitalised_runs(block, linked):
        score = 1 - known.get((start, end), 0.0)
        if score > 1 - linking.SETTINGS.least_name:
            yield Link(start, end, score, is_name=True, is_known=False)


def find_mentions(describer: Describer, text: str, names: bool, weights: linking.Weights) -> list[Mention]:
    reader, found = _Reader(describer, weights), []
    for number, block in enumerate(blocks(describer.inventory, text)):
        for link in reader.links(block, not number and is_query(block)):
            if link.is_name or not names:
                start, end = block[link.start].start, block[link.end - 1].end
                found.append(Mention(text[start:end], start, end, link.entity, link.concept, link.score))
    return found


def mentions(db: Database, text: str, names: bool = False, clean: bool = True) -> list[Mention]:
    describer, weights = db.part(Describer), linking.fitted_weights()
    return about_message(text, clean, lambda message: find_mentions(describer, message, names, weights))


def unknown_names(db: Database, found: Sequence[Mention]) -> dict[str, str]:
    """The names among some mentions that the store lacks: each one folded, and as it is written."""
    inventory = db.part(Inventory)
    bare = {normalize(each.text): each.text for each in found if not each.entity and not each.concept}
    # A term that was found in the user's documents may have neither, and is known.
    return {name: text for name, text in bare.items() if not inventory.form(name).flags & DISCOVERED}
