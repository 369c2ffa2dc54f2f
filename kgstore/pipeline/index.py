"""The `index` stage: the inverted index of Explicit Semantic Analysis."""

from dataclasses import dataclass

from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.stage import Counts, Job, Stage


@dataclass(frozen=True)
class IndexSettings:
    postings: int = 1000  # per stem; the rest are entities that only mention it in passing
    # Halfway between cosine normalisation, which favours stubs, and none, which favours the longest
    # articles. The pivot is the length of a typical article of a few paragraphs.
    pivot: float = 60.0
    slope: float = 0.5
    decimals: int = 3  # of a weight, which then takes half the space


SETTINGS = IndexSettings()


def run(job: Job) -> Counts:
    with job.sql() as sql:
        sql.execute(
            f"""
            CREATE TABLE frequency AS
            SELECT stem, entity_id, sum(count)::INT AS count
            FROM (SELECT stem, entity_id, count
                  FROM {job.table("count", "stems-*")} JOIN {job.table("identify", "owners")} o USING (doc)
                  UNION ALL SELECT stem, entity_id, count FROM {known(job, "distinctive")})
            GROUP BY ALL;

            CREATE MACRO idf_among(entities, documents) AS ln(1 + entities / documents);
            CREATE TABLE texts AS
            SELECT (SELECT count(*) FROM {job.table("identify", "kg_entity")}
                    WHERE kind NOT IN ('target', 'field')) AS now,
                   (SELECT count(*) FROM base.kg_entity WHERE kind NOT IN ('target', 'field')) AS earlier"""
        )
        # A removal leaves gaps among the stems' ids.
        is_same = """NOT EXISTS (FROM frequency) AND (SELECT now = earlier FROM texts)
                     AND (SELECT max(id) + 1 = count(*) FROM base.kg_stem)"""
        if sql.execute(f"SELECT {is_same}").fetchall()[0][0]:
            return {}
        sql.execute(
            """
            CREATE TABLE stem AS
            SELECT (row_number() OVER (ORDER BY stem) - 1)::INT AS id, stem, documents::INT AS documents,
                   idf_among((SELECT now FROM texts), documents) AS idf
            FROM (SELECT stem, sum(documents) AS documents FROM (
                      SELECT stem, count(*) AS documents FROM frequency GROUP BY stem
                      UNION ALL SELECT stem, documents FROM base.kg_stem)
                  GROUP BY stem);

            CREATE TABLE weighted AS
            SELECT id AS stem_id, entity_id, (1 + ln(count)) * idf AS weight FROM frequency JOIN stem USING (stem);
            DROP TABLE frequency;
            """
        )
        postings = job.write(
            sql,
            "kg_posting",
            f"""WITH length AS (
                    SELECT entity_id, round(sqrt(sum(weight * weight)), 4) AS length FROM weighted GROUP BY entity_id
                ), posting AS (
                    SELECT stem_id, entity_id,
                           weight / ({SETTINGS.slope} * length + {(1 - SETTINGS.slope) * SETTINGS.pivot}) AS weight
                    FROM weighted JOIN length USING (entity_id)
                    UNION ALL
                    -- The base store's weights, moved from its IDF to the new one.
                    SELECT stem.id, entity_id,
                           weight * idf / idf_among((SELECT earlier FROM texts), old.documents)
                    FROM base.kg_posting JOIN base.kg_stem old ON old.id = stem_id JOIN stem USING (stem)
                )
                SELECT stem_id, entity_id,
                       greatest(round(max(weight), {SETTINGS.decimals}), 1e-{SETTINGS.decimals})::REAL AS weight
                FROM posting GROUP BY stem_id, entity_id
                QUALIFY row_number() OVER (PARTITION BY stem_id ORDER BY max(posting.weight) DESC, entity_id)
                        <= {SETTINGS.postings}""",
        )
        return {
            "stems": job.write(sql, "kg_stem", "SELECT id, stem, documents FROM stem"),
            "postings": postings,
        }


STAGE = Stage("index", run, needs=("knowledge", "count", "identify"), settings=SETTINGS)
