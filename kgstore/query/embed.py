"""A text as one dense vector."""

import warnings
from collections.abc import Sequence
from typing import get_args

import numpy as np

from kgstore.choices import EmbedMethod
from kgstore.errors import KGStoreWarning, check_choice, check_positive
from kgstore.linalg import Floats, unit
from kgstore.query.embeddings import Crx, space_of
from kgstore.query.esa import Esa, densify
from kgstore.store.database import Database
from kgstore.text.tokens import content_words


def embed(db: Database, texts: Sequence[str], method: str, bag_size: int) -> Floats:
    check_choice("method", method, get_args(EmbedMethod))
    method = "words" if method == "default" else method
    check_positive("dimensions", bag_size)
    space = db.part(Crx) if method == "words" else space_of(db, method)
    matrix = np.full((len(texts), space.dimensions), np.nan, np.float32)
    for row, text in enumerate(texts):
        if method == "words":
            vector = space.text(content_words(text))
        else:
            vector = densify(db.part(Esa).bag(text, bag_size), space)
        if vector is not None:
            matrix[row] = unit(vector)
    if unknown := int(np.isnan(matrix[:, 0]).sum()):
        message = f"{unknown} of {len(texts)} texts have no word that the store has a vector for; their rows are NaN."
        warnings.warn(message, KGStoreWarning, stacklevel=3)
    return matrix
