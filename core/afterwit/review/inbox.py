"""What waits for this person. It is read from the records; only what they have seen is kept."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, get_args

from msgspec import Struct, ValidationError, convert
from msgspec.json import decode
from msgspec.structs import replace

from afterwit.model.changes import Revision
from afterwit.model.curation import Assignment, Comment
from afterwit.model.errors import BadInput, Failed
from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit.model.past_fixes import is_bare_fix
from afterwit.model.records import Stored
from afterwit.review.conversation import done_to_it, last_pushback, verb_of
from afterwit.review.items import digest_of
from afterwit.review.lineage import is_live
from afterwit.review.queues.backlog import Backlog
from afterwit.review.queues.filtering import Facts
from afterwit.review.queues.new import id_of_proposed
from afterwit.review.undone import standing_steps
from afterwit.store.comments import written_at
from afterwit.store.json_file import JsonFile
from afterwit.store.log import EACH, listed
from afterwit.store.people import People
from afterwit.store.store import Store
from afterwit.text.phrases import counted, in_words

type NoticeKind = Literal[
    "comment",
    "changes_requested",
    "resubmitted",
    "assigned",
    "decided",
    "edited",
    "regressed",
    "stale",
]
type Mark = Literal["unread", "read", "done"]

# Of comments, decisions and edits each, so that the unread count's cost does not follow the log.
_LATEST = 200
# More records than this in one step make one notice.
_MOST_APART = 10
_MOST_MARKS = 5_000
_FILE = "inbox.json"
_WAY_OUT = "Delete it: it only notes what you have read."

_DECISIONS = f"""
    SELECT events.id, json_group_array(subject) FROM events
    CROSS JOIN parts USING (position) CROSS JOIN records ON records.id = subject
    WHERE team = ? AND events.author IN {EACH} AND type = 'decision' AND role IS NOT NULL
    AND +subject GLOB 'lesson_*' AND records.author IN {EACH}
    GROUP BY position ORDER BY position DESC LIMIT {_LATEST}
"""
_EDITS = f"""
    SELECT events.id, json_group_array(subject) FROM records
    CROSS JOIN parts ON subject = records.id CROSS JOIN events USING (position)
    WHERE team = ? AND events.author IN {EACH} AND type != 'decision' AND role IS NOT NULL
    AND kind = 'lesson' AND records.author IN {EACH} AND updated_at != created_at
    AND instr(parts.body, '"set"') GROUP BY position ORDER BY position DESC LIMIT {_LATEST}
"""
_OBJECTED_TO = f"""
    SELECT DISTINCT lesson.value FROM records, json_each(body, '$.lessons') AS lesson
    WHERE kind = 'ruling' AND author IN {EACH} AND title IN ('Requested changes', 'Retired')
"""
_ON_TODAYS_CODE = """instr(body, '"step":"current"')"""
_COMMENTS = f"""
    WITH mine AS {EACH.replace("?", "?1")}
    SELECT id FROM records c WHERE kind = 'comment' AND state = ''
    AND scope = 'team' AND author NOT IN mine AND (
        instr(body ->> 'mentions', ?2)
        OR body ->> 'about' IN {EACH.replace("?", "?3")}
        OR (SELECT author FROM records WHERE id = c.body ->> 'about') IN mine
    ) ORDER BY row DESC LIMIT {_LATEST}
