"""From a path through the lattice to the segments that a caller sees."""

from collections.abc import Iterator
from math import exp
from typing import NamedTuple, cast

from kgstore.query.understand.beam import Path
from kgstore.query.understand.compounds import NameForms
from kgstore.query.understand.inventory import TRAIT, Inventory
from kgstore.query.understand.lattice import Lattice
from kgstore.query.understand.methods import SETTINGS, SenseModel
from kgstore.query.understand.scorer import Scores, SenseScorer, attention, field_of
from kgstore.results import Clue, Kind, Scored, Segment

_NEGLIGIBLE = 0.05  # log-odds that are not worth showing as a reason


class Detail(NamedTuple):
    alternatives: int | None  # the most for a segment
    explain: bool
    forms: NameForms


def _alternatives(
    inventory: Inventory, rows: list[int], scores: list[float], chosen: int, top: int | None, scale: float
) -> tuple[Scored, ...]:
    """The senses of one span, given the rest of the reading. Entities that share a sense add up, and all to `scale`."""
    best = max(scores)
    odds = [exp(score - best) for score in scores]
    total = sum(odds) / scale
    order = sorted(range(len(rows)), key=scores.__getitem__, reverse=True)
    found: dict[str, tuple[str, float, bool]] = {}
    for place in order if order[0] == chosen else [chosen, *(n for n in order if n != chosen)]:
        one = inventory.candidate(rows[place])
        if one.kind == "term" and (key := one.sense or one.entity):
            if key in found:
                found[key] = (found[key][0], found[key][1] + odds[place], found[key][2])
            else:
                found[key] = (one.concept or one.name, odds[place], bool(one.sense))
                if len(found) == top:
                    break
    return tuple(
        [
            Scored(name, odds / total, "term" if typed else "entity", key)
            for key, (name, odds, typed) in found.items()
        ]
    )


def _is_weak(inventory: Inventory, rows: list[int], scores: list[float], concept: str) -> bool:
    """Whether many senses of other concepts are about as likely."""
    if len(rows) <= 1 / SETTINGS.weakest:
        return False
    best = max(scores)
    odds = [exp(score - best) for score in scores]
    agreeing = (
        each for row, each in zip(rows, odds, strict=True) if inventory.candidate(row).concept == concept
    )
    return sum(agreeing) < SETTINGS.weakest * sum(odds)


def _clues(
    scorer: SenseScorer,
    lattice: Lattice,
    scores: Scores,
    model: SenseModel,
    path: Path,
    place: int,
    rival: int,
) -> Iterator[Clue]:
    """What sets the chosen candidate of one segment above its rival."""

    def text(span: int) -> str:
        start, end, _, _ = lattice.extents[span]
        return lattice.text[lattice.tokens[start].start : lattice.tokens[end - 1].end]

    own, chosen = path.spans[place], path.candidates[place]
    yield Clue(text(own), "prior", float(scores.unary[chosen] - scores.unary[rival]))
    ours, theirs = (scorer.signals(lattice.candidates[each], scores) for each in (chosen, rival))
    counted, cosines, titled = (lead := ours - theirs)[:3], lead[3:5], lead[5]
    tables, shares = [model.ir, model.cr, model.tc_concept], attention(lattice, own)
    for span, candidate in zip(path.spans, path.candidates, strict=True):
        if span == own or model.by_token:
            continue
        parts = dict(
            zip(("instance", "concept", "term"), shares[span] * counted[:, span] * tables, strict=False)
        )
        parts["vectors"] = shares[span] * cosines[:, span].dot([model.entity_vector, model.concept_vector])
        parts["title"] = shares[span] * model.title * titled[span]
        for column, slot in enumerate(scores.slots, len(lattice.spans)):
            if slot.candidate == candidate and own in slot.spans:
                parts[slot.role] = getattr(model, slot.role) * counted[:, column].dot(tables)
        if model.cr_concepts:
            rest = scores.pair[chosen, candidate] - scores.pair[rival, candidate] - sum(parts.values())
            parts["concept"] += rest
        yield from (Clue(text(span), source, float(weight)) for source, weight in parts.items())


def _evidence(
    scorer: SenseScorer,
    lattice: Lattice,
    scores: Scores,
    model: SenseModel,
    path: Path,
    place: int,
    field: list[float],
) -> tuple[Clue, ...]:
    _, _, low, high = lattice.extents[path.spans[place]]
    nouns = (n for n in range(low, high) if scorer.inventory.traits[lattice.candidates[n], TRAIT["is_noun"]])
    rivals = [n for n in nouns if n != path.candidates[place]]
    if not rivals:
        return ()
    clues = _clues(scorer, lattice, scores, model, path, place, max(rivals, key=field.__getitem__))
    return tuple(
        sorted((clue for clue in clues if abs(clue.weight) >= _NEGLIGIBLE), key=lambda clue: -clue.weight)
    )


def segments_of(
    scorer: SenseScorer, lattice: Lattice, scores: Scores, model: SenseModel, path: Path, detail: Detail
) -> tuple[Segment, ...]:
    inventory, text, tokens, words = scorer.inventory, lattice.text, lattice.tokens, lattice.words
    field = field_of(scores, path).tolist()
    segments = []
    for place, (span, chosen) in enumerate(zip(path.spans, path.candidates, strict=True)):
        first, after, low, high = lattice.extents[span]
        if settled := lattice.spans[span].segment:
            segments.append(settled)
            continue
        start, end = tokens[first].start, tokens[after - 1].end
        found = inventory.candidate(lattice.candidates[chosen])
        kind, concept = found.kind, found.concept
        alternatives: tuple[Scored, ...] = ()
        evidence: tuple[Clue, ...] = ()
        if kind == "term":
            alternatives = _alternatives(
                inventory,
                lattice.candidates[low:high],
                field[low:high],
                chosen - low,
                detail.alternatives,
                lattice.spans[span].probability,
            )
            if alternatives and _is_weak(
                inventory, lattice.candidates[low:high], field[low:high], found.concept
            ):
                concept = ""
            if detail.explain:
                evidence = _evidence(scorer, lattice, scores, model, path, place, field)
        is_inferred = False
        if kind != "term" and after - first > 1:
            kind, (concept, is_inferred) = "compound", detail.forms.concept_of(words[first:after])
        elif not concept and after - first > 1:
            concept, is_inferred = detail.forms.concept_of(words[first:after])[0], True
        if kind in ("unknown", "compound") and not concept:
            alternatives = scorer.guess(lattice, scores, model, path, span)
            concept, is_inferred = (alternatives[0].name, True) if alternatives else ("", False)
        mended = lattice.mended and any(words[n] != tokens[n].word for n in range(first, after))
        segments.append(
            Segment(
                text=text[start:end],
                start=start,
                end=end,
                concept=concept or None,
                entity=found.entity or None,
                alternatives=alternatives,
                kind=cast(Kind, kind),
                term=found.term or None,
                sense=found.sense or None,
                external_id=found.external_id or None,
                corrected=" ".join(words[first:after]) if mended else None,
                evidence=evidence,
                inferred=is_inferred and bool(concept),
            )
        )
    return tuple(segments)
