"""Who is in a team, and with what authority: a pure fold of its `team.*` events.

Authors choose their own clocks, so a clock can lower an event's authority but never raise it:
a removal or demotion names the events that it accepts, and all others fall under it.
"""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from afterwit.model.authority import Role, Standing, may_decide
from afterwit.model.events import Event, datable
from afterwit.model.membership import (
    Accepted,
    Act,
    Admitted,
    Founded,
    Invited,
    Policy,
    PolicySet,
    ReaderLogin,
    Removed,
    Requested,
    RoleChanged,
    act_of,
    team_id,
)

NOT_A_MEMBER = "its author is not a member of the team"
NOT_ADMITTED = "its author has not been admitted yet"
WAS_REMOVED = "its author was removed from the team"
ONLY_READS = "this store joined with a reader code. To contribute, join with a member's invite"
NEEDS_LEAD = "only a lead may change the team's members or policy"

_AUTHORITY: dict[Role | None, int] = {None: 0, "member": 1, "reviewer": 2, "lead": 3}

type Lineage = Callable[[str, tuple[str, ...]], Container[str]]
"""Given a device and some of its events: those events and all their predecessors."""

type Order = tuple[int, str]


class Step(NamedTuple):
    order: Order
    author: str
    at: float
    act: Act

    @property
    def event(self) -> str:
        return self.order[1]


class _Term(NamedTuple):
    """A device's role from some point on."""

    start: Order
    role: Role | None
    accepted: Accepted | None


@dataclass(slots=True)
class Device:
    key: str
    name: str
    since: float
    person: str = ""
    """Empty until it is admitted."""
    terms: list[_Term] = field(default_factory=list)
    is_pending: bool = False
    """It has asked to join, and no lead has answered."""
    invites: set[str] = field(default_factory=set, compare=False)
    """Those that it made or asked with. They do not bear on its events' standing."""

    @property
    def role(self) -> Role | None:
        return self.terms[-1].role if self.terms else None

    @property
    def last_change(self) -> str:
        """The event that gave it its present role, or removed it."""
        return self.terms[-1].start[1] if self.terms else ""

    @property
    def has_led(self) -> bool:
        return any(term.role == "lead" for term in self.terms)

    def begin(self, term: _Term) -> None:
        self.terms.append(term)
        self.is_pending = False


class _Refusal(Exception):
    pass


@dataclass(slots=True)
class Roster:
    team: str
    lineage: Lineage
    all_steps: list[Step]
    name: str = ""
    """Empty until the founding event arrives."""
    policy: Policy = field(default_factory=Policy)
    devices: dict[str, Device] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    """Those that count, in order."""
    rejections: dict[str, str] = field(default_factory=dict)
    """Why each of the other `team.*` events does not count."""
    second_approvals: list[tuple[Order, PolicySet]] = field(default_factory=list)
    invites: dict[str, Invited] = field(default_factory=dict)
    ended_invites: set[str] = field(default_factory=set)
    """Those that a removed device held, and reader codes that were revoked."""
    reader_codes: dict[str, tuple[ReaderLogin, Step]] = field(default_factory=dict)

    @property
    def readers(self) -> list[tuple[ReaderLogin, Step]]:
        """The reader codes that still work, each with the step that made it."""
        return [made for key, made in self.reader_codes.items() if key not in self.ended_invites]

    def role_of(self, key: str) -> Role | None:
        return self.devices[key].role if key in self.devices else None

    def request_of(self, key: str) -> Step | None:
        """The device's latest request to join."""
        asked = [s for s in self.steps if s.author == key and isinstance(s.act, Requested)]
        return max(asked, key=lambda step: step.order, default=None)

    def devices_of(self, person: str) -> list[Device]:
        return [device for device in self.devices.values() if device.person == person]

    def standing(self, author: str, order: Order) -> Standing:
        """Of an event that changes records."""
        device = self.devices.get(author)
        if device is None or not device.terms:
            return Standing(rejection=NOT_ADMITTED if device else NOT_A_MEMBER)
        role: Role | None = "member"  # work done while waiting to be admitted
        for term in device.terms:
            if term.start < order or (
                _AUTHORITY[term.role] < _AUTHORITY[role]
                and not self.accepts(term.accepted, author, order)
            ):
                role = term.role
        if role is None:
            return Standing(person=device.person, rejection=WAS_REMOVED)
        standing = Standing(role=role, person=device.person)
        if may_decide(standing) and self._needs_second_person(author, order):
            return Standing(role=role, person=device.person, needs_second_person=True)
        return standing

    def accepts(self, accepted: Accepted | None, author: str, order: Order) -> bool:
        return accepted is None or order[1] in self.lineage(author, accepted.get(author, ()))

    def _needs_second_person(self, author: str, order: Order) -> bool:
        needed = False
        for start, change in self.second_approvals:
            if start < order:
                needed = bool(change.second_approval)
            elif change.second_approval and not self.accepts(change.accepted, author, order):
                return True
        return needed

    def take(self, step: Step) -> None:
        try:
            self._apply(step)
        except _Refusal as refusal:
            self.rejections[step.event] = str(refusal)
        else:
            self.steps.append(step)

    def _apply(self, step: Step) -> None:
        match act := step.act:
            case Founded():
                self._found(step, act)
            case Requested():
                asker = self.devices.setdefault(step.author, Device(step.author, act.name, step.at))
                asker.is_pending = asker.role is None
                asker.invites |= {act.invite} - {""}
            case Invited():
                self._invite(step, act)
            case _ if self.role_of(step.author) != "lead":
                raise _Refusal(NEEDS_LEAD)
            case Admitted():
                self._admit(step, act)
            case RoleChanged():
                active = [device for device in self.devices_of(act.person) if device.role]
                self._begin(active, _Term(step.order, act.role, act.accepted))
            case Removed():
                self._remove(step, act)
            case PolicySet():
                self._set_policy(step, act)

    def _found(self, step: Step, act: Founded) -> None:
        if self.name or team_id(step.author, act.nonce) != self.team:
            raise _Refusal("it is not this team's founding event")
        self.name = act.team_name
        first_term = _Term(step.order, "lead", None)
        self.devices[step.author] = Device(
            step.author, act.name, step.at, step.author, [first_term]
        )

    def _invite(self, step: Step, act: Invited) -> None:
        if self.role_of(step.author) is None:
            raise _Refusal(NOT_A_MEMBER)
        self.invites.setdefault(act.id, act)
        self.devices[step.author].invites.add(act.id)

    def _admit(self, step: Step, act: Admitted) -> None:
        if self.role_of(act.device):
            return  # another lead was quicker
        roles = [device.role for device in self.devices_of(act.person) if device.role]
        device = self.devices.setdefault(act.device, Device(act.device, act.name, step.at))
        device.person = device.person or act.person
        device.name = act.name
        device.begin(_Term(step.order, roles[0] if roles else act.role, None))

    def _remove(self, step: Step, act: Removed) -> None:
        if act.device:
            leaving = [self.devices[act.device]] if act.device in self.devices else []
        else:
            leaving = self.devices_of(act.person)
        self._begin(leaving, _Term(step.order, None, act.accepted))
        self.ended_invites.update(*(device.invites for device in leaving))

    def _begin(self, devices: list[Device], term: _Term) -> None:
        others = self.devices.keys() - {device.key for device in devices}
        if term.role != "lead" and not any(self.role_of(key) == "lead" for key in others):
            raise _Refusal("a team needs a lead; make someone else a lead first")
        for device in devices:
            device.begin(term)

    def _set_policy(self, step: Step, act: PolicySet) -> None:
        was = self.policy
        switches = {name: getattr(act, name) for name in was.__struct_fields__}
        self.policy = structs.replace(was, **{n: v for n, v in switches.items() if v is not None})
        if act.new_reader:
            self.reader_codes.setdefault(act.new_reader.id, (act.new_reader, step))
            self.devices[step.author].invites.add(act.new_reader.id)
        if act.ended_reader:
            self.ended_invites.add(act.ended_reader)
        if self.policy.second_approval != was.second_approval:
            self.second_approvals.append((step.order, act))


