"""Finds out which system and tool versions a job gets, by asking inside the sandbox."""

import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from afterwit.model.environments import tool_name
from afterwit.sandbox.backends import backend_for
from afterwit.sandbox.jobs import Job, Limits, split_command
from afterwit.sandbox.runner import run_job

# Programs that are known to answer --version, each with the tool whose version matters for it.
_TOOL_BEHIND = {
    **{name: name for name in ("node", "git", "bash", "make", "gcc", "clang", "cmake", "go")},
    **{name: name for name in ("java", "ruby", "perl", "php", "sqlite3", "rustc", "dotnet")},
    **dict.fromkeys(("pytest", "pip", "tox", "mypy"), "python3"),
    **dict.fromkeys(("npm", "npx", "yarn", "pnpm"), "node"),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew", "javac"), "java"),
    "cargo": "rustc",
}
_POSTGRES = ("initdb", "pg_ctl", "psql", "postgres")
# Version managers choose by these files in the working folder.
_PINS = (
    ".python-version",
    ".tool-versions",
    ".node-version",
    ".ruby-version",
    "rust-toolchain",
    "rust-toolchain.toml",
)
_ASK = """
for tool; do
  command -v "$tool" >/dev/null || { echo "missing"; continue; }
  case $tool in
    initdb|pg_ctl|psql) ;;
    go|*/go) "$tool" version ;;
    *) "$tool" --version ;;
  esac 2>&1 </dev/null | head -n 3 | tr '\\n' ' '
  echo
done
"""


class Versions(Struct, frozen=True):
    environment: dict[str, str]
    missing: tuple[str, ...]


def tools_behind(job: Job) -> tuple[str, ...]:
    """What to ask for its version. Any other program might do its work instead of answering."""
    program = split_command(job.command)[1][0]
    place, slash, name = program.rpartition("/")
    settings = Path(job.project or job.folder or "", place, "..", "pyvenv.cfg")
    if slash and tool_name(name) != "python" and os.path.lexists(settings):
        return (f"{place}/python",)
    tool = name if tool_name(name) == "python" else _TOOL_BEHIND.get(name)
    return () if tool is None else (program if tool == name else tool,)


def find_versions(job: Job, tools: Sequence[str], hidden: Sequence[Path]) -> Versions:
    backend = backend_for(job)
    environment = {"os": f"{job.image or backend.name} (Linux)" if backend.runs_images else _os()}
    tools = list(dict.fromkeys([*tools, *(_POSTGRES if job.postgres else ())]))
    if not tools:
        return Versions(environment, ())
    folder = (job.project or job.folder or Path()).resolve()
    programs = [os.path.normpath(folder / tool) if "/" in tool else tool for tool in tools]
    question = Job(
        command=("/bin/sh", "-c", _ASK, "versions", *programs),
        tools=tuple(programs),
        variables=job.variables | split_command(job.command)[0],
        read_only=job.read_only,
        files=_pins(job.folder),
        image=job.image,
        bare=job.bare,
        limits=Limits(seconds=30),
    )
    answers = run_job(question, hidden=hidden).stdout.split("\n")
    missing = []
    for tool, answer in zip(tools, answers, strict=False):
        if answer == "missing":
            missing.append(tool)
        elif version := re.search(r"\d+(?:\.\d+)+", answer):
            environment[tool_name(Path(tool).name)] = version[0]
    return Versions(environment, tuple(missing))


def _pins(folder: Path | None) -> dict[str, str | None]:
    pins: dict[str, str | None] = {}
    for name in _PINS:
        with suppress(OSError, UnicodeError):
            if folder and (folder / name).is_file():
                pins[name] = (folder / name).read_text()
    return pins


def _os() -> str:
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        name = f"{release['ID'].capitalize()} {release.get('VERSION_ID', '')}"
        return f"{name.strip()} (Linux)"
    if version := platform.mac_ver()[0]:
        return f"macOS {version}"
    return f"{platform.system()} {platform.release()}"
