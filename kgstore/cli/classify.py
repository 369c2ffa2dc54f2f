"""`kgstore classify`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kgstore
from kgstore.choices import ClassifyMethod
from kgstore.cli.batch import Item, Record, TextInput, open_batch
from kgstore.cli.labels import (
    DescriptionOption,
    ExampleOption,
    ExamplesOption,
    LabelOption,
    LabelsOption,
    gather_labels,
)
from kgstore.cli.options import (
    BootstrapOption,
    CleanOption,
    ColumnOption,
    EncodingOption,
    FormatOption,
    InputOption,
    OutputOption,
    StoreOption,
    TextsArgument,
    option,
)
from kgstore.cli.output import note
from kgstore.errors import UsageError
from kgstore.query import texts as sampling
from kgstore.results import Prediction

if TYPE_CHECKING:
    from kgstore.query.classify.classifier import Classifier

app = typer.Typer()


MethodOption = Annotated[ClassifyMethod | None, option(help="The default, or one of the paper's methods.")]
DimensionsOption = Annotated[int | None, option(min=1, help="Entities in a bag, for the paper's methods.")]
ThresholdOption = Annotated[
    float | None, option(min=0, max=1, help="The least score for a label; below it a text gets none.")
]
EncoderOption = Annotated[
    str | None, option(help="The hub name or folder of a sentence encoder, for a second opinion.")
]
ModelOption = Annotated[
    Path | None, option("--classifier", "--model", help="Use a classifier that --save-model wrote.")
]


def refuse_beside_model(model: Path | None, **given: object) -> None:
    for name, value in given.items():
        if model and value:
            flag = "--" + name.replace("_", "-")
            raise UsageError(
                f"A saved classifier has its own labels and options. Drop {flag} or --classifier."
            )


@dataclass(frozen=True)
class _AnswerColumns:
    """The columns that an answer adds to its row."""

    classifier: "Classifier"
    explain: bool = False
    scores: bool = False

    def names(self) -> list[str]:
        return list(self.values(Prediction(None, 0.0, {})))

    def values(self, answer: Prediction) -> dict[str, Any]:
        values: dict[str, Any] = {"label": answer.label, "score": answer.score if answer.scores else None}
        if self.classifier.is_multi_label:
            values["labels"] = list(answer.labels)
        if self.classifier.is_hierarchical:
            values["path"] = " > ".join(answer.path) or None
        if self.explain:
            values["words"] = [word.name for word in answer.words]
            values["entities"] = [entity.name for entity in answer.entities]
        if self.scores:
            values |= {f"score_{label}": answer.scores.get(label) for label in self.classifier.labels}
        return values


def _adapted(
    classifier: "Classifier", batch: TextInput, explain: bool
) -> "tuple[Classifier, list[Prediction] | None]":
    """The bootstrapped classifier. A short table is labelled in the same go, and a long one is read again."""
    head = list(islice(batch.texts(), sampling.SAMPLE_TEXTS + 1))
    if len(head) <= sampling.SAMPLE_TEXTS:
        return classifier.adapt_predict(head, explain=explain)
    del head
    return classifier.adapt(batch.texts()), None


@app.command()
def classify(
    texts: TextsArgument = None,
    label: LabelOption = None,
    labels: LabelsOption = None,
    description_column: DescriptionOption = None,
    example: ExampleOption = None,
    examples: ExamplesOption = None,
    input: InputOption = None,
    column: ColumnOption = None,
    output: OutputOption = None,
    encoding: EncodingOption = None,
    bootstrap: BootstrapOption = False,
    threshold: ThresholdOption = None,
    multi_label: Annotated[bool, option("--multi-label", help="Add every label that fits.")] = False,
    explain: Annotated[
        bool, option("--explain", help="Add the words and entities behind each label.")
    ] = False,
    scores: Annotated[bool, option("--scores", help="Add a column with the score of each label.")] = False,
    method: MethodOption = None,
    dimensions: DimensionsOption = None,
    encoder: EncoderOption = None,
    model: ModelOption = None,
    save_model: Annotated[Path | None, option(help="Save the classifier, as bootstrapped.")] = None,
    workers: Annotated[
        int | None, option(min=1, help="Processes for a long input. Default: all cores.")
    ] = None,
    html: Annotated[
        Path | None, option(help="Also write a page: counts, telling words, unsure rows.")
    ] = None,
    clean: CleanOption = True,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """Label texts, given only the names or descriptions of the labels."""
    from kgstore.processes import cores

    described = {"label": label, "labels": labels, "example": example, "examples": examples}
    refuse_beside_model(
        model,
        **described,
        method=method,
        dimensions=dimensions,
        encoder=encoder,
        multi_label=multi_label,
        no_clean=not clean,
    )
    if not model and not any(described.values()):
        raise UsageError("Give the labels, with --label or --labels, or a saved --classifier.")
    only_saving = save_model and not (texts or input or column or bootstrap or output)
    chosen = [] if model else gather_labels(label or (), labels, description_column, example or (), examples)
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        batch = None if only_saving else stack.enter_context(open_batch(texts, input, column, encoding))
        kg = stack.enter_context(kgstore.open(store))
        if model:
            classifier = kg.load_classifier(model)
            classifier = classifier if threshold is None else classifier.with_threshold(threshold)
        else:
            classifier = kg.classifier(
                chosen,
                method=method or "default",
                dimensions=dimensions,
                threshold=threshold,
                multi_label=multi_label,
                encoder=encoder,
                clean=clean,
            )
        classifier, known = (
            _adapted(classifier, batch, explain) if batch and bootstrap else (classifier, None)
        )
        if batch and encoder and not bootstrap:
            classifier = classifier.learn_from_encoder(batch.texts())
        if save_model:
            classifier.save(save_model)
            note(f"Saved the classifier as {save_model}.")
        summary = None
        if html:
            from kgstore.report.labels import summarised

            summary = stack.enter_context(summarised(kg, html, classifier))
        added = _AnswerColumns(classifier, explain, scores)

        def answer(items: Iterator[Item]) -> Iterator[list[Record]]:
            read, ahead = tee(item.text for item in items)
            answers = known or classifier.pipe(ahead, explain=explain, workers=workers or cores())
            for text, found in zip(read, answers, strict=True):
                tally[
                    "labelled"
                    if found.label
                    else "under the threshold"
                    if found.scores
                    else "with no known word"
                ] += 1
                if summary:
                    summary.add(text, found)
                yield [added.values(found) | {"scores": found.scores}]

        if batch:
            batch.annotate(answer, added.names(), output, format, details=["scores"])
    if tally.total() > tally["labelled"]:
        note(f"Texts: {', '.join(f'{count:,} {outcome}' for outcome, count in tally.most_common())}.")
