"""The terms to look for in the texts, besides the names of entities."""

import duckdb

from kgstore.pipeline.stage import Job

_LONGEST = 3
_MOST_ADOPTED = 1_000_000  # of a network's terms, the most frequent; the rest are too rare to get a context


def list_discovered(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `discovered(term)`: what this build or an earlier one found in the user's documents."""
    sql.execute(
        f"""CREATE TABLE discovered AS
            SELECT term FROM alias SEMI JOIN (FROM entity WHERE kind = 'field') ON id = entity_id
            UNION SELECT term FROM base.kg_phrase WHERE discovered
            UNION SELECT term FROM {job.table("knowledge", "terms")} WHERE discovered"""
    )


def adopt_network_terms(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Look for the terms of imported IsA networks too, so that they get contexts and vectors."""
    sql.execute(
        f"""INSERT INTO discovered
            SELECT term FROM (SELECT unnest([instance, concept]) AS term, count FROM {job.table("networks", "rows-*")})
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) a ON a.word = split_part(term, ' ', 1)
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) z ON z.word = split_part(term, ' ', -1)
            ANTI JOIN alias USING (term) ANTI JOIN discovered USING (term)
            WHERE len(string_split(term, ' ')) <= {_LONGEST} AND regexp_matches(term, '\\pL')
            GROUP BY term ORDER BY sum(count) DESC, term LIMIT {_MOST_ADOPTED}"""
    )
