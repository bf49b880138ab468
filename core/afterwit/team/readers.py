"""Reader codes: logins that the server lets read the team's graphs and nothing else.

Whoever holds one signs nothing, so any number of stores can share it and leave no trace.
"""

import secrets

from msgspec import Struct

from afterwit.model.errors import BadInput, NotFound
from afterwit.model.events import text_hash
from afterwit.model.membership import LONGEST_NAME, PolicySet, ReaderLogin
from afterwit.store.store import Store
from afterwit.team.invite import is_code, parse_invite
from afterwit.team.members import SHORT_ID, Members, checked_name
from afterwit.text.masking import mask


class ReaderCode(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    made_by: str
    made_at: float


class Readers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._members = Members(store)

    def all(self) -> list[ReaderCode]:
        """Those that work, oldest first."""
        return [
            ReaderCode(
                id=login.id[:SHORT_ID],
                label=login.label,
                made_by=self._store.name_of(step.author),
                made_at=step.at,
            )
            for login, step in self._store.roster().readers
        ]

    def add(self, label: str) -> tuple[str, str]:
        """The new code's id and password."""
        password = secrets.token_hex(24)
        login = ReaderLogin(
            id=secrets.token_hex(16),
            label=checked_name(label.strip() or "Reader", "the code's"),
            hash=text_hash(password),
        )
        self._members.sign(PolicySet(new_reader=login, accepted={}))
        return login.id, password

    def revoke(self, reference: str) -> None:
        """By its id, its label, or the code itself."""
        wanted = (parse_invite(reference).id or "") if is_code(reference) else reference
        wanted = wanted.strip().casefold()
        logins = [login for login, _ in self._store.roster().readers]
        is_id = len(wanted) >= SHORT_ID // 2
        found = [login for login in logins if is_id and login.id.startswith(wanted)] or [
            login for login in logins if login.label.casefold() == wanted
        ]
        shown = mask(reference)[:LONGEST_NAME]
        if not found:
            raise NotFound(
                f"The team has no reader code {shown!r}. `afterwit team readers` lists them."
            )
        if len(found) > 1:
            ids = ", ".join(login.id[:SHORT_ID] for login in found)
            raise BadInput(f"{shown!r} names several reader codes. Use one of these ids: {ids}.")
        self._members.sign(PolicySet(ended_reader=found[0].id, accepted={}))
