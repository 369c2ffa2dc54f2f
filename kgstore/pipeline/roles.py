"""The `roles` stage: parse a sample of the sentences, and note each mention's verb phrases and preposition.

It knows nothing of senses, so a change to the taxonomy parses nothing again.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore import resources
from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.linked import meanings
from kgstore.pipeline.shards import write_rows
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.syntax import Parse, Parser
from kgstore.syntax.roles import relations, verbs
from kgstore.text.tokens import fold


@dataclass(frozen=True)
class RoleSettings:
    share: float = 0.085  # of the words: parsing them costs as much as the rest of co-occurrence
    at_least: int = 60_000  # words, which take seconds, so a small corpus is parsed whole
    # Shorter ones are headings. Longer ones cost more for each verb, and are parsed worse.
    shortest: int = 3
    longest: int = 28
    enough: int = 150  # a meaning that is mentioned more often than this has more examples than it needs
    # Next to a common noun, a name with one meaning teaches little: its concept's verbs will do for it.
    plain_name: float = 0.15
    ambiguous_below: float = 0.9  # the prior of a term's first meaning
    enough_verbs: int = 2000  # a verb has far more kinds of argument than a noun has verbs
    verb_share: float = 0.35  # of a stem's tagged uses, above which a word is likely to be a verb
    without_verb: int = 60  # what its prepositions are worth, beside 1000 for a rare verb
    focus: float = 1.5  # at 1 a chance is in proportion to the worth; above, the best are favoured more


SETTINGS = RoleSettings()
OWN_ENTITY = -1  # in place of a mention's start: a pronoun, which in an article is mostly about its subject
_PRONOUNS = frozenset({"he", "she", "it", "him"})
_ROLES = pa.schema(
    {"shard": pa.int32(), "row": pa.int32(), "start": pa.int32(), "role": pa.string(), "phrase": pa.string()}
)
_VERBS = pa.schema({"form": pa.string(), "verb": pa.string(), "count": pa.int64()})


def sentences(job: Job) -> str:
    """SQL for the sentences of `link`, with the `shard` and `row` by which this stage refers to them."""
    return f"""(SELECT file_index::INTEGER AS shard, file_row_number::INTEGER AS row, *
                FROM {job.table("link", "sentences-*")})"""


def _needs(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """How much each sentence's mentions, and its likely verbs, still need an example: 1000 each at most."""
    s = SETTINGS
    add_text_functions(sql)
    sql.execute(
        f"""CREATE MACRO need(seen, enough) AS round(1000 * least(1, (enough / seen) ** 0.6))::INTEGER;
            CREATE TABLE mention AS
                SELECT shard, row, m.term, coalesce(m.entity_id, -1) AS entity_id
                FROM (SELECT shard, row, unnest(mentions) AS m FROM eligible);
            CREATE TABLE nouns AS
                WITH plain AS (
                    SELECT term FROM {meanings(job)} GROUP BY term
                    HAVING bool_and(proper) AND max(prior) >= {s.ambiguous_below}),
                meaning AS (
                    SELECT term, entity_id,
                           need(count(*), {s.enough}) * if(term IN (FROM plain), {s.plain_name}, 1) AS need
                    FROM mention GROUP BY term, entity_id)
                SELECT shard, row, sum(need) AS nouns FROM mention JOIN meaning USING (term, entity_id) GROUP BY ALL;
            CREATE TABLE verbs AS
                WITH stem AS (
                    SELECT stem, sum(verb) AS verb, sum(noun + verb + modifier) AS tagged, sum(lower) + 1 AS seen
                    FROM {job.table("identify", "kg_word")} GROUP BY stem),
                verb AS (
                    -- A common word that WordNet lacks is mostly an irregular past.
                    SELECT word, need(seen, {s.enough_verbs}) AS need
                    FROM {job.table("identify", "kg_word")} JOIN stem USING (stem)
                    WHERE word NOT IN (FROM function_word) AND lower > upper
                      AND (stem.verb > {s.verb_share} * tagged OR word LIKE '%ed' OR (tagged = 0 AND lower > 50)))
                SELECT shard, row, least(sum(need), 1500) AS verbs
                FROM (SELECT shard, row, unnest(string_split(text, ' ')) AS word FROM eligible) JOIN verb USING (word)
                GROUP BY ALL"""
    )


