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
type Accepted = dict[str, tuple[str, ...]]
"""By device, the last events that the lead had seen: one, or several if its chain forked.

Whatever is not among these and their predecessors is judged by the new rules, whatever its clock.
"""


class Policy(Struct, frozen=True, kw_only=True):
    second_approval: bool = False
    """Nobody approves their own lesson."""
    gemini: bool = True


class Founded(Struct, frozen=True, kw_only=True):
    type: ClassVar[str] = "team.founded"

    team_name: Name
    name: Name
    nonce: str


class Requested(Struct, frozen=True, kw_only=True):
    """The author asks to join. Anyone who reaches the server can."""

    type: ClassVar[str] = "team.requested"

    name: Name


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


class PolicySet(Struct, frozen=True, kw_only=True):
    """None leaves a switch as it is, so two leads do not undo one another."""

    type: ClassVar[str] = "team.policy"

    second_approval: bool | None = None
    gemini: bool | None = None
    accepted: Accepted


type Act = Founded | Requested | Admitted | RoleChanged | Removed | PolicySet

_ACTS: dict[str, type[Act]] = {
    act.type: act for act in (Founded, Requested, Admitted, RoleChanged, Removed, PolicySet)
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
