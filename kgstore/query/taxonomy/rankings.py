"""The ways to rank an edge, as functions of n(i, c), n(i), n(c) and the total weight."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from kgstore.choices import Rank
from kgstore.query.taxonomy.settings import SETTINGS

RANKS: tuple[Rank, ...] = get_args(Rank)
Weights = NDArray[np.float64]
Total = Weights | float


def concept_typicality(joint: Weights, instance: Total, concept: Total, total: float) -> Weights:
    """Chapter 3: P(c|i)."""
    return joint / instance


def instance_typicality(joint: Weights, instance: Total, concept: Total, total: float) -> Weights:
    """Chapter 3: P(i|c)."""
    return joint / concept


def basic_level(joint: Weights, instance: Total, concept: Total, total: float) -> Weights:
    """P(c|i) P(i|c), with P(i|c) smoothed."""
    return joint / instance * joint / (concept + SETTINGS.smoothing)


def npmi(joint: Weights, instance: Total, concept: Total, total: float) -> Weights:
    """log(P(i, c) / (P(i) P(c))) / -log P(i, c), from -1 to 1. A network's only edge scores 1."""
    surprise = np.log(total / joint)
    association = np.log(joint * total / (instance * concept))
    return np.asarray(np.divide(association, surprise, out=np.ones_like(joint), where=surprise > 1e-12))


def scorer(
    rank: Rank, of: Literal["concepts", "instances"]
) -> Callable[[Weights, Total, Total, float], Weights]:
    """`typicality` is the probability of what is listed, given what is asked about; `reverse` is the other one."""
    if rank in ("typicality", "reverse"):
        return concept_typicality if (rank == "typicality") == (of == "concepts") else instance_typicality
    return basic_level if rank == "basic" else npmi
