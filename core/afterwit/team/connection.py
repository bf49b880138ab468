"""A connection to FalkorDB, with every way it can fail turned into a clear message."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import redis
from falkordb import FalkorDB
from redis.backoff import NoBackoff
from redis.retry import Retry

from afterwit.model.errors import AfterwitError
from afterwit.team.address import Address
from afterwit.team.errors import ServerOffline, ServerRefused

GREETING_SECONDS = 4.0
# A write waits its turn behind the batches of every other member.
QUERY_SECONDS = 45.0
_REWRITE_SECONDS = 10.0
_WRITING_FILES = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
# The official image limits its queue to 25 queries, and a read to one second.
_OVERLOADED = ("Max pending queries exceeded", "Query timed out")
_SAFE = "Your work is safe on this machine."
_RECONNECT = (
    "Check the URL, which has the form redis://:PASSWORD@HOST:PORT. In a team whose server has "
    "changed, join with a new invite or run `afterwit team connect URL`."
)


class Connection:
    def __init__(self, database: FalkorDB) -> None:
        self._database = database

    def read(self, graph: str, query: str, **parameters: object) -> list[list[Any]]:
        """The rows of a query; none when the graph does not exist."""
        try:
            return list(self._database.select_graph(graph).ro_query(query, parameters).result_set)
        except redis.ResponseError as error:
            if "empty key" in str(error):
                return []
            raise

    def write(self, graph: str, query: str, **parameters: object) -> list[list[Any]]:
        return list(self._database.select_graph(graph).query(query, parameters).result_set)

    def ensure_index(self, graph: str, label: str, field: str) -> None:
        try:
            self.write(graph, f"CREATE INDEX FOR (n:{label}) ON (n.{field})")
        except redis.ResponseError as error:
            if "already indexed" not in str(error):
                raise

    def is_durable(self) -> bool | None:
        """Whether an acknowledged write survives a crash; None if the server will not say."""
        settings = self._if_allowed("CONFIG GET", "append*")
        if not settings:
            return None
        return bool(settings.get("appendonly") == "yes" and settings.get("appendfsync") == "always")

    def drop_traces(self, *graphs: str) -> bool:
        """Overwritten text lingers in the server's slow logs and files. False: ask again later."""
        for graph in graphs:
            self._if_allowed("GRAPH.SLOWLOG", graph, "RESET")
            self._if_allowed("DEL", f"telemetry{{{graph}}}")
        self._if_allowed("SLOWLOG", "RESET")
        settings = self._if_allowed("CONFIG GET", "*") or {}
        rewrites = ["BGREWRITEAOF"] if settings.get("appendonly") == "yes" else []
        rewrites += ["BGSAVE"] if settings.get("save") else []
        for command in rewrites:
            # One that is under way may have copied the text already.
            if not self._await_files():
                return False
            self._if_allowed(command)
        self._await_files()
        return True

    def _await_files(self) -> bool:
        deadline = time.monotonic() + _REWRITE_SECONDS
        while time.monotonic() < deadline:
            state = self._if_allowed("INFO", "persistence") or {}
            if not any(state.get(flag) for flag in _WRITING_FILES):
                return True
            time.sleep(0.05)
        return False

    def _if_allowed(self, *command: str) -> Any:
        """A hosted server may keep a command to its administrator."""
        with suppress(redis.ResponseError):
            return self._database.execute_command(*command)
        return None


@contextmanager
def connect(address: Address, patience: float = QUERY_SECONDS) -> Iterator[Connection]:
    try:
        _greet(address)
        with FalkorDB(**_options(address, patience)) as database:
            yield Connection(database)
    except redis.RedisError as error:
        raise _explain(error, address) from None


def _greet(address: Address) -> None:
    """Finds out quickly whether a FalkorDB is there, before any long wait is allowed."""
    try:
        with redis.Redis(**_options(address, GREETING_SECONDS), driver_info=None) as greeter:
            graphs = greeter.execute_command("GRAPH.LIST")
    except ValueError as error:
        raise redis.InvalidResponse from error
    if not isinstance(graphs, list):
        raise redis.InvalidResponse


def _options(address: Address, seconds: float) -> dict[str, Any]:
    return {
        "host": address.host,
        "port": address.port,
        "username": address.user or None,
        "password": address.password or None,
        "ssl": address.tls,
        "ssl_check_hostname": True,
        "ssl_ca_data": address.authority or None,
        "socket_connect_timeout": GREETING_SECONDS,
        "socket_timeout": seconds,
        "encoding_errors": "replace",
        "protocol": 2,
        "retry": Retry(NoBackoff(), 0),
    }


def _explain(error: redis.RedisError, address: Address) -> AfterwitError:
    server = f"The server at {address}"
    said = str(error).replace(address.password, "…") if address.password else str(error)
    match error:
        case redis.AuthenticationError() if not address.password:
            return ServerRefused(f"{server} needs a password. {_RECONNECT}")
        case redis.AuthenticationError() if "without any password" in said:
            return ServerRefused(
                f"{server} has no password. Check the port, or leave the password out."
            )
        case redis.AuthenticationError():
            return ServerRefused(f"{server} did not accept the password. {_RECONNECT}")
        case redis.BusyLoadingError():
            return ServerOffline(f"{server} is still loading its data. Try again in a moment.")
        case redis.TimeoutError() if "connecting" not in said:
            return ServerOffline(
                f"{server} took the connection but did not answer in time. {_SAFE}"
            )
        case redis.ConnectionError() | redis.TimeoutError():
            return _explain_no_connection(error.__context__, said, address)
        case redis.InvalidResponse():
            return ServerRefused(f"What answers at {address} is not FalkorDB. Check the port.")
        case redis.ResponseError() if any(sign in said for sign in _OVERLOADED):
            return ServerOffline(f"{server} is too busy ({said}). Try again in a moment. {_SAFE}")
        case redis.ResponseError() if "unknown command" in said:
            return ServerRefused(
                f"{server} is a plain Redis, without FalkorDB's graph module. "
                "Use a FalkorDB server; `afterwit server start` runs one."
            )
    return ServerRefused(f"{server} refused a request: {said[:200]}. Tell its administrator.")


def _explain_no_connection(
    cause: BaseException | None, said: str, address: Address
) -> AfterwitError:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ServerRefused(
            f"The TLS certificate of {address} is not trusted: {cause.verify_message}. If your "
            "team issued it, give the issuer's certificate with --ca FILE."
        )
    if isinstance(cause, ssl.SSLError) and cause.reason == "WRONG_VERSION_NUMBER":
        return ServerRefused(
            f"The server at {address} does not use TLS. Start its URL with redis://."
        )
    if isinstance(cause, ConnectionResetError) or "closed by server" in said:
        hint = "" if address.tls else " If it uses TLS, start its URL with rediss://."
        return ServerOffline(f"The server at {address} closed the connection.{hint} {_SAFE}")
    if isinstance(cause, TimeoutError) and "handshake" in str(cause):
        hint = "If it does not use TLS, start its URL with redis://."
        return ServerOffline(f"The server at {address} did not answer in TLS. {hint} {_SAFE}")
    reason = cause.strerror if isinstance(cause, OSError) and cause.strerror else "no answer"
    return ServerOffline(
        f"Cannot reach the server at {address} ({reason}). "
        f"Check that it is running and that you are on its network. {_SAFE}"
    )
