"""The links between a store's lessons, kept in a disposable file and caught up on reading."""

import contextlib
import heapq
import shutil
import threading
import zlib
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct

from afterwit.model.errors import Failed
from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Stored, kind_of
from afterwit.review.lineage import is_parent
from afterwit.review.proposals.links import Link
from afterwit.review.proposals.wording import compared_text
from afterwit.search.comparing import rows_like
from afterwit.search.service import Search
from afterwit.store.derived import Derived
from afterwit.store.home import write_private
from afterwit.store.store import Store

# Raise it when the comparison changes. A file of any other format is made again.
_FORMAT = 4

# In a larger store, a few new lessons are compared with their nearest others only.
_COMPARE_ALL_UP_TO = 1_000
_FEW_NEW = 50
_NEAREST = 30
_BACKGROUND = 50
# Reading a queue embeds this many lessons at most. More wait until the index is built.
_MOST_TO_EMBED = 200

type Lessons = dict[str, Stored[Lesson]]


class _Saved(Struct, kw_only=True):
    format: int = _FORMAT
    model: str = ""
    cursor: str = ""
    checksums: dict[str, int] = {}
    links: list[Link] = []


class Catalogue(Derived):
    """Parents and states are left out, so that no decision moves the other proposals."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store = store
        self._search = search
        self._folder = store.home.proposals
        self._path = self._folder / "links.json"
        self._lock = threading.Lock()
        self._saved: _Saved | None = None
        self._was_written = False
        self.is_postponed = False
        self.links: Sequence[Link] = ()
        """As of the latest `apply`. The same object for as long as they stay the same."""

    def apply(self, progress: Progress = no_progress, *, afresh: bool = False) -> None:
        with self._lock:
            model = self.model
            # A purge in any process deletes the file.
            if self._was_written and not self._path.exists():
                self._saved, self._was_written = None, False
            saved = self._saved or self._load()
            if afresh or saved.model != model:
                saved = _Saved(model=model)
            self._saved = self._caught_up(saved, progress, may_postpone=not afresh)
            self.links = self._saved.links
            if self.links is not saved.links:
                with contextlib.suppress(Failed):  # a full disk must not close the queues
                    write_private(self._path, msgspec.json.encode(self._saved))
                    self._was_written = True

    def reset(self) -> None:
        with self._lock:
            self._saved, self._was_written = None, False
            shutil.rmtree(self._folder, ignore_errors=True)

    def fault(self) -> str:
        saved = self._load()
        with self._store.database.snapshot():
            feed = self._store.changes_since(saved.cursor)
            lessons = {s.id: s for s in self._store.all(Lesson) if not is_parent(s)}
        kept = {key: value for key, value in saved.checksums.items() if key not in feed.rows}
        wanted = {key: _checksum(one) for key, one in lessons.items() if key not in feed.rows}
        if not feed.is_reset and kept != wanted:
            return "it compared other lessons than the store has"
        return ""

    @property
    def model(self) -> str:
        """Empty while lessons are compared by their words alone."""
        return self._search.model_name

    def _load(self) -> _Saved:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            saved = msgspec.json.decode(self._path.read_bytes(), type=_Saved)
            if saved.format == _FORMAT:
                return saved
        return _Saved()

    def _caught_up(self, saved: _Saved, progress: Progress, *, may_postpone: bool) -> _Saved:
        feed = self._store.changes_since(saved.cursor)
        touched = {record_id for record_id in feed.rows if kind_of(record_id) == Lesson.kind}
        is_flood = len(touched) > _MOST_TO_EMBED
        self.is_postponed = (
            may_postpone and is_flood and self._search.index_status().pending > _MOST_TO_EMBED
        )
        if self.is_postponed:
            return saved
        lessons = self._lessons(touched)
        now = {key: _checksum(lesson) for key, lesson in lessons.items()}
        new = {key: lessons[key] for key in now if now[key] != saved.checksums.get(key)}
        gone = {key for key in touched if key in saved.checksums and key not in now}
        if feed.is_reset:
            gone = saved.checksums.keys() - now.keys()
        if not (new or gone):
            return msgspec.structs.replace(saved, cursor=feed.cursor)
        same = saved.checksums.keys() - gone - new.keys()
        if len(same) + len(new) <= _COMPARE_ALL_UP_TO or len(new) > _FEW_NEW:
            links = self._compare(lessons | self._lessons(same - touched), progress)
        else:
            links = [link for link in saved.links if link.first in same and link.second in same]
            links += self._links_of(new, same, progress)
        checksums = {key: saved.checksums[key] for key in same} | now
        return _Saved(model=saved.model, cursor=feed.cursor, checksums=checksums, links=links)

    def _links_of(self, new: Lessons, old: set[str], progress: Progress) -> list[Link]:
        if not new:
            return []
        rows = {row for one in new.values() for row in rows_like(self._search, one, _NEAREST)}
        near = {one.id: one for one in self._store.at_rows(rows).values() if one.id in old}
        # Ids are random, so the first ones are a fair sample of how common each word is.
        lessons = new | near | self._lessons(heapq.nsmallest(_BACKGROUND, old))
        return self._compare(lessons, progress, only=new)

    def _lessons(self, ids: Collection[str]) -> Lessons:
        return {key: one for key, one in self._store.get_many(ids).items() if not is_parent(one)}

    def _compare(
        self, lessons: Lessons, progress: Progress, only: Collection[str] = ()
    ) -> list[Link]:
        if len(lessons) < 2:
            return []
        from afterwit.review.proposals.comparison import compare
        from afterwit.review.proposals.meaning import meaning_of

        ids = sorted(lessons)
        rows = [lessons[key].row for key in ids]
        meaning = meaning_of(self._search, rows, self._folder, progress, is_part=bool(only))
        return compare({key: lessons[key].record for key in ids}, meaning, progress, only)


def _checksum(lesson: Stored[Lesson]) -> int:
    return zlib.crc32(compared_text(lesson.record).encode())
