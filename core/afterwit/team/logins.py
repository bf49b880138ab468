"""A server login for each device: what it may do, and how its password reaches the device.

A lead makes the password, gives the server its hash, and leaves it there sealed to the device's
key. The device fetches it as the team's guest, a login that can do little else.
"""

import secrets
from contextlib import suppress

import msgspec
from msgspec import Struct

from afterwit.model.events import text_hash
from afterwit.model.roster import Device, Roster
from afterwit.team.address import Address, graph_name
from afterwit.team.connection import Connection
from afterwit.team.doors import door_name

_GUEST = "+hget +llen +lrem +rpushx +time"
_READER = "+graph.ro_query +time"
_MEMBER = (
    "+graph.query +graph.ro_query +del +lrange +lpush +lrem +time +info "
    "+graph.slowlog +slowlog|reset +bgrewriteaof +bgsave"  # these four for purges
)
_USERS = "+acl|list +acl|setuser +acl|deluser +acl|save"
_LEAD = f"{_USERS} +config|get +client|kill +graph.list +hgetall +hset +hdel +get +set"
_ON_A_SENTINEL = "+sentinel|masters"
_LEAD_ON_A_SENTINEL = f"{_USERS} +sentinel|flushconfig +sentinel|replicas +sentinel|sentinels"


class Login(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the server keeps for a device, under its key. A removed one has only `since`."""

    since: str
    """The event that gave the device its role, or removed it."""
    is_lead: bool = False
    issuer: str = ""
    hash: str = ""
    sealed: bytes = b""


def logins_key(team: str) -> str:
    return f"{graph_name(team)}:logins"


def user_name(team: str, device: str) -> str:
    return f"{graph_name(team)}:{device}"


def reader_name(team: str, code_id: str) -> str:
    """Not among the names of `user_name`: a lead who has not updated deletes strangers there."""
    return f"{graph_name(team)}/reader:{code_id}"


def as_guest(server: Address, team: str) -> Address:
    """Whoever knows the team's id has this login. An invite's secret is the name of its door."""
    return server.as_user(user_name(team, "guest"), text_hash(f"guest of {team}"))


def login_of(connection: Connection, team: str, device: str) -> Login | None:
    return parse_login(connection.if_allowed("HGET", logins_key(team), device) or "")


def parse_login(text: str) -> Login | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=Login)
    return None


def login_for(device: Device, was: Login | None, roster: Roster, issuer: str) -> Login:
    """Keeps the password, unless someone who is no longer a lead has seen it."""
    if not device.role:
        return Login(since=device.last_change)
    if not (was and was.hash and (was.issuer == issuer or roster.role_of(was.issuer) == "lead")):
        was = _with_new_password(device.key, issuer)
    return msgspec.structs.replace(was, since=device.last_change, is_lead=device.role == "lead")


def users_for(
    server: Address, roster: Roster, logins: dict[str, Login], mode: str
) -> dict[str, set[str]]:
    """The ACL rules of each of the team's users. A Sentinel knows neither graphs nor keys."""
    team = roster.team
    graph, doors = graph_name(team), door_name(team, "*")
    if mode == "sentinel":
        guest = reader = member = _ON_A_SENTINEL
        lead = f"{member} {_LEAD_ON_A_SENTINEL}"
    else:
        guest = f"{_GUEST} %W~{doors} %R~{logins_key(team)}"
        # FalkorDB declares even GRAPH.RO_QUERY's key as written, so %R~ would refuse it.
        reader = f"{_READER} ~{graph} ~{graph}:log"
        member = f"{_MEMBER} ~{graph} ~{graph}:log ~{doors} ~telemetry{{{graph}*}}"
        lead = f"{member} {_LEAD} ~{logins_key(team)} ~{graph}:shared"
    visitor = as_guest(server, team)
    rules = {visitor.user: f"#{text_hash(visitor.password)} {guest}"} | {
        user_name(team, device): f"#{login.hash} {lead if login.is_lead else member}"
        for device, login in logins.items()
        if login.hash
    }
    rules |= {reader_name(team, code.id): f"#{code.hash} {reader}" for code, _ in roster.readers}
    return {user: {"on", *text.split()} for user, text in rules.items()}


def _with_new_password(device: str, issuer: str) -> Login:
    from nacl.exceptions import CryptoError
    from nacl.public import SealedBox
    from nacl.signing import VerifyKey

    password, sealed = secrets.token_hex(32), b""
    with suppress(CryptoError, ValueError):  # an admitted "key" that is none gets nothing to open
        key = VerifyKey(bytes.fromhex(device)).to_curve25519_public_key()
        sealed = SealedBox(key).encrypt(password.encode())
    return Login(since="", issuer=issuer, hash=text_hash(password), sealed=sealed)
