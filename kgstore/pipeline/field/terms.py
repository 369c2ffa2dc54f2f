"""Which phrases of the user's documents are the field's terms."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import duckdb
import pyarrow as pa

from kgstore.pipeline.field.settings import SETTINGS
from kgstore.pipeline.isa.words import LOOSE, RELATIONAL
from kgstore.pipeline.shards import read_rows, shard_number, sizes, write_rows
from kgstore.pipeline.stage import Job
from kgstore.store.quoting import parquet
from kgstore.text.terms.abbreviations import abbreviations
from kgstore.text.terms.candidates import Usage, count_usage
from kgstore.text.terms.terminology import English, TermCandidate, Terminology
from kgstore.text.tokens import content_words, normalize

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
    if candidate.is_name:
        return candidate.spread >= SETTINGS.name_spread and (
            candidate.cased > 1 or candidate.shape == "coined"
        )
    words = candidate.term.replace(" of ", " ").split()
    if candidate.spread < SETTINGS.phrase_spread or fmean(map(all_terms.keyness, words)) < SETTINGS.keyness:
        return False
    if len(words) == 1:
        return candidate.nominal >= SETTINGS.nominal * candidate.uses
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
