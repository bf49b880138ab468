"""Takes purged text out of the files, after its rows are gone from the log."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress

from afterwit.model.errors import Failed
from afterwit.store.database import Database
from afterwit.store.home import Home
from afterwit.store.log import EACH, listed

type Step = Callable[[list[str]], object]
"""Gets the ids of the erased records."""

# An error's message may quote a record.
_LOGS = ("last-error.log", "hook-fault.log", "desktop.log*")


def scrub(home: Home, database: Database, steps: Sequence[Step], *, wait: bool) -> str:
    """What kept it from finishing, if anything. One step that fails stops no other."""
    if database.connection.in_transaction or not database.value("SELECT 1 FROM unscrubbed"):
        return ""
    if database.is_read_only:
        return f"{home.path} is read-only."
    from filelock import FileLock, Timeout

    try:
        with FileLock(home.path / ".purge.lock", timeout=-1 if wait else 0, mode=0o600):
            return _scrub(home, database, steps)
    except Timeout:
        return "Another process is still erasing it."
    except OSError as error:
        return f"Cannot write in {home.path}: {error.strerror}."


def _scrub(home: Home, database: Database, steps: Sequence[Step]) -> str:
    erased = [record_id for (record_id,) in database.query("SELECT id FROM unscrubbed")]
    if not erased:
        return ""
    shutil.rmtree(home.scratch, ignore_errors=True)
    for log in (path for name in _LOGS for path in home.logs.glob(name)):
        with suppress(OSError):
            log.unlink()
    if obstacles := [obstacle for step in steps if (obstacle := _obstacle_to(step, erased))]:
        return obstacles[0]
    done = f"DELETE FROM unscrubbed WHERE id IN {EACH}"
    return _obstacle_to(lambda ids: database.query(done, [listed(ids)]), erased)


def _obstacle_to(step: Step, erased: list[str]) -> str:
    try:
        step(erased)
    except (Failed, OSError) as error:
        return str(error)
    return ""
