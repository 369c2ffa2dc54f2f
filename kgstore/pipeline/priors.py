"""The `priors` stage: what the distilled word vectors say about meanings, and about IsA statements.

WordNet's counts are decades old, and an encyclopedia mentions things in other proportions than people do. A word's
vector lies nearest to the meanings that it most often has in the encoder's training text. So P(entity | term) is
weighed again by the cosine of the term and each meaning's own words. The cosine of an instance and a concept goes
to `senses`, which weighs statements by it.
"""

from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from kgstore.numeric.linalg import chunks, unit
from kgstore.numeric.vectors import pool
from kgstore.pipeline.distil import distilled, stem_vectors
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.workings import earlier_working
from kgstore.store.sql import DEFINING


@dataclass(frozen=True)
class PriorSettings:
    cosine: float = (
        7.7  # log-odds for a cosine of one, beside the counts'; fitted by benchmarks/fit_priors.py
    )
    softness: float = 0.8  # the power of their product, since the two often agree for one reason
    # The weights of words, beside that of a distinctive word:
    kind: float = 2.0  # the concept of a meaning
    name: float = 4.0  # a word of an instance's name


SETTINGS = PriorSettings()

_WORDS = """
    CREATE VIEW distinctive AS
    SELECT id AS entity_id, unnest(string_split(signature, ' ')) AS stem, 1 AS weight FROM entity;
    CREATE MACRO head(concept) AS regexp_extract(concept, '\\S+$')
"""
# Each question has the `word` to compare with, and each is described by a bag of stems.
# The user's own meanings and the lexicon's keep their share, and so do those of which nothing is known but a name.
_MEANINGS = """
    SELECT term, entity_id, term AS word FROM meaning
    SEMI JOIN (FROM entity WHERE signature IS NOT NULL) ON id = entity_id
    ANTI JOIN (FROM alias WHERE source IN ('record', 'user', 'field', 'sitelinks')) USING (term, entity_id)
    ANTI JOIN (FROM lexicon WHERE share > 0) USING (term)
    QUALIFY count(*) OVER (PARTITION BY term) > 1
"""
_MEANING_BAGS = f"""
    SELECT number, stem, weight FROM question JOIN (
        FROM distinctive UNION ALL
        SELECT DISTINCT instance_entity_id, stem, {SETTINGS.kind} FROM evidence JOIN word ON word = head(concept)
        WHERE pattern IN {(*DEFINING, "parent")}) USING (entity_id)
"""
_STATEMENTS = """
    SELECT DISTINCT instance, instance_entity_id AS entity_id, head(concept) AS word FROM evidence
    WHERE source = 'text'
"""
_STATEMENT_BAGS = f"""
    SELECT number, stem, weight FROM question JOIN distinctive USING (entity_id)
    UNION ALL
    SELECT number, stem, {SETTINGS.name}
    FROM (SELECT number, unnest(string_split(instance, ' ')) AS word FROM question) JOIN word USING (word)
"""


def _ask(sql: duckdb.DuckDBPyConnection, name: str, questions: str, bags: str) -> None:
    """Make a table of the questions, each with a digest of its word and its bag, in which that word does not count.

    The bags of those that are not in `answer` are added to `unanswered`.
    """
    sql.execute(
        f"""CREATE OR REPLACE TABLE question AS
            SELECT row_number() OVER () AS number, q.*, stem AS own
            FROM ({questions}) q SEMI JOIN has_vector USING (word) JOIN word USING (word);
            CREATE OR REPLACE TABLE bag AS
            SELECT number, word, stem, weight FROM ({bags}) JOIN question USING (number) WHERE stem <> own;
            CREATE TABLE {name} AS
            SELECT question.* EXCLUDE (own), hash(word, content) AS digest FROM question
            JOIN (SELECT number, sum(hash(stem, weight::DOUBLE)) AS content FROM bag GROUP BY number) USING (number);
            INSERT INTO unanswered
            SELECT digest, word, stem, weight FROM bag JOIN (
                SELECT digest, min(number) AS number FROM {name} ANTI JOIN answer USING (digest) GROUP BY digest)
            USING (number)"""
    )


