"""Says which of the user's aliases, edges and corrections have had no effect, and why."""

import duckdb

from kgstore.pipeline.stage import Job

_NAMED = 20  # in one build; a list of aliases may be for a far larger store

# A name may have been given in the plural.
_IDLE = """
    WITH edge_rule AS (
        SELECT term, target, typed, target_key FROM rule WHERE action = 'add' AND kind = 'edge'
        UNION SELECT instance, concept, coalesce(instance_display, instance), coalesce(concept_display, concept)
        FROM listed WHERE trusted),
    spelling AS (
        SELECT DISTINCT * FROM (SELECT term AS form, term FROM term UNION ALL SELECT form, term FROM form)
        WHERE form IN (SELECT unnest([term, target]) FROM edge_rule UNION SELECT term FROM rule)),
    applied AS (
        SELECT r.term, r.target FROM edge_rule r
        JOIN spelling i ON i.form = r.term JOIN spelling c ON c.form = r.target
        JOIN edge ON instance = i.term AND concept = c.term)
    SELECT 'alias', typed, target_key, 'the store does not know ' || chr(39) || target_key || chr(39)
    FROM user_alias WHERE target NOT IN (SELECT term FROM term)
    UNION ALL
    SELECT kind, typed, target_key, 'the name has no letter or digit' FROM rule WHERE term = '' OR target = ''
    UNION ALL
    SELECT 'edge', typed, target_key,
           CASE WHEN term = target THEN 'it says that a term is itself'
                WHEN term IN (SELECT term FROM rule WHERE action = 'block') THEN 'a correction blocks it'
                ELSE 'the store has it under another name or concept' END
    FROM edge_rule ANTI JOIN applied USING (term, target) WHERE term <> '' AND target <> ''
    UNION ALL
    SELECT 'block of the ' || kind, typed, target_key, 'the store does not know ' || chr(39) || typed || chr(39)
    FROM rule WHERE action = 'block' AND term <> '' AND target <> ''
      AND term NOT IN (SELECT form FROM spelling UNION SELECT instance FROM said UNION SELECT instance FROM listed)
      AND term NOT IN (SELECT term FROM base.kg_term)
      AND (action, kind, typed, target_key) NOT IN (SELECT (action, kind, term, target) FROM base.kg_correction)
    ORDER BY ALL
"""


def report_idle_rules(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """The connection has the stage's `term`, `edge` and `user_alias`, and its forms are written."""
    sql.execute(
        f"""CREATE VIEW rule AS FROM {job.table("corrections", "rules")};
            CREATE VIEW listed AS FROM {job.table("networks", "rows-*")};
            CREATE VIEW said AS FROM {job.table("isa", "kg_evidence")};
            CREATE VIEW form AS FROM {job.table("terms", "kg_form")}"""
    )
    idle = sql.execute(_IDLE).fetchall()
    for kind, term, target, cause in idle[:_NAMED]:
        named = repr(term) if kind == "alias" else f"from {term!r} to {target!r}"
        job.warn(f"The {kind} {named} has no effect: {cause}.")
    if len(idle) > _NAMED:
        job.warn(f"{len(idle) - _NAMED:,} more aliases, edges or corrections have no effect.")
