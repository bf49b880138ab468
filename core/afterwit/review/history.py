"""Who changed or decided what, and why."""

from typing import Any

from msgspec import Struct

from afterwit.model.authority import may_decide
from afterwit.model.changes import SENT_BACK, Revision
from afterwit.model.curation import Ruling
from afterwit.model.errors import BadInput, NotFound
from afterwit.model.events import DECISION
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored, kind_of
from afterwit.review.deciding import DONE, is_item_id
from afterwit.review.diffs import FieldChange
from afterwit.review.undone import undone_events
from afterwit.store.store import Store

_SHORTEST_PREFIX = 6
_NAMED = 8


class Entry(Struct, frozen=True, kw_only=True):
    event: str
    at: float
    by: str
    action: str
    reason: str
    is_undone: bool
    can_undo: bool
    lessons: dict[str, str] = {}
    """Those that a decision was about: the titles, for the first ones that are here, by id."""
    changes: tuple[FieldChange, ...] = ()

    @property
    def summary(self) -> str:
        done = DONE.get(self.action) or self.action.replace("_", " ").capitalize()
        title = next(filter(None, self.lessons.values()), "")
        more = f" and {len(self.lessons) - 1:,} more" if len(self.lessons) > 1 else ""
        return f"{done}: “{title}”{more}" if title else done


def revisions(store: Store, stored: Stored[Any]) -> list[Entry]:
    steps = store.history(stored.id)
    undone = undone_events(steps)
    return [
        Entry(
            event=step.event,
            at=step.at,
            by=store.name_of(step.author),
            action=step.action,
            reason=step.reason,
            is_undone=step.event in undone,
            can_undo=step.event not in undone and bool(step.after) and not step.is_creation,
            changes=_changes(step),
        )
        for step in reversed(steps)
    ]


def decisions(store: Store, limit: int) -> list[Entry]:
    # A decision over both scopes is two events with one author, clock and time.
    rows = store.database.query(
        "SELECT max(id) FROM events WHERE type = ? AND role IS NOT NULL "
        "GROUP BY author, clock, time ORDER BY time DESC, clock DESC LIMIT ?",
        (DECISION, limit),
    )
    return [entry for (event_id,) in rows if (entry := _decision(store, event_id))]


def event_meant(store: Store, reference: str) -> str:
    reference = reference.encode(errors="replace").decode().strip()
    if is_item_id(reference):
        rulings = list(store.all(Ruling, "body ->> 'item' = ?", reference))
        if not rulings:
            raise NotFound(f"No decision on {reference} stands, so there is nothing to undo.")
        return rulings[-1].revision
    if len(reference) < _SHORTEST_PREFIX:
        raise BadInput(f"Give at least {_SHORTEST_PREFIX} characters of the change’s id.")
    sql = "SELECT id FROM events WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2"
    rows = store.database.query(sql, (reference,))
    if len(rows) > 1:
        raise BadInput("Several changes have an id that starts like that. Give more of it.")
    return str(rows[0][0]) if rows else reference


def _decision(store: Store, event_id: str) -> Entry | None:
    event = store.log.get(event_id)
    assert event is not None
    for part in event.parts:
        steps = store.history(part.subject)
        if step := next((step for step in steps if step.event == event_id), None):
            break
    else:
        return None  # all of it was purged or refused
    ids = [part.subject for part in event.parts if kind_of(part.subject) == Lesson.kind]
    own = store.history(ids[0]) if len(ids) == 1 else []
    changes = next((_changes(each) for each in own if each.event == event_id), ())
    for part in event.parts:
        if kind_of(part.subject) == Ruling.kind:
            ids += (
                key for s in store.history(part.subject)[:1] for key in s.after.get("lessons", ())
            )
    ids = list(dict.fromkeys(ids))
    named = store.get_many(ids[:_NAMED])
    return Entry(
        event=event_id,
        at=step.at,
        by=store.name_of(step.author),
        action=step.action,
        reason=step.reason,
        is_undone=event_id in undone_events(steps),
        can_undo=event_id not in undone_events(steps) and may_decide(store.standing(step.scope)),
        lessons={key: named[key].record.title if key in named else "" for key in ids},
        changes=changes,
    )


def _changes(step: Revision) -> tuple[FieldChange, ...]:
    names = () if step.is_creation else (name for name in step.after if name != SENT_BACK)
    return tuple(FieldChange.of(name, step.before[name], step.after[name]) for name in names)
