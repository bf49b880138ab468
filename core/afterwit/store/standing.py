"""Gives each team event its author's standing."""

from collections.abc import Sequence

from afterwit.model.authority import Standing
from afterwit.model.events import Event
from afterwit.model.roster import Roster, fold_roster
from afterwit.store.database import Database
from afterwit.store.log import Log


class Standings:
    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log

    def roster(self, team: str) -> Roster:
        events = self._log.select("type GLOB 'team.*' AND team = ?", (team,))
        return fold_roster(team, events, lambda device, heads: heads)

    def current(self, team: str, author: str) -> Standing:
        """Of an event that the author would sign now."""
        return self.roster(team).standing(author, (2**63, ""))

    def judge(self, arrived: Sequence[Event]) -> dict[str, Standing]:
        """Of these events, which are in the log already, and of all others that they affect."""
        rosters = {team: self.roster(team) for team in {e.header.team for e in arrived}}
        return {
            e.id: rosters[e.header.team].standing(e.header.author, (e.header.clock, e.id))
            for e in arrived
        }
