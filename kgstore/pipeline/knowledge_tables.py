"""The `knowledge` stage: knowledge tables and curated tables are checked and unpacked for the later stages."""

from pathlib import Path

import duckdb

from kgstore.errors import InputError
from kgstore.io.streams import Source
from kgstore.pipeline import curated
from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.read import SOURCES
from kgstore.pipeline.shards import write_rows
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.work import digest, key_of
from kgstore.sources import documents
from kgstore.sources.knowledge_table import COLUMNS, ENTITY_KINDS, TERM_KINDS, read_knowledge

_ROLES = ("np", "subject", "object", "pp")
_KINDS = (*ENTITY_KINDS, *TERM_KINDS, "word", "verb", "pair", *_ROLES)
_NUMBERS = "[count, lower, upper, words, texts, links]"
_FAULTS = {
    "has no key": "coalesce(trim(key), '') = ''",
    f"is of none of the kinds {', '.join(_KINDS)}": f"kind IS NULL OR kind NOT IN {_KINDS}",
    "has a count that is negative or missing": f"""
        list_min({_NUMBERS} || flatten([[n.links, n.mentions, n.lower, n.upper] FOR n IN names])) < 0
        OR (kind NOT IN {(*ENTITY_KINDS, *TERM_KINDS)} AND NOT coalesce(count, 0) > 0)
        OR list_bool_or([NOT coalesce(c.count > 0 AND c.count < 1e12, false) FOR c IN concepts]
                        || [NOT coalesce(w.count > 0, false) FOR w IN telling_words]
                        || [NOT coalesce(c.count > 0, false) FOR c IN contexts])""",
    "has a concept, word or context that is not filled in": f"""
        list_bool_or([(c.concept || c.source || c.pattern) IS NULL FOR c IN concepts]
                     || [w.word IS NULL FOR w IN telling_words]
                     || [c.phrase IS NULL OR coalesce(c.role, '') NOT IN {_ROLES} FOR c IN contexts])""",
}

# `subject` is an entity's kind and key, which `identify` turns into its id. It is NULL for a term.
_VIEWS = f"""
    CREATE VIEW subject AS
    SELECT * REPLACE (coalesce(name, key) AS name), if(kind IN {ENTITY_KINDS}, kind || ' ' || key, NULL) AS subject
    FROM row WHERE kind IN {(*ENTITY_KINDS, *TERM_KINDS)};

    CREATE TABLE name AS
    SELECT subject, normalized(display) AS term, display, coalesce(n.source, 'redirect') AS source,
           coalesce(n.links, 0) AS links, coalesce(n.mentions, 0) AS mentions, n.lower, n.upper
    FROM (SELECT *, coalesce(n.name, if(proper, title, lower(title))) AS display
          FROM (SELECT subject, proper, bare_title(name) AS title, unnest(names) AS n FROM subject
                WHERE subject IS NOT NULL));

    CREATE TABLE term AS
    SELECT normalized(key) AS term, name AS display, kind = 'jargon' AS discovered, count, lower, upper
    FROM subject WHERE subject IS NULL;
    DELETE FROM term WHERE term = '';

    CREATE TABLE concept AS
    WITH stated AS MATERIALIZED (
        SELECT subject, key, unnest(concepts) AS c, generate_subscripts(concepts, 1) AS position FROM subject)
    SELECT subject, if(subject IS NULL, normalized(stated.key), c.name) AS instance, concept, display,
           c.entity AS concept_key,
           c.source, c.pattern, coalesce(c.trusted, false) AS trusted, c.count::DOUBLE AS count,
           -- In place of the sentence, which would tell the order of its concepts.
           example, position
    FROM stated LEFT JOIN (
        SELECT subject AS about, key, c.pattern, string_agg(c.concept, ', ' ORDER BY position) AS example FROM stated
        WHERE c.pattern IN ('definition', 'description') GROUP BY ALL) listed
        ON about IS NOT DISTINCT FROM subject AND listed.key = stated.key AND listed.pattern = c.pattern
    JOIN (SELECT display, normalized(display) AS concept FROM (SELECT DISTINCT c.concept AS display FROM stated))
        ON display = c.concept;

    CREATE TABLE distinctive AS
    WITH told AS MATERIALIZED (
        SELECT subject, unnest(telling_words, recursive := true), generate_subscripts(telling_words, 1) AS position
        FROM subject WHERE subject IS NOT NULL
    ), every AS MATERIALIZED (
        FROM told UNION ALL
        -- A text repeats its subject's name as often as any word.
        SELECT subject, unnest(string_split(normalized(bare_title(name)), ' ')), most.count, 0
        FROM subject JOIN (SELECT subject, max(count) AS count FROM told GROUP BY ALL) most USING (subject)
    )
    SELECT subject, stem, arg_min(word, (position, word)) AS word, max(count) AS count, min(position) AS position
    FROM every JOIN (SELECT word, stemmed(word) AS stem FROM (SELECT word FROM every EXCEPT FROM function_word)
                     WHERE length(word) > 1 AND regexp_matches(word, '\\pL')) USING (word)
    GROUP BY subject, stem;

    CREATE TABLE context AS
    SELECT subject, if(subject IS NULL, normalized(key), NULL) AS term, c.role, c.phrase, c.count
    FROM (SELECT subject, key, unnest(contexts) AS c FROM subject)
"""
_OUTPUTS = {
    "entities": """SELECT subject, kind, key, name, synset, external_id, coalesce(proper, false) AS proper,
                          coalesce(words, 0) AS words, coalesce(texts, 0) AS texts, coalesce(links, 0) AS links
                   FROM subject WHERE subject IS NOT NULL""",
    "names": "FROM name",
    "terms": "FROM term",
    "usage": """SELECT term, max(lower) AS lower, max(upper) AS upper
                FROM (SELECT term, lower, upper FROM name UNION ALL SELECT term, lower, upper FROM term)
                GROUP BY term HAVING max(lower + upper) > 0""",
    "concepts": "FROM concept",
    "distinctive": "FROM distinctive",
    "contexts": "FROM context",
    "background": f"""SELECT role, phrase, max(count) AS count FROM (
                          SELECT kind AS role, key AS phrase, sum(count) AS count FROM row
                          WHERE kind IN {_ROLES} GROUP BY ALL
                          UNION ALL SELECT role, phrase, sum(count) FROM context GROUP BY ALL) GROUP BY ALL""",
    # The words of a name are words of the store, however seldom the texts had them.
    "words": """SELECT word, stemmed(word) AS stem, count, lower, upper FROM (
                    SELECT key AS word, count, coalesce(lower, 0) AS lower, coalesce(upper, 0) AS upper
                    FROM row WHERE kind = 'word'
                    UNION ALL
                    SELECT word, sum(greatest(mentions, 1)), sum(greatest(mentions, 1) * (NOT capital)::INTEGER),
                           sum(greatest(mentions, 1) * capital::INTEGER)
                    FROM (SELECT unnest(string_split(term, ' ')) AS word, mentions, is_capital(display) AS capital
                          FROM name WHERE source <> 'lemma')
                    WHERE word <> '' AND word NOT IN (SELECT key FROM row WHERE kind = 'word') GROUP BY word)""",
    "verbs": "SELECT key AS form, coalesce(name, key) AS verb, count FROM row WHERE kind = 'verb'",
    "pairs": """SELECT key AS phrase, count, least(coalesce(upper, 0), count) AS capitalised
                FROM row WHERE kind = 'pair'""",
}


