"""Runs one job to its end. Needs no store."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from afterwit.model.errors import BadInput, Failed
from afterwit.sandbox.backends import backend_for
from afterwit.sandbox.backends.base import Launch, complaint
from afterwit.sandbox.backends.bubblewrap import Bubblewrap
from afterwit.sandbox.blind_spots import explain_blind_spots
from afterwit.sandbox.capture import Capture
from afterwit.sandbox.jobs import (
    VARIABLE_NAME,
    Job,
    OnOutput,
    RunResult,
    RunStatus,
    Stream,
    split_command,
)
from afterwit.sandbox.launcher import command_started
from afterwit.sandbox.scratch import Scratch, scratch_for, with_home
from afterwit.sandbox.watchdog import Watchdog

_TICK = 0.02
_KILLED = 137
# How long output may still trickle in from a process that left an unisolated tree.
_LAST_WORDS = 2.0


def run_job(
    job: Job,
    *,
    hidden: Sequence[Path] = (),
    on_output: OnOutput | None = None,
    stop: threading.Event | None = None,
) -> RunResult:
    """Runs `job` out of sight of the home folder and of `hidden`. Its output is not masked."""
    validate_job(job)
    variables, command = split_command(job.command)
    job = replace(job, command=command, variables=job.variables | variables)
    backend = backend_for(job)
    hidden = with_home(hidden)
    with scratch_for(job, hidden, layers=isinstance(backend, Bubblewrap)) as scratch:
        try:
            launch = backend.launch(job, scratch, hidden)
        except OSError as error:
            raise Failed(f"Could not prepare the sandbox: {error}.") from error
        if job.image and not backend.runs_images:
            scratch.notes.append(f"This machine's tools stood in for the image {job.image}.")
        started = time.monotonic()
        process, pipes = _start(launch, scratch)
        watchdog = Watchdog(process.pid, job.limits, scratch)
        try:
            capture = Capture(pipes, job.limits.output_bytes, on_output)
            status = _watch(process, capture, watchdog, stop)
        finally:
            watchdog.end_tree()
            process.wait()
            if launch.cleanup:
                complaint(launch.cleanup)
        seconds = time.monotonic() - started
        deadline = time.monotonic() + _LAST_WORDS
        while capture.open_pipes and time.monotonic() < deadline:
            capture.pump(_TICK)
        code = process.returncode if process.returncode >= 0 else 128 - process.returncode
        if status is None and backend.runs_images and code == _KILLED:
            status = RunStatus.MEMORY_LIMIT  # The engine enforces that one, and kills for no other.
        output = capture.text("stdout", "stderr")
        if code:
            scratch.notes += explain_blind_spots(job, scratch, output)
        return RunResult(
            status=status or _final_status(code, capture, watchdog, scratch),
            exit_code=code,
            stdout=capture.text("stdout"),
            stderr=capture.text("stderr"),
            output=output,
            seconds=seconds,
            isolation=backend.name,
            notes=(*job.notes, *scratch.notes),
        )


def validate_job(job: Job) -> None:
    if not any(split_command(job.command)[1][:1]):
        raise BadInput("There is no command to run. Give one, such as: run -- pytest -x")
    if any("\0" in text for text in (*job.command, job.setup, *job.variables.values())):
        raise BadInput("A command cannot hold a NUL character. Remove it.")
    for name in job.variables:
        if not VARIABLE_NAME.fullmatch(name):
            raise BadInput(f"{name!r} is no variable's name. Write it like JAVA_OPTS.")
    limits = job.limits
    sizes = (limits.memory_bytes, limits.processes, limits.output_bytes, limits.disk_bytes)
    if not all(0 < limit < math.inf for limit in (limits.seconds, *sizes)):
        raise BadInput("Every limit must be a number above zero.")


def _start(
    launch: Launch, scratch: Scratch
) -> tuple[subprocess.Popen[bytes], dict[Stream, IO[bytes]]]:
    (stdout, to_stdout), (stderr, to_stderr) = os.pipe(), os.pipe()
    pipes: dict[Stream, IO[bytes]] = {
        "stdout": os.fdopen(stdout, "rb"),
        "stderr": os.fdopen(stderr, "rb"),
    }
    try:
        if sys.platform == "linux":  # A job that is another user still opens /dev/stderr.
            for end in (to_stdout, to_stderr):
                os.fchmod(end, 0o666)
        process = subprocess.Popen(
            launch.argv,
            env=launch.variables,
            cwd=scratch.work,
            stdin=subprocess.DEVNULL,
            stdout=to_stdout,
            stderr=to_stderr,
            start_new_session=True,
        )
    except OSError as error:
        for pipe in pipes.values():
            pipe.close()
        raise Failed(f"Could not start {launch.argv[0]}: {error.strerror}.") from error
    finally:
        os.close(to_stdout)
        os.close(to_stderr)
    return process, pipes


def _watch(
    process: subprocess.Popen[bytes],
    capture: Capture,
    watchdog: Watchdog,
    stop: threading.Event | None,
) -> RunStatus | None:
    """Waits until the process ends by itself (None), or has to be ended."""
    while process.poll() is None:
        if stop and stop.is_set():
            return RunStatus.STOPPED
        if capture.overflowed:
            return RunStatus.OUTPUT_LIMIT
        if breach := watchdog.breach():
            return breach
        if capture.open_pipes:
            capture.pump(_TICK)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK)
    return None


def _final_status(code: int, capture: Capture, watchdog: Watchdog, scratch: Scratch) -> RunStatus:
    if capture.overflowed:
        return RunStatus.OUTPUT_LIMIT
    if watchdog.disk_is_full():
        return RunStatus.DISK_LIMIT
    if code == 0:
        return RunStatus.PASSED
    return RunStatus.FAILED if command_started(scratch) else RunStatus.SETUP_FAILED
