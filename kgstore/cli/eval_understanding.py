"""`kgstore eval` for short text understanding and its applications."""

from pathlib import Path
from typing import Annotated, Any

import typer

import kgstore
from kgstore.choices import SPACY_MODEL
from kgstore.cli.options import BENCHMARK_LAYOUTS, FormatOption, SpacyOption, StoreOption
from kgstore.cli.output import emit, note

app = typer.Typer()


def _file(columns: str) -> Any:
    return typer.Argument(help=f"A table with the columns {columns}.", show_default=False)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def patterns(
    pattern: Annotated[
        list[str] | None,
        typer.Argument(help="Such as '[song] lyrics'. Default: 15 like it.", show_default=False),
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="Queries for each pattern.")] = 100,
    seed: Annotated[int, typer.Option(help="Seeds the choice of instances.")] = 0,
    queries: Annotated[
        bool, typer.Option("--queries", help="Print the labelled queries, not the metrics.")
    ] = False,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The exact and rank metrics of understand, on queries generated from patterns."""
    from kgstore.evaluation import understanding

    wanted = pattern or understanding.PATTERNS
    with kgstore.open(store) as kg:
        generated = {each: understanding.generate(kg, each, count, seed) for each in wanted}
        for each, made in generated.items():
            if len(made) < count:
                note(f"The store has instances for only {len(made)} queries of {each!r}.")
        if queries:
            emit((query.labelled() for made in generated.values() for query in made), format)
        else:
            emit(understanding.patterns(kg, generated), format)


@app.command()
def contrast(
    file: Annotated[Path, _file("query, term and accepted (words of the right concept)")],
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """How often understand gives one term of a query the right concept, by each method."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.contrast(kg, file), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def segmentation(
    file: Annotated[Path, _file("query, segmentation (separated by |) and votes")],
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The query accuracy of understand's segments, as on Webis-QSeC-10."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.segmentation(kg, file), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def linking(
    file: Annotated[Path, _file("query and entity (a Wikipedia title)")],
    split: Annotated[
        str | None, typer.Option(help="Only the rows with this value in a column split.")
    ] = None,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The F1 of the entities that understand finds in queries, as on GERDAQ."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.linking(kg, file, split=split), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def disambiguation(
    file: Annotated[Path, _file("word, sense (a title), token_index and sentence")],
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The accuracy of disambiguate, as on CoarseWSD-20."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.disambiguation(kg, file), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def preferences(
    file: Annotated[Path, _file("relation (nsubj or dobj), head, dependent and score")],
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """How well verb concepts agree with people's plausibility ratings, as on SP-10K."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.preferences(kg, file), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def triples(
    file: Annotated[Path, _file("sentence, relation, arg1 and arg2")],
    spacy_model: SpacyOption = SPACY_MODEL,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The precision and recall of triples, with the store and without, as on CaRB."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.triples(kg, file, spacy_model), format)


@app.command(rich_help_panel=BENCHMARK_LAYOUTS)
def coref(
    file: Annotated[Path, _file("sentence, pronoun, candidate_a, candidate_b and answer (A or B)")],
    spacy_model: SpacyOption = SPACY_MODEL,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """The accuracy of coref, with the store and without, as on DPR."""
    from kgstore.evaluation import understanding

    with kgstore.open(store) as kg:
        emit(understanding.coref(kg, file, spacy_model), format)
