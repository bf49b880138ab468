"""Whose words may reach this person's agents: their own, and those that a reviewer approved."""

import dataclasses
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from afterwit.model.changes import FAILURE_TEXT, Delta
from afterwit.model.errors import BadInput
from afterwit.model.nodes import RECALLED_STATES, Lesson
from afterwit.model.records import Record, Stored
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.store.details import Details

_LEFT = "teams left"
_OWN_PARTS = (
    "FROM parts CROSS JOIN events USING (position) WHERE subject = {} AND role IS NOT NULL "
    f"AND (+team NOT IN {EACH} OR +events.author IN {EACH})"
)
# A teammate may file, tag, assign or cue a lesson without putting words into it.
_WORDS = {
    "lesson": {*Lesson.authored, "source_id", "cause_layer", "failure_mode"} - {"cues"},
    "failure": {*FAILURE_TEXT, "source_id"},
}


def may_steer(store: Store, stored: Stored[Any]) -> bool:
    """Whether recall, hooks and guards may use a lesson, or quote any other record.

    A lesson must be in use, and either approved or worded by this person alone, on any of their
    devices. `team policy --no-approved-only` lets in the proposed lessons of everyone.
    """
    if not isinstance(stored.record, Lesson):
        return store.is_vouched_for(stored) or _needs_no_review(store, stored)
    state = stored.record.state
    return state == "approved" or (state in RECALLED_STATES and _needs_no_review(store, stored))


def as_agents_see(store: Store, details: "Details") -> "Details":
    """Without the lessons and evidence that only a teammate stands behind."""

    def is_shown(stored: Stored[Any] | None) -> bool:
        if stored is None or may_steer(store, stored):
            return True
        return stored.kind == "lesson" and _needs_no_review(store, stored)

    if details.stored.kind == "lesson" and not is_shown(details.stored):
        raise BadInput(
            "That lesson has a teammate's words and is not approved, so agents do not get it. "
            f"A person can read it with `afterwit show {details.stored.id}`.",
            field="id",
        )
    return dataclasses.replace(
        details,
        comments=[comment for comment in details.comments if comment.is_own],
        failures=list(filter(is_shown, details.failures)),
        chains=[c for c in details.chains if all(map(is_shown, (c.outcome, c.attempt, c.failure)))],
        links=[link for link in details.links if is_shown(store.get(link.id))],
    )


def steering_clause(store: Store) -> tuple[str, tuple[str, ...]] | None:
    """SQL over `records` that drops the proposed lessons in which this person had no hand.

    It keeps those from crowding out the rest; `may_steer` has the last word. None: all pass.
    """
    teams, own = _teams_and_own_keys(store)
    if not teams:
        return None
    sql = f"(state != 'proposed' OR EXISTS (SELECT 1 {_OWN_PARTS.format('records.id')}))"
    return sql, (listed(teams), listed(own))


def note_leaving(store: Store) -> None:
    """The team's records become private, which approves none of them."""
    store.log.set_meta(_LEFT, " ".join({*_teams_left(store), store.team_id}))


def _needs_no_review(store: Store, stored: Stored[Any]) -> bool:
    teams, own = _teams_and_own_keys(store)
    if not teams:
        return True
    sql = f"SELECT body {_OWN_PARTS.format('?')} AND body IS NOT NULL"
    bodies = store.database.query(sql, (stored.id, listed(teams), listed(own)))
    return _says_only(stored.record, [body for (body,) in bodies])


def _teams_left(store: Store) -> list[str]:
    return str(store.log.meta(_LEFT) or "").split()


def _teams_and_own_keys(store: Store) -> tuple[list[str], set[str]]:
    """The teams whose lessons need approval, and this person's devices in them."""
    teams, own = [], set()
    for team in {*_teams_left(store), store.team_id} - {""}:
        roster, key = store.standings.roster(team), store.identity.key
        if roster.policy.approved_only:
            teams.append(team)
            person = roster.devices[key].person if key in roster.devices else ""
            own |= {key, *(device.key for device in roster.devices_of(person) if person)}
    return teams, own


def _says_only(record: Record, own_parts: list[str]) -> bool:
    """By value, so a lesson that a teammate imported too, or whose edit was undone, stays own."""
    foreign = set(_WORDS.get(record.kind, record.__struct_fields__))
    for body in own_parts:
        with suppress(msgspec.DecodeError):
            delta = msgspec.json.decode(body, type=Delta)
            written = msgspec.convert(delta.create or delta.set, type(record))
            names = foreign if delta.create is not None else foreign.intersection(delta.set)
            foreign -= {name for name in names if getattr(written, name) == getattr(record, name)}
    return not foreign
