"""Which of a project's wishes the user has granted, and the job that results."""

import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from afterwit.model.errors import BadInput
from afterwit.sandbox.caches import credential_places
from afterwit.sandbox.jobs import MB, VARIABLE_NAME, Job, Limits
from afterwit.sandbox.secret_files import secrets_of_variable
from afterwit.sandbox.settings import (
    SETTINGS_FILE,
    Settings,
    add_to_settings,
    read_settings,
    settings_file,
)
from afterwit.store.json_file import JsonFile

_OWN_VARIABLES = re.compile(r"HOME|PATH|TMPDIR|AFTERWIT_\w*")
# A socket works through a read-only mount, and these are where the machine's services listen.
_LIVE_FOLDERS = ("/proc", "/sys", "/dev", "/run", "/var/run", "/tmp/.X11-unix")


class Wish(Struct, frozen=True):
    """One entry of a project's settings."""

    kind: Literal["variable", "folder", "memory", "disk"]
    value: str
    """A variable's name, the place that a folder's path leads to, or megabytes."""
    is_allowed: bool = False
    objection: str = ""
    """Why it can never be allowed."""

    @property
    def is_waiting(self) -> bool:
        return not (self.is_allowed or self.objection)

    def __str__(self) -> str:
        value = self.value if self.value.isprintable() else ascii(self.value)
        return {
            "variable": f"the variable {value}",
            "folder": f"the folder {value}, read-only",
        }.get(self.kind, f"{value} MB of {self.kind}")


class Access:
    """Consent is kept for each entry and each copy of a project, in the store's folder.

    So a pull that adds an entry, or points a link elsewhere, asks again for that entry alone.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._granted = JsonFile(home / "access.json")

    def wishes(self, folder: Path) -> list[Wish]:
        file = settings_file(folder)
        return self._wishes(file, read_settings(file))

    def allow(self, folder: Path, wishes: Sequence[Wish]) -> None:
        """Call it once the user has seen these."""
        key = _key(settings_file(folder))
        entries = {_entry(wish) for wish in wishes if not wish.objection}
        self._granted.set(key, sorted(entries.union(self._granted.get(key, ()))))

    def add(self, folder: Path, variables: Sequence[str], folders: Sequence[str]) -> None:
        """Writes them into the project's settings, and allows them and nothing else."""
        file = settings_file(folder)
        read_settings(file)
        named = [_portable(name, folder.resolve(), file.parent) for name in folders]
        wishes = self._wishes(file, Settings(variables=tuple(variables), folders=tuple(named)))
        for wish in wishes:
            if wish.objection:
                raise BadInput(f"Cannot let in {wish.value}: {wish.objection}")
            if wish.kind == "folder" and not os.path.isdir(wish.value):  # noqa: PTH112
                raise BadInput(f"{wish.value} is not a folder. Name one that exists.")
        add_to_settings(file, variables=list(variables), folders=named)
        self.allow(folder, wishes)

    def revoke(self, folder: Path) -> None:
        self._granted.set(_key(settings_file(folder)), None)

    def let_in(self, job: Job, *, is_own: bool = True) -> Job:
        """With what its project may have. Someone else's command gets no secret variable."""
        if (project := job.project or job.folder) is None:
            return job
        file = settings_file(project)
        settings = read_settings(file)
        variables, folders, notes, limits = {}, [], [], job.limits
        wishes = self._wishes(file, settings)
        for wish in wishes:
            if wish.objection:
                notes.append(f"Not let in: {wish}. {wish.objection}")
            elif not wish.is_allowed:
                continue
            elif wish.kind == "folder":
                folders.append(Path(wish.value))
            elif wish.kind != "variable":
                name = f"{wish.kind}_bytes"
                if getattr(limits, name) == getattr(Limits(), name):
                    limits = replace(limits, **{name: int(wish.value) * MB})
            elif (value := os.environ.get(wish.value)) is None:
                continue
            elif is_own or not secrets_of_variable(wish.value, value):
                variables[wish.value] = value
            else:
                notes.append(f"A check that you did not write does not get {wish.value}.")
        if waiting := [str(wish) for wish in wishes if wish.is_waiting]:
            notes.append(
                f"{SETTINGS_FILE} asks for {'; '.join(waiting)}. "
                "That stays out until you agree with `afterwit allow`."
            )
        return replace(
            job,
            variables=variables | job.variables,
            read_only=(*folders, *job.read_only),
            caches=job.caches and settings.caches,
            limits=limits,
            notes=(*job.notes, *notes),
        )

    def _wishes(self, file: Path, settings: Settings) -> list[Wish]:
        wishes = [Wish("variable", name, objection=_against(name)) for name in settings.variables]
        for name in settings.folders:
            if "\0" in name:
                raise BadInput(f"{name!r} is no folder. Correct it in {file}.")
            place = Path(os.path.realpath(file.parent / os.path.expanduser(name)))  # noqa: PTH111
            wishes.append(Wish("folder", str(place), objection=self._against_folder(place)))
        wishes += [Wish("memory", str(settings.memory_mb))] if settings.memory_mb else []
        wishes += [Wish("disk", str(settings.disk_mb))] if settings.disk_mb else []
        granted = self._granted.get(_key(file), ()) if wishes else ()
        return [
            replace(wish, is_allowed=_entry(wish) in granted and not wish.objection)
            for wish in dict.fromkeys(wishes)
        ]

    def _against_folder(self, place: Path) -> str:
        def real(path: object) -> Path:
            return Path(os.path.realpath(str(path)))

        for whole in map(real, (Path.home(), tempfile.gettempdir(), "/tmp", "/etc")):
            if whole.is_relative_to(place):
                return f"It would show all of {whole}. Name a folder inside it."
        for closed in map(real, (self._home, *_LIVE_FOLDERS, *credential_places())):
            if place.is_relative_to(closed):
                return f"{closed} is never shown to the sandbox."
            if closed.is_relative_to(place) and os.path.lexists(closed):
                return f"It holds {closed}, which is never shown. Name a folder inside it."
        return ""


def _against(variable: str) -> str:
    if not VARIABLE_NAME.fullmatch(variable):
        return "That is no variable's name. Give the name alone, such as JAVA_OPTS."
    return "The sandbox sets that one itself." if _OWN_VARIABLES.fullmatch(variable) else ""


def _portable(name: str, folder: Path, top: Path) -> str:
    """A path as the user gave it in `folder`, in the form that also holds for a teammate."""
    place = Path(os.path.normpath(folder / os.path.expanduser(name)))  # noqa: PTH111
    if not name.startswith(("~", os.sep)):
        return Path(os.path.relpath(place, top)).as_posix()
    if place.is_relative_to(Path.home()):
        return f"~/{place.relative_to(Path.home()).as_posix()}"
    return str(place)


def _key(file: Path) -> str:
    return hashlib.sha256(os.fsencode(file)).hexdigest()


def _entry(wish: Wish) -> str:
    return f"{wish.kind} {wish.value!a}"
