"""What `team.*` events say. Each has one part, which is never erased."""

from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta, Struct

from afterwit.model.authority import Role
from afterwit.model.events import Event, Part, part_of, text_hash

LONGEST_NAME = 80
_SUBJECT = "team"

type Name = Annotated[
    str, Meta(min_length=1, max_length=LONGEST_NAME, pattern=r"\A[^\x00-\x1f]*\Z")
]
type InviteId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
type Accepted = dict[str, tuple[str, ...]]
"""By device, the last events that the lead had seen: one, or several if its chain forked.

Whatever is not among these and their predecessors is judged by the new rules, whatever its clock.
"""


class Policy(Struct, frozen=True, kw_only=True):
    second_approval: bool = False
    """Nobody approves their own lesson."""
    gemini: bool = True
    approved_only: bool = True
    """A teammate's lesson reaches recall, hooks and guards only once it is approved."""


class Founded(Struct, frozen=True, kw_only=True):
    type: ClassVar[str] = "team.founded"

    team_name: Name
    name: Name
    nonce: str


class Invited(Struct, frozen=True, kw_only=True):
    """Several people may ask to join with one invite, until it expires."""

    type: ClassVar[str] = "team.invited"

    id: InviteId
    expires: int
    """Seconds since the epoch."""


class Requested(Struct, frozen=True, kw_only=True):
    """The author asks to join. Anyone with an invite can."""

    type: ClassVar[str] = "team.requested"

    name: Name
    invite: str = ""
    after: str = ""
    """The author's removal, if they ask again. They could not read its clock."""


class Admitted(Struct, frozen=True, kw_only=True):
    """A person's id is the key of their first device."""

    type: ClassVar[str] = "team.admitted"

    device: str
    person: str
    name: Name
    role: Role


class RoleChanged(Struct, frozen=True, kw_only=True):
    type: ClassVar[str] = "team.role"

    person: str
    role: Role
    accepted: Accepted


class Removed(Struct, frozen=True, kw_only=True):
    type: ClassVar[str] = "team.removed"

    person: str
    device: str = ""
    """Only this device, when it is set."""
    accepted: Accepted
    ends_shared_password: bool = False
    """Leads are to end a password that all devices once shared. The first release did not."""


class ReaderLogin(Struct, frozen=True, kw_only=True):
    """What the team knows of a reader code. The code itself is kept nowhere."""

    id: InviteId
    label: Name
    hash: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    """Of its password, as the server takes it."""


class PolicySet(Struct, frozen=True, kw_only=True):
    """None leaves a switch as it is, so two leads do not undo one another."""

    type: ClassVar[str] = "team.policy"

    second_approval: bool | None = None
    gemini: bool | None = None
    approved_only: bool | None = None
    new_reader: ReaderLogin | None = None
    ended_reader: str = ""
    """The id of a reader code that is hereby revoked."""
    accepted: Accepted


type Act = Founded | Invited | Requested | Admitted | RoleChanged | Removed | PolicySet

_ACTS: dict[str, type[Act]] = {
    act.type: act
    for act in (Founded, Invited, Requested, Admitted, RoleChanged, Removed, PolicySet)
}


def team_id(founder: str, nonce: str) -> str:
    """No other key can found a team with this id."""
    return text_hash(f"{founder}:{nonce}")[:32]


def part_for(act: Act) -> Part:
    return part_of(_SUBJECT, msgspec.json.encode(act).decode())


def act_of(event: Event) -> Act | None:
    """None if the event is stripped, malformed, or of a type that a later release adds."""
    act_type = _ACTS.get(event.header.type)
    if act_type is None or len(event.parts) != 1:
        return None
    try:
        act: Act = msgspec.json.decode(event.parts[0].body or "", type=act_type)
    except (msgspec.DecodeError, RecursionError):
        return None
    return act
