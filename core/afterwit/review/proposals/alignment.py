"""How much of one lesson's wording finds an equal or a related word in another's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from afterwit.model.nodes import Lesson
from afterwit.review.proposals.meaning import Embed
from afterwit.review.proposals.neighbours import Indexes
from afterwit.review.proposals.wording import MAX_TERMS, terms_of
from afterwit.search.vectors import Vectors, unit

# Rarer words match only themselves, which bounds the cost of embedding and the table's size.
_EMBEDDED_WORDS = 2_000
_UNRELATED_BELOW = 0.15
# Imagined further lessons, so that a small store does not take every shared word for common.
SMOOTHING = 20
_RANDOM_DIMENSIONS = 384
_FULL = 255


class Alignment:
    def __init__(self, lessons: Sequence[Lesson], embed: Embed | None) -> None:
        terms = [terms_of(lesson) for lesson in lessons]
        frequency = Counter(stem for own in terms for stem in own)
        stems = sorted(frequency, key=lambda stem: (-frequency[stem], stem))
        # A stem is embedded as its most common word, whatever order the lessons come in.
        uses = Counter((stem, word) for own in terms for stem, (word, _) in own.items())
        spelling = dict(sorted(uses, key=lambda use: (uses[use], -len(use[1]), use)))
        words = {stem: spelling[stem] for stem in stems[:_EMBEDDED_WORDS]}
        embedded = embed(words) if embed and words else {}
        stems.sort(key=lambda stem: stem not in embedded)
        number = {stem: index for index, stem in enumerate(stems)}
        rarity = np.log((len(lessons) + SMOOTHING) / np.array([*map(frequency.get, stems), 1.0]))

        self._padding = len(stems)
        self._terms = np.full((len(lessons), MAX_TERMS), self._padding, np.intp)
        self._weights = np.zeros((len(lessons), MAX_TERMS), np.float32)
        for row, own in enumerate(terms):
            self._terms[row, : len(own)] = [number[stem] for stem in own]
            self._weights[row, : len(own)] = [weight for _, weight in own.values()]
        self._weights *= rarity[self._terms]
        self._weights /= np.maximum(self._weights.sum(axis=1, keepdims=True), 1e-9)

        if embedded:
            vectors = np.stack([embedded[stem] for stem in stems[: len(embedded)]])
            self._vectors = unit(vectors - vectors.sum(axis=0) / (len(vectors) + 1))
            related = (self._vectors @ self._vectors.T - _UNRELATED_BELOW) / (1 - _UNRELATED_BELOW)
            self._related = (np.clip(related, 0, 1) * _FULL).astype(np.uint8)
        else:
            noise = np.random.default_rng(0).standard_normal((len(words) + 1, _RANDOM_DIMENSIONS))
            self._vectors = unit(noise)
            self._related = np.zeros((len(words), len(words)), np.uint8)

    def summaries(self) -> Vectors:
        """One vector a lesson, good enough to choose the pairs that are worth aligning."""
        known = len(self._related)
        weights = self._weights * (self._terms < known)
        terms = np.where(self._terms < known, self._terms, 0)
        return unit(np.stack([w @ self._vectors[t] for w, t in zip(weights, terms, strict=True)]))

    def scores(self, first: Indexes, second: Indexes) -> Vectors:
        """From 0 to 1 for each pair: the geometric mean of how well each covers the other."""
        covering, covered = np.concatenate([first, second]), np.concatenate([second, first])
        order = np.argsort(covering, kind="stable")
        starts = np.searchsorted(covering[order], np.arange(len(self._terms) + 1))
        shares = np.zeros(len(covering), np.float32)
        known = len(self._related)
        matches = np.zeros(self._padding + 1, np.uint8)
        for row, terms in enumerate(self._terms):
            pairs = order[starts[row] : starts[row + 1]]
            matches[:known] = self._related[terms[terms < known]].max(axis=0, initial=0)
            matches[terms] = _FULL
            others = covered[pairs]
            shares[pairs] = (matches[self._terms[others]] * self._weights[others]).sum(axis=1)
            matches[terms] = 0
        shares /= _FULL
        return np.sqrt(shares[: len(first)] * shares[len(first) :], dtype=np.float32)
