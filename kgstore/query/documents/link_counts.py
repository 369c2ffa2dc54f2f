"""How often each entity is referred to, and how often each term is a link or has a capital."""

import numpy as np

from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part

# The commonest name that a word closes, if that accounts for a fair share of the word's uses.
_FULL_NAMES = """
    SELECT word, arg_max(row, (name.count, row)) AS row
    FROM (SELECT row, count, words[-1] AS word
          FROM (SELECT *, string_split(term, ' ') AS words, row_number() OVER (ORDER BY term) - 1 AS row FROM kg_term)
          WHERE len(words) > 1 AND count >= 3 AND display <> lower(display)) name
    JOIN kg_word w USING (word)
    WHERE word NOT IN (SELECT term FROM kg_meaning) AND w.upper > 4 * w.lower AND name.count >= 0.15 * w.count
      AND length(word) > 2
    GROUP BY word ORDER BY word"""

# A field's documents also use everyday words such as `task`, whose meaning they do not thereby settle.
_OWN = """
    SELECT DISTINCT term || ' ' || entity_id FROM kg_alias JOIN kg_entity e ON e.id = entity_id
    WHERE source = 'user' OR (source = 'field' AND (e.proper OR contains(term, ' ') OR display <> lower(display)))"""


class LinkCounts(Part):
    """Logarithms of one more than each count.

    `entities` has, by id, the texts that refer to an entity, the editors' links among them, and its own words.
    `terms` has, by row of the `Lexicon`, a term's links, and the texts that have it without and with a capital.
    `full_names` has the row of the name that a word is short for, if it is no term itself: `lakers`.
    `own` has a term and an entity's id, with a space between, where the user's own data gives it that meaning.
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
        names = db.columns(_FULL_NAMES)
        folder.save_index("full_names", names["word"].tolist(), names["row"])
        folder.save_index("own", list(db.texts(_OWN)))

    def __init__(self, db: Database, folder: Folder) -> None:
        self.entities, self.terms = folder.array("entities"), folder.array("terms")
        self.full_names, self.own = folder.index("full_names"), folder.index("own")
