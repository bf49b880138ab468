"""This store's tie to a team: the server's address, and syncs with it, one at a time."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from afterwit.model.changes import Rejection
from afterwit.model.progress import Progress
from afterwit.model.roster import NOT_ADMITTED
from afterwit.store.database import Database
from afterwit.store.store import Store
from afterwit.team.address import Address
from afterwit.team.errors import ServerOffline, ServerRefused
from afterwit.team.ledger import Ledger

_SERVER = "team server 1"


class SyncReport(Struct, frozen=True, kw_only=True):
    pushed: int
    pulled: int
    rejected: int
    """Events that this sync found to be forged or without authority."""
    reseeded: bool
    """The server had been wiped or restored, and got back what it had lost."""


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

    def login(self) -> Address:
        server = self.server
        password = self._store.credentials.get(_password_name(self._store.team_id))
        return msgspec.structs.replace(server, password=password or "")

    def attach(self, team: str, address: Address) -> None:
        """Joins no one yet: it only says whose events are the shared ones, and where they are."""
        if address.password:
            self._store.credentials.set(_password_name(team), address.password)
        else:
            self._store.credentials.delete(_password_name(team))
        public = msgspec.json.encode(msgspec.structs.replace(address, password="")).decode()
        with self._store.transaction():
            if self._store.team_id != team:
                self._ledger.start_afresh()
                self._store.set_team(team)
            self._store.log.set_meta(_SERVER, public)

    def detach(self) -> None:
        self._store.credentials.delete(_password_name(self._store.team_id))
        with self._turn.transaction(), self._store.transaction():
            self._store.set_team("")
            self._store.log.set_meta(_SERVER, None)

    def sync(self, progress: Progress, before_push: Callable[[], None], full: bool) -> SyncReport:
        from afterwit.team.connection import connect
        from afterwit.team.sync import Sync

        address = self.login()
        try:
            with connect(address) as connection, self._turn.transaction():
                known = set(self.rejections())
                sync = Sync(self._store, connection, progress)
                sync.run(before_push, full=full)
        except (ServerOffline, ServerRefused) as error:
            trouble = "offline" if isinstance(error, ServerOffline) else "refused"
            self._ledger.update(trouble=trouble, message=str(error))
            raise
        self._ledger.update(trouble="", message="", synced_at=self._store.now())
        return SyncReport(
            pushed=sync.pushed,
            pulled=sync.pulled,
            rejected=len({why.event for why in set(self.rejections()) - known}),
            reseeded=sync.found_it_replaced,
        )

    def rejections(self) -> list[Rejection]:
        """This device's own events are left out while they only wait for its admission."""
        waiting = (self._store.identity.key, NOT_ADMITTED)
        signed = [why for why in self._store.rejections() if (why.author, why.reason) != waiting]
        return signed + [why for _, why in self._ledger.unreadable()]


def _password_name(team: str) -> str:
    return f"server password of team {team}"
