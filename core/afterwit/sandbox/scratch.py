"""The throw-away folder of one run: a copy of the working folder, a home and a temp folder."""

import io
import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from afterwit.model.checks import require_relative
from afterwit.model.errors import BadInput, Failed
from afterwit.sandbox.jobs import MB, Job

# What root's jobs run as. No account has it, so no other process on the machine can reach them.
SPARE_USER = 65533
PREAMBLE = "preamble"
_PREFIX = "afterwit-run-"
_TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", "node_modules", ".tox", ".nox", "__pycache__"})
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_TOOL_MARKERS = (*_ENVIRONMENT_MARKERS, "CACHEDIR.TAG")
# What installing a project leaves in its work tree, beside environments. Build output is not
# among it: another state of the project must not run what was built from this one.
_INSTALLED = re.compile(
    r"node_modules|bower_components|vendor|\.yarn|\.pnp\.[\w.]+|\.bundle|Pods|__pypackages__"
    r"|.+\.egg-info|_version\.py|.+\.(cpython-[\w-]+|abi3)\.so"
)
# Past these sizes a folder is lent to the sandbox instead of copied. A loan can be read-only,
# so a folder of the user's own gets far more room than one that a tool filled.
_MOST_TOOL_ENTRIES = 100
_MOST_OWN_ENTRIES = 2000
_MOST_BYTES = 32 * MB
# Mounting a layer took 30 ms, and copying and removing a small file 0.25 ms.
_FEWEST_FOR_A_LAYER = 200


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.work = root / "work"
        # Writable too: holds home/, tmp/, shm/ and the launcher's files.
        self.private = root / "private"
        # The folder that the copy stands in for.
        self.source: Path | None = None
        # What is too large to copy, by its place in the copy. The back end makes it appear.
        self.lent: dict[Path, Path] = {}
        self.file_names: set[str] = set()
        self.links: list[Path] = []
        self.copied_bytes = 0
        # A folder that the back end shows under the copy, in place of copying its files.
        self.layer: Path | None = None
        # The files and folders that are not copied yet, by their place.
        self.waiting: dict[str, os.DirEntry[str]] = {}
        # All that the run may fill, and that goes when it ends.
        self.folders = [root]
        self.notes: list[str] = []
        # What a back end holds until the run has ended.
        self.held = ExitStack()
        self.work.mkdir()
        for name in ("home", "tmp", "shm"):
            (self.private / name).mkdir(parents=True)

    def fill(self) -> None:
        """Copies what waits, but for the layer's files."""
        for place, entry in list(self.waiting.items()):
            if self.layer and entry.path.startswith(f"{self.layer}{os.sep}"):
                continue
            del self.waiting[place]
            if entry.is_dir():
                self.make_way(place).mkdir(exist_ok=True)
                continue
            if self.layer:
                self.make_way(place)
            with _unless_unreadable(place, self):
                target, status = f"{self.work}/{place}", entry.stat()
                # shutil.copy2 takes twice as long over a small file.
                with io.FileIO(entry.path) as old, open(target, "wb") as new:  # noqa: PTH123
                    shutil.copyfileobj(old, new)
                os.chmod(target, stat.S_IMODE(status.st_mode))  # noqa: PTH101
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
                self.copied_bytes += _size_on_disk(entry)

    def make_way(self, place: str) -> Path:
        (self.work / place).parent.mkdir(parents=True, exist_ok=True)
        return self.work / place

    def bytes_written(self) -> int:
        entries = (entry for folder in self.folders for entry in _walk(folder))
        return sum(map(_size_on_disk, entries)) - self.copied_bytes

    def write_preamble(self, lines: Sequence[str]) -> None:
        """Variables reach the job by this file, so that nothing outside the sandbox gets them."""
        (self.private / PREAMBLE).write_bytes(os.fsencode("".join(f"{x}\n" for x in lines)))

    def add_folder(self, parent: Path) -> Path:
        self.folders.append(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)))
        return self.folders[-1]

    def hand_over(self, *more: Path) -> None:
        """Gives what the job may write to the spare user. The folder around it stays root's."""
        # A lent repository may still be root's, and git distrusts another user's.
        (self.private / "home" / ".gitconfig").write_text("[safe]\n\tdirectory = *\n")
        for folder in (self.work, self.private, *more):
            for path in (folder, *_walk(folder)):
                os.chown(path, SPARE_USER, SPARE_USER, follow_symlinks=False)

    def note_read_only(self) -> None:
        self.note_lent("read-only in the sandbox")

    def note_lent(self, consequence: str) -> None:
        if self.lent:
            names = ", ".join(path.as_posix() for path in list(self.lent)[:5])
            self.notes.append(f"Too large to copy, so {consequence}: {names}.")

    def beside_source(self, folders: Sequence[Path]) -> dict[Path, Path]:
        """Those that the project reaches by "../", each by its path from there."""
        parent = self.source and self.source.parent
        return {
            folder.relative_to(parent): folder
            for folder in folders
            if parent and parent in folder.parents and self.source not in (folder, *folder.parents)
        }

    def link_lent(self, read_only: Sequence[Path]) -> None:
        """Makes the lent paths appear where a back end has no mounts."""
        for path, original in sorted(self.beside_source(read_only).items(), reverse=True):
            if self.root / path.parts[0] not in (self.work, self.private):
                with suppress(FileExistsError):
                    (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                    (self.root / path).symlink_to(original)
        for path, original in self.lent.items():
            place = self.work / path
            (place.rmdir if place.is_dir() else place.unlink)()
            place.symlink_to(original)


@contextmanager
def scratch_for(job: Job, hidden: Sequence[Path], layers: bool = False) -> Iterator[Scratch]:
    """A filled scratch folder. Nothing of the `hidden` folders and files gets into it.

    For a back end that `layers`, the files of a large old state are left waiting.
    """
    scratch = None
    try:
        try:
            scratch = Scratch(Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve())
            if job.folder is not None:
                _copy_working_folder(job, job.folder, hidden, scratch)
                scratch.layer = _layer_for(job, hidden, scratch) if layers else None
                scratch.fill()
            _lay_over(job.files, scratch.work)
        except OSError as error:
            raise Failed(
                f"Could not prepare the scratch copy: {error}. Set TMPDIR to a folder with room."
            ) from error
        with scratch.held:
            yield scratch
    finally:
        for folder in scratch.folders if scratch else ():
            _remove(folder)


def _copy_working_folder(job: Job, folder: Path, hidden: Sequence[Path], scratch: Scratch) -> None:
    source, project = folder.resolve(), (job.project or folder).resolve()
    if not source.is_dir():
        raise BadInput(f"{folder} is not a folder. Name the project's folder.")
    if is_off_limits(source, hidden):
        scratch.notes.append(
            f"{source} is never shown to the sandbox, so the command ran in an empty folder."
        )
        return
    scratch.source = project = source if is_off_limits(project, hidden) else project
    overlaid = {Path(name) for name in job.files}
    # A folder is lent whole, so one with a hidden or overlaid path inside has to be entered.
    inner = (*hidden, *(top / name for name in overlaid for top in {source, project}))
    entered = {parent for path in inner for parent in path.parents}
    pending = [(source, Path())]
    small: set[Path] = set()
    # A `Path` for each file would cost more than copying it.
    left_out = set(map(str, hidden))
    while pending:
        top, parent = pending.pop()
        entries = {entry.name: (top, entry) for entry in entries_of(top / parent)}
        if top != project:
            installed = filter(_is_installed, entries_of(project / parent))
            entries = {entry.name: (project, entry) for entry in installed} | entries
        for top, entry in entries.values():
            if entry.path in left_out or entry.name.startswith(_PREFIX):
                continue
            if not entry.is_dir(follow_symlinks=False):
                scratch.file_names.add(entry.name)
                _take_file(entry, f"{parent}/{entry.name}", scratch, overlaid)
                continue
            path, relative = Path(entry.path), parent / entry.name
            if path not in entered:
                was_counted = top / parent in small and not is_tool_folder(path)
                if not was_counted and _is_bulky(path):
                    scratch.make_way(str(relative)).mkdir()
                    scratch.lent[relative] = path
                    continue
                small.add(path)
            scratch.waiting[str(relative)] = entry
            pending.append((top, relative))


def _layer_for(job: Job, hidden: Sequence[Path], scratch: Scratch) -> Path | None:
    """Only an old state can be one: git laid it out, and nothing else writes to it."""
    if not (job.folder and job.project) or job.files or len(scratch.waiting) < _FEWEST_FOR_A_LAYER:
        return None
    state = job.folder.resolve()
    is_whole = state != job.project.resolve() and not any(state in p.parents for p in hidden)
    return state if is_whole else None


def _is_installed(entry: os.DirEntry[str]) -> bool:
    return bool(_INSTALLED.fullmatch(entry.name)) or (
        not entry.is_file(follow_symlinks=False)
        and any(os.path.lexists(f"{entry.path}/{name}") for name in _ENVIRONMENT_MARKERS)
    )


def _take_file(entry: os.DirEntry[str], place: str, scratch: Scratch, overlaid: set[Path]) -> None:
    with _unless_unreadable(place, scratch):
        if entry.is_symlink():
            scratch.make_way(place).symlink_to(Path(entry.path).readlink())
            scratch.links.append(Path(place))
        elif not entry.is_file():
            return  # A socket or pipe would be a way out of the sandbox.
        elif entry.stat().st_size > _MOST_BYTES and Path(place) not in overlaid:
            scratch.make_way(place).touch()
            scratch.lent[Path(place)] = Path(entry.path)
        else:
            scratch.waiting[place] = entry


@contextmanager
def _unless_unreadable(place: str, scratch: Scratch) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError):
        scratch.notes.append(f"Left out of the copy, as it cannot be read: {Path(place)}.")


