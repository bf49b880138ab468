"""A record's state, as a pure function of the parts that name it, in (clock, id) order.

No record's state depends on another's, so an event that arrives late costs only a new fold of
the records that it touches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from afterwit.model import turns
from afterwit.model.authority import Standing, may_approve, may_decide
from afterwit.model.changes import (
    FAILURE_TEXT,
    SENT_BACK,
    VOUCHED,
    Delta,
    HeldEdit,
    HoldReason,
    Rejection,
    Revision,
)
from afterwit.model.curation import Comment
from afterwit.model.events import DECISION
from afterwit.model.kinds import REMOVED, Fields, defaults
from afterwit.model.nodes import Lesson
from afterwit.model.records import Record, Scope

NEEDS_REVIEWER = "only a reviewer or lead may decide that"
NEEDS_SECOND_PERSON = "this team needs someone other than its author to approve a lesson"
NEEDS_AUTHOR = "only its author may reword a comment, and a reviewer delete it"

_decode_delta = msgspec.json.Decoder(Delta).decode


class Entry(NamedTuple):
    """A part that counts, with what the fold needs of its event."""

    event: str
    type: str
    author: str
    at: float
    scope: Scope
    standing: Standing
    body: str


@dataclass(slots=True)
class Folded:
    id: str
    record_type: type[Record]
    record: Record | None = None
    fields: Fields = field(default_factory=dict)
    creation: Entry | None = None
    latest: Entry | None = None
    history: list[Revision] = field(default_factory=list)
    held: list[HeldEdit] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    settled: set[str] = field(default_factory=set)
    writers: dict[str, Entry] = field(default_factory=dict)
    shared_copies: list[Fields] = field(default_factory=list)
    offers: list[Fields] = field(default_factory=list)

    @property
    def is_removed(self) -> bool:
        return bool(self.fields.get(REMOVED))

    def value(self, name: str, fields: Fields | None = None) -> Any:
        source = self.fields if fields is None else fields
        return source.get(name, defaults(self.record_type).get(name))


class _Rejected(Exception):
    pass


def fold_record(record_id: str, record_type: type[Record], entries: Sequence[Entry]) -> Folded:
    """Once a record is shared, the team's events alone make its state, the same for everyone."""
    private = _fold(record_id, record_type, [e for e in entries if e.scope == "private"])
    shared = [entry for entry in entries if entry.scope == "team"]
    result = private
    if shared:
        team = _fold(record_id, record_type, shared)
        if team.record is None:
            private.rejections += team.rejections
        else:
            _keep_private_differences(team, private)
            result = team
    result.held = [edit for edit in result.held if edit.event not in result.settled]
    return result


def _fold(record_id: str, record_type: type[Record], entries: Sequence[Entry]) -> Folded:
    state = Folded(record_id, record_type)
    for entry in entries:
        try:
            delta = _decode_delta(entry.body)
            _check_authority(state, entry, delta)
            if delta.create is not None:
                _create(state, entry, delta, delta.create)
            elif state.record_type is Comment and state.record is not None:
                _amend_comment(state, entry, delta)
            elif state.record is not None:
                _update(state, entry, delta)
            elif entry.scope == "private" and delta.offer:  # for a record that is only the team's
                msgspec.convert(delta.offer, record_type)
                _hold_offer(state, entry, delta)
        except (_Rejected, msgspec.DecodeError, RecursionError) as error:
            reason = str(error) if isinstance(error, _Rejected) else f"it is malformed ({error})"
            state.rejections.append(Rejection(entry.event, entry.author, reason))
    return state


def _check_authority(state: Folded, entry: Entry, delta: Delta) -> None:
    if may_decide(entry.standing):
        return
    created = delta.create or {}
    for name in (*state.record_type.decided, REMOVED, VOUCHED):
        if state.value(name, created) != state.value(name, {}):
            raise _Rejected(NEEDS_REVIEWER)
    if VOUCHED in delta.set or not state.record_type.decided.isdisjoint(delta.set):
        raise _Rejected(NEEDS_REVIEWER)


