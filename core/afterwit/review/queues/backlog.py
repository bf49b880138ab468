"""All open items. A change raises again only those that read what it touched."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from afterwit.model.authority import Standing, may_decide
from afterwit.model.curation import QUEUES, Queue, Ruling
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Scope, Stored
from afterwit.review.assigning import Assignments
from afterwit.review.items import Item, QueueFilters, key_of, subject_of
from afterwit.review.proposals.catalogue import Catalogue
from afterwit.review.queues import (
    clashes,
    evidence,
    groups,
    harvests,
    needs_rule,
    new,
    reports,
    stale,
)
from afterwit.review.queues.filtering import Facts, facts_of_records, matcher_for
from afterwit.review.queues.state import ReviewState, Source
from afterwit.store.change_sets import changes_of
from afterwit.store.derived import Derived
from afterwit.store.people import People
from afterwit.store.store import Store

SOURCES: dict[str, Source] = {
    "opposite": clashes.OPPOSITE_RULINGS,
    "edit": clashes.HELD_EDITS,
    "cycle": clashes.CYCLES,
    "against": evidence.CONTRADICTED_LESSONS,
    "returned": evidence.RETURNED_FAILURES,
    "opposed": groups.OPPOSITE_RULES,
    "report": reports.OPEN_REPORTS,
    "duplicate": groups.DUPLICATES,
    "group": groups.GENERALIZATIONS,
    "harvest": harvests.HARVESTS,
    "new": new.NEW_LESSONS,
    "back": new.SENT_BACK,
    "rule": needs_rule.DOCUMENTS,
    "stale": stale.STALE_LESSONS,
}
"""By the first word of the items' ids, in the order in which a queue shows them."""

_FRESH_SECONDS = 600
_SENT_BACK = "back"


class _Tally(NamedTuple):
    """The items that are counted together, since the same people may decide them."""

    queue: Queue
    scope: Scope
    author: str
    """Of a new lesson; empty in the other queues."""


class _Entry(NamedTuple):
    place: tuple[Any, str, int]
    key: str
    queue: Queue
    item: Item | None
    """None for one that is read when it is shown."""
    facts: Facts
    tally: _Tally


class _OpenItems:
    """Those of one source. Several subjects may raise one key, and the first of them counts."""

    def __init__(self, source: Source, state: ReviewState) -> None:
        self._source, self._state = source, state
        self._of_subject: dict[str, list[_Entry]] = {}
        self._readers: dict[str, set[str]] = defaultdict(set)
        self.by_key: dict[str, list[_Entry]] = {}
        self.counts: Counter[_Tally] = Counter()
        self._raise(None)

    def apply(self, touched: Collection[str]) -> None:
        subjects = set(touched).union(*(self._readers.pop(name, ()) for name in touched))
        for entry in (e for subject in subjects for e in self._of_subject.pop(subject, ())):
            self._refile(entry.key, [e for e in self.by_key[entry.key] if e is not entry])
        self._raise(subjects)

    def entries(self) -> Iterator[_Entry]:
        return (entries[0] for entries in self.by_key.values())

    def in_order(self, queue: Queue) -> list[_Entry]:
        has_any = any(count for tally, count in self.counts.items() if tally.queue == queue)
        return sorted(entry for entry in self.entries() if entry.queue == queue) if has_any else []

    def items(self, entry: _Entry) -> Iterator[Item]:
        yield from [entry.item] if entry.item else self._source.items(self._state, entry.place[1])

    def _raise(self, among: Collection[str] | None) -> None:
        source, state = self._source, self._state
        subjects = source.subjects(state, among)
        facts = facts_of_records(state.store, subjects) if source.unread and subjects else {}
        for subject, place in subjects.items():
            state.read.clear()
            found: list[tuple[str, Queue, Item | None, Facts]]
            if source.unread:
                queue, open_key = source.unread
                key = open_key(state, subject) if subject in facts else ""
                found = [(key, queue, None, facts[subject])] if key else []
            else:
                items = source.items(state, subject)
                found = [(key_of(item.id), item.queue, item, Facts.of(item)) for item in items]
            for name in state.read - {subject}:
                self._readers[name].add(subject)
            for number, (key, queue, item, known) in enumerate(found):
                tally = _Tally(queue, known.scope, known.authors[0] if queue == "new" else "")
                entry = _Entry((place, subject, number), key, queue, item, known, tally)
                self._of_subject.setdefault(subject, []).append(entry)
                self._refile(entry.key, sorted([*self.by_key.get(entry.key, ()), entry]))

    def _refile(self, key: str, entries: list[_Entry]) -> None:
        if before := self.by_key.pop(key, None):
            self.counts[before[0].tally] -= 1
        if entries:
            self.by_key[key] = entries
            self.counts[entries[0].tally] += 1


