"""What to run, and what came of it."""

import re
import shlex
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct

MB = 1024 * 1024
VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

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
    # The work tree that `folder` is another state of, as when that is a checkout of an old commit.
    # The copy stands in for it, and gets its installed dependencies and its settings.
    project: Path | None = None
    # Programs that the command calls in its turn, by name or by path, for the sandbox to show.
    tools: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    # Folders that it may read, each at its own path.
    read_only: tuple[Path, ...] = ()
    # Whether it gets the package caches of the build tools that its project uses.
    caches: bool = True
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
    # Passed on to the result.
    notes: tuple[str, ...] = ()


def split_command(command: Sequence[str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """The variables that are set in front of a command, as in a shell, and the rest of it."""
    variables: dict[str, str] = {}
    for position, word in enumerate(command):
        name, equals, value = word.partition("=")
        if not (equals and VARIABLE_NAME.fullmatch(name)):
            return variables, tuple(command[position:])
        variables[name] = value
    return variables, ()


def shell_line(command: Sequence[str]) -> str:
    """As a shell reads it. `shlex.join` would quote a variable's name along with its value."""
    variables, words = split_command(command)
    assignments = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return " ".join((*assignments, *map(shlex.quote, words)))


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