def _create(state: Folded, entry: Entry, delta: Delta, fields: Fields) -> None:
    if _approves(state, fields) and not may_approve(entry.standing, entry.standing.person):
        fields = {name: value for name, value in fields.items() if name != "state"}
    record = msgspec.convert(fields, state.record_type)
    state.shared_copies.append(fields)
    if state.record is None:
        state.record, state.fields = record, dict(fields)
        state.creation = state.latest = entry
        _note(state, entry, delta, {}, fields)
        return
    # Two people made the same record. The first stands, and what the second adds is kept.
    differences = {
        name: fields[name]
        for name in state.record_type.authored
        if name in fields
        and fields[name] not in (state.value(name), state.shared_copies[0].get(name))
    }
    _hold(state, entry, delta, "conflict", differences)
    _note(state, entry, delta, {}, {})


def _update(state: Folded, entry: Entry, delta: Delta) -> None:
    assert state.creation is not None
    wanted = {name: value for name, value in delta.set.items() if value != state.value(name)}
    msgspec.convert({**state.fields, **delta.was, **delta.offer, **wanted}, state.record_type)
    if _approves(state, wanted) and not may_approve(entry.standing, state.creation.standing.person):
        raise _Rejected(NEEDS_SECOND_PERSON)

    _hold_offer(state, entry, delta)
    if state.value(VOUCHED) and not may_decide(entry.standing):
        text = {name: wanted.pop(name) for name in (*FAILURE_TEXT, REMOVED) if name in wanted}
        _hold(state, entry, delta, "needs_review", text)
    is_own = entry.standing.person == state.creation.standing.person
    reopened = turns.reopening(state.history, delta) if is_own else {}
    if _may_edit(state, entry, wanted, reopened):
        clashes = {name for name in wanted if state.value(name, delta.was) != state.value(name)}
        if clashes and entry.type == DECISION:
            clashes = set(wanted)  # half a decision is one that nobody made
        _hold(state, entry, delta, "conflict", {n: v for n, v in wanted.items() if n in clashes})
        applied = {name: value for name, value in wanted.items() if name not in clashes}
    else:
        _hold(state, entry, delta, "needs_review", wanted)
        applied = {}
    if _approves(state, applied) or applied.get(VOUCHED):
        applied = _as_the_reviewer_saw_it(state, delta) | applied
    if applied and state.record_type is Lesson:
        lesson, applied = defaults(Lesson) | state.fields, applied | reopened
        sent_back = turns.is_sent_back(state.history, lesson, delta, applied, is_own=is_own)
        applied.pop(SENT_BACK, None)
        applied |= {SENT_BACK: sent_back} if sent_back != lesson[SENT_BACK] else {}
    _settle(state, entry, delta)
    _apply(state, entry, delta, applied)


def _amend_comment(state: Folded, entry: Entry, delta: Delta) -> None:
    """Nothing is held: of its author's two edits, the later stands."""
    assert state.creation is not None
    msgspec.convert({**state.fields, **delta.set}, Comment)
    is_own = entry.standing.person == state.creation.standing.person
    allowed = {"text", "mentions"} if is_own else set()
    remover = state.writers.get(REMOVED) if state.is_removed else None
    # Its author cannot bring back what a reviewer deleted, nor a reviewer what its author did.
    if remover is None and (is_own or may_decide(entry.standing)):
        allowed.add(REMOVED)
    if remover and remover.standing.person == entry.standing.person:
        allowed.add(REMOVED)
    wanted = {name: value for name, value in delta.set.items() if value != state.value(name)}
    if delta.offer or not allowed >= wanted.keys():
        raise _Rejected(NEEDS_AUTHOR)
    _apply(state, entry, delta, wanted)


def _apply(state: Folded, entry: Entry, delta: Delta, applied: Fields) -> None:
    before = {name: state.value(name) for name in applied}
    if applied:
        state.fields.update(applied)
        state.record = msgspec.convert(state.fields, state.record_type)
        state.writers.update(dict.fromkeys(applied, entry))
        state.latest = entry
    _note(state, entry, delta, before, applied)


