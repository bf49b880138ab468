"""The graph, the insights and the digest of one store."""

import threading
from collections.abc import Callable, Collection, Iterable

import numpy as np
from msgspec.structs import replace

from afterwit.insights import recurrence, trends, upkeep, usage
from afterwit.insights.atlas.atlas import Atlas
from afterwit.insights.columns import Columns
from afterwit.insights.digest import digest
from afterwit.insights.graph import Graph
from afterwit.insights.headlines import headlines
from afterwit.insights.problems.listing import Listing
from afterwit.insights.problems.problem import Problem
from afterwit.insights.problems.triaging import Triaging
from afterwit.insights.ratings import Ratings
from afterwit.insights.report import DAY, Finding, Overview, Waiting
from afterwit.insights.snapshot import Snapshot
from afterwit.model.errors import BadInput
from afterwit.model.progress import Progress, no_progress
from afterwit.search.service import Search
from afterwit.store.derived import Derived
from afterwit.store.store import Store

MOST_DAYS = 3_650

PERIODS = (7, 30, 90, 365)
_ENOUGH_FAILURES = 10


class Insights:
    def __init__(self, store: Store, search: Search, due: Callable[[], Iterable[str]]) -> None:
        """`due` gives the lessons in the Stale queue."""
        self._due = due
        self._listing = Listing(store, search)
        self.triage = Triaging(store, self._listing)
        self._store = store
        self._search = search
        self._columns = Columns(store)
        self._ratings = Ratings(store)
        self._atlas = Atlas(store, search)
        self._lock = threading.RLock()
        self._version: object = None
        self._graph: Graph | None = None
        self._is_rated = False

    def close(self) -> None:
        self._listing.close()

    def graph(self, *, rated: bool = True) -> Graph:
        """Every node and edge, in named areas. The same object until one of them changes.

        Without `rated` it comes sooner, and may lack the lessons' tiers and confidences.
        """
        with self._lock:
            version = (self._columns.catch_up(), self._store.own_name, self._store.now() // DAY)
            if self._graph is None or version != self._version or self._atlas.is_outdated():
                self._graph = self._atlas.mapped(Snapshot(self._store, self._columns).graph())
                self._version, self._is_rated = version, False
            if rated and not self._is_rated:
                self._graph, self._is_rated = self._ratings.rate(self._graph), True
            return self._graph

    def sketch(self) -> Graph:
        """The graph, for a first picture: until it has been read, only its lessons and failures."""
        with self._lock:
            if self._graph is not None:
                return self.graph(rated=False)
            columns = Columns(self._store, with_evidence=False)
            columns.catch_up()
            return self._atlas.mapped(Snapshot(self._store, columns).graph())

    def problems(
        self, progress: Progress = no_progress, *, wait: bool = False
    ) -> tuple[Problem, ...]:
        """Every problem, the worst open one first. The same object until one of them changes.

        With `wait`, failures that have no vector yet are embedded first, however many they are.
        """
        found = self._listing.all(progress)
        if wait and self._listing.awaiting() and self._search.model_name:
            self._search.build_index(progress)
            return self._listing.all(progress)
        return found

    def grouping_notice(self) -> str:
        """Why teammates may see fewer, larger problems than were last listed here. Often empty."""
        if (count := self._listing.awaiting()) < 2:
            return ""
        if self._search.model_name:
            return f"{count:,} reports are grouped by their wording alone, until they are indexed."
        return "Grouped by wording only. Run `afterwit adapters install` to group by meaning too."

    def period(self) -> int | None:
        """The shortest of `PERIODS` that has ten failures, or all of them. Else None: all time.

        Those of open problems decide, so that newly loaded lessons do not hide an older backlog.
        """
        graph = self.graph(rated=False)
        rows = graph.rows(key for one in self.problems() if one.is_open for key in one.failures)
        times = graph.happened[rows if len(rows) else graph.kind.among("failure")]
        ages = np.sort(self._store.now() - times)
        needed = ages[:_ENOUGH_FAILURES].max(initial=0)
        return next((days for days in PERIODS if needed <= days * DAY), None)

    def regroup(self) -> None:
        """Forgets where records lie, so that the next graph is drawn afresh."""
        with self._lock:
            self._atlas.forget_places()
            self._graph = None

    def rename_area(self, record: str, name: str) -> str:
        """Names the area that `record` is in; "" takes a name back. Returns what `undo` takes."""
        with self._lock:
            return self._atlas.rename(self.graph(rated=False), record, name)

    def overview(self, days: int | None = None, *, with_health: bool = True) -> Overview:
        """The insights of the last `days`, or of all time. `health` waits for the review queues."""
        if days is not None and not 1 <= days <= MOST_DAYS:
            raise BadInput(f"days: {days} is not from 1 to {MOST_DAYS:,}. Choose another period.")
        store, graph, now = self._store, self.graph(), self._store.now()
        is_failure, is_lesson = graph.kind.among("failure"), graph.kind.among("lesson")
        start = now - days * DAY if days else 0
        in_period, is_dated = graph.happened >= start, graph.happened > 0
        before = is_failure & is_dated & ~in_period & (graph.happened >= 2 * start - now)
        failures = np.flatnonzero(is_failure & in_period)[::-1]
        dated = failures[is_dated[failures]]
        since = start or float(graph.happened[dated].min(initial=now))
        step_times = trends.step_times(since, now)
        lookups = store.journal.since(start)
        returns = usage.reported_returns(store, start)
        overview = Overview(
            since=since,
            until=now,
            failures=tuple(graph.ids[row] for row in failures.tolist()),
            failures_before=int(before.sum()) if days else None,
            undated=int((is_failure & ~is_dated).sum()),
            new_lessons=tuple(
                Finding(
                    title=graph.titles[row], value=1, detail=graph.tier[row], ids=(graph.ids[row],)
                )
                for row in np.flatnonzero(is_lesson & (graph.created >= start))[::-1].tolist()
            ),
            worst=recurrence.worst(self._listing, start, now),
            recurring=recurrence.recurring(self._listing, start, now),
            came_back=recurrence.came_back(self._listing, graph, returns, start, now),
            unanswered=usage.unanswered(lookups, now),
            helped=usage.helped(store, graph, lookups, start),
            caught=usage.caught(store, graph),
            health=self.health() if with_health else (),
            step_times=step_times,
            trends=trends.trends(graph, dated, step_times),
        )
        return replace(overview, headlines=headlines(overview, self.problems(), graph, start))

    def health(self) -> tuple[Finding, ...]:
        """Each lesson that is in use or stale, in one group."""
        return upkeep.health(self.graph(), self._due())

    def backlog(self, items: Iterable[Waiting]) -> tuple[Finding, ...]:
        """The size and age of each review queue, given `Memory.review.items()`."""
        return upkeep.backlog(items, self._store.now())

    def digest_days(self) -> int | None:
        """A week, unless nothing happened in it."""
        graph = self.graph(rated=False)
        latest = graph.happened[graph.kind.among("failure", "lesson")].max(initial=0)
        return 7 if latest >= self._store.now() - 7 * DAY else self.period()

    def digest(self, days: int | None = None, *, backlog: Iterable[Waiting] = ()) -> str:
        """The last `days`, or else `digest_days`, as Markdown, with the items in `backlog`."""
        overview = self.overview(self.digest_days() if days is None else days)
        return digest(overview, self.backlog(backlog))


class KeptInsights(Derived):
    """What `Insights` keeps between calls. The places stay through a purge: they hold no text."""

    def __init__(self, insights: Insights) -> None:
        self._of = insights

    def apply(self, progress: Progress = no_progress) -> None:
        self._of.graph()

    def reset(self) -> None:
        self.erase(())
        self._of.regroup()

    def erase(self, record_ids: Collection[str]) -> None:
        insights, store = self._of, self._of._store
        with insights._lock:
            insights._graph = None
            insights._atlas.forget_names()
            insights._columns = Columns(store)
            insights._ratings = Ratings(store)
