"""The `senses` stage: from raw evidence to the weighed IsA network, the senses of terms and their ancestors."""

import math

import duckdb
import pyarrow as pa

from kgstore.pipeline.isa.words import VAGUE
from kgstore.pipeline.linked import citations
from kgstore.pipeline.senses import claims, clusters, weighing
from kgstore.pipeline.senses.concepts import place_concepts
from kgstore.pipeline.senses.edges import write_network
from kgstore.pipeline.senses.settings import SETTINGS
from kgstore.pipeline.senses.touched import digests, find_touched
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.workings import earlier_working
from kgstore.store import ancestry
from kgstore.store.sql import ABOUT_AN_ENTITY, MACROS, literal, parquet

_S = SETTINGS

# A sense's target is an entity if it is the key of a particular thing. `Company` is a concept, though an
# article has that title.
_RULES = """
    CREATE TABLE rule AS
    WITH particular AS (
        SELECT 'sense' AS kind, k.key AS target_key, entity_id
        FROM entity_key k JOIN entity e ON id = entity_id
        WHERE k.key IN (SELECT target_key FROM rules)
          AND (proper OR e.kind IN ('record', 'field') OR regexp_matches(k.key, '[)\\d]$')))
    SELECT action, kind, coalesce(concept.term, target) AS concept, entity_id, target_key,
           if(r.term IN (SELECT term FROM meaning), r.term, coalesce(one.term, r.term)) AS term
    FROM rules r LEFT JOIN particular USING (kind, target_key)
    LEFT JOIN plural_form one ON one.form = r.term LEFT JOIN plural_form concept ON concept.form = target
    WHERE kind IN ('edge', 'sense');

    CREATE TABLE blocked AS SELECT DISTINCT term, concept FROM rule WHERE action = 'block' AND kind = 'edge';
    CREATE VIEW evidence AS
    FROM raw_evidence said
    ANTI JOIN blocked ON blocked.term = said.instance AND ends_with(' ' || said.concept, ' ' || blocked.concept);
"""

# A statement in text weighs more as its concept lies nearer to the instance: Shakira is a singer before she is a
# philanthropist.
_DEFINING = f"""
    CREATE TABLE apt AS
    SELECT instance, coalesce(entity_id, -1) AS about, word AS head, 'text' AS source,
           round(2 ** least(1, greatest(-1, {_S.aptness} * (cosine - {_S.usual_cosine}))), 2) AS aptness
    FROM statement_cosine;

    CREATE MACRO with_aptness(statements) AS TABLE
    SELECT said.* EXCLUDE (about, head), coalesce(aptness, 1) AS aptness
    FROM (SELECT *, coalesce(instance_entity_id, -1) AS about, head(concept) AS head FROM query_table(statements)) said
    LEFT JOIN apt USING (instance, about, head, source);

    CREATE TABLE defining AS
    SELECT instance_entity_id, concept, if(pattern = 'category', 1, {_S.entity_support}) AS support,
           aptness * CASE WHEN pattern = 'category' THEN {_S.category} WHEN pattern = 'infobox' THEN {_S.infobox}
                          WHEN pattern = 'head word' THEN {_S.head_word}
                          WHEN pattern IN ('definition', 'description') THEN {_S.later_conjunct} ** (row_number() OVER (
                              PARTITION BY instance_entity_id, pattern, example
                              ORDER BY place_in(example, concept), concept) - 1)
                          ELSE 1 END AS weight
    FROM with_aptness(evidence)
    WHERE pattern IN {ABOUT_AN_ENTITY} AND pattern NOT IN ('parent', 'record', 'labelled')
      AND (concept_entity_id IS NULL OR pattern NOT IN ('usage', 'head word', 'neighbours'))
"""


