"""The tally of records that could not be read, so that none is dropped in silence."""

from dataclasses import dataclass, field

from kgstore.errors import InputError

_EXAMPLES = 5


def place(file: object, line: int | None = None) -> str:
    return f"{file}, line {line}" if line else str(file)


@dataclass
class Skips:
    """Counts skipped records and keeps the first few causes. If `strict`, the first is an error."""

    strict: bool = False
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, where: str, cause: str) -> None:
        message = f"{where}: {cause.rstrip('.')}."
        if self.strict:
            raise InputError(message)
        self.count += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(message)

    def merge(self, other: "Skips") -> None:
        """Take in the tally of another part of the work."""
        self.count += other.count
        self.examples = (self.examples + other.examples)[:_EXAMPLES]
