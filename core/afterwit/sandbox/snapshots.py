"""What a project's own files held at one moment."""

import hashlib
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct

from afterwit.model.checks import require_relative
from afterwit.model.errors import BadInput
from afterwit.model.masking import mask
from afterwit.sandbox.scratch import is_off_limits, is_tool_folder, with_home

_MOST_FILES = 5000
_LARGEST_TEXT = 128 * 1024
_MOST_TEXT = 1024 * 1024
_CREDENTIAL_FILES = (".env", ".env.*", "*.env", "*.pem", "*.key", "id_*", ".*rc", ".pgpass")


class Snapshot(Struct, frozen=True):
    # Every file, with a mark that changes when it does.
    marks: dict[str, str] = {}
    # The masked content of text files, as far as there is room: the latest edited come first.
    texts: dict[str, str] = {}
    # Whether `texts` holds all that a command could need from the folder.
    is_whole: bool = True

    def overlaid(self, files: Mapping[str, str | None]) -> "Snapshot":
        """As a job with these files saw the folder."""
        written = {name: mask(text) for name, text in files.items() if text is not None}
        marks = {name: mark for name, mark in self.marks.items() if name not in files}
        texts = {name: text for name, text in self.texts.items() if name not in files}
        marks |= {name: f"{self.marks.get(name, False)} overlaid" for name in written}
        return Snapshot(marks, texts | written, self.is_whole)


def project_files(folder: Path, hidden: Sequence[Path] = ()) -> list[str]:
    """The user's own regular files, by relative path: no .git, caches or installed packages."""
    return _survey(folder, hidden)[0]


def take_snapshot(folder: Path, hidden: Sequence[Path] = ()) -> Snapshot:
    names, is_whole = _survey(folder, hidden)
    found = {}
    for name in names:
        with suppress(OSError):
            found[name] = (folder / name).stat()
    marks, texts, room = {}, {}, _MOST_TEXT
    for name, status in sorted(found.items(), key=lambda item: -item[1].st_mtime_ns):
        runnable = bool(status.st_mode & stat.S_IXUSR)
        marks[name] = f"{runnable} {status.st_size} {status.st_mtime_ns}"
        if status.st_size <= min(room, _LARGEST_TEXT) and (text := _text(folder, name)) is not None:
            room -= status.st_size
            texts[name] = mask(text)
    return Snapshot(marks, texts, is_whole and len(texts) == len(marks))


def changed_files(before: Snapshot, after: Snapshot) -> list[str]:
    def state(snapshot: Snapshot, name: str) -> object:
        mark = snapshot.marks.get(name, "")
        is_known = name in before.texts and name in after.texts
        return (mark.partition(" ")[0], snapshot.texts[name]) if is_known else mark

    names = sorted(before.marks | after.marks)
    return [name for name in names if state(before, name) != state(after, name)]


def command_key(folder: Path, command: Sequence[str]) -> str:
    words = "\0".join([str(folder.resolve()), *command])
    return hashlib.sha256(os.fsencode(words)).hexdigest()[:32]


def _survey(folder: Path, hidden: Sequence[Path]) -> tuple[list[str], bool]:
    root, hidden = folder.resolve(), with_home(hidden)
    if is_off_limits(root, hidden):
        return [], True
    names: list[str] = []
    is_whole = True
    for parent, folders, files in root.walk():
        entered = [
            n for n in folders if parent / n not in hidden and not is_tool_folder(parent / n)
        ]
        # History and caches seldom matter to a command; installed packages do.
        is_whole &= all(n.endswith(("git", "cache", "cache__")) for n in {*folders} - {*entered})
        folders[:] = sorted(entered)
        for path in (parent / name for name in sorted(files)):
            if _is_plain_file(path, name := path.relative_to(root).as_posix()):
                names.append(name)
            else:
                is_whole = False
        if len(names) > _MOST_FILES:
            return names[:_MOST_FILES], False
    return names, is_whole


def _is_plain_file(path: Path, name: str) -> bool:
    try:
        name.encode()
        require_relative(name)
        return stat.S_ISREG(path.lstat().st_mode)
    except (OSError, UnicodeError, BadInput):
        return False


def _text(folder: Path, name: str) -> str | None:
    if any(fnmatch(name.rpartition("/")[2], pattern) for pattern in _CREDENTIAL_FILES):
        return None
    try:
        text = (folder / name).read_bytes().decode()
    except (OSError, UnicodeError):
        return None
    return None if "\0" in text else text
