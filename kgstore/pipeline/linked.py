"""What later stages read of the `link` stage's outputs."""

from kgstore.pipeline.stage import Job


def citations(job: Job) -> str:
    """SQL for the number of `texts` that refer to each entity, and of `links` that editors made among those."""
    return f"""(SELECT entity_id, sum(texts) AS texts, sum(links) AS links FROM (
                    SELECT target_id AS entity_id, 1 AS texts, explicit::INTEGER AS links
                    FROM {job.table("link", "kg_link")} UNION ALL FROM {job.table("link", "kg_citation")})
                GROUP BY entity_id)"""


def meanings(job: Job) -> str:
    """SQL for the meanings of every term. Those that this build has weighed have not been through `priors`."""
    if not job.is_patch("link", "kg_phrase"):
        return job.table("link", "meanings")
    return f"""(FROM {job.table("link", "meanings")} UNION ALL BY NAME
                FROM base.kg_meaning ANTI JOIN {job.changed("link", "kg_phrase")} USING (term))"""
