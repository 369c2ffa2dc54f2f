"""The field's taxonomy: an entity for each term, and its parents in the senses that they have in the field."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from kgstore.pipeline.field.backbone import HAPPENING
from kgstore.pipeline.field.kinds import Kind, kinds_by_use
from kgstore.pipeline.field.meanings import FieldMeaning, MeaningChooser, Option, is_action
from kgstore.pipeline.field.vocabulary import SETTINGS
from kgstore.pipeline.isa.words import RELATIONAL
from kgstore.store.sql import UNLISTED
from kgstore.text.terms.terminology import TermCandidate
from kgstore.text.tokens import normalize
from kgstore.text.wordlists import FUNCTION_WORDS

_FROM_THE_LEXICON = "The words around it fit this sense."


@dataclass(eq=False)
class FieldNode:
    """What a noun means in the field. Without an `entity`, the store lacks that meaning."""

    name: str
    entity: int | None = None
    concept: str | None = None  # what the store says that it is
    is_sure: bool = True
    parents: list[tuple["FieldNode", Kind]] = field(default_factory=list)

    def lineage(self) -> Iterator["FieldNode"]:
        yield self
        for parent, _ in self.parents:
            yield from parent.lineage()


class Hierarchy:
    """`nodes` has every noun that was needed, and `terms` those of them that take this meaning first."""

    def __init__(self, judge: MeaningChooser, kinds: dict[str, list[Kind]], known: dict[str, str]) -> None:
        """`known` has the concept of each name that the store has already."""
        self._judge, self._options, self._kinds = judge, judge.options, kinds
        self._vocabulary, self._backbone = judge.vocabulary, judge.backbone
        self._spelled_out = {long for longs in self._vocabulary.long_forms.values() for long in longs}
        self._spellings = self._one_spelling()
        self._members_kinds = self._kinds_of_members(known)
        self._compounds = defaultdict(list)  # by their last word
        for term, each in sorted(self._vocabulary.terms.items()):
            if " " in term and not each.is_name:
                self._compounds[term.rpartition(" ")[2]].append(each)
        self.nodes: dict[str, FieldNode] = {}
        self.terms: dict[str, FieldNode] = {}
        for term in sorted(self._vocabulary.terms):
            if term not in self._vocabulary.long_forms or term in self._spelled_out:
                self._node(term)
        for term, node in sorted(self.terms.items()):
            for kind in kinds.get(term, ()):
                if node.concept is None or (kind.pattern == "usage" and kind.share >= SETTINGS.stated_share):
                    self._attach(node, self._concept(kind.concept), kind)
        self._place_by_members()
        self._place_by_use()
        self._place_by_classifiers()

    def _one_spelling(self) -> dict[str, str]:
        """For `finetuning` and `fine-tuning`, the one that the store knows, or else the commoner."""
        alike = defaultdict(list)
        for term, each in self._vocabulary.terms.items():
            if term not in self._vocabulary.long_forms and not each.is_identifier:
                alike[term.replace(" ", ""), each.is_name].append(each)
        found: dict[str, str] = {}
        for spellings in alike.values():
            listed = [
                each for each in spellings if any(one.is_listed for one in self._options.get(each.term, ()))
            ]
            # Two that the store lists may be two things: a black bird and a blackbird.
            main = max(listed or spellings, key=lambda each: (each.spread, each.term))
            found |= {each.term: main.term for each in spellings if each is not main and each not in listed}
        return found

    def _kinds_of_members(self, known: dict[str, str]) -> dict[str, str]:
        """The top kind of most known names that a word is said of: with `models such as BERT`, software."""
        members = defaultdict(set)
        for said in (*self._judge.contexts.statements, *self._judge.contexts.compounds):
            if said.term in known:
                members[said.concept.rpartition(" ")[2]].add(said.term)
        found = {}
        for word, names in members.items():
            ((kind, count),) = Counter(self._backbone.top_kind(known[each]) for each in names).most_common(1)
            if kind and count >= SETTINGS.classified and count > SETTINGS.like_share * len(names):
                found[word] = kind
        return found

    def _node(self, term: str) -> FieldNode:
        if term in self.nodes:
            return self.nodes[term]
        if main := self._spellings.get(term):
            node = self.nodes[term] = self._node(main)
            if main in self.terms or term in self._spelled_out:
                self.terms[term] = node
            return node
        noun, options = self._vocabulary.nouns[term], self._options.get(term, [])
        meaning = self._judge.choose(
            noun,
            [*options, *self._from_compounds(noun)],
            self._kinds.get(term, ()),
            self._members_kinds.get(term),
        )
        option = meaning.option
        node = self.nodes[term] = FieldNode(term, is_sure=meaning.is_clear)
        if term in self._vocabulary.terms and self._is_taken(noun, meaning):
            self.terms[term] = node
        if option and option.entity is not None:
            node.entity, node.concept = option.entity, option.concept
        elif option and option.concept:
            self._attach(node, self._known(option.concept), Kind("", _FROM_THE_LEXICON, 1, "neighbours"))
        is_known = bool(option and option.concept)
        # A known phrase may be an idiom, such as `sea lion`, but hardly if its head is a phrase too.
        if (head := self._head_phrase(noun)) and head != term and (" " in head or not is_known):
            parent = self._node(head)
            if parent.is_sure:
                self._attach(node, parent, Kind("", noun.singular, 1, "head word"))
        return node

    def _from_compounds(self, noun: TermCandidate) -> Iterator[Option]:
        """A word may be short for the phrases that it ends: among `language models`, a model is software."""
        listed = [each for each in self._options.get(noun.term, ()) if each.prior > UNLISTED]
        kinds = {self._backbone.top_kind(each.concept) for each in listed}
        for phrase in self._compounds.get(noun.term, ()) if listed and not noun.is_name else ():
            share = phrase.spread / noun.spread
            for option in self._options.get(phrase.term, ()) if share >= SETTINGS.compound_share else ():
                concept = option.concept
                if concept == phrase.term:
                    concept = next(iter(self._backbone.parents.get(concept, ())), None)
                if not option.proper and self._backbone.top_kind(concept) not in {*kinds, None}:
                    prior = min(share, 1) * option.prior
                    yield option._replace(
                        entity=None,
                        display=noun.term,
                        prior=prior,
                        concept=concept,
                        is_own=False,
                        is_learned=False,
                    )

    def _is_taken(self, term: TermCandidate, meaning: FieldMeaning) -> bool:
        if term.term in self._spelled_out:
            return True
        if meaning.option:
            return meaning.is_clear or not (term.is_name or meaning.option.proper)
        # `tokenizer` is jargon, and `waiting` is only a form of a verb that no dictionary lists.
        is_jargon = term.is_name or " " in term.term or self._vocabulary.all.english.is_unlisted(term.term)
        return is_jargon or bool(self._options.get(term.term))

    def _head_phrase(self, term: TermCandidate) -> str | None:
        """`language model` for `large language model`. A name says little by its last word: `Hugging Face`."""
        if term.is_identifier:
            return None
        units = [normalize(unit) for unit in term.singular.split()]
        if len(units) == 1 and FUNCTION_WORDS.isdisjoint(units[0].split()):
            units = units[0].split()  # `fine-tuning`, but not `out-of-domain`
        phrase = list(takewhile(lambda unit: unit not in FUNCTION_WORDS, units))
        is_name = term.is_name and (term.term in self._kinds or term.term not in self._spelled_out)
        for first in range(len(phrase) == len(units), len(phrase) - is_name):
            noun = self._vocabulary.nouns.get(" ".join(phrase[first:]))
            if noun and not noun.is_name and noun.term not in RELATIONAL:
                return noun.term
            if noun and noun.is_name and first and not term.is_name and " " in term.singular:
                return self._long_form(noun.term)  # `multilingual BERT`
        return None

    def _long_form(self, term: str) -> str | None:
        """The term itself if it is no abbreviation, and None if it has several long forms."""
        longs = self._vocabulary.long_forms.get(term, [term])
        return min(longs) if len(longs) == 1 else None

    def _known(self, concept: str) -> FieldNode:
        return FieldNode(concept, self._backbone.entities.get(concept), concept)

    def _concept(self, concept: str) -> FieldNode:
        """A kind that the documents name has the meaning that it has in them."""
        noun = self._vocabulary.nouns.get(concept)
        return self._node(concept) if noun and not noun.is_name else self._known(concept)

    def _above(self, node: FieldNode) -> set[str]:
        """The backbone's concepts at or above a node."""
        return {concept for each in node.lineage() for concept in self._backbone.above(each.concept)}

    def _top_kind(self, node: FieldNode) -> str | None:
        return next(filter(None, (self._backbone.top_kind(each.concept) for each in node.lineage())), None)

    def _attach(self, node: FieldNode, parent: FieldNode, kind: Kind) -> None:
        """Unless that makes a cycle, or gives the node a second top kind."""
        is_concept = node.entity is not None and node.entity == self._backbone.entities.get(
            node.concept or ""
        )
        if is_concept or any(
            each is node or (each.entity is not None and each.entity == node.entity)
            for each in parent.lineage()
        ):
            return
        # A noun that is no term gets no sense of its own, and by its name alone it would have the everyday one.
        is_lacking = parent.entity is None and not parent.parents and parent.name not in self.terms
        if is_lacking and parent.concept is None and self._options.get(parent.name):
            return
        own, other = self._top_kind(node), self._top_kind(parent)
        if (own is None or own == other) and all(each.name != parent.name for each, _ in node.parents):
            node.parents.append((parent, kind))

    def _place_by_members(self) -> None:
        """A word in a sense of its own is what the things that it is said of are: `the Rack gem` is software."""
        members: dict[str, dict[str, str]] = defaultdict(dict)
        for said in (*self._judge.contexts.statements, *self._judge.contexts.compounds):
            if said.term in self.terms and self._vocabulary.terms[said.term].is_name:
                members[said.concept][said.term] = said.example
        names = (node for term, node in sorted(self.terms.items()) if self._vocabulary.terms[term].is_name)
        of_names = Counter(filter(None, map(self._top_kind, names)))
        for term, named in sorted(members.items()):
            node = self.terms.get(term)
            if node is None or node.entity is not None or node.parents or len(named) < SETTINGS.named_members:
                continue
            known = {name: above for name in sorted(named) if (above := self._above(self.terms[name]))}
            votes = Counter(concept for above in known.values() for concept in sorted(above))
            # The field's names as a whole have a vote too, since the store may know just one or two of these.
            votes.update(usual for usual, _ in of_names.most_common(1) if usual in votes)
            least = max(SETTINGS.classified, SETTINGS.like_share * (len(known) + 1))
            # Those that the store knows are the famous ones, which share no more than their top kind with the rest.
            for concept, count in votes.most_common():
                if count >= least and not self._backbone.parents.get(concept):
                    example = next(named[name] for name in known if concept in known[name])
                    self._attach(node, self._known(concept), Kind(concept, example, 1, "usage"))
                    break

    def _place_by_use(self) -> None:
        """A word that the store lacks is what most of the nouns that stand in its places are."""
        nouns = {term: node for term, node in self.terms.items() if not self._vocabulary.terms[term].is_name}
        placed = {
            term: above for term, node in nouns.items() if node.is_sure and (above := self._above(node))
        }
        unplaced = [
            term
            for term, node in nouns.items()
            if node.entity is None and not node.parents and " " not in term and term not in self._options
            if self._vocabulary.terms[term].spread >= SETTINGS.like_spread
        ]
        found = kinds_by_use(self._vocabulary, self._judge.contexts, unplaced, placed)
        for term, kinds in found.items():
            nearest = max(kinds, key=lambda kind: (len(set(self._backbone.above(kind.concept))), kind.share))
            self._attach(nouns[term], self._known(nearest.concept), nearest)

    def _place_by_classifiers(self) -> None:
        """If `an XSS vulnerability` and others like it are known to be what they say, so is `a UAF vulnerability`."""
        contexts, terms_of_field = self._judge.contexts, self._vocabulary.terms
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        examples: dict[tuple[str, str], str] = {}
        for said in contexts.classified:
            term = self._long_form(said.term)
            if term not in self.terms or (terms_of_field[term].is_name and term not in self._spelled_out):
                continue
            # One word before a noun mostly says what it is about: `security vulnerability`, but `the parsing task`.
            if " " in term or is_action(terms_of_field[term]):
                uses[said.concept][term] += 1
                examples.setdefault((said.concept, term), said.example)
        for concept, terms in sorted(uses.items()):
            parent = self._concept(concept)
            members = {term for term in terms if self._is_under(self.terms[term], parent)}
            if len(members) < SETTINGS.classified or self._top_kind(parent) != HAPPENING:
                continue
            for term in sorted(terms.keys() - members):
                if terms[term] >= SETTINGS.classified and self._top_kind(self.terms[term]) in (
                    HAPPENING,
                    None,
                ):
                    self._attach(self.terms[term], parent, Kind(concept, examples[concept, term], 1, "usage"))

    def _is_under(self, node: FieldNode, parent: FieldNode) -> bool:
        return parent in node.lineage() or (
            parent.name == parent.concept and parent.name in self._above(node)
        )
