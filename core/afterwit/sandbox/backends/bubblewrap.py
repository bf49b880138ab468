"""Linux namespaces, through bubblewrap."""

import os
import shlex
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from afterwit.sandbox.backends.base import Launch, complaint
from afterwit.sandbox.backends.demotion import Stage, is_root, staged
from afterwit.sandbox.backends.system_calls import compiled_filter
from afterwit.sandbox.caches import supply
from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment, launch_command
from afterwit.sandbox.scratch import Scratch
from afterwit.sandbox.toolchains import SYSTEM_FOLDERS, find_toolchains

_PRIVATE = Path("/run/afterwit")
# Where no real toolchain lies, since the mount would cover it.
_EMPTY_WORK = Path("/run/check")
_SHARED_MEMORY = Path("/dev/shm")
_LAYERS = ("upper", "overlay")
# Not root, whoever starts the sandbox: PostgreSQL and others refuse to run as root.
_USER = "1000"
# /etc also holds credentials, so it is shown by this list only.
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
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_PROFILE = "/etc/apparmor.d/afterwit-bwrap"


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
            compiled_filter()
        except OSError as error:
            return (
                f"The sandbox's system-call filter cannot be made ({error}). Install libseccomp, "
                "for example with `sudo apt install libseccomp2` or `sudo dnf install libseccomp`."
            )
        try:
            _confinement(Path(program))
        except OSError as error:
            return f"bubblewrap cannot start ({error}). {_way_to_start(program)}"
        return None

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch:
        program = Path(shutil.which("bwrap") or "bwrap")
        tools = find_toolchains(job, scratch.source, hidden)
        supplies = supply(job, scratch, _PRIVATE, in_place=True)
        folders = sorted({*tools.folders, *supplies.read_only})
        shown = [f for f in folders if not any(other in f.parents for other in folders)]
        # The copy takes the original's path, so that absolute paths in it still lead somewhere.
        work = scratch.source or _EMPTY_WORK
        lent = {work / path: original for path, original in scratch.lent.items()}
        lent |= {cache: cache for cache in supplies.caches if not work.is_relative_to(cache)}
        mounts = [
            *(("--ro-bind", path, f"/etc/{path.name}") for path in _own_settings(scratch)),
            ("--bind", scratch.private, _PRIVATE),
            ("--bind", scratch.private / "tmp", "/tmp"),
            ("--bind", scratch.private / "shm", "/dev/shm"),
            *(("--bind", scratch.private / own, place) for place, own in supplies.covers.items()),
            *(("--ro-bind", folder, folder) for folder in shown),
            ("--bind", scratch.work, work),
        ]
        layer = {work: scratch.layer} if scratch.layer else {}
        changes = _place_for_changes(scratch, len(layer | lent), job.limits.disk_bytes)
        if is_root():
            scratch.hand_over(changes)
        paths = dict.fromkeys([program, changes, *(path for _, path, _ in mounts)], False)
        # A toolchain that was installed for its owner's eyes alone has to be the job's too.
        paths |= {path: True for path in shown if not path.stat().st_mode & stat.S_IROTH}
        paths |= dict.fromkeys([*(layer | lent).values(), *supplies.read_only], True)
        stage = scratch.held.enter_context(staged(paths))
        argv = [*_start(program, stage, scratch.root), *_confinement(program), *_masks(hidden)]
        for path in _system_settings():
            argv += ["--ro-bind-try", path, path]
        for option, source, target in mounts:
            argv += [option, stage.reach(source), str(target)]
        overlays = _loans(layer | lent, stage, changes)
        if layer:  # The copy lies on top of it, with what is installed.
            overlays[2:2] = ["--overlay-src", stage.reach(scratch.work)]
        can_overlay = "--overlay" in overlays and scratch.layer not in stage.foreign
        if can_overlay and not complaint([*argv, *overlays, "/bin/sh", "-c", ":"]):
            argv += overlays
        else:
            scratch.layer = None
            scratch.fill()
            if layer and is_root():
                scratch.hand_over()
            argv += _loans(lent, stage, None)
            scratch.note_read_only()
        argv += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(work), "--"]
        variables = clean_environment(job, _PRIVATE) | tools.variables
        variables |= {"PATH": os.pathsep.join(map(str, tools.search_path)), "TMPDIR": "/tmp"}
        return Launch([*argv, *launch_command(job, own_user=True)], variables)


