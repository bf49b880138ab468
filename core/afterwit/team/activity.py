"""What the team did lately, in words."""

from msgspec import Struct

from afterwit.model.changes import EDIT, Revision
from afterwit.model.curation import Assignment, Comment
from afterwit.model.events import PURGE, Event, datable
from afterwit.model.membership import (
    Act,
    Admitted,
    Founded,
    Invited,
    PolicySet,
    Removed,
    Requested,
    RoleChanged,
    act_of,
)
from afterwit.model.records import Stored, kind_of
from afterwit.store.store import Store

_MAIN_KINDS = ("lesson", "failure")
_STATE_VERBS = {
    "approved": "approved",
    "proposed": "reopened",
    "retired": "retired",
    "stale": "marked as stale",
    "superseded": "superseded",
}


class Activity(Struct, frozen=True, kw_only=True):
    at: float
    who: str
    what: str
    record_id: str = ""


def recent_activity(store: Store, limit: int) -> list[Activity]:
    latest = (
        "SELECT position FROM events WHERE +team = ? AND +role IS NOT NULL "
        "ORDER BY position DESC LIMIT ?"
    )
    found = []
    for event in store.log.select(f"position IN ({latest})", (store.team_id, limit)):
        act = act_of(event)
        what, record_id = (_told(store, act), "") if act else _changed(store, event)
        who, at = store.name_of(event.header.author), datable(event.header.time / 1000)
        found.append(Activity(at=at, who=who, what=what, record_id=record_id))
    return sorted(found, key=lambda activity: activity.at)[::-1]


def _told(store: Store, act: Act) -> str:
    match act:
        case Founded():
            return f"founded {act.team_name}"
        case Invited():
            return "made an invite"
        case Requested():
            return "asked to join"
        case Admitted() if act.device != act.person:
            return f"admitted another device of {act.name}"
        case Admitted():
            return f"admitted {act.name} as a {act.role}"
        case RoleChanged():
            return f"made {store.name_of(act.person)} a {act.role}"
        case Removed() if act.device:
            return f"shut out a device of {store.name_of(act.device)}"
        case Removed():
            return f"removed {store.name_of(act.person)}"
        case PolicySet() if act.new_reader:
            return f"made the reader code “{act.new_reader.label}”"
        case PolicySet() if act.ended_reader:
            return "revoked a reader code"
        case PolicySet():
            switches = {
                "“approved lessons only”": act.approved_only,
                "second approval": act.second_approval,
                "Gemini": act.gemini,
            }
            return "turned " + " and ".join(
                f"{name} {'on' if on else 'off'}" for name, on in switches.items() if on is not None
            )


def _changed(store: Store, event: Event) -> tuple[str, str]:
    if event.header.type == PURGE:
        return "purged a record", ""
    by_kind = ([p for p in event.parts if kind_of(p.subject) == kind] for kind in _MAIN_KINDS)
    parts = next(filter(None, by_kind), list(event.parts))
    stored = store.get(parts[0].subject) if parts else None
    if stored is None:
        return "changed a record that is gone now", ""
    if isinstance(stored.record, Comment | Assignment):
        return _said(store, event, stored, len(parts))
    title = f"“{stored.record.title}”" if stored.record.title else f"a {stored.kind}"
    others = f" and {len(parts) - 1:,} more" if len(parts) > 1 else ""
    step = next((step for step in store.history(stored.id) if step.event == event.id), None)
    return f"{_verb(step)} {title}{others}", stored.id if stored.kind in _MAIN_KINDS else ""


def _said(
    store: Store, event: Event, stored: Stored[Comment] | Stored[Assignment], count: int
) -> tuple[str, str]:
    record, about = stored.record, store.get(stored.record.about)
    what = f"“{about.record.title}”" if about and about.record.title else "an item"
    what += f" and {count - 1:,} more" if count > 1 else ""
    record_id = about.id if about else ""
    if isinstance(record, Comment):
        is_new = any(s.is_creation and s.event == event.id for s in store.history(stored.id))
        return f"{'commented' if is_new else 'edited a comment'} on {what}", record_id
    name = store.name_of(record.person) if record.person else "nobody"
    if record.component:
        if not record.person:
            return f"left {record.component} without an owner", ""
        return f"made {name} the owner of {record.component}", ""
    return f"assigned {what} to {name}", record_id


def _verb(step: Revision | None) -> str:
    if step is None:
        return "tried to change"
    if step.is_creation or step.action == "share":
        return "shared" if step.action == "share" else "recorded"
    if step.action == "request_changes" and step.is_decision:
        return "requested changes to"
    if step.is_rejection:
        return "rejected"
    if step.after.get("state") == "proposed" and step.action == EDIT:
        return "corrected"
    if "state" in step.after:
        return _STATE_VERBS[step.after["state"]]
    if step.after:
        return "edited"
    if step.settles:
        return "settled an edit of"
    return "also decided on" if step.is_decision else "proposed an edit of"
