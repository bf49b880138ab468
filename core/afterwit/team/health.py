"""What `doctor` says about the team's server. It ends within seconds, whatever the server does."""

from typing import NamedTuple

from afterwit.model.errors import AfterwitError
from afterwit.team.address import Address


class Concern(NamedTuple):
    problem: str
    fix: str


def concern_from(message: str) -> Concern:
    problem, _, fix = message.partition(". ")
    return Concern(f"{problem}.", fix)


def server_concerns(address: Address, team: str) -> list[Concern]:
    from afterwit.team.connection import GREETING_SECONDS, connect
    from afterwit.team.server_log import ServerLog

    try:
        with connect(address, patience=GREETING_SECONDS) as connection:
            head, is_durable = ServerLog(connection, team).head(), connection.is_durable()
    except AfterwitError as error:
        return [concern_from(str(error))]
    checks = {
        Concern(
            "The server does not hold this team's events.", "`afterwit sync` sends them again."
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
        ): not address.password,
    }
    return [concern for concern, applies in checks.items() if applies]
