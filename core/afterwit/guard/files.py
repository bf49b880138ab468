"""A file as a change leaves it, and which of its lines the change touched."""

import codecs
import stat
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from afterwit.guard.diffs import FileDiff
from afterwit.guard.findings import Skipped

LARGEST_FILE = 4_000_000


@dataclass(slots=True)
class ChangedFile:
    path: str
    text: str
    """Empty if it was deleted."""
    old_text: str = ""
    old_path: str = ""
    lines: set[int] | None = None
    """Those that are new or changed; None for all."""
    cuts: set[int] = field(default_factory=set)
    """The lines after which something was taken out."""
    endings: Collection[int] = ()
    """Those of which only the line ending changed."""


def changed_by(diff: FileDiff, text: str) -> ChangedFile:
    lines, cuts, endings = set[int](), set[int](), set[int]()
    for hunk in diff.hunks:
        number = hunk.starts["+"]
        removed = {line[1:] for line in hunk.lines if line[0] == "-"}
        for line in hunk.lines:
            number += line[0] != "-"
            if line[0] == "-":
                cuts.add(number)
            elif line[0] == "+" and line[1:] not in removed:
                twin = line[1:-1] if line.endswith("\r") else line[1:] + "\r"
                (endings if twin in removed else lines).add(number)
    old_text = "\n".join(diff.turned("+", text.split("\n")))
    return ChangedFile(
        diff.path or diff.old_path, text, old_text, diff.old_path, lines, cuts, endings
    )


def between(path: str, old_text: str, text: str, old_path: str = "") -> ChangedFile:
    """In linear time: between what both start and end with, a line is new if it has no twin."""
    old, new = (each.replace("\r\n", "\n").split("\n") for each in (old_text, text))
    start, end, most = 0, 0, min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    while end < most - start and old[-1 - end] == new[-1 - end]:
        end += 1
    twins, lines = Counter(old[start : len(old) - end]), set()
    for number, line in enumerate(new[start : len(new) - end], start + 1):
        twins[line] -= 1
        if twins[line] < 0:
            lines.add(number)
    cuts = {start, len(new) - end} if +twins else set()
    return ChangedFile(path, text, old_text, old_path or path, lines, cuts)


def decoded(content: bytes) -> str | None:
    """None for a binary file."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return None if "\0" in text[:8000] else text


def too_large(path: str) -> Skipped:
    return Skipped(source=path, reason=f"it is larger than {LARGEST_FILE // 1_000_000} MB")


def read_file(root: Path, path: str) -> str | Skipped | None:
    """None for what holds no code: a binary file, a link, or nothing at all."""
    try:
        status = (root / path).lstat()
        if not stat.S_ISREG(status.st_mode):
            return None
        with (root / path).open("rb") as file:
            if status.st_size > LARGEST_FILE:
                return None if decoded(file.read(8000)) is None else too_large(path)
            return decoded(file.read())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        return Skipped(source=path, reason=f"it cannot be read: {error.strerror}")
