"""Learning from labelled rows, on the starter store, beside logistic regression on the same rows."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import kgstore
from benchmarks.classification_sets import CachedPeer, Task, suite
from benchmarks.figure import Figure
from kgstore import KGStoreWarning, Store
from kgstore.api.starter import ensure_starter
from kgstore.evaluation import metrics

_TESTED, _MANY = 300, 2000


def _split(task: Task, rows: int) -> tuple[Task, Task]:
    return task.rows(range(_TESTED, _TESTED + rows)), task.rows(range(_TESTED))


def _ours(kg: Store, shown: Task, tested: Task) -> float:
    answers = kg.classifier(shown.labels).learn(shown.texts, shown.gold).predict(tested.texts)
    return metrics.accuracy(tested.gold, [answer.label for answer in answers])


def figures(kg: Store, data: Path) -> Iterator[Figure]:
    warnings.simplefilter("ignore", KGStoreWarning)  # of labels that are much alike, as some of these are
    tasks = [task for task in suite(data).values() if len(task.texts) >= 2 * _TESTED]
    peer, found = CachedPeer(task.sample().texts for task in tasks), defaultdict(list)
    with kgstore.open(ensure_starter()) as starter:
        for task in tasks:
            for rows in (5, 50, 300):
                shown, tested = _split(task.sample(), rows)
                found[rows, "learn"].append(_ours(starter, shown, tested))
                if rows > 5:
                    model = LogisticRegression(C=30, max_iter=300).fit(peer.encode(shown.texts), shown.gold)
                    right = model.predict(peer.encode(tested.texts)) == tested.gold
                    found[rows, "peer, logistic regression"].append(float(np.mean(right)))
            if len(task.texts) >= _TESTED + _MANY:
                shown, tested = _split(task.sample(_TESTED + _MANY), _MANY)
                model = make_pipeline(
                    TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=30, max_iter=300)
                )
                model.fit(shown.texts, shown.gold)
                found[_MANY, "learn"].append(_ours(starter, shown, tested))
                found[_MANY, "TF-IDF, logistic regression"].append(model.score(tested.texts, tested.gold))
    for (rows, method), values in found.items():
        yield Figure(f"{rows} rows, {len(values)} sets", method, "accuracy", fmean(values))