def with_home(hidden: Sequence[Path]) -> list[Path]:
    paths = (Path.home(), *hidden)
    # A hidden file may be a link, which must be left out under its own name.
    return [path.resolve() if os.path.isdir(path) else path.absolute() for path in paths]  # noqa: PTH112


def is_off_limits(folder: Path, hidden: Sequence[Path]) -> bool:
    return folder in hidden or folder == folder.parent


def is_tool_folder(path: Path) -> bool:
    """Whether a tool, and not the user, filled this folder."""
    return path.name in _TOOL_FOLDERS or any(
        os.path.lexists(f"{path}/{marker}") for marker in _TOOL_MARKERS
    )


def _is_bulky(folder: Path) -> bool:
    tool_made = is_tool_folder(folder)
    most_entries = _MOST_TOOL_ENTRIES if tool_made else _MOST_OWN_ENTRIES
    size = 0
    # A tool's folder further down is lent by itself, and must not make its parent look large.
    for count, entry in enumerate(_walk(folder, into_tool_folders=tool_made)):
        size += min(_size_on_disk(entry), _MOST_BYTES)
        if count >= most_entries or size > 4 * _MOST_BYTES:
            return True
    return False


def _walk(folder: Path, into_tool_folders: bool = True) -> Iterator[os.DirEntry[str]]:
    pending = [folder]
    while pending:
        for entry in entries_of(pending.pop()):
            yield entry
            if entry.is_dir(follow_symlinks=False) and (
                into_tool_folders or not is_tool_folder(Path(entry.path))
            ):
                pending.append(Path(entry.path))


def entries_of(folder: Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from entries


def _size_on_disk(entry: os.DirEntry[str]) -> int:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return 0
    return int(getattr(status, "st_blocks", status.st_size // 512)) * 512


def _lay_over(files: Mapping[str, str | None], work: Path) -> None:
    for name, text in files.items():
        require_relative(name)
        target = work / name
        if not target.parent.resolve().is_relative_to(work):
            raise BadInput(f"{name} leads out of the working folder through a link.")
        try:
            _replace(target, text)
        except (IsADirectoryError, NotADirectoryError, FileExistsError) as error:
            raise BadInput(f"{name} cannot be both a file and a folder. Rename it.") from error


def _replace(target: Path, text: str | None) -> None:
    executable = not target.is_symlink() and os.access(target, os.X_OK)
    target.unlink(missing_ok=True)
    if text is not None:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode(errors="replace"))
        if executable or text.startswith("#!"):
            target.chmod(0o755)


def _remove(root: Path) -> None:
    try:
        shutil.rmtree(root)
    except (OSError, RecursionError):
        # A command may leave folders without permissions, or nested deeper than Python recurses.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            if program := shutil.which(command[0], path=os.defpath):
                subprocess.run([program, *command[1:], root], capture_output=True, check=False)
