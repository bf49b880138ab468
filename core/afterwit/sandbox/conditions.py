"""All that one run of a command depended on, as far as it can be seen."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit.sandbox.jobs import Job, split_command
from afterwit.sandbox.scratch import entries_of, with_home
from afterwit.sandbox.secret_values import Secrets
from afterwit.sandbox.snapshots import Snapshot, take_snapshot
from afterwit.sandbox.toolchains import find_toolchains
from afterwit.sandbox.work_tree import WorkTree, read_work_tree
from afterwit.text.masking import MASK


class Conditions(Struct, frozen=True, kw_only=True):
    command: tuple[str, ...]
    # Those that were let in. The command may set more, in front of its program.
    variables: dict[str, str]
    # Versions by name.
    packages: dict[str, str]
    # In a repository git knows the files. Anywhere else, they are copied.
    work_tree: WorkTree | None = None
    files: Snapshot = Snapshot()

    @property
    def all_variables(self) -> dict[str, str]:
        return self.variables | split_command(self.command)[0]

    def masked(self, secrets: Secrets) -> "Conditions":
        """Fit to be kept. Masking is slow, and most runs have no use for their conditions."""
        tree = self.work_tree
        own, words = split_command(self.command)
        assignments = [f"{name}={_masked(name, value, secrets)}" for name, value in own.items()]
        return replace(
            self,
            command=(*assignments, *map(secrets.mask, words)),
            variables={name: _masked(name, text, secrets) for name, text in self.variables.items()},
            work_tree=tree and replace(tree, patch=secrets.mask(tree.patch)),
            files=self.files.masked(secrets),
        )


def conditions_of(job: Job, home: Path, secrets: Secrets) -> Conditions:
    folder, hidden = job.folder and job.folder.resolve(), with_home([home])
    tree = read_work_tree(folder, job.files, [*hidden, *secrets.files]) if folder else None
    files = take_snapshot(folder, secrets, [home]) if folder and not tree else Snapshot()
    return Conditions(
        command=job.command,
        variables=job.variables,
        packages=dict(_packages(job, folder, hidden)),
        work_tree=tree,
        files=files if tree else files.overlaid(job.files),
    )


def command_key(folder: Path | None, command: Sequence[str]) -> str:
    words = "\0".join([str(folder and folder.resolve()), *command])
    return hashlib.sha256(os.fsencode(words)).hexdigest()[:32]


def _masked(name: str, value: str, secrets: Secrets) -> str:
    """Its name may be all that shows a value to be a secret."""
    line = secrets.mask(f"{name}={value}")
    return line.removeprefix(f"{name}=") if line.startswith(f"{name}=") else MASK


def _packages(job: Job, folder: Path | None, hidden: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """What is installed for Python and for Node. Other tools' projects name their versions."""
    own, command = split_command(job.command)
    tools = find_toolchains(replace(job, command=command, variables=own), folder, hidden)
    for root in tools.folders:
        for place in (root, *root.glob("lib/py*/site-packages")):
            for entry in entries_of(place) if place.name == "site-packages" else ():
                if entry.name.endswith(".dist-info"):
                    name, _, version = entry.name.removesuffix(".dist-info").partition("-")
                    yield name.lower().replace("_", "-"), version
    if folder is None:
        return
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        wanted = json.loads((folder / "package.json").read_bytes())
        names = {*wanted.get("dependencies", ()), *wanted.get("devDependencies", ())}
        names |= {entry.name for entry in entries_of(folder / "node_modules")}
        for name in sorted(names):
            with suppress(OSError, ValueError, LookupError, TypeError):
                manifest = folder / "node_modules" / name / "package.json"
                yield name, str(json.loads(manifest.read_bytes())["version"])
