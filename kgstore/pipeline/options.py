"""What a user can ask of a build."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from kgstore.choices import SPACY_MODEL
from kgstore.sources.catalogue import CatalogueColumns
from kgstore.store.database import Database


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A name or term in a text, with the keys of what it means there."""

    text: str
    start: int
    end: int
    term: str
    sense: str | None
    entity: str | None
    score: float


# Takes a store, a text, and whether to clean it. Workers import it, so it is a module-level function.
Annotator = Callable[[Database, str, bool], Iterable[Occurrence]]


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """`kgstore.build` documents each field, checks it, and makes the paths absolute."""

    store: Path
    sources: tuple[Path, ...] = ()
    documents: tuple[Path, ...] = ()
    articles: tuple[Path, ...] = ()
    isa: tuple[Path, ...] = ()
    trusted: tuple[Path, ...] = ()
    catalogue: tuple[Path, ...] = ()
    columns: CatalogueColumns = field(default_factory=CatalogueColumns)
    aliases: tuple[Path, ...] = ()
    queries: tuple[Path, ...] = ()
    query_column: str | None = None
    count_column: str | None = None
    corrections: tuple[Path, ...] = ()
    base: Path | None = None
    remove: tuple[Path, ...] = ()
    same_id: str | None = None  # replace or keep; None leaves it to the files
    previous: Path | None = None  # the store being replaced, if there is a whole one
    wordnet: Path | None = None  # None builds without it
    spacy_model: str = SPACY_MODEL
    vectors: Path | None = None
    encoder: str | None = None  # its name, for the record
    encoder_folder: Path | None = None  # None keeps the base's encoder, if that has one
    preset: str = "default"
    limit: int | None = None
    seed: int = 0
    encoding: str | None = None
    clean: bool = True
    annotate: Annotator | None = None  # only a build that can have no documents goes without
    strict: bool = False
    workers: int = 1
    scheduler: str | None = None
    memory_limit: int = 1_500_000_000  # bytes
    work_dir: Path
    progress: bool = False
    defers: bool = False  # leave out the stages that can be put off
    begun: Path | None = None  # the store of such a build, which this one completes

    @property
    def originals(self) -> list[Path]:
        """Those that the store has whole texts from. Whoever cannot read one may not read what the build writes."""
        return [*filter(None, [self.base]), *self.sources, *self.documents]
