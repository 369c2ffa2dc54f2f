"""The `generalise` stage: from instances to concepts (chapter 5), and from concepts to verbs (5.1)."""

from dataclasses import dataclass

import duckdb

from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.workings import earlier_working


@dataclass(frozen=True)
class GeneraliseSettings:
    instances: int = 1500  # the most typical of a concept; the rest weigh too little to be worth the join
    # An instance known from a single sentence would otherwise give all its weight to a phrase or two.
    half_trust: int = 10  # the count at which its contexts get half their weight
    # "Eat fruit" speaks of any fruit, and is far commoner than a sentence on one. So the concept's own
    # mentions are an instance too, of this weight beside all the others, and may stand for a few of them.
    generic: float = 0.5
    generic_votes: int = 3
    # What only one instance was seen with is about that instance, once the concept has this many.
    lone_until: int = 4
    rarest: float = 1e-4  # the smallest probability that is kept, which bounds the rows of a concept
    half_belief: int = 5  # the instances that a verb must be seen with for a concept to get half its weight
    concepts_per_verb: int = 400
    # An encyclopedia seldom has the everyday use of a verb, so a curated table's concepts outweigh the counted ones.
    listed_lead: float = 4.0
    listed_uses: float = 20.0


SETTINGS = GeneraliseSettings()
_OBSERVED = (
    "SELECT concept, role, observed::BIGINT AS observed FROM concept WHERE role IN ('subject', 'object')"
)


