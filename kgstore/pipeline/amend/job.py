"""The job of the `amend` stage, in which the base store stands in for the stages that do not run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kgstore.pipeline.stage import Job
from kgstore.store.quoting import parquet

# Priors before the vectors weighed them only decide which senses a term gets, and the base's senses all stay.
_STAND_INS = {"meanings": "kg_meaning"}


@dataclass(frozen=True)
class Amendment(Job):
    narrowed: Mapping[str, str] = field(default_factory=dict)  # SQL in place of some tables
    compresses = False  # its tables are read once, at once

    def table(self, stage: str, name: str) -> str:
        """A table as this job has written it, or else as the base has it."""
        if name in self.narrowed:
            return self.narrowed[name]
        if stage in self.inputs:
            return super().table(stage, name)
        for folder in (self.out, self.scratch):
            if (folder / f"{name}.parquet").exists():
                return parquet(folder, f"{name}.parquet")
        return f"(FROM base.{_STAND_INS.get(name, name)})"
