"""What the sources of items read. It notes each reading, so that only a change raises one again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from afterwit.model.confidence import Assessment
from afterwit.model.curation import Assignment, Queue, RuleDraft, Ruling
from afterwit.model.nodes import Lesson
from afterwit.model.records import Record, Scope, Stored, kind_of
from afterwit.review.assigning import Assignments
from afterwit.review.items import Item, digest_of, key_of, subject_of
from afterwit.review.proposals.groups import Groups
from afterwit.review.proposals.links import Link
from afterwit.store.change_sets import ChangeSet, with_neighbours
from afterwit.store.evidence import assess_lesson, grounds_of
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

DAY = 86_400
DEFERRAL = 7 * DAY

type Among = Collection[str] | None
"""Only these subjects are asked about. None stands for all."""
type Subjects = Mapping[str, Any]
"""Record ids or item keys, each with a value that gives its items their place in the queue."""


class Source(NamedTuple):
    """One kind of item. `items` must read through the state, and `subjects` may name too many."""

    subjects: Callable[["ReviewState", Among], Subjects]
    items: Callable[["ReviewState", str], Iterable[Item]]
    is_timed: bool = False
    """Its items come and change with time alone."""
    unread: tuple[Queue, Callable[["ReviewState", str], str]] | None = None
    """For items too many to hold: their queue, and a subject's key if it is open."""


class ReviewState:
    def __init__(self, store: Store, links: Sequence[Link]) -> None:
        self.store = store
        self.read: set[str] = set()
        """The ids and keys that were read since it was last emptied."""
        self.assignments = Assignments(store)
        self._links = links
        self._groups: Groups | None = None
        self._rulings: dict[str, Stored[Ruling]] = {}
        self._about: dict[str, dict[str, Stored[Ruling]]] = defaultdict(dict)
        self._deferrals: dict[str, Stored[Ruling]] = {}
        for ruling in store.all(Ruling):
            self._file(ruling.id, ruling)

    def apply(self, changes: ChangeSet, links: Sequence[Link]) -> set[str]:
        """Returns the ids and keys whose reading would now give something else."""
        touched = with_neighbours(self.store, changes)
        rulings = self.store.get_many(changes.of(Ruling.kind))
        for ruling_id in changes.of(Ruling.kind):
            touched.update(self._file(ruling_id, rulings.get(ruling_id)))
        self.assignments.apply(changes.of(Assignment.kind))
        if changes.of(RuleDraft.kind):
            touched.update(self.__dict__.pop("drafts", ()), self.drafts)
        self._links = links
        if self._groups:
            touched |= self._groups.apply(changes.of(Lesson.kind), links)
        return touched

    @property
    def has_groups(self) -> bool:
        return self._groups is not None

    @property
    def groups(self) -> Groups:
        self._groups = self._groups or Groups(self.store, self._links)
        return self._groups

    @cached_property
    def drafts(self) -> dict[str, Stored[RuleDraft]]:
        """The latest for each failure, and for the subject of each set of lessons."""
        drafts = self.store.all(RuleDraft)
        return {one.record.failure or subject_of(*one.record.lessons): one for one in drafts}

    def with_draft(self, item: Item) -> Item:
        """A proposal with its merged rule, which counts until a member is edited."""
        self.read.add(subject := subject_of(*(lesson.id for lesson in item.lessons)))
        draft = self.drafts.get(subject) if item.queue == "generalization" else None
        if not draft or draft.record.item != item.id:
            return item
        stamped = f"{key_of(item.id)}-{digest_of([item.id, draft.id])[:6]}"
        return replace(item, id=stamped, rule_draft=draft.record)

    def rows(
        self, kind: type[Record], among: Among, condition: str = "1", *values: Any
    ) -> Subjects:
        """The records that meet an SQL condition, oldest first."""
        sql = f"SELECT id, row FROM records WHERE kind = ? AND ({condition})"
        if among is not None:
            if not (ids := [key for key in among if kind_of(key) == kind.kind]):
                return {}
            # The plus sign keeps SQLite off the index by kind.
            sql = f"{sql.replace('kind', '+kind', 1)} AND id IN {EACH}"
            values = (*values, listed(ids))
        return {row[0]: row[1] for row in self.store.database.query(sql, (kind.kind, *values))}

    def get[R: Record](self, record_id: str, record_type: type[R]) -> Stored[R] | None:
        self.read.add(record_id)
        return self.store.get(record_id, record_type)

    def lessons(self, ids: Sequence[str]) -> tuple[Stored[Lesson], ...]:
        self.read.update(ids)
        found = self.store.get_many(ids)
        return tuple(found[key] for key in ids if key in found and found[key].kind == Lesson.kind)

    def targets(self, record_id: str, edge: str) -> list[Stored[Any]]:
        found = self.store.targets(record_id, edge)
        self.read.update((record_id, *(stored.id for stored in found)))
        return found

    def assess(self, lesson: Stored[Lesson]) -> Assessment:
        self.read.update(grounds_of(self.store, [lesson.id])[lesson.id])
        return assess_lesson(self.store, lesson)

    def rulings(self, about: str) -> list[Stored[Ruling]]:
        """The final ones on an item's key or on a lesson, oldest first."""
        self.read.add(about)
        return sorted(self._about.get(about, {}).values(), key=lambda ruling: ruling.row)

    def ruled_keys(self) -> set[str]:
        return {key_of(ruling.record.item) for ruling in self._rulings.values()}

    def deferred_keys(self) -> set[str]:
        start = self.store.now() - DEFERRAL
        return {key_of(r.record.item) for r in self._deferrals.values() if r.created_at > start}

    def was_weighed(self, queue: Queue, lesson_ids: Sequence[str]) -> bool:
        """Whether one ruling already covered all of these lessons."""
        rulings = (ruling.record for ruling in self.rulings(lesson_ids[0]))
        return any(r.queue == queue and set(lesson_ids) <= set(r.lessons) for r in rulings)

    def unanswered(self, lesson_id: str, evidence: Sequence[Stored[Any]]) -> list[Stored[Any]]:
        rulings = (ruling.record for ruling in self.rulings(lesson_id))
        seen = {record_id for r in rulings if r.queue == "conflict" for record_id in r.seen}
        return [stored for stored in evidence if stored.id not in seen]

    def _file(self, ruling_id: str, ruling: Stored[Ruling] | None) -> list[str]:
        """Returns what it was and is about."""
        self._deferrals.pop(ruling_id, None)
        before, now = _named_by(self._rulings.pop(ruling_id, None)), []
        for about in before:
            self._about[about].pop(ruling_id, None)
        if ruling and ruling.record.choice == "defer":
            self._deferrals[ruling_id] = ruling
        elif ruling and ruling.record.choice not in ("", "request_changes"):
            self._rulings[ruling_id] = ruling
            for about in (now := _named_by(ruling)):
                self._about[about][ruling_id] = ruling
        return before + now


def _named_by(ruling: Stored[Ruling] | None) -> list[str]:
    return [key_of(ruling.record.item), *ruling.record.lessons] if ruling else []


def scope_of(records: Sequence[Stored[Any]]) -> Scope:
    """A ruling that names a private record is private too."""
    return "team" if all(stored.scope == "team" for stored in records) else "private"
