"""The `terms` stage: every term with its display form and other spellings, and the user's rules that had no effect."""

from dataclasses import dataclass

import duckdb

from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.linked import meanings
from kgstore.pipeline.stage import Counts, Job, Stage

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


@dataclass(frozen=True)
class TermSettings:
    # `Friends` is a name, not the plural of `friend`, if it has a capital in this many documents, and in
    # this share of as many as have the common noun.
    name_documents: int = 10
    name_share: float = 0.02


SETTINGS = TermSettings()

# Where several rules claim a form, the lowest rank wins.
_FORMS = f"""
    WITH common AS (
        -- Of a large network's many rare phrases, only the concepts are asked for in the plural.
        SELECT term FROM term WHERE NOT is_capital(display) AND regexp_matches(term, '[a-z]{{2}}$')
                                AND (is_concept OR NOT contains(term, ' '))
    ), form AS (
        SELECT term AS form, target AS term, 0 AS rank FROM user_alias
        UNION ALL SELECT form, term, 1 FROM plural_form
        UNION ALL FROM (SELECT unnest(plurals(term)) AS form, term, 2 FROM common)
                  WHERE form NOT IN (SELECT term FROM term)
        UNION ALL
        SELECT upper(form[1]) || form[2:], form, 3
        FROM plural_form JOIN phrase name ON name.term = form JOIN phrase noun ON noun.term = plural_form.term
        WHERE name.upper >= greatest({SETTINGS.name_documents}, {SETTINGS.name_share} * noun.lower)
          AND form IN (SELECT term FROM meaning WHERE proper)
        UNION ALL
        SELECT display, form, 3 FROM plural_form JOIN phrase ON phrase.term = form
        WHERE is_capital(display) AND contains(form, ' ')
        UNION ALL
        -- What SQL can compute from a punctuated name, which has no tokeniser there.
        SELECT lower(strip_accents(display)), term, 4 FROM term WHERE lower(strip_accents(display)) <> term
    )
    SELECT form, arg_min(term, (rank, term)) AS term FROM form SEMI JOIN term USING (term)
    WHERE rank < 4 OR form NOT IN (SELECT term FROM term)
    GROUP BY form
"""


def run(job: Job) -> Counts:
    with job.sql() as sql:
        add_text_functions(sql)
        sql.execute(
            f"""
            CREATE VIEW phrase AS FROM {job.table("link", "kg_phrase")};
            CREATE VIEW meaning AS FROM {meanings(job)};
            CREATE VIEW plural_form AS FROM {job.table("link", "working-plurals")};
            CREATE VIEW user_alias AS FROM {job.table("identify", "term_aliases")};
            CREATE VIEW edge AS FROM {job.table("senses", "kg_isa")};
            CREATE TABLE term AS
            SELECT term, coalesce(phrase.display, shown.display, old.display, term) AS display,
                   coalesce(phrase.count, 0) AS count, is_concept
            FROM (SELECT term, bool_or(is_concept) AS is_concept FROM (
                      SELECT term, false AS is_concept FROM phrase
                      UNION ALL SELECT instance, false FROM edge UNION ALL SELECT concept, true FROM edge
                      UNION ALL SELECT ancestor, true FROM {job.table("senses", "kg_ancestor")} WHERE score > 0
                      UNION ALL SELECT concept, true FROM {job.table("senses", "kg_conflict")}
                      UNION ALL SELECT unnest(concepts), true FROM {job.table("identify", "kg_verb_lexicon")})
                  GROUP BY term)
            LEFT JOIN phrase USING (term) LEFT JOIN {job.table("senses", "displays")} shown USING (term)
            LEFT JOIN base.kg_term old USING (term)
            """
        )
        counts = {
            "terms": job.write(sql, "kg_term", "SELECT term, display, count FROM term"),
            "forms": job.write(sql, "kg_form", _FORMS),
        }
        report_idle_rules(job, sql)
        return counts


STAGE = Stage(
    "terms", run, needs=("corrections", "networks", "identify", "link", "isa", "senses"), settings=SETTINGS
)
