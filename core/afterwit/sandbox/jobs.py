"""What to run, and what came of it."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct

MB = 1024 * 1024

type Stream = Literal["stdout", "stderr"]
type OnOutput = Callable[[Stream, str], None]


class Limits(Struct, frozen=True, kw_only=True):
    """What a run may use. Memory and processes count the whole process tree."""

    seconds: float = 120
    memory_bytes: int = 2048 * MB
    processes: int = 256
    output_bytes: int = 4 * MB
    disk_bytes: int = 1024 * MB


class Job(Struct, frozen=True, kw_only=True):
    """A command to run on a scratch copy of `folder`, or in an empty folder."""

    command: tuple[str, ...]
    folder: Path | None = None
    # Laid over the copy, by relative path. None removes the file.
    files: dict[str, str | None] = {}
    # A shell script that runs first. What it leaves in the background stays for the command.
    setup: str = ""
    # A throw-away server, which `psql` and libpq find through PGHOST.
    postgres: bool = False
    # Used where Docker or Podman runs; elsewhere the machine's own tools are.
    image: str = ""
    limits: Limits = Limits()
    # No isolation at all. Never stored, so that it is chosen anew each time.
    bare: bool = False


class RunStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SETUP_FAILED = "setup_failed"
    TIMED_OUT = "timed_out"
    MEMORY_LIMIT = "memory_limit"
    PROCESS_LIMIT = "process_limit"
    OUTPUT_LIMIT = "output_limit"
    DISK_LIMIT = "disk_limit"
    STOPPED = "stopped"

    @property
    def ran_to_its_end(self) -> bool:
        return self in (RunStatus.PASSED, RunStatus.FAILED)

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    RunStatus.PASSED: "passed",
    RunStatus.FAILED: "failed",
    RunStatus.SETUP_FAILED: "failed in its set-up",
    RunStatus.TIMED_OUT: "hit the time limit",
    RunStatus.MEMORY_LIMIT: "hit the memory limit",
    RunStatus.PROCESS_LIMIT: "hit the process limit",
    RunStatus.OUTPUT_LIMIT: "hit the output limit",
    RunStatus.DISK_LIMIT: "hit the disk limit",
    RunStatus.STOPPED: "was stopped",
}


class RunResult(Struct, frozen=True, kw_only=True):
    status: RunStatus
    exit_code: int
    stdout: str
    stderr: str
    # Both streams, in the order of arrival.
    output: str
    seconds: float
    isolation: str
    # The system and tool versions that it ran with.
    environment: dict[str, str] = {}
    # What differed from a plain run, such as a folder that was read-only.
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status is RunStatus.PASSED

    @property
    def timed_out(self) -> bool:
        return self.status is RunStatus.TIMED_OUT
