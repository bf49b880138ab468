"""The package caches that a build gets in place of the network.

Only the folders that hold packages are lent. The settings beside them hold credentials, so the
tool gets settings of the sandbox's own.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import platformdirs

from afterwit.sandbox.jobs import Job
from afterwit.sandbox.scratch import Scratch

_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh"),
    *(".config/git/credentials", ".config/go/env", ".local/share/keyrings", "Library/Keychains"),
    *(".m2/settings.xml", ".m2/settings-security.xml", ".gem/credentials"),
)
_ADDRESS_WITH_SECRET = re.compile(r"https?://[^/]*@|\?")


class Supplies:
    """What a job gets from outside its project. A back end shows each folder at its own path."""

    def __init__(self, scratch: Scratch, private: PurePath, *, is_offline: bool, in_place: bool):
        self._home = scratch.private / "home"
        # The home folder, as the job sees it.
        self.home = private / "home"
        self.is_offline = is_offline
        # Whether the back end can cover a folder of this machine with one of the job's own.
        self.in_place = in_place
        self.covers: dict[Path, Path] = {}
        self.read_only: list[Path] = []
        # Copy-on-write where the back end can, else read-only.
        self.caches: list[Path] = []
        # Shell lines that run before the job.
        self.preamble: list[str] = []

    def lend(self, cache: Path, name: str = "") -> bool:
        """`name` is where the tool looks for it, in the job's home folder."""
        if not os.path.isdir(cache):  # noqa: PTH112 - Path's may raise
            return False
        if any(place.is_relative_to(cache.resolve()) for place in credential_places()):
            return False
        self.caches.append(cache.resolve())
        if name:
            self.link(name, cache.resolve())
        return True

    def link(self, name: str, target: Path) -> None:
        place = self._home / name
        # Through an earlier link, this would write into the user's own folder.
        if place.parent.resolve().is_relative_to(self._home):
            with suppress(FileExistsError):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(target)

    def write(self, name: str, text: str) -> None:
        (self._home / name).parent.mkdir(parents=True, exist_ok=True)
        (self._home / name).write_text(text, "utf-8")

    def export(self, name: str, value: object) -> None:
        self.preamble.append(f"export {name}={shlex.quote(str(value))}")


def supply(
    job: Job,
    scratch: Scratch,
    private: PurePath,
    *,
    is_offline: bool = True,
    in_place: bool = False,
) -> Supplies:
    """Prepares the job's home folder and variables, given where it sees its private folder."""
    supplies = Supplies(scratch, private, is_offline=is_offline, in_place=in_place)
    for name, value in job.variables.items():
        supplies.export(name, value)
    if job.caches and scratch.source:
        words = set(re.findall(r"[\w.-]+", " ".join((*job.command, *job.tools))))
        for tool in _TOOLS:
            if scratch.file_names.intersection(tool.files) or words.intersection(tool.programs):
                tool.prepare(supplies)
    home = Path.home().resolve()
    for folder in sorted(job.read_only):
        if os.path.isdir(folder):  # noqa: PTH112
            supplies.read_only.append(folder)
            if folder.is_relative_to(home):
                supplies.link(str(folder.relative_to(home)), folder)
        else:
            scratch.notes.append(f"Not let in, as this machine has no such folder: {folder}.")
    scratch.write_preamble(supplies.preamble)
    return supplies


def credential_places() -> Iterator[Path]:
    yield from (Path.home() / name for name in _CREDENTIALS)
    cargo, gradle = _place("CARGO_HOME", ".cargo"), _place("GRADLE_USER_HOME", ".gradle")
    yield from (cargo / name for name in ("credentials", "credentials.toml", "config.toml"))
    yield from (gradle / name for name in ("gradle.properties", "init.gradle", "init.d"))


def _maven(job: Supplies) -> None:
    settings = re.sub(r"(?s)<!--.*?-->", "", _text(Path.home() / ".m2/settings.xml"))
    named = re.search(r"-Dmaven\.repo\.local=(\S+)", os.environ.get("MAVEN_OPTS", ""))
    named = named or re.search(r"<localRepository>\s*([^<]+?)\s*</", settings)
    place = named[1].replace("${user.home}", str(Path.home())) if named else ".m2/repository"
    job.lend(Path.home() / place, ".m2/repository")
    job.lend(Path.home() / ".m2/wrapper", ".m2/wrapper")
    if job.is_offline:
        job.write(".m2/settings.xml", "<settings><offline>true</offline></settings>\n")
    # Java takes its home from the account, not from HOME. And Maven disowns a package that came
    # from a mirror which its settings no longer name, unless it finds no record of that.
    options = f" -Duser.home={job.home} -Daether.enhancedLocalRepository.trackingFilename=_sandbox"
    job.preamble.append(f'export MAVEN_OPTS="$MAVEN_OPTS"{shlex.quote(options)}')


