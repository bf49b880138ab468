"""Drafts meet the store: each is new, a new version of a record, or already there."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from msgspec import structs

from afterwit.exchange.batches import Batch
from afterwit.exchange.drafts import Draft
from afterwit.exchange.identity import is_new_version, is_renamed, possible_ids
from afterwit.exchange.lineage import IMPORT, as_last_imported, imported_digests
from afterwit.exchange.records import failure_of, lesson_id_for, lesson_of
from afterwit.model.changes import Change, Create, Update
from afterwit.model.masking import mask
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import Record, Stored
from afterwit.store.store import Store

type Fate = Literal["lessons", "failures", "updated", "unchanged", "purged"]

# Small enough that other writers get their turn, large enough that signing and syncing cost little.
_COMMIT_RECORDS = 400
_COMMIT_CHARACTERS = 4_000_000
# Each is compared with every new entry of its page.
_MOST_DEPARTED = 100
_ENTRIES_OF_PAGE = """
    SELECT id, source_id FROM records
    WHERE source_id != '' AND source_id > ?1 || '#' AND source_id < ?1 || '$' ORDER BY row DESC
"""
_ANY_TRACE = """
    SELECT 1 FROM records WHERE id = ?1 UNION ALL SELECT 1 FROM records WHERE id = ?2
    UNION ALL SELECT 1 FROM records WHERE source_id != '' AND source_id = ?3
    UNION ALL SELECT 1 FROM gone WHERE id = ?1 UNION ALL SELECT 1 FROM gone WHERE id = ?2 LIMIT 1
