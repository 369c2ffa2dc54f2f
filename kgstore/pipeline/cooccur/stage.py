"""The `cooccur` stage: plain co-occurrence and the instance representations (chapters 4 and 8)."""

from kgstore.pipeline.cooccur.contexts import count_contexts
from kgstore.pipeline.cooccur.mentions import label_mentions
from kgstore.pipeline.cooccur.settings import SETTINGS
from kgstore.pipeline.stage import Counts, Job, Stage


def run(job: Job) -> Counts:
    with job.sql() as sql:
        return {**label_mentions(job, sql), **count_contexts(job, sql)}


STAGE = Stage(
    "cooccur", run, ("knowledge", "identify", "link", "senses", "terms", "roles", "queries"), SETTINGS
)