def _way_to_start(program: str) -> str:
    with suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            profile = (
                f"abi <abi/4.0>, profile afterwit-bwrap {os.path.realpath(program)} "
                "flags=(unconfined) { userns, }"
            )
            return (
                "AppArmor keeps it from making user namespaces, as on Ubuntu 24.04. Allow that "
                f"with `echo {shlex.quote(profile)} | sudo tee {_APPARMOR_PROFILE} && "
                f"sudo apparmor_parser -r {_APPARMOR_PROFILE}`."
            )
    return "It needs unprivileged user namespaces: allow them, or install Podman."


def _start(program: Path, stage: Stage, folder: Path) -> list[str]:
    """bubblewrap reads its filter from a descriptor, which a shell opens anew for each start."""
    (folder / "filter").write_bytes(compiled_filter())
    opening = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', str(folder / "filter")]
    return [*opening, *stage.prefix, stage.reach(program), "--seccomp", "9"]


@cache
def _confinement(program: Path) -> tuple[str, ...]:
    """The options that every job gets, once they are seen to work. A failure is not cached."""
    argv = ["--unshare-all", "--unshare-user", "--uid", _USER, "--gid", _USER]
    argv += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--hostname", "sandbox"]
    for folder in SYSTEM_FOLDERS:
        if folder.is_symlink():
            argv += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            argv += ["--ro-bind", str(folder), str(folder)]
    argv += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    with tempfile.TemporaryDirectory() as trial, staged({program: False}) as stage:
        if refusal := complaint(
            [*_start(program, stage, Path(trial)), *argv, "/bin/sh", "-c", ":"]
        ):
            raise OSError(refusal)
    return tuple(argv)


def _masks(hidden: Sequence[Path]) -> Iterator[str]:
    for folder in hidden:
        if folder.is_dir() and any(system in folder.parents for system in SYSTEM_FOLDERS):
            yield from ("--tmpfs", str(folder))


@cache
def _system_settings() -> tuple[str, ...]:
    return tuple(str(path) for pattern in _SETTINGS for path in Path("/etc").glob(pattern))


def _own_settings(scratch: Scratch) -> Iterator[Path]:
    for name, text in _OWN_SETTINGS.items():
        (scratch.root / name).write_text(text)
        (scratch.root / name).chmod(0o644)
        yield scratch.root / name


def _loans(lent: Mapping[Path, Path], stage: Stage, changes: Path | None) -> list[str]:
    """Mounts each original at its place: copy-on-write with a folder for `changes`, if it can."""
    argv = []
    for number, (place, original) in enumerate(lent.items()):
        if changes and original.is_dir() and original not in stage.foreign:
            layers = (f"{stage.reach(changes)}/{name}{number}" for name in _LAYERS)
            argv += ["--overlay-src", stage.reach(original), "--overlay", *layers, str(place)]
        else:
            argv += ["--ro-bind", stage.reach(original), str(place)]
    return argv


def _place_for_changes(scratch: Scratch, loans: int, room: int) -> Path:
    """Memory if it can be: ending an overlay flushes the whole disk that holds its changes."""
    parent = scratch.root
    with suppress(OSError):
        if loans and shutil.disk_usage(_SHARED_MEMORY).free > 2 * room:
            folder = scratch.add_folder(_SHARED_MEMORY)
            os.setxattr(folder, "user.afterwit", b"")  # Overlays need these; Linux 6.6 has them.
            parent = folder
    changes = parent / "changes"
    changes.mkdir()
    for number in range(loans):
        for name in _LAYERS:
            (changes / f"{name}{number}").mkdir()
    return changes