def _find_moved(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make `moved`: the concepts that have an instance which was weighed again, or which has new contexts."""
    sql.execute(
        f"""CREATE TABLE moved AS
            WITH recounted AS (SELECT referent AS key FROM {job.changed("cooccur", "kg_instance_context")}),
            mentioned AS MATERIALIZED (SELECT id FROM entity SEMI JOIN recounted USING (key)),
            changed AS MATERIALIZED (
                FROM {job.table("senses", "touched")}
                UNION SELECT term FROM sense WHERE key IN (FROM recounted)
                    OR id IN (SELECT sense_id FROM sense_entity WHERE entity_id IN (FROM mentioned)))
            SELECT concept FROM every_edge WHERE instance IN (FROM changed) OR concept_entity_id IN (FROM mentioned)
            UNION SELECT concept FROM base.kg_isa WHERE instance IN (FROM changed);
            CREATE OR REPLACE VIEW isa AS FROM every_edge SEMI JOIN moved USING (concept)"""
    )


def find_members(sql: duckdb.DuckDBPyConnection) -> None:
    """Each concept's instances as referents, with P(instance | concept)."""
    sql.execute(
        f"""CREATE TABLE seen AS
                SELECT row_number() OVER (ORDER BY referent, role)::INTEGER AS id, referent, role,
                       sum(count) AS observed, sum(count) / (sum(count) + {SETTINGS.half_trust}) AS trust
                FROM instance_context GROUP BY referent, role;
            CREATE TABLE member AS
                WITH edge AS (
                    SELECT i.concept, coalesce(e.key, s.key) AS referent,
                           (p_instance * coalesce(share, 1))::DECIMAL(18, 14) AS typicality
                    FROM isa i JOIN sense s ON s.term = i.instance
                    JOIN sense_concept m ON m.sense_id = s.id AND m.concept = i.concept AND depth = 0
                    LEFT JOIN sense_entity se ON se.sense_id = s.id LEFT JOIN entity e ON e.id = se.entity_id)
                SELECT concept, referent, sum(typicality) AS typicality, false AS generic
                FROM edge WHERE referent IN (SELECT referent FROM seen) GROUP BY concept, referent
                QUALIFY row_number() OVER (PARTITION BY concept ORDER BY sum(typicality) DESC, referent)
                        <= {SETTINGS.instances};
            INSERT INTO member
                SELECT named.concept, key, {SETTINGS.generic} * covered, true
                FROM (SELECT concept, concept_entity_id AS id FROM isa WHERE id IS NOT NULL GROUP BY concept, id
                      QUALIFY row_number() OVER (PARTITION BY concept
                                                 ORDER BY sum(weight::DECIMAL(30, 6)) DESC, id) = 1) named
                JOIN entity USING (id)
                JOIN (SELECT concept, sum(typicality) AS covered FROM member GROUP BY concept) USING (concept)
                ANTI JOIN member m ON m.concept = named.concept AND m.referent = key;
            CREATE TABLE concept AS
                SELECT row_number() OVER (ORDER BY concept, role)::INTEGER AS id, concept, role,
                       count(*) AS instances, sum(observed) AS observed,
                       sum((typicality::DOUBLE * trust)::DECIMAL(18, 14))::DOUBLE AS total
                FROM member JOIN seen USING (referent) GROUP BY concept, role
                HAVING count(*) > 1 AND total > 0"""
    )


def concept_representation(job: Job, sql: duckdb.DuckDBPyConnection) -> str:
    """A query for the rows of chapter 5's CR(c) ∝ Σ_i P(i|c) IR(i, c), for each role.

    Weights are whole numbers, so that their sums do not depend on the order of the rows. Probabilities
    are whole millionths, which halves their space. It is the running sum that is rounded, so they add up to one.
    """
    s, scale = SETTINGS, 10**12
    sql.execute(
        f"""CREATE TABLE phrase AS
                SELECT row_number() OVER (ORDER BY role, phrase)::INTEGER AS id, role, phrase
                FROM {job.table("cooccur", "kg_context_phrase")};
            CREATE TABLE ir AS
                SELECT seen.id AS seen, phrase.id AS phrase, probability, count
                FROM instance_context JOIN (FROM seen SEMI JOIN member USING (referent)) seen USING (referent, role)
                JOIN phrase USING (role, phrase);
            CREATE TABLE weight AS
                SELECT concept.id AS concept, seen.id AS seen, generic,
                       {scale} * typicality::DOUBLE * trust / total AS weight
                FROM member JOIN seen USING (referent) JOIN concept USING (concept, role);
            CREATE TABLE cr AS
                SELECT cr.* FROM (
                    SELECT concept, phrase, sum(if(generic, least(count, {s.generic_votes}), 1))::INTEGER AS instances,
                           sum((weight * probability)::BIGINT)::BIGINT AS mass
                    FROM ir JOIN weight USING (seen) GROUP BY ALL HAVING mass >= {scale * s.rarest}) cr
                JOIN concept ON concept.id = cr.concept
                WHERE cr.instances > 1 OR (concept.instances <= {s.lone_until} AND role <> 'np')"""
    )
    return """SELECT c.concept, c.role, p.phrase, cr.instances, ((through - before) / 1e6)::REAL AS probability
              FROM (SELECT *, round(1e6 * sum(mass) OVER above / kept) AS through,
                           round(1e6 * (sum(mass) OVER above - mass) / kept) AS before
                    FROM cr JOIN (SELECT concept, sum(mass) AS kept FROM cr GROUP BY concept) USING (concept)
                    WINDOW above AS (PARTITION BY concept ORDER BY mass DESC, phrase ROWS UNBOUNDED PRECEDING)) cr
              JOIN concept c ON c.id = cr.concept JOIN phrase p ON p.id = cr.phrase"""


def verb_representation(job: Job, sql: duckdb.DuckDBPyConnection, contexts: str) -> int:
    """Section 5.1: VR(v)[c] ∝ P(c) VP(c, v), for subjects and for objects.

    P(c) is how often the concept's instances were seen in the role. The network's own P(c) counts the
    thousands of species and villages that no verb was ever seen with.
    """
    return job.write(
        sql,
        "kg_verb_concept",
        f"""WITH counted AS MATERIALIZED (
                SELECT phrase AS verb, role, concept, cr.instances,
                       (1e6 * observed * probability * cr.instances / (cr.instances + {SETTINGS.half_belief}))::HUGEINT
                       + 1 AS mass
                FROM {contexts} cr JOIN {job.table(job.name, "working-roles")} USING (concept, role)),
            listed AS (
                SELECT verb, role, unnest(concepts) AS concept, 1 / (generate_subscripts(concepts, 1) + 1) AS share
                FROM {job.table("identify", "kg_verb_lexicon")}),
            joint AS (
                SELECT verb, role, concept, max(instances) AS instances, sum(mass) AS mass FROM (
                    FROM counted UNION ALL
                    SELECT verb, role, concept, 0, (1e6 * {SETTINGS.listed_uses} * share)::HUGEINT
                           + ({SETTINGS.listed_lead} * coalesce(total, 0) * share)::HUGEINT
                    FROM listed LEFT JOIN (SELECT verb, role, sum(mass) AS total FROM counted GROUP BY ALL)
                    USING (verb, role)) GROUP BY ALL),
            background AS (
                SELECT role, concept, sum(mass) / sum(sum(mass)) OVER (PARTITION BY role) AS background
                FROM joint GROUP BY role, concept),
            kept AS (
                FROM joint QUALIFY row_number() OVER (PARTITION BY verb, role ORDER BY mass DESC, concept)
                                   <= {SETTINGS.concepts_per_verb})
            SELECT verb, role, concept, instances, p::REAL AS probability, (p / background)::REAL AS lift
            FROM (SELECT *, mass / sum(mass) OVER (PARTITION BY verb, role) AS p FROM kept)
            JOIN background USING (role, concept)""",
    )


def run(job: Job) -> Counts:
    with job.sql() as sql:
        for name in ("sense", "sense_concept", "sense_entity"):
            sql.execute(f"CREATE VIEW {name} AS FROM {job.table('senses', 'kg_' + name)}")
        sql.execute(
            f"""CREATE VIEW every_edge AS FROM {job.table("senses", "kg_isa")}; CREATE VIEW isa AS FROM every_edge;
                CREATE VIEW instance_context AS FROM {job.table("cooccur", "kg_instance_context")};
                CREATE VIEW entity AS FROM {job.table("identify", "kg_entity")}"""
        )
        observed = _OBSERVED
        if job.is_patch("senses", "kg_isa") and (earlier := earlier_working(job, sql, "roles")):
            _find_moved(job, sql)
            job.write(sql, "replaced-kg_concept_context", "FROM moved")
            observed += f" UNION ALL FROM {earlier} ANTI JOIN moved USING (concept)"
        find_members(sql)
        job.write(sql, "working-roles", observed)
        return {
            "concept contexts": job.write(sql, "kg_concept_context", concept_representation(job, sql)),
            "verb concepts": verb_representation(job, sql, job.table(job.name, "kg_concept_context")),
        }


STAGE = Stage("generalise", run, ("identify", "senses", "cooccur"), SETTINGS)
