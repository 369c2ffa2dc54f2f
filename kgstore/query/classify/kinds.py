"""The IsA network between single words: a pear is a fruit, and less directly a food."""

import numpy as np
from scipy.sparse import csr_array

from kgstore.query.esa import Esa
from kgstore.store.arrays import Folder, row_starts
from kgstore.store.database import Database, Part

_LEAST = 0.03  # weaker ties are rare senses and extraction errors
_FAMILIAR = 30  # a word in this many texts has half its ties: its postings and vector now say it better
_STEP = 0.8  # what is left of a tie after one more edge

# A concept is known by its head, the last word. Each word's ties are scaled so that its strongest is 1, and of
# the words that share a stem the commonest speaks for it.
_TIES = f"""
    WITH edge AS (
        SELECT instance, concept, p_concept / max(p_concept) OVER (PARTITION BY instance) AS tie
        FROM kg_isa QUALIFY tie >= {_LEAST}
    ), one AS (
        SELECT id, concept, tie FROM edge JOIN kg_word ON word = instance JOIN kg_stem USING (stem)
        QUALIFY dense_rank() OVER (PARTITION BY id ORDER BY count DESC, word) = 1
    ), two AS (
        SELECT id, edge.concept, max(one.tie * edge.tie * {_STEP}) AS reach
        FROM one JOIN edge ON instance = one.concept GROUP BY ALL HAVING reach >= 0.2
    ), three AS (
        SELECT id, edge.concept, max(reach * tie * {_STEP}) AS reach
        FROM two JOIN edge ON instance = two.concept GROUP BY ALL HAVING max(two.reach * tie) >= 0.4
    )
    SELECT tie.id AS instance, head.id AS concept, max(tie / (1 + own.documents / {_FAMILIAR}))::REAL AS tie
    FROM (FROM one UNION ALL FROM two UNION ALL FROM three) tie JOIN kg_stem own ON own.id = tie.id
    JOIN kg_word ON word = string_split(concept, ' ')[-1] JOIN kg_stem head ON head.stem = kg_word.stem
    WHERE tie.id <> head.id GROUP BY ALL
"""


class Kinds(Part):
    """`ties` is a matrix of ESA stems by ESA stems: how surely the first is a kind of the second, up to 1."""

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        with db.new_cursor() as sql:
            sql.execute(f"CREATE TEMP TABLE word_tie AS {_TIES}")
            ties = sql.execute("FROM word_tie ORDER BY instance, concept").fetchnumpy()
        folder.save_array(
            "starts", row_starts(np.asarray(ties["instance"]), len(db.part(Esa).idf)).astype(np.int32)
        )
        folder.save_array("concepts", np.asarray(ties["concept"], np.int32))
        folder.save_array("ties", np.asarray(ties["tie"], np.float32))

    def __init__(self, db: Database, folder: Folder) -> None:
        starts = folder.array("starts")
        size = len(starts) - 1
        self.ties = csr_array((folder.array("ties"), folder.array("concepts"), starts), shape=(size, size))