class Backlog(Derived):
    """A source is read in full when it is first needed, so one decision does not pay for all."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self.store = store
        self._catalogue = catalogue
        self._lock = threading.RLock()
        self.reset()

    def reset(self) -> None:
        with self._lock:
            self._state: ReviewState | None = None
            self._open: dict[str, _OpenItems] = {}
            self._cursor, self._names, self._period = "", ("", {"": ""}), 0.0

    def apply(self, progress: Progress = no_progress) -> None:
        with self._lock:
            self._caught_up(progress)

    def items(
        self, queue: Queue | None, limit: int | None, progress: Progress, filters: QueueFilters
    ) -> list[Item]:
        with self._lock:
            state = self._caught_up(progress)
            deferred, found = state.deferred_keys(), []
            passes = matcher_for(self.store, state.assignments, filters)
            for each in [queue] if queue else QUEUES:
                entries = [
                    (one, entry)
                    for one in self._listed(state, filters)
                    for entry in one.in_order(each)
                    if not passes or passes(entry.facts)
                ]
                entries.sort(key=lambda pair: pair[1].key in deferred)
                found += entries
            items = chain.from_iterable(one.items(entry) for one, entry in found)
            return self._marked(state, list(islice(items, limit)))

    def counts(self, filters: QueueFilters, *, mine_to_decide: bool) -> dict[Queue, int]:
        with self._lock:
            state = self._caught_up()
            deferred, tallies = state.deferred_keys(), Counter[_Tally]()
            passes = matcher_for(self.store, state.assignments, filters)
            for one in self._listed(state, filters):
                if passes:
                    open_now = (entry for entry in one.entries() if entry.key not in deferred)
                    tallies.update(entry.tally for entry in open_now if passes(entry.facts))
                else:
                    tallies.update(one.counts)
                    tallies.subtract(one.by_key[k][0].tally for k in deferred if k in one.by_key)
        found = dict.fromkeys(QUEUES, 0)
        standing, people = self.store.standing("team"), People(self.store)
        for tally, count in tallies.items():
            if not mine_to_decide or _may_settle(standing, people, tally):
                found[tally.queue] += count
        return found

    def waiting(self) -> list[tuple[str, Facts]]:
        """The key and facts of each item that waits for a decision that this person may make."""
        with self._lock:
            state = self._caught_up()
            sources, deferred = self._listed(state, QueueFilters()), state.deferred_keys()
            standing, people = self.store.standing("team"), People(self.store)
            mine = {t for one in sources for t in one.counts if _may_settle(standing, people, t)}
            entries = (entry for one in sources for entry in one.entries())
            return [(e.key, e.facts) for e in entries if e.key not in deferred and e.tally in mine]

    def due(self) -> list[Item]:
        """The lessons whose review has come due, told without comparing any lessons."""
        with self._lock:
            state = self._caught_up(compares=False)
            entries, deferred = self._of(state, "stale").entries(), state.deferred_keys()
            return [entry.item for entry in entries if entry.item and entry.key not in deferred]

    def with_key(self, key: str) -> Item | None:
        with self._lock:
            state = self._caught_up()
            one = self._of(state, key.partition("-")[0])
            items = list(one.items(one.by_key[key][0])) if key in one.by_key else []
            return next(iter(self._marked(state, items)), None)

    def about(self, lesson_id: str) -> list[Item]:
        with self._lock:
            state = self._caught_up()
            sources = (self._of(state, kind) for kind, s in SOURCES.items() if not s.unread)
            held = (entry.item for one in sources for entry in one.entries())
            keys = (f"new-{subject_of(lesson_id)}", harvests.batch_key(state, lesson_id))
            items = filter(None, [*map(self.with_key, filter(None, keys)), *held])
            own = [item for item in items if any(one.id == lesson_id for one in item.lessons)]
            return self._marked(state, own)

    @contextmanager
    def assignments(self) -> Iterator[Assignments]:
        with self._lock:
            yield self._caught_up(compares=False).assignments

    def rulings(self, key: str) -> list[Stored[Ruling]]:
        with self._lock:
            return self._caught_up().rulings(key)

    def _caught_up(self, progress: Progress = no_progress, *, compares: bool = True) -> ReviewState:
        """Without `compares`, the caller promises to read no source that needs groups."""
        store = self.store
        changes = changes_of(store, self._cursor)
        if compares := compares or bool(self._state and self._state.has_groups):
            self._catalogue.apply(progress)
        links = self._catalogue.links if compares else ()
        names = (store.own_name, {key: one.name for key, one in store.roster().devices.items()})
        period = store.now() // _FRESH_SECONDS
        # Taken out meanwhile, so that an interruption leaves nothing half changed.
        state, opened, self._state, self._open = self._state, self._open, None, {}
        if state is None or changes.is_reset or names != self._names:
            state, opened = ReviewState(store, links), {}
        elif touched := state.apply(changes, links):
            for one in opened.values():
                one.apply(touched)
        if period != self._period:
            opened = {kind: one for kind, one in opened.items() if not SOURCES[kind].is_timed}
        self._state, self._open = state, opened
        self._cursor, self._names, self._period = changes.cursor, names, period
        return state

    def _listed(self, state: ReviewState, filters: QueueFilters) -> list[_OpenItems]:
        kinds = (kind for kind in SOURCES if (kind == _SENT_BACK) == filters.sent_back)
        return [self._of(state, kind) for kind in kinds]

    def _of(self, state: ReviewState, kind: str) -> _OpenItems:
        if kind not in self._open:
            self._open[kind] = _OpenItems(SOURCES[kind], state)
        return self._open[kind]

    def _marked(self, state: ReviewState, items: list[Item]) -> list[Item]:
        may = {s: may_decide(self.store.standing(s)) for s in {item.scope for item in items}}
        people, deferred = People(self.store), state.deferred_keys()
        assignees = (Facts.of(item).assignee(people, state.assignments) for item in items)
        return [
            replace(
                item,
                may_decide=may[item.scope],
                is_deferred=key_of(item.id) in deferred,
                assignee=assignee.name if assignee else "",
            )
            for item, assignee in zip(items, assignees, strict=True)
        ]


def _may_settle(standing: Standing, people: People, tally: _Tally) -> bool:
    needs_another = standing.needs_second_person and tally.author in people.own_keys
    return tally.scope == "private" or (may_decide(standing) and not needs_another)
