"""The `identify` stage: entities with their keys, their aliases, and the words of the corpus."""

from dataclasses import dataclass

import duckdb

from kgstore.pipeline import curated
from kgstore.pipeline.field.learning import learn_field
from kgstore.pipeline.field.vocabulary import SETTINGS as FIELD_SETTINGS, FieldSettings
from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.identify import synsets
from kgstore.pipeline.identify.entities import Identities
from kgstore.pipeline.isa.extraction import parser_named
from kgstore.pipeline.shards import shard_number
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.sources.vectors import read_vectors

_EVIDENCE = """
    CREATE TABLE evidence AS
    WITH found AS (
        -- A title's first letter is a capital whatever the word, so a common noun's is lowered.
        SELECT entity_id, 'title' AS source, 1.0::DOUBLE AS count,
               CASE WHEN proper THEN bare_title(title) ELSE lower(title[1]) || bare_title(title)[2:] END AS display
        FROM (SELECT DISTINCT entity_id, title FROM document JOIN owner USING (doc) WHERE kind = 'article'
              UNION SELECT id, key FROM entity WHERE kind = 'target'
                  AND id NOT IN (SELECT id FROM base.kg_entity UNION SELECT entity_id FROM known))
        JOIN entity ON id = entity_id
        UNION ALL BY NAME
        SELECT entity_id, 'redirect' AS source, 1 AS count,
               CASE WHEN proper OR is_capital(bare_title(title)[2:]) THEN bare_title(title)
                    ELSE lower(bare_title(title)) END AS display
        FROM (SELECT title FROM document WHERE kind = 'redirect')
        JOIN target USING (title) JOIN entity ON id = entity_id
        UNION ALL BY NAME
        SELECT entity_id, 'anchor' AS source, count, text AS display FROM anchor JOIN target ON target = title
        UNION ALL BY NAME
        -- A disambiguation page also links to what merely describes a meaning; those do not bear its name.
        SELECT entity_id, 'disambiguation' AS source, 1 AS count,
               CASE WHEN proper THEN page ELSE lower(page) END AS display
        FROM (SELECT DISTINCT page, link.target AS title FROM (
                  SELECT bare_title(title) AS page, unnest(links) AS link FROM document WHERE kind = 'disambiguation'))
        JOIN target USING (title) JOIN entity ON id = entity_id
        WHERE contains(lower(title), lower(page)) OR regexp_replace(title, '[^A-Z]', '', 'g') = page
        UNION ALL BY NAME
        SELECT entity_id, 'short' AS source, 1 AS count, unnest(short) AS display FROM document JOIN owner USING (doc)
        UNION ALL BY NAME
        SELECT entity_id, if(kind = 'record', 'record', 'lemma') AS source, uses + 1 / rank AS count, name AS display
        FROM name WHERE kind = 'record' OR pos = 'n'
        UNION ALL BY NAME
        SELECT entity_id, if(rank = 1, 'title', 'redirect') AS source, 1 AS count, name AS display
        FROM name WHERE kind = 'item'
        UNION ALL BY NAME
        SELECT entity_id, 'sitelinks' AS source, max(uses + 1 / rank) AS count, min(name) AS display
        FROM name WHERE kind = 'item' OR (kind = 'record' AND uses > 0) GROUP BY entity_id, term
    )
    SELECT normalized(display) AS term, entity_id, source, display, count FROM found
    UNION ALL BY NAME
    SELECT term, entity_id, source, display, 1 AS count FROM known_name JOIN known USING (subject)
    WHERE source NOT IN ('anchor', 'lemma')
    UNION ALL BY NAME
    SELECT term, entity_id, 'anchor' AS source, display, links AS count FROM known_name JOIN known USING (subject)
    WHERE links > 0
    UNION ALL BY NAME
    -- The user's rules are applied afresh in every build, and a record that comes again brings all its names.
    FROM base.kg_alias
    WHERE source <> 'user' AND NOT (source = 'record' AND entity_id IN (SELECT entity_id FROM owner))
      AND NOT (source = 'sitelinks' AND entity_id IN (SELECT entity_id FROM name))
"""

