"""What commands ask of the store, and how the log writes it down."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from afterwit.model.kinds import REMOVED, Fields
from afterwit.model.records import Record, Scope, Stored


@dataclass(frozen=True, slots=True)
class Create:
    """Adds a record. An id that is already there is left alone, and a removed one comes back."""

    id: str
    record: Record


@dataclass(frozen=True, slots=True)
class Update:
    """Sets fields. A field that changed since `base` was read is held as a conflict."""

    base: Stored[Any]
    fields: Mapping[str, object] = field(default_factory=dict)
    settles: tuple[str, ...] = ()
    """Events whose held edits of this record are hereby dealt with."""
    waits: bool = False
    """The edit goes to the conflict queue, whoever makes it. The same edit goes there once."""


type Change = Create | Update

FROM_EXPORT = "offer from an export"
"""The action of a held edit that stands for someone else's change. Its reason says what that is."""

VOUCHED = "vouched"
"""A field that approving a shared lesson sets on its failures, whose text then needs a reviewer."""
FAILURE_TEXT = ("title", "error", "description", "expectation", "impact")

EDIT = "edit"
"""The action of a person's own edit, which alone can correct a rejected lesson."""
SENT_BACK = "sent_back"


def removal(stored: Stored[Any]) -> Update:
    """Hides a record and keeps its history, so that it can be undone."""
    return Update(stored, {REMOVED: True})


class Delta(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The body of a part: what one event does to one record."""

    nonce: str
    action: str = ""
    reason: str = ""
    undoes: str = ""
    create: Fields | None = None
    base: str = ""
    """The revision that an edit is based on."""
    set: Fields = {}
    was: Fields = {}
    """The values at `base`: of the fields in `set`, and of all that an approval vouches for."""
    offer: Fields = {}
    """Values that are held until someone applies them."""
    settles: tuple[str, ...] = ()
    reopens: tuple[str, ...] = ()
    corrects: bool = False
    """The lesson was retired when this edit was made, and its author knew."""


type HoldReason = Literal["conflict", "needs_review"]


class HeldEdit(Struct, frozen=True, kw_only=True):
    """An edit that is in the log but not in the record, until someone settles it."""

    record_id: str
    event: str
    author: str
    at: float
    scope: Scope
    why: HoldReason
    action: str
    reason: str
    fields: Fields


class Rejection(Struct, frozen=True):
    """An event, or one part of it, that counts for nothing."""

    event: str
    author: str
    reason: str


class Revision(Struct, frozen=True, kw_only=True):
    """One step in a record's history."""

    event: str
    author: str
    at: float
    scope: Scope
    action: str
    reason: str
    is_decision: bool
    is_creation: bool
    undoes: str
    before: Fields
    after: Fields
    """The fields that it changed. Empty when the step was held, or only settled held edits."""
    settles: tuple[str, ...]
    reopens: tuple[str, ...]
    saw: Fields = {}
    """The values on which a decision was made."""

    @property
    def is_rejection(self) -> bool:
        return (self.before.get("state"), self.after.get("state")) == ("proposed", "retired")
