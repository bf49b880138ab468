"""`Memory.team`. Reading and sharing never touch the network."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, structs

from afterwit.model.authority import Role
from afterwit.model.errors import BadInput, Refused
from afterwit.model.membership import Founded, Invited, Policy, PolicySet, Requested, team_id
from afterwit.model.progress import Progress, no_progress
from afterwit.store.leftovers import purge_leftovers
from afterwit.store.projects import project_meant
from afterwit.store.store import Store
from afterwit.team.activity import Activity, recent_activity
from afterwit.team.address import graph_name, parse_address
from afterwit.team.errors import ServerOffline, ServerRefused
from afterwit.team.health import Concern, concern_from, server_concerns
from afterwit.team.invite import NEW_INVITE, VALID_DAYS, Invite, parse_invite
from afterwit.team.ledger import Ledger
from afterwit.team.link import MAY_NOT_ADMINISTER, REMOVED, Link, Place, Purpose, SyncReport
from afterwit.team.members import SHORT_ID, Member, Members, checked_name
from afterwit.team.readers import ReaderCode, Readers
from afterwit.team.sharing import Outgoing, Sharing

if TYPE_CHECKING:
    from afterwit.team.connection import Connection

_PROJECTS = "shared projects"
_WAS_LEAD = (
    "A lead can administer the server. If they were given its own password, or cannot be trusted, "
    "change that password and look for users that they added. No member has to act."
)
_NO_READERS = (
    "The server does not let this device manage logins, so it could not refuse a reader's writes. "
    "Allow it the ACL commands, or use `afterwit server start`."
)
_CODE_STILL_WORKS = (
    "The server did not let this device change its logins, so the code works until another lead "
    "syncs, or the administrator deletes its user."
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
    role: Place
    state: Literal["synced", "pending", "offline", "refused"]
    """As of the last sync; `message` says why it is offline or refused."""
    message: str
    unsent: int
    synced_at: float
    policy: Policy
    has_logins: bool = False
    """Each device has its own login. If not, invites hold the server's password."""

    @property
    def is_local(self) -> bool:
        """The server's address works on this machine only."""
        return parse_address(self.server).is_loopback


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
        self._readers = Readers(store)
        self._sharing = Sharing(store)

    def close(self) -> None:
        self._link.close()

    def status(self) -> TeamStatus | None:
        """None for someone who works alone."""
        with self._store.database.snapshot():
            if not (team := self._store.team_id):
                return None
            roster, state, role = self._store.roster(), self._ledger.state, self._role()
            unsent = 0 if role == "reader" else len(self._ledger.unsent_ids())
            trouble = "refused" if role == "removed" else state.trouble
            return TeamStatus(
                id=team,
                name=roster.name or state.team_name or "The team",
                server=str(self._link.server),
                graph=graph_name(team),
                device=self._store.identity.key[:SHORT_ID],
                role=role,
                state=trouble or ("pending" if unsent or not state.synced_at else "synced"),
                message=REMOVED if role == "removed" else state.message,
                unsent=unsent,
                synced_at=state.synced_at,
                policy=roster.policy,
                has_logins=state.has_logins,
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
        from afterwit.team.probing import check_server

        self._require_no_team()
        nonce = secrets.token_hex(16)
        founded = Founded(
            team_name=checked_name(name, "the team's"), name=self._name(), nonce=nonce
        )
        team, address = team_id(self._store.identity.key, nonce), parse_address(server, certificate)
        check_server(address, team)
        with self._store.transaction():
            self._require_no_team()
            self._link.attach(team, address)
            self._members.sign(founded)
        self.sync(progress)

    def invite(self) -> str:
        """A code that lets people ask to join for seven days, and reads nothing.

        Where devices have no logins of their own, it holds the server's password.
        """
        self._require_writer("invite others")
        made: list[Invited] = []

        def make(connection: Connection | None) -> None:
            if not made and self._role() not in ("pending", "removed"):
                expires = int(self._link.now(connection)) + VALID_DAYS * 86_400
                made.append(Invited(id=secrets.token_hex(16), expires=expires))
                self._members.sign(made[0])

        try:
            self._sync(no_progress, also=make)
        except ServerOffline:
            # Whether the password has to go in is not guessed.
            if not self._ledger.state.has_logins:
                raise
            make(None)
        if not made:
            raise Refused("You can invite others once a lead has admitted you.")
        access, has_logins = self._link.access(), self._ledger.state.has_logins
        if not has_logins:
            access.note_shared()
        return Invite(
            team=self._store.team_id,
            server=access.given.as_user() if has_logins else access.given,
            id=made[0].id,
            expires=made[0].expires,
            team_name=self._store.roster().name,
            has_logins=has_logins,
        ).code()

    def invite_reader(self, label: str = "", *, progress: Progress = no_progress) -> str:
        """A code that reads the team's records at once, and changes nothing, until it is revoked.

        It is returned once and kept nowhere.
        """
        from afterwit.team.logins import reader_name
        from afterwit.team.probing import check_reader_code

        def add() -> tuple[str, str]:
            if not self._ledger.state.has_logins:
                raise Refused(_NO_READERS)
            return self._readers.add(label)

        (code_id, password), _ = self._as_lead(add, progress)
        team = self._store.team_id
        server = self._link.server.as_user(reader_name(team, code_id), password)
        invite = Invite(team=team, server=server, id=code_id, has_logins=True, is_reader=True)
        try:
            check_reader_code(invite)
        except ServerRefused:
            self._readers.revoke(code_id)
            raise Refused(_NO_READERS) from None
        return invite.code()

    def readers(self) -> list[ReaderCode]:
        """The reader codes that work."""
        self._require_team()
        return self._readers.all()

    def revoke_reader(self, code: str, *, progress: Progress = no_progress) -> list[str]:
        """By id, label or the code itself. Returns what is still open to its holders."""
        _, notices = self._as_lead(lambda: self._readers.revoke(code), progress)
        return [_CODE_STILL_WORKS if one == MAY_NOT_ADMINISTER else one for one in notices]

    def join(self, code: str, *, progress: Progress = no_progress) -> None:
        """Asks to join or, with a reader code, reads at once.

        For a member, a new invite brings the server's new address.
        """
        from afterwit.team.probing import fault_of

        invite = parse_invite(code)
        if invite.team != self._store.team_id:
            self._require_no_team()
        if invite.is_reader:
            self._join_as_reader(invite, progress)
            return
        name, is_outside = self._name(), not self._store.team_id or self._role() == "reader"
        if (fault := fault_of(invite, self._link)) and is_outside:
            raise ServerRefused(fault)
        self._link.attach(invite.team, invite.server)
        if not invite.has_logins:
            self._link.access().note_shared()
        if not fault:
            self._ledger.update(invite=invite.id or "", team_name=invite.team_name or "")

        def ask_again(_: Connection) -> None:
            roster, removal = self._store.roster(), self._ledger.state.removal
            device, role = roster.devices.get(self._store.identity.key), self._role()
            if device is None or role not in ("pending", "removed"):
                return
            if role == "pending" and (not invite.id or invite.id in device.invites):
                return
            if invite.id in roster.ended_invites or (removal and not invite.has_logins):
                raise ServerRefused(f"This invite ended with a removal. {NEW_INVITE}")
            if fault:
                raise ServerRefused(fault)
            after = removal or device.last_change
            self._members.sign(Requested(name=name, invite=invite.id or "", after=after))

        self._link.sync(progress, lambda c: self._before_push(c, ask_again))

    def connect(
        self, server: str, *, certificate: Path | None = None, progress: Progress = no_progress
    ) -> SyncReport:
        """Uses another address or password. An empty server is filled from this store."""
        from afterwit.team.probing import check_server

        self._require_writer("change the server; a new reader code brings its address")
        team, known = self._store.team_id, self._link.server
        address = parse_address(server, certificate)
        if address.tls and address.host == known.host and not (certificate or address.fingerprint):
            address = structs.replace(
                address, authority=known.authority, fingerprint=known.fingerprint
            )
        check_server(address, team)
        self._link.attach(team, address)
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
    ) -> list[str]:
        """Ends their login and their invites. Returns what is still open to them, if anything.

        What has reached the server stays. Nothing else that they sign will count.
        """
        (codes, removed), notices = self._as_lead(
            lambda: (self._readers.all(), self._members.remove(member, only_device=only_device)),
            progress,
            "removal",
        )
        notices += [_WAS_LEAD] * (removed.has_led and self._ledger.state.has_logins)
        left = self._readers.all()
        if ended := ", ".join(code.label for code in codes if code not in left):
            notices.append(f"The reader codes that they made have ended: {ended}. Make new ones.")
        if left and removed.terms:
            labels = ", ".join(code.label for code in left)
            notices.append(
                f"These reader codes still work, so revoke any that they know: {labels}."
            )
        return notices

    def set_policy(
        self,
        *,
        second_approval: bool | None = None,
        gemini: bool | None = None,
        approved_only: bool | None = None,
        progress: Progress = no_progress,
    ) -> None:
        change = PolicySet(
            second_approval=second_approval, gemini=gemini, approved_only=approved_only, accepted={}
        )
        if change != PolicySet(accepted={}):
            self._as_lead(lambda: self._members.set_policy(change), progress)

    def preview(self, ids: Collection[str] | None = None, *, project: str = "") -> list[Outgoing]:
        """Exactly what would leave the machine: of these records, of a project, or of all."""
        self._require_writer("share; its own records stay private")
        with self._store.database.snapshot():
            if project:
                return self._sharing.of_projects([_project(project)])
            return self._sharing.everything() if ids is None else self._sharing.chosen(ids)

    def share(self, preview: Sequence[Outgoing], progress: Progress = no_progress) -> None:
        """Makes previewed records the team's. The next sync sends them."""
        self._require_place()
        self._require_writer("share; its own records stay private")
        self._sharing.send(preview, progress)

    def shared_projects(self) -> list[str]:
        """Those whose lessons and failures every sync shares, with their evidence."""
        return list(self._store.settings.get(_PROJECTS, {}).get(self._store.team_id, []))

    def share_project(self, project: str, shared: bool = True) -> None:
        self._require_writer("share; its own records stay private")
        name, projects = _project(project), set(self.shared_projects())
        if not shared and name not in projects:
            raise BadInput(f"{name} is not shared by default, so there is nothing to stop.")
        projects = projects | {name} if shared else projects - {name}
        self._store.settings.set(_PROJECTS, {self._store.team_id: sorted(projects)})
        self._ledger.update(shared_until="")

    def sync(self, progress: Progress = no_progress, *, full: bool = False) -> SyncReport:
        """`full` writes the server's log and typed graph anew, whatever was done to them."""
        if full:
            self._require_writer("write the server's copy anew")
        return self._sync(progress, "full" if full else "routine")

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
            return [concern_from(REMOVED)]
        return server_concerns(self._link, self._store.team_id)

    def _role(self) -> Place:
        return self._link.place()

    def _name(self) -> str:
        return checked_name(self._store.own_name, "your")

    def _join_as_reader(self, invite: Invite, progress: Progress) -> None:
        from afterwit.team.probing import check_reader_code

        if self._store.team_id and self._role() != "reader":
            raise Refused(
                "That is a reader code, and this store has joined the team already. To only read, "
                "run `afterwit team leave` first, or set AFTERWIT_HOME to another folder."
            )
        check_reader_code(invite)
        self._link.attach(invite.team, invite.server, as_reader=True)
        self.sync(progress)

    def _sync(
        self,
        progress: Progress,
        purpose: Purpose = "routine",
        also: Callable[[Connection], None] | None = None,
    ) -> SyncReport:
        if not self._ledger.state.removal:  # the server's word is checked again each time
            self._require_place()
        report, _ = self._link.sync(progress, lambda c: self._before_push(c, also), purpose)
        self._require_place()  # it may have brought the news of this device's removal
        return report

    def _before_push(
        self, connection: Connection, also: Callable[[Connection], None] | None = None
    ) -> None:
        if self._store.identity.key not in self._store.roster().devices:
            state = self._ledger.state
            self._members.sign(
                Requested(name=self._name(), invite=state.invite, after=state.removal)
            )
        if also:
            also(connection)
        purge_leftovers(self._store)
        if (projects := self.shared_projects()) and self._store.standing("team").role:
            feed = self._store.changes_since(self._ledger.state.shared_until)
            with self._store.transaction():
                self._sharing.send(self._sharing.of_projects(projects, feed.rows), no_progress)
                self._ledger.update(shared_until=feed.cursor)

    def _as_lead[T](
        self, act: Callable[[], T], progress: Progress, purpose: Purpose = "membership"
    ) -> tuple[T, list[str]]:
        # A change of role voids what the lead has not seen, so it starts from the latest state.
        self.sync(progress)
        if self._role() != "lead":
            raise Refused(
                "Only a lead may change the team's members, policy or reader codes. Ask one to."
            )
        done = act()
        try:
            return done, self._link.sync(progress, self._before_push, purpose)[1]
        except (ServerOffline, ServerRefused) as error:
            unsent = "The change is made on this device, and the next sync sends it."
            raise type(error)(f"{error} {unsent}") from None

    def _require_team(self) -> None:
        if not self._store.team_id:
            raise Refused("You are in no team yet. Run `afterwit team create` or `team join`.")

    def _require_writer(self, act: str) -> None:
        self._require_team()
        if self._role() == "reader":
            raise Refused(
                f"This store joined with a reader code, so it cannot {act}. To contribute, ask a "
                "member for an invite and run `afterwit team join CODE`."
            )

    def _require_place(self) -> None:
        self._require_team()
        if self._role() == "removed":
            raise ServerRefused(REMOVED)

    def _require_no_team(self) -> None:
        if status := self.status():
            raise Refused(
                f"This store belongs to {status.name} already. Run `afterwit team leave` first, "
                "or set AFTERWIT_HOME to another folder for the other team."
            )


def _project(given: str) -> str:
    if name := project_meant(given):
        return name
    raise BadInput(
        "That folder is no git repository with a remote. Name the project as host/owner/name.",
        field="project",
    )
