"""The page of `classify`: the label counts, the words behind each label, and the least certain rows."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kgstore.api.store import Store
from kgstore.io.files import whole_text
from kgstore.query.classify.classifier import Classifier
from kgstore.report.pages import render
from kgstore.results import Prediction

_SAMPLED = 200  # texts of each label are explained, so that the page costs the same for any number of rows
_WORDS = 12
_UNSURE = 25


@dataclass(frozen=True, order=True)
class _Unsure:
    doubt: float
    number: int = field(compare=False)
    text: str
    answer: Prediction = field(compare=False)

    @property
    def rival(self) -> tuple[str, float] | None:
        others = [(name, score) for name, score in self.answer.scores.items() if name not in self.answer.path]
        return max(others, key=lambda other: other[1], default=None)


class Summary:
    """Watches the answers go by, in constant memory."""

    def __init__(self) -> None:
        self._counts: Counter[str | None] = Counter()
        self._scores: defaultdict[str | None, float] = defaultdict(float)
        self._samples: defaultdict[str, list[str]] = defaultdict(list)
        self._unknown = 0
        self._unsure: list[_Unsure] = []  # a heap, with the surest on top
        self._random = random.Random(0)

    def add(self, text: str, answer: Prediction) -> None:
        number = self._counts.total() + self._unknown + 1
        if not answer.scores:
            self._unknown += 1
            return
        self._counts[answer.label] += 1
        self._scores[answer.label] += answer.score
        if answer.label is not None:
            sample = self._samples[answer.label]
            if len(sample) < _SAMPLED:
                sample.append(text)
            elif (place := self._random.randrange(self._counts[answer.label])) < _SAMPLED:
                sample[place] = text
        has_room = len(self._unsure) < _UNSURE
        if (has_room or -answer.score > self._unsure[0].doubt) and all(text != u.text for u in self._unsure):
            (heapq.heappush if has_room else heapq.heappushpop)(
                self._unsure, _Unsure(-answer.score, number, text, answer)
            )

    def _words(self, classifier: Classifier, label: str) -> list[str]:
        weights: defaultdict[str, float] = defaultdict(float)
        for answer in classifier.predict(self._samples[label], explain=True):
            for word in answer.words if answer.label == label else ():
                weights[word.name] += word.score
        return heapq.nlargest(_WORDS, weights, key=weights.__getitem__)

    def page(self, kg: Store, classifier: Classifier) -> str:
        names = sorted(classifier.labels, key=lambda name: -self._counts[name])
        rows = self._counts.total() + self._unknown
        labels = [
            {
                "name": name,
                "count": self._counts[name],
                "score": self._scores[name] / max(self._counts[name], 1),
                "words": self._words(classifier, name),
            }
            for name in names
        ]
        return render(
            kg,
            "labels.html",
            title=f"{rows:,} texts by label" if rows != 1 else "1 text by label",
            rows=rows,
            labels=labels,
            colours={name: number for number, name in enumerate(names)},
            unlabelled={"under the threshold": self._counts[None], "no known word": self._unknown},
            unsure=sorted(self._unsure, key=lambda each: (-each.doubt, each.number)),
        )


@contextmanager
def summarised(kg: Store, path: Path, classifier: Classifier) -> Iterator[Summary]:
    """A summary to add answers to. The page is written at the end, but a path that cannot be written fails at once."""
    summary = Summary()
    with whole_text(path) as file:
        yield summary
        file.write(summary.page(kg, classifier))
