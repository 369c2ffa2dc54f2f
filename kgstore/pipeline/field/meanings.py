"""Which of the store's meanings a term has in the user's documents, if it has any of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

import duckdb
import numpy as np

from kgstore.numeric.linalg import Floats, softmax, unit
from kgstore.numeric.vectors import pool
from kgstore.pipeline.field.backbone import HAPPENING, Backbone
from kgstore.pipeline.field.kinds import Kind
from kgstore.pipeline.field.usage import Contexts
from kgstore.pipeline.field.vocabulary import SETTINGS, FieldTerms
from kgstore.pipeline.isa.words import VAGUE
from kgstore.pipeline.shards import create_table
from kgstore.store.sql import UNLISTED
from kgstore.text.terms.terminology import TermCandidate, shape
from kgstore.text.tokens import stems

_PART_OF_NAME = 0.3  # the prior of United Airlines for `United`, which no source may list

# A field borrows the words for these to name what cannot be touched: a crate, a gem, a tree.
_TANGIBLE = frozenset({"object", "substance", "food", "plant", "animal", "body part", "place"})
_ACTION_ENDINGS = ("ion", "ing", "ment")

_OPTIONS = f"""
    WITH sense AS MATERIALIZED (
        SELECT *, coalesce(same, concepts[1]) AS concept FROM lexicon SEMI JOIN sought USING (term) WHERE share > 0
    ), listed AS (
        SELECT term, entity_id, arg_max(display, (source = 'field', source = 'lemma', count, display)) AS display,
               coalesce(any_value(share),
                        if(term IN (SELECT term FROM sense), {UNLISTED} / count(*) OVER (PARTITION BY term), NULL),
                        any_value(prior), 0.3 / count(*) OVER (PARTITION BY term)) AS prior,
               bool_or(source IN ('record', 'user')) AS is_own
        FROM evidence SEMI JOIN sought USING (term) LEFT JOIN base.kg_meaning USING (term, entity_id)
        LEFT JOIN (SELECT term, entity_id, share FROM sense) USING (term, entity_id)
        GROUP BY term, entity_id
    ), spaced AS (
        -- The same but for spaces: `dataset` is a data set, and @USAirways is US Airways.
        SELECT sought.term, entity_id, written AS display, max(prior) AS prior, false AS is_own
        FROM sought JOIN base.kg_meaning m ON replace(m.term, ' ', '') = replace(sought.term, ' ', '')
        WHERE length(sought.term) > 4 AND sought.term NOT IN (SELECT term FROM listed) GROUP BY ALL
    ), longer AS (
        -- A name may be the start of a longer one, which the better known is the likelier to be.
        SELECT term, entity_id, display, {_PART_OF_NAME} * sqrt(fame / max(fame) OVER (PARTITION BY term)), false
        FROM (SELECT sought.term, entity_id, written AS display, sum(mentions) + 1 AS fame
              FROM (SELECT *, replace(term, ' ', '') AS squashed, split_part(term, ' ', 1) AS opening
                    FROM base.kg_meaning WHERE proper AND prior > 0.5 AND contains(term, ' ')) m
              JOIN sought ON left(squashed, 4) = left(sought.term, 4)
              WHERE is_name AND starts_with(squashed, sought.term)
                AND if(is_capital(written[2:]), length(sought.term) > length(opening) + 2, sought.term = opening)
                AND sought.term NOT IN (SELECT term FROM spaced UNION SELECT term FROM base.kg_meaning
                                        WHERE proper AND prior > 0.5
                                        UNION SELECT term FROM sense WHERE is_capital(display) AND entity_id >= 0)
              GROUP BY ALL)
    ), option AS MATERIALIZED (
        SELECT *, true AS is_listed FROM listed UNION ALL SELECT *, false FROM spaced
        UNION ALL SELECT *, false FROM longer ANTI JOIN listed USING (term, entity_id)
    ), typed AS (
        SELECT e.entity_id, list(DISTINCT regexp_extract(c.concept, '\\S+$')) AS kinds,
               arg_max(s.concept, (s.prior * share, s.concept)) AS concept
        FROM base.kg_sense s JOIN (FROM base.kg_sense_entity SEMI JOIN option USING (entity_id)) e ON e.sense_id = s.id
        JOIN base.kg_sense_concept c ON c.sense_id = s.id GROUP BY e.entity_id
    )
    SELECT term, entity_id, coalesce(s.display, option.display), prior, is_own, is_listed,
           coalesce(s.display <> lower(s.display), proper), kind = 'field', coalesce(s.concept, typed.concept),
           coalesce(kinds, []), coalesce(signature, '')
    FROM option JOIN entity ON id = entity_id LEFT JOIN typed USING (entity_id)
    LEFT JOIN (SELECT DISTINCT ON (term, entity_id) * FROM sense ORDER BY share DESC, concept) s USING (term, entity_id)
    UNION ALL
    SELECT term, NULL, display, share, false, true, display <> lower(display), false, concept,
           [regexp_extract(each, '\\S+$') FOR each IN concepts], ''
    FROM sense WHERE entity_id IS NULL AND concept IS NOT NULL
    ORDER BY ALL
