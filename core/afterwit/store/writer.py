"""Signs events, and puts them into the log and the tables. The caller holds the transaction."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from afterwit.model import events
from afterwit.model.authority import OWN_REVIEWER, Standing, may_decide
from afterwit.model.errors import BadInput, Refused
from afterwit.model.events import CHANGE, DECISION, Event, Header, Part
from afterwit.model.kinds import RECORD_TYPES
from afterwit.model.records import Scope, kind_of
from afterwit.model.roster import ONLY_READS
from afterwit.store.database import Database
from afterwit.store.deltas import UnsignedPart
from afterwit.store.identity import Identity
from afterwit.store.log import EACH, Log, listed
from afterwit.store.projection import Projection
from afterwit.store.standing import Standings
from afterwit.text.masking import mask


class Commit(NamedTuple):
    event: str
    """What `undo` takes. Empty when there was nothing to change."""
    changed: tuple[str, ...]
    """The records that the event names."""
    held: tuple[str, ...]
    """Those of them whose edit waits in the review queue."""
    masked: tuple[str, ...] = ()
    """The kinds of secret that were masked, such as "password"."""


class Writer:
    def __init__(
        self,
        database: Database,
        standings: Standings,
        projection: Projection,
        identity: Identity,
        now: Callable[[], float],
    ) -> None:
        self._database = database
        self._log = Log(database)
        self._standings = standings
        self._projection = projection
        self._identity = identity
        self._now = now

    @property
    def _team(self) -> str:
        return self._log.meta("team") or ""

    def standing(self, scope: Scope) -> Standing:
        if scope == "private":
            return OWN_REVIEWER
        return self._standings.current(self._team, self._identity.key)

    def append(self, event_type: str, team: str, bodies: Mapping[str, str]) -> Event:
        parts = [events.part_of(subject, body) for subject, body in bodies.items()]
        event = self._sign(event_type, team, parts, self._next_clock(), self._now())
        self.add([event])
        return event

    def write(
        self, drafts: Sequence[UnsignedPart], event_type: str, action: str, reason: str
    ) -> Commit:
        if not drafts:
            return Commit("", (), ())
        # A commit over both scopes is two events, told as twins by one clock and time.
        clock, now = self._next_clock(), self._now()
        written = []
        for scope in ("private", "team"):
            if in_scope := [draft for draft in drafts if draft.scope == scope]:
                kind = self._permitted_type(event_type, in_scope)
                parts = [_part(draft, action, mask(reason)) for draft in in_scope]
                team = self._team if scope == "team" else ""
                written.append(self._sign(kind, team, parts, clock, now))
        self.add(written)
        changed = tuple(draft.subject for draft in drafts)
        own = f"WHERE id IN {EACH} AND event IN {EACH}"
        parameters = (listed(changed), listed(event.id for event in written))
        if refusal := self._database.value(f"SELECT reason FROM refused {own}", parameters):
            raise Refused(f"Nothing was changed: {refusal}.")
        held = self._database.query(f"SELECT id FROM held {own}", parameters)
        return Commit(written[-1].id, changed, tuple(record_id for (record_id,) in held))

    def _permitted_type(self, event_type: str, drafts: Sequence[UnsignedPart]) -> str:
        if event_type == CHANGE and any(
            not RECORD_TYPES[kind_of(d.subject)].decided.isdisjoint(d.delta.set) for d in drafts
        ):
            event_type = DECISION
        if drafts[0].scope == "private":
            return event_type
        if not self._team:
            raise Refused("You are in no team yet. Run `afterwit team create` or `team join`.")
        standing = self.standing("team")
        # What is added while waiting for admission counts from then on. A reader never is admitted.
        may_wait = standing.rejection != ONLY_READS and all(
            d.delta.create is not None for d in drafts
        )
        if standing.role is None and not may_wait:
            raise Refused(f"You cannot change the team's records: {standing.rejection}.")
        if event_type != CHANGE and not may_decide(standing):
            raise Refused("Only a reviewer or lead may decide on shared records. Ask one to.")
        return event_type

    def _next_clock(self) -> int:
        # A pending member's events do not count yet, but their own order still does.
        return max(self._log.clock(), self._log.latest_of(self._identity.key, self._team)[1]) + 1

    def _sign(self, kind: str, team: str, parts: Sequence[Part], clock: int, now: float) -> Event:
        header = Header(
            type=kind,
            author=self._identity.key,
            clock=clock,
            previous=self._log.latest_of(self._identity.key, team)[0],
            time=int(events.datable(now) * 1000),
            scope="team" if team else "private",
            team=team,
            payload_hash=events.payload_hash(parts),
        )
        return events.signed_event(header, parts, self._identity.sign)

    def add(self, new: Sequence[Event]) -> None:
        self._log.append(new)
        self.judge_and_fold(new)

    def judge_and_fold(self, new: Sequence[Event]) -> None:
        standings = {event.id: OWN_REVIEWER for event in new if not event.header.team}
        if shared := [event for event in new if event.header.team]:
            standings |= self._standings.judge(shared)
        affected = self._log.set_standings(standings)
        in_order = [part.subject for event in new for part in event.parts]
        self._projection.refold(dict.fromkeys([*in_order, *sorted(affected)]))


def _part(draft: UnsignedPart, action: str, reason: str) -> Part:
    delta = msgspec.structs.replace(draft.delta, action=action, reason=reason)
    body = msgspec.json.encode(delta).decode()
    if len(body) > events.MAX_PART_CHARACTERS:
        raise BadInput(
            f"A record may hold {events.MAX_PART_CHARACTERS:,} characters, and this one has "
            f"{len(body):,}. Shorten it."
        )
    return events.part_of(draft.subject, body)
