"""The one way to work off the UI thread: reads, where the latest wins, and commands."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from afterwit import AfterwitError, Cancelled, Failed, Progress

type OnError = Callable[[AfterwitError], object]

PROGRESS_INTERVAL = 0.05


class Job(QObject):
    """A running command. `finished` follows however it ends, after its callback."""

    progressed = Signal(str, int, int)  # stage, done, total (0 when unknown)
    finished = Signal()

    def __init__(self, title: str, *, background: bool) -> None:
        super().__init__()
        self.title = title
        self.background = background
        self.running = True
        self.cancelled = False

    def cancel(self) -> None:
        """Ask the work to stop at its next report of progress."""
        self.cancelled = True


@dataclass(frozen=True)
class _Request:
    work: Callable[[], Any]
    done: Callable[[Any], object] | None
    failed: OnError | None
    owner: QObject | None


class Jobs(QObject):
    """Runs work on threads and calls back on the UI thread, unless the owner is gone."""

    started = Signal(Job)
    failed = Signal(str, str)  # title and message of an error that no callback took
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.commands: list[Job] = []
        self._readers = ThreadPoolExecutor(4, "read")
        self._workers = ThreadPoolExecutor(16, "command")
        # A key is present while its read runs; the value is the request that replaces it.
        self._reads: dict[tuple[QObject, str], _Request | None] = {}
        self._closed = False
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def read[T](
        self,
        owner: QObject,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: OnError | None = None,
        key: str = "",
    ) -> None:
        request = _Request(work, done, failed, owner)
        if (owner, key) in self._reads:
            self._reads[owner, key] = request
        else:
            self._start_read((owner, key), request)

    def run[T](
        self,
        job: Job,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: OnError | None = None,
        owner: QObject | None = None,
    ) -> None:
        if self._closed:
            return
        request = _Request(partial(work, self._reporter(job)), done, failed, owner)
        self.commands.append(job)
        self.started.emit(job)
        self._workers.submit(self._perform, request, partial(self._end_command, job, request))

    def post(self, call: Callable[[], object]) -> None:
        """Call this on the UI thread. Safe from any thread, for streamed text and the like."""
        if not self._closed:
            self._arrived.emit(call)

    def is_reading(self, owner: QObject) -> bool:
        return any(reader is owner for reader, _ in self._reads)

    def foreground(self) -> list[Job]:
        """The running commands that the user asked for."""
        return [job for job in self.commands if not job.background]

    def is_idle(self) -> bool:
        return not self._reads and not self.foreground()

    def close(self) -> None:
        """Cancel everything and wait for the threads. No callback follows."""
        self._closed = True
        for job in self.commands:
            job.cancel()
        self._readers.shutdown(cancel_futures=True)
        self._workers.shutdown(cancel_futures=True)

    def _start_read(self, slot: tuple[QObject, str], request: _Request) -> None:
        if not self._closed:
            self._reads[slot] = None
            self._readers.submit(self._perform, request, partial(self._end_read, slot, request))

    def _reporter(self, job: Job) -> Progress:
        last_stage, last_time = "", 0.0

        def report(stage: str, done: int, total: int) -> None:
            nonlocal last_stage, last_time
            if job.cancelled:
                raise Cancelled
            now = time.monotonic()
            if stage != last_stage or done == total or now - last_time > PROGRESS_INTERVAL:
                last_stage, last_time = stage, now
                self.post(lambda: job.progressed.emit(stage, done, total))

        return report

    def _perform(self, request: _Request, end: Callable[[Any, Exception | None], None]) -> None:
        try:
            result = request.work()
        except Exception as error:
            self.post(partial(end, None, error))
        else:
            self.post(partial(end, result, None))

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _end_read(
        self, slot: tuple[QObject, str], request: _Request, result: Any, error: Exception | None
    ) -> None:
        newer = self._reads.pop(slot)
        if newer:
            self._start_read(slot, newer)
        elif isValid(slot[0]):
            self._deliver("", request, result, error)

    def _end_command(
        self, job: Job, request: _Request, result: Any, error: Exception | None
    ) -> None:
        job.running = False
        self.commands.remove(job)
        try:
            self._deliver(job.title, request, result, error)
        finally:
            job.finished.emit()

    def _deliver(self, title: str, request: _Request, result: Any, error: Exception | None) -> None:
        alive = request.owner is None or isValid(request.owner)
        failed = request.failed if alive else None
        if error is None:
            if request.done and alive:
                request.done(result)
        elif isinstance(error, Cancelled):
            return
        elif not isinstance(error, AfterwitError):
            sys.excepthook(type(error), error, error.__traceback__)
            if failed:
                failed(Failed(f"Something unexpected went wrong: {error}"))
        elif failed:
            failed(error)
        else:
            self.failed.emit(title, str(error))
