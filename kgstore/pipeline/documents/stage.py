"""The `documents` stage: the user's documents under their own ids, and what each mentions."""

from kgstore.pipeline.documents.kinds import write_kinds
from kgstore.pipeline.documents.mentions import find_mentions, open_senses, write_mentions
from kgstore.pipeline.documents.texts import write_texts
from kgstore.pipeline.stage import Counts, Job, Stage


def run(job: Job) -> Counts:
    with job.sql() as sql:
        open_senses(job, sql)
        return {
            "documents": write_texts(job, sql),
            "mentions": write_mentions(job, sql, find_mentions(job, sql)),
            "kinds": write_kinds(job, sql),
        }


STAGE = Stage(
    "documents", run, needs=("corrections", "read", "identify", "link", "isa", "senses", "terms", "cooccur")
)