def _answer(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Add the cosine of each word and bag in `unanswered` to `answer`. It is null if the bag has no vector."""
    vectors = stem_vectors(job, sql)
    sql.execute(
        """CREATE TABLE asked AS SELECT (row_number() OVER (ORDER BY digest) - 1)::INTEGER AS number, *
           FROM (SELECT DISTINCT digest, row FROM unanswered JOIN vector_row USING (word))"""
    )
    asked = sql.execute("SELECT digest, row FROM asked ORDER BY number").fetchnumpy()
    bag = sql.execute(
        """SELECT number, spelled.row, (bag.weight * spelled.weight)::REAL AS weight
           FROM unanswered bag JOIN spelled USING (stem) JOIN asked USING (digest)"""
    ).fetchnumpy()
    words = asked["row"]
    mix = csr_array((bag["weight"], (bag["number"], bag["row"])), shape=(len(words), len(vectors)))
    cosines = np.zeros(len(words))
    for rows in chunks(np.arange(len(words))):
        cosines[rows] = (unit(pool(mix[rows], vectors)) * vectors[words[rows]]).sum(axis=1)
    known = pa.array(cosines.round(3), mask=np.diff(mix.indptr) == 0)
    sql.register("found", pa.table({"digest": asked["digest"], "cosine": known}))
    sql.execute("INSERT INTO answer FROM found")


def _find_cosines(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    """A question that the base's build answered keeps its answer. Each new word would shift them all by a hair."""
    sql.execute(
        """CREATE TABLE answer (digest UBIGINT, cosine DOUBLE);
           CREATE TABLE unanswered (digest UBIGINT, word VARCHAR, stem VARCHAR, weight DOUBLE)"""
    )
    if earlier := earlier_working(job, sql, "cosines"):
        sql.execute(f"INSERT INTO answer FROM {earlier}")
    _ask(sql, "meanings", _MEANINGS, _MEANING_BAGS)
    _ask(sql, "statements", _STATEMENTS, _STATEMENT_BAGS)
    if sql.execute("FROM unanswered LIMIT 1").fetchall():
        _answer(job, sql)
    is_current = "digest IN (SELECT digest FROM meanings UNION ALL SELECT digest FROM statements)"
    job.write(
        sql, "working-cosines", f"FROM answer WHERE {job.is_patch('link', 'kg_phrase')} OR {is_current}"
    )
    answered = "SELECT * EXCLUDE (number, digest) FROM {} JOIN answer USING (digest) WHERE cosine IS NOT NULL"
    return {name: job.write(sql, name, answered.format(name)) for name in ("meanings", "statements")}


def run(job: Job) -> Counts:
    s = SETTINGS
    with job.sql() as sql:
        for name in ("entity", "alias", "word", "lexicon"):
            sql.execute(f"CREATE VIEW {name} AS FROM {job.table('identify', 'kg_' + name)}")
        sql.execute(f"CREATE VIEW meaning AS FROM {job.table('link', 'meanings')}")
        sql.execute(f"CREATE VIEW evidence AS FROM {job.table('isa', 'kg_evidence')}")
        sql.execute(f"CREATE TABLE has_vector AS SELECT word FROM {distilled(job)}; {_WORDS}")
        counts = _find_cosines(job, sql)
        if job.is_patch("link", "kg_phrase"):
            job.write(sql, "replaced-kg_meaning", f"FROM {job.changed('link', 'kg_phrase')}")
        job.write(
            sql,
            "kg_meaning",
            f"""SELECT term, entity_id, proper, mentions,
                       if(weight IS NULL, prior,
                          greatest(round(sum(prior) OVER same * weight / sum(weight) OVER same, 8), 1e-8)) AS prior
                FROM (SELECT *, (prior * exp({s.cosine} * cosine)) ** {s.softness} AS weight
                      FROM meaning LEFT JOIN {job.table("priors", "meanings")} USING (term, entity_id))
                WINDOW same AS (PARTITION BY term, weight IS NULL)""",
        )
    return counts


STAGE = Stage("priors", run, needs=("identify", "link", "isa", "distil"), settings=SETTINGS)