"""


class Notice(Struct, frozen=True, kw_only=True):
    id: str
    """It changes when there is more to tell, so that the notice is unread again."""
    kind: NoticeKind
    record_id: str
    title: str
    summary: str
    text: str = ""
    """The comment, the reason, or the new wording."""
    at: float
    decision: str = ""
    """What was decided, such as "approved" or "rejected"."""
    mentions_me: bool = False
    item: str = ""
    """The review item that deals with it, if one does."""
    is_for_many: bool = False
    """It stands for many items that are assigned to one, or are in a component that one owns."""
    is_read: bool = False


class Inbox:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog
        self._file = JsonFile(store.home.path / _FILE, way_out=_WAY_OUT)

    def notices(self) -> list[Notice]:
        """Newest first, without those that are done."""
        marks, found = self._marks(), []
        for notice in _Reading(self._store, self._backlog).notices():
            topic, serial = _parts_of(notice.id)
            mark, marked_at = marks.get(topic, ("", -1))
            if marked_at < serial:
                found.append(notice)
            elif mark != "done":
                found.append(replace(notice, is_read=mark == "read"))
        return found

    def unread(self) -> int:
        return sum(not notice.is_read for notice in self.notices())

    def mark(self, notice_ids: Collection[str], mark: Mark) -> None:
        """On this device only. One that is done leaves the inbox until there is more to tell."""
        if mark not in (known := get_args(Mark.__value__)):
            raise BadInput(f"The mark must be one of: {', '.join(known)}.", field="mark")
        new = {topic: (mark, serial) for topic, serial in map(_parts_of, notice_ids)}
        with self._store.transaction():  # as a lock, between threads and processes
            kept = [pair for pair in self._marks().items() if pair[0] not in new]
            self._file.set("marks", dict([*kept, *new.items()][-_MOST_MARKS:]))

    def _marks(self) -> dict[str, tuple[str, int]]:
        try:
            return convert(self._file.get("marks", {}), dict[str, tuple[str, int]])
        except ValidationError as error:
            raise Failed(f"Cannot read {self._file.path}: {error}. {_WAY_OUT}") from error


class _Reading:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog, self._people = store, backlog, People(store)
        self._name_of = cache(store.name_of)
        self._mine = listed(self._people.own_keys)
        with backlog.assignments() as known:
            self._given = [a for a in known.by_hand.values() if self._is_me(a.record.person)]
            self._by_hand = set(known.by_hand)
            self._owned = {
                name: given
                for name, given in known.of_components.items()
                if known.owner(self._people, name) == self._people.me
            }
        self._objected_to = self._ids(_OBJECTED_TO, self._mine)

    def notices(self) -> list[Notice]:
        found = [
            *self._comments(),
            *self._requests(),
            *self._resubmissions(),
            *self._steps_of_others(_DECISIONS, self._decided),
            *self._steps_of_others(_EDITS, self._edited),
            *self._assigned_records(),
            *self._assigned_items(),
            *self._regressions(),
            *self._due(),
        ]
        return sorted(found, key=lambda notice: (notice.at, notice.id), reverse=True)

    def _comments(self) -> Iterator[Notice]:
        """On one's own records, and on those that one has spoken about or been given."""
        own = self._store.all(Comment, f"author IN {EACH}", self._mine)
        replied_at = {one.record.about: one.record.written_at for one in own}
        followed = {*replied_at, *self._objected_to, *(a.record.about for a in self._given)}
        ids = self._ids(_COMMENTS, self._mine, self._people.own_id, listed(followed))
        threads = _grouped(self._store.get_many(ids).values(), lambda one: one.record.about)
        for about in self._store.get_many(threads).values():
            thread = sorted(threads[about.id], key=lambda one: (one.record.written_at, one.id))
            new = [one for one in thread if one.record.written_at > replied_at.get(about.id, -1)]
            naming = [
                one for one in new or thread[-1:] if any(map(self._is_me, one.record.mentions))
            ]
            last = (naming or thread)[-1]
            more = f", and {counted(len(new) - 1, 'more comment')}" if new[1:] else ""
            yield _notice(
                "comment",
                about,
                [one.id for one in thread[-1:]] + [bool(naming)],
                f"{self._name(last)} {'mentioned you' if naming else 'commented'}{more}",
                written_at(thread[-1]),
                text=last.record.text,
                mentions_me=bool(naming),
                is_read=not new,
            )

    def _requests(self) -> Iterator[Notice]:
        condition = f"state = 'proposed' AND author IN {EACH} AND instr(body, '\"sent_back\":true')"
        found = list(self._store.all(Lesson, condition, self._mine))
        for lesson in (one for one in found[-_LATEST:] if one.record.sent_back):
            if step := last_pushback(self._store.history(lesson.id), lesson.scope):
                summary = f"{self._name(step)} requested changes"
                yield _notice(
                    "changes_requested", lesson, step.event, summary, step.at, text=step.reason
                )

    def _resubmissions(self) -> Iterator[Notice]:
        """For whoever asked for the changes."""
        condition = f"state = 'proposed' AND id IN {EACH}"
        found = list(self._store.all(Lesson, condition, listed(self._objected_to)))
        for lesson in (one for one in found[-_LATEST:] if not one.record.sent_back):
            history = self._store.history(lesson.id)
            step = last_pushback(history, lesson.scope)
            edit = next(one for one in history if one.event == lesson.revision)
            if step and self._is_me(step.author) and not self._is_me(edit.author):
                after = "you rejected it" if step.is_rejection else "your request"
                summary = f"{self._name(edit)} changed it after {after}"
                item = _new_item(lesson)
                yield _notice("resubmitted", lesson, step.event, summary, edit.at, item=item)

    def _steps_of_others(
        self, sql: str, tell: Callable[[Stored[Lesson], Revision], Notice | None]
    ) -> Iterator[Notice]:
        """On each of one's lessons, the latest of these events that there is a notice for."""
        if not (others := self._store.roster().devices.keys() - self._people.own_keys):
            return
        rows = self._store.database.query(sql, (self._store.team_id, listed(others), self._mine))
        told: set[str] = set()
        for event, subjects in rows:
            ids = [key for key in decode(subjects) if key not in told]
            is_bulk = len(ids) > _MOST_APART
            for lesson in self._store.get_many(ids[:1] if is_bulk else ids).values():
                steps = standing_steps(self._store.history(lesson.id))
                step = next((one for one in steps if one.event == event), None)
                if not (step and (notice := tell(lesson, step))):
                    continue
                told.update(ids if is_bulk else [lesson.id])
                if "state" in step.after and step.after["state"] != lesson.record.state:
                    continue  # it has moved on since, such as by a correction
                more = f" and {len(ids) - 1:,} more" if is_bulk else ""
                yield replace(notice, summary=notice.summary + more)

    def _decided(self, lesson: Stored[Lesson], step: Revision) -> Notice | None:
        if not (verb := verb_of(step)) or verb == "requested changes":
            return None
        changed = _changed(step) if "state" in step.after else ""
        summary = f"{self._name(step)} {changed and f'{changed}, and '}{done_to_it(verb)}"
        text = step.reason or _new_wording(step)
        return _notice("decided", lesson, step.event, summary, step.at, text=text, decision=verb)

    def _edited(self, lesson: Stored[Lesson], step: Revision) -> Notice | None:
        if not (changed := _changed(step)):
            return None
        summary, text = f"{self._name(step)} {changed}", step.reason or _new_wording(step)
        return _notice("edited", lesson, step.event, summary, step.at, text=text)

    def _assigned_records(self) -> Iterator[Notice]:
        """Until the lesson is decided on, or the failure has a lesson."""
        records = self._store.get_many([given.record.about for given in self._given])
        for step in _grouped(self._given, lambda given: given.revision).values():
            waiting = [a for a in step if self._is_open(records.get(a.record.about), a)]
            for given, more in _folded(waiting):
                notice = self._assigned(given, records[given.record.about], more)
                if more:
                    notice = replace(
                        notice, id=_id_of(given.revision), is_for_many=bool(notice.item)
                    )
                yield notice

    def _assigned_items(self) -> Iterator[Notice]:
        """Items about several records, and those of the components that one owns."""
        groups = {a.record.about: a for a in self._given if "-" in a.record.about}
        owned: dict[str, list[Facts]] = defaultdict(list)
        for key, facts in self._backlog.waiting() if groups or self._owned else ():
            if key in groups and (record := self._store.get(facts.records[0])):
                more = f", with {counted(len(facts.records) - 1, 'related lesson')}"
                item = self._backlog.with_key(key)
                yield replace(
                    self._assigned(groups[key], record, more), item=item.id if item else ""
                )
            elif facts.assigned_as not in self._by_hand:
                names = (name.casefold() for name in facts.components)
                owned[next((name for name in names if name in self._owned), "")].append(facts)
        for name, given in self._owned.items():
            newest = max(owned[name], key=lambda facts: (facts.since, facts.records), default=None)
            if newest and (record := self._store.get(newest.records[0])):
                at, items = max(newest.since, given.created_at), counted(len(owned[name]), "item")
                yield Notice(
                    id=_id_of(given.id, at),
                    kind="assigned",
                    record_id=record.id,
                    title=f"{items} to review in {given.record.component}",
                    summary="You own this component",
                    at=at,
                    is_for_many=True,
                )

    def _regressions(self) -> Iterator[Notice]:
        """Until the lesson's check holds again."""
        failed: dict[str, Stored[Attempt]] = {}
        runs = self._store.all(Attempt, _ON_TODAYS_CODE)
        for run in sorted(runs, key=lambda run: run.record.occurred_at):
            for key in run.record.informed_by:
                if run.record.failure:
                    failed.setdefault(key, run)  # a nightly run that fails again is no news
                elif key in failed and self._passed(run.record):
                    del failed[key]
        for lesson in self._store.get_many(failed).values():
            if lesson.kind == Lesson.kind and is_live(lesson) and self._is_mine(lesson):
                run = failed[lesson.id]
                summary = "Its failure is back"
                text = f"{self._name(run)} ran its check on today’s code, and it failed."
                at = min(run.record.occurred_at or run.created_at, run.created_at)
                yield _notice("regressed", lesson, run.id, summary, at, text=text)

    def _passed(self, attempt: Attempt) -> bool:
        outcome = self._store.get(attempt.outcome, Outcome)
        return outcome is not None and outcome.record.exit_code == 0

    def _due(self) -> Iterator[Notice]:
        due = [item for item in self._backlog.due() if self._is_mine(item.lessons[0])]
        due.sort(key=lambda item: (item.since, item.id))
        for item, more in _folded(due[::-1]):
            lesson, summary = item.lessons[0], f"Due for review{more}"
            notice = _notice("stale", lesson, int(item.since), summary, item.since, text=item.why)
            yield replace(notice, id=_id_of("due", item.since) if more else notice.id, item=item.id)

    def _assigned(self, given: Stored[Assignment], record: Stored[Any], more: str) -> Notice:
        is_own = self._is_me(given.author)
        summary = "You took it" if is_own else f"{self._name(given)} assigned it to you"
        return _notice(
            "assigned",
            record,
            given.id,
            summary + more,
            given.created_at,
            is_read=is_own,
            item=_new_item(record),
        )

    def _is_open(self, record: Stored[Any] | None, given: Stored[Assignment]) -> bool:
        if record is None:
            return False
        if isinstance(record.record, Failure):
            lessons = self._store.sources(record.id, "PREVENTS")
            return not any(is_live(one) and one.created_at > given.created_at for one in lessons)
        if record.updated_at <= given.created_at:
            return True
        if getattr(record.record, "state", "") == "proposed":
            return not record.record.sent_back
        steps = standing_steps(self._store.history(record.id))
        return not any(step.is_decision and step.at > given.created_at for step in steps)

    def _is_mine(self, lesson: Stored[Lesson]) -> bool:
        is_owner = lesson.record.owner.casefold() == self._people.me.name.casefold()
        return is_owner or self._is_me(lesson.author)

    def _is_me(self, key: str) -> bool:
        return key in self._people.own_keys

    def _name(self, of: Stored[Any] | Revision) -> str:
        return "You" if self._is_me(of.author) else self._name_of(of.author)

    def _ids(self, sql: str, *values: str) -> list[str]:
        return [key for (key,) in self._store.database.query(sql, values)]


