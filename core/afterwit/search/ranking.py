"""Gathers the records that might fit a query, and scores each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from afterwit.model.records import Stored
from afterwit.search.calibration import WORDS, Formula, formulas, probability
from afterwit.search.filtering import JOINED, Condition, admitted
from afterwit.search.languages import is_foreign
from afterwit.search.meaning import FEW, Meaning, embed_now
from afterwit.search.reading import Document, Query
from afterwit.search.requests import Kind
from afterwit.search.signals import Comparison, Signals
from afterwit.search.word_index import KINDS
from afterwit.search.word_search import WordSearch
from afterwit.search.words import has_cjk
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.search.models.encoder import Encoder, Vectors
    from afterwit.search.vector_index import VectorIndex

_CANDIDATES = {"lesson": 16, "failure": 32}
"""From words and from meaning each, unless more results are asked for."""
_RESCORED_PER_CANDIDATE = 2
_MOST_RESCORED = 4096
_MANY_TERMS = 20
_EMBEDDED_ON_SIGHT = 2
# Log odds. However little else fits, an identical error is likely, and no more than that.
_SAME_CAUSE_AT_LEAST = 1.2


@dataclass
class Match:
    stored: Stored[Any]
    document: Document
    signals: Signals
    profile: str = WORDS
    has_same_root: bool = False
    """The query's root cause is its error, or that of one of its recurrences."""
    nudges: dict[str, float] = field(default_factory=dict)
    """Log odds that the graph and time add, by their reason."""
    behind: float = 0
    """How far its `fit` is below the best of its kind; `best_first` sets it."""

    @property
    def formula(self) -> Formula:
        return formulas()[self.profile][self.stored.kind]

    @cached_property
    def fit(self) -> float:
        fit = self.formula.log_odds(self.signals)
        return max(fit, _SAME_CAUSE_AT_LEAST) if self.has_same_root else fit

    @property
    def log_odds(self) -> float:
        return self.fit - self.formula.behind * self.behind + sum(self.nudges.values())

    @property
    def relevance(self) -> float:
        return round(probability(self.log_odds), 4)

    @property
    def threshold(self) -> float:
        return self.formula.threshold


