"""The phrases to look for, how the texts use each, and from that P(entity | term)."""

from collections import Counter
from pathlib import Path

import duckdb
import pyarrow as pa

from kgstore.pipeline.identify.entities import ITEM
from kgstore.pipeline.link.dictionary import SETTINGS, save_dictionary
from kgstore.pipeline.shards import read_rows, shard_number, sizes, write_rows
from kgstore.pipeline.stage import Job
from kgstore.pipeline.workings import earlier_working
from kgstore.store.arrays import Folder
from kgstore.store.sql import UNLISTED, parquet
from kgstore.text.matcher import MAX_WORDS
from kgstore.text.sentence import Sentence, sentences

_LONGEST = 3
_MOST_ADOPTED = 1_000_000  # of a network's terms, the most frequent; the rest are too rare to get a context


def list_discovered(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `discovered(term)`: what this build or an earlier one found in the user's documents."""
    sql.execute(
        f"""CREATE TABLE discovered AS
            SELECT term FROM alias SEMI JOIN (FROM entity WHERE kind = 'field') ON id = entity_id
            UNION SELECT term FROM base.kg_phrase WHERE discovered
            UNION SELECT term FROM {job.table("knowledge", "terms")} WHERE discovered"""
    )


def adopt_network_terms(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Look for the terms of imported IsA networks too, so that they get contexts and vectors."""
    sql.execute(
        f"""INSERT INTO discovered
            SELECT term FROM (SELECT unnest([instance, concept]) AS term, count FROM {job.table("networks", "rows-*")})
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) a ON a.word = split_part(term, ' ', 1)
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) z ON z.word = split_part(term, ' ', -1)
            ANTI JOIN alias USING (term) ANTI JOIN discovered USING (term)
            WHERE len(string_split(term, ' ')) <= {_LONGEST} AND regexp_matches(term, '\\pL')
            GROUP BY term ORDER BY sum(count) DESC, term LIMIT {_MOST_ADOPTED}"""
    )


_USAGE = pa.schema([("number", "int32"), ("upper", "bool"), ("documents", "int32")])


def _count_shard(shard: Path, dictionary_path: Path, out: Path) -> None:
    matcher = Folder(dictionary_path).matcher("forms")
    counts: Counter[tuple[int, bool]] = Counter()
    for kind, text in read_rows(shard, "kind", "text"):
        if kind in ("redirect", "disambiguation"):
            continue
        seen = set()
        for sentence in (Sentence(each) for _, each in sentences(text[: SETTINGS.usage_characters])):
            for start, end, number in matcher.longest(sentence.words):
                capitals = sentence.capitals[start or 1 : end]  # a sentence's first capital tells nothing
                is_part = end - start == 1 and sentence.capitals[start] and sentence.is_in_longer_name(start)
                if capitals and not is_part:
                    seen.add((number, any(capitals)))
        counts.update(seen)
    write_rows(out / f"usage-{shard_number(shard)}.parquet", _USAGE, [(*key, n) for key, n in counts.items()])


def count_usage(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `usage(term, lower, upper)` for the terms of the table `candidate`."""
    sql.execute(
        """CREATE TABLE sought AS
           SELECT row_number() OVER (ORDER BY form) - 1 AS number, form
           FROM (SELECT DISTINCT form
                 FROM (SELECT term AS form, term FROM candidate UNION ALL SELECT term, term FROM discovered
                       UNION ALL SELECT form, term FROM plural_form) WHERE in_scope(term))"""
    )
    dictionary = save_dictionary(job.scratch / "sought", sql, "sought").path
    shards = job.files("read", "documents-*.parquet")
    job.map("usage", _count_shard, [(shard, dictionary, job.scratch) for shard in shards], sizes(shards))
    unlisted = earlier_working(job, sql, "usage") or "base.kg_phrase LIMIT 0"
    sql.execute(
        f"""CREATE TABLE usage AS
            SELECT term, sum(lower)::BIGINT AS lower, sum(upper)::BIGINT AS upper FROM (
                -- `apples` counts for `apple`; `Apples` is a name of its own, or nothing.
                SELECT if(u.upper, form, coalesce(plural_form.term, form)) AS term,
                       if(u.upper, 0, documents) AS lower, if(u.upper, documents, 0) AS upper
                FROM {parquet(job.scratch, "usage-*.parquet")} u
                JOIN sought USING (number) LEFT JOIN plural_form USING (form)
                UNION ALL FROM {job.table("knowledge", "usage")}
                UNION ALL SELECT term, lower, upper FROM base.kg_phrase
                UNION ALL (SELECT term, lower, upper FROM {unlisted}))
            GROUP BY term;
            DROP TABLE sought"""
    )


