"""What waits between runs: the conditions of recent failures, and drafts not yet saved."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from afterwit.model.errors import Failed
from afterwit.sandbox.conditions import command_key
from afterwit.sandbox.differences import Seen
from afterwit.sandbox.drafting import LessonFromRuns
from afterwit.sandbox.jobs import Job
from afterwit.store.home import Home, write_private

_KEPT_SECONDS = 14 * 86_400
_MOST_ITEMS = 100
# A changed command is taken for a retry of only the latest few that failed in its folder.
_MOST_OPEN = 5
_OPEN_SECONDS = 86_400


class Shelf:
    """A cache: an item that cannot be written or read only means that no draft is offered."""

    def __init__(self, home: Home) -> None:
        self._folder = home.cache / "runs-1"

    def put_failure(self, job: Job, run: Seen) -> None:
        key = command_key(job.folder, job.command)
        self._put(key, run)
        others = [each for each in self._open(job.folder) if each[0] != key]
        self._put(_open_key(job.folder), [(key, run.attempt, time.time()), *others][:_MOST_OPEN])

    def failure_of(self, job: Job) -> Seen | None:
        return self._get(command_key(job.folder, job.command), Seen)

    def open_failures(self, folder: Path | None) -> Iterator[Seen]:
        """The latest first."""
        for key, _, failed_at in self._open(folder):
            if time.time() - failed_at < _OPEN_SECONDS and (run := self._get(key, Seen)):
                yield run

    def settle(self, job: Job, failed: Seen) -> None:
        """`job` passed. If its command is another, that of `failed` may yet get its own fix."""
        self._drop(command_key(job.folder, job.command))
        still_open = [each for each in self._open(job.folder) if each[1] != failed.attempt]
        self._put(_open_key(job.folder), still_open)

    def put_draft(self, draft: LessonFromRuns) -> None:
        self._put(draft.passed, draft)
        self._put("latest", draft.passed)

    def draft(self, attempt_id: str = "") -> LessonFromRuns | None:
        """By default the latest."""
        key = attempt_id or self._get("latest", str)
        return self._get(key, LessonFromRuns) if key else None

    def drop_draft(self, draft: LessonFromRuns) -> None:
        self._drop(draft.passed)

    def clear(self) -> None:
        """For a purge: the erased text may be in any file that was kept."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def _open(self, folder: Path | None) -> list[tuple[str, str, float]]:
        return self._get(_open_key(folder), list[tuple[str, str, float]]) or []

    def _get[T](self, key: str, item_type: type[T]) -> T | None:
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=item_type)
        except (OSError, msgspec.DecodeError):
            return None

    def _put(self, key: str, item: object) -> None:
        with suppress(Failed, OSError, UnicodeError):
            write_private(self._path(key), msgspec.json.encode(item))
            dated = sorted((path.stat().st_mtime, path) for path in self._folder.iterdir())
            for rank, (written_at, path) in enumerate(reversed(dated)):
                if rank >= _MOST_ITEMS or written_at < dated[-1][0] - _KEPT_SECONDS:
                    path.unlink()

    def _drop(self, key: str) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"


def _open_key(folder: Path | None) -> str:
    return command_key(folder, ())