"""


class Merger:
    """Without a batch it writes nothing, and only tells what would happen."""

    def __init__(self, store: Store, batch: Batch | None) -> None:
        self.conflicts = 0
        self._store = store
        self._batch = batch
        self._changes: list[Change] = []
        self._characters = 0
        self._fates: Counter[Fate] = Counter()
        # The digest of each failure that is planned but not in the store.
        self._unwritten: dict[str, str] = {}
        self._source = ""
        self._claimed: set[str] = set()
        # The entries that this page no longer has, each with its text.
        self._departed: list[tuple[Stored[Failure], str]] = []

    def start_file(self, source: str) -> None:
        self._source = mask(source)
        self._claimed = set()
        self._departed = []

    def expect(self, entries: Sequence[Draft]) -> None:
        """Told all of a page's entries first, it knows one that got another heading."""
        if not entries or not entries[0].line:
            return
        present = {entry.source_id for entry in entries}
        page = entries[0].source_id.rpartition("#")[0]
        rows = self._store.database.query(_ENTRIES_OF_PAGE, (page,))
        found = self._store.get_many([one for one, source_id in rows if source_id not in present])
        failures = [known for known in _imported(found) if known.record.source == self._source]
        for known in failures[:_MOST_DEPARTED]:
            lesson = self._store.get(lesson_id_for(known.id), Lesson)
            self._departed.append((known, (lesson or known).record.description))

    def merge(self, draft: Draft) -> Fate:
        read = failure_of(draft, self._source)
        ids = possible_ids(draft, read.source_digest)
        if any(self._unwritten.get(one) == read.source_digest for one in ids):
            return "unchanged"
        if not self._unwritten.keys().isdisjoint(ids):
            if self._batch is None and (draft.fingerprint or ids[0] not in self._claimed):
                return "updated"
            self.flush()
        fate = self._plan(draft, read, ids)
        self._fates[fate] += 1
        self._characters += len(draft.text) + len(draft.error)
        if len(self._changes) >= _COMMIT_RECORDS or self._characters >= _COMMIT_CHARACTERS:
            self.flush()
        return fate

    def flush(self) -> None:
        changes, fates = self._changes, self._fates
        self._changes, self._characters, self._fates = [], 0, Counter()
        if self._batch is None or not changes:
            return
        self._unwritten.clear()
        with self._batch.recording():
            self.conflicts += len(self._store.commit(changes, action=IMPORT).held)
            self._batch.add(
                lessons=fates["lessons"], failures=fates["failures"], updated=fates["updated"]
            )

    def _plan(self, draft: Draft, read: Failure, ids: tuple[str, ...]) -> Fate:
        # Most of a large import is new, which one cheap query tells.
        is_unknown = not self._store.database.value(_ANY_TRACE, (ids[0], ids[-1], read.source_id))
        candidates = [] if is_unknown else self._candidates(read, ids)
        for known in candidates:
            if known.record.source_digest == read.source_digest:
                self._claimed.add(known.id)
                return "unchanged"
        for known in candidates:
            if known.id not in self._claimed and (fate := self._revise(draft, read, known)):
                self._claimed.add(known.id)
                return fate
        for known, text in self._departed:
            if known.id not in self._claimed and is_renamed(draft, text):
                self._claimed.add(known.id)
                self._unwritten[known.id] = read.source_digest
                base = as_last_imported(known, self._store.history(known.id))
                lesson = self._store.get(lesson_id_for(known.id), Lesson)
                self._changes += self._new_version(draft, read, base, lesson)
                return "updated"
        taken = {known.id for known in candidates}
        free = (one for one in ids if one not in taken and one not in self._unwritten)
        failure_id = next(free, None)
        if failure_id is None:
            return "unchanged"
        if not is_unknown and self._was_purged(failure_id):
            return "purged"
        self._claimed.add(failure_id)
        self._unwritten[failure_id] = read.source_digest
        self._changes.append(Create(failure_id, read))
        if not draft.is_lesson:
            return "failures"
        self._changes.append(Create(lesson_id_for(failure_id), lesson_of(draft, failure_id, read)))
        return "lessons"

    def _was_purged(self, failure_id: str) -> bool:
        return "purged" in self._store.gone([failure_id, lesson_id_for(failure_id)]).values()

    def _candidates(self, read: Failure, ids: tuple[str, ...]) -> list[Stored[Failure]]:
        found = self._store.get_many(ids)
        if read.source_id:
            found |= {known.id: known for known in self._store.with_source_ids([read.source_id])}
        failures = _imported(found)
        return sorted(failures, key=lambda known: (known.record.source != read.source, known.row))

    def _revise(self, draft: Draft, read: Failure, known: Stored[Failure]) -> Fate | None:
        if known.id in self._unwritten and self._batch:
            self.flush()
            known = self._store.get(known.id, Failure) or known
        history = self._store.history(known.id)
        base = as_last_imported(known, history)
        lesson = self._store.get(lesson_id_for(known.id), Lesson)
        text = lesson.record.description if lesson else base.record.description
        was_seen = read.source_digest in imported_digests(history)
        # An older copy elsewhere must not take a record back; the record's own file may.
        if was_seen and (draft.fingerprint or read.source != base.record.source):
            return "unchanged"
        if not is_new_version(draft, read, base.record, text):
            return None
        self._unwritten[known.id] = read.source_digest
        if draft.fingerprint:
            self._changes.append(Update(known, _recurrence(known.record, read)))
        else:
            self._changes += self._new_version(draft, read, base, lesson)
        return "updated"

    def _new_version(
        self, draft: Draft, read: Failure, base: Stored[Failure], lesson: Stored[Lesson] | None
    ) -> Iterator[Change]:
        yield _update(base, read)
        new_lesson = lesson_of(draft, base.id, read)
        if lesson:
            yield _update(as_last_imported(lesson, self._store.history(lesson.id)), new_lesson)
        elif draft.is_lesson:
            yield Create(lesson_id_for(base.id), new_lesson)


def _imported(found: Mapping[str, Stored[Any]]) -> list[Stored[Failure]]:
    return [
        known
        for known in found.values()
        if isinstance(known.record, Failure) and known.record.source_digest
    ]


def _update(base: Stored[Any], record: Record) -> Update:
    """The store leaves out the fields that still equal the base's."""
    return Update(base, structs.asdict(record))


def _recurrence(known: Failure, read: Failure) -> dict[str, object]:
    return {
        "occurrences": known.occurrences + read.occurrences,
        "occurred_at": max(known.occurred_at, read.occurred_at),
        "source_digest": read.source_digest,
    }
