"""How this device gets in to the team's server, and the passwords that it keeps for that."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from afterwit.model.events import text_hash
from afterwit.store.store import Store
from afterwit.team.address import Address
from afterwit.team.connection import QUERY_SECONDS, Connection, connect
from afterwit.team.errors import LoginRefused
from afterwit.team.ledger import Ledger
from afterwit.team.logins import Login, as_guest, login_of, user_name

NO_LOGIN = (
    "The server at {} has no login for this device. If it lost its logins, a lead's next sync puts "
    "them back. A lead who sees this runs `afterwit team connect URL` with the server's password."
)
CODE_REFUSED = (
    "The server at {} does not take this reader code. If it was revoked, ask a lead for a new one. "
    "If the server lost its logins, a lead's next sync puts them back."
)


class SharedPassword(Struct, frozen=True):
    """One that was in an invite, and so is known to people who may be removed."""

    user: str
    hash: str
    successor: str = ""
    """The hash of what replaced it, in case a restart of the server brings it back."""


class _Kept(Struct, frozen=True):
    own: str = ""
    shared: SharedPassword | None = None


class Entry(NamedTuple):
    connection: Connection
    by: Literal["own login", "given password", "guest login", "reader code"]
    removal: str = ""
    """The event that removed this device, as the server says."""


class Access:
    def __init__(self, store: Store, team: str, server: Address) -> None:
        self._store = store
        self._team = team
        self._names = f"server password of team {team}", f"server login of team {team}"
        password, kept = map(store.credentials.get, self._names)
        self.given = server.as_user(server.user, password or "")
        """As in the URL that this device was given. Members need none, and leads rarely."""
        # The first release kept only the password, and put it in every invite.
        self._kept = (
            msgspec.json.decode(kept, type=_Kept) if kept else _Kept(shared=_shared(self.given))
        )

    @property
    def shared(self) -> SharedPassword | None:
        return self._kept.shared

    def note_shared(self) -> None:
        self._keep(shared=_shared(self.given))

    def move_to(self, address: Address) -> None:
        """A password that one host was trusted with is never sent to another."""
        if address.as_user() != self.given.as_user():
            self._keep(own="")
        elif not address.password:
            address = address.as_user(self.given.user, self.given.password)
        self._give(address)

    def forget_given(self) -> None:
        if self.given.password:
            self._give(self.given.as_user())

    def forget(self) -> None:
        for name in self._names:
            self._store.credentials.delete(name)

    def learn(self, login: Login | None) -> bool:
        """Whether that brings this device a password that it did not have."""
        if not login or login.hash == text_hash(self._kept.own):
            return False
        opened = self._store.identity.unseal(login.sealed)
        if opened:
            self._keep(own=opened.decode(errors="replace"))
        return bool(opened)

    @contextmanager
    def enter(self, patience: float = QUERY_SECONDS) -> Iterator[Entry]:
        with ExitStack() as stack:
            yield self._enter(stack, patience)

    def _enter(self, stack: ExitStack, patience: float) -> Entry:
        def by_own_login() -> Entry | None:
            own = self.given.as_user(user_name(self._team, device), self._kept.own)
            with suppress(LoginRefused):
                return Entry(stack.enter_context(connect(own, patience)), "own login")
            return None

        if self._store.standings.only_reads(self._team):
            try:
                return Entry(stack.enter_context(connect(self.given, patience)), "reader code")
            except LoginRefused:
                raise LoginRefused(CODE_REFUSED.format(self.given)) from None
        device = self._store.identity.key
        if self._kept.own and (entry := by_own_login()):
            return entry
        entry = self._by_another_login(stack, patience)
        login = login_of(entry.connection, self._team, device)
        if login and not login.hash:
            return entry._replace(removal=login.since)
        return (self.learn(login) and by_own_login()) or entry

    def _by_another_login(self, stack: ExitStack, patience: float) -> Entry:
        logins = [self.given, as_guest(self.given, self._team)]
        refusals = {}
        for login in logins if self.given.password else reversed(logins):
            try:
                connection = stack.enter_context(connect(login, patience))
                return Entry(connection, "given password" if login is self.given else "guest login")
            except LoginRefused as refusal:
                refusals[login] = refusal
        if Ledger(self._store).state.has_logins:
            raise LoginRefused(NO_LOGIN.format(self.given))
        raise refusals[self.given]

    def _give(self, address: Address) -> None:
        self._keep()  # so that the new password is not taken for one of the first release
        self.given = address
        if address.password:
            self._store.credentials.set(self._names[0], address.password)
        else:
            self._store.credentials.delete(self._names[0])

    def _keep(self, **changes: Any) -> None:
        self._kept = msgspec.structs.replace(self._kept, **changes)
        self._store.credentials.set(self._names[1], msgspec.json.encode(self._kept).decode())


def _shared(address: Address) -> SharedPassword | None:
    if not address.password:
        return None
    return SharedPassword(address.user or "default", text_hash(address.password))
