"""Tells a failure that the sandbox caused, by hiding a path, from the command's own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment
from afterwit.sandbox.scratch import Scratch
from afterwit.sandbox.toolchains import SYSTEM_FOLDERS

_MISSING = re.compile(r"(?i)no such file|not found|cannot (find|open)|can't open|enoent")
_UNSET = re.compile(r"(?i)KeyError|not (set|defined|present)|unset|unbound|missing|required")
_OFFLINE = re.compile(
    r"(?i)offline mode|--offline|GOPROXY=off|ENOTCACHED|EAI_AGAIN|network is unreachable"
    r"|could not resolve host|failure in name resolution|UnknownHostException"
)
_PATH = re.compile(r"""(?<=['"`])(?:\.\.)?/[^\s'"`\0]{1,500}(?=['"`])""")
_NO_REPOSITORY = "not a git repository"
_LAST_CHARACTERS = 20_000


def explain_blind_spots(job: Job, scratch: Scratch, output: str) -> Iterator[str]:
    """Notes on what the output of a failed run misses, although this machine has it."""
    if scratch.source is None:
        return
    output = output[-_LAST_CHARACTERS:]
    complaints = "\n".join(filter(_MISSING.search, output.splitlines()))
    missed = [
        name
        for name in (*job.command, *map(str, scratch.links), *_PATH.findall(complaints))
        if name in complaints
        and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", complaints)
        and _lies_outside(scratch.source / name, scratch.source, job.read_only)
    ]
    if missed:
        names = ", ".join(list(dict.fromkeys(missed))[:5])
        yield (
            f"Outside the copy, so the sandbox may not show it: {names}. Run from a folder above, "
            "or let its folder in with `afterwit allow --folder PATH`."
        )
    wanting = "\n".join(filter(_UNSET.search, output.splitlines()))
    known = clean_environment(job, scratch.private) | job.variables | {"PATH": "", "PWD": ""}
    for name in dict.fromkeys(re.findall(r"\b[A-Z][A-Z\d_]{2,}\b", wanting)):
        if name in os.environ and name not in known:
            yield f"Your {name} was not let in. To do so: afterwit allow --variable {name}"
    if not job.bare and _OFFLINE.search(output):
        yield "The sandbox has no network. If a package is missing, fetch it outside and run again."
    if _NO_REPOSITORY in output and any(
        os.path.lexists(folder / ".git") for folder in (scratch.source, *scratch.source.parents)
    ):
        yield "The git repository is outside the copy. Run from the top of its main work tree."


def _lies_outside(path: Path, folder: Path, shown: tuple[Path, ...]) -> bool:
    # Path's own methods raise on a loop of links, and on another user's folder.
    real = os.path.realpath(path)
    return os.path.lexists(real) and not any(
        map(Path(real).is_relative_to, (folder, *shown, *SYSTEM_FOLDERS))
    )
