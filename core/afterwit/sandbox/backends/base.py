"""What a sandbox back end provides."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from afterwit.sandbox.jobs import Job
from afterwit.sandbox.scratch import Scratch


class Launch(Struct, frozen=True):
    """A process to start on this machine."""

    argv: list[str]
    variables: Mapping[str, str]
    # Ends what is no child of that process, such as a container.
    cleanup: tuple[str, ...] = ()


class Backend(Protocol):
    name: str
    runs_images: bool

    def fault(self) -> str | None:
        """Why this back end cannot run here, with the fix; None if it can."""

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch: ...


def complaint(argv: Sequence[str]) -> str | None:
    """Runs a short trial command, and returns its last words if it fails."""
    try:
        trial = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if trial.returncode == 0:
        return None
    lines = trial.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else f"exit code {trial.returncode}"