_S = SETTINGS

# Anchors and redirects in the plural count for the singular, where that names the same entity.
_CANDIDATES = f"""
    CREATE TABLE candidate AS
    WITH named AS MATERIALIZED (
        SELECT term, entity_id, unnest(plurals(term)) AS form
        FROM (SELECT DISTINCT term, entity_id FROM alias WHERE source IN ('title', 'lemma') AND NOT is_capital(display))
    ), folded AS (
        SELECT coalesce(one.term, alias.term) AS term, alias.* EXCLUDE (term), one.term IS NOT NULL AS was_plural
        FROM alias LEFT JOIN (SELECT form, entity_id, min(term) AS term FROM named WHERE form <> term GROUP BY ALL) one
            ON one.form = if(alias.source IN ('anchor', 'redirect', 'title'), alias.term, NULL)
                AND one.entity_id = alias.entity_id
    )
    SELECT term, entity_id,
           coalesce(sum(count) FILTER (source = 'anchor'), 0) AS anchors,
           coalesce(sum(count) FILTER (source = 'lemma'), 0) AS lemma,
           coalesce(sum(count) FILTER (source = 'sitelinks'), 0) AS sitelinks,
           bool_or(source = 'title') AS is_title,
           bool_or(source IN ('redirect', 'disambiguation')) AS is_redirect,
           bool_or(source = 'short') AS is_short,
           coalesce(sum(count) FILTER (source = 'field'), 0) AS in_field,
           -- What the user's documents mean by a term counts as the user's word, where they have not given it.
           bool_or(source IN ('record', 'user')) OR (in_field > 0 AND term NOT IN (
               SELECT term FROM alias WHERE source IN ('record', 'user'))) AS is_own,
           -- The user's spelling speaks first, then a dictionary's, then a title's.
           arg_max(display, (NOT was_plural, source IN ('record', 'user'), source = 'field', source = 'lemma',
                             source = 'title', count, display))
               AS display
    FROM folded GROUP BY term, entity_id;

    CREATE OR REPLACE TABLE candidate AS
    SELECT candidate.*, is_capital(display) AND (e.proper OR is_own OR lemma > 0 OR is_capital(display[2:])) AS proper,
           e.words, is_title AND NOT ends_with(e.name, ')') AND e.kind = 'article'
                    AND NOT starts_with(e.key, '{ITEM}') AS is_main,
           NOT (is_title OR is_redirect OR is_short OR is_own OR in_field > 0 OR lemma > 0) AS only_anchor
    FROM candidate JOIN entity e ON e.id = entity_id;

    -- `American` is not short for American Airlines.
    DELETE FROM candidate
    WHERE is_short AND NOT (is_title OR is_redirect OR is_own OR lemma > 0) AND anchors < 3
      AND term IN (SELECT word FROM word WHERE modifier > {_S.modifier_share} * (noun + modifier) AND modifier > 2);

    DELETE FROM candidate
    WHERE only_anchor AND (
        len(string_split(term, ' ')) > {MAX_WORDS} OR length(term) < 2 OR NOT regexp_matches(term, '\\pL')
        OR string_split(term, ' ')[1] IN (FROM function_word) OR string_split(term, ' ')[-1] IN (FROM function_word)
        OR (anchors < 2 AND NOT proper));
"""

