"""Which terms an extension has to weigh again.

All that the weighing of a term reads is summed into a digest, which the store keeps. A term whose digest is the
base's keeps the base's edges and senses, whether documents, edges or corrections came or went.
A table that `claims`, `clusters` or `weighing` reads must be counted here.
"""

import duckdb

from kgstore.fingerprint import code_digest

MOST_TOUCHED = 0.5  # of the terms; after a larger change, what is known of each concept is counted again too

# Nearly every concept lies under the backbone, so a new row of that touches all terms, as a change to the code does.
_DIGESTS = """
    CREATE TABLE node_digest AS
    WITH own AS MATERIALIZED (
        SELECT node, sum(digest) AS of_node FROM (
            SELECT node, hash(above, name, entity, steps, round(score, 9), wordnet) AS digest FROM reach
            UNION ALL SELECT entity, hash(term) FROM misnomer)
        GROUP BY node)
    SELECT node, sum(of_node) AS of_node FROM (
        FROM own UNION ALL
        SELECT place.node, hash(label, label_entity, kind, of_node) FROM place LEFT JOIN own ON own.node = label_entity)
    GROUP BY node;

    CREATE TABLE concept_digest AS
    WITH meant AS (
        SELECT phrase, entity,
               hash(of_name, concept, label, kind, size, rank, round(ln(odds / max(odds) OVER same), 2)) AS digest
        FROM reading WINDOW same AS (PARTITION BY phrase, of_name)
        UNION ALL SELECT phrase, entity, hash(concept) FROM modified
        UNION ALL SELECT phrase, entity, 1 FROM as_given
        UNION ALL SELECT term, arg_max(entity_id, (in_field, entity_id)), 2 FROM of_field GROUP BY term
        UNION ALL SELECT phrase, NULL, hash(one, other) FROM reading
        JOIN (SELECT *, unnest([one, other]) AS head FROM alike) ON head = coalesce(kind, head(phrase)))
    SELECT phrase AS concept, sum(hash(digest, entity, of_node)) AS of_concept
    FROM meant LEFT JOIN node_digest ON node = entity GROUP BY phrase;

    CREATE TABLE entity_digest AS
    SELECT entity_id, sum(digest) AS of_entity FROM (
        SELECT id AS entity_id, hash(kind, proper, words) AS digest FROM entity
        UNION ALL SELECT entity_id, hash(texts, links) FROM cited
        UNION ALL SELECT node, hash(above) FROM blocked_step WHERE node >= 0
        UNION ALL SELECT entity_id, hash(concept, concept_entity, weight, source, trusted, is_sure, of_node)
        FROM (FROM label UNION ALL BY NAME FROM pointer) LEFT JOIN node_digest ON node = concept_entity
        UNION ALL SELECT instance_entity_id, hash(concept, support, weight, trusted, of_concept)
        FROM (FROM defining UNION ALL BY NAME
              SELECT instance_entity_id, concept, trusted FROM evidence WHERE pattern = 'record')
        LEFT JOIN concept_digest USING (concept))
    GROUP BY entity_id;

    CREATE TABLE term_digest AS
    WITH read AS (
        SELECT term, entity_id, hash(prior, proper, mentions) AS digest FROM meaning
        UNION ALL SELECT term, entity_id, hash(display, noun, share, same, concepts, count)
        FROM lexicon LEFT JOIN (SELECT word AS term, count FROM word) USING (term)
        UNION ALL SELECT term, NULL, hash(concept, of_node) FROM (SELECT term, unnest(concepts) AS concept FROM lexicon)
        JOIN backbone USING (concept) JOIN node_digest ON node = entity_id
        UNION ALL SELECT term, NULL, hash(upper) FROM phrase WHERE upper > 0
        UNION ALL SELECT term, NULL, hash(entity_id, uses, round(in_field, 6), is_users) FROM naming
        UNION ALL SELECT instance, entity_id, hash(head, aptness) FROM (SELECT *, about AS entity_id FROM apt)
        UNION ALL SELECT instance, instance_entity_id, hash(concept, source, pattern, trusted, count, of_concept)
        FROM evidence LEFT JOIN concept_digest USING (concept)
        UNION ALL SELECT term, entity_id, hash(action, kind, concept, of_concept)
        FROM rule LEFT JOIN concept_digest USING (concept))
    SELECT term, hash(sum(hash(digest, entity_id, of_entity)), $code,
                      (SELECT sum(hash(concept, entity_id, kind)) FROM backbone)) AS digest
    FROM read LEFT JOIN entity_digest USING (entity_id) GROUP BY term
"""


def digests(edges: str) -> str:
    """SQL for what a store with these edges keeps. A removal takes some terms' edges away, and that counts too."""
    return (
        f"SELECT term, hash(digest, term, term IN (SELECT instance FROM {edges})) AS digest FROM term_digest"
    )


def find_touched(sql: duckdb.DuckDBPyConnection, earlier: str | None) -> bool:
    """Make the table `touched` from the base's digests. Says whether it is worth weighing those terms alone."""
    sql.execute(_DIGESTS.replace("$code", repr(code_digest("kgstore.pipeline.senses.stage"))))
    if earlier is None:
        return False
    sql.execute(
        f"""CREATE TABLE touched AS
            SELECT term FROM ({digests("base.kg_isa")}) ANTI JOIN {earlier} USING (digest)
            UNION SELECT instance FROM (SELECT instance FROM base.kg_isa UNION ALL SELECT instance
                FROM base.kg_conflict)
            ANTI JOIN term_digest ON term = instance
            -- The user's own instances stay ahead of all others, so their weights follow those.
            UNION SELECT instance FROM base.kg_isa WHERE trusted"""
    )
    (touched,), (every,) = (
        sql.execute(f"SELECT count(*) FROM {name}").fetchall()[0] for name in ("touched", "term_digest")
    )
    return bool(touched <= MOST_TOUCHED * every)
