"""Search, recall and their indexes for one store."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from afterwit.model.errors import BadInput, Failed
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.requests import parse_request
from afterwit.search import recalling, searching
from afterwit.search.answers import (
    IndexStatus,
    RecallAnswer,
    RecalledLesson,
    SearchAnswer,
    SearchHit,
    SemanticStatus,
)
from afterwit.search.meaning import FEW, Meaning
from afterwit.search.models.catalog import MAIN_CHOICES, MULTILINGUAL_CHOICES
from afterwit.search.ranking import Ranker
from afterwit.search.reading import MOST_CHARACTERS, Query, bounded
from afterwit.search.requests import RecallRequest, SearchFilters
from afterwit.search.word_index import KINDS, is_sound
from afterwit.store.journal import Lookup
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.text.errors import by_importance

if TYPE_CHECKING:
    from afterwit.search.vectors import Vectors

__all__ = [
    "IndexStatus",
    "RecallAnswer",
    "RecallRequest",
    "RecalledLesson",
    "Search",
    "SearchAnswer",
    "SearchFilters",
    "SearchHit",
]

_CUT = f"Only {MOST_CHARACTERS:,} characters of the query were read: its start, errors and end."
_NO_MODEL = "Matched by words only. Run `afterwit adapters install` to match by meaning too."


class Search:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._main = Meaning(store, "vectors", MAIN_CHOICES, KINDS)
        self._multilingual = Meaning(
            store, "multilingual", MULTILINGUAL_CHOICES, ["lesson"], is_seldom_used=True
        )
        self._meanings = (self._main, self._multilingual)
        self.ranker = Ranker(store, self._main, self._multilingual)

    def close(self) -> None:
        self.ranker.close()
        for meaning in self._meanings:
            meaning.close()

    @property
    def model_name(self) -> str:
        """The model behind `embed`; empty without one."""
        model = self._main.model
        return model.name if model else ""

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        filters: SearchFilters | None = None,
        record: bool = False,
    ) -> SearchAnswer:
        started = time.perf_counter()
        query = Query(bounded(text))
        if not query.text:
            raise BadInput("The query is empty. Type some words or paste an error.", field="text")
        chosen = filters or SearchFilters()
        hits = self._repairing(
            lambda: searching.search(self._store, self.ranker, query, chosen, limit)
        )
        if record:
            found = tuple(hit.id for hit in hits if not hit.weak)
            latency = (time.perf_counter() - started) * 1000
            self._store.journal.add(
                Lookup(kind="search", text=query.excerpt, found=found, latency_ms=latency)
            )
        is_log = query.is_error and "\n" in query.text
        lines = by_importance(query.text) if is_log else ()
        return self._answer(hits, lines, len(text) > MOST_CHARACTERS)

    def browse(
        self, filters: SearchFilters | None = None, limit: int = 100, offset: int = 0
    ) -> SearchAnswer:
        chosen = filters or SearchFilters()
        hits = self._repairing(lambda: searching.browse(self._store, chosen, limit, offset))
        return self._answer(hits, is_query=False)

    def components(self) -> dict[str, int]:
        """The components to filter by, with their numbers of records, commonest first."""
        return searching.components(self._store)

    def recall(
        self,
        request: RecallRequest | Mapping[str, Any],
        *,
        agent: str = "",
        keep_text: bool = True,
        record: bool = True,
        with_possible: bool = True,
    ) -> RecallAnswer:
        """Without `record` it is a rehearsal, which the journal never hears of."""
        parsed = parse_request(request, RecallRequest)
        return self._repairing(
            lambda: recalling.recall(
                self._store,
                self.ranker,
                parsed,
                agent=agent,
                keep_text=keep_text,
                record=record,
                with_possible=with_possible,
            )
        )

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """Unit vectors, a text a row, on which unrelated texts have a cosine near zero."""
        if (encoder := self._main.encoder()) is None:
            return None
        with ThreadPoolExecutor(2) as workers:
            return encoder.centred(encoder.encode(texts, workers=workers))

    def vectors(self, ids: Collection[str]) -> dict[str, Vectors]:
        """One vector for each of these lessons and failures that has one. Embeds nothing."""
        sql = f"SELECT row, id FROM records WHERE id IN {EACH}"
        id_at: dict[int, str] = dict(self._store.database.query(sql, [listed(ids)]))
        rows, matrix = self._main.using(lambda index: index.one_view(id_at, 0)) or ((), ())
        return {id_at[row]: vector for row, vector in zip(rows, matrix, strict=True)}

    def build_index(self, progress: Progress = no_progress) -> None:
        for meaning in self._meanings:
            meaning.apply(progress)

    def install_model(self, multilingual: bool = False, progress: Progress = no_progress) -> None:
        """The multilingual model comes in addition to the English one."""
        from afterwit.search.models.install import install

        install(MAIN_CHOICES, progress)
        if multilingual:
            install(MULTILINGUAL_CHOICES, progress)

    def index_status(self) -> IndexStatus:
        """Also loads the model, so that the first search need not."""
        backlogs = [meaning.backlog() for meaning in self._meanings]
        self._main.encoder()
        second = self._multilingual.model
        return IndexStatus(
            model=self.model_name,
            multilingual_model=second.name if second else "",
            records=self._store.count(Lesson) + self._store.count(Failure),
            pending=max(backlogs),
            problem=self._main.problem or self._multilingual.problem,
        )

    def _answer(
        self,
        hits: Sequence[SearchHit],
        error_lines: Sequence[str] = (),
        is_cut: bool = False,
        is_query: bool = True,
    ) -> SearchAnswer:
        notice = self._main.problem if self._main.model else _NO_MODEL
        status: SemanticStatus = "vector_fallback_nonsemantic" if notice else "ready"
        lacking = self._main.using(lambda index: index.lacking()) if is_query and not notice else 0
        if lacking and lacking > FEW:
            notice = f"{lacking:,} records are still to be indexed by meaning, and match by words."
        return SearchAnswer(
            results=tuple(hits),
            semantic_status=status,
            notice=f"{_CUT} {notice}".strip() if is_cut else notice,
            error_lines=tuple(error_lines),
        )

    def _repairing[T](self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Failed:
            if is_sound(self._store.database):
                raise
        self._store.rebuild_index()
        return work()
