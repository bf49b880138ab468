"""What a project's own files held at one moment."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from afterwit.model.checks import require_relative
from afterwit.model.errors import BadInput
from afterwit.sandbox.scratch import is_off_limits, is_tool_folder, with_home
from afterwit.sandbox.secret_values import Secrets

_MOST_FILES = 5000
_LARGEST_TEXT = 2 * 1024 * 1024
_MOST_TEXT = 4 * 1024 * 1024


class Snapshot(Struct, frozen=True):
    # Every file, with a mark that changes when it does.
    marks: dict[str, str] = {}
    # The content of text files, as far as there is room: the latest edited come first.
    texts: dict[str, str] = {}
    # Whether `texts` holds all that a command could need from the folder.
    is_whole: bool = True

    def overlaid(self, files: Mapping[str, str | None]) -> "Snapshot":
        """As a job with these files saw the folder."""
        written = {name: text for name, text in files.items() if text is not None}
        marks = {name: mark for name, mark in self.marks.items() if name not in files}
        texts = {name: text for name, text in self.texts.items() if name not in files}
        marks |= {name: f"{self.marks.get(name, False)} overlaid" for name in written}
        return Snapshot(marks, texts | written, self.is_whole)

    def masked(self, secrets: Secrets) -> "Snapshot":
        """Fit to be kept. Masking is slow, and most runs have no use for their snapshot."""
        texts = {name: secrets.mask(text) for name, text in self.texts.items()}
        return Snapshot(self.marks, texts, self.is_whole)


def project_files(folder: Path, hidden: Sequence[Path] = ()) -> list[str]:
    """The user's own regular files, by relative path: no .git, caches or installed packages."""
    return list(_survey(folder, hidden)[0])


def take_snapshot(folder: Path, secrets: Secrets, hidden: Sequence[Path] = ()) -> Snapshot:
    found, is_whole = _survey(folder, hidden)
    root = folder.resolve()
    marks, texts, room = {}, {}, _MOST_TEXT
    for name, status in sorted(found.items(), key=lambda item: -item[1].st_mtime_ns):
        runnable = bool(status.st_mode & stat.S_IXUSR)
        marks[name] = f"{runnable} {status.st_size} {status.st_mtime_ns}"
        is_kept = status.st_size <= min(room, _LARGEST_TEXT) and root / name not in secrets.files
        if is_kept and (text := _text(root, name)) is not None:
            room -= status.st_size
            texts[name] = text
    return Snapshot(marks, texts, is_whole and len(texts) == len(marks))


def changed_files(before: Snapshot, after: Snapshot) -> list[str]:
    def state(snapshot: Snapshot, name: str) -> object:
        mark = snapshot.marks.get(name, "")
        is_known = name in before.texts and name in after.texts
        return (mark.partition(" ")[0], snapshot.texts[name]) if is_known else mark

    names = sorted(before.marks | after.marks)
    return [name for name in names if state(before, name) != state(after, name)]


def is_text_change(name: str, before: Snapshot, after: Snapshot) -> bool:
    is_known = all(name in each.texts or name not in each.marks for each in (before, after))
    return is_known and before.texts.get(name) != after.texts.get(name)


def _survey(folder: Path, hidden: Sequence[Path]) -> tuple[dict[str, os.stat_result], bool]:
    root, hidden = folder.resolve(), with_home(hidden)
    if is_off_limits(root, hidden):
        return {}, True
    found: dict[str, os.stat_result] = {}
    is_whole = True
    for parent, folders, files in root.walk():
        entered = [
            n for n in folders if parent / n not in hidden and not is_tool_folder(parent / n)
        ]
        # History and caches seldom matter to a command, and an environment works from afar.
        is_whole &= "node_modules" not in folders
        is_whole &= bool(files or folders) or parent == root  # Text cannot hold an empty folder.
        folders[:] = sorted(entered)
        place = parent.parts[len(root.parts) :]
        for name in ("/".join((*place, file)) for file in sorted(files)):
            if len(found) == _MOST_FILES:
                return found, False
            if status := _plain_file(root, name):
                found[name] = status
            else:
                is_whole = False
    return found, is_whole


def _plain_file(root: Path, name: str) -> os.stat_result | None:
    with suppress(OSError, UnicodeError, BadInput):
        name.encode()
        require_relative(name)
        if stat.S_ISREG((status := os.lstat(f"{root}/{name}")).st_mode):
            return status
    return None


def _text(folder: Path, name: str) -> str | None:
    try:
        text = (folder / name).read_bytes().decode()
    except (OSError, UnicodeError):
        return None
    return None if "\0" in text else text
