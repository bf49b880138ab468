"""Who wrote a lesson's check, and who vouched for it, as the lesson's history shows."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec

from afterwit.model.checks import check_hash
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.store.store import Store

# Imports, merges and undos are signed too, by someone who did not write what they bring.
_WRITING = ("remember", "harvest", "edit check", "edit")


class Provenance(NamedTuple):
    is_own: bool
    """Nobody else had a hand in it. It alone sees the project's secret files."""
    is_vouched_for: bool
    """It may run without having been read here: one's own, approved, or a starter lesson's."""


def provenance_of(store: Store, lesson: Stored[Lesson]) -> Provenance:
    check, state, approved, is_own = None, None, None, True
    for step in store.history(lesson.id):
        is_mine = _is_this_person(store, step.author)
        fields = {"check": None, "state": None} | step.after if step.is_creation else step.after
        if fields.get("check", check) != check:
            wrote_it = is_mine and step.action in _WRITING and not step.settles
            is_own = wrote_it and (is_own or check is None)
        check, state = fields.get("check", check), fields.get("state", state)
        # Anyone approves their own private lessons, and an export carries that approval along.
        counts = step.scope == "team" or (is_mine and step.action != "import")
        if state == "approved" and counts and fields.keys() & {"check", "state"}:
            approved = check
    current = lesson.record.check
    if current is None:
        return Provenance(is_own=True, is_vouched_for=True)
    if msgspec.convert(check, type(current) | None) != current:  # It changed since it was read.
        return Provenance(is_own=False, is_vouched_for=False)
    is_approved = state in ("approved", "stale") and approved == check
    return Provenance(is_own, is_own or is_approved or check_hash(current) in _starter_checks())


def _is_this_person(store: Store, key: str) -> bool:
    if key == store.identity.key:
        return True
    person = store.team_id and store.standing("team").person
    return bool(person) and store.standings.current(store.team_id, key).person == person


@cache
def _starter_checks() -> set[str]:
    recordings = files("afterwit_resources").joinpath("starter", "recordings.json").read_bytes()
    return {each["check_hash"] for each in msgspec.json.decode(recordings).values()}
