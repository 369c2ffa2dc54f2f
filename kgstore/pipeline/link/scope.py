"""The terms whose meanings an extension can change. The others keep the rows that the base has.

A term's priors rest on how the texts use it, and on the fame of each of its entities, which rests on their other names.
"""

import duckdb

from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.stage import Job


def _find_seeds(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make `seed`: the terms that the new texts may hold, and those of which the other sources say something."""
    sql.execute(
        f"""CREATE TABLE new_word AS
            SELECT DISTINCT unnest([word] || singulars(word)) AS word FROM {job.changed("identify", "kg_word")};
            INSERT INTO new_word SELECT term FROM earlier_plural SEMI JOIN new_word ON word = form;

            CREATE TABLE seed AS
            WITH opening AS (
                SELECT DISTINCT term FROM (SELECT term FROM every_alias UNION ALL SELECT term FROM every_lexicon
                                           UNION ALL FROM discovered)
                SEMI JOIN new_word ON word = split_part(term, ' ', 1)
            ), described AS (
                SELECT id FROM {job.changed("identify", "kg_entity")}
                UNION SELECT entity_id FROM {known(job, "entities")}
                UNION SELECT entity_id FROM {job.table("identify", "targets")}
                UNION SELECT other_id FROM {job.table("identify", "pointers")}
                UNION SELECT target_id FROM base.kg_link
                WHERE source_id IN (SELECT entity_id FROM {job.table("identify", "owners")}))
            SELECT term FROM (SELECT term, unnest(string_split(term, ' ')) AS word FROM opening)
            GROUP BY term HAVING bool_and(word IN (FROM new_word))
            UNION SELECT term FROM every_alias WHERE entity_id IN (FROM described)
            UNION SELECT term FROM {job.changed("identify", "kg_alias")}
            UNION SELECT term FROM {job.changed("identify", "kg_lexicon")}
            UNION SELECT term FROM {job.table("knowledge", "terms")}
            UNION SELECT term FROM {job.table("knowledge", "names")}
            UNION FROM discovered ANTI JOIN (FROM base.kg_phrase WHERE discovered) USING (term);

            INSERT INTO seed
            SELECT unnest(plurals(term) || singulars(term)) FROM seed EXCEPT FROM seed;
            INSERT INTO seed SELECT term FROM earlier_plural WHERE form IN (FROM seed) EXCEPT FROM seed"""
    )


_AROUND = """
    CREATE MACRO entities_of(terms) AS TABLE
    SELECT entity_id FROM every_alias SEMI JOIN query_table(terms) USING (term);

    CREATE TABLE scope AS
    FROM seed UNION SELECT term FROM every_alias WHERE entity_id IN (
        FROM entities_of(seed) UNION SELECT entity_id FROM base.kg_alias SEMI JOIN seed USING (term));
    CREATE TABLE near AS FROM scope UNION SELECT term FROM every_alias WHERE entity_id IN (FROM entities_of(scope));

    CREATE OR REPLACE MACRO in_scope(term) AS term IN (FROM scope);
    DROP VIEW alias;
    CREATE TABLE alias AS FROM every_alias WHERE entity_id IN (FROM entities_of(near));
    CREATE OR REPLACE VIEW lexicon AS FROM every_lexicon SEMI JOIN near USING (term);
    DELETE FROM discovered WHERE term NOT IN (FROM near)
"""

# Only a seed has all its forms in view.
OTHER_PLURALS = """
    DELETE FROM plural_form WHERE term NOT IN (FROM seed);
    INSERT INTO plural_form FROM earlier_plural ANTI JOIN plural_form USING (form) WHERE term NOT IN (FROM seed)
"""


def narrow(job: Job, sql: duckdb.DuckDBPyConnection, plurals: str) -> None:
    """Make `scope`, and cut `alias`, `lexicon` and `discovered` down to what its terms need.

    `plurals` is SQL for the base's table `plural_form`.
    """
    sql.execute(
        f"""CREATE VIEW earlier_plural AS FROM {plurals};
            CREATE TABLE every_alias AS FROM alias;
            CREATE VIEW every_lexicon AS FROM {job.table("identify", "kg_lexicon")}"""
    )
    _find_seeds(job, sql)
    sql.execute(_AROUND)
