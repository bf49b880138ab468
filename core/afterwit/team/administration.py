"""What a lead's sync does to the server's users, so that they match the team's members."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import msgspec
import redis

from afterwit.model.events import text_hash
from afterwit.model.membership import Removed
from afterwit.store.store import Store
from afterwit.team.access import Access, SharedPassword
from afterwit.team.address import Address, graph_name
from afterwit.team.connection import Command, Connection, as_dict, connect_directly
from afterwit.team.errors import LoginRefused, ServerOffline, ServerRefused
from afterwit.team.logins import (
    Login,
    login_for,
    logins_key,
    parse_login,
    reader_name,
    user_name,
    users_for,
)

type Users = dict[str, set[str]]

# ACL LIST adds these to the rules that it was given.
_IMPLIED = {"sanitize-payload", "resetchannels", "-@all"}
_STILL_SHARED = (
    "They know the password that all devices once shared, and can read and write with it until "
    "you change it. It was left because {}. Members no longer need it."
)


class Administration:
    def __init__(self, store: Store, access: Access, connection: Connection) -> None:
        self._store = store
        self._access = access
        self._connection = connection
        self._team = store.team_id
        self.notices: list[str] = []
        """What someone who was removed can still do, and whatever else their lead must know."""

    def run(self, *, overrule: bool, is_removal: bool) -> bool:
        """False if the server withholds ACL commands.

        Without `overrule`, what another lead did because of an event that has not arrived here
        is left alone.
        """
        connection = self._connection
        if connection.mode == "cluster" or (users := _users_of(connection)) is None:
            return False
        try:
            if (guest := user_name(self._team, "guest")) not in users:
                connection.run("ACL", "SETUSER", guest)  # finds out, before anything is written
            logins = self._issue(overrule)
            for peer in self._peers():
                self._install_on(peer, logins, save=overrule)
            ending = self._end_shared_password(users, may_replace=is_removal)
            self._install(connection, users, logins, ending, save=overrule)
        except redis.ResponseError as error:
            if type(error) not in (redis.ResponseError, redis.exceptions.NoPermissionError):
                raise  # a passing state, such as a failover or a lack of memory
            return False
        self._access.learn(logins.get(self._store.identity.key))
        if {"on", "nopass", "~*"} <= users.get("default", set()):
            self.notices.append(
                "The server needs no password, so they can read and write as anyone can. "
                "Give it one; members need not learn it."
            )
        return True

    def _issue(self, overrule: bool) -> dict[str, Login]:
        key, roster = logins_key(self._team), self._store.roster()
        held = {d: parse_login(text) for d, text in self._connection.run("HGETALL", key).items()}
        known = self._store.log.known([login.since for login in held.values() if login])
        logins = {
            device: login
            for device, login in held.items()
            if login and not overrule and login.since not in known
        }
        for device in roster.devices.values():
            if device.terms and device.key not in logins:
                was = held.get(device.key)
                logins[device.key] = login_for(device, was, roster, self._store.identity.key)
        for name in held.keys() - logins.keys():
            self._connection.run("HDEL", key, name)
        for name, login in logins.items():
            if login != held.get(name):
                self._connection.run("HSET", key, name, msgspec.json.encode(login).decode())
        return logins

    def _install(
        self,
        node: Connection,
        users: Users,
        logins: dict[str, Login],
        also: Sequence[Command] = (),
        *,
        save: bool,
    ) -> None:
        wanted = users_for(node.address, self._store.roster(), logins, node.mode)
        # Not CONFIG REWRITE: a server that gets its module as an argument would then load it twice.
        saving = ("SENTINEL", "FLUSHCONFIG") if node.mode == "sentinel" else ("ACL", "SAVE")
        prefixes = user_name(self._team, ""), reader_name(self._team, "")
        ours = {name for name in users if name.startswith(prefixes)}
        changes: list[Command] = []
        last: list[Command] = []
        for name in sorted(ours | wanted.keys()):
            rules = wanted.get(name, set())
            if rules == users.get(name):
                continue
            if name == node.address.user:
                # A lead who steps down still has to save that.
                kept = [] if "+acl|setuser" in rules else [f"+{'|'.join(saving)}"]
                last.append(("ACL", "SETUSER", name, "reset", *rules, *kept))
            elif rules:
                changes.append(("ACL", "SETUSER", name, "reset", *rules))
            else:
                changes.append(("ACL", "DELUSER", name))
        for command in (changes := [*changes, *also, *last]):
            node.run(*command)
        if (changes or save) and not node.if_allowed(*saving):
            self.notices.append(
                f"The server at {node.address} cannot save its logins, so a restart undoes this "
                "until a lead syncs. Start it with an `aclfile`, as `afterwit server start` does."
            )

    def _peers(self) -> list[Address]:
        """Redis does not replicate users, and any replica may be the master next."""
        if not (sentinel := self._connection.sentinel):
            return []
        master = self._connection.address
        with connect_directly(sentinel) as watcher:
            names = [
                found["name"]
                for found in map(as_dict, watcher.run("SENTINEL", "MASTERS"))
                if (found["ip"], int(found["port"])) == (master.host, master.port)
            ]
            if not names:
                raise ServerOffline("The server failed over during the sync. Try again shortly.")
            kinds = ("REPLICAS", "SENTINELS") if sentinel.password else ("REPLICAS",)
            found = [as_dict(one) for k in kinds for one in watcher.run("SENTINEL", k, names[0])]
        peers = [sentinel] if sentinel.password else []
        for one in found:
            peer = master.at(one["ip"], int(one["port"]))
            if "s_down" in one["flags"]:
                self._note_missed(peer)
            else:
                peers.append(peer)
        return peers

    def _install_on(self, peer: Address, logins: dict[str, Login], *, save: bool) -> None:
        given = self._access.given
        with suppress(ServerOffline, ServerRefused), ExitStack() as stack:
            try:
                node = stack.enter_context(connect_directly(peer))
            except LoginRefused:  # it is new, and does not have this device's login yet
                node = stack.enter_context(connect_directly(given.at(peer.host, peer.port)))
            if (users := _users_of(node)) is not None:
                return self._install(node, users, logins, save=save)
        return self._note_missed(peer)

    def _note_missed(self, peer: Address) -> None:
        self.notices.append(
            f"The logins at {peer} could not be changed, so theirs works there until a lead's "
            "sync reaches it."
        )

    def _end_shared_password(self, users: Users, *, may_replace: bool) -> list[Command]:
        """Not before a removal, so that members on the first release go on syncing until then."""
        key = f"{graph_name(self._team)}:shared"
        text = self._connection.run("GET", key)
        noted = msgspec.json.decode(text, type=SharedPassword) if text else None
        mine = self._access.shared
        shared = mine if mine and not (noted and noted.hash == mine.hash) else noted
        passwords = {r for r in users.get(shared.user, ()) if r[0] == "#"} if shared else set()
        if not shared or f"#{shared.hash}" not in passwords:
            return []
        if shared != noted:  # for a lead who joins later, and never knew it
            self._connection.run("SET", key, msgspec.json.encode(shared).decode())
        acts = (step.act for step in self._store.roster().steps)
        if not any(isinstance(act, Removed) and act.ends_shared_password for act in acts):
            return []
        is_the_only_one = len(passwords) == 1
        if reason := self._who_else_may_need_it(users, is_the_only_one):
            self.notices.append(_STILL_SHARED.format(reason))
            return []
        if is_the_only_one and not shared.successor:
            if not may_replace:  # nobody would see the new one
                return []
            password = secrets.token_hex(24)
            shared = msgspec.structs.replace(shared, successor=text_hash(password))
            self._connection.run("SET", key, msgspec.json.encode(shared).decode())
            self.notices.append(
                f"They knew the server's password, so it is now {password}. Keep it for "
                "administration; members do not need it."
            )
        rules = [f"!{shared.hash}", *[f"#{shared.successor}"] * is_the_only_one]
        return [("ACL", "SETUSER", shared.user, *rules), ("CLIENT", "KILL", "USER", shared.user)]

    def _who_else_may_need_it(self, users: Users, is_the_only_one: bool) -> str:
        if (self._connection.if_allowed("INFO", "replication") or {}).get("connected_slaves"):
            return "the server's replicas may use it"
        for graph in self._connection.if_allowed("GRAPH.LIST") or ():
            match graph.split(":"):
                case ["afterwit", team, *_]:
                    if team != self._team and user_name(team, "guest") not in users:
                        return "another team on this server has no logins yet"
                case _ if is_the_only_one:
                    return "the server holds other programs' graphs"
        return ""


def keeps_logins(connection: Connection) -> bool | None:
    """Whether users survive a restart; None if the server will not say."""
    settings = connection.if_allowed("CONFIG GET", "aclfile")
    return bool(settings["aclfile"]) if settings else None


def _users_of(node: Connection) -> Users | None:
    lines = node.if_allowed("ACL", "LIST")
    return lines and {name: set(rules) - _IMPLIED for _, name, *rules in map(str.split, lines)}
