"""Linux namespaces, through bubblewrap."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from afterwit.sandbox.backends.base import Launch, complaint
from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment, launch_command
from afterwit.sandbox.scratch import Scratch
from afterwit.sandbox.toolchains import SYSTEM_FOLDERS, Toolchains, find_toolchains

_PRIVATE = Path("/run/afterwit")
# Where no real toolchain lies, since the mount would cover it.
_EMPTY_WORK = Path("/run/check")
_SHARED_MEMORY = Path("/dev/shm")
# Not root, whoever starts the sandbox: PostgreSQL and others refuse to run as root.
_USER = "1000"
# /etc also holds credentials, and root could read them all, so it is shown by this list only.
_SETTINGS = (
    *("alternatives", "ld.so.*", "localtime", "timezone", "os-release", "*_version"),
    *("protocols", "services", "mime.types", "magic", "locale.alias", "terminfo", "fonts"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "crypto-policies"),
    *("java*", "python3*", "perl", "php", "R", "maven/m2.conf", "maven/logging"),
)
_OWN_SETTINGS = {
    "passwd": f"sandbox:x:{_USER}:{_USER}:sandbox:{_PRIVATE}/home:/bin/sh\n",
    "group": f"sandbox:x:{_USER}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}


class Bubblewrap:
    name = "bubblewrap"
    runs_images = False

    def fault(self) -> str | None:
        program = shutil.which("bwrap")
        if program is None:
            return (
                "bubblewrap is not installed. Install it, for example with "
                "`sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
            )
        try:
            _confinement(program)
        except OSError as error:
            return (
                f"bubblewrap cannot start ({error}). It needs unprivileged user namespaces: "
                "allow them for bwrap (on Ubuntu, with an AppArmor profile), or install Podman."
            )
        return None

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch:
        confinement = _confinement(shutil.which("bwrap") or "bwrap")
        tools = find_toolchains(job.command, scratch.source, hidden)
        # The copy takes the original's path, so that absolute paths in it still lead somewhere.
        work = scratch.source or _EMPTY_WORK
        argv = [
            *confinement,
            *_masks(hidden),
            *_settings(scratch),
            *("--bind", str(scratch.private), str(_PRIVATE)),
            *("--bind", str(scratch.private / "tmp"), "/tmp"),
            *("--bind", str(scratch.private / "shm"), "/dev/shm"),
            *_toolchains(tools),
            *("--bind", str(scratch.work), str(work)),
        ]
        argv += _loans(scratch, argv, job.limits.disk_bytes)
        argv += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(work), "--"]
        variables = clean_environment(job, _PRIVATE) | tools.variables
        variables |= {"PATH": os.pathsep.join(map(str, tools.search_path)), "TMPDIR": "/tmp"}
        return Launch([*argv, *launch_command(job, own_user=True)], variables)


@cache
def _confinement(program: str) -> tuple[str, ...]:
    """The strictest start of a command line that works here. A failure is not cached."""
    argv = [program, "--unshare-all", "--unshare-user", "--uid", _USER, "--gid", _USER]
    argv += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--hostname", "sandbox"]
    for folder in SYSTEM_FOLDERS:
        if folder.is_symlink():
            argv += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            argv += ["--ro-bind", str(folder), str(folder)]
    # Read-only, since a job that root started passes the kernel's owner check on its settings.
    argv += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    for extra in (["--disable-userns"], []):  # bubblewrap has had the flag since 0.8.
        refusal = complaint([*argv, *extra, "/bin/sh", "-c", ":"])
        if refusal is None:
            return (*argv, *extra)
    raise OSError(refusal)


def _masks(hidden: Sequence[Path]) -> Iterator[str]:
    for folder in hidden:
        if folder.is_dir() and any(system in folder.parents for system in SYSTEM_FOLDERS):
            yield from ("--tmpfs", str(folder))


@cache
def _system_settings() -> tuple[str, ...]:
    return tuple(str(path) for pattern in _SETTINGS for path in Path("/etc").glob(pattern))


def _settings(scratch: Scratch) -> Iterator[str]:
    for path in _system_settings():
        yield from ("--ro-bind-try", path, path)
    for name, text in _OWN_SETTINGS.items():
        (scratch.root / name).write_text(text)
        yield from ("--ro-bind", str(scratch.root / name), f"/etc/{name}")


def _toolchains(tools: Toolchains) -> Iterator[str]:
    for folder in tools.folders:
        if not any(other in folder.parents for other in tools.folders):
            yield from ("--ro-bind", str(folder), str(folder))


def _loans(scratch: Scratch, argv: Sequence[str], room: int) -> list[str]:
    """Mounts what was too large to copy: copy-on-write where possible, else read-only."""
    if not scratch.lent:
        return []
    changes = _place_for_changes(scratch, room)
    overlays: list[str] = []
    read_only: list[str] = []
    for number, relative in enumerate(scratch.lent):
        assert scratch.source
        path = scratch.source / relative
        bind = ["--ro-bind", str(path), str(path)]
        read_only += bind
        if path.is_dir():
            layers = [changes / f"{name}{number}" for name in ("upper", "overlay")]
            for layer in layers:
                layer.mkdir()
            overlays += ["--overlay-src", str(path), "--overlay", *map(str, layers), str(path)]
        else:
            overlays += bind
    if overlays != read_only and not complaint([*argv, *overlays, "/bin/sh", "-c", ":"]):
        return overlays
    scratch.note_read_only()
    return read_only


def _place_for_changes(scratch: Scratch, room: int) -> Path:
    """Memory if it can be: ending an overlay flushes the whole disk that holds its changes."""
    with suppress(OSError):
        if shutil.disk_usage(_SHARED_MEMORY).free > 2 * room:
            folder = scratch.add_folder(_SHARED_MEMORY)
            os.setxattr(folder, "user.afterwit", b"")  # Overlays need these; Linux 6.6 has them.
            return folder
    return scratch.root
