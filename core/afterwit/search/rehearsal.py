"""Recall as it would be if a lesson that is only a draft were stored."""

from __future__ import annotations

from typing import TYPE_CHECKING

from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.search.answers import RecalledLesson
from afterwit.search.filtering import Condition
from afterwit.search.matches import Match
from afterwit.search.passages import passages_of
from afterwit.search.pool import Embedded, Pool
from afterwit.search.ranking import Ranker
from afterwit.search.reading import Query
from afterwit.search.recalling import recall
from afterwit.search.requests import Kind, RecallRequest
from afterwit.search.service import Search
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.search.vector_index import VectorIndex, Views


class Rehearsal(Ranker):
    """The draft joins the candidates of every query, and no index hears of it."""

    def __init__(self, store: Store, search: Search, draft: Stored[Lesson]) -> None:
        super().__init__(store, *search._meanings)
        self._draft = draft
        self._views: dict[str, Views] = {}

    def recalled(self, text: str) -> tuple[RecalledLesson, ...]:
        request = RecallRequest(text=text)
        return recall(
            self._store, self, request, agent="", keep_text=False, record=False, with_possible=False
        ).lessons

    def matches(
        self, query: Query, kind: Kind, condition: Condition, *, by_meaning: bool = True
    ) -> list[Match]:
        pool = self.by_words(query, kind, condition)
        pool.include(self._draft)
        return self.ranked(pool, by_meaning=by_meaning)

    def _embedded(self, index: VectorIndex, pool: Pool) -> Embedded | None:
        if (found := super()._embedded(index, pool)) is None:
            return None
        if (model := index.encoder.tag) not in self._views:
            self._views[model] = index.encode(passages_of(self._draft.record), "lesson")
        return found._replace(views={**found.views, self._draft.row: self._views[model]})
