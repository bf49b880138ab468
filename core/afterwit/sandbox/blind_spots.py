"""Tells a failure that the sandbox caused, by hiding a path, from the command's own."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from afterwit.sandbox.scratch import Scratch

_MISSING = re.compile(r"(?i)no such file|not found|cannot (find|open)|can't open|enoent")
_NO_REPOSITORY = "not a git repository"
_LAST_CHARACTERS = 20_000


def explain_blind_spots(command: Sequence[str], scratch: Scratch, output: str) -> Iterator[str]:
    """Notes on what the output of a failed run misses, although this machine has it."""
    if scratch.source is None:
        return
    output = output[-_LAST_CHARACTERS:]
    complaints = "\n".join(filter(_MISSING.search, output.splitlines()))
    missed = [
        name
        for name in (*command, *map(str, scratch.links))
        if name in complaints
        and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", complaints)
        and _lies_outside(scratch.source / name, scratch.source)
    ]
    if missed:
        names = ", ".join(list(dict.fromkeys(missed))[:5])
        yield f"Outside the copy, so the sandbox may not show it: {names}. Run from a folder above."
    if _NO_REPOSITORY in output and any(
        os.path.lexists(folder / ".git") for folder in (scratch.source, *scratch.source.parents)
    ):
        yield "The git repository is outside the copy. Run from the top of its main work tree."


def _lies_outside(path: Path, folder: Path) -> bool:
    # Path's own methods raise on a loop of links, and on another user's folder.
    real = os.path.realpath(path)
    return os.path.lexists(real) and not Path(real).is_relative_to(folder)
