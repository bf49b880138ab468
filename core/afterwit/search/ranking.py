"""Gathers the records that might fit a query, and scores each."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from afterwit.search.filtering import JOINED, Condition, admitted
from afterwit.search.matches import Match, best_first
from afterwit.search.meaning import FEW, Meaning, embed_now
from afterwit.search.pool import NEAR, Embedded, Pool
from afterwit.search.reading import Query
from afterwit.search.requests import Kind
from afterwit.search.word_index import KINDS
from afterwit.search.word_search import Rarity, WordSearch
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.text.languages import is_foreign
from afterwit.text.words import has_cjk

if TYPE_CHECKING:
    from afterwit.search.vector_index import VectorIndex

# From words and from meaning each, unless more results are asked for.
_FAILURES = 12
_FAILURES_FOR_A_STORY = 24
_STORY_TERMS = 20
_FEWEST_RESCORED = {"lesson": 96, "failure": 32}
_MOST_RESCORED = 4096
_ALL_RESCORED_UP_TO = 1000
# While no build runs, queries embed their best matches by words, and wear down a small backlog.
_EMBEDDED_ON_SIGHT = 2
_EMBEDDED_IN_PASSING = 4
_CATCHES_UP_FROM = 500


class Ranker:
    def __init__(self, store: Store, main: Meaning, multilingual: Meaning) -> None:
        self.words = {kind: WordSearch(store, kind) for kind in KINDS}
        self._store = store
        self._main = main
        self._multilingual = multilingual
        self._scanning = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._scanning.shutdown()

    def meaning_for(self, query: Query, kind: Kind) -> Meaning:
        if kind == "lesson" and is_foreign(query.passage) and self._multilingual.model:
            return self._multilingual
        return self._main

    def start_embedding(self, query: Query, kinds: Collection[Kind]) -> None:
        """The model reads the query on another core while its words are looked up."""
        for kind in kinds:
            is_needed = self._can_read(query, kind) and self.words[kind].rarity(()).records
            if is_needed and (encoder := self.meaning_for(query, kind).encoder(loaded=False)):
                for text in _asked(query, kind):
                    encoder.ask(*text)

    def matches(
        self, query: Query, kind: Kind, condition: Condition, *, by_meaning: bool = True
    ) -> list[Match]:
        return self.ranked(self.by_words(query, kind, condition), by_meaning=by_meaning)

    def by_words(
        self, query: Query, kind: Kind, condition: Condition, wanted: int = 0, *, scan: bool = False
    ) -> Pool:
        """All that needs no model, so that it is done while the model reads the query.

        With `scan`, the other core goes on to the vectors as soon as it has the query's.
        """
        rarity = self.words[kind].rarity({*query.counts, *query.lesson_counts})
        is_story = kind == "failure" and len(query.counts) > _STORY_TERMS
        usual = NEAR if kind == "lesson" else _FAILURES_FOR_A_STORY if is_story else _FAILURES
        count = max(wanted, usual)
        pool = Pool(self._store, query, kind, condition, rarity, count)
        if rarity.records:
            if scan and self._can_read(query, kind):
                pool.nearest = self.meaning_for(query, kind).using(
                    lambda index: self._scanning.submit(self._nearest, index, pool)
                )
            pool.recurrences = self._lessons_preventing(query) if kind == "lesson" else []
            rows = [*self._word_rows(query, kind, rarity, condition, count), *pool.recurrences]
            if is_story:  # its many words would outvote its title
                title = dict.fromkeys(query.title_terms, 1)
                rows += self.words[kind].best(title, rarity, condition, count // 2)
            pool.add(admitted(self._store, condition, rows))
        return pool

    def ranked(
        self, pool: Pool, *, also: Sequence[int] = (), by_meaning: bool = True
    ) -> list[Match]:
        """Best first. `also` are rows to score whatever the indexes say."""
        query, kind = pool.query, pool.kind
        if also:
            pool.add(admitted(self._store, pool.condition, also))
        is_read = by_meaning and not pool.has_no_records and self._can_read(query, kind)
        meaning = self.meaning_for(query, kind)
        embedded = meaning.using(lambda index: self._embedded(index, pool)) if is_read else None
        return best_first(pool.matches(embedded))

    def _can_read(self, query: Query, kind: Kind) -> bool:
        """To an English model, all Chinese, Japanese or Korean texts look alike."""
        is_unreadable = has_cjk(query.passage) and is_foreign(query.passage)
        return not is_unreadable or self.meaning_for(query, kind) is self._multilingual

    def _word_rows(
        self, query: Query, kind: Kind, rarity: Rarity, condition: Condition, count: int
    ) -> list[int]:
        words = self.words[kind]
        counts = query.counts if kind == "failure" else query.lesson_counts
        same_error = words.with_fingerprints(query.fingerprints, condition, count)
        return [*same_error, *words.best(counts, rarity, condition, count)]

    def _embedded(self, index: VectorIndex, pool: Pool) -> Embedded | None:
        from afterwit.search.likeness import closest

        query, kind, rows = pool.query, pool.kind, list(pool.records)
        scanned, pool.nearest = pool.nearest, None
        waiting = index.next_pending(kind, FEW + 1)
        embed_now(index, [item for item in waiting if item.is_urgent or len(waiting) <= FEW])
        if kind == "lesson" and len(waiting) > FEW:
            embed_now(index, index.pending_among(rows[:_EMBEDDED_ON_SIGHT]))
            if index.backlog(kind) <= _CATCHES_UP_FROM:
                embed_now(index, index.next_pending(kind, _EMBEDDED_IN_PASSING))
        if index.is_empty():
            return None
        encoder = index.encoder
        asking = [encoder.ask(*text) for text in _asked(query, kind)]
        views, whole = index.views(rows), asking[0].result()
        near = index.views(
            scanned.result() if scanned and not waiting else self._nearest(index, pool)
        )
        views |= {row: near[row] for row in closest(encoder, whole, near)[: pool.count]}
        return Embedded(encoder, [each.result() for each in asking], views)

    def _nearest(self, index: VectorIndex, pool: Pool) -> list[int]:
        kind, condition = pool.kind, pool.condition
        rescored = max(2 * pool.count, _FEWEST_RESCORED[kind])
        if condition.is_narrow:
            sql = f"SELECT row FROM {JOINED} WHERE search_rows.kind = ? AND {condition.sql} LIMIT ?"
            parameters = (kind, *condition.parameters, _ALL_RESCORED_UP_TO + 1)
            if len(few := self._store.database.query(sql, parameters)) <= _ALL_RESCORED_UP_TO:
                return [row for (row,) in few]
            rescored *= 4
        asked = index.encoder.ask(*_asked(pool.query, kind)[0]).result()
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


def _asked(query: Query, kind: Kind) -> list[tuple[str, int]]:
    return [query.for_lessons] if kind == "lesson" else query.for_failures