def fold_roster(team: str, events: Iterable[Event], lineage: Lineage) -> Roster:
    steps = sorted(
        Step(
            (event.header.clock, event.id),
            event.header.author,
            datable(event.header.time / 1000),
            act,
        )
        for event in events
        if (act := act_of(event))
    )
    steps = _with_requests_in_place(steps)

    def without(void: Container[str]) -> Roster:
        roster = Roster(team, lineage, steps)
        for step in steps:
            if step.event in void:
                roster.rejections[step.event] = NEEDS_LEAD
            else:
                roster.take(step)
        return roster

    return without(_back_dated(steps, without))


def _with_requests_in_place(steps: list[Step]) -> list[Step]:
    """Whoever asks cannot read the team's clock, so a request follows its invite and removal."""
    causes = {step.event: step.order for step in steps if isinstance(step.act, Removed)}
    causes |= {step.act.id: step.order for step in steps[::-1] if isinstance(step.act, Invited)}

    def place(step: Step) -> tuple[Order, bool, float]:
        if not isinstance(step.act, Requested):
            return step.order, False, 0
        follows = [causes[cause] for cause in (step.act.invite, step.act.after) if cause in causes]
        return max([step.order, *follows]), True, step.at

    return sorted(steps, key=place)


def _back_dated(steps: list[Step], without: Callable[[Container[str]], Roster]) -> set[str]:
    """What former leads signed with a clock before their fall, unseen by whoever ended it.

    When two leads remove one another, the device that has been a lead for longer stays.
    """
    dismissals = [step for step in steps if _ends_leading(step.act)]
    unchecked = without({step.event for step in dismissals})
    seniority = {
        key: starts[0]
        for key, device in unchecked.devices.items()
        if (starts := [term.start for term in device.terms if term.role == "lead"])
    }
    unseen = {
        step.event: _unseen(step, steps, unchecked)
        for step in dismissals
        if step.author in seniority
    }
    contested = sorted(
        (step for step in dismissals if unseen.get(step.event)),
        key=lambda step: (seniority[step.author], step.order),
    )
    upheld: list[str] = []
    void: set[str] = set()
    for step in contested:
        # A dismissal that is itself back-dated stops voiding anything.
        trial = [event for event in upheld if event not in unseen[step.event]] + [step.event]
        trial_void = set().union(*(unseen[event] for event in trial))
        if step.event not in void and step.event not in without(trial_void).rejections:
            upheld, void = trial, trial_void
    return void


def _ends_leading(act: Act) -> bool:
    return isinstance(act, Removed) or (isinstance(act, RoleChanged) and act.role != "lead")


def _unseen(dismissal: Step, steps: list[Step], roster: Roster) -> set[str]:
    assert isinstance(dismissal.act, Removed | RoleChanged)
    accepted = dismissal.act.accepted
    return {
        step.event
        for step in steps
        if step.author in accepted
        and step.order < dismissal.order
        and not isinstance(step.act, Founded | Invited | Requested)
        and not roster.accepts(accepted, step.author, step.order)
    }
