"""The default method: folded topic evidence, plus a match with the labels' own words, as log-odds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.linalg import Ints, best
from kgstore.query.classify import adapting, fitting
from kgstore.query.classify.folding import Fold
from kgstore.query.classify.kinds import Kinds
from kgstore.query.classify.matching import Matcher
from kgstore.query.classify.profiles import profiles_of
from kgstore.query.classify.scorer import Doubles, Explanation, Learned, strongest
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.classify.wording import Reader, Wording
from kgstore.query.entities import Entities
from kgstore.query.labels import LabelTree
from kgstore.results import Scored
from kgstore.store.database import Database
from kgstore.text.counting import encode, frequencies

_WORDS_A_BLOCK = 4_096  # bounds the memory for many labels, and keeps a block's vectors in the cache
_EXPLAINING_ENTITIES = 1_000  # of a label's bag


class Batch(NamedTuple):
    wording: Wording
    counts: csr_array  # texts x words, the opening words weighing more
    topical: csr_array  # the same by what each word says about a topic, at length one
    present: csr_array  # the same, with repeats counting for little
    brevity: Doubles  # for each text, the weight of matching


class Verdict(NamedTuple):
    evidence: Doubles  # texts x labels: log-odds among the labels, the best at its log-odds of fitting
    fits: Doubles  # texts x labels: the log-odds of fitting
    vectors: Doubles  # each text's


def _lengths(vectors: Doubles) -> Doubles:
    return np.asarray(np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def _with_data(matrix: csr_array, data: Doubles) -> csr_array:
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


class DefaultScorer:
    def __init__(
        self, db: Database, tree: LabelTree, encoder: str | None = None, multi_label: bool = False
    ) -> None:
        self._db, self._reader, self._multi_label = db, Reader(db), multi_label
        profiles = profiles_of(tree, self._reader)
        self._fold = Fold(self._reader, profiles)
        self._matcher = Matcher(self._reader, db.part(Kinds), profiles)
        self._specific = fitting.specificity(profiles)
        self.unknown = np.diff(profiles.topical.indptr) == 0
        self._consultant = None
        if encoder is not None:
            from kgstore.encoder import Encoder
            from kgstore.query.classify.consulting import Consultant

            self._consultant = Consultant(Encoder(encoder), tree)

    def likeness(self) -> Doubles:
        """Labels are alike if the same words speak for them, and their own words differ in nothing."""
        labels = self._matcher.labels
        return np.where(labels @ labels.T > SETTINGS.alike, 1, self._fold.correlation * self._same_grammar())

    def _same_grammar(self) -> Doubles:
        """A negation or an unknown word tells apart two labels of one topic."""
        others = (self._matcher.labels[:, self._matcher.keys.weight == 0] > 0).astype(np.float64)
        shared = others @ others.T
        return np.asarray((shared == shared.diagonal()) & (shared == shared.diagonal()[:, None]), np.float64)

    def _read(self, texts: Sequence[str]) -> Batch:
        tokens = encode(texts)
        counts = frequencies(tokens, SETTINGS.lead, SETTINGS.lead_words)
        wording = self._reader.look_up(tokens.words)
        weights = counts.data**SETTINGS.repeat_power * wording.weight[counts.indices]
        lengths = np.sqrt(_with_data(counts, weights**2).sum(axis=1))
        topical = _with_data(counts, weights / np.repeat(np.maximum(lengths, 1e-30), np.diff(counts.indptr)))
        present = _with_data(counts, (counts.data / (1 + SETTINGS.lead)) ** 0.25)
        telling = _with_data(counts, wording.is_content[counts.indices].astype(np.float64)).sum(axis=1)
        return Batch(wording, counts, topical, present, SETTINGS.match_weight / (1 + telling))

    def _sums(self, batch: Batch, useful: Ints) -> list[Doubles]:
        """Over each text's words: closeness, topic and sharp evidence, topic vectors, and word vectors."""
        labels, spaces = len(self.unknown), (self._reader.topics, self._reader.spaces[-1])
        widths = [labels, labels, spaces[0].vectors.shape[1], spaces[1].vectors.shape[1]]
        sums = np.zeros((batch.counts.shape[0], sum(widths)))
        met = np.zeros((batch.counts.shape[0], len(self._matcher.keys.words)))
        topical, present = batch.topical.tocsc(), batch.present.tocsc()
        for start in range(0, len(useful), _WORDS_A_BLOCK):
            positions = useful[start : start + _WORDS_A_BLOCK]
            block = batch.wording.take(positions)
            vectors = self._reader.vectors(block)
            parts = [*self._fold(block, vectors), vectors[0], vectors[-1]]
            sums += topical[:, positions] @ np.hstack(parts)
            met += present[:, positions] @ self._matcher.closeness(block, vectors)
        return [met, *np.split(sums, np.cumsum(widths[:-1]), axis=1)]

    def _judge(self, texts: Sequence[str], batch: Batch) -> Verdict:
        wording, matcher = batch.wording, self._matcher
        literal, keys = matcher.literal(wording)
        is_useful = (wording.weight > 0) | matcher.has_prefix(wording)
        is_useful[literal] = True
        met, topic, sharp, about, vectors = self._sums(batch, np.flatnonzero(is_useful))
        match = matcher.score(met)
        total = topic + batch.brevity[:, None] * match
        evidence = SETTINGS.odds_scale * np.arcsinh(total / SETTINGS.odds_knee)
        # A text that keeps to one topic has a long vector, and has to be all the nearer to the label.
        topic_length, word_length = _lengths(about), _lengths(vectors)
        vectors = vectors / word_length
        likeness = vectors @ self._fold.label_vectors
        signs = fitting.Signs(evidence, sharp / topic_length, match, likeness, topic_length * word_length)
        fits = fitting.fit_odds(signs, self._specific)
        # Where the store knows nothing of the label or of the text, only a word in common ties them.
        telling = matcher.labels[:, keys].T * wording.is_content[literal, None]
        tied = np.outer(batch.topical.sum(axis=1) > 0, ~self.unknown) | (
            batch.present[:, literal] @ telling > 0
        )
        evidence[~tied] = -np.inf
        evidence = fitting.levelled(evidence, fits)
        if self._consultant:
            self._consultant.revise(texts, evidence)
        return Verdict(evidence, fits, vectors)

    def _finish(self, scores: Doubles, verdict: Verdict) -> Doubles:
        return fitting.each_by_itself(scores, verdict.fits) if self._multi_label else scores

    def score(self, texts: Sequence[str], learned: Learned) -> Doubles:
        batch = self._read(texts)
        verdict = self._judge(texts, batch)
        if not learned:
            return self._finish(verdict.evidence, verdict)
        features = adapting.features(batch.wording.stems, batch.counts, verdict.vectors)
        return self._finish(adapting.apply(verdict.evidence, features, learned), verdict)

    def adapt(self, texts: Sequence[str]) -> tuple[Learned, Doubles]:
        batch = self._read(texts)
        verdict = self._judge(texts, batch)
        features = adapting.features(batch.wording.stems, batch.counts, verdict.vectors)
        learned, scores = adapting.bootstrap(verdict.evidence, features)
        return learned, self._finish(scores, verdict)

    def _entities(self, batch: Batch, rows: Ints, leaf: int) -> list[tuple[Scored, ...]]:
        """For some texts, the entities of the label's bag that are most in theirs."""
        bag, names = self._fold.sparse.bags[[leaf]], self._db.part(Entities)
        top = best(bag.data, _EXPLAINING_ENTITIES)
        texts = batch.topical[rows]
        words = np.unique(texts.indices[batch.wording.stem_rows[texts.indices] >= 0])
        postings = self._fold.sparse.postings[batch.wording.stem_rows[words]][:, bag.indices[top]]
        shared = (texts[:, words] @ postings).toarray() * bag.data[top]
        return [
            tuple(names.scored(bag.indices[top[slot]], share) for slot, share in strongest(row))
            for row in shared
        ]

    def explain(self, texts: Sequence[str], leaves: Ints, learned: Learned) -> list[Explanation]:
        batch, matcher = self._read(texts), self._matcher
        wording, vectors = batch.wording, self._reader.vectors(batch.wording)
        topic, close = self._fold(wording, vectors)[0], matcher.closeness(wording, vectors)
        taught = np.zeros_like(topic)
        if learned:
            taught = adapting.word_evidence(wording.stems, learned) * SETTINGS.odds_knee / SETTINGS.odds_scale
        # What speaks for every label alike decides nothing.
        labels = matcher.labels
        if len(labels) > 1:
            topic, taught = (part - part.mean(axis=1, keepdims=True) for part in (topic, taught))
            labels = labels - labels.mean(axis=0)
        reasons: list[Explanation] = [((), ())] * len(texts)
        for leaf in np.unique(leaves[leaves >= 0]).tolist():
            rows = np.flatnonzero(leaves == leaf)
            for row, entities in zip(rows, self._entities(batch, rows, leaf), strict=True):
                span = slice(*batch.counts.indptr[row : row + 2])
                words = batch.counts.indices[span]
                matches = batch.present.data[span, None] * close[words]
                matches /= np.sqrt(np.maximum(matches.sum(axis=0), 1e-30))
                parts = batch.topical.data[span] * (topic[words, leaf] + taught[words, leaf])
                parts += batch.brevity[row] * matches @ labels[leaf]
                named = [(wording.words[words[slot]], share) for slot, share in strongest(parts)]
                reasons[row] = tuple(Scored(word, share, "word", word) for word, share in named), entities
        return reasons
