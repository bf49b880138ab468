"""The tier and confidence of every lesson, kept current without assessing all of them again."""

from itertools import batched
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from afterwit.insights.graph import Category, Graph
from afterwit.model.nodes import Lesson, Outcome, Tier
from afterwit.model.records import kind_of
from afterwit.store.evidence import assess_lessons
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# Confidence fades with age even when nothing changes.
_FRESH_SECONDS = 6 * 3_600


class Rating(NamedTuple):
    tier: Tier
    confidence: float
    last_supported_at: float


class Ratings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ratings: dict[str, Rating] = {}
        self._cursor = ""
        self._assessed_at = 0.0

    def rate(self, graph: Graph) -> Graph:
        """The graph with its tiers and confidences filled in."""
        ratings, count = self._current(), len(graph)
        tiers, confidence, supported = [""] * count, np.full(count, np.nan), graph.created.copy()
        for row in np.flatnonzero(graph.kind.among("lesson")).tolist():
            if rating := ratings.get(graph.ids[row]):
                tiers[row], confidence[row], supported[row] = rating
        return replace(
            graph,
            tier=Category.of(tiers).take(graph.anchor),
            confidence=confidence[graph.anchor],
            supported_at=supported[graph.anchor],
        )

    def _current(self) -> dict[str, Rating]:
        store, cursor = self._store, self._store.change_cursor()
        outdated = self._outdated()
        if outdated is None:
            self._ratings, self._assessed_at, self._cursor = {}, store.now(), ""
            rows = store.database.query("SELECT id FROM records WHERE kind = 'lesson'")
            outdated = {lesson_id for (lesson_id,) in rows}
        for batch in batched(outdated, 500):
            lessons = store.get_many(batch).values()
            for lesson_id, found in assess_lessons(store, lessons).items():
                rating = Rating(found.tier, found.confidence, found.last_supported_at)
                self._ratings[lesson_id] = rating
        self._cursor = cursor
        return self._ratings

    def _outdated(self) -> set[str] | None:
        """The lessons whose evidence changed, or None if that could be any of them."""
        store = self._store
        if not self._cursor or store.now() - self._assessed_at > _FRESH_SECONDS:
            return None
        feed = store.changes_since(self._cursor)
        outcomes = [id_ for id_ in feed.rows if kind_of(id_) == Outcome.kind]
        if feed.is_reset or store.gone(outcomes):
            return None
        sql = f"SELECT source FROM edges WHERE target IN {EACH}"
        touched = [source for (source,) in store.database.query(sql, [listed(outcomes)])]
        return {id_ for id_ in (*feed.rows, *touched) if kind_of(id_) == Lesson.kind}
