"""What a project asks to have in the sandbox: the `[sandbox]` table of its .afterwit.toml."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from afterwit.model.errors import BadInput, Failed
from afterwit.store.home import write_keeping_mode

SETTINGS_FILE = ".afterwit.toml"
_LARGEST_FILE = 64 * 1024

type _Megabytes = Annotated[int, Meta(ge=1, le=2**24)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Names only: the values are those of whoever runs the command.
    variables: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    caches: bool = True
    memory_mb: _Megabytes | None = None
    disk_mb: _Megabytes | None = None


def settings_file(folder: Path) -> Path:
    """The nearest one up to the top of the repository, else where a new one belongs."""
    above = (folder.resolve(), *folder.resolve().parents)
    top = next((n for n, each in enumerate(above) if os.path.lexists(each / ".git")), 0)
    files = [each / SETTINGS_FILE for each in above[: top + 1]]
    return next(filter(os.path.lexists, files), files[-1])


def read_settings(file: Path) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(_text(file)).get("sandbox", {}), Settings)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"Cannot read {file}: {error}. Correct it, and try again.") from error


def add_to_settings(file: Path, **lists: list[str]) -> None:
    """Keeps the comments and the layout of a file that `read_settings` accepts."""
    import tomlkit

    document = tomlkit.parse(_text(file))
    table = document.setdefault("sandbox", tomlkit.table())
    for name, entries in lists.items():
        for entry in entries:
            if entry not in table.setdefault(name, []):
                table[name].append(entry)
    try:
        write_keeping_mode(file, tomlkit.dumps(document).encode(), new_mode=0o644)
    except OSError as error:
        raise Failed(f"Cannot write {file}: {error.strerror}.") from error


def _text(file: Path) -> str:
    if not os.path.lexists(file):
        return ""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        raise ValueError("it must be a plain file of at most 64 KB")
    return file.read_text("utf-8-sig")
