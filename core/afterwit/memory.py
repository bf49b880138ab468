"""The public API: one object that the desktop, the command line and agents all go through."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from afterwit.model.progress import Progress, no_progress
from afterwit.store.home import Home

# Each area is imported on first use, so that a recall never pays for Gemini or FalkorDB.
if TYPE_CHECKING:
    from afterwit.assist.service import Assistant
    from afterwit.exchange.service import Exchange
    from afterwit.guard.service import Guards
    from afterwit.harvest.service import Harvester
    from afterwit.insights.service import Insights
    from afterwit.model.qualification import Case
    from afterwit.recording.capturing import AddAnswer, Capturing, Note
    from afterwit.recording.service import RememberAnswer
    from afterwit.review.confirming import CuePlan
    from afterwit.review.items import Receipt
    from afterwit.review.service import Review
    from afterwit.sandbox.service import Runs
    from afterwit.search.library import Library
    from afterwit.search.service import (
        IndexStatus,
        RecallAnswer,
        RecallRequest,
        Search,
        SearchAnswer,
        SearchFilters,
    )
    from afterwit.store.backups.service import Backups
    from afterwit.store.change_sets import ChangeSet
    from afterwit.store.derived import Derived
    from afterwit.store.details import Details
    from afterwit.store.status import StoreStatus
    from afterwit.store.store import Store
    from afterwit.team.service import Team


class Memory:
    """A store of failures and lessons. Threads may share one, and processes may share a folder.

    `home` defaults to `AFTERWIT_HOME`, else the platform's data folder. Nothing is opened until
    it is needed, so `backups` works on a damaged store.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._home = Home.locate(home)
        self._parts: dict[str, Any] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the files. A later call opens them again."""
        with self._lock:
            parts, self._parts = self._parts, {}
        for part in reversed(parts.values()):
            if hasattr(part, "close"):
                part.close()

    @property
    def home(self) -> Path:
        return self._home.path

    @property
    def name(self) -> str:
        """This person's name, as others will see it."""
        return self._store.own_name

    @name.setter
    def name(self, name: str) -> None:
        self._store.settings.set("name", name.strip() or None)

    def remember(
        self,
        request: Case | Mapping[str, Any],
        *,
        agent: str = "",
        folder: Path | str | None = None,
    ) -> RememberAnswer:
        """Records a failure and its lesson if the case qualifies, else says why it does not.

        Unless the request names a project, the lesson belongs to the repository around `folder`.
        Values from that repository's `.env` and key files are masked.
        """
        from afterwit.recording.service import Recorder, covered
        from afterwit.sandbox.secret_files import secrets_near

        if folder is not None:
            request = covered(request, secrets_near(Path(folder)).cover_value)
        return Recorder(self._store, self._search).remember(request, agent, folder)

    def add(
        self, request: Note | Mapping[str, Any], *, folder: Path | str | None = None
    ) -> AddAnswer:
        """Records an error as an unsolved failure; with a rule, a proposed lesson too.

        `folder` gives the project and the values to mask, as for `remember`.
        """
        from afterwit.model.requests import parse_request
        from afterwit.recording.capturing import Note
        from afterwit.sandbox.secret_files import secrets_near

        cover = str if folder is None else secrets_near(Path(folder)).cover
        return self.capturing.add(parse_request(request, Note), folder, cover)

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        filters: SearchFilters | None = None,
        record: bool = False,
    ) -> SearchAnswer:
        """Ranked lessons and failures, for people. `record` notes the query for the insights."""
        return self._search.search(text, limit=limit, filters=filters, record=record)

    def browse(
        self, filters: SearchFilters | None = None, *, limit: int = 100, offset: int = 0
    ) -> SearchAnswer:
        """The newest lessons and failures."""
        return self._search.browse(filters, limit, offset)

    def components(self) -> dict[str, int]:
        """The components that records name, with how many name each."""
        return self._search.components()

    def recall(
        self,
        request: RecallRequest | Mapping[str, Any],
        *,
        agent: str = "",
        keep_text: bool = True,
        with_possible: bool = True,
    ) -> RecallAnswer:
        """Up to three lessons that clear the threshold, and often none.

        Without `with_possible`, no time goes to near misses and unsolved failures.
        """
        return self._search.recall(
            request, agent=agent, keep_text=keep_text, with_possible=with_possible
        )

    def plan_cue(self, lesson: str, query: str) -> CuePlan:
        """What `this_was_it` would keep, and whether the team would see it."""
        from afterwit.review.confirming import plan_cue
        from afterwit.sandbox.secret_files import secrets_near

        shared = self.team.shared_projects() if self._store.team_id else []
        return plan_cue(self._store, lesson, secrets_near().cover(query), shared)

    def this_was_it(
        self, lesson: str, query: str, *, share: bool = False, agent: str = ""
    ) -> Receipt:
        """Keeps a query as a cue of the lesson that answered it.

        Where the team would see the cue, it is refused without `share`.
        """
        from afterwit.review.confirming import keep_cue

        return keep_cue(self.review, self.plan_cue(lesson, query), share=share, agent=agent)

    def build_index(self, progress: Progress = no_progress, *, rebuild: bool = False) -> None:
        """Embeds what has no vector yet. `rebuild` first makes every index again from the log."""
        if rebuild:
            self._store.rebuild(progress)
            for derived in self._derived().values():
                derived.reset()
        self._search.build_index(progress)

    def index_status(self) -> IndexStatus:
        return self._search.index_status()

    def install_model(
        self, *, multilingual: bool = False, progress: Progress = no_progress
    ) -> None:
        """Downloads an embedding model to the user's cache. Nothing else downloads anything."""
        self._search.install_model(multilingual, progress)

    def latest_query(self) -> str:
        """What this person last searched for or recalled, within the hour; else empty."""
        lookups = self._store.journal.since(self._store.now() - 3600)
        return next((lookup.text for lookup in reversed(lookups) if not lookup.agent), "")

    def show(self, record_id: str, *, for_agent: bool = False) -> Details:
        """A record with its evidence and history, by id, version id or source id.

        `for_agent` refuses a teammate's unapproved lesson, and leaves out unreviewed evidence.
        """
        from afterwit.store.details import details_of
        from afterwit.store.steering import as_agents_see

        details = details_of(self._store, record_id)
        return as_agents_see(self._store, details) if for_agent else details

    def undo(self, event: str, *, reason: str = "") -> str:
        """Reverses a change or a decision. Returns the event whose undo redoes it."""
        return self.review.undo(event, reason=reason).event

    def status(self, *, digests: bool = True) -> StoreStatus:
        """Counts are instant; the digests read the whole store."""
        from afterwit.store.status import status_of

        return status_of(self._store, digests=digests)

    def take_masking_notice(self) -> str:
        """For people: which kinds of secret were masked since the last call. Empty if none."""
        return self._store.take_masking_notice() if "store" in self._parts else ""

    def watch(self) -> str:
        """A cheap token that differs after any process has changed the store."""
        return self.changes().cursor

    def changes(self, since: str = "") -> ChangeSet:
        """What any process has changed since an earlier answer's `cursor`."""
        from afterwit.store.change_sets import changes_of

        return changes_of(self._store, since)

    @property
    def library(self) -> Library:
        from afterwit.search.library import Library

        return self._part("library", lambda: Library(self._store))

    @property
    def capturing(self) -> Capturing:
        """For the window's forms: drafts and screenshots. It is not public."""
        from afterwit.recording.capturing import Capturing

        return Capturing(self._store, self._search)

    @property
    def review(self) -> Review:
        from afterwit.review.service import Review

        return self._part("review", lambda: Review(self._store, self._search))

    @property
    def runs(self) -> Runs:
        from afterwit.sandbox.service import Runs

        return self._part("runs", lambda: Runs(self._store, self._search))

    @property
    def harvest(self) -> Harvester:
        from afterwit.harvest.service import Harvester

        return self._part("harvest", lambda: Harvester(self._store))

    @property
    def team(self) -> Team:
        from afterwit.team.service import Team

        return self._part("team", lambda: Team(self._store))

    @property
    def exchange(self) -> Exchange:
        from afterwit.exchange.service import Exchange

        return self._part("exchange", lambda: Exchange(self._store, self._search))

    @property
    def backups(self) -> Backups:
        from afterwit.store.backups.service import Backups

        return self._part(
            "backups", lambda: Backups(self._home, open_copy=_open_copy, on_restore=self._erase)
        )

    @property
    def insights(self) -> Insights:
        from afterwit.insights.service import Insights

        def due() -> list[str]:
            return [lesson.id for item in self.review.items("stale") for lesson in item.lessons]

        return self._part("insights", lambda: Insights(self._store, self._search, due))

    @property
    def guards(self) -> Guards:
        from afterwit.guard.service import Guards

        return self._part("guards", lambda: Guards(self._store, _covered))

    @property
    def assistant(self) -> Assistant:
        from afterwit.assist.service import Assistant

        return self._part("assistant", lambda: Assistant(self._store, self._search, self.runs))

    @property
    def _store(self) -> Store:
        return self._part("store", self._open)

    @property
    def _search(self) -> Search:
        from afterwit.search.service import Search

        return self._part("search", lambda: Search(self._store))

    def _open(self) -> Store:
        from afterwit.search.word_index import WordIndex
        from afterwit.store.store import Store

        if self._home.staging.exists():
            from afterwit.store.backups.restoring import resume

            resume(self._home)
        store = self._parts["store"] = Store(
            self._home, index=WordIndex(), on_purge=self._erase, goes_with=_private_dependents
        )
        store.finish_purges()
        return store

    def _derived(self) -> dict[str, Derived]:
        """All that keeps something of the records outside the store's file, sources first."""
        from afterwit.assist.erasure import erase_mentions
        from afterwit.insights.service import KeptInsights
        from afterwit.sandbox.shelf import Shelf
        from afterwit.store.derived import Quoting

        vectors, multilingual = self._search._meanings
        return {
            "vector index": vectors,
            "multilingual index": multilingual,
            "cache of proposals": self.review._catalogue,
            "review backlog": self.review._backlog,
            "problems": self.insights._listing,
            "graph": KeptInsights(self.insights),
            "library": self.library,
            "shelf of runs": Quoting(lambda _: Shelf(self._home).clear()),
            "assistants' files": Quoting(partial(erase_mentions, self.home)),
            "backups": Quoting(partial(self.backups.erase, self._store)),
        }

    def _erase(self, record_ids: Collection[str] = ()) -> None:
        with ExitStack() as steps:  # one that fails stops no other
            for derived in reversed(self._derived().values()):
                steps.callback(derived.erase, record_ids)

    def _part[T](self, name: str, build: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = build()
            part: T = self._parts[name]
            return part


def _open_copy(home: Home) -> Store:
    """A backup's files, to check, purge or restore them."""
    from afterwit.search.word_index import WordIndex
    from afterwit.store.store import Store

    def erase(record_ids: Collection[str]) -> None:
        from afterwit.assist.erasure import erase_mentions

        erase_mentions(home.path, record_ids)

    return Store(home, index=WordIndex(), on_purge=erase)


def _covered(folder: Path, text: str) -> str:
    from afterwit.sandbox.secret_files import secrets_near

    return secrets_near(folder).cover(text)


def _private_dependents(store: Store, record_id: str) -> list[str]:
    from afterwit.review.purging import private_dependents

    return private_dependents(store, record_id)
