"""The link graph between entities, and the Wikipedia link measure."""

import math

import numpy as np

from kgstore.linalg import Ints
from kgstore.store.arrays import Folder, row_starts
from kgstore.store.database import Database, Part


class Links(Part):
    """Editors' links and found mentions alike, since most texts come without links."""

    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        count = db.value("SELECT count(*) FROM kg_entity")
        for name, near, far in (("in", "target_id", "source_id"), ("out", "source_id", "target_id")):
            columns = db.columns(f"SELECT {near}, {far} FROM kg_link ORDER BY {near}, {far}")
            folder.save_array(f"{name}_starts", row_starts(columns[near], count))
            folder.save_array(name, columns[far])

    def __init__(self, db: Database, folder: Folder) -> None:
        self._in_starts, self._in = folder.array("in_starts"), folder.array("in")
        self._out_starts, self._out = folder.array("out_starts"), folder.array("out")
        self.size = len(self._in_starts) - 1

    def incoming(self, entity: int) -> Ints:
        return self._in[self._in_starts[entity] : self._in_starts[entity + 1]]

    def outgoing(self, entity: int) -> Ints:
        return self._out[self._out_starts[entity] : self._out_starts[entity + 1]]

    def wlm(self, a: int, b: int) -> float:
        """Milne and Witten's measure: one minus the normalised distance between two sets of incoming links."""
        into_a, into_b = self.incoming(a), self.incoming(b)
        shared = len(np.intersect1d(into_a, into_b, assume_unique=True))
        if not shared:
            return 0.0
        fewer, more = sorted((len(into_a), len(into_b)))
        return max(0.0, 1 - math.log(more / shared) / math.log(self.size / fewer))

    def direct(self, a: int, b: int) -> float:
        """How much it says that one's text refers to the other: little for a hub, most if both do."""
        return sum(
            1 - math.log(len(self.incoming(target))) / math.log(self.size)
            for source, target in ((a, b), (b, a))
            if target in self.outgoing(source)
        )
