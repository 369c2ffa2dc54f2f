"""Which phrases of the user's documents are the field's terms, and the constants by which a field is learned."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import duckdb
import pyarrow as pa

from kgstore.pipeline.isa.words import LOOSE, RELATIONAL
from kgstore.pipeline.shards import read_rows, shard_number, sizes, write_rows
from kgstore.pipeline.stage import Job
from kgstore.store.sql import parquet
from kgstore.text.terms.abbreviations import abbreviations
from kgstore.text.terms.candidates import Usage, count_usage
from kgstore.text.terms.terminology import English, TermCandidate, Terminology
from kgstore.text.tokens import content_words, normalize


@dataclass(frozen=True)
class FieldSettings:
    # Terms. A spread is a number of texts, in which a text that repeats a phrase counts for more.
    name_spread: float = 3.0
    phrase_spread: float = 5.0  # fewer could be one thread or one customer
    keyness: float = 1.5  # the log of how much commoner than in general English a term's words must be
    association: float = 0.04  # at the weakest joint of a phrase
    fixed_phrase: float = 0.25  # the association from which `large` or `new` is part of a term
    nominal: float = 0.025  # the share of a word's uses that must show it to be a noun
    adjective: float = 0.3  # the share of uses as one from which a word needs more of them: `novel`
    nominal_adjective: float = 0.1
    everyday: float = 1e-5  # the frequency in general English from which an adjective judges, not names
    explained: float = (
        0.02  # the share of texts that must spell out an abbreviation which is not its initials
    )
    most_spellings: int = 500_000
    most_terms: int = 30_000
    # Kinds
    contexts: int = 400  # sentences of each term that are looked at
    compound: float = 0.5  # `the SQuAD dataset`, beside a statement; a third of it without `the`
    # A term's compounds count in full if this share of its neighbours, or this many statements, give the same kind.
    bearing_neighbours: float = 0.25
    bearing_statements: float = 2.0
    known_kind: float = 0.8  # how sure the store's concept for a name is
    doubt: float = 1.0  # the evidence that every term has for no kind
    most_seeds: int = 3000  # terms of a stated kind that the others are compared with
    sure_seed: float = 0.5  # the share of evidence from which such a term counts in full
    ridge: float = 1.0
    kind_share: float = 0.25  # of a term's evidence, which makes a kind its concept
    generality: float = 0.2  # the power of a kind's number of terms, by which it comes later
    neighbour_share: float = 0.38  # the same for a kind that only its neighbours have
    # Meanings. A fit is the cosine of a meaning's own words and the words around the term.
    prior: float = 0.7  # the power of a meaning's prior in general English
    fit: float = 12.0  # log-odds for a fit of one
    agreement: float = 3.0  # for a meaning that has all the kinds that the texts give the term
    other_capitals: float = 2.5  # against a meaning that is written with other capitals
    new_meaning: float = 0.5  # the log-odds of a meaning that the store lacks, when the texts say what it is
    overuse: float = 0.4  # more for each unit of keyness above `usual_keyness`, and less below it
    usual_keyness: float = 4.0
    least_fit: float = 0.2  # of a known meaning that is taken as the field's
    clear: float = 0.6  # the probability from which a known meaning is taken as the field's
    signature_stems: int = 30
    lift: float = 0.5  # log-odds for each unit of the log of how common a meaning's kind is among the terms
    usual_members: float = 0.03  # the share of a concept's nouns that are terms of a field by chance
    member_smoothing: float = 5.0  # nouns
    belonging: float = 3.0  # log-odds for a cosine of one between a meaning's kind and all the field's terms
    action: float = 2.0  # log-odds for something that happens, if the noun is formed like `generation`
    action_prior: float = 0.1  # and often means that
    seldom_plural: float = 0.15  # and if less than this share of its uses are plural
    # A common noun has none of the known meanings if the likeliest has too little support: its fit and its belonging.
    least_support: float = 0.25  # as a share of the median support
    least_topics: int = 40  # different words near it; a fit to fewer is noise
    usual_nouns: int = 150  # the commonest, which that is the median of
    tangible_support: float = 0.25  # more for a tangible thing, since a field borrows the words for those
    overuse_support: float = 0.08  # and more for each unit of its keyness above `borrowed_keyness`
    borrowed_keyness: float = 3.0
    misfit: float = 0.1  # the fit below which a name that is also an ordinary word is not the known one
    # The hierarchy
    stated_share: float = (
        0.45  # of the evidence, from which a kind counts for a common noun that the store knows
    )
    compound_share: float = 0.1  # of a word's spread, from which a phrase that it ends may lend it its kind
    like_spread: float = 20.0  # a rarer word has too few places to compare
    like_nouns: int = 6  # the nouns in a word's places that are asked what it is
    like_share: float = 0.5  # of their vote, which makes a concept its parent
    named_members: int = 4  # the names that a word must be said of, for it to be what they are
    classified: int = 2  # known members that make a noun a classifier, and uses that put a term under it


SETTINGS = FieldSettings()


_USAGE = pa.schema([("written", "string"), *((name, "float64") for name in Usage._fields[1:])])
_PAIRS = pa.schema([("short", "string"), ("long", "string")])


@dataclass
class FieldTerms:
    """`terms` are the field's own. `nouns` adds its everyday nouns, which may be their kinds."""

    all: Terminology
    terms: dict[str, TermCandidate] = field(default_factory=dict)
    nouns: dict[str, TermCandidate] = field(default_factory=dict)
    long_forms: dict[str, Counter[str]] = field(default_factory=dict)  # of each abbreviation, as terms