class Ranker:
    def __init__(self, store: Store, main: Meaning, multilingual: Meaning) -> None:
        self.words = {kind: WordSearch(store, kind) for kind in KINDS}
        self._store = store
        self._main = main
        self._multilingual = multilingual

    def meaning_for(self, query: Query, kind: Kind) -> Meaning:
        if kind == "lesson" and is_foreign(query.passage) and self._multilingual.model:
            return self._multilingual
        return self._main

    def matches(
        self,
        query: Query,
        kind: Kind,
        condition: Condition,
        *,
        wanted: int = 0,
        also: Sequence[int] = (),
        by_meaning: bool = True,
    ) -> list[Match]:
        """Best first. `also` are rows to score whatever the indexes say."""
        words, count = self.words[kind], max(wanted, _CANDIDATES[kind])
        rarity = words.rarity({*query.counts, *query.lesson_counts})
        if not rarity.records:
            return []
        counts = query.counts if kind == "failure" else query.lesson_counts
        rows = [
            *words.with_fingerprints(query.fingerprints, count),
            *words.best(counts, rarity, condition, count),
            *also,
        ]
        if kind == "failure" and len(query.counts) > _MANY_TERMS:
            # A long story's many words would outvote its title.
            rows += words.best(dict.fromkeys(query.title_terms, 1), rarity, condition, count // 2)
        recurrences = self._lessons_preventing(query) if kind == "lesson" else []
        rows += recurrences

        def add_meaning(index: VectorIndex) -> tuple[str, dict[int, Signals]]:
            likeness = self._likeness(index, query, kind, condition, rows, count)
            return index.encoder.model.profile, likeness

        meaning = self.meaning_for(query, kind)
        # To an English model, all Chinese, Japanese or Korean texts look alike.
        if meaning is self._main and has_cjk(query.passage) and is_foreign(query.passage):
            by_meaning = False
        found = meaning.using(add_meaning) if by_meaning else None
        profile, likeness = found or (WORDS, {})
        records = self._store.at_rows(admitted(self._store, condition, {*rows, *likeness}))
        comparison = Comparison(query, rarity)
        compare = comparison.with_lesson if kind == "lesson" else comparison.with_failure
        matches, root = [], query.fingerprints[:1] if kind == "lesson" else []
        for row, stored in records.items():
            document = _document(_Version(stored))
            signals = compare(document) | likeness.get(row, {})
            if row in recurrences:
                signals["same_error"] = 1
            is_same = row in recurrences or any(mark in document.fingerprints for mark in root)
            scored_by = profile if row in likeness else WORDS
            matches.append(Match(stored, document, signals, scored_by, is_same))
        return best_first(matches)

    def _likeness(
        self,
        index: VectorIndex,
        query: Query,
        kind: Kind,
        condition: Condition,
        rows: list[int],
        count: int,
    ) -> dict[int, Signals]:
        from afterwit.search.likeness import failure_likeness, lesson_likeness

        waiting = index.next_pending(kind, FEW + 1)
        embed_now(index, [item for item in waiting if item.is_urgent or len(waiting) <= FEW])
        if kind == "lesson":
            embed_now(index, index.pending_among(rows[:_EMBEDDED_ON_SIGHT]))
        if not (views := index.views(rows)) and not index.has_any(kind):
            return {}
        encoder = index.encoder
        asked = query_vector(encoder, query.passage if kind == "lesson" else query.report)
        near = index.views(self._nearest(index, asked, kind, condition, count))
        centred = encoder.centred(asked)
        closest = sorted(near, key=lambda row: -float(encoder.centred(near[row][0]) @ centred))
        views |= {row: near[row] for row in closest[:count]}
        allowed = sorted(admitted(self._store, condition, views))
        if not allowed:
            return {}
        stacks = [views[row] for row in allowed]
        if kind == "lesson":
            return dict(zip(allowed, lesson_likeness(encoder, asked, stacks), strict=True))
        title = query_vector(encoder, query.headline)
        return dict(zip(allowed, failure_likeness(encoder, asked, title, stacks), strict=True))

    def _nearest(
        self, index: VectorIndex, asked: Vectors, kind: Kind, condition: Condition, count: int
    ) -> set[int]:
        rescored = count * _RESCORED_PER_CANDIDATE
        if condition.is_narrow:
            sql = f"SELECT row FROM {JOINED} WHERE search_rows.kind = ? AND {condition.sql} LIMIT ?"
            few = self._store.database.query(sql, (kind, *condition.parameters, 1000))
            if len(few) < 1000:
                return {row for (row,) in few}
            rescored *= 4
        rows = index.nearest(kind, asked, min(rescored, _MOST_RESCORED))
        return admitted(self._store, condition, rows)

    def _lessons_preventing(self, query: Query) -> list[int]:
        """A lesson also answers to the errors of its later recurrences."""
        rows = self._store.database.query(
            "SELECT DISTINCT lesson.row FROM "
            f"(SELECT row FROM search_fingerprints WHERE fingerprint IN {EACH} LIMIT 500) AS same "
            "CROSS JOIN records AS failure ON failure.row = same.row "
            "CROSS JOIN edges ON target = failure.id AND type = 'PREVENTS' "
            "CROSS JOIN records AS lesson ON lesson.id = source LIMIT 16",
            [listed(query.fingerprints[:1])],
        )
        return [row for (row,) in rows]


def best_first(matches: Sequence[Match]) -> list[Match]:
    for kind in KINDS:
        rivals = [match for match in matches if match.stored.kind == kind]
        best = max((match.fit for match in rivals), default=0)
        for match in rivals:
            match.behind = best - match.fit
    return sorted(matches, key=lambda match: (-match.log_odds, -match.stored.row))


@lru_cache(maxsize=8)
def query_vector(encoder: Encoder, text: str) -> Vectors:
    """Kept only so long that one search embeds its query once for lessons and failures."""
    vector: Vectors = encoder.encode([text], 128)[0]
    return vector


@dataclass(frozen=True)
class _Version:
    stored: Stored[Any]

    def __hash__(self) -> int:
        return hash((self.stored.id, self.stored.revision))


@lru_cache(maxsize=1024)
def _document(version: _Version) -> Document:
    return Document(version.stored.record)
