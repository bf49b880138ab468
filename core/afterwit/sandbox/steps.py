"""Runs a check's steps, each on the files that it is about."""

import os
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit.model.checks import Check, Pin
from afterwit.model.errors import NotFound
from afterwit.sandbox.access import Access
from afterwit.sandbox.jobs import Job, Limits, OnOutput, RunResult
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.runner import run_job
from afterwit.sandbox.scratch import entries_of, is_tool_folder
from afterwit.sandbox.secret_files import secrets_in
from afterwit.sandbox.secret_values import Secrets
from afterwit.sandbox.suites import is_test
from afterwit.sandbox.versions import find_versions

_MANIFESTS = frozenset({"pyproject.toml", "setup.py", "setup.cfg"})


class RunOptions(Struct, frozen=True, kw_only=True):
    """How to run checks this once. The callbacks are called on the thread that runs the check."""

    # The project, for a check that needs one.
    folder: Path | None = None
    # No isolation at all.
    bare: bool = False
    # Called with "reproduce", "fix" or "current" as that step starts.
    on_step: Callable[[str], None] | None = None
    on_output: OnOutput | None = None
    stop: threading.Event | None = None


class Steps:
    """What the steps of one check share. Only one's own get the project's secret files."""

    def __init__(
        self,
        check: Check,
        options: RunOptions,
        home: Path | None,
        project: Path | None,
        *,
        is_own: bool,
    ) -> None:
        """Raises `NotFound` if a tool is missing."""
        self._options, self._hidden, self._is_own = options, [home] if home else [], is_own
        self._project, self._inside = project, check.pin.folder if check.pin else ""
        self._is_pinned = check.pin is not None
        tools = [os.path.join(self._inside, t) if "/" in t else t for t in check.tools]  # noqa: PTH118
        job = Job(
            command=("/bin/sh",),
            folder=project,
            tools=tuple(tools),
            setup=check.setup,
            postgres=check.postgres,
            image=check.image,
            limits=Limits(seconds=check.seconds),
            bare=options.bare,
        )
        self._job = Access(home).let_in(job, is_own=is_own) if home else job
        versions = find_versions(self._job, tools, self._hidden)
        if versions.missing:
            raise NotFound(_what_to_install(versions.missing))
        self._environment = versions.environment

    @cached_property
    def secrets(self) -> Secrets:
        return secrets_in(self._project)

    @property
    def lack(self) -> str:
        """Names the secret files that were withheld, as a possible cause of a failure."""
        top = self._project and self._project.resolve()
        withheld = () if self._is_own else sorted(self.secrets.files)
        names = [p.relative_to(top).as_posix() for p in withheld if top and top in p.parents]
        listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        return f"It may need {listed}, which a check that you did not write does not get." * bool(
            names
        )

    def run(
        self, name: str, script: str, files: Mapping[str, str], state: Path | None = None
    ) -> tuple[RunResult, str]:
        """The masked result, and the output as it was. `state` stands in for the project."""
        options = self._options
        if options.on_step:
            options.on_step(name)
        if self._is_pinned and (folder := state or self._project):
            script = _entering(folder, self._inside) + script
        job = replace(self._job, command=("/bin/sh", "-ec", f"{script}\n"), files=dict(files))
        if state:
            job = replace(job, folder=state, project=self._project)
        hidden = list(self._hidden)
        if not self._is_own:
            hidden += sorted(self.secrets.files | secrets_in(state).files)
        raw = run_job(job, hidden=hidden, on_output=options.on_output, stop=options.stop)
        return masked(raw, self._environment, self.secrets), raw.output


def masked(result: RunResult, environment: dict[str, str], secrets: Secrets) -> RunResult:
    texts = {text: secrets.mask(text) for text in {result.stdout, result.stderr, result.output}}
    return replace(
        result,
        stdout=texts[result.stdout],
        stderr=texts[result.stderr],
        output=texts[result.output],
        environment=environment,
    )


@contextmanager
def states_of(pin: Pin, repository: Repository) -> Iterator[tuple[Path, Path]]:
    """Folders with the state that fails and the one that passes."""
    with (
        repository.checkout(pin.after, pin.after_patch) as after,
        repository.checkout(pin.before, pin.before_patch, (after, pin.test_files)) as before,
    ):
        yield before, after


def _entering(folder: Path, inside: str) -> str:
    """Shell lines after which Python imports these sources, whatever copy is installed."""
    roots = dict.fromkeys(root.relative_to(folder) for root in _import_roots(folder, depth=2))
    path = ":".join(f'"$PWD"/{shlex.quote(root.as_posix())}'.removesuffix("/.") for root in roots)
    exporting = f'export PYTHONPATH={path}"${{PYTHONPATH:+:$PYTHONPATH}}"\n' if roots else ""
    return exporting + (f"cd ./{shlex.quote(inside)}\n" if inside else "")


def _import_roots(folder: Path, depth: int) -> Iterator[Path]:
    if any(os.path.lexists(folder / name) for name in _MANIFESTS):
        for place in (*_own_folders(folder), folder):
            has_code = place.name == "src" or any(map(_is_package, _own_folders(place)))
            if has_code and not _is_package(place):
                yield place
    elif depth:
        for inner in _own_folders(folder):
            yield from _import_roots(inner, depth - 1)


def _own_folders(folder: Path) -> list[Path]:
    inner = (
        Path(entry.path) for entry in entries_of(folder) if entry.is_dir(follow_symlinks=False)
    )
    return sorted(
        path
        for path in inner
        if not (path.name.startswith((".", "doc", "example", "build")) or is_test(f"{path.name}/"))
        if not is_tool_folder(path)
    )


def _is_package(folder: Path) -> bool:
    return os.path.lexists(folder / "__init__.py")


def _what_to_install(missing: Sequence[str]) -> str:
    names = {
        "the PostgreSQL server" if t in ("initdb", "pg_ctl", "postgres") else t for t in missing
    }
    return f"It needs {' and '.join(sorted(names))}, which the sandbox does not find. Install that."
