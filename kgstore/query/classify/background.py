"""What ordinary text looks like in a store, which is what a label's evidence is measured against."""

from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import FEW_VECTORS, Floats, Ints, centre, matrix_of, unit
from kgstore.query.esa import Esa
from kgstore.store.arrays import Folder, fill
from kgstore.store.database import Database, Part
from kgstore.text.tokens import FUNCTION_WORDS

_SAMPLE = 10_000  # stems; with a third as many, the luck of the draw moves accuracy by 0.01
_NAMES = 0.25  # what a capitalised use counts for, since users' texts are seldom about the corpus's names
_CSR = ("data", "indices", "indptr")


def _systematic_sample(sizes: Floats, count: int) -> tuple[Ints, Floats]:
    """Positions drawn at even steps along the running total of sizes, and each one's chance of being drawn."""
    chances = np.minimum(sizes * (count / max(sizes.sum(), 1e-9)), 1)
    chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(chances, dtype=np.float64) + 0.5), prepend=0) > 0)
    return chosen, chances[chosen]


def postings_of(esa: Esa) -> csr_array:
    """Stems x entities, on the mapped arrays. With indices of two widths SciPy would copy them."""
    starts = esa.starts.astype(np.int32) if len(esa.entities) < 2**31 else esa.starts
    return csr_array((esa.weights, esa.entities, starts), shape=(len(esa.idf), esa.size))


class Background(Part):
    """A sample of ESA `stems`, each with the `frequency` of all that it stands for.

    `by_entity` is their unit postings as entities x sample, so that a label's bag reaches them at once.
    """

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        esa = db.part(Esa)
        found = db.columns(
            f"""SELECT id, sum(count * ({_NAMES} + {1 - _NAMES} * (lower + 1) / (lower + upper + 2))) AS count
                FROM kg_word JOIN kg_stem USING (stem)
                WHERE regexp_matches(word, '\\pL') AND word NOT IN (SELECT unnest(?))
                GROUP BY id ORDER BY count DESC, id""",
            [sorted(FUNCTION_WORDS)],
        )
        chosen, chances = _systematic_sample(found["count"] * esa.idf[found["id"]], _SAMPLE)
        folder.save_array("stems", found["id"][chosen])
        folder.save_array("frequency", found["count"][chosen] / chances)
        by_entity = unit(postings_of(esa)[found["id"][chosen]]).T.tocsr()
        for name in _CSR:
            folder.save_array(name, getattr(by_entity, name))

    def __init__(self, db: Database, folder: Folder) -> None:
        self.stems, self.frequency = folder.array("stems"), folder.array("frequency")
        self.by_entity = csr_array(tuple(map(folder.array, _CSR)), shape=(db.part(Esa).size, len(self.stems)))


class WordSpace(Part):
    """Unit word vectors about the mean of running text, where `query.embeddings` has the mean of the vocabulary.

    `focus` is each one's length before that, 1 on average. `by_stem` has the row of each ESA stem's commonest
    word. The last row is of zeros, so that -1 can stand for a word without a vector. `sampled` has the rows
    of the background side by side, since gathering them would page in the whole matrix.
    """

    model: ClassVar[str]

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        esa = db.part(Esa)
        table = f"FROM kg_word_vector WHERE model = '{cls.model}' AND NOT contains(word, ' ')"
        found = db.columns(
            f"""SELECT word, coalesce(count, 0) AS count, coalesce(id, -1) AS stem
                FROM (SELECT rowid AS row, word {table}) LEFT JOIN kg_word USING (word) LEFT JOIN kg_stem USING (stem)
                ORDER BY row"""
        )
        words, stems = found["word"].tolist(), found["stem"]
        folder.save_index("rows", words)
        usable = np.flatnonzero((stems >= 0) & np.array([word not in FUNCTION_WORDS for word in words], bool))
        usable = usable[np.argsort(-found["count"][usable], kind="stable")]
        with_vector, first = np.unique(stems[usable], return_index=True)
        by_stem = np.full(len(esa.idf), -1, np.int32)
        by_stem[with_vector] = usable[first]
        folder.save_array("by_stem", by_stem)
        shares = np.zeros(len(words))
        shares[usable] = found["count"][usable] * esa.idf[stems[usable]]
        dimensions = db.value(f"SELECT len(vector) {table} LIMIT 1") or 1
        vectors = folder.new_array("vectors", (len(words) + 1, dimensions), np.float32)
        fill(vectors, map(matrix_of, db.batches(f"SELECT vector {table}", size=8192)))
        focus = np.append(centre(vectors, np.arange(len(words)), shares), np.float32(1))
        if np.count_nonzero(shares) < FEW_VECTORS:
            focus[:] = 1
        focus[:-1] /= shares @ focus[:-1] / max(shares.sum(), 1) or 1
        folder.save_array("focus", focus)
        folder.save_array("sampled", vectors[by_stem[db.part(Background).stems]])

    def __init__(self, db: Database, folder: Folder) -> None:
        self.sampled: Floats = folder.array("sampled")
        self.rows, self.by_stem = folder.index("rows"), folder.array("by_stem")
        self.vectors: Floats = folder.array("vectors")
        self.focus: Floats = folder.array("focus")


class TrainedWords(WordSpace):
    model = "crx"


class DistilledWords(WordSpace):
    """The vectors of `build --encoder`. Without it there are none."""

    model = "encoder"
