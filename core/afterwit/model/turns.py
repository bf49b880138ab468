"""Whose turn it is with a proposed lesson: a reviewer's, or its author's.

An edit that answers a request for changes, or corrects a rejected lesson, puts it back in the
queue. The fold works that out, so nobody needs the right to set a lesson's state for it.
"""

from collections.abc import Sequence

from afterwit.model.changes import EDIT, SENT_BACK, Delta, Revision
from afterwit.model.kinds import Fields
from afterwit.model.nodes import Lesson

# Bulk edits set the component, and searches add cues. Neither corrects what a lesson says.
WORDING = frozenset(Lesson.authored) - {"component", "cues"}


def reopening(history: Sequence[Revision], delta: Delta) -> Fields:
    """The state that follows from the author's correction of a rejected lesson, or its undo."""
    last = next((step for step in reversed(history) if "state" in step.after), None)
    if last is None or last.is_creation or "state" in delta.set:
        return {}
    if delta.undoes == last.event and not last.is_decision:
        is_correction = {last.before["state"], last.after["state"]} == {"proposed", "retired"}
        return {"state": last.before["state"]} if is_correction else {}
    is_correction = delta.corrects and delta.action == EDIT and not WORDING.isdisjoint(delta.set)
    return {"state": "proposed"} if is_correction and last.is_rejection else {}


def is_sent_back(
    history: Sequence[Revision], lesson: Fields, delta: Delta, applied: Fields, *, is_own: bool
) -> bool:
    """Once `applied` has changed the `lesson`, which holds every field."""
    if (lesson | applied)["state"] != "proposed":
        return False
    if SENT_BACK in applied:
        # An edit that crossed the request may be the very change that it asks for.
        is_as_seen = all(lesson[name] == delta.was[name] for name in WORDING & delta.was.keys())
        return bool(applied[SENT_BACK]) and is_as_seen
    if delta.undoes and not lesson[SENT_BACK]:
        last = next((step for step in reversed(history) if SENT_BACK in step.after), None)
        return bool(last and last.event == delta.undoes and last.before.get(SENT_BACK))
    is_answer = not WORDING.isdisjoint(applied) or (is_own and delta.action == EDIT)
    return bool(lesson[SENT_BACK]) and not is_answer