def _notice(
    kind: NoticeKind, record: Stored[Any], cause: object, summary: str, at: float, **more: Any
) -> Notice:
    key = _id_of([kind, record.id, cause])
    title = record.record.title or record.kind.capitalize()
    return Notice(
        id=key, kind=kind, record_id=record.id, title=title, summary=summary, at=at, **more
    )


def _changed(step: Revision) -> str:
    """What a step did to a lesson's own words. Tags and owners only file it."""
    names = [name for name in Lesson.authored if name in step.after]
    return f"changed its {in_words(names)}" if names else ""


def _new_wording(step: Revision) -> str:
    return str(step.after.get("rule", ""))


def _id_of(topic: object, serial: float = 0) -> str:
    """A notice that stands for many is news again only once its serial has grown."""
    return f"notice_{digest_of(topic)[:16]}_{max(int(serial), 0)}"


def _parts_of(notice_id: str) -> tuple[str, int]:
    topic, _, serial = notice_id.rpartition("_")
    if not (topic and serial.isdecimal()):
        raise BadInput(f"{notice_id[:40]!r} is not the id of a notice.")
    return topic, int(serial)


def _new_item(stored: Stored[Any]) -> str:
    is_new = stored.kind == Lesson.kind and stored.record.state == "proposed"
    is_batched = is_new and is_bare_fix(stored.record) and not stored.record.sent_back
    return id_of_proposed(stored) if is_new and not is_batched else ""


def _folded[T](found: Sequence[T]) -> Iterator[tuple[T, str]]:
    """Each of a few, or the first of many with words for the rest."""
    if len(found) > _MOST_APART:
        yield found[0], f", and {len(found) - 1:,} more"
    else:
        yield from ((one, "") for one in found)


def _grouped[T](found: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for one in found:
        groups[key(one)].append(one)
    return groups