# A title that is one word and a number lends the word its meaning, if the word has none: `COVID` for COVID-19.
_UNNUMBERED = """
    INSERT INTO evidence BY NAME
    SELECT word AS term, entity_id, 'short' AS source, 1 AS count, regexp_extract(display, '^\\pL+') AS display
    FROM (SELECT *, regexp_extract(term, '^([a-z]{4,}) \\d+$', 1) AS word FROM evidence WHERE source = 'title')
    JOIN entity ON id = entity_id
    WHERE word <> '' AND kind = 'article' AND word NOT IN (SELECT term FROM evidence UNION SELECT term FROM name)
      AND word IN (SELECT word FROM word WHERE upper > lower)
    QUALIFY row_number() OVER (PARTITION BY word ORDER BY words DESC, entity_id) = 1
"""

# A rule's target is a key, or else a name; a name means the user's own record if one has it.
_RULED = """
    CREATE TABLE ruled AS
    WITH by_key AS (
        SELECT r.*, k.entity_id FROM rule r JOIN entity_key k ON k.key = r.target_key
    ), by_name AS (
        SELECT r.*, e.entity_id
        FROM rule r JOIN evidence e ON e.term = r.target ANTI JOIN by_key b ON b.target_key = r.target_key
        QUALIFY r.action = 'block' OR row_number() OVER (
            PARTITION BY r.term, r.target, r.action
            ORDER BY e.source = 'record' DESC, e.source = 'field' DESC, e.source IN ('title', 'lemma') DESC,
                     e.count DESC, e.entity_id) = 1
    )
    SELECT DISTINCT * FROM (FROM by_key UNION ALL FROM by_name)
"""

_ALIASES = """
    SELECT term, entity_id, source, arg_max(display, (count, display)) AS display, round(sum(count), 6) AS count
    FROM (
        SELECT term, entity_id, source, display, sum(count) AS count
        FROM evidence ANTI JOIN (FROM ruled WHERE action = 'block') USING (term, entity_id) GROUP BY ALL
        UNION ALL
        SELECT term, entity_id, 'user', typed, 1 FROM ruled WHERE action = 'add')
    WHERE term <> ''
    GROUP BY term, entity_id, source
"""