def known(job: Job, name: str) -> str:
    """SQL for an output of this stage with `entity_id` in place of `subject`, for the stages after `identify`."""
    return f"""(SELECT * EXCLUDE (subject)
                FROM {job.table("knowledge", name)} t LEFT JOIN {job.table("identify", "known")} k USING (subject)
                WHERE subject IS NULL OR entity_id IS NOT NULL)"""


def _load(job: Job, sql: duckdb.DuckDBPyConnection, path: Path) -> tuple[int, int, str | None]:
    """Add a file to the table `row`, and give the number of its sound rows and of its others, and its licence."""
    rows, licence = read_knowledge(Source.of(path))
    sql.register("file", rows)
    try:
        sql.execute("CREATE OR REPLACE TABLE given AS FROM row LIMIT 0; INSERT INTO given BY NAME FROM file")
    except (duckdb.BinderException, duckdb.ConversionException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is not a sound knowledge table ({cause}). Export it again.") from error
    skipped = 0
    for cause, test in _FAULTS.items():
        count, key = sql.execute(f"SELECT count(*), min(key) FROM given WHERE {test}").fetchall()[0]
        if count:
            message = f"{path}: the row for {key!r} {cause}" + (
                f", and so do {count - 1:,} more" * (count > 1)
            )
            if job.options.strict:
                raise InputError(f"{message}. Mend it, or build without --strict.")
            job.warn(f"Skipped: {message}")
            sql.execute(f"DELETE FROM given WHERE {test}")
            skipped += count
    return sql.execute("INSERT INTO row FROM given").fetchall()[0][0], skipped, licence


def _files(options: BuildOptions, format: str) -> list[Path]:
    parts = (part for path in options.sources for part in documents.plan(path))
    return [part.files[0] for part in parts if part.format == format]


def _parameters(options: BuildOptions) -> object:
    return _files(options, "knowledge"), _files(options, "curated"), options.strict


def run(job: Job) -> Counts:
    with job.sql() as sql:
        add_text_functions(sql)
        sql.execute(f"CREATE TABLE row ({', '.join(f'{name} {kind}' for name, kind in COLUMNS.items())})")
        seen = {key for (key,) in sql.execute("SELECT digest FROM base.kg_source").fetchall()}
        # The key is the one that `read` gives a source, so that kg_source lists the file once.
        files, tables = (
            {key: path for path in _files(job.options, format) if (key := key_of([digest(path)])) not in seen}
            for format in ("knowledge", "curated")
        )
        sources = [(key, path.name, "knowledge", *_load(job, sql, path)) for key, path in files.items()]
        sources += [
            (key, path.name, "curated", *counts, None)
            for (key, path), counts in zip(
                tables.items(), curated.load(job, sql, tables.values()), strict=True
            )
        ]
        write_rows(job.out / "sources.parquet", SOURCES, sources)
        sql.execute(_VIEWS)
        for name, query in _OUTPUTS.items():
            job.write(sql, name, query)
    return {"rows": sum(source[3] for source in sources), "skipped": sum(source[4] for source in sources)}


STAGE = Stage("knowledge", run, parameters=_parameters)
