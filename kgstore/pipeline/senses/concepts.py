"""What a concept phrase implies: its shorter forms, the entities that they name, and their ancestors."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from kgstore.pipeline.isa.words import VAGUE
from kgstore.pipeline.senses.settings import SETTINGS

Origin = Literal["text", "wordnet", "listed"]
Node = tuple[str, int | None]  # a concept, and the entity that it names
_CACHED = 1 << 16


class Word(NamedTuple):
    """A term that is used as a concept."""

    statements: int  # that have it as their concept, or as the end of it
    uses: float  # other signs that people know it: WordNet's tagged uses, and mentions in the texts
    lexical: bool  # whether a dictionary or an ontology has it
    meanings: Sequence[int]  # its common-noun entities, the likeliest as a concept first


class ConceptFit(NamedTuple):
    fit: float
    depth: int
    entity: int | None


@dataclass(frozen=True, slots=True, eq=False)
class ConceptReading:
    """One concept phrase, worked out. Readings are cached, and compared by identity."""

    phrase: str
    head: str  # the shortest form that is still true: `band`, but `sea lion`
    edges: tuple[tuple[str, int | None, float], ...]  # concept, entity, and share of the statement's weight
    implied: Mapping[str, ConceptFit]
    names: Mapping[str, float]  # the implied concepts that may represent a sense, with how well they would


_UNKNOWN = Word(0, 0.0, False, ())


class Concepts:
    def __init__(
        self,
        words: Mapping[str, Word],
        parents: Mapping[int, Sequence[Node]],
        listed_parents: Mapping[str, Sequence[tuple[str, bool]]],
        breadth: Mapping[int, int],
    ) -> None:
        """`listed_parents` are edges between bare terms, each with whether it is trusted."""
        self._words, self._parents, self._listed_parents, self._breadth = (
            words,
            parents,
            listed_parents,
            breadth,
        )
        self._synonyms: dict[int, list[str]] = {}
        for term, word in words.items():
            if word.lexical and word.meanings and word.statements >= SETTINGS.shared_by:
                self._synonyms.setdefault(word.meanings[0], []).append(term)
        self.read = lru_cache(_CACHED)(self._read)
        self.ancestors = lru_cache(_CACHED)(self._ancestors)
        self.familiarity = lru_cache(_CACHED)(self._familiarity)

    def word(self, term: str) -> Word:
        return self._words.get(term, _UNKNOWN)

    def _familiarity(self, term: str) -> float:
        """From near 0 for `placental` to 1 for `bird`."""
        word = self.word(term)
        return min(1.0, math.log(2 + word.statements + word.uses) / math.log(SETTINGS.familiar))

    def _plainness(self, term: str, entity: int | None) -> float:
        """How readily a person would name a kind of thing with this concept."""
        familiarity = self.familiarity(term)
        score = familiarity**2 / (
            1 + self._breadth.get(entity, 0) / SETTINGS.broad if entity is not None else 1
        )
        return score / 100 if term in VAGUE else score * self._usualness(term, entity)

    def _specificity(self, term: str, entity: int | None) -> float:
        """That a dentist is a `person` is true, and the last thing that one would say."""
        broad = 1 / (1 + (self._breadth.get(entity, 0) / SETTINGS.broad) ** 2) if entity is not None else 1.0
        return min(max(broad, SETTINGS.vague_edge), SETTINGS.vague_edge if term in VAGUE else 1.0)

    def _usualness(self, term: str, entity: int | None) -> float:
        """A word is familiar in its usual meaning. A chess piece is a `man` only in the tenth."""
        meanings = self.word(term).meanings
        if entity is None or not meanings:
            return 1.0
        rank = meanings.index(entity) if entity in meanings else 1
        return math.pow(1 + rank, -SETTINGS.later_meaning)

    def _node(self, term: str) -> Node:
        meanings = self.word(term).meanings
        is_users = any(trusted for _, trusted in self._listed_parents.get(term, ()))
        return term, meanings[0] if meanings and not is_users else None

    def _above(self, node: Node) -> Iterator[Node]:
        term, entity = node
        if entity is not None:
            yield from (
                (name, known) if known is not None else self._node(name)
                for name, known in self._parents.get(entity, ())
            )
        # An edge between bare terms speaks of a term's usual meaning.
        if term in self._listed_parents and node == self._node(term):
            yield from (self._node(name) for name, _ in self._listed_parents[term])

    def _ancestors(self, node: Node) -> dict[Node, int]:
        """The node and those above it, each with its distance."""
        found = {node: 0}
        waiting = deque([node])
        while waiting and found[waiting[0]] < SETTINGS.max_depth:
            current = waiting.popleft()
            for parent in self._above(current):
                if parent not in found:
                    found[parent] = found[current] + 1
                    waiting.append(parent)
        return found

    def lineage(self, node: Node) -> frozenset[int]:
        return frozenset(entity for _, entity in self.ancestors(node) if entity is not None)

    def _suffixes(self, phrase: str, known: frozenset[int]) -> list[tuple[Node, float]]:
        """The concepts within a phrase, the longest first. `known` are entities that the instance is under."""
        parts = phrase.split(" ")
        found: list[tuple[Node, float]] = []
        binding: frozenset[int] = frozenset()
        for first in range(len(parts)):
            term = " ".join(parts[first:])
            word = self.word(term)
            agreed = next((entity for entity in word.meanings if entity in (binding or known)), None)
            if binding and word.lexical and agreed is None:
                break  # a sea lion is no lion
            node = (term, agreed) if agreed is not None else self._node(term)
            if word.lexical and node[1] in self._parents and not binding:
                binding = self.lineage(node)
            is_needed = first >= len(parts) - (2 if parts[-1] in VAGUE else 1)
            if word.meanings or word.statements >= SETTINGS.shared_by or is_needed:
                found.append((node, SETTINGS.known_phrase if word.meanings else SETTINGS.shared_phrase))
        return [*found[:-1], (found[-1][0], 1.0)]

    def _imply(self, members: Sequence[tuple[Node, float, int]], origin: Origin) -> dict[str, ConceptFit]:
        implied: dict[str, ConceptFit] = {}
        for member, fit, offset in members:
            # Which `series` or `group` a text means is anyone's guess.
            is_guess = origin != "wordnet" and member[0] in VAGUE
            for (term, entity), steps in (
                {(member[0], None): 0} if is_guess else self.ancestors(member)
            ).items():
                depth = steps + offset
                reach = fit * SETTINGS.decay**steps
                names = [(term, reach, depth)]
                names += (
                    [(name, reach * 0.9, max(depth, 1)) for name in self._synonyms.get(entity, ())]
                    if entity is not None and term not in VAGUE
                    else []
                )
                for name, value, level in names:
                    old = implied.get(name)
                    if old is None:
                        implied[name] = ConceptFit(value, level, entity)
                    elif value > old.fit or level < old.depth:
                        implied[name] = ConceptFit(
                            max(value, old.fit),
                            min(level, old.depth),
                            old.entity if old.depth <= level else entity,
                        )
        return implied

    def _read(
        self, phrase: str, entity: int | None, origin: Origin, known: frozenset[int] = frozenset()
    ) -> ConceptReading:
        members: list[tuple[Node, float, int]]
        edges: list[tuple[str, int | None, float]]
        if entity is not None:
            members, head = [((phrase, entity), 1.0, 0)], phrase
            edges = [(phrase, entity, 1.0)]
        elif origin == "text":
            suffixes = self._suffixes(phrase, known)
            members = [(node, share if share < SETTINGS.known_phrase else 1.0, 0) for node, share in suffixes]
            head, edges = suffixes[-1][0][0], [(*node, share) for node, share in suffixes]
        else:  # a list's edges stay as they are given; the shorter forms only describe its senses
            shorter = [node for node, _ in self._suffixes(phrase, known) if node[0] != phrase]
            stated = self._node(phrase)
            members = [(stated, 1.0, 0), *((node, 0.9, 1) for node in shorter if node[0] in self._words)]
            head, edges = shorter[-1][0] if shorter else phrase, [(*stated, 1.0)]
        implied = self._imply(members, origin)
        if origin == "wordnet":
            edges = self._with_inherited(phrase, entity, implied)
        if origin != "listed":
            edges = [
                (term, known_as, share * self._specificity(term, known_as)) for term, known_as, share in edges
            ]
        names = {term: self._as_name(term, fit, phrase, head, origin) for term, fit in implied.items()}
        return ConceptReading(
            phrase, head, tuple(edges), implied, {term: one for term, one in names.items() if one}
        )

    def _as_name(self, term: str, fit: ConceptFit, phrase: str, head: str, origin: Origin) -> float:
        score = fit.fit * self._plainness(term, fit.entity)
        if fit.depth > 0:
            score *= math.pow(fit.fit, SETTINGS.nearness)
            return score if origin == "wordnet" or phrase.endswith(term) else score * SETTINGS.guessed_name
        if " " not in term or origin != "text":
            return score
        is_everyday = self.familiarity(term) >= SETTINGS.everyday_phrase
        if self.word(term).lexical:
            return score * SETTINGS.phrase_lead if is_everyday else score
        is_usual = self.word(term).statements >= SETTINGS.usual_phrase * self.word(head).statements
        if is_everyday and self.word(term).meanings and (is_usual or self.familiarity(head) < 1):
            return score * SETTINGS.phrase_lead  # `label` is hardly said without `record`
        # `crime movie` is never said where `movie` will do, but `series` alone says nothing.
        return self.familiarity(term) / 2 if head in VAGUE and term.count(" ") == 1 else 0.0

    def _with_inherited(
        self, parent: str, entity: int | None, implied: Mapping[str, ConceptFit]
    ) -> list[tuple[str, int | None, float]]:
        """WordNet's next step up is often a technical one, so the everyday concepts above it become edges too."""
        above = [
            (
                SETTINGS.inherited
                * implied[term].fit
                * self.familiarity(term) ** 2
                * self._usualness(term, ancestor),
                term,
                ancestor,
            )
            for term, ancestor in self.ancestors((parent, entity))
            if term != parent and term not in VAGUE and implied[term].entity == ancestor
        ]
        best = sorted(above, key=lambda item: (-item[0], item[1]))[: SETTINGS.inherited_edges]
        own = self.familiarity(parent) ** 2 / (4 if parent in VAGUE else 1)
        return [
            (parent, entity, max(own, 0.15)),
            *((term, ancestor, share) for share, term, ancestor in best),
        ]
