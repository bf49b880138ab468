"""Turns what a command asks for into the deltas that the log holds."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from afterwit.model.changes import (
    FAILURE_TEXT,
    SENT_BACK,
    VOUCHED,
    Change,
    Create,
    Delta,
    Revision,
    Update,
)
from afterwit.model.errors import BadInput, Refused
from afterwit.model.fold import Folded
from afterwit.model.kinds import REMOVED, Fields, defaults, plain
from afterwit.model.records import Record, Scope, kind_of
from afterwit.text.masking import mask_value

# Recall shows none of these, so a change to one beside an approval needs no second look.
_UNVOUCHED = frozenset(
    {"owner", "review_at", "related", "parent", "successor", "exclusions", SENT_BACK}
)


class UnsignedPart(NamedTuple):
    subject: str
    scope: Scope
    delta: Delta


def new_delta(**fields: Any) -> Delta:
    return Delta(nonce=os.urandom(16).hex(), **fields)


def masked_fields(change: Change, masked: list[str]) -> Fields:
    """Adds the kind of each secret to `masked`. Slow, so done before the write lock is taken."""
    values = change.record if isinstance(change, Create) else dict(change.fields)
    # Spelled as text, a picture would look like one long secret.
    readable = msgspec.to_builtins(values, builtin_types=(bytes,))
    fields: Fields = msgspec.to_builtins(mask_value(readable, found=masked))
    record: Record = change.record if isinstance(change, Create) else change.base.record
    record_type = type(record)
    if unknown := fields.keys() - defaults(record_type).keys():
        raise BadInput(f"A {record_type.kind} has no field {min(unknown)!r}.", field=min(unknown))
    try:
        msgspec.convert(fields, record_type)
    except msgspec.ValidationError as error:
        raise BadInput(f"That is not a valid {record_type.kind}: {error}.") from error
    return fields


def draft_creation(
    change: Create, fields: Fields, scope: Scope, existing: Folded | None
) -> UnsignedPart | None:
    if kind_of(change.id) != change.record.kind:
        raise ValueError(f"{change.id} is no id for a {change.record.kind}")
    if existing is None or existing.creation is None:
        return UnsignedPart(change.id, scope, new_delta(create=fields))
    if (existing.creation.scope, scope) == ("private", "team"):
        return UnsignedPart(change.id, scope, new_delta(create=fields))
    if existing.is_removed and existing.creation.scope == scope:
        return _edit(existing, defaults(existing.record_type) | fields, existing.fields)
    return None


def draft_update(change: Update, fields: Fields, existing: Folded | None) -> UnsignedPart | None:
    base = change.base
    if existing is None or existing.record is None or existing.is_removed:
        raise Refused(f"{base.id} was removed meanwhile, so nothing was changed.")
    seen = plain(base.record)
    if change.waits:
        offer = {name: v for name, v in fields.items() if v != existing.value(name, seen)}
        return draft_offer(
            existing, offer, existing.creation.scope if existing.creation else "private"
        )
    return _edit(existing, fields, seen, base.revision, settles=change.settles)


def draft_offer(existing: Folded, offer: Fields, scope: Scope) -> UnsignedPart | None:
    offer = plain(offer)
    if offer in existing.offers or all(v == existing.value(name) for name, v in offer.items()):
        return None
    return UnsignedPart(existing.id, scope, new_delta(offer=offer))


def draft_vouching(failure: Folded) -> UnsignedPart | None:
    return _edit(failure, {VOUCHED: True}, failure.fields)


def draft_undo(event_ids: Sequence[str], subjects: Mapping[str, Folded]) -> Iterator[UnsignedPart]:
    for folded in subjects.values():
        for step in folded.history:
            if step.event in event_ids and (draft := _reversal(folded, step)):
                delta = msgspec.structs.replace(draft.delta, undoes=step.event)
                yield draft._replace(delta=delta)


def _reversal(folded: Folded, step: Revision) -> UnsignedPart | None:
    assert folded.record is not None
    title = folded.record.title or folded.id
    if any(later.undoes == step.event for later in folded.history):
        raise Refused(f"That was already undone for “{title}”. Nothing was changed.")
    if step.is_creation:
        if sum(other.is_creation for other in folded.history) > 1:
            raise Refused(f"“{title}” is shared with the team, which cannot be undone.")
        return _edit(folded, {REMOVED: True}, folded.fields)
    if any(folded.value(name) != value for name, value in step.after.items()):
        raise Refused(f"“{title}” changed again since then. Undo the later change first.")
    withdrawn = tuple(edit.event for edit in folded.held if edit.event == step.event)
    # Where an edit moved a lesson into the queue, the fold moves it back by itself.
    moved = () if step.is_decision else folded.record_type.decided
    before = {name: value for name, value in step.before.items() if name not in moved}
    return _edit(
        folded, before, folded.fields, settles=step.reopens + withdrawn, reopens=step.settles
    )


def _edit(
    existing: Folded, fields: Fields, seen: Fields, base: str = "", **settling: tuple[str, ...]
) -> UnsignedPart | None:
    assert existing.creation is not None and existing.latest is not None
    changed = {name: v for name, v in fields.items() if v != existing.value(name, seen)}
    if not changed and not any(settling.values()):
        return None
    was = {name: existing.value(name, seen) for name in _vouched(existing.record_type, changed)}
    if was.get(SENT_BACK) is False:  # a release without the field would see a conflict
        del was[SENT_BACK]
    base, corrects = base or existing.latest.event, existing.value("state", seen) == "retired"
    delta = new_delta(base=base, set=changed, was=was, corrects=corrects, **settling)
    return UnsignedPart(existing.id, existing.creation.scope, delta)


def _vouched(record_type: type[Record], changed: Fields) -> list[str]:
    if changed.get("state") == "approved" and record_type.authored:
        return [*changed, *(name for name in defaults(record_type) if name not in _UNVOUCHED)]
    if changed.get(SENT_BACK):
        return [*changed, *record_type.authored]
    if changed.get(VOUCHED):
        return [*changed, *FAILURE_TEXT, REMOVED]
    return list(changed)
