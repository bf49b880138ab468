"""`Memory.team`. Reading and sharing never touch the network."""

import secrets
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from afterwit.model.authority import Role
from afterwit.model.errors import BadInput, Refused
from afterwit.model.membership import Founded, Policy, Requested, team_id
from afterwit.model.progress import Progress, no_progress
from afterwit.store.projects import project_meant
from afterwit.store.store import Store
from afterwit.team.activity import Activity, recent_activity
from afterwit.team.address import Address, graph_name, parse_address
from afterwit.team.errors import ServerOffline, ServerRefused
from afterwit.team.health import Concern, concern_from, server_concerns
from afterwit.team.invite import Invite, parse_invite
from afterwit.team.ledger import Ledger
from afterwit.team.link import Link, SyncReport
from afterwit.team.members import SHORT_ID, Member, Members, checked_name
from afterwit.team.sharing import Outgoing, Sharing

_PROJECTS = "shared projects"
_REMOVED = (
    "A lead has removed this device from the team. `afterwit team leave` keeps your copy as "
    "private records; `afterwit team join CODE` asks again."
)


class TeamStatus(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    server: str
    """Its URL, without the password."""
    graph: str
    """The name of the typed graph on the server."""
    device: str
    """This device's id, which a lead compares before admitting it."""
    role: Role | Literal["pending", "removed"]
    state: Literal["synced", "pending", "offline", "refused"]
    """As of the last sync; `message` says why it is offline or refused."""
    message: str
    unsent: int
    synced_at: float
    policy: Policy


class RejectedEvent(Struct, frozen=True, kw_only=True):
    event: str
    author: str
    """Who it claims to be from; empty when it is no event at all."""
    reason: str


class Team:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._link = Link(store)
        self._ledger = Ledger(store)
        self._members = Members(store)
        self._sharing = Sharing(store)

    def close(self) -> None:
        self._link.close()

    def status(self) -> TeamStatus | None:
        """None for someone who works alone."""
        with self._store.database.snapshot():
            if not (team := self._store.team_id):
                return None
            roster, state, role = self._store.roster(), self._ledger.state, self._role()
            unsent = len(self._ledger.unsent_ids())
            trouble = "refused" if role == "removed" else state.trouble
            return TeamStatus(
                id=team,
                name=roster.name or "The team",
                server=str(self._link.server),
                graph=graph_name(team),
                device=self._store.identity.key[:SHORT_ID],
                role=role,
                state=trouble or ("pending" if unsent or not state.synced_at else "synced"),
                message=_REMOVED if role == "removed" else state.message,
                unsent=unsent,
                synced_at=state.synced_at,
                policy=roster.policy,
            )

    def create(
        self,
        name: str,
        server: str,
        *,
        certificate: Path | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """Founds a team, with this person as its lead. `certificate` is a private TLS issuer's."""
        self._require_no_team()
        nonce = secrets.token_hex(16)
        founded = Founded(
            team_name=checked_name(name, "the team's"), name=self._name(), nonce=nonce
        )
        team, address = team_id(self._store.identity.key, nonce), parse_address(server, certificate)
        _holds_team(address, team)
        with self._store.transaction():
            self._require_no_team()
            self._link.attach(team, address)
            self._members.sign(founded)
        self.sync(progress)

    def invite(self) -> str:
        """A code that holds the server's password. It lets someone read, and ask to join."""
        self._require_place()
        return Invite(self._store.team_id, self._link.login()).code()

    def join(self, code: str, *, progress: Progress = no_progress) -> None:
        """Asks to join. For a member, a new invite brings the server's new address or password."""
        invite, name = parse_invite(code), self._name()
        if invite.team != self._store.team_id:
            self._require_no_team()
        if not _holds_team(invite.server, invite.team) and not self._store.team_id:
            raise ServerRefused(
                f"The server at {invite.server} does not hold that team. If it was wiped, ask a "
                "member to sync, then join again."
            )
        self._link.attach(invite.team, invite.server)

        def ask() -> None:
            if self._role() == "removed":
                self._members.sign(Requested(name=name))
            self._before_push()

        self._link.sync(progress, ask, full=False)

    def connect(
        self, server: str, *, certificate: Path | None = None, progress: Progress = no_progress
    ) -> SyncReport:
        """Uses another address or password. An empty server is filled from this store."""
        self._require_team()
        address, known = parse_address(server, certificate), self._link.server
        if address.tls and address.host == known.host and not certificate:
            address = structs.replace(address, authority=known.authority)
        _holds_team(address, self._store.team_id)
        self._link.attach(self._store.team_id, address)
        return self.sync(progress)

    def leave(self) -> None:
        """Stops syncing. The team's records stay here as private ones."""
        self._require_team()
        self._link.detach()

    def members(self) -> list[Member]:
        self._require_team()
        return self._members.all()

    def admit(
        self,
        member: str,
        role: Role = "member",
        *,
        device_of: str = "",
        progress: Progress = no_progress,
    ) -> None:
        """With `device_of`, the newcomer is that member's further device, and has their role."""
        self._as_lead(lambda: self._members.admit(member, role, device_of), progress)

    def set_role(self, member: str, role: Role, *, progress: Progress = no_progress) -> None:
        self._as_lead(lambda: self._members.set_role(member, role), progress)

    def remove(
        self, member: str, *, only_device: bool = False, progress: Progress = no_progress
    ) -> None:
        """What has reached the server stays. Nothing else that they sign will count."""
        self._as_lead(lambda: self._members.remove(member, only_device=only_device), progress)

    def set_policy(
        self,
        *,
        second_approval: bool | None = None,
        gemini: bool | None = None,
        progress: Progress = no_progress,
    ) -> None:
        if (second_approval, gemini) != (None, None):
            self._as_lead(lambda: self._members.set_policy(second_approval, gemini), progress)

    def preview(self, ids: Collection[str] | None = None, *, project: str = "") -> list[Outgoing]:
        """Exactly what would leave the machine: of these records, of a project, or of all."""
        self._require_team()
        with self._store.database.snapshot():
            if project:
                return self._sharing.of_projects([_project(project)])
            return self._sharing.everything() if ids is None else self._sharing.chosen(ids)

    def share(self, preview: Sequence[Outgoing], progress: Progress = no_progress) -> None:
        """Makes previewed records the team's. The next sync sends them."""
        self._require_place()
        self._sharing.send(preview, progress)

    def shared_projects(self) -> list[str]:
        """Those whose lessons and failures every sync shares, with their evidence."""
        return list(self._store.settings.get(_PROJECTS, {}).get(self._store.team_id, []))

    def share_project(self, project: str, shared: bool = True) -> None:
        self._require_team()
        name, projects = _project(project), set(self.shared_projects())
        if not shared and name not in projects:
            raise BadInput(f"{name} is not shared by default, so there is nothing to stop.")
        projects = projects | {name} if shared else projects - {name}
        self._store.settings.set(_PROJECTS, {self._store.team_id: sorted(projects)})
        self._ledger.update(shared_until="")

    def sync(self, progress: Progress = no_progress, *, full: bool = False) -> SyncReport:
        """`full` has every member compare their whole copy, and writes the typed graph anew."""
        self._require_place()
        report = self._link.sync(progress, self._before_push, full)
        self._require_place()  # it may have brought the news of this device's removal
        return report

    def rejected(self) -> list[RejectedEvent]:
        self._require_team()
        return [
            RejectedEvent(
                event=why.event,
                author=why.author and self._store.name_of(why.author),
                reason=why.reason,
            )
            for why in self._link.rejections()
        ]

    def activity(self, limit: int = 50) -> list[Activity]:
        """Newest first."""
        self._require_team()
        return recent_activity(self._store, limit)

    def health(self) -> list[Concern]:
        """Empty when all is well, or there is no team."""
        if not self._store.team_id:
            return []
        if self._role() == "removed":
            return [concern_from(_REMOVED)]
        return server_concerns(self._link.login(), self._store.team_id)

    def _role(self) -> Role | Literal["pending", "removed"]:
        device = self._store.roster().devices.get(self._store.identity.key)
        return "pending" if device is None or device.is_pending else device.role or "removed"

    def _name(self) -> str:
        return checked_name(self._store.own_name, "your")

    def _before_push(self) -> None:
        if self._store.identity.key not in self._store.roster().devices:
            self._members.sign(Requested(name=self._name()))
        if (projects := self.shared_projects()) and self._store.standing("team").role:
            feed = self._store.changes_since(self._ledger.state.shared_until)
            with self._store.transaction():
                self._sharing.send(self._sharing.of_projects(projects, feed.rows), no_progress)
                self._ledger.update(shared_until=feed.cursor)

    def _as_lead(self, act: Callable[[], None], progress: Progress) -> None:
        # A change of role voids what the lead has not seen, so it starts from the latest state.
        self.sync(progress)
        if self._role() != "lead":
            raise Refused("Only a lead may change the team's members or policy. Ask one to.")
        act()
        try:
            self._link.sync(progress, self._before_push, full=False)
        except (ServerOffline, ServerRefused) as error:
            unsent = "The change is made on this device, and the next sync sends it."
            raise type(error)(f"{error} {unsent}") from None

    def _require_team(self) -> None:
        if not self._store.team_id:
            raise Refused("You are in no team yet. Run `afterwit team create` or `team join`.")

    def _require_place(self) -> None:
        self._require_team()
        if self._role() == "removed":
            raise ServerRefused(_REMOVED)

    def _require_no_team(self) -> None:
        if status := self.status():
            raise Refused(
                f"This store belongs to {status.name} already. Run `afterwit team leave` first, "
                "or set AFTERWIT_HOME to another folder for the other team."
            )


def _holds_team(address: Address, team: str) -> bool:
    """Raises, before anything is saved, if the server cannot be used."""
    from afterwit.team.connection import connect
    from afterwit.team.server_log import ServerLog

    with connect(address) as connection:
        return ServerLog(connection, team).head() is not None


def _project(given: str) -> str:
    if name := project_meant(given):
        return name
    raise BadInput(
        "That folder is no git repository with a remote. Name the project as host/owner/name.",
        field="project",
    )
