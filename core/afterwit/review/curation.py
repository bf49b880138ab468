"""Changes to lessons that answer no queue item."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from afterwit.model.answers import FAILURE_ANSWERS
from afterwit.model.changes import Change, Create, Update
from afterwit.model.cues import ADD_CUES, checked_cues, distinct_cues
from afterwit.model.errors import BadInput, Refused
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import Record, Stored, new_id
from afterwit.review import history
from afterwit.review.deciding import DONE, write
from afterwit.review.effects import RESTORED, corrected
from afterwit.review.fields import MAX_LINE, MAX_TEXT, checked, within_limit
from afterwit.review.items import Receipt
from afterwit.review.lineage import is_live, refuse_cycles
from afterwit.store.projects import is_repository
from afterwit.store.store import Store
from afterwit.text.phrases import counted

_OF_FAILURES_TOO = {"component", "project", "tags"}
_STATE_ACTIONS = {"approved": "approve", "retired": "retire", "stale": "mark_stale"}


class Curation:
    """Every change is one commit, and its `Receipt.event` undoes it. Ids may be source ids."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def edit(
        self, lesson: str | Stored[Lesson], fields: Mapping[str, object], *, reason: str = ""
    ) -> Receipt:
        """Pass the lesson as it was read, and a field that changed since is held as a conflict."""
        base = self._store.resolve(lesson, Lesson) if isinstance(lesson, str) else lesson
        return self._write([_edit(base, checked(fields))], "edit", [base], reason)

    def edit_all(
        self,
        lessons: Sequence[str],
        fields: Mapping[str, object] | None = None,
        *,
        add_tags: Sequence[str] = (),
        remove_tags: Sequence[str] = (),
        add_cues: Sequence[str] = (),
        remove_cues: Sequence[str] = (),
        reason: str = "",
    ) -> Receipt:
        """Failures may be among them, if only tags, the component or the project change."""
        values = checked(fields or {})
        is_filing = values.keys() <= _OF_FAILURES_TOO and not (add_cues or remove_cues)
        found = self._lessons(lessons, (Lesson, Failure) if is_filing else (Lesson,))
        dropped = {tag.casefold() for tag in remove_tags}
        unwanted = {cue.casefold() for cue in distinct_cues(remove_cues)}
        if unwanted and unwanted - {
            cue.casefold() for lesson in found for cue in lesson.record.cues
        }:
            raise BadInput("There is no such cue. `afterwit show` lists them.", field="cues")
        changes = []
        for lesson in found:
            tags = values.get("tags", lesson.record.tags)
            had = {tag.casefold() for tag in tags}
            tags = [*tags, *(tag for tag in add_tags if tag.casefold() not in had)]
            kept = checked({"tags": [tag for tag in tags if tag.casefold() not in dropped]})
            if add_cues or remove_cues:
                cues = [*values.get("cues", lesson.record.cues), *add_cues]
                kept |= checked({"cues": [cue for cue in cues if cue.casefold() not in unwanted]})
            changes.append(_edit(lesson, values | kept))
        return self._write(changes, "edit", found, reason)

    def answer(self, lesson: str, answers: Mapping[str, str]) -> Receipt:
        """Answers the four questions of a lesson that was added without them."""
        found = self._store.resolve(lesson, Lesson)
        told = {n: within_limit(n, text) for n, text in answers.items() if n in FAILURE_ANSWERS}
        changes = [Update(found, checked({n: answers[n] for n in answers.keys() - told.keys()}))]
        changes += [Update(first, told) for first in self._store.targets(found.id, "PREVENTS")[:1]]
        return self._write(changes, "edit", [found], "")

    def add_cues(self, cues: Mapping[str, Sequence[str]], *, reason: str = "") -> Receipt:
        """Adds to the cues of each lesson, by its id. On a shared one it is an edit like any."""
        with self._store.transaction():
            found, changes = self._lessons(cues), []
            for reference, texts in cues.items():
                lesson = self._store.resolve(reference, Lesson)
                more = checked_cues([*lesson.record.cues, *texts])
                if all(e.fields.get("cues") != list(more) for e in self._store.held(lesson.id)):
                    changes.append(Update(lesson, {"cues": more}))
            receipt = self._write(changes, ADD_CUES, found, reason)
        return receipt if changes else Receipt("That waits for a reviewer already.", "", (), True)

    def widen(self, lessons: Sequence[str], *, reason: str = "") -> Receipt:
        """Lets lessons that belong to one project apply in all."""
        found = self._lessons(lessons)
        return self._write(
            [Update(each, {"project": ""}) for each in found], "widen", found, reason
        )

    def set_state(
        self,
        lessons: Sequence[str],
        state: Literal["approved", "retired", "stale"],
        *,
        reason: str = "",
    ) -> Receipt:
        """Approving also brings back a retired, stale or superseded lesson."""
        if state not in _STATE_ACTIONS:
            raise BadInput(f"The state must be one of: {', '.join(_STATE_ACTIONS)}.", field="state")
        found = self._lessons(lessons)
        fields = RESTORED if state == "approved" else {"state": state}
        return self._write(
            [Update(each, fields) for each in found], _STATE_ACTIONS[state], found, reason
        )

    def supersede(self, lessons: Sequence[str], successor: str, *, reason: str = "") -> Receipt:
        found, newer = self._lessons(lessons), self._store.resolve(successor, Lesson)
        fields = {"state": "superseded", "successor": newer.id}
        with self._store.transaction():
            changes = [Update(lesson, fields) for lesson in found]
            receipt = self._write(changes, "supersede", found, reason)
            _check_replacement(found, newer)
            return receipt

    def set_parent(self, lessons: Sequence[str], parent: str, *, reason: str = "") -> Receipt:
        """Puts lessons under a parent, or detaches them when it is empty."""
        found = self._lessons(lessons)
        above = self._store.resolve(parent, Lesson) if parent else None
        changes = [Update(lesson, {"parent": above.id if above else ""}) for lesson in found]
        if above is None:
            return self._write(changes, "detach", found, reason)
        with self._store.transaction():
            receipt = self._write(changes, "attach", found, reason)
            _check_replacement(found, above)
            return receipt

    def link(self, lesson: str, other: str, *, remove: bool = False) -> Receipt:
        """Relates a lesson to another, or to a failure that it prevents."""
        first, second = self._store.resolve(lesson, Lesson), self._store.resolve(other)
        if first.id == second.id:
            raise BadInput("A lesson cannot be linked to itself.")
        if isinstance(second.record, Lesson):
            ends = [(first, "related", second), (second, "related", first)]
        elif isinstance(second.record, Failure):
            ends = [(first, "prevents", second), (second, "prevented_by", first)]
            ends = ends if remove else [min(ends, key=lambda end: end[0].scope == "team")]
        else:
            raise BadInput(f"A lesson links to a lesson or a failure, not to a {second.kind}.")
        changes = []
        for holder, name, target in ends:
            ids = getattr(holder.record, name)
            if remove:
                changes.append(Update(holder, {name: [key for key in ids if key != target.id]}))
            elif target.id not in ids and (holder.scope, target.scope) != ("team", "private"):
                changes.append(Update(holder, {name: [*ids, target.id]}))
        return self._write(changes, "unlink" if remove else "link", [first], "")

    def lift_exclusion(self, lesson: str, query: str) -> Receipt:
        """Lets a lesson answer a query again that it was stopped for."""
        found = self._store.resolve(lesson, Lesson)
        kept = [other for other in found.record.exclusions if other != query]
        return self._write([Update(found, {"exclusions": kept})], "lift_exclusion", [found], "")

    def promote(self, failure: str, fields: Mapping[str, object]) -> Receipt:
        """Makes a proposed, private lesson of a failure. `fields` must hold its rule."""
        stored = self._store.resolve(failure, Failure)
        record = stored.record
        inherited = {
            "title": record.title[:MAX_LINE] or str(fields.get("rule", ""))[:MAX_LINE],
            "component": record.component[:MAX_LINE],
            "error": record.error[:2_000],
            "tags": record.tags,
            "cause": record.details.get("Cause", "")[:MAX_TEXT],
        }
        values = checked({"rule": "", **inherited, **fields})
        values.setdefault("project", record.project if is_repository(record.project) else "")
        lesson = Lesson(**values, prevents=(stored.id,), source=record.source)
        lesson_id = new_id(Lesson)
        with self._store.transaction():
            for existing in filter(is_live, self._store.sources(stored.id, "PREVENTS")):
                raise Refused(
                    f"That failure has a lesson already: “{existing.record.title}” "
                    f"({existing.id}). Edit or retire that one."
                )
            commit = write(self._store, [Create(lesson_id, lesson)], "promote", "")
        message = f"Proposed the lesson “{lesson.title}”."
        return Receipt(message, commit.event, (lesson_id, stored.id), lesson=lesson_id)

    def revisions(self, record: str) -> list[history.Entry]:
        """A record's history, newest first, with what each step changed."""
        return history.revisions(self._store, self._store.resolve(record))

    def decisions(self, limit: int = 100) -> list[history.Entry]:
        """Who decided what and why, newest first."""
        return history.decisions(self._store, limit)

    def undo(self, event: str, *, reason: str = "") -> Receipt:
        """Takes an event's id or its start, or the id of a decided item."""
        store = self._store
        with store.transaction():
            commit = store.undo(history.event_meant(store, event), reason=reason)
            refuse_cycles(store, (key for key in commit.changed if key.startswith(Lesson.kind)))
        return Receipt("Undone.", commit.event, commit.changed, is_waiting=bool(commit.held))

    def _lessons(
        self, references: Collection[str], types: tuple[type[Record], ...] = (Lesson,)
    ) -> list[Stored[Any]]:
        store = self._store
        named = store.get_many([key for key in references if key.isascii()])
        fitting = {key: each for key, each in named.items() if isinstance(each.record, types)}
        found = (fitting.get(key) or store.resolve(key, Lesson) for key in references)
        if lessons := list({lesson.id: lesson for lesson in found}.values()):
            return lessons
        raise BadInput("Name at least one lesson.")

    def _write(
        self,
        changes: Sequence[Change],
        action: str,
        lessons: Sequence[Stored[Lesson]],
        reason: str,
    ) -> Receipt:
        commit = write(self._store, changes, action, reason)
        kinds = {each.kind for each in lessons}
        noun = kinds.pop() if len(kinds) == 1 else "record"
        first = self._store.get(lessons[0].id) or lessons[0]  # the change may have retitled it
        what = counted(len(lessons), noun) if lessons[1:] else f"“{first.record.title}”"
        message = f"Added cues to {what}." if action == ADD_CUES else f"{DONE[action]}: {what}."
        if not commit.event:
            message = "Nothing changed: it is like that already."
        waited = self._store.get_many([each.id for each in lessons if _is_turned_down(each)])
        if action == "edit" and not all(map(_is_turned_down, waited.values())):
            message = f"Back in the review queue: {what}."
        if commit.held:
            message = "Your change waits for a reviewer, in the conflict queue."
        return Receipt(message, commit.event, commit.changed, is_waiting=bool(commit.held))


def _is_turned_down(stored: Stored[Any]) -> bool:
    record = stored.record
    return isinstance(record, Lesson) and (record.sent_back or record.state == "retired")


def _edit(lesson: Stored[Lesson], fields: Mapping[str, object]) -> Update:
    return Update(lesson, corrected(lesson.record, fields) if _is_turned_down(lesson) else fields)


def _check_replacement(lessons: Sequence[Stored[Lesson]], stand_in: Stored[Lesson]) -> None:
    """After the write, since a cycle is the more telling refusal."""
    title = stand_in.record.title
    if not is_live(stand_in):
        raise Refused(f"“{title}” is {stand_in.record.state}. Approve it first.")
    if stand_in.scope == "private" and any(lesson.scope == "team" for lesson in lessons):
        raise Refused(f"“{title}” is private, so the team would not see it. Share it first.")
