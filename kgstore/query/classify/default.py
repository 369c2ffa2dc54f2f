"""The default method: the evidence for each label, the layers that were learned on top, and calibration."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.encoder import Encoder
from kgstore.model.entities import Entities
from kgstore.model.esa import Esa
from kgstore.model.features import Features, Layer, imitate
from kgstore.model.labels import LabelTree
from kgstore.model.language import are_foreign
from kgstore.model.reader import TextBatch, read_batch
from kgstore.model.second_encoder import open_encoder
from kgstore.numeric.linalg import Floats, Ints, best, unit
from kgstore.query.classify import calibration
from kgstore.query.classify.calibration import LabelScores
from kgstore.query.classify.evidence import LabelModels, Sums, ancestry
from kgstore.query.classify.learning import Sample, train
from kgstore.query.classify.scorer import Doubles, Explanation, Learned, Options, strongest, without
from kgstore.results import Scored
from kgstore.store.database import Database
from kgstore.text.batches import ENCODED_TEXTS, sample, text_key
from kgstore.text.sentence import sentences

_FRAMES = ("{}", "about {}", "topic: {}")  # around a label, for the second encoder
# Encoders differ in how alike they find things that have nothing in common, so each is asked about these.
_UNRELATED = (
    "a quiet river",
    "income tax",
    "she fixed the door",
    "violin lessons",
    "how old is it?",
    "red onions",
)


class SecondOpinion:
    def __init__(self, encoder: Encoder, tree: LabelTree, texts: Sequence[str]) -> None:
        """`texts` has the wording of each of the tree's labels."""
        self._encoder = encoder
        unrelated = encoder.encode(_UNRELATED)
        self._floor = min(float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()), 0.9)
        framed = sum(encoder.encode([frame.format(text) for text in texts]) for frame in _FRAMES)
        self._labels = unit(ancestry(tree) @ unit(framed)).T.astype(np.float64)

    def revise(self, texts: Sequence[str], evidence: Floats, weights: Mapping[str, float]) -> Floats:
        cosines = (self._encoder.encode(texts) @ self._labels - self._floor) / (1 - self._floor)
        return np.asarray(weights["keep"] * evidence + weights["cosine"] * cosines)


LAYERS = ("encoder", "bootstrap", "trained")  # in the order in which they apply
RECALIBRATION = "recalibration"
_JUDGED_EXAMPLES, _FOREIGN_SHARE = 200, 0.2
_SENTENCES = 20  # of a text, that are also scored one by one for several labels
_EXPLAINING_ENTITIES = 1_000  # of a label's bag


def _layers(learned: Learned) -> list[Layer]:
    return [layer for name in LAYERS if (layer := Layer.named(name, learned))] if learned else []


