"""One row of a task's report."""

from collections.abc import Iterable
from dataclasses import dataclass

WITHOUT_STORE = "without the store"


@dataclass(frozen=True)
class Result:
    subset: str
    method: str
    metric: str
    value: float
    items: int
    coverage: float | None = None  # the share of items that the store could have got right


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else float("nan")
