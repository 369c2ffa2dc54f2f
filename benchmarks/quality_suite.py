"""Classification on the suite, with the starter store, beside the peer on the same rows."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import kgstore
from benchmarks.classification_sets import CachedPeer, suite
from benchmarks.figure import Figure
from kgstore import KGStoreWarning, Store
from kgstore.api.starter import ensure_starter
from kgstore.evaluation import metrics


def figures(kg: Store, data: Path) -> Iterator[Figure]:
    warnings.simplefilter("ignore", KGStoreWarning)  # of labels that are much alike, as some of these are
    tasks = suite(data)
    peer = CachedPeer(task.texts for task in tasks.values())
    found = defaultdict(list)
    with kgstore.open(ensure_starter()) as starter:
        for name, task in tasks.items():
            names = list(task.labels)
            cosines = peer.encode(task.texts) @ peer.encode(list(task.labels.values())).T
            answers = {
                "default": [each.label for each in starter.classify(task.texts, task.labels)],
                "bootstrap": [
                    each.label for each in starter.classify(task.texts, task.labels, bootstrap=True)
                ],
                "peer": [names[label] for label in cosines.argmax(axis=1)],
            }
            for method, labels in answers.items():
                found[method].append(metrics.accuracy(task.gold, labels))
                yield Figure(name, method, "accuracy", found[method][-1])
    yield from (Figure("mean", method, "accuracy", fmean(values)) for method, values in found.items())
