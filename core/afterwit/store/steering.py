"""Whose words may reach this person's agents: their own, and those that a reviewer approved."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from afterwit.model.changes import FAILURE_TEXT, VOUCHED, Delta
from afterwit.model.errors import BadInput
from afterwit.model.nodes import RECALLED_STATES, Lesson
from afterwit.model.records import Stored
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
# An agent that opens a lesson reads these too. A teammate's are left out, until it is approved.
_BLANKS: dict[str, object] = {"cues": (), "source": ""}


def may_steer(store: Store, stored: Stored[Any]) -> bool:
    """Whether recall, hooks and guards may use a lesson, or quote any other record.

    A lesson must be in use, and either approved or worded by this person alone, on any of their
    devices. `team policy --no-approved-only` lets in the proposed lessons of everyone.
    """
    if not isinstance(stored.record, Lesson):
        return is_vouched_for(store, stored) or _needs_no_review(store, stored)
    state = stored.record.state
    return state == "approved" or (state in RECALLED_STATES and _needs_no_review(store, stored))


def is_vouched_for(store: Store, stored: Stored[Any]) -> bool:
    """Whether its text is this person's alone, a reviewer's, or part of an approval."""
    sql = (
        f"SELECT body ->> '{VOUCHED}' OR role IN ('lead', 'reviewer') "
        f"OR (records.scope = 'private' AND coalesce(team, '') NOT IN {EACH}) "
        "FROM records LEFT JOIN events ON events.id = revision WHERE records.id = ?"
    )
    return bool(store.database.value(sql, (listed(_teams_left(store)), stored.id)))


def as_agents_see(store: Store, details: "Details") -> "Details":
    """Without the lessons and evidence that only a teammate stands behind."""

    def is_shown(stored: Stored[Any] | None) -> bool:
        if stored is None or may_steer(store, stored):
            return True
        return stored.kind == "lesson" and _needs_no_review(store, stored)

    stored = details.stored
    if stored.kind == "lesson" and not is_shown(stored):
        raise BadInput(
            "That lesson has a teammate's words and is not approved, so agents do not get it. "
            f"A person can read it with `afterwit show {stored.id}`.",
            field="id",
        )
    if stored.kind == "lesson" and stored.record.state != "approved":
        blanks = {name: _BLANKS[name] for name in _foreign(store, stored, _BLANKS)}
        stored = dataclasses.replace(
            stored, record=msgspec.structs.replace(stored.record, **blanks)
        )
    return dataclasses.replace(
        details,
        stored=stored,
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
    return not _foreign(store, stored, _WORDS.get(stored.kind, stored.record.__struct_fields__))


def _foreign(store: Store, stored: Stored[Any], fields: Iterable[str]) -> set[str]:
    """Those of the fields that need a review, since this person did not write their values.

    By value, so a lesson that a teammate imported too, or whose edit was undone, stays own.
    """
    teams, own = _teams_and_own_keys(store)
    if not teams:
        return set()
    record, foreign = stored.record, set(fields)
    sql = f"SELECT body {_OWN_PARTS.format('?')} AND body IS NOT NULL"
    for (body,) in store.database.query(sql, (stored.id, listed(teams), listed(own))):
        with suppress(msgspec.DecodeError):
            delta = msgspec.json.decode(body, type=Delta)
            written = msgspec.convert(delta.create or delta.set, type(record))
            names = foreign if delta.create is not None else foreign.intersection(delta.set)
            foreign -= {name for name in names if getattr(written, name) == getattr(record, name)}
    return foreign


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