def _gradle(job: Supplies) -> None:
    root = _place("GRADLE_USER_HOME", ".gradle")
    job.export("GRADLE_USER_HOME", job.home / ".gradle")
    if job.lend(root / "caches/modules-2", ".gradle/shared/modules-2"):
        job.export("GRADLE_RO_DEP_CACHE", job.home / ".gradle/shared")
    for name in ("wrapper", "jdks"):
        job.lend(root / name, f".gradle/{name}")
    if job.is_offline:
        job.write(".gradle/init.d/offline.gradle", "gradle.startParameter.offline = true\n")


def _cargo(job: Supplies) -> None:
    import tomlkit

    root = _place("CARGO_HOME", ".cargo").resolve()
    settings = _cargo_sources(root)
    job.write(".cargo/config.toml", tomlkit.dumps(settings))
    for source in settings["source"].values():
        for kind in source.keys() & {"directory", "local-registry"}:
            job.lend(Path(source[kind]))
    # Cargo builds every dependency anew when its source has moved.
    in_place = job.in_place and os.path.isdir(root) and root != Path.home()  # noqa: PTH112
    for name in ("registry", "git", "bin"):
        is_covered = in_place and not os.path.islink(root / name)  # noqa: PTH114
        job.lend(root / name, "" if is_covered else f".cargo/{name}")
    if in_place:
        job.covers[root] = Path("home/.cargo")
    job.export("CARGO_HOME", root if in_place else job.home / ".cargo")
    if job.is_offline:
        job.export("CARGO_NET_OFFLINE", "true")


def _cargo_sources(root: Path) -> dict[str, dict[str, dict[str, str]]]:
    """Where the user's settings say that packages come from, and no more."""
    given: dict[str, Any] = {}
    with suppress(ValueError):
        given = tomllib.loads(_text(root / "config") or _text(root / "config.toml"))
    places = ("directory", "local-registry")
    keys = (*places, "replace-with", "registry", "index", "git", "branch", "tag", "rev")
    kept: dict[str, dict[str, dict[str, str]]] = {"source": {}, "registries": {}}
    for table, entries in kept.items():
        with suppress(AttributeError, TypeError):  # Cargo would refuse such a file too.
            for name, entry in given.get(table, {}).items():
                entries[name] = {
                    key: str((root.parent / value).resolve()) if key in places else value
                    for key, value in entry.items()
                    if key in keys and not _ADDRESS_WITH_SECRET.search(value)
                }
    return kept


def _go(job: Supplies) -> None:
    file = platformdirs.user_config_path("go", appauthor=False, roaming=True) / "env"
    lines = _text(Path(os.environ.get("GOENV") or file)).splitlines()
    given = dict(line.partition("=")[::2] for line in lines) | os.environ
    workspace = Path(given.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")
    modules = Path(given.get("GOMODCACHE") or workspace / "pkg/mod").resolve()
    if job.lend(modules, "go/pkg/mod"):
        job.export("GOMODCACHE", modules)
    # Without it every run compiles the standard library. Go cannot use one that is read-only.
    built = Path(given.get("GOCACHE") or platformdirs.user_cache_path("go-build")).resolve()
    if job.lend(built):
        job.preamble.append("[ ! -w {0} ] || export GOCACHE={0}".format(shlex.quote(str(built))))
    if job.is_offline:
        job.export("GOPROXY", "off")


def _npm(job: Supplies) -> None:
    settings = dict(re.findall(r"(?m)^\s*([@\w:-]+)\s*=\s*(\S.*?)\s*$", _text(_npmrc())))
    for name, value in os.environ.items():
        if name.lower() in ("npm_config_cache", "npm_config_registry"):
            settings[name.lower().removeprefix("npm_config_")] = value
    root = Path.home() / settings.get("cache", ".npm").removeprefix("~/")
    job.lend(root / "_cacache", ".npm/_cacache")
    # The cache knows a package by its registry's address.
    lines = [
        f"{name}={value}"
        for name, value in settings.items()
        if name.rpartition(":")[2] == "registry" and not _ADDRESS_WITH_SECRET.search(value)
    ]
    lines += ["offline=true", "update-notifier=false"] if job.is_offline else []
    job.write(".npmrc", "".join(f"{line}\n" for line in lines))


def _npmrc() -> Path:
    return _place("NPM_CONFIG_USERCONFIG", ".npmrc")


def _place(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def _text(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        return file.read_text("utf-8").removeprefix("\ufeff") if file.is_file() else ""
    return ""


class _Tool(NamedTuple):
    """Its cache is lent when the project has one of `files`, or the command names a program."""

    files: tuple[str, ...]
    programs: tuple[str, ...]
    prepare: Callable[[Supplies], None]


_TOOLS = (
    _Tool(("pom.xml",), ("mvn", "mvnw"), _maven),
    _Tool(("build.gradle", "build.gradle.kts"), ("gradle", "gradlew"), _gradle),
    _Tool(("Cargo.toml",), ("cargo",), _cargo),
    _Tool(("go.mod",), ("go",), _go),
    _Tool(("package.json",), ("npm", "npx"), _npm),
)
