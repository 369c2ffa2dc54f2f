"""What the IsA network says of a text's terms: `Lipitor` is a medication, and `Disney Plus` a streaming service.

A term speaks for a label as far as the nearest of its concepts is like that label.
"""

import numpy as np
from numpy.typing import NDArray

from kgstore.model.reader import Tables, TextBatch, WordMemory
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats, Ints, chunks, spans
from kgstore.numeric.vectors import quantise
from kgstore.query.classify.spans import LONGEST, Keys, covering_phrases, phrase_key, sieve_of
from kgstore.store.arrays import Folder, numbered, row_starts
from kgstore.store.database import Database, Part
from kgstore.text.plurals import plurals
from kgstore.text.wordlists import FUNCTION_WORDS

POWER = 4  # to which a likeness is raised, so that one plain instance outweighs many faint ones
_MOST_TERMS, _MOST_CONCEPTS = (
    1_000_000,
    8,
)  # of an imported network the best attested will do; concepts of each term

# An edge is as sure as it is true, and of the term's usual sense. Stores of earlier formats lack both figures.
_EDGES = f"""
    WITH common AS (
        SELECT instance FROM kg_isa WHERE len(string_split(instance, ' ')) <= {LONGEST}
        GROUP BY ALL ORDER BY round(sum(weight), 4) DESC, instance LIMIT {_MOST_TERMS})
    SELECT instance, concept, ({{sure}})::REAL AS sure FROM kg_isa SEMI JOIN common USING (instance)
    WHERE sure >= 0.3 AND p_concept >= 0.02
    QUALIFY row_number() OVER (PARTITION BY instance ORDER BY p_concept DESC, concept) <= {_MOST_CONCEPTS}"""


class TermKinds(Part):
    keys: Keys  # of the terms and their plurals, sorted
    sieve: NDArray[np.bool_]
    terms: Ints  # by key
    _starts: Ints  # of each term's edges
    _concepts: Ints  # by edge
    _sure: Floats
    _vectors: NDArray[np.int8]  # by concept

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        graded = "truth * usual" if db.has_table("kg_ancestor") else "sqrt(p_concept)"
        edges = db.columns(f"FROM ({_EDGES.format(sure=graded)}) ORDER BY instance, concept")
        (terms, of_terms), (concepts, of_concepts) = numbered(edges["instance"]), numbered(edges["concept"])
        found: dict[int, int] = {}
        for number, term in enumerate(terms):
            words = term.split()
            if words and words[0] not in FUNCTION_WORDS and words[-1] not in FUNCTION_WORDS:
                found[phrase_key(words)] = number
                if (many := plurals(term)[0]) not in FUNCTION_WORDS:
                    found.setdefault(phrase_key(many.split()), number)
        keys, static = np.fromiter(found, np.uint64, len(found)), db.part(WordVectors)
        folder.save_array("keys", np.sort(keys))
        folder.save_array("sieve", sieve_of(keys))
        folder.save_array("terms", np.fromiter(found.values(), np.int32, len(found))[np.argsort(keys)])
        folder.save_array("starts", row_starts(of_terms, len(terms)))
        folder.save_array("concepts", of_concepts.astype(np.int32))
        folder.save_array("sure", edges["sure"])
        vectors = np.zeros((len(concepts), static.dimensions), np.int8)
        for rows in chunks(np.arange(len(concepts))):
            vectors[rows] = quantise(static.texts([concepts[row] for row in rows]))
        folder.save_array("vectors", vectors)

    def likeness(self, terms: Ints, labels: Floats, lengths: Floats) -> Floats:
        """Terms x labels, whose vectors are whole numbers, so that a product does not depend on the other terms."""
        if not len(terms):
            return np.zeros((0, len(labels)), np.float32)
        sizes = self._starts[terms + 1] - self._starts[terms]
        firsts = np.cumsum(sizes) - sizes
        edges = spans(self._starts[terms], sizes)
        concepts, slots = np.unique(self._concepts[edges], return_inverse=True)
        vectors = self._vectors[concepts].astype(np.float32)
        cosines = (
            vectors @ labels.T / (np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1)[:, None] * lengths)
        )
        return np.maximum.reduceat(np.maximum(cosines, 0)[slots] * self._sure[edges, None], firsts)


class Instances:
    """How far each term is an instance of each label, worked out when the term is first met."""

    def __init__(self, db: Database, labels: Floats, lengths: Floats) -> None:
        self._kinds, self._labels, self._memory = db.part(TermKinds), (labels, lengths), WordMemory(db)

    def of_tokens(self, batch: TextBatch) -> tuple[Floats, Ints]:
        """A table of likenesses to the `POWER`, and each token's row in it."""
        may_open = batch.words.is_content | batch.words.is_negation  # no term opens with a function word
        found, of_tokens = covering_phrases(
            batch.tokens, batch.words.words, may_open, self._kinds.keys, self._kinds.sieve
        )
        distinct = np.array(names := sorted(set(found.tolist())), np.intp)

        def work_out(places: Ints) -> Tables:
            new = distinct[places]
            table = np.zeros((len(new), len(self._labels[0])), np.float32)
            table[new >= 0] = self._kinds.likeness(self._kinds.terms[new[new >= 0]], *self._labels) ** POWER
            return [table]

        (table,), rows = self._memory.recall(names, work_out)
        return table, rows[distinct.searchsorted(found)][of_tokens]
