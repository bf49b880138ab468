"""This store's tie to a team: the server's address, and syncs with it, one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from afterwit.model.authority import Role
from afterwit.model.changes import Rejection
from afterwit.model.events import datable
from afterwit.model.membership import Requested
from afterwit.model.progress import Progress
from afterwit.model.roster import NOT_ADMITTED
from afterwit.store.database import Database
from afterwit.store.steering import note_leaving
from afterwit.store.store import Store
from afterwit.team.address import Address
from afterwit.team.errors import LoginRefused, ServerOffline, ServerRefused
from afterwit.team.ledger import Ledger

if TYPE_CHECKING:
    from afterwit.team.access import Access, Entry
    from afterwit.team.connection import Connection

_SERVER = "team server 1"
_YEAR_2020, _YEAR_2200 = 1_577_836_800, 7_258_118_400
REMOVED = (
    "A lead has removed this device from the team. `afterwit team leave` keeps your copy as "
    "private records; `afterwit team join CODE` asks again."
)
_DOOR_CLOSED = (
    "The invite that you joined with has expired or was ended. If no lead sees your request, "
    "join with a new invite."
)
_ONE_PASSWORD = (
    "The server withholds ACL commands, so all devices share its password. They can read and "
    "write the team's graphs with it, and with any invite, until you change it and give the "
    "others a new invite."
)
MAY_NOT_ADMINISTER = (
    "The server withholds ACL commands from this device, so their login can still read and write "
    "the team's graphs. It ends when another lead syncs, or the administrator deletes it."
)

type Place = Role | Literal["reader", "pending", "removed"]
type Purpose = Literal["routine", "full", "membership", "removal"]


class SyncReport(Struct, frozen=True, kw_only=True):
    pushed: int
    pulled: int
    rejected: int
    """Events that this sync found to be forged or without authority."""
    reseeded: bool
    """The server had been wiped or restored, and got back what it had lost."""
    repaired: bool = False
    """The server's log had been altered. Each member's next sync sends what it lacks."""


class Link:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ledger = Ledger(store)
        # SQLite's write lock on an empty file: it works everywhere, and a crash frees it.
        self._turn = Database(store.home.cache / "sync.lock", (), durable=False, lock_wait=600)

    def close(self) -> None:
        self._turn.close()

    @property
    def server(self) -> Address:
        """Without its password."""
        return msgspec.json.decode(self._store.log.meta(_SERVER), type=Address)

    def access(self) -> Access:
        from afterwit.team.access import Access

        return Access(self._store, self._store.team_id, self.server)

    def attach(self, team: str, address: Address, *, as_reader: bool = False) -> None:
        """Joins no one yet: it only says whose events are the shared ones, and where they are."""
        from afterwit.team.access import Access

        is_new = self._store.team_id != team
        if was_reader := self._store.standings.only_reads(team):
            self.access().forget()
        access = Access(self._store, team, address if is_new or was_reader else self.server)
        access.move_to(address)
        public = msgspec.json.encode(access.given.as_user(access.given.user)).decode()
        with self._store.transaction():
            if is_new:
                self._ledger.start_afresh()
                self._store.set_team(team)
            self._store.log.set_meta(_SERVER, public)
            self._store.standings.set_reader_of(team if as_reader else None)

    def detach(self) -> None:
        self.access().forget()
        with self._turn.transaction(), self._store.transaction():
            note_leaving(self._store)
            self._store.set_team("")
            self._store.log.set_meta(_SERVER, None)
            self._store.standings.set_reader_of(None)

    def place(self) -> Place:
        """A device whose login has ended cannot read its removal, so the server's word counts."""
        if self._store.standings.only_reads(self._store.team_id):
            return "reader"
        roster, key = self._store.roster(), self._store.identity.key
        if removal := self._ledger.state.removal:
            asked = roster.request_of(key)
            is_answer = asked and isinstance(asked.act, Requested) and asked.act.after == removal
            return "pending" if is_answer else "removed"
        device = roster.devices.get(key)
        return "pending" if device is None or device.is_pending else device.role or "removed"

    def now(self, connection: Connection | None) -> float:
        """This device's time, or the server's if this clock cannot be right."""
        now = self._store.now()
        if connection and not _YEAR_2020 < now < _YEAR_2200:
            return float((connection.if_allowed("TIME") or [now])[0])
        return now

    def sync(
        self,
        progress: Progress,
        before_push: Callable[[Connection], None],
        purpose: Purpose = "routine",
    ) -> tuple[SyncReport, list[str]]:
        """Also returns what a lead who removes someone must know."""
        access = self.access()
        try:
            with access.enter() as entry, self._turn.transaction():
                now = self.now(entry.connection)
                self._ledger.update(removal=entry.removal)
                if entry.removal or entry.by == "guest login":
                    before_push(entry.connection)
                    message, notices = self._ask(entry, access), []
                    report = SyncReport(pushed=0, pulled=0, rejected=0, reseeded=False)
                else:
                    report = self._exchange(entry.connection, progress, before_push, purpose)
                    message, notices = "", self._administer(entry, access, purpose)
        except (ServerOffline, ServerRefused) as error:
            trouble = "offline" if isinstance(error, ServerOffline) else "refused"
            self._ledger.update(trouble=trouble, message=str(error))
            raise
        self._ledger.update(trouble="", message=message, synced_at=datable(now) or 1)
        return report, notices

    def rejections(self) -> list[Rejection]:
        return self._signed_rejections() + self._ledger.unreadable()

    def _signed_rejections(self) -> list[Rejection]:
        """This device's own events are left out while they only wait for its admission."""
        waiting = (self._store.identity.key, NOT_ADMITTED)
        return [why for why in self._store.rejections() if (why.author, why.reason) != waiting]

    def _exchange(
        self,
        connection: Connection,
        progress: Progress,
        before_push: Callable[[Connection], None],
        purpose: Purpose,
    ) -> SyncReport:
        from afterwit.team.reading import ReadingSync
        from afterwit.team.sync import Sync

        known = set(self._signed_rejections())
        way = ReadingSync if self.place() == "reader" else Sync
        sync = way(self._store, connection, progress, self.now(connection))
        if purpose == "full":
            sync.clear_server(of_any_format=self.place() == "lead")
        sync.run(lambda: before_push(connection))
        unauthorized = {why.event for why in set(self._signed_rejections()) - known}
        return SyncReport(
            pushed=sync.pushed,
            pulled=sync.pulled,
            rejected=len(unauthorized | sync.unreadable),
            reseeded=way is Sync and sync.found_it_replaced and not sync.found_it_altered,
            repaired=sync.found_it_altered,
        )

    def _administer(self, entry: Entry, access: Access, purpose: Purpose) -> list[str]:
        from afterwit.team.administration import Administration

        has_logins, notices = entry.by in ("own login", "reader code"), []
        is_lead = self.place() == "lead"
        if is_lead or purpose in ("membership", "removal"):  # the lead may just have stepped down
            work = Administration(self._store, access, entry.connection)
            if work.run(overrule=purpose != "routine", is_removal=purpose == "removal"):
                has_logins, notices = True, work.notices
            else:
                notices = [MAY_NOT_ADMINISTER if has_logins else _ONE_PASSWORD]
        if has_logins and not is_lead and entry.by != "reader code":
            access.forget_given()
        self._ledger.update(has_logins=has_logins)
        return notices

    def _ask(self, entry: Entry, access: Access) -> str:
        """All that a device without a login can do. Returns what its owner should know."""
        from afterwit.team.access import NO_LOGIN
        from afterwit.team.doors import knock

        if self.place() == "removed":
            access.forget_given()
            return ""
        if self.place() != "pending":
            raise LoginRefused(NO_LOGIN.format(self.server))
        self._ledger.update(has_logins=True)
        asked = self._store.roster().request_of(self._store.identity.key)
        assert asked and isinstance(asked.act, Requested)
        request = self._store.log.get(asked.event)
        if not (request and knock(entry.connection, asked.act.invite, request)):
            return _DOOR_CLOSED
        self._ledger.note_stored([request.id])
        return ""
