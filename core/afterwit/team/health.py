"""What `doctor` says about the team's server. It ends within seconds, whatever the server does."""

from typing import NamedTuple

from afterwit.model.errors import AfterwitError
from afterwit.team.link import REMOVED, Link


class Concern(NamedTuple):
    problem: str
    fix: str


def concern_from(message: str) -> Concern:
    problem, _, fix = message.partition(". ")
    return Concern(f"{problem}.", fix)


def server_concerns(link: Link, team: str) -> list[Concern]:
    from afterwit.team.access import NO_LOGIN
    from afterwit.team.administration import keeps_logins
    from afterwit.team.connection import GREETING_SECONDS
    from afterwit.team.server_log import LogDamaged, ServerLog

    access = link.access()
    address = access.given
    who_syncs = "A member's `afterwit sync`" if link.place() == "reader" else "`afterwit sync`"
    try:
        with access.enter(patience=GREETING_SECONDS) as (connection, by, removal):
            if removal or by == "guest login":
                lacks = REMOVED if removal else NO_LOGIN.format(address)
                return [] if link.place() == "pending" else [concern_from(lacks)]
            head, is_durable = ServerLog(connection, team).head(), connection.is_durable()
            loses_logins = by == "own login" and keeps_logins(connection) is False
    except LogDamaged:
        return [Concern("The team's log on the server was altered.", f"{who_syncs} mends it.")]
    except AfterwitError as error:
        return [concern_from(str(error))]
    checks = {
        Concern(
            "The server does not hold this team's events.", f"{who_syncs} sends them again."
        ): head is None,
        Concern(
            "The server can lose its latest writes in a crash.",
            "Start it with `--appendonly yes --appendfsync always`.",
        ): is_durable is False,
        Concern(
            "The password and the lessons cross the network unencrypted.",
            "Give the server TLS, then run `afterwit team connect rediss://…`.",
        ): not (address.tls or address.is_loopback),
        Concern(
            "The server has no password, so whoever reaches it can read the team's lessons.",
            "Start it with `--requirepass`, then run `afterwit team connect URL`.",
        ): by == "given password" and not address.password,
        Concern(
            "This device has no login of its own, so a removed member keeps the team's password.",
            "A lead's sync makes the logins, if the server lets their user run ACL commands.",
        ): by == "given password" and bool(address.password),
        Concern(
            "A restart of the server would lose the devices' logins, until a lead syncs.",
            "Start it with an `aclfile`, as `afterwit server start` does.",
        ): loses_logins,
    }
    return [concern for concern, applies in checks.items() if applies]