# A plural that is a noun in its own right (`blues`, `glasses`) is not folded.
_PLURALS = f"""
    CREATE TABLE plural_form AS
    WITH common AS MATERIALIZED (
        SELECT term, sum(lemma) AS lemma, bool_or(is_main OR is_own) AS has_text
        FROM candidate WHERE (NOT proper OR is_own) AND regexp_matches(term, '[a-z]{{2}}$') GROUP BY term
    )
    SELECT form, arg_max(one.term, (one.lemma, one.term)) AS term
    FROM (SELECT *, unnest(plurals(term)) AS form FROM (
              FROM common UNION ALL SELECT term, 0, false FROM (
                  FROM discovered UNION SELECT term FROM lexicon WHERE share > 0 AND NOT is_capital(display))
              ANTI JOIN common USING (term))) one
    LEFT JOIN common many ON many.term = form
    WHERE form <> one.term AND form NOT IN (FROM function_word)
      AND form NOT IN (SELECT term FROM lexicon WHERE share > 0.5 AND NOT is_capital(display))
      AND NOT coalesce(many.has_text OR many.lemma > {_S.plural_share} * one.lemma, false)
    GROUP BY form
"""

_MEANINGS = f"""
    CREATE TABLE meaning AS
    WITH used AS MATERIALIZED (
        SELECT candidate.*, coalesce(lower, 0) AS lower, coalesce(upper, 0) AS upper,
               sum(anchors) OVER (PARTITION BY term) AS all_anchors,
               bool_or(lemma > 0 AND NOT proper) OVER (PARTITION BY term) AS is_noun
        FROM candidate LEFT JOIN usage USING (term)
    ), kept AS MATERIALIZED (
        FROM used WHERE NOT only_anchor OR (
            anchors >= {_S.anchor_share} * all_anchors
            AND anchors >= {_S.link_probability} * if(proper, upper, lower) / 2)
            -- Few uses of a common noun are ever links, so what counts is how editors linked those few.
            OR (is_noun AND NOT proper AND anchors >= greatest({_S.noun_anchors}, {_S.noun_anchor_share} * all_anchors))
    ), fame AS (
        -- Links to an entity, uses of the names that it alone has, and the length of its text.
        SELECT entity_id, 1 + sum(anchors) + sum(alone) + max(words) / 50 AS fame FROM (
            SELECT *, if(count(*) OVER (PARTITION BY term) = 1 AND NOT is_short, if(proper, upper, lower), 0) AS alone
            FROM kept)
        GROUP BY entity_id
    ), counted AS (
        SELECT kept.*, sitelinks > 0 AND anchors + lemma = 0 AND NOT (is_own OR is_main) AS only_item,
               pow(greatest(anchors, sitelinks), {_S.anchor_power}) + {_S.lemma} * lemma + is_own::INT + in_field
               + sqrt(fame) * CASE
                   WHEN is_main THEN {_S.main_title} WHEN is_title OR is_redirect THEN 1
                   WHEN is_short OR lemma > 1 THEN {_S.short_form} ELSE 0 END AS weight
        FROM kept JOIN fame USING (entity_id)
    ), weighed AS (
        -- Wikidata has a band, a film and a village for most everyday words, and sitelinks say nothing of a word's use.
        SELECT * REPLACE (weight * if(only_item AND is_noun, least(1,
                   {_S.items_beside_noun} * max(weight) FILTER (lemma > 0) OVER same
                   / sum(weight) FILTER (only_item) OVER same), 1) AS weight)
        FROM counted WHERE in_scope(term) WINDOW same AS (PARTITION BY term)
    ), shared AS (
        -- Editors link names far more readily than common nouns, so the texts decide between the two cases,
        -- though not so far that a few obscure names get all the capitals of names that the store lacks.
        SELECT *, weight / sum(weight) OVER (PARTITION BY term, is_own, proper) AS within,
               sum(weight * proper::INT) OVER same / sum(weight) OVER same AS proper_weight,
               bool_or(proper) OVER same AND bool_or(NOT proper) OVER same AS mixed_case,
               bool_or(is_own) OVER (PARTITION BY term) AND bool_or(NOT is_own) OVER (PARTITION BY term) AS contested
        FROM weighed WINDOW same AS (PARTITION BY term, is_own)
    ), cased AS (
        SELECT *, least(greatest(least((upper + 5 * proper_weight) / (upper + lower + 5), 3 * proper_weight),
                                 {_S.case_floor}),
                        1 - {_S.case_floor})
                  AS proper_share
        FROM shared
    )
    SELECT term, entity_id, proper, display, is_own, is_own AND in_field > 0 AND (proper OR kind = 'field') AS is_field,
           is_short AND NOT (is_title OR is_redirect OR is_own OR anchors > 1) AND contains(e.name, ' ') AS is_short,
           is_title OR is_own AS is_named,
           greatest(round(within * if(mixed_case, if(proper, proper_share, 1 - proper_share), 1)
                    * if(contested, if(is_own, {_S.own_share}, 1 - {_S.own_share}), 1), 8), 1e-8) AS prior
    FROM cased JOIN (SELECT id, name, kind FROM entity) e ON e.id = entity_id
"""


