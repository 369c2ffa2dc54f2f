"""The questions that are offered, and the arguments that a client may give to each.

Every argument is listed, so that one which names a file or a model, such as `encoder`, is never offered by accident.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from kgstore.api.store import Store
from kgstore.errors import UsageError
from kgstore.query.documents.mentions import Mention
from kgstore.query.documents.search import Hit
from kgstore.query.sentences.coref import Coreference
from kgstore.query.sentences.triples import Triple
from kgstore.query.understand.interpretation import Interpretation
from kgstore.results import Prediction
from kgstore.server.editions import Edition


@dataclass(frozen=True)
class Question:
    """The method of `Store` with this name. Its arguments' types and defaults are the method's own."""

    name: str
    subject: tuple[str, ...]  # the fields that say what one question is about
    plural: str | None  # the field that has a list of subjects instead
    options: tuple[str, ...]
    # What one call is given: one subject, or a list for which it has an answer each, or a list to answer as a whole.
    takes: Literal["one", "list", "collection"] = "one"
    returns: Any = None  # the type of one answer, if the method's annotation is not that
    extra: Mapping[str, Any] = field(default_factory=dict)  # fields that the method lacks or types otherwise
    call: Callable[..., Any] | None = None  # in the method's place; it is given the `Edition`
    is_quick: bool = False  # whether a short text takes less time than handing it to a thread would


@dataclass(frozen=True)
class TaxonomyEdge:
    instance: str
    concept: str
    strength: float


def _classify(edition: Edition, texts: list[str], classifier: str | None = None, **given: Any) -> Any:
    if classifier is None:
        if given.get("labels") is None:
            raise UsageError("Give the labels, or the name of a saved classifier.")
        return edition.store.classify(texts, **given)
    saved = edition.classifier(classifier)
    if refused := [name for name in given if name not in ("threshold", "explain")]:
        raise UsageError(
            f"A saved classifier has its own labels and options. Drop {refused[0]} or classifier."
        )
    if given.get("threshold") is not None:
        saved = saved.with_threshold(given["threshold"])
    return saved.predict(texts, explain=given.get("explain", False))


def _embed(edition: Edition, texts: list[str], **given: Any) -> list[list[float] | None]:
    vectors = edition.store.embed(texts, **given).astype(float).round(6).tolist()
    return [vector if vector[0] == vector[0] else None for vector in vectors]


def _taxonomy(edition: Edition, term: str, **given: Any) -> list[TaxonomyEdge]:
    return [TaxonomyEdge(*edge) for edge in edition.store.taxonomy(term, **given).edges(data="strength")]


def _of_texts(name: str, *options: str, **more: Any) -> Question:
    return Question(name, ("text",), "texts", options, **more)


def _of_terms(name: str, *options: str, **more: Any) -> Question:
    return Question(name, ("term",), "terms", options, **more)


QUESTIONS = (
    _of_texts("understand", "method", "mend", "explain", "clean", returns=Interpretation, is_quick=True),
    _of_texts("readings", "top", "method", "mend", "explain", "clean"),
    _of_texts(
        "classify",
        *("labels", "bootstrap", "method", "dimensions", "threshold", "multi_label", "explain", "clean"),
        takes="list",
        returns=Prediction,
        extra={"classifier": (str | None, None)},
        call=_classify,
    ),
    Question("topics", (), "texts", ("count", "labels", "threshold", "clean"), "collection"),
    Question("keyphrases", (), "texts", ("top", "clean"), "collection"),
    Question("search", ("query",), "queries", ("top",), returns=list[Hit]),
    _of_texts("mentions", "names", "clean", returns=list[Mention]),
    _of_texts("chunk", "method", "clean"),
    _of_texts("disambiguate", "term", "method", "explain", "clean"),
    _of_texts("coref", "mention", "candidates", "clean", returns=list[Coreference]),
    _of_texts("triples", "clean", returns=list[Triple]),
    _of_terms("concepts", "top", "rank", "explain", "infer", extra={"term": (str | list[str] | None, None)}),
    Question("instances", ("concept",), "concepts", ("top", "rank")),
    _of_terms("senses"),
    Question("isa", ("instance", "concept"), "pairs", ()),
    _of_terms("ancestors", "top"),
    _of_terms("taxonomy", "up", "down", "top", returns=list[TaxonomyEdge], call=_taxonomy),
    _of_terms("doubts", "top"),
    Question("cycles", (), None, ("top",)),
    _of_terms("categorize", "categories", "bootstrap", "method", "model", takes="list", returns=Prediction),
    _of_terms("context", "concept", "role", "top", "rank", "inherit"),
    Question("verb_concepts", ("verb",), "verbs", ("role", "top", "rank")),
    Question("relatedness", ("a", "b"), "pairs", ("method",)),
    _of_texts("similar", "model", "top", "kind"),
    _of_texts("conceptualize", "top", "clean"),
    _of_texts(
        "embed", "method", "dimensions", "clean", takes="list", returns=list[float] | None, call=_embed
    ),
)


def method_of(question: Question) -> Callable[..., Any]:
    method: Callable[..., Any] = getattr(Store, question.name)
    return method