def texts_of(shard: Path) -> list[str]:
    return [text for kind, text in read_rows(shard, "kind", "text") if kind == "text"]


def _count_shard(shard: Path, out: Path) -> None:
    texts, number = texts_of(shard), shard_number(shard)
    write_rows(out / f"usage-{number}.parquet", _USAGE, count_usage(texts))
    pairs = [pair for text in texts for pair in dict.fromkeys(abbreviations(text))]
    write_rows(out / f"abbreviations-{number}.parquet", _PAIRS, pairs)


def _is_term(all_terms: Terminology, candidate: TermCandidate) -> bool:
    if candidate.is_identifier:
        return candidate.spread >= SETTINGS.name_spread
    if candidate.is_name:
        return candidate.spread >= SETTINGS.name_spread and (
            candidate.cased > 1 or candidate.shape == "coined"
        )
    words = candidate.term.replace(" of ", " ").split()
    # The parts of `fine-tuning` were not counted as words.
    keyness = fmean(all_terms.keyness(word, candidate.uses) for word in words)
    if candidate.spread < SETTINGS.phrase_spread or keyness < SETTINGS.keyness:
        return False
    if len(words) == 1:
        # `gem` hardly ever follows an article, since a name stands between: `the Rack gem`.
        is_only_noun = (
            all_terms.english[candidate.term].noun > 0 and all_terms.english.classes(candidate.term)[0] > 0.95
        )
        is_counted = candidate.plural_share >= SETTINGS.seldom_plural
        if candidate.term.endswith("ing") and candidate.verbal > candidate.nominal and not is_counted:
            return False  # `by using a`
        is_adjective = all_terms.english.classes(candidate.term)[2] > SETTINGS.adjective and not is_counted
        least = SETTINGS.nominal_adjective if is_adjective else SETTINGS.nominal
        return is_only_noun or candidate.nominal >= least * candidate.uses
    association = all_terms.association(candidate)
    opening = normalize(candidate.written.split()[0])
    english = all_terms.english
    judges = english.classes(opening)[2] > 0.5 and english.frequency(opening) > SETTINGS.everyday
    is_loose = (
        judges
        or opening in LOOSE
        or opening.endswith("ed")
        or words[-1] in RELATIONAL
        or " of " in candidate.term
    )
    return association >= (SETTINGS.fixed_phrase if is_loose else SETTINGS.association)


def _add_abbreviations(vocabulary: FieldTerms, pairs: list[tuple[str, str]]) -> None:
    """What a text took the trouble to abbreviate is a term, however rare or oddly worded."""
    found: dict[str, Counter[str]] = {}
    for short, long in pairs:
        one = vocabulary.all.forms.get(normalize(short))
        if one is None or one.spread < SETTINGS.name_spread:
            continue
        full = vocabulary.all.forms.get(normalize(long)) or vocabulary.all.add(
            Usage(long, 1, 1, 0, 1, 1, 0, 0, 0)
        )
        found.setdefault(one.term, Counter())[full.term] += 1
    for short, longs in found.items():
        most = max(longs.values())
        kept = Counter({long: uses for long, uses in longs.items() if uses >= most / 4})
        # One odd wording does not explain a name that many texts use as it is.
        is_spelled = any(short == "".join(word[0] for word in content_words(long)) for long in kept)
        if not is_spelled and most < SETTINGS.explained * vocabulary.all[short].spread:
            continue
        vocabulary.terms.update((term, vocabulary.all[term]) for term in kept)
        if vocabulary.all[short].is_name:  # else it is mostly an ordinary word: `MAP`, `CARE`
            vocabulary.long_forms[short], vocabulary.terms[short] = kept, vocabulary.all[short]


def find_terms(job: Job, sql: duckdb.DuckDBPyConnection, shards: list[Path], english: English) -> FieldTerms:
    job.map("phrases", _count_shard, [(shard, job.scratch) for shard in shards], sizes(shards))
    sums = ", ".join(f"round(sum({name}), 3) AS {name}" for name in Usage._fields[1:])
    rows = sql.execute(
        f"""FROM (SELECT written, {sums} FROM {parquet(job.scratch, "usage-*.parquet")} GROUP BY written)
            QUALIFY sum(uses) OVER (PARTITION BY rtrim(lower(written), 's')) > 1
            ORDER BY spread DESC, written LIMIT {SETTINGS.most_spellings}"""
    ).fetchall()
    everything = Terminology(map(Usage._make, rows), english)
    frequent = (each for each in everything.values() if each.spread >= SETTINGS.name_spread)
    nouns = sorted(filter(everything.is_noun_phrase, frequent), key=lambda each: (-each.spread, each.term))
    fragments = everything.fragments(nouns)
    terms = [each for each in nouns if each.term not in fragments and _is_term(everything, each)]
    del terms[SETTINGS.most_terms :]
    vocabulary = FieldTerms(everything, {each.term: each for each in terms})
    pairs = f"FROM {parquet(job.scratch, 'abbreviations-*.parquet')} ORDER BY ALL"
    _add_abbreviations(vocabulary, sql.execute(pairs).fetchall())
    vocabulary.nouns = vocabulary.terms | {each.term: each for each in nouns if " " not in each.term}
    return vocabulary
