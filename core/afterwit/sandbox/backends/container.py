"""Docker and Podman, which share a command line."""

import csv
import io
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from afterwit.model.errors import Refused
from afterwit.sandbox.backends.base import Launch, complaint
from afterwit.sandbox.backends.demotion import is_root
from afterwit.sandbox.caches import supply
from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment, launch_command, most_tasks
from afterwit.sandbox.scratch import SPARE_USER, Scratch

DEFAULT_IMAGE = "python:3.12"
_WORK = PurePosixPath("/work")
_PRIVATE = PurePosixPath("/run/afterwit")
_TAKEN = (
    "work",
    "run",
    "tmp",
    "bin",
    "sbin",
    "lib",
    "usr",
    "etc",
    "opt",
    "var",
    "dev",
    "proc",
    "sys",
)


class Container:
    runs_images = True

    def __init__(self, name: str) -> None:
        self.name = name

    def fault(self) -> str | None:
        if shutil.which(self.name) is None:
            return f"{self.name} is not installed."
        if refusal := complaint([self.name, "info"]):
            return f"{self.name} does not answer ({refusal}). Start it, and try again."
        return None

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch:
        image = job.image or DEFAULT_IMAGE
        if complaint([self.name, "image", "inspect", "--", image]):
            raise Refused(f"The image {image} is not here. Fetch it: {self.name} pull {image}")
        supplies = supply(job, scratch, _PRIVATE)
        lent = {_WORK / path.as_posix(): original for path, original in scratch.lent.items()}
        for folder in sorted((*supplies.caches, *supplies.read_only)):
            lent[PurePosixPath("/", *folder.parts[1:])] = folder
        for path, folder in scratch.beside_source(supplies.read_only).items():
            if (place := _WORK.parent / path.as_posix()).parts[1] not in _TAKEN:
                lent[place] = folder
        container = scratch.root.name
        memory = job.limits.memory_bytes
        argv = [self.name, "run", "--name", container, "--pull=never", "--log-driver=none"]
        argv += ["--stop-signal=KILL", "--network=none", "--read-only", "--cap-drop=ALL"]
        argv += ["--security-opt=no-new-privileges", f"--pids-limit={most_tasks(job.limits)}"]
        argv += [f"--memory={memory}", f"--memory-swap={memory}", *self._user(scratch)]
        # SELinux lets a container use only files with its label. The user's own keep theirs,
        # and Docker's --mount cannot set one, so those cases do without its separation.
        label = ["relabel=private"] if self.name == "podman" and not lent else []
        argv += [] if label else ["--security-opt=label=disable"]
        argv += [_mount(scratch.work, _WORK, *label), _mount(scratch.private, _PRIVATE, *label)]
        argv += [_mount(scratch.private / "tmp", PurePosixPath("/tmp"), *label)]
        argv += [_mount(original, place, "readonly") for place, original in lent.items()]
        scratch.note_read_only()
        argv += [
            f"--env={name}={value}" for name, value in clean_environment(job, _PRIVATE).items()
        ]
        # A shell stays as the first process, since Podman's --init needs a further program.
        shell, *arguments = (
            "/bin/sh",
            "-c",
            '"$@"; exit',
            "init",
            *launch_command(job, own_user=False),
        )
        argv += [f"--workdir={_WORK}", f"--entrypoint={shell}", "--", image, *arguments]
        # The client needs the user's settings to find its engine; it passes none of them on.
        return Launch(argv, dict(os.environ), cleanup=(self.name, "rm", "--force", container))

    def _user(self, scratch: Scratch) -> list[str]:
        """Runs as the owner of the copy, so that what it writes can be removed; never as root."""
        if sys.platform == "linux" and is_root():
            scratch.hand_over()
            return [f"--user={SPARE_USER}:{SPARE_USER}"]
        owner = scratch.root.stat()
        keep = ["--userns=keep-id"] if self.name == "podman" and owner.st_uid else []
        return [f"--user={owner.st_uid}:{owner.st_gid}", *keep]


def _mount(source: Path, target: PurePosixPath, *options: str) -> str:
    # The option is a CSV row, so a comma in a folder's name must not start a new field.
    row = io.StringIO()
    csv.writer(row).writerow(["type=bind", f"source={source}", f"target={target}", *options])
    return f"--mount={row.getvalue().removesuffix('\r\n')}"