# The lexicon's shares are the priors of its senses, and a term's other meanings divide what is left.
_FROM_THE_LEXICON = f"""
    CREATE OR REPLACE TABLE meaning AS
    WITH listed AS MATERIALIZED (
        SELECT term, entity_id, sum(share) AS share, arg_max(display, (share, display)) AS written
        FROM lexicon WHERE share > 0 GROUP BY ALL
    ), shared AS (
        SELECT meaning.*, written, rest IS NOT NULL AND NOT is_own AS is_listed,
               coalesce(share, rest * prior / sum(prior) OVER (PARTITION BY term, is_own, share IS NULL)) AS share
        FROM meaning LEFT JOIN listed USING (term, entity_id)
        LEFT JOIN (SELECT term, greatest(1 - sum(share), {UNLISTED}) AS rest FROM listed GROUP BY term) USING (term)
    )
    SELECT * EXCLUDE (share, written) REPLACE (
        if(is_listed, greatest(round(share * sum(prior) OVER same / sum(share) OVER same, 8), 1e-8), prior) AS prior,
        if(is_listed, coalesce(is_capital(written), proper), proper) AS proper,
        if(is_listed, coalesce(written, display), display) AS display, is_short AND written IS NULL AS is_short)
    FROM shared WINDOW same AS (PARTITION BY term, is_own)
"""


def gather_candidates(sql: duckdb.DuckDBPyConnection) -> None:
    """Make the tables `candidate` and `plural_form` from `alias`, `entity` and `discovered`."""
    sql.execute(_CANDIDATES)
    sql.execute(_PLURALS)


def weigh_meanings(sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `meaning` from `candidate`, `usage` and `lexicon`."""
    sql.execute(_MEANINGS)
    sql.execute(f"DROP TABLE candidate; {_FROM_THE_LEXICON}")


def final_meanings(citations: str) -> str:
    """SQL for the meanings of each term, once the texts are linked.

    Before linking, a name's fame had to be guessed from links and the length of its text. Now the number of
    documents that refer to each is known, and the names' share of a term is divided again by the geometric
    mean of the two.
    """
    return f"""
        WITH weighed AS (
            SELECT meaning.*, if(proper AND NOT is_own AND NOT is_listed, sqrt(prior * (1 + coalesce(texts, 0))),
                   prior) AS weight
            FROM meaning LEFT JOIN {citations} USING (entity_id)
        )
        SELECT term, entity_id, w.proper, coalesce(count, 0) + coalesce(old.mentions, 0) AS mentions,
               greatest(round(sum(w.prior) OVER same * weight / sum(weight) OVER same, 8), 1e-8) AS prior
        FROM weighed w LEFT JOIN mentioned USING (term, entity_id) LEFT JOIN base.kg_meaning old USING (term, entity_id)
        WINDOW same AS (PARTITION BY term, w.proper, is_own)"""