def _hold_offer(state: Folded, entry: Entry, delta: Delta) -> None:
    if delta.action.startswith("undo"):
        state.offers.clear()  # so what was taken back can be offered again
    if delta.offer:
        state.offers.append(delta.offer)
        differences = {name: v for name, v in delta.offer.items() if v != state.value(name)}
        _hold(state, entry, delta, "conflict", differences)


def _approves(state: Folded, fields: Fields) -> bool:
    return state.record_type.kind == "lesson" and fields.get("state") == "approved"


def _may_edit(state: Folded, entry: Entry, wanted: Fields, reopened: Fields) -> bool:
    assert state.creation is not None
    if may_decide(entry.standing):
        return True
    is_own = entry.standing.person == state.creation.standing.person
    decided = state.record_type.decided - {SENT_BACK, *reopened}
    is_undecided = all(state.value(name) == state.value(name, {}) for name in decided)
    is_open_to_all = state.record_type.kind == "lesson" and REMOVED not in wanted
    return is_undecided and (is_own or is_open_to_all)


def _as_the_reviewer_saw_it(state: Folded, approval: Delta) -> Fields:
    """A member's edit that the reviewer never saw must not ride along, back-dated or not."""
    seen = {}
    # An approval that was signed without the field vouches for no cue or guard.
    unseen: Fields = {"cues": [], "guards": []} if state.record_type.kind == "lesson" else {}
    for name, value in (unseen | approval.was).items():
        writer = state.writers.get(name, state.creation)
        if writer and state.value(name) != value and not may_decide(writer.standing):
            edit = _decode_delta(writer.body)
            _hold(state, writer, edit, "needs_review", {name: state.value(name)})
            seen[name] = value
    return seen


def _settle(state: Folded, entry: Entry, delta: Delta) -> None:
    """Reviewers settle any held edit; others may only withdraw their own."""
    own = {edit.event for edit in state.held if edit.author == entry.author}
    allowed = {*delta.settles, *delta.reopens} if may_decide(entry.standing) else own
    state.settled |= allowed.intersection(delta.settles)
    state.settled -= allowed.intersection(delta.reopens)


def _keep_private_differences(team: Folded, private: Folded) -> None:
    """A teammate shared a record that this person also has: their own wording is not lost."""
    team.history[:0] = private.history
    team.held += private.held
    team.settled |= private.settled
    team.offers += private.offers
    for step in team.history:  # a member too may withdraw what is held for their eyes alone
        own = {edit.event for edit in private.held if edit.author == step.author}
        team.settled |= own.intersection(step.settles)
        team.settled -= own.intersection(step.reopens)
    if private.latest is None or private.is_removed:
        return
    differences = {
        name: value
        for name in team.record_type.authored
        if (value := private.value(name))
        and all(team.value(name, copy) != value for copy in (team.fields, *team.shared_copies))
    }
    _hold(team, private.latest, _decode_delta(private.latest.body), "conflict", differences)


def _hold(state: Folded, entry: Entry, delta: Delta, why: HoldReason, fields: Fields) -> None:
    if not fields:
        return
    for index, edit in enumerate(state.held):
        if edit.event == entry.event:
            state.held[index] = msgspec.structs.replace(edit, fields=edit.fields | fields)
            return
    state.held.append(
        HeldEdit(
            record_id=state.id,
            event=entry.event,
            author=entry.author,
            at=entry.at,
            scope=entry.scope,
            why=why,
            action=delta.action,
            reason=delta.reason,
            fields=fields,
        )
    )


def _note(state: Folded, entry: Entry, delta: Delta, before: Fields, after: Fields) -> None:
    state.history.append(
        Revision(
            event=entry.event,
            author=entry.author,
            at=entry.at,
            scope=entry.scope,
            action=delta.action,
            reason=delta.reason,
            is_decision=entry.type == DECISION,
            is_creation=entry is state.creation,
            undoes=delta.undoes,
            before=before,
            after=after,
            settles=delta.settles,
            reopens=delta.reopens,
            saw=delta.was if entry.type == DECISION else {},
        )
    )