def _choose(job: Job) -> dict[int, list[int]]:
    """Priority sampling: a sentence's chance follows what it may teach for each word that is parsed."""
    s = SETTINGS
    with job.sql() as sql:
        sql.execute(
            f"""CREATE VIEW sentence AS
                    SELECT *, len(string_split(text, ' ')) AS words FROM {sentences(job)} WHERE kind <> 'record';
                CREATE VIEW eligible AS
                    FROM sentence WHERE words BETWEEN {s.shortest} AND {s.longest}
                                    AND (kind <> 'article' OR right(text, 1) IN ('.', '!', '?', '"', '”'))"""
        )
        _needs(job, sql)
        # Glosses teach few verbs. Where a knowledge table brings more, they do not add to the sample's size.
        sized = f"kind <> 'synset' OR NOT EXISTS (FROM {job.table('knowledge', 'verbs')})"
        chosen = sql.execute(
            f"""WITH drawn AS (
                    SELECT shard, row, words, md5_number_lower(text) AS lot,
                           nouns * ({s.without_verb} + coalesce(verbs, 0)) / words AS worth
                    FROM eligible JOIN nouns USING (shard, row) LEFT JOIN verbs USING (shard, row)),
                spent AS (
                    SELECT shard, row, sum(words) OVER (ORDER BY lot / worth ** {s.focus}, lot) AS spent FROM drawn)
                SELECT shard, list(row ORDER BY row) FROM spent
                WHERE spent <= (SELECT greatest({s.at_least}, {s.share} * sum(words)) FROM sentence WHERE {sized})
                GROUP BY shard"""
        )
        return dict(chosen.fetchall())


def mention_roles(parse: Parse, mentions: Sequence[Mapping[str, Any]]) -> Iterator[tuple[int, str, str]]:
    """The start of each mention that heads an argument, with its role and phrase."""
    starts = {token: m["start"] for m in mentions for token in parse.tokens(m["start"], m["end"])}
    for token, role, phrase in dict.fromkeys(relations(parse)):
        if token in starts:
            yield starts[token], role, fold(phrase)
        elif parse.lower[token] in _PRONOUNS and role != "pp":
            yield OWN_ENTITY, role, fold(phrase)


def _parse_shard(source: Path | None, shard: int, rows: list[int], model: Path | None, out: Path) -> int:
    roles: list[tuple[Any, ...]] = []
    forms: Counter[tuple[str, str]] = Counter()
    words = 0
    if source and model:
        table = pq.ParquetFile(source).read(["text", "mentions"], use_threads=False).take(rows)
        parses = Parser(model).parse(table["text"].to_pylist())
        for row, parse, mentions in zip(rows, parses, table["mentions"].to_pylist(), strict=True):
            roles += [(shard, row, *found) for found in mention_roles(parse, mentions)]
            forms.update((fold(parse.words[verb]), fold(parse.lemmas[verb])) for verb in verbs(parse))
            words += parse.text.count(" ") + 1
    write_rows(out / f"roles-{shard:06}.parquet", _ROLES, roles)
    write_rows(out / f"verbs-{shard:06}.parquet", _VERBS, [(*pair, n) for pair, n in forms.items()])
    return words


def run(job: Job) -> Counts:
    chosen, shards = _choose(job), job.files("link", "sentences-*.parquet")
    model = Path(resources.spacy_pipeline(job.options.spacy_model)) if chosen else None
    tasks = [(shards[shard], shard, chosen[shard], model, job.out) for shard in sorted(chosen)]
    words = job.map("parse", _parse_shard, tasks or [(None, 0, [], None, job.out)])
    with job.sql() as sql:
        job.write(
            sql,
            "kg_verb_form",
            f"""SELECT form, verb, sum(count)::BIGINT AS count
                FROM (FROM {job.table("roles", "verbs-*")} UNION ALL BY NAME FROM {job.table("knowledge", "verbs")}
                      UNION ALL BY NAME FROM base.kg_verb_form)
                GROUP BY ALL""",
        )
    return {"sentences parsed": sum(map(len, chosen.values())), "words parsed": sum(words)}


STAGE = Stage("roles", run, ("knowledge", "identify", "link"), SETTINGS, lambda options: options.spacy_model)