class DefaultScorer:
    def __init__(self, db: Database, tree: LabelTree, options: Options) -> None:
        self._db, self._tree, self._options = db, tree, options
        self._weights = options.weights
        self.labels = db.once(LabelModels).of(tree, options.weights)
        self.unknown = self.labels.unknown
        self._given: dict[str, list[int]] = {}  # the leaves of each text that is an example
        self._examples: dict[str, str] = {}
        for label, leaves in zip(tree.by_name.values(), tree.covered, strict=True):
            for text in filter(str.strip, label.examples):
                self._given.setdefault(text_key(text), []).extend(leaves.tolist())
                self._examples[text_key(text)] = text

    @cached_property
    def _opinion(self) -> SecondOpinion:
        return SecondOpinion(
            open_encoder(self._db, self._options.encoder or ""), self._tree, self.labels.texts
        )

    @cached_property
    def _is_english(self) -> bool:
        """Unless the labels were described or taught in another language."""
        if not self._weights["language"]["english_only"]:
            return False
        kinds = self.labels.texts, sample(self._examples.values(), _JUDGED_EXAMPLES)
        found = (are_foreign(self._db, texts, read_batch(self._db, texts)) for texts in kinds if texts)
        return all(each.mean() < _FOREIGN_SHARE for each in found)

    def _foreign(self, texts: Sequence[str], batch: TextBatch) -> NDArray[np.bool_]:
        found = are_foreign(self._db, texts, batch)
        return found & self._is_english if found.any() else found

    def count_foreign(self, texts: Sequence[str]) -> int:
        return int(self._foreign(texts, read_batch(self._db, texts)).sum())

    def alike(self) -> list[tuple[int, int]]:
        """Labels with the same stems, and no examples to tell them apart."""
        shares, first, pairs = self.labels.shares, dict[frozenset[str], int](), []
        for leaf, label in enumerate(self._tree.leaves):
            columns = shares.indices[shares.indptr[leaf] : shares.indptr[leaf + 1]].tolist()
            stems = frozenset(self.labels.words.stems[column] for column in columns)
            if not label.examples and first.setdefault(stems, leaf) != leaf:
                pairs.append((first[stems], leaf))
        return pairs

    def _scores(
        self, texts: Sequence[str], batch: TextBatch, learned: Learned
    ) -> tuple[Sums, Floats, NDArray[Any]]:
        """The signals, their evidence, and the scores after every layer."""
        sums = self.labels.sums(texts, batch)
        evidence = sums.evidence(self._weights["evidence"])
        scores: NDArray[Any] = evidence
        if self._options.encoder and not Layer.named("encoder", learned):
            scores = self._opinion.revise(texts, evidence, self._weights["encoder"])
        if layers := _layers(learned):
            features = Features.of(batch)
            for layer in layers:
                scores = layer.apply(scores, features)
        return sums, evidence, scores

    def _is_tied(
        self, texts: Sequence[str], batch: TextBatch, sums: Sums, learned: Learned
    ) -> NDArray[np.bool_]:
        """Texts x leaves. Where nothing is known of the text or of the label, only a word in common ties them."""
        words, counts, layers = batch.words, batch.counts, _layers(learned)
        is_distinctive = words.weights > 0
        for layer in layers:
            is_distinctive |= layer.basis.find(np.array(words.stems, str)) >= 0
        tied: NDArray[np.bool_] = (counts @ (is_distinctive & words.is_content) > 0)[:, None] & ~self.unknown
        if not tied.all():
            rows, columns = self.labels.literal(words.stems)
            rows, columns = rows[words.is_content[rows]], columns[words.is_content[rows]]
            tied |= (counts[:, rows] @ self.labels.shares[:, columns].T).toarray() > 0
        if opinions := self.labels.opinions:  # an emoji is enough
            tied |= (sums.opinion * opinions.signs).any(axis=1, keepdims=True) & opinions.is_polar
        tied[self._foreign(texts, batch)] = False
        return tied

    def _label_scores(
        self,
        texts: Sequence[str],
        batch: TextBatch,
        sums: Sums,
        evidence: Floats,
        scores: NDArray[Any],
        learned: Learned,
    ) -> LabelScores:
        scores = np.where(self._is_tied(texts, batch, sums, learned), scores, -np.inf)
        leaves = scores.argmax(axis=1)
        return LabelScores(
            evidence,
            scores,
            batch.sizes,
            batch.lengths,
            self.labels.rivals[leaves],
            sums.opinion[np.arange(len(leaves)), leaves],
        )

    def label_scores(self, texts: Sequence[str], learned: Learned) -> LabelScores:
        batch = read_batch(self._db, texts)
        return self._label_scores(texts, batch, *self._scores(texts, batch, learned), learned)

    def fit_signs(self, texts: Sequence[str], raw: LabelScores, learned: Learned) -> dict[str, Any]:
        parts = [
            [part for _, part in islice(sentences(text), _SENTENCES) if part.strip()] or [text]
            for text in texts
        ]
        starts = np.cumsum([0, *map(len, parts)])[:-1]
        return calibration.fit_signs(raw, self.label_scores(list(chain(*parts)), learned), starts)

    def _chances(self, texts: Sequence[str], raw: LabelScores, learned: Learned) -> Doubles:
        if self._options.multi_label:
            chances = calibration.each_by_itself(self.fit_signs(texts, raw, learned), self._weights["fit"])
        else:
            kind = "bootstrapped" if "bootstrap.keep" in learned else "plain"
            kind = "trained" if "trained.keep" in learned else kind
            chances = calibration.one_of(raw, self._weights[kind], learned.get(RECALIBRATION))
        chances[raw.scores == -np.inf] = -np.inf
        for row, text in enumerate(texts if self._given else ()):
            if leaves := self._given.get(text_key(text)):  # a text that was given a label keeps it
                given = np.maximum(chances[row, leaves], 1e-9)
                chances[row] = 0
                chances[row, leaves] = 1 if self._options.multi_label else given / given.sum()
        return chances

    def score(self, texts: Sequence[str], learned: Learned) -> Doubles:
        return self._chances(texts, self.label_scores(texts, learned), learned)

    def learn_from_encoder(self, texts: Sequence[str]) -> Learned:
        """A layer that gives what the encoder would, from its opinion of a sample."""
        chosen = sample(texts, ENCODED_TEXTS)
        batch = read_batch(self._db, chosen)
        _, evidence, revised = self._scores(chosen, batch, {})
        return imitate(revised, evidence, 1.0, Features.of(batch)).arrays("encoder")

    def learn_from_examples(self, learned: Learned) -> Learned:
        """`learned`, with the layer that the labels' examples give on top of its others."""
        below, texts = without(learned, "trained", RECALIBRATION), list(self._examples.values())
        if not texts or len(self.unknown) < 2:
            return below
        right = np.zeros((len(texts), len(self.unknown)), bool)
        for row, leaves in enumerate(self._given.values()):
            right[row, leaves] = True
        batch = read_batch(self._db, texts)
        return below | train(
            self._scores(texts, batch, below)[2], right, Features.of(batch), self._weights["training"]
        ).arrays("trained")

    def adapt(self, texts: Sequence[str]) -> tuple[Learned, Doubles]:
        is_long = self._options.encoder and len(texts) > ENCODED_TEXTS
        learned = dict(self.learn_from_encoder(texts)) if is_long else {}
        batch = read_batch(self._db, texts)
        (sums, evidence, scores), features = self._scores(texts, batch, learned), Features.of(batch)
        known = np.flatnonzero(self._is_tied(texts, batch, sums, {}).any(axis=1))
        if len(known) > 1 and len(self.unknown) > 1:
            first, taken = np.where(self.unknown, 0, scores[known]), features.take(known)
            weights = self._weights["bootstrap"]
            layer = imitate(Sample(taken).relabel(first, weights), first, weights["keep"], taken)
            learned |= layer.arrays("bootstrap")
            scores = layer.apply(scores, features)
        learned = dict(self.learn_from_examples(learned))
        if trained := Layer.named("trained", learned):
            scores = trained.apply(scores, features)
        return learned, self._chances(
            texts, self._label_scores(texts, batch, sums, evidence, scores, learned), learned
        )

    def _entities(self, batch: TextBatch, rows: Ints, leaf: int) -> list[tuple[Scored, ...]]:
        """For some texts, the entities of the label's ESA bag that are most in theirs."""
        postings, names, own = (
            self._db.part(Esa).postings(),
            self._db.part(Entities),
            self.labels.words.stem_rows,
        )
        bag = self.labels.shares[[leaf]][:, own >= 0] @ unit(postings[own[own >= 0]])
        top, texts = best(bag.data, _EXPLAINING_ENTITIES), batch.weighted[rows]
        words = np.unique(texts.indices[batch.words.stem_rows[texts.indices] >= 0])
        shared = texts[:, words] @ postings[batch.words.stem_rows[words]][:, bag.indices[top]]
        return [
            tuple(names.scored(bag.indices[top[slot]], share) for slot, share in strongest(row))
            for row in shared.toarray() * bag.data[top]
        ]

    def _words(
        self,
        batch: TextBatch,
        row: int,
        parts: NDArray[Any],
        opinion: Sequence[tuple[str, Floats]],
        leaf: int,
        learned: Learned,
    ) -> tuple[Scored, ...]:
        words = batch.counts.indices[batch.counts.indptr[row] : batch.counts.indptr[row + 1]].tolist()
        names = [batch.words.words[word] for word in words]
        symbols = list(dict.fromkeys(name for name, _ in opinion if name not in names))
        stems = np.array([*(batch.words.stems[word] for word in words), *symbols], str)
        names, parts = names + symbols, np.vstack([parts, np.zeros((len(symbols), parts.shape[1]))])
        for name, part in opinion:
            parts[names.index(name)] += part
        for layer in _layers(learned):
            slots = layer.basis.find(stems)
            inputs = unit(layer.basis.idf[slots])[slots >= 0, None]
            parts = layer.keep * parts
            parts[slots >= 0] += inputs * layer.of_stems[slots[slots >= 0]]
        # What speaks for every label alike decides nothing.
        ahead = parts[:, leaf] - (parts.mean(axis=1) if parts.shape[1] > 1 else 0)
        named = [(names[slot], share) for slot, share in strongest(ahead)]
        return tuple(Scored(word, share, "word", word) for word, share in named)

    def explain(self, texts: Sequence[str], leaves: Ints, learned: Learned) -> list[Explanation]:
        batch = read_batch(self._db, texts)
        parts, reasons = self.labels.contributions(batch), list[Explanation]([((), ())] * len(texts))
        opinions = self.labels.opinion_parts(texts)
        for leaf in np.unique(leaves[leaves >= 0]).tolist():
            rows = np.flatnonzero(leaves == leaf)
            for row, entities in zip(rows.tolist(), self._entities(batch, rows, leaf), strict=True):
                reasons[row] = self._words(batch, row, parts[row], opinions[row], leaf, learned), entities
        return reasons
