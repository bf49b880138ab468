"""Unified diffs, as git, `diff -u` and people write them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

type Side = Literal["-", "+"]

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_BLOBS = re.compile(r"index ([0-9a-f]+)\.\.([0-9a-f]+)")
_NO_REGULAR_FILE = re.compile(r"(?:index \S+|new (?:file )?mode) 1[26]0000")


@dataclass(slots=True)
class Hunk:
    starts: dict[Side, int]
    """How many lines of each side come before it."""
    lines: list[str] = field(default_factory=list)
    """Each with its sign."""

    def side(self, side: Side) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in (side, " ")]


@dataclass(slots=True)
class FileDiff:
    old_path: str = ""
    path: str = ""
    """Either is empty for a side that has no file."""
    old_blob: str = ""
    blob: str = ""
    is_binary: bool = False
    is_link: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    def is_side(self, side: Side, lines: Sequence[str]) -> bool:
        """Whether a file is the one before, or after, this change."""
        return all(
            [line.rstrip("\r") for line in lines[start : start + len(own)]]
            == [line.rstrip("\r") for line in own]
            for start, own in ((hunk.starts[side], hunk.side(side)) for hunk in self.hunks)
        )

    def turned(self, side: Side, lines: Sequence[str]) -> list[str]:
        """The other side of a file that is this one."""
        result: list[str] = []
        done = 0
        for hunk in self.hunks:
            result += [*lines[done : hunk.starts[side]], *hunk.side("+" if side == "-" else "-")]
            done = hunk.starts[side] + len(hunk.side(side))
        return [*result, *lines[done:]]


def parse_diff(text: str) -> list[FileDiff]:
    """Text around the diffs, such as a commit's message, is passed over."""
    lines = text.removesuffix("\n").split("\n")
    files: list[FileDiff] = []
    at, is_in_header = 0, False
    while at < len(lines):
        line, at = lines[at].rstrip("\r"), at + 1
        if line.startswith("diff --git "):
            files.append(FileDiff(*_unprefixed(*_halves(line[11:]))))
            is_in_header = True
        elif _names_a_file(lines, at - 1):
            files += [] if is_in_header else [FileDiff()]
            paths = _unprefixed(_unquoted(line[4:]), _unquoted(lines[at].rstrip("\r")[4:]))
            files[-1].old_path, files[-1].path = paths
            at, is_in_header = at + 1, False
        elif files and (header := _HUNK.match(line)):
            at = _read_hunk(files[-1], header, lines, at)
        elif is_in_header:
            _read_header(files[-1], line)
    return files


def _names_a_file(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _read_header(file: FileDiff, line: str) -> None:
    file.is_link |= bool(_NO_REGULAR_FILE.match(line))
    file.is_binary |= line.startswith(("Binary files ", "GIT binary patch"))
    if blobs := _BLOBS.match(line):
        file.old_blob, file.blob = (blob if blob.strip("0") else "" for blob in blobs.groups())
    elif moved := re.match(r"(?:rename|copy) (from|to) (.*)", line):
        setattr(file, "path" if moved[1] == "to" else "old_path", _unquoted(moved[2]))
    elif line.startswith("deleted file"):
        file.path = ""


def _read_hunk(file: FileDiff, header: re.Match[str], lines: list[str], at: int) -> int:
    old, new = int(header[2] or 1), int(header[4] or 1)
    hunk = Hunk({"-": max(0, int(header[1]) - bool(old)), "+": max(0, int(header[3]) - bool(new))})
    while at < len(lines):
        # Mail and editors drop the space of an empty line, and people miscount.
        line = lines[at] if lines[at].strip("\r") else " "
        is_over = old <= 0 and new <= 0
        if line[0] not in "+- \\" or (
            is_over and (line in (" ", "-- ") or _names_a_file(lines, at))
        ):
            break
        if line[0] != "\\":
            hunk.lines.append(line[0] + line[1:].removeprefix("\ufeff"))
            old, new = old - (line[0] != "+"), new - (line[0] != "-")
        at += 1
    file.hunks.append(hunk)
    return at


def _halves(names: str) -> tuple[str, str]:
    """Right unless the file was renamed, and then later lines name it again."""
    middle = len(names) // 2
    return _unquoted(names[:middle]), _unquoted(names[middle + 1 :])


def _unquoted(name: str) -> str:
    name = name.partition("\t")[0]
    if name[:1] == name[-1:] == '"':
        unescaped = os.fsencode(name[1:-1]).decode("unicode_escape", "replace")
        return os.fsdecode(unescaped.encode("latin-1", "replace"))
    return "" if name == "/dev/null" else name


def _unprefixed(old: str, new: str) -> tuple[str, str]:
    if old != new and all(re.match(r"[abciow]/|\Z", name) for name in (old, new)):
        return old[2:], new[2:]
    return old.removeprefix("./"), new.removeprefix("./")
