"""Plans every edit first, so that one unreadable file stops the install before anything changes."""

import contextlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from afterwit.installers.harnesses import HARNESSES, SKILLS, Harness, Launcher
from afterwit.installers.pieces import OwnFile, Piece
from afterwit.model.errors import AfterwitError, BadInput, Failed
from afterwit.store.home import Home, write_keeping_mode, write_private

_BOM = "\ufeff"


class FileChange(Struct, frozen=True):
    harness: str
    path: str
    action: Literal["create", "update", "delete"]
    backup: str = ""


class HarnessStatus(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    detected: bool
    state: Literal["installed", "outdated", "not_installed", "unreadable"]
    detail: str
    next_step: str
    files: tuple[str, ...]


class _Edit(NamedTuple):
    harness: str
    piece: Piece
    before: str | None
    after: str | None


class Installer:
    """`harnesses` are "claude", "codex", "copilot", "cursor", or "auto" for those found here."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        path = Home.locate(home).path
        # Agents do not pass their environment on, so another store is named in the command.
        options = () if path == Home.default().path else ("--home", str(path))
        launcher = Launcher(own_script(), options)
        self._harnesses = {name: describe(launcher) for name, describe in HARNESSES.items()}

    def status(self) -> list[HarnessStatus]:
        return [_status(name, harness) for name, harness in self._harnesses.items()]

    def install(self, harnesses: Sequence[str], *, dry_run: bool = False) -> list[FileChange]:
        chosen = self._chosen(harnesses)
        if not chosen:
            raise BadInput(f"No coding agent was found here. Name one: {', '.join(HARNESSES)}.")
        return _carry_out([e for n, h in chosen.items() for e in _plan(n, h, add=True)], dry_run)

    def uninstall(self, harnesses: Sequence[str], *, dry_run: bool = False) -> list[FileChange]:
        chosen = self._chosen(harnesses)
        return _carry_out([e for n, h in chosen.items() for e in _plan(n, h, add=False)], dry_run)

    def _chosen(self, names: Sequence[str]) -> dict[str, Harness]:
        if unknown := set(names) - {*HARNESSES, "auto"}:
            known = ", ".join(HARNESSES)
            raise BadInput(f"{min(unknown)!r} is no harness. Choose from {known} or auto.")
        return {
            name: harness
            for name, harness in self._harnesses.items()
            if name in names or ("auto" in names and _is_detected(harness))
        }


def own_script() -> str:
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts")]
    found = shutil.which("afterwit", path=os.pathsep.join(folders)) or shutil.which("afterwit")
    if found is None:
        raise Failed("The afterwit script is not installed. Put its folder on PATH and retry.")
    return str(Path(found).absolute())


def _is_detected(harness: Harness) -> bool:
    return harness.folder.is_dir() or shutil.which(harness.program) is not None


def _status(name: str, harness: Harness) -> HarnessStatus:
    state: Literal["installed", "outdated", "not_installed", "unreadable"]
    detail = ""
    try:
        if not (to_add := _plan(name, harness, add=True)):
            state = "installed"
        elif _plan(name, harness, add=False):
            state, detail = "outdated", f"{to_add[0].piece.path} does not match this Afterwit."
        else:
            state = "not_installed"
    except AfterwitError as error:
        state, detail = "unreadable", str(error)
    return HarnessStatus(
        name=name,
        title=harness.title,
        detected=_is_detected(harness),
        state=state,
        detail=detail,
        next_step=harness.next_step,
        files=tuple(str(piece.path) for piece in harness.pieces),
    )


def _plan(name: str, harness: Harness, *, add: bool) -> list[_Edit]:
    edits = []
    for piece in harness.pieces:
        try:
            before = piece.path.read_bytes().decode() if piece.path.exists() else None
            after = _edited(piece, before, add=add)
        except (OSError, ValueError, RecursionError) as error:
            raise Failed(
                f"Cannot parse {piece.path}: {error}. Correct that file and retry; "
                "nothing was changed."
            ) from error
        if after != before:
            edits.append(_Edit(name, piece, before, after))
    return edits


def _edited(piece: Piece, before: str | None, *, add: bool) -> str | None:
    """Keeps the file's byte order mark and line endings."""
    if before is None:
        return piece.added_to(None) if add else None
    text = before.removeprefix(_BOM).replace("\r\n", "\n")
    after = piece.added_to(text) if add else piece.removed_from(text)
    if after is None:
        return None
    if after == text:
        return before
    newline = "\r\n" if "\r\n" in before else "\n"
    return _BOM * before.startswith(_BOM) + after.replace("\n", newline)


def _carry_out(edits: Sequence[_Edit], dry_run: bool) -> list[FileChange]:
    changes: list[FileChange] = []
    with contextlib.ExitStack() as rollback:
        for harness, piece, before, after in edits:
            backup = ""
            if not dry_run:
                if before is not None and not _is_as_shipped(piece, before):
                    backup = str(_back_up(piece.path, before))
                _put(piece.path, after)
                rollback.callback(_put, piece.path, before)
            if before is None:
                changes.append(FileChange(harness, str(piece.path), "create"))
            elif after is None:
                changes.append(FileChange(harness, str(piece.path), "delete", backup))
            else:
                changes.append(FileChange(harness, str(piece.path), "update", backup))
        rollback.pop_all()
    return changes


def _is_as_shipped(piece: Piece, text: str) -> bool:
    return isinstance(piece, OwnFile) and piece.content == text


def _back_up(path: Path, text: str) -> Path:
    names = (path.with_name(f"{path.name}.afterwit-{number}.bak") for number in count(1))
    backup = next(name for name in names if not name.exists())
    write_private(backup, text.encode())
    return backup


def _put(path: Path, text: str | None) -> None:
    if text is None and path.is_symlink():  # it leads into someone's dotfiles, and stays
        text = "{}\n" if path.suffix == ".json" else ""
    if text is not None:
        write_keeping_mode(path, text.encode())
        return
    try:
        path.unlink()
        if path.parent.name in SKILLS and not any(path.parent.iterdir()):
            path.parent.rmdir()
    except OSError as error:
        raise Failed(f"Cannot delete {path}: {error.strerror}. Nothing was changed.") from error
