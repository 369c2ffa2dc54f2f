"""kgstore: text in, one DuckDB file of concepts out. Names load when first used, so the import is instant."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgstore import errors
from kgstore.errors import (
    BuildError as BuildError,
    DamagedStoreError as DamagedStoreError,
    InputError as InputError,
    KGStoreError as KGStoreError,
    KGStoreWarning as KGStoreWarning,
    LimitError as LimitError,
    NoEvidenceError as NoEvidenceError,
    ResourceError as ResourceError,
    StoreError as StoreError,
    UnknownTermError as UnknownTermError,
    UsageError as UsageError,
)
from kgstore.version import __version__ as __version__

if TYPE_CHECKING:
    from kgstore.api.build import BuildReport as BuildReport, build as build
    from kgstore.api.store import Store as Store, migrate as migrate, open as open
    from kgstore.query.classify.checking import Check as Check
    from kgstore.query.classify.classifier import Classifier as Classifier
    from kgstore.query.classify.counts import Count as Count, Counts as Counts
    from kgstore.query.classify.review import Review as Review, ReviewRow as ReviewRow
    from kgstore.query.diff import Change as Change
    from kgstore.query.documents.mentions import Mention as Mention
    from kgstore.query.documents.search import Hit as Hit
    from kgstore.query.info import StoreInfo as StoreInfo
    from kgstore.query.labels import Label as Label
    from kgstore.query.sentences.coref import Coreference as Coreference
    from kgstore.query.sentences.triples import Triple as Triple
    from kgstore.query.shop.quantities import Quantity as Quantity
    from kgstore.query.taxonomy.concepts import Concept as Concept
    from kgstore.query.taxonomy.evidence import Evidence as Evidence
    from kgstore.query.taxonomy.grading import IsA as IsA
    from kgstore.query.taxonomy.inference import Doubt as Doubt
    from kgstore.query.taxonomy.senses import Sense as Sense
    from kgstore.query.understand.interpretation import (
        Clue as Clue,
        Interpretation as Interpretation,
        Segment as Segment,
    )
    from kgstore.results import Prediction as Prediction, Scored as Scored, Topic as Topic
    from kgstore.sources.catalogue import CatalogueColumns as CatalogueColumns

_HOMES = {
    "api.build": ("BuildReport", "build"),
    "api.store": ("Store", "migrate", "open"),
    "query.classify.classifier": ("Classifier",),
    "query.classify.checking": ("Check",),
    "query.classify.counts": ("Count", "Counts"),
    "query.classify.review": ("Review", "ReviewRow"),
    "query.labels": ("Label",),
    "query.diff": ("Change",),
    "query.documents.mentions": ("Mention",),
    "query.documents.search": ("Hit",),
    "query.info": ("StoreInfo",),
    "query.taxonomy.concepts": ("Concept",),
    "query.taxonomy.evidence": ("Evidence",),
    "query.taxonomy.grading": ("IsA",),
    "query.taxonomy.inference": ("Doubt",),
    "query.taxonomy.senses": ("Sense",),
    "query.sentences.coref": ("Coreference",),
    "query.understand.interpretation": ("Clue", "Interpretation", "Segment"),
    "query.sentences.triples": ("Triple",),
    "query.shop.quantities": ("Quantity",),
    "results": ("Prediction", "Scored", "Topic"),
    "sources.catalogue": ("CatalogueColumns",),
}

_ERRORS = [
    name for name, value in vars(errors).items() if isinstance(value, type) and issubclass(value, Exception)
]
__all__ = sorted([*_ERRORS, *(name for names in _HOMES.values() for name in names)])


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kgstore.{module}"), name)
    raise AttributeError(f"module 'kgstore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
