"""From counted spellings to terms: one for each phrase, whatever its number and capitals, if it is a noun phrase."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kgstore.text.plurals import plurals, singular, singular_acronym, singulars
from kgstore.text.terms.candidates import Usage
from kgstore.text.tokens import fold, normalize
from kgstore.text.wordlists import PAST_FORMS

_COINED = re.compile(r"[^\W_][A-Z]")  # BERT, RoBERTa, iPhone
_LEAST_WORDS = 1_000_000  # a smaller corpus does not show which words are common in English
_FRAGMENT = 0.8  # the share of a phrase's uses from which it is only a part of a longer one
_RARE = 5e-6  # a frequency in general English
_COUNTED = 3  # the uses as a noun from which a singular claims a plural that the dictionary lists apart
_DICTIONARY_USES = 4.0  # what the dictionary's part of speech is worth, in uses that show one


class WordClasses(NamedTuple):
    """What is known of a word apart from the texts: its uses, and its weight as each part of speech."""

    uses: float = 0.0
    noun: float = 0.0
    verb: float = 0.0
    modifier: float = 0.0


class English:
    """General English, which the texts are compared with."""

    def __init__(self, entries: Mapping[str, WordClasses]) -> None:
        self._entries = entries
        self._total = max(sum(entry.uses for entry in entries.values()), _LEAST_WORDS)

    def __getitem__(self, word: str) -> WordClasses:
        return self._entries.get(word, WordClasses())

    def frequency(self, word: str) -> float:
        """Of a word and its plural. An unseen word is taken to be as rare as the rarest that were kept."""
        return sum(self[form].uses for form in (word, *plurals(word))) / self._total + 2e-7

    def classes(self, word: str) -> tuple[float, float, float]:
        """How likely a word is a noun, a verb and a modifier. One that the dictionary lacks is a noun."""
        _, noun, verb, modifier = self[word]
        for one in singulars(word):
            noun, verb = noun + self[one].noun, verb + self[one].verb
        if word in PAST_FORMS or (word.endswith("ed") and not noun):
            verb, modifier = verb + 10, modifier + 5
        elif word.endswith("ing"):
            is_verb = any(self[stem].verb for stem in (word[:-3], word[:-3] + "e", word[:-4]))
            noun, verb = noun + 0.5, verb + 2 * is_verb
        elif word.endswith(("er", "est", "ly", "ic", "al", "ous", "ive", "able")) and not noun + verb:
            stem = word.removesuffix("er").removesuffix("est")
            modifier += stem == word or any(self[each].modifier for each in (stem, stem + "e", stem[:-1]))
        total = noun + verb + modifier
        return (noun / total, verb / total, modifier / total) if total else (1.0, 0.0, 0.0)

    def is_unlisted(self, word: str) -> bool:
        """Whether the dictionary has neither the word nor a verb that it could be a form of."""
        is_rare = self.frequency(word) < _RARE  # dictionaries of nouns and verbs lack `anyone` too
        return is_rare and not any(self[word][1:]) and self.classes(word)[0] == 1

    def is_plural(self, word: str) -> bool:
        return not self[word].noun and any(self[one].noun or self[one].verb for one in singulars(word))


@dataclass(eq=False)
class TermCandidate:
    """A phrase with all its spellings. The counts are those of `Usage`."""

    term: str  # normalised, and in the singular
    spellings: list[Usage] = field(default_factory=list)
    spread: float = 0.0
    uses: float = 0.0
    cased: float = 0.0
    begins: float = 0.0
    ends: float = 0.0
    nominal: float = 0.0
    verbal: float = 0.0
    handles: float = 0.0
    capitals: float = 0.0  # of the cased uses, those that are written as a name

    def add(self, usage: Usage) -> None:
        self.spellings.append(usage)
        for name in Usage._fields[1:]:
            setattr(self, name, getattr(self, name) + getattr(usage, name))
        self.capitals += usage.cased if _is_titled(usage.written) else usage.handles

    @property
    def is_name(self) -> bool:
        if self.cased:
            # Many write `Named Entity Recognition` so, and hardly anyone writes a name without capitals.
            return self.capitals > (0.85 if " " in self.spellings[0].written else 0.6) * self.cased
        return all(" " not in each.written and _COINED.search(each.written) for each in self.spellings)

    @property
    def is_identifier(self) -> bool:
        """`order_items` is the name of one thing, and neither a plural nor a kind of item."""
        return "_" in self.written and " " not in self.written

    @property
    def plural_share(self) -> float:
        return sum(each.uses for each in self.spellings if normalize(each.written) != self.term) / self.uses

    @property
    def shape(self) -> str:
        return shape(self.singular) if self.is_name else "plain"

    @property
    def written(self) -> str:
        """Its commonest spelling, by the places where capitals mean something."""
        fitting = [each for each in self.spellings if _is_titled(each.written) == self.is_name]
        best = max(fitting or self.spellings, key=lambda each: (each.cased, each.uses, each.written))
        return best.written if best.cased or self.is_name else best.written.lower()

    @property
    def singular(self) -> str:
        """As `written`, in the number of `term`. A name of several words stays as it is: `Natural Questions`."""
        written = self.written
        if normalize(written) == self.term or (self.is_name and " " in written):
            return written
        last, start = self.term.rpartition(" ")[2], len(written) - len(normalize(written).rpartition(" ")[2])
        kept = max(size for size in range(len(last) + 1) if fold(written[start:]).startswith(last[:size]))
        return written[: start + kept] + last[kept:]


def shape(written: str) -> str:
    """plain, capital or coined."""
    return "coined" if _COINED.search(written) else "plain" if written.islower() else "capital"


def _is_titled(written: str) -> bool:
    return all(word != word.lower() for word in (written.partition(" ")[0], written.rpartition(" ")[2]))


class Terminology(dict[str, TermCandidate]):
    """The candidates by term."""

    def __init__(self, usages: Iterable[Usage], english: English) -> None:
        self.english = english
        self.forms: dict[str, TermCandidate] = {}  # by normalised spelling, in either number
        usages = sorted(usages)
        self._written = {usage.written for usage in usages}
        self._nominal: dict[str, float] = defaultdict(float)  # of each form that was seen
        for usage in usages:
            self._nominal[normalize(usage.written)] += usage.nominal
        for usage in usages:
            self.add(usage)
        self.words = sum(each.uses for term, each in self.items() if " " not in term)

    def add(self, usage: Usage) -> TermCandidate:
        form = normalize(usage.written)
        term = self._singular(form, usage)
        candidate = self.get(term) or self.setdefault(term, TermCandidate(term))
        candidate.add(usage)
        if form not in self.forms or self.forms[form].uses < candidate.uses:
            self.forms[form] = candidate
        return candidate

    def _singular(self, form: str, usage: Usage) -> str:
        seen, written = self._nominal, usage.written
        rest, space, word = form.rpartition(" ")
        if "_" in written.rpartition(" ")[2]:
            return form
        if written[-1].isupper() and not self.english.is_plural(word):  # `AIDS` and `POS`
            return form
        if singular_acronym(last := re.split("[ -]", written)[-1]) != last and last[-2].isupper():
            return form[:-1]
        own = self.english[word].noun
        # `Natural Questions` is, and neither `QA pairs` nor `Large Language Models (LLMs)`.
        may_be_name = written.rpartition(" ")[2][0].isupper() and (usage.cased or " " not in written)

        def is_meant(one: str) -> bool:
            is_word = self.english[one].noun > 5 * own or (not own and len(one) > 3 and one in seen)
            is_counted = seen.get(one, 0) >= max(_COUNTED, seen.get(word, 0) / 4)  # `metric`, and `metrics`
            if written.istitle() and not rest and self._written.isdisjoint((word, one.title())):
                return False  # `Windows`, beside `window`
            return (is_word or is_counted) and not (may_be_name and rest + space + one not in seen)

        # The dictionary has `cooky` too.
        one = singular(word, lambda one: one in seen and is_meant(one)) or singular(word, is_meant)
        return rest + space + (one or word)

    def classes(self, word: str) -> tuple[float, float, float]:
        """As `English.classes`, moved towards how the texts use the word: `prompt` may be a noun here."""
        noun, verb, modifier = self.english.classes(word)
        used = self.forms.get(word)
        if used is None or word.endswith("ed"):
            return noun, verb, modifier
        # Only about a fifth of a noun's uses show what it is.
        unexplained = max(used.uses - 5 * used.nominal - 2 * used.verbal, 0)
        weight = _DICTIONARY_USES + unexplained
        total = weight + 5 * used.nominal + 2 * used.verbal * bool(verb)
        as_verb = verb * weight + 2 * used.verbal * bool(verb)
        return (noun * weight + 5 * used.nominal) / total, as_verb / total, modifier * weight / total

    def is_noun_phrase(self, candidate: TermCandidate) -> bool:
        """Whether it ends in a noun, holds no verb, and is not just the start or end of a longer phrase."""
        *before, head = fold(candidate.written).split()
        parts = candidate.term.split()
        if len(candidate.term) < 2 or (before and len(set(parts)) < len(parts) - 1):
            return False
        if candidate.is_name and not re.search(r"-[a-z]{3,}$", candidate.written):  # but not `BERT-based`
            return not before or min(candidate.begins, candidate.ends) >= 0.15 * candidate.uses
        if len(candidate.term) < 3 or (before and candidate.ends < 0.15 * (candidate.uses - 1)):
            return False
        if "-" in head:  # `fine-tuning` stands alone, and `cross-lingual` does not
            is_noun = (
                candidate.ends >= 0.35 * candidate.uses
                and self.classes(normalize(head).split()[-1])[0] > 0.15
            )
        else:
            is_noun = self.classes(head)[0] >= 0.4
        return is_noun and all(map(self._can_modify, before, [*before[1:], head]))

    def _can_modify(self, word: str, following: str) -> bool:
        if word == "of" or "-" in word:
            return True
        noun, verb, _ = self.classes(word)
        if following == "of":
            return noun >= 0.4
        if word.endswith(("ed", "ing")):
            return True
        return verb < 0.5 and not self.english.is_plural(word) and not (word.endswith("ly") and noun < 0.4)

    def fragments(self, phrases: Iterable[TermCandidate]) -> set[str]:
        """What hardly occurs but in one of these: `entity recognition`, or the `San` of `San Diego`."""
        found = set()
        for longer in phrases:
            words = longer.written.split()
            for part in (words[1:], words[:-1]) if len(words) > 1 else ():
                shorter = self.forms.get(normalize(" ".join(part)))
                if (
                    shorter
                    and longer.uses >= _FRAGMENT * shorter.uses
                    and (len(part) > 1 or (shorter.is_name and longer.is_name))
                ):
                    found.add(shorter.term)
        return found

    def keyness(self, word: str, least: float = 1) -> float:
        """The log of how much commoner a word is in the texts, at `least` this often, than in English."""
        used = self.forms.get(word) or self.get(word)
        frequency = self.english.frequency(used.term if used else word)
        # About half of all words are content words, which are the ones that were counted.
        return math.log(max(used.uses if used else 0, least) / (2 * self.words + 1) / frequency)

    def association(self, candidate: TermCandidate) -> float:
        """The Dice coefficient of a phrase's two parts, at its weakest joint. It is 1 for one word."""
        words, weakest = [normalize(word) for word in candidate.written.split()], 1.0
        for cut in range(1, len(words)):
            parts = (" ".join(words[:cut]).removesuffix(" of"), " ".join(words[cut:]).removeprefix("of "))
            uses = [max(self.forms[part].uses if part in self.forms else 0, candidate.uses) for part in parts]
            weakest = min(weakest, candidate.uses / math.sqrt(uses[0] * uses[1]))
        return weakest
