"""Segments that need no search: a facet's value, an attribute, or a product's code."""

from kgstore.query.shop.codes import Coded
from kgstore.query.shop.facets import FacetValue
from kgstore.query.shop.tagging import ATTRIBUTES, Tagger
from kgstore.query.understand.interpretation import Segment
from kgstore.query.understand.inventory import TERM, TRAIT, UNKNOWN, Form, Inventory
from kgstore.query.understand.lattice import Passage
from kgstore.query.understand.methods import SETTINGS
from kgstore.query.understand.segmentation import Span
from kgstore.results import Scored


def _only(form: Form, row: int) -> Form:
    """With one candidate, it is still a witness for the other segments' senses."""
    return Form(row, row + 1, *form[2:-1], form.flags & TERM)


def facet_span(
    inventory: Inventory, passage: Passage, start: int, end: int, value: FacetValue, belief: float
) -> Span:
    """The senses that the words have elsewhere share the rest of the probability."""
    form = passage.known[start].get(end - start, UNKNOWN)
    senses = {value.sense or value.key: (value.facet, belief)}
    for row in range(form.low, min(form.high, form.low + SETTINGS.alternatives - 1)):
        if (other := inventory.candidate(row)).sense:
            share = (1 - belief) * float(inventory.traits[row, TRAIT["probability"]])
            senses.setdefault(other.sense, (other.concept, share))
    segment = Segment(
        *passage.extent(start, end),
        concept=value.facet,
        entity=value.key,
        alternatives=tuple([Scored(name, score, "term", key) for key, (name, score) in senses.items()]),
        kind="term",
        term=value.term,
        sense=value.sense,
        external_id=value.key,
        corrected=passage.corrected(start, end),
        value=value.name,
    )
    return Span(start, end, 0.0, UNKNOWN._replace(vector=form.vector), segment)


def attribute_span(
    inventory: Inventory, tagger: Tagger, passage: Passage, start: int, end: int, kind: int
) -> Span:
    """It keeps a sense only if the store has one of that kind: the colour `orange`, but no `queen` that is a size."""
    form, value = passage.known[start].get(end - start, UNKNOWN), " ".join(passage.words[start:end])
    senses = ((row, inventory.candidate(row)) for row in range(form.low, form.high) if kind < 2)
    row, sense = next((each for each in senses if tagger.senses.get(each[1].sense) == kind), (0, None))
    segment = Segment(
        *passage.extent(start, end),
        concept=ATTRIBUTES[kind],
        entity=(sense.entity or None) if sense else None,
        alternatives=(Scored(ATTRIBUTES[kind], 1.0, "term", sense.sense),) if sense else (),
        kind="attribute",
        term=sense.term if sense else value,
        sense=sense.sense if sense else None,
        external_id=(sense.external_id or None) if sense else None,
        corrected=passage.corrected(start, end),
        value=value.replace(" 's", "'s"),
    )
    return Span(start, end, 0.0, _only(form, row) if sense else UNKNOWN._replace(vector=form.vector), segment)


def coded_span(passage: Passage, start: int, end: int, product: Coded, category: str | None) -> Span:
    segment = Segment(
        *passage.extent(start, end),
        concept=category,
        entity=product.key,
        kind="term",
        term=" ".join(passage.words[start:end]),
        external_id=product.external_id,
    )
    return Span(start, end, 0.0, UNKNOWN, segment)


def function_span(passage: Passage, place: int) -> Span:
    """The `free` of `gluten free` has no sense of its own."""
    segment = Segment(*passage.extent(place, place + 1), kind="function", term=passage.words[place])
    return Span(place, place + 1, 0.0, UNKNOWN, segment)
