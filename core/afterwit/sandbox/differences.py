"""What was different when a command that had failed came to pass."""

import difflib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from afterwit.model.errors import Failed
from afterwit.sandbox.conditions import Conditions
from afterwit.sandbox.history import text_diff
from afterwit.sandbox.jobs import split_command
from afterwit.sandbox.secret_values import Secrets
from afterwit.sandbox.settings import SETTINGS_FILE
from afterwit.sandbox.snapshots import Snapshot, changed_files, is_text_change
from afterwit.sandbox.work_tree import WorkTree, compare_work_trees
from afterwit.text.masking import MASK

_LONGEST_DIFF = 20_000
_MOST_LISTED = 40


class Seen(Struct, frozen=True):
    """One recorded run."""

    attempt: str
    conditions: Conditions
    # The system and tool versions.
    environment: dict[str, str]


class Step(NamedTuple):
    """A named thing's two values. None where it was not there."""

    name: str
    old: str | None
    new: str | None


class Differences(Struct, frozen=True, kw_only=True):
    files: list[str]
    file_diff: str
    # Why the files' two states cannot be made again; empty if they can.
    obstacle: str
    # Of the command, as (words taken out, words put in their place).
    words: list[tuple[str, str]]
    variables: list[Step]
    # Of tools and installed packages.
    versions: list[Step]

    def __bool__(self) -> bool:
        return bool(self.files or self.words or self.variables or self.versions)

    def remedies(self, error: str) -> list[str]:
        """As instructions. Of many packages, those that `error` names stand for the rest."""
        named = [s for s in self.versions if _is_named(s.name, error)] or self.versions
        versions = [_version_remedy(step) for step in named[:3]]
        # Beside an edit, an option such as -x or -v is seldom a part of the fix.
        words = [] if self.files else self.words
        return [
            *map(_variable_remedy, self.variables),
            # Where a program lies says less than its version does.
            *(_word_remedy(*pair) for pair in words if not (versions and _is_place(*pair))),
            *versions,
            *([f"bring {len(named) - 3} more packages in line"] if named[3:] else []),
        ]


def differences(folder: Path | None, failed: Seen, passed: Seen, secrets: Secrets) -> Differences:
    """`failed` is masked already, and `passed` is not."""
    before, after = failed.conditions, passed.conditions.masked(secrets)
    old, new = (split_command(each.command)[1] for each in (before, after))
    words = [
        (shlex.join(old[a:b]), shlex.join(new[c:d]))
        for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]
    variables = _steps(before.all_variables, after.all_variables)
    tools = failed.environment.keys() & passed.environment.keys()
    versions = [s for s in _steps(failed.environment, passed.environment) if s.name in tools]
    # Another interpreter has other packages, all of which may differ.
    versions = versions or _steps(before.packages, after.packages)
    if folder and before.work_tree and after.work_tree and passed.conditions.work_tree:
        trees = (before.work_tree, after.work_tree, passed.conditions.work_tree)
        files, diff, obstacle = _in_repository(folder, *trees)
        if not (files or words or variables or versions):
            files = [step.name for step in _steps(trees[0].others, trees[1].others)]
            diff = "".join(f"{name} changed\n" for name in files[:_MOST_LISTED])
            obstacle = "the files that changed are ignored by git, secret or binary"
    elif before.work_tree or after.work_tree:
        files, diff, obstacle = [], "", "only one of the runs was in a repository"
    else:
        files, diff, obstacle = _in_plain_folder(before.files, after.files)
    if files == [SETTINGS_FILE]:
        files, diff = [], ""
    diff = secrets.mask(diff[: 10 * _LONGEST_DIFF])
    if len(diff) > _LONGEST_DIFF:
        diff = f"{diff[:_LONGEST_DIFF]}\n[the rest is left out]\n"
    return Differences(
        files=files,
        file_diff=diff,
        obstacle=obstacle,
        words=words,
        variables=variables,
        versions=versions,
    )


def describe(changes: Differences, failing: str, passing: str) -> str:
    """All of it as one diff, given the two command lines."""
    parts = [text_diff(failing, passing, "command that failed", "command that passed")]
    for what, steps, form in (
        ("variables", [s for s in changes.variables if not _sets(s, failing, passing)], "{}={}"),
        ("versions", changes.versions[:_MOST_LISTED], "{} {}"),
    ):
        old = "\n".join(form.format(s.name, s.old) for s in steps if s.old is not None)
        new = "\n".join(form.format(s.name, s.new) for s in steps if s.new is not None)
        parts.append(text_diff(old, new, f"{what} when it failed", f"{what} when it passed"))
    return "".join(parts) + changes.file_diff


def _sets(variable: Step, *lines: str) -> bool:
    return any(f" {variable.name}=" in f" {line}" for line in lines)


def _in_repository(
    folder: Path, before: WorkTree, after: WorkTree, unmasked: WorkTree
) -> tuple[list[str], str, str]:
    amiss = "uncommitted work holds a secret, or text that is not UTF-8, or its commit is gone"
    for one, other, obstacle in (
        (before, after, ""),
        (before, unmasked, amiss),
        (replace(before, patch=""), unmasked, f"{amiss}. The diff starts at the last commit"),
    ):
        try:
            files, diff = compare_work_trees(folder, one, other)
        except Failed:
            continue
        # Source before lock files and other bulk, since a long diff is cut.
        sections = re.split(r"(?m)^(?=diff --git )", re.sub(r"(?m)^index \w+\.\..*\n", "", diff))
        sections.sort(key=lambda section: len(section) > _LONGEST_DIFF // 4)
        return files, "".join(sections), obstacle
    return [], "", amiss


def _in_plain_folder(before: Snapshot, after: Snapshot) -> tuple[list[str], str, str]:
    files = changed_files(before, after)
    diffs = [
        text_diff(before.texts.get(name, ""), after.texts.get(name, ""), f"a/{name}", f"b/{name}")
        if is_text_change(name, before, after)
        else f"{name} changed\n"
        for name in files
    ]
    # A masked file may no longer work.
    is_held = before.is_whole and not any(
        MASK in text for name, text in before.texts.items() if name not in files
    )
    is_held &= all(is_text_change(name, before, after) for name in files)
    obstacle = "" if is_held else "this folder is more than text, and no commit holds it"
    return files, "".join(diffs), obstacle


def _steps(before: Mapping[str, str], after: Mapping[str, str]) -> list[Step]:
    steps = (Step(name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
    return [step for step in steps if step.old != step.new]


def _is_named(package: str, error: str) -> bool:
    name = re.sub(r"[-_.]", "[-_.]", re.sub(r"[^\w.-]", ".", package))
    return bool(re.search(rf"(?i)(?<![\w-]){name}(?![\w-])", error))


def _variable_remedy(step: Step) -> str:
    if step.new is None:
        return f"unset {step.name}"
    if MASK in step.new or step.name == "PATH":
        return f"{'set' if step.old is None and step.name != 'PATH' else 'change'} {step.name}"
    return f"set `{step.name}={shlex.quote(step.new)}`"


def _word_remedy(old: str, new: str) -> str:
    if old and new:
        return f"use `{new}` in place of `{old}`"
    return f"add `{new}`" if new else f"leave out `{old}`"


def _is_place(old: str, new: str) -> bool:
    return "bin/" in old + new and " " not in old + new


def _version_remedy(step: Step) -> str:
    if step.old and step.new:
        return f"use {step.name} {step.new} in place of {step.old}"
    return f"install {step.name} {step.new}" if step.new else f"remove {step.name}"
