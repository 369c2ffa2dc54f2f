"""A text as a bag of entities."""

import numpy as np

from kgstore.errors import check_positive
from kgstore.query.entities import KINDS, Entities
from kgstore.query.esa import BAG_SIZE, Esa
from kgstore.query.lexicon import Lexicon
from kgstore.results import Scored
from kgstore.store.database import Database


def conceptualize(db: Database, text: str, top: int) -> list[Scored]:
    check_positive("top", top)
    entities = db.part(Entities)
    bag = db.part(Esa).bag(text, max(top, BAG_SIZE))
    if not len(bag.entities):
        raise db.part(Lexicon).unknown(text)
    # Untitled texts are dimensions of the index too, but say little as an answer unless they are all there is.
    named = np.flatnonzero(entities.kinds[bag.entities] != KINDS.index("text"))
    shown = named if len(named) else np.arange(len(bag.entities))
    length = np.linalg.norm(bag.weights[:BAG_SIZE])
    return [
        entities.scored(bag.entities[position], bag.weights[position] / length) for position in shown[:top]
    ]
