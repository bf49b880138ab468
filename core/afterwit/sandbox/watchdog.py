"""Measures a running process tree against its limits, and ends it.

The kernel's per-process limits cannot do this: they do not add up over a tree, do not bind
root, and leave a program to fail in a way of its own instead of with a clear status.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from afterwit.sandbox.jobs import Limits, RunStatus
from afterwit.sandbox.launcher import most_tasks
from afterwit.sandbox.scratch import Scratch

_SHORTEST_PAUSE = 0.04
_LONGEST_PAUSE = 0.25
# A look is followed by a pause this many times as long, which bounds the watchdog's CPU use.
_PAUSE_FACTOR = 10


class Watchdog:
    def __init__(self, pid: int, limits: Limits, scratch: Scratch) -> None:
        self._pid = pid
        self._root = psutil.Process(pid)
        self._limits = limits
        self._scratch = scratch
        # Without a process namespace an orphan leaves the tree, so all that were seen are kept.
        self._seen: set[psutil.Process] = set()
        started = time.monotonic()
        self._deadline = started + limits.seconds
        self._next_tree_look = self._next_disk_look = started + _SHORTEST_PAUSE

    def breach(self) -> RunStatus | None:
        """The limit that the run has passed, if any. Cheap enough to call in a tight loop."""
        now = time.monotonic()
        if now >= self._deadline:
            return RunStatus.TIMED_OUT
        if now >= self._next_tree_look:
            if status := self._tree_breach():
                return status
            self._next_tree_look = _next_look(now, _LONGEST_PAUSE)
        if now >= self._next_disk_look:
            now = time.monotonic()
            if self.disk_is_full():
                return RunStatus.DISK_LIMIT
            self._next_disk_look = _next_look(now, 4 * _LONGEST_PAUSE)
        return None

    def disk_is_full(self) -> bool:
        return self._scratch.bytes_written() >= self._limits.disk_bytes

    def end_tree(self) -> None:
        self._look()
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()

    def _look(self) -> None:
        self._seen = {process for process in self._seen if process.is_running()}
        if not self._root.is_running():
            return
        with suppress(psutil.Error):
            for process in {self._root, *self._root.children(recursive=True)} - self._seen:
                self._seen.add(process)
                # Should memory run out between two looks, Linux then picks this job to end.
                with suppress(OSError):
                    Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")

    def _tree_breach(self) -> RunStatus | None:
        self._look()
        if len(self._seen) > self._limits.processes:
            return RunStatus.PROCESS_LIMIT
        threads = resident = 0
        for process in self._seen:
            with suppress(psutil.Error):
                threads += process.num_threads()
                resident += process.memory_info().rss
        if threads > most_tasks(self._limits):
            return RunStatus.PROCESS_LIMIT
        # Resident sizes count a shared page once per process; the exact figure is slow to get.
        most = self._limits.memory_bytes
        if resident > most and sum(map(_own_share_of_memory, self._seen)) > most:
            return RunStatus.MEMORY_LIMIT
        return None


def _own_share_of_memory(process: psutil.Process) -> int:
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _next_look(began: float, longest_pause: float) -> float:
    now = time.monotonic()
    return now + min(max(_SHORTEST_PAUSE, _PAUSE_FACTOR * (now - began)), longest_pause)