def _open_tables(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.register("vague", pa.table({"term": sorted(VAGUE)}))
    sql.execute(
        f"""CREATE VIEW raw_evidence AS FROM {job.table("isa", "kg_evidence")};
            CREATE VIEW rules AS FROM {job.table("corrections", "rules")};
            CREATE TABLE entity AS SELECT id, kind, proper, words FROM {job.table("identify", "kg_entity")};
            CREATE VIEW entity_key AS FROM {job.table("identify", "kg_entity_key")};
            CREATE VIEW word AS FROM {job.table("identify", "kg_word")};
            CREATE TABLE backbone AS SELECT concept, entity_id, kind FROM {job.table("identify", "kg_backbone")};
            CREATE TABLE lexicon AS
            SELECT *, row_number() OVER (PARTITION BY term ORDER BY share DESC, display, concepts, same) AS rank
            FROM {job.table("identify", "kg_lexicon")} WHERE share > 0;
            CREATE VIEW meaning AS FROM {job.table("priors", "kg_meaning")};
            CREATE VIEW statement_cosine AS FROM {job.table("priors", "statements")};
            CREATE TABLE cited AS FROM {citations(job)};
            CREATE VIEW phrase AS FROM {job.table("link", "kg_phrase")};
            CREATE VIEW plural_form AS FROM {job.table("link", "working-plurals")};
            CREATE TABLE naming AS
            SELECT term, entity_id, floor(max(if(source = 'lemma', count - 1e-6, 0))) AS uses,
                   sum(count) FILTER (source = 'field') AS in_field, bool_or(source <> 'lemma') AS is_users
            FROM {job.table("identify", "kg_alias")} WHERE source IN ('lemma', 'record', 'user', 'field') GROUP BY ALL;
            CREATE TABLE of_field AS SELECT term, entity_id, in_field FROM naming WHERE in_field > 0;
            {MACROS}; {_RULES}; {_DEFINING}; CREATE TABLE alike AS {clusters.ALIKE}"""
    )
    place_concepts(sql)


def _weigh_terms(job: Job, sql: duckdb.DuckDBPyConnection, parts: list[str]) -> None:
    """Each part is a condition on a `term`. The results are files in the job's scratch folder."""
    for stale in job.scratch.glob("weighed-*"):
        stale.unlink()
    for number, condition in enumerate(parts):
        sql.execute(f"CREATE OR REPLACE MACRO is_wanted(term) AS {condition}")
        for step in (
            claims.MEANINGS,
            claims.SURE,
            claims.PLACED,
            clusters.CLUSTERS,
            weighing.CLAIMS,
            weighing.SENSES,
        ):
            sql.execute(step)
        for name, query in weighing.OUTPUTS.items():
            sql.execute(f"COPY ({query}) TO {literal(job.scratch / f'weighed-{name}-{number}.parquet')}")


def _write_senses(job: Job, sql: duckdb.DuckDBPyConnection, *, is_partial: bool) -> Counts:
    """If only the terms in the table `touched` were weighed, the others keep what the base has."""

    def found(name: str, settled: str, term: str = "term") -> str:
        others = (
            f"UNION ALL BY NAME FROM ({settled}) WHERE {term} NOT IN (FROM touched)" if is_partial else ""
        )
        return f"(FROM {parquet(job.scratch, f'weighed-{name}-*.parquet')} {others})"

    of_senses = "JOIN (SELECT id AS sense_id, term, concept AS name FROM base.kg_sense) USING (sense_id)"
    members = f"SELECT * EXCLUDE (sense_id, depth) FROM base.kg_sense_concept {of_senses} WHERE depth = 0"
    edges = write_network(job, sql, is_partial=is_partial)
    sql.execute(
        f"""CREATE VIEW isa_edge AS
            SELECT *, NOT EXISTS (FROM backbone) OR (instance, concept) IN (
                SELECT (instance, concept) FROM evidence WHERE pattern = 'imported') AS may_follow
            FROM {job.table(job.name, "kg_isa")};
            CREATE TABLE numbered AS
            SELECT (row_number() OVER (ORDER BY term, prior DESC, concept) - 1)::INTEGER AS id, *
            FROM {found("senses", "SELECT * EXCLUDE (id, key) FROM base.kg_sense")};
            CREATE TABLE member AS
            SELECT id AS sense_id, m.* EXCLUDE (name), prior
            FROM {found("members", members)} m
            JOIN numbered n ON n.term = m.term AND n.concept = m.name"""
    )
    job.write(sql, "kg_ancestor", ancestry.ancestors(sql))
    job.write(sql, "kg_conflict", f"FROM {found('conflicts', 'FROM base.kg_conflict', 'instance')}")
    job.write(
        sql,
        "kg_sense_concept",
        f"""SELECT sense_id, concept, concept_entity_id, weight, 0 AS depth FROM member
            UNION ALL
            FROM (SELECT sense_id, ancestor AS concept, arg_min_null(ancestor_entity_id, (steps, ancestor_entity_id)),
                         greatest(round(max(weight * {_S.decay} ** steps), 6), 1e-6), min(steps)
                  FROM member m JOIN (
                      FROM {job.table(job.name, "kg_ancestor")} WHERE score >= 0.5 AND steps <= {_S.max_concepts // 2}
                       AND (NOT wordnet OR NOT EXISTS (FROM backbone) OR ancestor_entity_id IN (SELECT entity_id
                           FROM backbone))
                  ) a ON node(a.concept, a.concept_entity_id) = node(m.concept, m.concept_entity_id)
                  WHERE prior >= {_S.least_prior} AND ancestor <> term
                    AND (term, ancestor) NOT IN (SELECT (term, concept) FROM blocked)
                  GROUP BY sense_id, ancestor)
            ANTI JOIN member USING (sense_id, concept)""",
    )
    job.write(
        sql,
        "kg_sense_entity",
        f"""SELECT id AS sense_id, e.entity_id, share
            FROM {found("entities", f"SELECT * EXCLUDE (sense_id) FROM base.kg_sense_entity {of_senses}")} e
            JOIN numbered n ON n.term = e.term AND n.concept = e.name""",
    )
    senses = job.write(sql, "kg_sense", "SELECT *, term || '/' || concept AS key FROM numbered")
    _write_displays(job, sql)
    return {"edges": edges, "senses": senses}


def _write_displays(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """The end of a phrase is written as it is in the phrase: `World War II film` in `American World War II film`."""
    job.write(
        sql,
        "displays",
        f"""WITH given AS (FROM {job.table("isa", "spellings")}), ends AS (
                SELECT substr(term, gap + 1) AS term, substr(display, gap + 1) AS display FROM (
                    SELECT *, unnest(list_filter(range(1, length(term)), lambda i: term[i] = ' ')) AS gap
                    FROM given SEMI JOIN (FROM evidence WHERE source = 'text') ON concept = term
                    WHERE length(term) = length(display)))
            FROM given
            UNION ALL
            SELECT term, min(display) FROM ends ANTI JOIN raw_evidence ON concept = term ANTI JOIN given USING (term)
            WHERE display <> term AND contains(term, ' ') GROUP BY term""",
    )


def _report_idle_senses(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    idle = sql.execute(
        f"""SELECT term, target_key FROM rule
            WHERE action = 'add' AND entity_id IS NOT NULL AND (term, entity_id) NOT IN (
                SELECT (term, e.entity_id) FROM numbered JOIN {job.table(job.name, "kg_sense_entity")} e
                       ON sense_id = id)
            ORDER BY ALL"""
    ).fetchall()
    for term, key in idle:
        job.warn(
            f"Could not add the sense {key!r} to {term!r}: that entity has no concept. Add an edge for the term."
        )


def run(job: Job) -> Counts:
    with job.sql() as sql:
        _open_tables(job, sql)
        is_partial = find_touched(sql, earlier_working(job, sql, "digests"))
        wanted = "term IN (FROM touched)" if is_partial else "true"
        (rows,) = sql.execute("SELECT count(*) FROM raw_evidence").fetchall()[0]
        parts = max(math.ceil(rows / SETTINGS.rows_per_part), 1)
        _weigh_terms(job, sql, [f"hash(term) % {parts} = {part} AND {wanted}" for part in range(parts)])
        counts = _write_senses(job, sql, is_partial=is_partial)
        _report_idle_senses(job, sql)
        job.write(sql, "working-digests", f"SELECT digest FROM ({digests('isa_edge')})")
        if is_partial:
            return {**counts, "terms weighed again": job.write(sql, "touched", "FROM touched")}
        return counts


STAGE = Stage("senses", run, needs=("corrections", "identify", "link", "priors", "isa"), settings=SETTINGS)
