"""How often each entity is referred to, and how often each term is a link or has a capital."""

import numpy as np

from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part


class LinkCounts(Part):
    """Logarithms of one more than each count.

    `entities` has, by id, the texts that refer to an entity, the editors' links among them, and its own words.
    `terms` has, by row of the `Lexicon`, a term's links, and the texts that have it without and with a capital.
    """

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        cited = "UNION ALL SELECT entity_id, texts, links FROM kg_citation" * db.has_table("kg_citation")
        queries = {
            "entities": f"""
                SELECT coalesce(texts, 0) AS texts, coalesce(links, 0) AS links, words FROM kg_entity LEFT JOIN (
                    SELECT id, sum(texts) AS texts, sum(links) AS links FROM (
                        SELECT target_id AS id, 1 AS texts, explicit::INTEGER AS links FROM kg_link {cited})
                    GROUP BY id) USING (id)
                ORDER BY id""",
            "terms": """
                SELECT coalesce(links, 0) AS links, coalesce(lower, 0) AS lower, coalesce(upper, 0) AS upper
                FROM kg_term LEFT JOIN kg_phrase USING (term) LEFT JOIN (
                    SELECT term, sum(count) AS links FROM kg_alias WHERE source = 'anchor' GROUP BY term) USING (term)
                ORDER BY term""",
        }
        for name, query in queries.items():
            counts = np.column_stack(list(db.columns(query).values())).astype(np.float32)
            folder.save_array(name, np.log1p(counts).astype(np.float16))

    def __init__(self, db: Database, folder: Folder) -> None:
        self.entities, self.terms = folder.array("entities"), folder.array("terms")