"""


class Option(NamedTuple):
    """A meaning that the store has."""

    entity: int | None  # a sense of the lexicon may have none
    display: str
    prior: float
    is_own: bool  # the user's record or alias
    is_listed: bool  # as a meaning of this very term
    proper: bool
    is_learned: bool  # from the documents of an earlier build
    concept: str | None
    kinds: list[str]  # the last words of its concepts and of their ancestors
    signature: str


class FieldMeaning(NamedTuple):
    """`option` is None for a meaning that the store lacks."""

    option: Option | None
    is_clear: bool


def find_options(sql: duckdb.DuckDBPyConnection, vocabulary: FieldTerms) -> dict[str, list[Option]]:
    rows = [(term, each.singular, each.is_name) for term, each in vocabulary.nouns.items()]
    create_table(sql, "sought", {"term": "string", "written": "string", "is_name": "bool"}, rows)
    options = defaultdict(list)
    for term, *rest in sql.execute(_OPTIONS).fetchall():
        options[term].append(Option(*rest))
    return options


@dataclass
class MeaningChooser:
    """`rows` and `weights` are by stem: its row in `vectors`, and how much it counts in a text."""

    vocabulary: FieldTerms
    contexts: Contexts
    vectors: Floats
    rows: dict[str, int]
    weights: dict[str, float]
    backbone: Backbone
    options: dict[str, list[Option]]  # of each noun
    _profiles: dict[str | None, Counter[str]] = field(default_factory=dict)

    def distinctive(self, term: str) -> dict[str, float]:
        """The stems that stand near a term more than in general English, the most distinctive first."""
        near, english = self.contexts.topics[term], self.vocabulary.all.english
        total, found = sum(near.values()) * 2, defaultdict[str, float](float)
        for (word, count), stem in zip(near.items(), stems(list(near)), strict=True):
            # A word that English hardly has is no more distinctive than any rare one.
            lift = count / total / (english.frequency(word) + 1e-5)
            if lift > 1 and len(word) > 1 and not word.isdigit():
                found[stem] += count**0.7 * math.log(lift)
        return dict(sorted(found.items(), key=lambda item: (-round(item[1], 6), item[0])))

    def _direction(self, weights: Mapping[str, float], left_out: Container[str]) -> Floats:
        used = [stem for stem in weights if stem in self.rows and stem not in left_out]
        mix = np.array([weights[stem] for stem in used], np.float32)
        direction = pool(mix, self.vectors[[self.rows[stem] for stem in used]])
        return np.asarray(unit(direction - (direction @ self._usual) * self._usual))

    @cached_property
    def _usual(self) -> Floats:
        """The direction of any text, which would make every general definition fit."""
        # A stem's weight falls with its frequency, so one minus it is its part in a weighed text.
        known = sorted(self.rows)
        mix = np.zeros(len(self.vectors), np.float32)
        mix[[self.rows[stem] for stem in known]] = [1 - self.weights[stem] for stem in known]
        return np.asarray(unit(pool(mix, self.vectors)))

    @cached_property
    def _names(self) -> list[str]:
        return stems([term for term, each in self.vocabulary.terms.items() if each.shape == "capital"])

    def fits(self, term: TermCandidate, options: Sequence[Option]) -> list[float]:
        """By a meaning's own words and, for a common noun, by the other nouns of its kind."""
        own = stems(term.term.split())
        # A name misleads by its everyday meaning: `Ruby` would make a gem a stone.
        names = [] if term.is_name else self._names
        context = self._direction(self.distinctive(term.term), {*own, *names})
        bags = ([*each.signature.split(), *stems((each.concept or "").split() * 2)] for each in options)
        weights = ({stem: bag.count(stem) * self.weights.get(stem, 0) for stem in bag} for bag in bags)
        found = []
        for option, bag in zip(options, weights, strict=True):
            profile = {} if term.is_name or option.proper else self._profile(option.concept)
            directions = (self._direction(each, own) for each in (bag, profile))
            cosines = [float(each @ context) for each in directions if each.any()]
            found.append(round(fmean(cosines or [0]), 3))
        return found

    def _profile(self, concept: str | None) -> Counter[str]:
        """The stems of the nouns that the lexicon puts under a concept."""
        if concept not in self._profiles:
            profile = self._profiles[concept] = Counter()
            for member, share in self.backbone.members.get(concept or "", {}).items():
                words = stems(member.split())
                profile.update(dict.fromkeys(words, share / len(words)))
        return self._profiles[concept]

    @cached_property
    def _whole_field(self) -> Counter[str]:
        weights = Counter[str]()
        for term, each in self.vocabulary.terms.items():
            weights.update(dict.fromkeys(stems(term.split()), math.sqrt(each.spread)))
        return weights

    @cached_property
    def _field_direction(self) -> Floats:
        return self._direction(self._whole_field, ())

    def belonging(self, term: str, concept: str | None) -> float:
        """How near the other nouns of a concept are to the field's terms as a whole."""
        return round(
            float(self._direction(self._profile(concept), stems(term.split())) @ self._field_direction), 3
        )

    def _noun_odds(self, noun: TermCandidate, option: Option, members_kind: str | None) -> float:
        top_kind = self.backbone.top_kind(option.concept)
        return (
            SETTINGS.lift * self._field_lift(noun.term, option.concept)
            + SETTINGS.belonging * self.belonging(noun.term, option.concept)
            + SETTINGS.action
            * (top_kind == HAPPENING and option.prior >= SETTINGS.action_prior and is_action(noun))
            + SETTINGS.agreement * (top_kind is not None and top_kind == members_kind)
        )

    def _field_lift(self, term: str, concept: str | None) -> float:
        """The log of how much more of a concept's other nouns are terms of the field than is usual."""
        members = self.backbone.members.get(concept or "", {})
        others = {member: share for member, share in members.items() if member != term}
        here = sum(share for member, share in others.items() if member in self.vocabulary.terms)
        usual, smoothing = SETTINGS.usual_members, SETTINGS.member_smoothing
        return math.log(max((here + smoothing * usual) / (sum(others.values()) + smoothing) / usual, 1 / 3))

    def choose(
        self,
        candidate: TermCandidate,
        options: Sequence[Option],
        kinds: Sequence[Kind],
        members_kind: str | None = None,
    ) -> FieldMeaning:
        """`kinds` are what the texts say that it is, and `members_kind` the top kind of what they say it of."""
        if not options:
            return FieldMeaning(None, True)
        if settled := next((each for each in options if each.is_own or each.is_learned), None):
            return FieldMeaning(settled, True)
        odds, agreements, fits = [], [], self.fits(candidate, options)
        for option, fit in zip(options, fits, strict=True):
            named = dict.fromkeys(option.signature.split(), 0.5) | dict.fromkeys(stems(option.kinds), 1.0)
            agreed = sum(kind.share * named.get(stems(kind.concept.split())[-1], 0) for kind in kinds)
            agreements.append(agreed)
            odds.append(
                SETTINGS.prior * math.log(option.prior)
                + SETTINGS.fit * fit
                + SETTINGS.agreement * min(2 * agreed, 1)
                - SETTINGS.other_capitals * _has_other_capitals(candidate, option)
                + (0 if candidate.is_name else self._noun_odds(candidate, option, members_kind))
            )
        shares = softmax(np.array([*odds, self._new_odds(candidate, options, kinds)]))
        place = int(shares.argmax())
        if place == len(options):
            return FieldMeaning(None, True)
        best, fit, is_said = options[place], fits[place], agreements[place] > 0
        if candidate.is_name or best.proper:
            return self._as_name(candidate, options, best, float(shares[place]), fit, is_said)
        top_kinds = [self.backbone.top_kind(option.concept) for option in options]
        is_clear = shares[:-1][[kind == top_kinds[place] for kind in top_kinds]].sum() >= SETTINGS.clear
        may_doubt = best.concept and not is_said and self._is_well_attested(candidate.term)
        if may_doubt and not (is_clear and self._is_supported(candidate, best, fit)):
            return FieldMeaning(None, True)
        return FieldMeaning(best, bool(is_clear))

    def _is_well_attested(self, term: str) -> bool:
        """Whether there is enough to tell that a word has none of its known meanings. A phrase seldom lacks one."""
        is_word = term in self.vocabulary.terms and " " not in term
        return is_word and bool(self.rows) and len(self.contexts.topics[term]) >= SETTINGS.least_topics

    def _is_supported(self, noun: TermCandidate, option: Option, fit: float) -> bool:
        """Whether the texts bear a meaning out, since the likeliest of the known ones may still be wrong."""
        top_kind, least = self.backbone.top_kind(option.concept), SETTINGS.least_support
        if top_kind in _TANGIBLE or (top_kind is None and option.concept in VAGUE):
            overuse = max(self.vocabulary.all.keyness(noun.term) - SETTINGS.borrowed_keyness, 0)
            least += SETTINGS.tangible_support + SETTINGS.overuse_support * overuse
        # People have a part in every field, so their words fit none.
        return (
            top_kind == "person"
            or fit + self.belonging(noun.term, option.concept) >= least * self._usual_support
        )

    @cached_property
    def _usual_support(self) -> float:
        """That of the commonest nouns. It is low in short texts on everyday matters, where nothing fits well."""
        nouns = [each for term, each in self.vocabulary.terms.items() if " " not in term and not each.is_name]
        found = []
        for noun in nouns[: SETTINGS.usual_nouns]:
            options = [each for each in self.options.get(noun.term, ()) if each.prior > UNLISTED]
            fits = zip(options, self.fits(noun, options), strict=True)
            if supports := [fit + self.belonging(noun.term, option.concept) for option, fit in fits]:
                found.append(max(supports))
        return median(found or [0])

    def _new_odds(self, candidate: TermCandidate, options: Sequence[Option], kinds: Sequence[Kind]) -> float:
        """The log-odds of a meaning that the store lacks."""
        stated = max((kind.share / (1 if kind.pattern == "usage" else 2) for kind in kinds), default=0.0)
        if not candidate.is_name and stated < SETTINGS.stated_share:
            stated = 0.0
        if candidate.is_name:
            is_odd = candidate.shape == "coined" or not any(option.is_listed for option in options)
        else:
            is_odd = all(option.proper for option in options)
        if not (stated or is_odd):
            return -math.inf
        overuse = max(map(self.vocabulary.all.keyness, candidate.term.split())) - SETTINGS.usual_keyness
        return SETTINGS.new_meaning + SETTINGS.agreement * stated + SETTINGS.overuse * min(overuse, 2)

    def _as_name(
        self,
        name: TermCandidate,
        options: Sequence[Option],
        best: Option,
        share: float,
        fit: float,
        is_said: bool,
    ) -> FieldMeaning:
        is_apt = fit >= SETTINGS.least_fit or is_said
        is_unlisted = not any(option.is_listed for option in options)
        if self.rows:
            if not is_apt and (is_unlisted or _has_other_capitals(name, best)):
                return FieldMeaning(None, True)
            # `Rack` is no rack.
            if (
                name.shape == "capital"
                and not best.proper
                and self.backbone.top_kind(best.concept) in _TANGIBLE
            ):
                return FieldMeaning(None, True)
            # Anyone may name a thing `Puma` or `Puppet`, so the famous one has to fit a little.
            is_word = any(not option.proper and option.prior > UNLISTED for option in options)
            if is_word and name.shape == "capital" and not is_said and fit < SETTINGS.misfit:
                return FieldMeaning(None, True)
        # The less likely meanings of a name are often about the likeliest: United Airlines, and its Flight 93.
        is_likely = share >= SETTINGS.clear * (0.5 if name.is_name else 1)
        # Its capital tells `Rust` from rust, though its contexts are about other things than the language.
        usual = max(options, key=lambda each: each.prior)
        is_clear = is_unlisted or (
            is_likely and (is_apt or (name.is_name and best.proper and not usual.proper))
        )
        # The texts speak against its usual meaning and for no other: `F1` is no motor sport here.
        if self.rows and not is_clear and self.fits(name, [usual])[0] < min(0, fit - SETTINGS.misfit):
            return FieldMeaning(None, True)
        return FieldMeaning(best, is_clear)


def is_action(noun: TermCandidate) -> bool:
    """Whether it looks like something that is done: `translation`, where the texts seldom have `translations`."""
    return noun.term.endswith(_ACTION_ENDINGS) and noun.plural_share < SETTINGS.seldom_plural


def _has_other_capitals(candidate: TermCandidate, option: Option) -> bool:
    known = shape(option.display)
    return candidate.shape != ("plain" if known == "capital" and not option.proper else known)
