"""The evidence that a phrase names an entity, from every source of names."""

import duckdb

from kgstore.pipeline.stage import Job

_EVIDENCE = """
    CREATE TABLE evidence AS
    WITH found AS (
        -- A title's first letter is a capital whatever the word, so a common noun's is lowered.
        SELECT entity_id, 'title' AS source, 1.0::DOUBLE AS count,
               CASE WHEN proper THEN bare_title(title) ELSE lower(title[1]) || bare_title(title)[2:] END AS display
        FROM (SELECT DISTINCT entity_id, title FROM document JOIN owner USING (doc) WHERE kind = 'article'
              UNION SELECT id, key FROM entity WHERE kind = 'target'
                  AND id NOT IN (SELECT id FROM base.kg_entity UNION SELECT entity_id FROM known))
        JOIN entity ON id = entity_id
        UNION ALL BY NAME
        SELECT entity_id, 'redirect' AS source, 1 AS count,
               CASE WHEN proper OR is_capital(bare_title(title)[2:]) THEN bare_title(title)
                    ELSE lower(bare_title(title)) END AS display
        FROM (SELECT title FROM document WHERE kind = 'redirect')
        JOIN target USING (title) JOIN entity ON id = entity_id
        UNION ALL BY NAME
        SELECT entity_id, 'anchor' AS source, count, text AS display FROM anchor JOIN target ON target = title
        UNION ALL BY NAME
        -- A disambiguation page also links to what merely describes a meaning; those do not bear its name.
        SELECT entity_id, 'disambiguation' AS source, 1 AS count,
               CASE WHEN proper THEN page ELSE lower(page) END AS display
        FROM (SELECT DISTINCT page, link.target AS title FROM (
                  SELECT bare_title(title) AS page, unnest(links) AS link FROM document WHERE kind = 'disambiguation'))
        JOIN target USING (title) JOIN entity ON id = entity_id
        WHERE contains(lower(title), lower(page)) OR regexp_replace(title, '[^A-Z]', '', 'g') = page
        UNION ALL BY NAME
        SELECT entity_id, 'short' AS source, 1 AS count, unnest(short) AS display FROM document JOIN owner USING (doc)
        UNION ALL BY NAME
        SELECT entity_id, if(kind = 'record', 'record', 'lemma') AS source, uses + 1 / rank AS count, name AS display
        FROM name WHERE kind = 'record' OR pos = 'n'
    )
    SELECT normalized(display) AS term, entity_id, source, display, count FROM found
    UNION ALL BY NAME
    SELECT term, entity_id, source, display, 1 AS count FROM known_name JOIN known USING (subject)
    WHERE source NOT IN ('anchor', 'lemma')
    UNION ALL BY NAME
    SELECT term, entity_id, 'anchor' AS source, display, links AS count FROM known_name JOIN known USING (subject)
    WHERE links > 0
    UNION ALL BY NAME
    -- The user's rules are applied afresh in every build, and a record that comes again brings all its names.
    FROM base.kg_alias
    WHERE source <> 'user' AND NOT (source = 'record' AND entity_id IN (SELECT entity_id FROM owner))
"""

# A title that is one word and a number lends the word its meaning, if the word has none: `COVID` for COVID-19.
_UNNUMBERED = """
    INSERT INTO evidence BY NAME
    SELECT word AS term, entity_id, 'short' AS source, 1 AS count, regexp_extract(display, '^\\pL+') AS display
    FROM (SELECT *, regexp_extract(term, '^([a-z]{4,}) \\d+$', 1) AS word FROM evidence WHERE source = 'title')
    JOIN entity ON id = entity_id
    WHERE word <> '' AND kind = 'article' AND word NOT IN (SELECT term FROM evidence UNION SELECT term FROM name)
      AND word IN (SELECT word FROM word WHERE upper > lower)
    QUALIFY row_number() OVER (PARTITION BY word ORDER BY words DESC, entity_id) = 1
"""

# A rule's target is a key, or else a name; a name means the user's own record if one has it.
_RULED = """
    CREATE TABLE ruled AS
    WITH by_key AS (
        SELECT r.*, k.entity_id FROM rule r JOIN entity_key k ON k.key = r.target_key
    ), by_name AS (
        SELECT r.*, e.entity_id
        FROM rule r JOIN evidence e ON e.term = r.target ANTI JOIN by_key b ON b.target_key = r.target_key
        QUALIFY r.action = 'block' OR row_number() OVER (
            PARTITION BY r.term, r.target, r.action
            ORDER BY e.source = 'record' DESC, e.source = 'field' DESC, e.source IN ('title', 'lemma') DESC,
                     e.count DESC, e.entity_id) = 1
    )
    SELECT DISTINCT * FROM (FROM by_key UNION ALL FROM by_name)
"""

_ALIASES = """
    SELECT term, entity_id, source, arg_max(display, (count, display)) AS display, round(sum(count), 6) AS count
    FROM (
        SELECT term, entity_id, source, display, sum(count) AS count
        FROM evidence ANTI JOIN (FROM ruled WHERE action = 'block') USING (term, entity_id) GROUP BY ALL
        UNION ALL
        SELECT term, entity_id, 'user', typed, 1 FROM ruled WHERE action = 'add')
    WHERE term <> ''
    GROUP BY term, entity_id, source
"""


def gather_aliases(sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `evidence`."""
    sql.execute(_EVIDENCE)
    sql.execute(_UNNUMBERED)


def write_aliases(job: Job, sql: duckdb.DuckDBPyConnection) -> int:
    sql.execute(f"CREATE VIEW rule AS FROM {job.table('corrections', 'rules')} WHERE kind = 'alias'")
    sql.execute(_RULED)
    # An alias may also name a term that no entity has; the `terms` stage makes it a form of that term.
    job.write(sql, "working-aliases", "FROM rule ANTI JOIN ruled USING (term, target) WHERE action = 'add'")
    return job.write(sql, "kg_alias", _ALIASES)
