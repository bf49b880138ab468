"""A lesson drafted from a failed run, a later pass, and what differed between them."""

import os
import re
import shlex
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit.model.checks import MOST_CHECK_SECONDS, TOOL, Check, Pin, validate_check
from afterwit.model.environments import tool_name
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.sandbox.conditions import Conditions
from afterwit.sandbox.differences import Differences, Seen, describe
from afterwit.sandbox.jobs import Job, shell_line, split_command
from afterwit.sandbox.symptoms import Symptom
from afterwit.sandbox.versions import tools_behind
from afterwit.store.projects import project_at
from afterwit.text.cleaning import fenced
from afterwit.text.masking import MASK

# Outside a repository a project this small goes into the check whole.
_MOST_OWN_FILES = 200
_NO_MESSAGE = "the command failed"


class LessonFromRuns(Struct, frozen=True, kw_only=True):
    lesson: Lesson
    diff: str
    # The ids of the two attempts. The passing one also names the draft.
    failed: str
    passed: str
    why_no_check: str = ""


class _NoCheck(Exception):
    pass


def draft_lesson(
    job: Job, symptom: Symptom, failed: Seen, passed: Seen, changes: Differences
) -> LessonFromRuns:
    """Says only what the two runs showed. Why it failed is for a person to add."""
    before, after = failed.conditions, passed.conditions
    failing, passing = shell_line(before.command), shell_line(after.command)
    diff = describe(changes, failing, passing)
    try:
        check, why_not = _check(job, symptom, before, after, changes), ""
    except _NoCheck as obstacle:
        check, why_not = None, f"It has no check: {obstacle}."
    remedies = changes.remedies(symptom.error)
    if changes.files:
        remedies.append(f"look at {_listed(changes.files)}")
    *others, last = remedies
    how = f"with “{symptom.line}”" if symptom.line else "without a message"
    lesson = Lesson(
        title=symptom.title or f"{failing} fails without a message",
        rule=f"When `{failing}` fails {how}, {', '.join(others)}{' and ' * bool(others)}{last}.",
        prevention=fenced(diff.rstrip()),
        verification=f"`{passing}` passes.",
        error=symptom.error,
        component=tool_name(Path(split_command(after.command)[1][0]).name),
        project=project_at(job.folder) if job.folder else "",
        check=check,
    )
    return LessonFromRuns(
        lesson=lesson, diff=diff, failed=failed.attempt, passed=passed.attempt, why_no_check=why_not
    )


def _listed(files: list[str]) -> str:
    return ", ".join(files[:3]) + (f" and {len(files) - 3} more" if files[3:] else "")


def _check(
    job: Job, symptom: Symptom, before: Conditions, after: Conditions, changes: Differences
) -> Check:
    """One that replays the failed run and the passing one."""
    if changes.obstacle:
        raise _NoCheck(changes.obstacle)
    commands = [before.command, after.command]
    programs = [split_command(command)[1][0] for command in commands]
    if changes.versions and programs[0] == programs[1] and not changes.variables:
        raise _NoCheck("what was installed when it failed is no longer there")
    is_pinned = bool(before.work_tree)
    if not is_pinned:
        commands = [_standing_alone(command, job.folder, before) for command in commands]
    reproduce, fix = (
        _variables_of(each, changes) + shell_line(command)
        for each, command in zip((before, after), commands, strict=True)
    )
    if MASK in reproduce + fix:
        raise _NoCheck("the command needs a secret")
    if not symptom.expected:
        reproduce += f' || {{ echo "{_NO_MESSAGE}"; exit 1; }}'
    tools = [tool for command in commands for tool in _tools(replace(job, command=command))]
    check = Check(
        setup=job.setup,
        reproduce=reproduce,
        expected_error=symptom.expected or _NO_MESSAGE,
        fix=fix,
        tools=tuple(dict.fromkeys(t for t in tools if is_pinned or "/" not in t or t[0] == "/")),
        postgres=job.postgres,
        image=job.image,
        seconds=min(job.limits.seconds, MOST_CHECK_SECONDS),
    )
    if job.folder and (old := before.work_tree) and (new := after.work_tree):
        pin = Pin(
            project=project_at(job.folder),
            before=old.commit,
            before_patch=old.patch,
            after=new.commit,
            after_patch=new.patch,
            folder=new.folder,
            tests=symptom.tests,
            errors=symptom.errors,
        )
        check = replace(check, pin=pin)
    else:
        texts = after.files.texts
        removed = [name for name in changes.files if name not in texts]
        check = replace(
            check,
            files=before.files.texts,
            fix_files={name: texts[name] for name in changes.files if name in texts},
            fix=f"rm -f -- {shlex.join(removed)}\n{fix}" if removed else fix,
        )
    try:
        validate_check(check)
    except BadInput as error:
        if error.field != "files":
            raise _NoCheck(str(error).partition(". ")[0].rstrip(".")) from error
        what = "the uncommitted work" if is_pinned else "this folder, which no commit holds,"
        raise _NoCheck(f"{what} is over 512 KB") from error
    return check


def _variables_of(run: Conditions, changes: Differences) -> str:
    """Shell lines for those that differ, unless the command sets them. The rest are let in."""
    own = split_command(run.command)[0]
    return "".join(
        f"export {name}={shlex.quote(run.variables[name])}\n"
        if name in run.variables
        else f"unset {name}\n"
        for name, _, _ in changes.variables
        # A secret comes from whoever runs the check.
        if name not in own and MASK not in run.variables.get(name, "")
    )


def _standing_alone(
    command: tuple[str, ...], folder: Path | None, failed: Conditions
) -> tuple[str, ...]:
    """For a check that brings its own files, and so runs in another folder."""
    if len(failed.files.texts) > _MOST_OWN_FILES:
        raise _NoCheck(f"this folder has over {_MOST_OWN_FILES} files, and no commit holds it")
    program, *arguments = split_command(command)[1]
    if folder is None:
        return command
    folder = folder.resolve()
    if re.search(rf"\bgit\b|\.\./|{re.escape(str(folder))}", " ".join(["", *arguments])) or (
        program == "git"
    ):
        raise _NoCheck("the command needs more than this folder's files, and no commit holds it")
    if "/" in program and os.path.normpath(program) not in failed.files.marks:
        program = os.path.normpath(folder / program)
    return (*command[: len(command) - len(arguments) - 1], program, *arguments)


def _tools(job: Job) -> list[str]:
    program = split_command(job.command)[1][0]
    named = (*([] if "/" in program else [program]), *tools_behind(job))
    return [tool for tool in named if TOOL.fullmatch(tool)]
