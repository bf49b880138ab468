"""Which of this machine's programs a sandbox gets to see."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from msgspec import Struct

from afterwit.sandbox.jobs import Job
from afterwit.sandbox.scratch import Scratch

SYSTEM_FOLDERS = tuple(
    Path(name)
    for name in ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store")
)

# Version managers install into the home folder. A row applies when PATH leads into its first
# folder; it shows only folders that hold programs, never those with settings or credentials.
_MANAGERS: tuple[tuple[tuple[str, ...], dict[str, str]], ...] = (
    ((".pyenv",), {}),
    ((".rbenv",), {}),
    ((".nodenv",), {}),
    ((".nvm/versions",), {}),
    ((".local/share/uv/python",), {}),
    ((".local/share/mise/installs",), {}),
    ((".sdkman/candidates",), {}),
    ((".asdf",), {"ASDF_DATA_DIR": ".asdf"}),
    (("go/bin",), {}),
)
# Variables that choose an installation, each with a program by which to know one.
_HOMES = {"JAVA_HOME": "bin/java", "GOROOT": "bin/go", "MAVEN_HOME": "bin/mvn"}
_VERSION_CHOICES = ("RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION")
# An installation in no usual place, known by a file in it.
_UNPACKED = (
    "libexec/pyenv",
    "libexec/rbenv",
    "libexec/nodenv",
    "lib/jvm.cfg",
    "bin/m2.conf",
    "pkg/tool",
    "include/node/node.h",
    "init.d/readme.txt",
)
_POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
# In the finder that setuptools writes for an editable install: {'package': '/its/place'}.
_MAPPED_PLACE = re.compile(r"': '(/[^']+)'")


class Toolchains(Struct, frozen=True):
    # Shown read-only, beside the system folders.
    folders: tuple[Path, ...]
    search_path: tuple[Path, ...]
    variables: dict[str, str]


def find_toolchains(job: Job, folder: Path | None, hidden: Sequence[Path]) -> Toolchains:
    """The installations that PATH, the command and the project's own environment lead to."""
    given = os.environ | job.variables
    on_path = [Path(part) for part in os.get_exec_path(given) if Path(part).is_absolute()]
    wanted = list(on_path)
    # The program need not come first, as in `env NAME=value .venv/bin/python`.
    words = (*job.command[:8], *job.tools)
    named = [(folder or Path(os.sep)) / word for word in words if os.sep in word]
    wanted += [path.parent for path in named if os.access(path, os.X_OK)]
    if folder:
        wanted += [folder / ".venv" / "bin", folder / "venv" / "bin"]
    variables = {name: os.environ[name] for name in _VERSION_CHOICES if name in os.environ}
    for name, inside in _HOMES.items():
        if given.get(name, "").startswith(os.sep) and os.access(f"{given[name]}/{inside}", os.X_OK):
            variables[name] = given[name]
            wanted.append(Path(given[name], "bin"))
    called = (job.command[0], *job.tools)
    program = [path for name in called for path in _program_on_path(name, on_path)]
    wanted += [path.resolve().parent for path in program]
    roots = [
        root
        for programs in dict.fromkeys(wanted)
        for root in _installations(Path(os.path.normpath(programs)), variables)
    ]
    # One in a folder of odds and ends, such as ~/.local/bin, is shown without its neighbours.
    alone = [path for path in program if not _is_inside(path, roots)]
    folders = [
        root
        for root in (*roots, *alone, *_user_packages(variables))
        if os.path.exists(root)  # noqa: PTH110 - Path.exists raises on another user's folder
        and not _is_inside(root, SYSTEM_FOLDERS)
        and not any(secret.is_relative_to(root.resolve()) for secret in hidden)
    ]
    visible = (*SYSTEM_FOLDERS, *folders, *job.read_only, *([folder] if folder else []))
    search_path = [
        p for p in on_path if _is_inside(p, visible) or any(p == x.parent for x in alone)
    ]
    search_path += [Path("/usr/bin"), Path("/bin"), *_postgres_folders()]
    return Toolchains(tuple(sorted(set(folders))), tuple(dict.fromkeys(search_path)), variables)


