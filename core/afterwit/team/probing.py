"""Tries a server or an invite before anything about it is saved."""

from contextlib import suppress

from afterwit.team.access import CODE_REFUSED
from afterwit.team.address import Address
from afterwit.team.connection import Connection, connect
from afterwit.team.doors import is_open
from afterwit.team.errors import LoginRefused, ServerRefused
from afterwit.team.invite import NEW_INVITE, VALID_DAYS, Invite
from afterwit.team.link import Link
from afterwit.team.logins import as_guest
from afterwit.team.server_log import LogDamaged, ServerLog


def fault_of(invite: Invite, link: Link) -> str:
    """Why nobody can ask with it. Raises if its server is no use."""
    login = as_guest(invite.server, invite.team) if invite.has_logins else invite.server
    try:
        with connect(login) as connection:
            if invite.expires is not None and link.now(connection) >= invite.expires:
                return f"This invite has expired: it lasts {VALID_DAYS} days. {NEW_INVITE}"
            if not invite.has_logins:
                return "" if _holds_team(connection, invite.team) else _no_team(invite)
            if is_open(connection, invite.team, invite.id or ""):
                return ""
    except LoginRefused:
        ended = f"The server at {invite.server} no longer takes this invite. {NEW_INVITE}"
        raise ServerRefused(_no_team(invite) if invite.has_logins else ended) from None
    return (
        f"This invite has expired, or ended when someone who held it was removed. "
        f"{NEW_INVITE} If the server was wiped, or the invite was made offline, it works "
        "again once they sync."
    )


def check_reader_code(invite: Invite) -> None:
    try:
        with connect(invite.server) as connection:
            if not _holds_team(connection, invite.team):
                raise ServerRefused(_no_team(invite))
    except LoginRefused:
        raise ServerRefused(CODE_REFUSED.format(invite.server)) from None


def check_server(address: Address, team: str) -> None:
    """Raises if the server cannot be used."""
    try:
        with connect(address) as connection:
            _holds_team(connection, team)
    except LoginRefused:
        if not address.password:  # a device that has a login there needs none in the URL
            with suppress(LoginRefused), connect(as_guest(address, team)):
                return
        raise


def _holds_team(connection: Connection, team: str) -> bool:
    try:
        return ServerLog(connection, team).head() is not None
    except LogDamaged:
        return True


def _no_team(invite: Invite) -> str:
    return (
        f"The server at {invite.server} does not hold that team. If it was wiped, ask a lead to "
        "sync, then join again."
    )
