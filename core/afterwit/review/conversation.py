"""A record's comments, decisions, edits and assignments, as one thread."""

from collections.abc import Iterator, Sequence
from heapq import merge
from typing import Any, Literal

from msgspec import Struct

from afterwit.model.changes import EDIT, SENT_BACK, Revision
from afterwit.model.kinds import plain
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.diffs import FieldChange
from afterwit.review.fields import EDITABLE
from afterwit.review.undone import standing_steps
from afterwit.store.comments import Remark, remarks_on
from afterwit.store.people import assignments_of
from afterwit.store.store import Store

REQUEST_CHANGES = "request_changes"

type Verb = Literal[
    "commented",
    "requested changes",
    "approved",
    "rejected",
    "retired",
    "marked as stale",
    "superseded",
    "applied an edit",
    "discarded an edit",
    "corrected",
    "edited",
    "assigned",
    "unassigned",
]
_OF_STATE: dict[str, Verb] = {
    "approved": "approved",
    "retired": "retired",
    "stale": "marked as stale",
    "superseded": "superseded",
}


class Turn(Struct, frozen=True, kw_only=True):
    at: float
    by: str
    verb: Verb
    text: str = ""
    """A comment, or the reason for a step."""
    comment: Remark | None = None
    changes: tuple[FieldChange, ...] = ()
    assignee: str = ""

    @property
    def did(self) -> str:
        """As it reads after the name."""
        return done_to_it(self.verb) + (self.assignee and f" to {self.assignee}")


class Pushback(Struct, frozen=True, kw_only=True):
    """The latest request for changes to a proposed lesson, or its rejection."""

    by: str
    at: float
    reason: str
    was_rejected: bool
    changes: tuple[FieldChange, ...]
    """From the lesson as that reviewer saw it, to what it is now."""


def thread_of(store: Store, stored: Stored[Any]) -> list[Turn]:
    """Oldest first, without what was undone."""
    steps = [
        Turn(
            at=step.at,
            by=store.name_of(step.author),
            verb=verb,
            text=step.reason,
            changes=tuple(
                FieldChange.of(name, step.before[name], value)
                for name, value in step.after.items()
                if name in EDITABLE
            ),
        )
        for step in standing_steps(store.history(stored.id))
        if step.scope == stored.scope and (verb := verb_of(step))
    ]
    said = [
        Turn(at=one.at, by=one.author, verb="commented", text=one.text, comment=one)
        for one in remarks_on(store, stored.id)
    ]
    given = [
        Turn(
            at=one.created_at,
            by=store.name_of(one.author),
            verb="assigned" if one.record.person else "unassigned",
            assignee=one.record.person and store.name_of(one.record.person),
        )
        for one in assignments_of(store, stored.id)
    ]
    return list(merge(steps, said, given, key=lambda turn: turn.at))


def verb_of(step: Revision) -> Verb | None:
    """None for a step that is no part of the conversation, such as an import or a new link."""
    if step.is_creation:
        return None
    if step.action == REQUEST_CHANGES and step.is_decision:
        return "requested changes"
    if step.is_rejection:
        return "rejected"
    if state := step.after.get("state"):
        return _OF_STATE.get(state, "corrected")
    if step.settles and step.is_decision:
        return "applied an edit" if step.after else "discarded an edit"
    is_edit = step.action == EDIT or step.is_decision or SENT_BACK in step.after
    return "edited" if is_edit and not step.after.keys().isdisjoint(EDITABLE) else None


def done_to_it(verb: Verb) -> str:
    """As it reads after a name."""
    if verb == "marked as stale":
        return "marked it as stale"
    return verb if " " in verb or verb == "commented" else f"{verb} it"


def last_pushback(history: Sequence[Revision], scope: str) -> Revision | None:
    steps = (step for step in reversed(standing_steps(history)) if step.scope == scope)
    return next((s for s in steps if verb_of(s) in ("requested changes", "rejected")), None)


def pushback_on(store: Store, lesson: Stored[Lesson]) -> Pushback | None:
    history = store.history(lesson.id)
    if not (step := last_pushback(history, lesson.scope)):
        return None
    return Pushback(
        by=store.name_of(step.author),
        at=step.at,
        reason=step.reason,
        was_rejected=step.is_rejection,
        changes=tuple(_changes_since(step, history, lesson.record)),
    )


def _changes_since(step: Revision, history: list[Revision], now: Lesson) -> Iterator[FieldChange]:
    seen: dict[str, Any] = {}
    for later in reversed(history[history.index(step) + 1 :]):
        seen |= later.before
    seen |= step.saw  # an edit that crossed the decision may come before it in the history
    for name in EDITABLE:
        if name in seen and seen[name] != plain(getattr(now, name)):
            yield FieldChange.of(name, seen[name], getattr(now, name))