def gather_aliases(sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `evidence`."""
    sql.execute(_EVIDENCE)
    sql.execute(_UNNUMBERED)


def write_aliases(job: Job, sql: duckdb.DuckDBPyConnection) -> int:
    sql.execute(f"CREATE VIEW rule AS FROM {job.table('corrections', 'rules')} WHERE kind = 'alias'")
    sql.execute(_RULED)
    # An alias may also name a term that no entity has; the `terms` stage makes it a form of that term.
    job.write(sql, "term_aliases", "FROM rule ANTI JOIN ruled USING (term, target) WHERE action = 'add'")
    return job.write_changes(sql, "kg_alias", _ALIASES, "term")


@dataclass(frozen=True)
class IdentifySettings:
    signature_stems: int = 30  # enough to meet a paragraph on the subject, few enough to miss other ones
    signature_documents: int = 5  # a rarer stem is seldom there to be met
    lexicon_uses: float = 3.0  # the tagged uses that a row of the lexicon is worth at least
    field: FieldSettings = FIELD_SETTINGS
    merging: synsets.SynsetSettings = synsets.SETTINGS


SETTINGS = IdentifySettings()


def _prepare(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    add_text_functions(sql)
    sql.execute(
        f"""
        CREATE VIEW document AS
        SELECT * REPLACE (if(kind = 'item' AND trusted, 'record', kind) AS kind)
        FROM {job.table("read", "documents-*")} LEFT JOIN {job.table("count", "profiles-*")} p USING (doc);

        CREATE VIEW known_entity AS FROM {job.table("knowledge", "entities")};
        CREATE VIEW known_name AS FROM {job.table("knowledge", "names")};
        CREATE VIEW distinctive AS FROM {job.table("knowledge", "distinctive")};

        CREATE TABLE anchor AS
        SELECT target, text, count(*) AS count FROM {job.table("count", "anchors-*")} GROUP BY ALL;

        CREATE TABLE word AS FROM {job.table("count", "vocabulary")};

        CREATE TABLE stem AS
        SELECT stem, sum(documents) AS documents, ln(1 + total / sum(documents)) AS idf
        FROM (SELECT stem, count(*) AS documents FROM {job.table("count", "stems-*")} GROUP BY stem
              UNION ALL SELECT stem, count(*) FROM distinctive GROUP BY stem
              UNION ALL SELECT stem, documents FROM base.kg_stem),
             (SELECT (SELECT count(words) FROM document) + (SELECT count(DISTINCT subject) FROM distinctive)
                     + (SELECT count(*) FROM base.kg_entity WHERE words > 0) AS total)
        GROUP BY stem, total;
        """
    )


def _sign_entities(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute("CREATE TABLE signed (doc BIGINT, signature VARCHAR)")
    shards = job.files("count", "stems-*.parquet")
    for shard in shards:  # one at a time, since lists of the best few do not spill to disk
        sql.execute(
            f"""INSERT INTO signed
                SELECT doc, array_to_string(
                    max_by(stem, printf('%09.4f', (1 + ln(count)) * idf) || stem, {SETTINGS.signature_stems}), ' ')
                FROM {job.table("count", "stems-" + shard_number(shard))} JOIN stem USING (stem)
                WHERE documents >= {SETTINGS.signature_documents} GROUP BY doc"""
        )
    sql.execute(
        f"""CREATE OR REPLACE TABLE entity AS SELECT entity.*,
                  if(kind = 'text', NULL, coalesce(old.signature, told.signature, new.signature)) AS signature
           FROM entity
           LEFT JOIN (SELECT entity_id AS id, array_to_string(
                          list(stem ORDER BY position, stem)[:{SETTINGS.signature_stems}], ' ') AS signature
                      FROM distinctive JOIN known USING (subject) GROUP BY entity_id) told USING (id)
           LEFT JOIN (SELECT id, signature FROM base.kg_entity) old USING (id)
           LEFT JOIN (SELECT entity_id AS id, signature FROM signed JOIN owner USING (doc) JOIN document USING (doc)
                      QUALIFY row_number() OVER (PARTITION BY entity_id ORDER BY words DESC, doc) = 1) new
           USING (id)""",
    )


def _write_structure(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute(
        """CREATE TABLE name AS
           SELECT entity_id, n.text AS name, normalized(n.text) AS term, n.uses, n.rank, position, kind, pos FROM (
               SELECT entity_id, kind, pos, unnest(names) AS n, generate_subscripts(names, 1) - 1 AS position
               FROM document JOIN owner USING (doc))"""
    )
    outputs = {
        "owners": "FROM owner",
        "known": "FROM known",
        "targets": "FROM target",
        "names": "FROM name",
        "pointers": "SELECT DISTINCT entity_id, other_id FROM pointer",
        "parents": f"""
            -- As a parent, Wikidata's best-known `city` is the backbone's, so that its cities are places too.
            WITH everyday AS (
                SELECT arg_max(name.entity_id, (uses, name.entity_id)) AS other_id, min(l.entity_id) AS concept_id
                FROM name JOIN {job.table("identify", "kg_lexicon")} l USING (term)
                WHERE kind = 'item' AND rank = 1 AND name = lower(name) AND same IS NOT NULL AND share > 0.5
                GROUP BY term)
            SELECT DISTINCT entity_id, coalesce(concept_id, other_id) AS parent_id, kind, trusted
            FROM pointer JOIN document USING (doc) LEFT JOIN everyday USING (other_id)
            WHERE is_parent AND entity_id <> coalesce(concept_id, other_id)""",
        "titles": """SELECT entity_id, title FROM document JOIN owner USING (doc) WHERE kind = 'article'
                     UNION SELECT id, key FROM entity
                     WHERE kind = 'target'
                       AND id NOT IN (SELECT id FROM base.kg_entity UNION SELECT entity_id FROM known)""",
        "categories": """SELECT DISTINCT * FROM (
                             SELECT entity_id, unnest(categories) AS category, kind
                             FROM document JOIN owner USING (doc))""",
    }
    for name, query in outputs.items():
        job.write(sql, name, query)
    words = f"""
            -- The lexicon says how often a word is a noun today. WordNet's counts divide the rest.
            SELECT * EXCLUDE (share, total, other) REPLACE (
                coalesce(round(share * total, 3), noun) AS noun,
                coalesce(round((1 - share) * total * verb / (other + 1e-9), 3), verb) AS verb,
                coalesce(round((1 - share) * total * if(other > 0, modifier / other, 1), 3), modifier) AS modifier)
            FROM (SELECT *, greatest(noun + verb + modifier, {SETTINGS.lexicon_uses}) AS total, verb + modifier AS other
            FROM (
            SELECT word.* EXCLUDE (in_documents), coalesce(old.noun, 0) + coalesce(new.noun, 0) AS noun,
                   coalesce(old.verb, 0) + coalesce(new.verb, 0) AS verb,
                   coalesce(old.modifier, 0) + coalesce(new.modifier, 0) AS modifier
            FROM word LEFT JOIN base.kg_word old USING (word) LEFT JOIN (
                SELECT term AS word, round(sum(weight) FILTER (pos = 'n'), 3) AS noun,
                       round(sum(weight) FILTER (pos = 'v'), 3) AS verb,
                       round(sum(weight) FILTER (pos NOT IN ('n', 'v')), 3) AS modifier
                FROM (SELECT term, pos, uses + 0.5 / rank AS weight FROM name WHERE kind = 'synset')
                GROUP BY term) new USING (word)))
            LEFT JOIN (SELECT term AS word, max(noun) AS share FROM {job.table("knowledge", "curated-lexicon")}
                       GROUP BY term HAVING NOT bool_and(is_capital(display))) USING (word)"""
    job.write_changes(sql, "kg_word", words, "word")


def run(job: Job) -> Counts:
    with job.sql() as sql:
        _prepare(job, sql)
        vectors = read_vectors(job.options.vectors) if job.options.vectors else ()
        merged = Identities(sql, (name for kind, name, _ in vectors if kind == "entity")).settle()
        curated.write_tables(job, sql)
        _write_structure(job, sql)
        if sql.execute("FROM known_entity ANTI JOIN known USING (subject)").fetchone():
            job.warn(
                "What a knowledge table or a lexicon says of WordNet's synsets is left out where this store lacks them."
            )
        orphans = "FROM document ANTI JOIN pointer USING (doc) WHERE kind = 'item' AND len(parents) > 0"
        for count, example in sql.execute(
            f"SELECT count(*), min(key) {orphans} HAVING count(*) > 0"
        ).fetchall():
            job.warn(
                f"Wikidata's items get no concept where the build has none of their classes ({count:,}, such as "
                f"{example}). Add the items that their `instance of` and `subclass of` statements name."
            )
        _sign_entities(job, sql)
        gather_aliases(sql)
        learned = learn_field(job, sql)
        job.write_changes(sql, "kg_entity_key", "FROM entity_key", "key")
        return {
            "entities": job.write_changes(sql, "kg_entity", "FROM entity", "id"),
            "aliases": write_aliases(job, sql),
            "merged synsets": merged,
            **learned,
        }


STAGE = Stage(
    "identify",
    run,
    needs=("read", "count", "corrections", "knowledge", "distil"),
    settings=SETTINGS,
    parameters=lambda options: (options.vectors, parser_named(options)),
)
