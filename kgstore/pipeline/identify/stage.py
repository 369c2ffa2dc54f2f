"""The `identify` stage: entities with their keys, their aliases, and the words of the corpus."""

from dataclasses import dataclass

import duckdb

from kgstore.pipeline.field.learning import learn_field
from kgstore.pipeline.field.settings import SETTINGS as FIELD_SETTINGS, FieldSettings
from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.identify import synsets
from kgstore.pipeline.identify.aliases import gather_aliases, write_aliases
from kgstore.pipeline.identify.entities import Identities
from kgstore.pipeline.isa.extraction import parser_named
from kgstore.pipeline.shards import shard_number
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.sources.vectors import read_vectors


@dataclass(frozen=True)
class IdentifySettings:
    signature_stems: int = 30  # enough to meet a paragraph on the subject, few enough to miss other ones
    signature_documents: int = 5  # a rarer stem is seldom there to be met
    field: FieldSettings = FIELD_SETTINGS
    merging: synsets.SynsetSettings = synsets.SETTINGS


SETTINGS = IdentifySettings()


def _prepare(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    add_text_functions(sql)
    sql.execute(
        f"""
        CREATE VIEW document AS
        FROM {job.table("read", "documents-*")} LEFT JOIN {job.table("count", "profiles-*")} p USING (doc);

        CREATE VIEW known_entity AS FROM {job.table("knowledge", "entities")};
        CREATE VIEW known_name AS FROM {job.table("knowledge", "names")};
        CREATE VIEW telling AS FROM {job.table("knowledge", "telling")};

        CREATE TABLE anchor AS
        SELECT target, text, count(*) AS count FROM {job.table("count", "anchors-*")} GROUP BY ALL;

        CREATE TABLE word AS FROM {job.table("count", "vocabulary")};

        CREATE TABLE stem AS
        SELECT stem, sum(documents) AS documents, ln(1 + total / sum(documents)) AS idf
        FROM (SELECT stem, count(*) AS documents FROM {job.table("count", "stems-*")} GROUP BY stem
              UNION ALL SELECT stem, count(*) FROM telling GROUP BY stem
              UNION ALL SELECT stem, documents FROM base.kg_stem),
             (SELECT (SELECT count(words) FROM document) + (SELECT count(DISTINCT subject) FROM telling)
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
                      FROM telling JOIN known USING (subject) GROUP BY entity_id) told USING (id)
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
        "parents": """SELECT DISTINCT entity_id, other_id AS parent_id, kind, trusted
                      FROM pointer JOIN document USING (doc) WHERE is_parent AND entity_id <> other_id""",
        "titles": """SELECT entity_id, title FROM document JOIN owner USING (doc) WHERE kind = 'article'
                     UNION SELECT id, key FROM entity
                     WHERE kind = 'target'
                       AND id NOT IN (SELECT id FROM base.kg_entity UNION SELECT entity_id FROM known)""",
        "categories": """SELECT DISTINCT * FROM (
                             SELECT entity_id, unnest(categories) AS category, kind
                             FROM document JOIN owner USING (doc))""",
        "kg_word": """
            SELECT word.* EXCLUDE (in_documents), coalesce(old.noun, 0) + coalesce(new.noun, 0) AS noun,
                   coalesce(old.verb, 0) + coalesce(new.verb, 0) AS verb,
                   coalesce(old.modifier, 0) + coalesce(new.modifier, 0) AS modifier
            FROM word LEFT JOIN base.kg_word old USING (word) LEFT JOIN (
                SELECT term AS word, round(sum(weight) FILTER (pos = 'n'), 3) AS noun,
                       round(sum(weight) FILTER (pos = 'v'), 3) AS verb,
                       round(sum(weight) FILTER (pos NOT IN ('n', 'v')), 3) AS modifier
                FROM (SELECT term, pos, uses + 0.5 / rank AS weight FROM name WHERE kind = 'synset')
                GROUP BY term) new USING (word)""",
    }
    for name, query in outputs.items():
        job.write(sql, name, query)


def run(job: Job) -> Counts:
    with job.sql() as sql:
        _prepare(job, sql)
        vectors = read_vectors(job.options.vectors) if job.options.vectors else ()
        merged = Identities(sql).settle(name for kind, name, _ in vectors if kind == "entity")
        _write_structure(job, sql)
        if sql.execute("FROM known_entity ANTI JOIN known USING (subject)").fetchone():
            job.warn(
                "What a knowledge table says of WordNet's synsets is left out where this store lacks them."
            )
        _sign_entities(job, sql)
        gather_aliases(sql)
        learned = learn_field(job, sql)
        job.write(sql, "kg_entity_key", "FROM entity_key")
        return {
            "entities": job.write(sql, "kg_entity", "FROM entity"),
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