def _program_on_path(name: str, on_path: Sequence[Path]) -> list[Path]:
    found = os.sep not in name and shutil.which(name, path=os.pathsep.join(map(str, on_path)))
    return [Path(found)] if found else []


def _user_packages(variables: dict[str, str]) -> list[Path]:
    """What `pip install --user` installed."""
    base = Path.home() / ".local"
    packages = list(base.glob("lib/python3*/site-packages"))
    if packages:
        variables["PYTHONUSERBASE"] = str(base)
    return packages


def _installations(programs: Path, variables: dict[str, str]) -> Iterator[Path]:
    home = Path.home()
    for folders, settings in _MANAGERS if _is_inside(programs, [home]) else ():
        if _is_inside(programs, [home / folders[0]]):
            variables.update({name: str(home / value) for name, value in settings.items()})
            yield from (home / name for name in folders)
            return
    prefix = programs.parent
    if os.path.lexists(programs / "rustup"):
        variables["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(home / ".rustup")
        yield Path(variables["RUSTUP_HOME"]).absolute()
        if os.path.lexists(programs / "cargo") and "cargo" in prefix.name:
            yield programs
    if os.path.lexists(prefix / "pyvenv.cfg"):
        yield prefix
        yield from _interpreter_prefixes(programs / "python")
        yield from _editable_code(prefix)
    elif os.path.lexists(prefix / "conda-meta"):
        yield prefix
        yield from _editable_code(prefix)
    elif prefix != home / ".local" and any(os.path.lexists(prefix / name) for name in _UNPACKED):
        yield prefix


def editable_roots(tools: Toolchains, scratch: Scratch, work: PurePath) -> dict[str, str]:
    """Where the copy has another path, an editable install must not lead back to the original."""
    source = scratch.source
    roots = [
        str(work / folder.parent.relative_to(source))
        for folder in tools.folders
        if source and source in folder.parents and _is_code(folder)
    ]
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys(roots))} if roots else {}


def _editable_code(environment: Path) -> Iterator[Path]:
    """The packages and modules of editable installs, without the rest of their projects."""
    named: list[Path] = []
    for packages in environment.glob("lib/py*/site-packages"):
        with suppress(OSError, ValueError):
            for entry in os.listdir(packages):  # noqa: PTH208 - a Path for each entry is slow
                if entry.endswith(".pth"):
                    lines = (packages / entry).read_text().splitlines()
                    named += [p for line in lines if line[:1] == "/" for p in Path(line).glob("*")]
                elif entry.startswith("__editable__") and entry.endswith(".py"):
                    for place in _MAPPED_PLACE.findall((packages / entry).read_text()):
                        named += [Path(place), Path(f"{place}.py")]
    for path in named:
        if _is_code(path) and not os.path.islink(path):  # noqa: PTH114 - Path's may raise
            yield path


def _is_code(path: Path) -> bool:
    return path.suffix == ".py" or os.path.lexists(path / "__init__.py")


def _interpreter_prefixes(python: Path) -> Iterator[Path]:
    """Every installation on the chain of links from a virtual environment to its Python."""
    for _ in range(8):
        try:
            python = Path(os.path.normpath(python.parent / python.readlink()))
            prefix = python.parent.parent
            is_installation = any(prefix.glob("lib/py*/os.py"))
        except OSError:
            return
        if is_installation:
            yield from (prefix, prefix.resolve())


def _postgres_folders() -> list[Path]:
    """The newest server's programs, which packagers keep off PATH."""
    found = [path for pattern in _POSTGRES_FOLDERS for path in Path(os.sep).glob(pattern)]
    found.sort(key=lambda path: [int(number) for number in re.findall(r"\d+", str(path))])
    return found[-1:]


def _is_inside(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)
