"""Gives each team event its author's standing, and revises it when the membership changes."""

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.model.authority import Standing, may_decide
from afterwit.model.events import DECISION, MEMBERSHIP_PREFIX, PURGE, Event
from afterwit.model.fold import NEEDS_REVIEWER
from afterwit.model.membership import PolicySet, Removed, RoleChanged
from afterwit.model.roster import ONLY_READS, Roster, fold_roster
from afterwit.store.database import Database, Row
from afterwit.store.log import EACH, Log, listed

_MEMBERSHIP = "type GLOB 'team.*' AND team = ?"
_JUDGED = "SELECT id, type, author, clock FROM events WHERE team = ?"
_READER = "reader of team"
_AFTER_EVERYTHING = (2**63, "")


class _Chains:
    """Walks from an author's events back through their predecessors."""

    def __init__(self, database: Database, team: str) -> None:
        self._database = database
        self._team = team
        self._walked: dict[tuple[str, tuple[str, ...]], set[str]] = {}
        self.met_a_gap = False

    def lineage(self, author: str, heads: tuple[str, ...]) -> set[str]:
        if (author, heads) not in self._walked:
            sql = "SELECT id, previous FROM events WHERE team = ? AND author = ?"
            previous = {row[0]: row[1] for row in self._database.query(sql, (self._team, author))}
            found: set[str] = set()
            for event in heads:
                while event in previous and event not in found:
                    found.add(event)
                    event = previous[event]
                self.met_a_gap |= bool(event) and event not in previous
            self._walked[author, heads] = found
        return self._walked[author, heads]


class _Kept(NamedTuple):
    membership: tuple[str, str | None]
    log_size: int
    chains: _Chains
    roster: Roster


class Standings:
    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log
        self._kept: _Kept | None = None
        self._names: dict[str, str] = {}

    def roster(self, team: str) -> Roster:
        sql = (
            "SELECT group_concat(id || (body IS NULL)) FROM events INDEXED BY events_of_membership "
            f"LEFT JOIN parts USING (position) WHERE {_MEMBERSHIP}"
        )
        membership, log_size = (team, self._database.value(sql, (team,))), self._log.count()
        kept = self._kept
        if (
            kept is None
            or kept.membership != membership
            or (kept.chains.met_a_gap and kept.log_size != log_size)
        ):
            chains = _Chains(self._database, team)
            roster = fold_roster(team, self._membership_events(team), chains.lineage)
            kept = self._kept = _Kept(membership, log_size, chains, roster)
        return kept.roster

    def name_in_any_team(self, author: str) -> str:
        """As they were known in a team that this person left, or whose export they imported."""
        if author not in self._names:
            sql = (
                "SELECT team FROM events INDEXED BY events_of_membership "
                "WHERE type GLOB 'team.*' AND author = ? AND role IS NOT NULL LIMIT 1"
            )
            if team := self._database.value(sql, (author,)):
                device = self.roster(team).devices.get(author)
                self._names[author] = device.name if device else ""
        return self._names.get(author, "")

    def current(self, team: str, author: str) -> Standing:
        """Of an event that the author would sign now."""
        if self.only_reads(team):
            return Standing(rejection=ONLY_READS)
        return self.roster(team).standing(author, _AFTER_EVERYTHING)

    def only_reads(self, team: str) -> bool:
        """Whether this store joined that team with a reader code. No event says so."""
        return bool(self._log.meta(_READER) == team)

    def set_reader_of(self, team: str | None) -> None:
        self._log.set_meta(_READER, team)

    def heads(self, team: str, author: str) -> tuple[str, ...]:
        """The author's events that no other follows: one, unless a restore forked their chain."""
        own = "FROM events WHERE team = ?1 AND author = ?2"
        sql = f"SELECT id {own} EXCEPT SELECT previous {own}"
        return tuple(event for (event,) in self._database.query(sql, (team, author)))

    def judge(self, arrived: Sequence[Event]) -> dict[str, Standing]:
        """Of these events, which are in the log already, and of all others that they affect."""
        standings: dict[str, Standing] = {}
        for team in {event.header.team for event in arrived}:
            roster = self.roster(team)
            events = [event for event in arrived if event.header.team == team]
            judged = [(e.id, e.header.type, e.header.author, e.header.clock) for e in events]
            if affected := self._affected_authors(roster, events):
                judged += self._database.query(
                    f"{_JUDGED} AND author IN {EACH}",
                    (team, listed(affected)),
                )
            standings |= _standings(roster, judged)
        return standings

    def judge_all(self) -> dict[str, Standing]:
        standings: dict[str, Standing] = {}
        for (team,) in self._database.query("SELECT DISTINCT team FROM events WHERE team != ''"):
            standings |= _standings(self.roster(team), self._database.query(_JUDGED, (team,)))
        return standings

    def _membership_events(self, team: str) -> list[Event]:
        positions = (
            f"SELECT position FROM events INDEXED BY events_of_membership WHERE {_MEMBERSHIP}"
        )
        return list(self._log.select(f"position IN ({positions})", (team,)))

    def _affected_authors(self, roster: Roster, arrived: Sequence[Event]) -> set[str]:
        if _fills_a_gap(roster, arrived):
            sql = "SELECT DISTINCT author FROM events WHERE team = ?"
            return {author for (author,) in self._database.query(sql, (roster.team,))}
        new = {event.id for event in arrived if event.header.type.startswith(MEMBERSHIP_PREFIX)}
        if not new:
            return set()
        earlier = [event for event in self._membership_events(roster.team) if event.id not in new]
        before = fold_roster(roster.team, earlier, roster.lineage)
        keys = before.devices.keys() | roster.devices.keys()
        if before.second_approvals != roster.second_approvals:
            return keys
        return {key for key in keys if before.devices.get(key) != roster.devices.get(key)} | {
            event.header.author
            for event in earlier
            if before.rejections.get(event.id) != roster.rejections.get(event.id)
        }


def _standings(roster: Roster, events: Sequence[Row]) -> dict[str, Standing]:
    counted, standings = {step.event for step in roster.steps}, {}
    for event, event_type, author, clock in events:
        if event in counted:
            standings[event] = Standing(role="member", person=author)
        elif event_type.startswith(MEMBERSHIP_PREFIX):
            reason = roster.rejections.get(event, "this release cannot read it")
            standings[event] = Standing(rejection=reason)
        else:
            standing = roster.standing(author, (clock, event))
            if standing.role and event_type in (DECISION, PURGE) and not may_decide(standing):
                standing = Standing(person=standing.person, rejection=NEEDS_REVIEWER)
            standings[event] = standing
    return standings


def _fills_a_gap(roster: Roster, arrived: Sequence[Event]) -> bool:
    """An event that comes after the removal that accepts it may connect others to that removal."""
    ids = {event.id for event in arrived}
    return any(
        event.header.clock < step.order[0]
        and roster.accepts(step.act.accepted, event.header.author, (event.header.clock, event.id))
        for step in roster.all_steps
        if isinstance(step.act, RoleChanged | Removed | PolicySet) and step.event not in ids
        for event in arrived
        if event.header.author in step.act.accepted
    )
