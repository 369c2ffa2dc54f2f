"""A tour of the default store: `make demo`. With no KGSTORE_PATH it builds the starter store first."""

from collections.abc import Iterable

import kgstore

NEWS = [
    "The goalie stopped 40 shots in the playoff game",
    "Shares fell after the bank cut its profit forecast",
    "Astronomers found a planet orbiting a nearby star",
    "The patient was given antibiotics for a lung infection",
]


def show(question: str, answer: str) -> None:
    print(f"{question}\n    {answer}")


def names(results: Iterable[kgstore.Scored]) -> str:
    return ", ".join(result.name for result in results)


with kgstore.open() as kg:
    for text, found in zip(NEWS, kg.classify(NEWS, ["sports", "business", "space", "medicine"]), strict=True):
        show(f"classify {text!r}", f"{found.label} ({found.score:.2f})")
    for term in ("pear", "Spotify"):
        show(f"concepts of {term}", names(kg.concepts(term, top=3)))
    for concept in ("bird", "car brand"):
        show(f"instances of {concept}", names(kg.instances(concept, top=5)))
    show("senses of mercury", ", ".join(sense.concept for sense in kg.senses("mercury")))
    things = ["deer", "tuna", "sparrow"]
    kinds = kg.categorize(things, ["mammal", "fish", "bird"])
    show(f"categorize {', '.join(things)}", ", ".join(str(kind.label) for kind in kinds))
    for query in ("watch harry potter", "read harry potter", "jaguar sedan dealer", "qzx lyrics"):
        segments = kg.understand(query).segments
        show(
            f"understand {query!r}",
            " ".join(f"{s.text} [{s.concept}]" if s.concept else s.text for s in segments),
        )
    show("similar to violin", names(kg.similar("violin", top=5)))
    show(
        "conceptualize 'first landing on the moon'",
        names(kg.conceptualize("first landing on the moon", top=3)),
    )
    for other in ("nurse", "volcano"):
        show(f"relatedness of doctor and {other}", f"{kg.relatedness('doctor', other):.2f}")
