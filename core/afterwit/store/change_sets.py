"""What changed in a store since a cursor: which records, and which aspects of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from afterwit.model.changes import Revision
from afterwit.model.events import RECORD_EVENTS
from afterwit.model.kinds import RECORD_TYPES, REMOVED
from afterwit.model.nodes import Lesson
from afterwit.model.records import kind_of
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

type Aspect = Literal["text", "state", "links", "runs", "decisions", "team"]

ASPECTS: frozenset[Aspect] = frozenset(get_args(Aspect.__value__))

_OF_KIND: dict[str, frozenset[Aspect]] = {
    "lesson": frozenset({"text", "state", "links", "decisions"}),
    "failure": frozenset({"text", "links", "decisions"}),
    "triage": frozenset({"decisions", "links"}),
    "area": frozenset({"links"}),
    "screenshot": frozenset({"links"}),
    **dict.fromkeys(("problem", "task", "agent", "repair"), frozenset({"text", "links"})),
    **dict.fromkeys(("attempt", "solution", "outcome"), frozenset({"runs", "links"})),
    **dict.fromkeys(("report", "ruling", "draft", "feedback", "capture"), frozenset({"decisions"})),
    **dict.fromkeys(("comment", "assignment"), frozenset({"decisions"})),
}
_STATE_FIELDS = Lesson.decided | {"owner", "review_at"}
# Past this many records, reading each one's history costs more than it saves.
_MOST_TOLD_APART = 200


@dataclass(frozen=True, slots=True)
class ChangeSet:
    """False when nothing changed. It may name an aspect that did not change, and misses none."""

    cursor: str
    """Pass it as the next `since`."""
    is_reset: bool = False
    """The cursor was empty, or of another or a rebuilt store. No ids are listed: read all again."""
    changed: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The ids that were added, edited, removed or purged, by kind."""
    gone: frozenset[str] = frozenset()
    """Those of them that were removed or purged."""
    aspects: frozenset[Aspect] = frozenset()
    """text: what a lesson, failure, task or problem says. state: a lesson's standing, owner or
    review date. links: nodes and edges of the graph. runs: attempts and outcomes, and so
    confidence. decisions: reports, rulings, held edits, comments and assignments. team: members,
    policy, shared events."""

    def __bool__(self) -> bool:
        return bool(self.aspects)

    @property
    def ids(self) -> frozenset[str]:
        return frozenset[str]().union(*self.changed.values())

    def of(self, kind: str) -> frozenset[str]:
        return self.changed.get(kind, frozenset())

    def touches(self, *aspects: Aspect) -> bool:
        return not self.aspects.isdisjoint(aspects)

    def __or__(self, later: "ChangeSet") -> "ChangeSet":
        """This and the one that followed it, as one."""
        if self.is_reset or later.is_reset:
            return ChangeSet(later.cursor, is_reset=True, aspects=ASPECTS)
        changed = {kind: self.of(kind) | later.of(kind) for kind in {*self.changed, *later.changed}}
        gone = (self.gone - later.ids) | later.gone
        return ChangeSet(later.cursor, False, changed, gone, self.aspects | later.aspects)


def changes_of(store: Store, since: str = "") -> ChangeSet:
    with store.database.snapshot():
        records, position, team = store.change_cursor(), store.log.count(), store.team_id
        cursor = f"{records}/{position}/{team}"
        if cursor == since:
            return ChangeSet(cursor)
        old_records, _, rest = since.partition("/")
        old_position, _, old_team = rest.partition("/")
        if (
            not old_position.isdecimal()
            or int(old_position) > position
            or old_team != team
            or store.changes_since(old_records, limit=0).is_reset
        ):
            return ChangeSet(cursor, is_reset=True, aspects=ASPECTS)
        ids = store.changes_since(old_records).rows
        sql = "SELECT id, type, team FROM events WHERE position > ?"
        events = store.database.query(sql, (int(old_position),))
        aspects: set[Aspect] = {"team"} if any(row[2] for row in events) else set()
        # A change of membership can void or revive any earlier event.
        is_plain = len(ids) <= _MOST_TOLD_APART and all(row[1] in RECORD_EVENTS for row in events)
        new = {row[0] for row in events}
        changed: dict[str, set[str]] = {}
        for record_id in ids:
            kind = kind_of(record_id)
            changed.setdefault(kind, set()).add(record_id)
            if not aspects >= _OF_KIND[kind]:
                is_edit = is_plain and kind in ("lesson", "failure")
                aspects |= _aspects(kind, store.history(record_id) if is_edit else [], new)
        if store.database.query(f"SELECT 1 FROM held WHERE event IN {EACH}", [listed(new)]):
            aspects.add("decisions")
        by_kind = {kind: frozenset(of_kind) for kind, of_kind in changed.items()}
        return ChangeSet(cursor, False, by_kind, frozenset(store.gone(ids)), frozenset(aspects))


def with_neighbours(store: Store, changes: ChangeSet) -> set[str]:
    """The changed ids, and those that the changed lessons and evidence now have an edge to."""
    ids = [key for kind in ("lesson", "failure", "attempt", "outcome") for key in changes.of(kind)]
    edges = store.edges(ids) if ids else ()
    return {*changes.ids, *(end for edge in edges for end in (edge.source, edge.target))}


def _aspects(kind: str, history: list[Revision], new_events: set[str]) -> frozenset[Aspect]:
    steps = [step for step in history if step.event in new_events]
    # An event that arrives late can change what the later ones do.
    is_in_order = bool(steps) and steps == history[-len(steps) :]
    if not is_in_order or any(step.is_creation or REMOVED in step.after for step in steps):
        return _OF_KIND[kind]
    fields = {name for step in steps for name in step.after}
    links = {reference.field for reference in RECORD_TYPES[kind].references} | {"related"}
    found: dict[Aspect, object] = {
        "text": fields - links - _STATE_FIELDS,
        "state": fields & _STATE_FIELDS,
        "links": fields & links,
        "decisions": any(s.is_decision or s.settles or s.reopens for s in steps),
    }
    return frozenset(aspect for aspect, is_found in found.items() if is_found) or _OF_KIND[kind]
