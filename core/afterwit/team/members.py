"""The people of a team, and what a lead can do about them."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct, structs

from afterwit.model.authority import Role
from afterwit.model.errors import BadInput, NotFound, Refused
from afterwit.model.membership import (
    LONGEST_NAME,
    Accepted,
    Act,
    Admitted,
    PolicySet,
    Removed,
    RoleChanged,
    part_for,
)
from afterwit.model.roster import Device
from afterwit.store.store import Store
from afterwit.text.masking import mask

ROLES: tuple[Role, ...] = get_args(Role.__value__)
SHORT_ID = 16
"""Characters of a key that people see and compare; too many to forge a look-alike."""


class MemberDevice(Struct, frozen=True, kw_only=True):
    id: str
    since: float
    is_this: bool


class Member(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    role: Role | Literal["pending"]
    is_you: bool
    devices: tuple[MemberDevice, ...]


class Members:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Member]:
        """In order of joining, without those who were removed."""
        people: dict[str, list[Device]] = {}
        for device in self._store.roster().devices.values():
            if device.role or device.is_pending:
                people.setdefault(device.person if device.role else device.key, []).append(device)
        own = self._store.identity.key
        return [
            Member(
                id=person[:SHORT_ID],
                name=devices[0].name,
                role=devices[0].role or "pending",
                is_you=any(device.key == own for device in devices),
                devices=tuple(
                    MemberDevice(id=d.key[:SHORT_ID], since=d.since, is_this=d.key == own)
                    for d in devices
                ),
            )
            for person, devices in people.items()
        ]

    def admit(self, reference: str, role: Role, device_of: str) -> None:
        device = self._find(reference)
        if device.role:
            raise Refused(
                f"{device.name} is a {device.role} already. `afterwit team role` changes a role."
            )
        owner = self._admitted(device_of) if device_of else None
        self.sign(
            Admitted(
                device=device.key,
                person=owner.person if owner else device.person or device.key,
                name=(owner or device).name,
                role=(owner and owner.role) or checked_role(role),
            )
        )

    def set_role(self, reference: str, role: Role) -> None:
        device = self._admitted(reference)
        if device.role != role:
            accepted = self._accepted(self._store.roster().devices_of(device.person))
            self.sign(RoleChanged(person=device.person, role=checked_role(role), accepted=accepted))

    def remove(self, reference: str, *, only_device: bool) -> Device:
        device = self._find(reference)
        if only_device and not device.key.startswith(reference.strip().casefold()):
            raise BadInput(
                "Name a device that is still in use, by its id in `afterwit team members`."
            )
        if only_device or device.is_pending:
            # What someone shared while waiting to be admitted was never accepted.
            accepted = self._accepted([device] if device.terms else [])
            person, key = "", device.key
        else:
            accepted = self._accepted(self._store.roster().devices_of(device.person))
            person, key = device.person, ""
        self.sign(Removed(person=person, device=key, accepted=accepted, ends_shared_password=True))
        return device

    def set_policy(self, change: PolicySet) -> None:
        devices = self._store.roster().devices.values() if change.second_approval else ()
        accepted = self._accepted(device for device in devices if device.terms)
        self.sign(structs.replace(change, accepted=accepted))

    def sign(self, act: Act) -> None:
        """Writes nothing unless the team's rules would count it."""
        part = part_for(act)
        with self._store.transaction():
            event = self._store.append(
                act.type, self._store.team_id, {part.subject: part.body or ""}
            )
            if reason := self._store.roster().rejections.get(event.id):
                raise Refused(f"Nothing was changed: {reason}.")

    def _accepted(self, devices: Iterable[Device]) -> Accepted:
        return {d.key: self._store.standings.heads(self._store.team_id, d.key) for d in devices}

    def _admitted(self, reference: str) -> Device:
        device = self._find(reference)
        if device.role is None:
            raise Refused(f"{device.name} is not admitted yet. Run `afterwit team admit` first.")
        return device

    def _find(self, reference: str) -> Device:
        """By a device's id, a person's id or a name, in that order."""
        wanted = reference.strip().casefold()
        listed = [d for d in self._store.roster().devices.values() if d.role or d.is_pending]
        is_id = len(wanted) >= SHORT_ID // 2
        found = (
            [d for d in listed if is_id and d.key.startswith(wanted)]
            or [d for d in listed if is_id and d.person.startswith(wanted)]
            or [d for d in listed if d.name.casefold() == wanted]
        )
        if not found:
            shown = mask(reference[:LONGEST_NAME])
            raise NotFound(f"The team has no member {shown!r}. `afterwit team members` lists them.")
        if len({device.person or device.key for device in found}) > 1:
            ids = ", ".join(device.key[:SHORT_ID] for device in found)
            raise BadInput(f"{reference!r} names several people. Use one of these ids: {ids}.")
        return found[0]


def checked_role(role: Role) -> Role:
    if role not in ROLES:
        raise BadInput(f"A role is one of {', '.join(ROLES)}.", field="role")
    return role


def checked_name(name: str, whose: str) -> str:
    name = " ".join("".join(c if c.isprintable() else " " for c in mask(name)).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise BadInput(f"Give {whose} name, in at most {LONGEST_NAME} characters.", field="name")
    return name
