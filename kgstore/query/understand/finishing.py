"""From the segments of a reading to an `Interpretation`: its head, what is negated, and the shop's own senses."""

from dataclasses import replace

from kgstore.query.shop.categories import CategoryModel
from kgstore.query.understand.intent import Intent
from kgstore.query.understand.interpretation import Interpretation, Segment
from kgstore.query.understand.lattice import Passage
from kgstore.results import Scored
from kgstore.text.tokens import words

_SURE = 0.3  # the score of a category that may stand for the head's concept


def _as_category(segment: Segment, category: Scored) -> Segment:
    """In a hardware shop a `router` is no worker. The general senses stay among the alternatives."""
    left = 1 - category.score
    rest = [Scored(each.name, each.score * left, each.kind, each.key) for each in segment.alternatives[:4]]
    return Segment(
        segment.text,
        segment.start,
        segment.end,
        concept=category.name,
        entity=category.key,
        alternatives=(category, *rest),
        kind="compound" if segment.kind == "compound" else "term",
        term=segment.term,
        corrected=segment.corrected,
    )


def _in_the_shop(model: CategoryModel, segment: Segment, last: str, best: Scored | None) -> Segment:
    """`last` is the segment's last word, and `best` the query's category if the segment is its head."""
    if segment.entity in model.rows:  # a category without a broader one is its own concept
        return (
            segment if segment.concept else replace(segment, concept=model.names[model.rows[segment.entity]])
        )
    if segment.value or segment.kind in ("quantity", "function"):
        return segment
    is_sure = best is not None and best.score >= _SURE and model.yields(segment.entity, best)
    if best and is_sure and (model.is_thing(last) or model.is_thing("".join(words(segment.text)))):
        return _as_category(segment, best)
    if (row := model.named_by(last)) >= 0 and model.yields(segment.entity, None):
        return _as_category(segment, Scored(model.names[row], _SURE, "entity", model.keys[row]))
    return segment


def interpretation_of(
    model: CategoryModel, passage: Passage, intent: Intent, segments: tuple[Segment, ...], score: float
) -> Interpretation:
    tokens, head, found = passage.tokens, None, []
    at = -1 if intent.head is None else tokens[intent.head].start
    negated = [tokens[place].start for place in intent.negated]
    last_words = (
        {token.end: word for token, word in zip(tokens, passage.words, strict=True)} if model.keys else {}
    )
    for segment in segments:
        if contested := intent.contested.get(segment.start):
            segment = contested.winner(segment)
        is_head = segment.start <= at < segment.end
        if last := last_words.get(segment.end):
            best = intent.categories[0] if is_head and intent.categories else None
            segment = _in_the_shop(model, segment, last, best)
        if is_head:
            head = segment
        elif (
            negated and segment.kind != "function" and any(segment.start <= n < segment.end for n in negated)
        ):
            segment = replace(segment, negated=True)
        found.append(segment)
    return Interpretation(tuple(found), score, head, intent.categories)


def with_corrections(text: str, reading: Interpretation) -> Interpretation:
    pieces, at = list[str](), 0
    for segment in reading.segments:
        if segment.corrected:
            is_second_half = bool(pieces) and segment.start == at
            pieces += [
                " " if is_second_half else text[at : segment.start],
                segment.corrected.replace(" 's", "'s"),
            ]
            at = segment.end
    return replace(reading, corrected="".join([*pieces, text[at:]])) if pieces else reading
