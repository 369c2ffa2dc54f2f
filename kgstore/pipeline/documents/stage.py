"""The `documents` stage: the user's documents under their own ids."""

from kgstore.pipeline.stage import Counts, Job, Stage


def run(job: Job) -> Counts:
    with job.sql() as sql:
        documents = job.write(
            sql,
            "kg_text",
            f"""FROM base.kg_text UNION ALL BY NAME
                SELECT (SELECT count(*) FROM base.kg_text) + row_number() OVER (ORDER BY doc) - 1 AS number,
                       coalesce(external_id, printf('%016x', digest)) AS id, title, text, '' AS source,
                       entity_id, digest
                FROM {job.table("read", "documents-*")} d JOIN {job.table("identify", "owners")} o USING (doc)
                WHERE kind = 'text'""",
        )
    return {"documents": documents}


STAGE = Stage("documents", run, needs=("read", "identify"))
