"""A versioned SQLite file that several threads and processes share."""

import os
import random
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import apsw

from afterwit.model.errors import AfterwitError, Failed, StoreDamaged

_LOCK_WAIT_SECONDS = 120
_POLL_SECONDS = 0.002
# A window has a dozen connections, so only the one that is writing gets a large cache.
_READING_CACHE_KIB = 4_000
_WRITING_CACHE_KIB = 32_000
# Bulk writes touch the same index pages in each batch, and a longer WAL copies them less often.
_WAL_PAGES = 8_000

type Row = tuple[Any, ...]


class Database:
    """Each thread gets its own connection.

    `migrations[n]` takes the file from format n to n + 1, so the first is the schema.
    """

    def __init__(
        self,
        path: Path,
        migrations: Sequence[str],
        *,
        durable: bool = True,
        lock_wait: float = _LOCK_WAIT_SECONDS,
        on_connect: Callable[[apsw.Connection], None] | None = None,
        read_only: bool = False,
    ) -> None:
        self.path = path
        self.is_read_only = read_only or any(
            place.exists() and not os.access(place, os.W_OK) for place in (path, path.parent)
        )
        self._migrations = migrations
        self._durable = durable
        self._lock_wait = lock_wait
        self._on_connect = on_connect
        # By thread id: Qt's worker threads lose their `threading.local` between tasks.
        self._connections: dict[int, apsw.Connection] = {}

    @property
    def connection(self) -> apsw.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            with self.explaining():
                self._connections[thread] = self._connect()
        return self._connections[thread]

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except apsw.Error as error:
            raise explained(error, self.path) from error

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.query(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, joins: bool = False) -> Iterator[apsw.Connection]:
        """Holds the write lock from the start, so what is read inside stays true.

        Inside another it is a savepoint, which copies each page that it changes. One that `joins`
        spares that, and its error must end the outer one.
        """
        if self.is_read_only:
            raise Failed(
                "The store's folder is read-only, so nothing was changed. Make it writable."
            )
        connection = self.connection
        is_joined = joins and connection.in_transaction
        own = nullcontext() if is_joined else _transaction(connection, "BEGIN IMMEDIATE")
        with self.explaining(), _roomy(connection), own:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[apsw.Connection]:
        """Several reads of one state. It blocks no writer, and nothing inside may write."""
        with self.explaining(), _transaction(self.connection, "BEGIN") as connection:
            yield connection

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except apsw.Error as error:
            raise explained(error, self.path) from error

    def scrub(self) -> None:
        """Rewrites the file and empties the WAL, so that deleted text is in neither."""
        with self.explaining():
            connection = self.connection
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            if shutil.disk_usage(self.path).free < self.path.stat().st_size:
                raise apsw.FullError  # trying would fill the disk for every other program too
            try:
                connection.execute("VACUUM")
            finally:
                connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def close(self) -> None:
        """A later call connects again."""
        while self._connections:
            self._connections.popitem()[1].close(force=True)

    def _connect(self) -> apsw.Connection:
        if self.is_read_only:
            return self._connect_to_read()
        if not self.path.exists():
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                _create_private(self.path)
            except OSError as error:
                raise Failed(f"Cannot create {self.path}: {error.strerror}.") from error
        connection = apsw.Connection(str(self.path))
        try:
            connection.set_busy_handler(_wait_for_lock(self._lock_wait))
            self._enable_wal(connection)
            connection.pragma("synchronous", "FULL" if self._durable else "NORMAL")
            connection.pragma("secure_delete", "ON")
            connection.pragma("cache_size", -_READING_CACHE_KIB)
            connection.pragma("wal_autocheckpoint", _WAL_PAGES)
            connection.pragma("journal_size_limit", 32_000_000)
            if self._on_connect:
                self._on_connect(connection)
            self._migrate(connection)
        except BaseException:
            connection.close(force=True)
            raise
        return connection

    def _connect_to_read(self) -> apsw.Connection:
        """A file that is not there reads as an empty one."""
        if self.path.exists():
            wal = self.path.with_name(f"{self.path.name}-wal")
            # Without a WAL to read, SQLite would have to create one to take its locks.
            mode = "mode=ro" if wal.exists() and wal.stat().st_size else "immutable=1"
            flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READONLY
            connection = apsw.Connection(f"{self.path.absolute().as_uri()}?{mode}", flags=flags)
        else:
            connection = apsw.Connection(":memory:")
        connection.set_busy_handler(_wait_for_lock(self._lock_wait))
        if self._on_connect:
            self._on_connect(connection)
        if not 0 < connection.pragma("user_version") <= len(self._migrations):
            self._migrate(connection)
        connection.pragma("query_only", "ON")
        return connection

    def _enable_wal(self, connection: apsw.Connection) -> None:
        # While processes race to create a file, SQLite answers "busy" without asking the handler.
        deadline = time.monotonic() + self._lock_wait
        while True:
            try:
                connection.pragma("journal_mode", "WAL")
                return
            except apsw.BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_SECONDS)

    def _migrate(self, connection: apsw.Connection) -> None:
        current = len(self._migrations)
        if connection.pragma("user_version") == current:
            return
        with _transaction(connection, "BEGIN IMMEDIATE"):
            found = connection.pragma("user_version")
            if found > current:
                raise Failed(
                    f"{self.path} has format {found}, and this Afterwit reads up to {current}. "
                    "Upgrade Afterwit to open it."
                )
            for migration in self._migrations[found:]:
                connection.execute(migration).fetchall()
            connection.pragma("user_version", current)


def explained(error: apsw.Error, path: Path | str = "The store") -> AfterwitError:
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return StoreDamaged(
            f"{path} is damaged ({error}). Restore a backup: `afterwit backup list` names them, "
            "and `afterwit backup restore DIR --replace` brings one back."
        )
    if isinstance(error, apsw.FullError):
        return Failed(f"The disk is full. {path} keeps all that was saved; free space and retry.")
    if isinstance(error, apsw.BusyError):
        return Failed(f"{path} stayed busy with another process. Retry when that has finished.")
    if isinstance(error, apsw.IOError | apsw.CantOpenError | apsw.ReadOnlyError):
        return Failed(f"{path} cannot be used ({error}). Check the free space and permissions.")
    return Failed(f"{path} reported an error ({error}). Run `afterwit doctor`.")


_creation = threading.Lock()


def _create_private(path: Path) -> None:
    # Closing any handle drops all of this process's locks on the file, so only one thread opens it.
    with _creation:
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def _wait_for_lock(seconds: float) -> Callable[[int], bool]:
    # SQLite's own handler backs off to 100 ms, so misses the gaps between an import's batches.
    def wait(tries: int) -> bool:
        time.sleep(_POLL_SECONDS * random.uniform(0.5, 1.5))
        return tries * _POLL_SECONDS < seconds

    return wait


@contextmanager
def _roomy(connection: apsw.Connection) -> Iterator[None]:
    if connection.in_transaction:
        yield
        return
    connection.pragma("cache_size", -_WRITING_CACHE_KIB)
    try:
        yield
    finally:
        connection.pragma("cache_size", -_READING_CACHE_KIB)


@contextmanager
def _transaction(connection: apsw.Connection, begin: str) -> Iterator[apsw.Connection]:
    nested = connection.in_transaction
    connection.execute("SAVEPOINT nested" if nested else begin)
    try:
        yield connection
        connection.execute("RELEASE nested" if nested else "COMMIT")
    except BaseException:
        if connection.in_transaction:  # a full disk has rolled back already
            connection.execute("ROLLBACK TO nested; RELEASE nested" if nested else "ROLLBACK")
        raise
