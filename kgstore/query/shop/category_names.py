"""How well a word fits each category's name, which is all there is to go by until a category has products."""

import re
from collections.abc import Sequence

import numpy as np

from kgstore.linalg import Floats
from kgstore.query.shop.products import plain_head, root
from kgstore.query.word_vectors import WordVectors
from kgstore.store.arrays import Folder
from kgstore.text.tokens import content_words, words

_ALTERNATIVES = re.compile(r"[,&/+]|\b(?:and|or)\b", re.IGNORECASE)
_ANCESTOR = 0.5  # the weight of a word in the name of a broader category
FITS = ("whole name", "any word", "a head", "share of the words")


def alternatives(name: str) -> list[list[str]]:
    """The things that a name lists. `Coffee & Side Tables` has no coffee, but `Sofas & Couches` has sofas."""
    parts = [found for part in _ALTERNATIVES.split(name) if (found := words(part))]
    if len(parts) > 1 and len(parts[-1]) > 1 and parts[-1][-1].endswith("s"):
        return [part if part[-1].endswith("s") else [*part, parts[-1][-1]] for part in parts]
    return parts


class CategoryNames:
    @staticmethod
    def save(folder: Folder, vectors: WordVectors, paths: Sequence[Sequence[str]]) -> None:
        """Each path ends in a category's own name."""
        rows: dict[str, int] = {"": 0}  # for a name without words
        members, weights, starts = list[int](), list[tuple[float, ...]](), []
        for *ancestors, name in paths:
            heads = {part[plain_head(part)] for part in alternatives(name)}
            own = list(dict.fromkeys(content_words(name))) or [""]
            inherited = [word for word in content_words(" ".join(ancestors)) if word not in own]
            starts.append(len(members))
            members += [rows.setdefault(word, len(rows)) for word in (*own, *inherited)]
            weights += [(1, word in heads, 1 / len(own)) for word in own] + [(_ANCESTOR, 0, 0)] * len(
                inherited
            )
        phrases = vectors.phrases([path[-1] for path in paths])
        folder.save_strings("name words", rows)
        folder.save_array("name vectors", np.vstack([phrases, vectors.look_up(list(rows)).vectors]))
        folder.save_array("name weights", np.array(weights, np.float32).T.copy())
        folder.save_array("name members", np.array([*members, *starts]))

    def __init__(self, folder: Folder) -> None:
        self._vectors, self._weights = folder.array("name vectors"), folder.array("name weights")
        self._members, self._starts = np.split(folder.array("name members"), [self._weights.shape[1]])
        self.roots: dict[str, list[int]] = {}
        for row, word in enumerate(folder.strings("name words")):
            self.roots.setdefault(root(word), []).append(row)

    def fits(self, word: str, vector: Floats) -> Floats:
        """A row for each of FITS, and a column for each category."""
        count, cosines = len(self._starts), self._vectors.dot(vector)
        likeness = np.maximum(cosines[count:], 0) ** 2
        if same := self.roots.get(root(word)):
            likeness[same] = 1
        weighed = self._weights * likeness.take(self._members)
        found = np.empty((len(FITS), count), np.float32)
        found[0] = cosines[:count]
        found[1:3] = np.maximum.reduceat(weighed[:2], self._starts, axis=1)
        found[3] = np.add.reduceat(weighed[2], self._starts)
        return found
