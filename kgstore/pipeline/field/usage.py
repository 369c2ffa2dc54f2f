"""Where each term stands in the documents, and what the sentences say that it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from kgstore.pipeline.field.vocabulary import SETTINGS, FieldTerms, texts_of
from kgstore.pipeline.isa.extraction import read_statements
from kgstore.pipeline.shards import SENTENCES, shard_number, write_rows
from kgstore.pipeline.stage import Job
from kgstore.text.matcher import PhraseMatcher
from kgstore.text.sentence import Sentence, sentences
from kgstore.text.tokens import normalize
from kgstore.text.wordlists import DETERMINERS, FUNCTION_WORDS

_WINDOW = 15  # words on either side that give a term its topic
_IN_A_LIST = re.compile(r" ?(?:[,/]|,? (?:and|or|&|vs\.?)(?: the)?) ?[@#]?")
_EXAMPLES = re.compile(r"(?::| ?[–—(]|,(?= [nie])) ?(?:(?:namely|i\.e\.|e\.g\.),? )?")
_DIGITS = re.compile(r"\d+")


class WordRun(NamedTuple):
    first: int
    end: int
    term: str


class TermSpan(NamedTuple):
    """In characters, where a `WordRun` is in words."""

    start: int
    end: int
    term: str


class StatedKind(NamedTuple):
    term: str
    concept: str
    weight: float
    example: str


@dataclass
class Contexts:
    examples: dict[str, list[str]] = field(default_factory=partial(defaultdict, list))
    places: dict[str, Counter[str]] = field(
        default_factory=partial(defaultdict, Counter)
    )  # the words beside it
    topics: dict[str, Counter[str]] = field(
        default_factory=partial(defaultdict, Counter)
    )  # the words near it
    compounds: list[StatedKind] = field(default_factory=list)  # `the SQuAD dataset`
    # The same for whole phrases, also where the two are one term: `path traversal vulnerability`.
    classified: list[StatedKind] = field(default_factory=list)
    statements: list[StatedKind] = field(default_factory=list)


class _ContextReader:
    def __init__(self, vocabulary: FieldTerms) -> None:
        self.found = Contexts()
        self._nouns = vocabulary.nouns
        self._forms = {
            normalize(each.written): term for term, noun in self._nouns.items() for each in noun.spellings
        }
        self._matcher = PhraseMatcher.of(self._forms)

    def _matches_at(self, sentence: Sentence, plain: list[str], first: int) -> Iterator[WordRun]:
        """The matcher counts each part of a compound as a word, and a term must not end inside one."""
        end, parts = first, first
        for reach, number in self._matcher.at(plain, first):
            while parts < reach and (end == first or sentence.gaps[end].isspace()):
                parts, end = parts + plain[end].count(" ") + 1, end + 1
            if parts == reach:
                yield WordRun(first, end, self._forms[self._matcher[number]])

    def _note_place(self, sentence: Sentence, match: WordRun) -> None:
        def at(place: int, gap: int) -> str:
            mark = sentence.gaps[gap].strip()[:1] if 0 <= gap < len(sentence.gaps) else ""
            return mark or (
                _DIGITS.sub("0", sentence.words[place]) if 0 <= place < len(sentence.words) else ""
            )

        first, end, term = match
        has_article = at(first - 1, first) in DETERMINERS
        left = first - has_article
        before, after = at(left - 1, left), at(end, end)
        features = [
            f"<{before}",
            f">{after}",
            f"<{before}>{after}",
            f"={sentence.gaps[first][-1:]}{has_article}",
        ]
        if before.isalpha():
            features.append(f"<{at(left - 2, left - 1)} {before}")
        if after.isalpha():
            features.append(f">{after} {at(end + 1, end + 1)}")
        self.found.places[term].update(features)

    def _note_compound(
        self, sentence: Sentence, plain: list[str], match: WordRun, found: list[StatedKind]
    ) -> None:
        first, end, term = match
        if end == len(plain) or sentence.gaps[first].endswith("@"):
            return
        is_bracketed = sentence.gaps[first].endswith("(") and sentence.gaps[end] == ") "  # `… (NER) task`
        if not (sentence.gaps[end].isspace() or is_bracketed):
            return
        kind = max(self._matches_at(sentence, plain, end), default=None)
        if kind is None or self._nouns[kind.term].is_name or not sentence.written[end].islower():
            return
        if (
            kind.end == len(plain)
            or not sentence.gaps[kind.end].isspace()
            or plain[kind.end] not in self._forms
        ):
            is_definite = first > 0 and plain[first - 1] == "the" and kind.term.endswith(plain[kind.end - 1])
            weight = SETTINGS.compound * (1 if is_definite else 1 / 3)
            found.append(StatedKind(term, kind.term, weight, sentence.text))

    def _note_lists(self, sentence: str, spans: list[TermSpan]) -> None:
        """Terms side by side, and the kind before or after them: `two datasets (A and B)`, `the A and B datasets`."""
        lists: list[list[TermSpan]] = []
        for span in spans:
            if lists and _IN_A_LIST.fullmatch(sentence, lists[-1][-1].end, span.start):
                one = lists[-1][-1].term
                for term in (one, span.term):
                    self.found.places[term].update([f"&{one}", f"&{span.term}"])
                lists[-1].append(span)
            else:
                lists.append([span])
        for before, after in pairwise(lists):
            kind, names = before[-1], [span for span in after if self._nouns[span.term].is_name]
            # One name in brackets is an abbreviation.
            is_list = len(names) == len(after) and (
                len(names) > 1 or "(" not in sentence[kind.end : after[0].start]
            )
            if (
                is_list
                and self._is_kind(sentence, kind)
                and _EXAMPLES.fullmatch(sentence, kind.end, names[0].start)
            ):
                self.found.statements += [StatedKind(name.term, kind.term, 1, sentence) for name in names]
            kind, names = after[0], [span for span in before if self._nouns[span.term].is_name]
            if (
                len(names) > 1
                and self._is_kind(sentence, kind)
                and sentence[before[-1].end : kind.start] == " "
            ):
                self.found.compounds += [
                    StatedKind(name.term, kind.term, SETTINGS.compound, sentence) for name in names
                ]

    def _is_kind(self, sentence: str, span: TermSpan) -> bool:
        is_plural = normalize(sentence[span.start : span.end]) != span.term
        return is_plural and not self._nouns[span.term].is_name

    def read(self, text: str) -> list[tuple[int, int, str, None, str]]:
        """Take note of a sentence, and give the terms in it as the linker gives mentions."""
        sentence = Sentence(text, compounds=True)
        plain = [word if word.isalnum() else normalize(word) for word in sentence.words]
        longest: list[WordRun] = []
        first = 0
        while first < len(plain):
            matches = list(self._matches_at(sentence, plain, first))
            longest += matches[-1:]
            # In `BERT model`, which may be a term itself, `BERT` has its place too.
            for match in matches:
                is_inside = match is not matches[-1] and not self._nouns[match.term].is_name
                if len(self.found.examples[match.term]) >= SETTINGS.contexts:
                    continue
                # After another content word, it may be the end of a longer phrase.
                if (
                    not first
                    or plain[first - 1] in FUNCTION_WORDS
                    or not sentence.gaps[first].isspace()
                    or " " in match.term
                ):
                    self._note_compound(sentence, plain, match, self.found.classified)
                if not is_inside:
                    self.found.examples[match.term].append(text)
                    self._note_place(sentence, match)
                    self._note_compound(sentence, plain, match, self.found.compounds)
                    near = plain[max(first - _WINDOW, 0) : first] + plain[match.end : match.end + _WINDOW]
                    self.found.topics[match.term].update(set(" ".join(near).split()) - FUNCTION_WORDS)
            first = matches[-1].end if matches else first + 1
        spans = [TermSpan(sentence.start(first), sentence.end(end - 1), term) for first, end, term in longest]
        self._note_lists(text, spans)
        return [(*span, None, "none") for span in spans]


def _lend_topics(contexts: Contexts, vocabulary: FieldTerms) -> None:
    """The words around `buffer overflow` tell what `overflow` means, which may seldom stand alone."""
    for term, each in vocabulary.terms.items():
        head = term.rpartition(" ")[2]
        if head != term and head in vocabulary.nouns and not each.is_name:
            contexts.topics[head].update(contexts.topics[term])


def read_contexts(job: Job, shards: list[Path], vocabulary: FieldTerms) -> Contexts:
    reader = _ContextReader(vocabulary)
    tagged = [job.scratch / f"sentences-{shard_number(shard)}.parquet" for shard in shards]
    for shard, target in zip(shards, tagged, strict=True):
        rows = [
            (0, "text", position, sentence, reader.read(sentence))
            for text in texts_of(shard)
            for position, (_, sentence) in enumerate(sentences(text))
        ]
        write_rows(target, SENTENCES, rows)
    read_statements(job, tagged, None)
    with job.sql() as sql:
        said = f"SELECT instance, concept, 1, example FROM {job.table(job.name, 'scratch/statements-*')} ORDER BY ALL"
        reader.found.statements += map(StatedKind._make, sql.execute(said).fetchall())
    _lend_topics(reader.found, vocabulary)
    return reader.found
