"""Runs a check's two steps, and judges them. Needs no store."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from afterwit.model.checks import (
    Check,
    CurrentVerdict,
    Pin,
    Verdict,
    shows_expected_error,
    validate_check,
)
from afterwit.model.errors import AfterwitError, BadInput, NotFound
from afterwit.model.fix_steps import hides_its_failure, runs_what_failed
from afterwit.sandbox.jobs import RunResult, RunStatus
from afterwit.sandbox.output import error_line
from afterwit.sandbox.reports import failed_tests, was_seen_to_pass
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.steps import RunOptions, Steps, states_of
from afterwit.store.projects import names_at
from afterwit.text.masking import MASK

_NOT_INSTALLED = re.compile(r"(?i)no module named|cannot find (module|package)|not found")


class Trial(Struct, frozen=True):
    verdict: Verdict | CurrentVerdict
    reason: str
    reproduce: RunResult | None = None
    fix: RunResult | None = None
    # In place of those two, when only today's code was tested.
    current: RunResult | None = None

    @property
    def steps(self) -> dict[str, RunResult]:
        steps = {"reproduce": self.reproduce, "fix": self.fix, "current": self.current}
        return {name: result for name, result in steps.items() if result}

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.steps.values())


STOPPED = Trial("skipped", "Stopped before it ended.")
VERIFIED = "The failure happened, and the fix held."

type Step = Callable[[], tuple[RunResult, str]]


def run_check(
    check: Check, options: RunOptions, home: Path | None = None, *, is_own: bool = False
) -> Trial:
    """A check that cannot run here is skipped, with the reason."""
    try:
        validate_check(check)
        if check.pin:
            return _replay(check, check.pin, options, home, is_own)
        project = project_of(check, options.folder)
        steps = Steps(check, options, home, project, is_own=is_own)
        script, files = todays_fix(check, project) if project else (check.fix, None)
        return _judge(
            check,
            steps,
            lambda: steps.run("reproduce", check.reproduce, check.files),
            lambda: steps.run(
                "fix", script, check.files | check.fix_files if files is None else files
            ),
        )
    except AfterwitError as error:
        return Trial("skipped", str(error))


def repository_of(pin: Pin, folder: Path | None) -> Repository:
    """A clone is the project's by its name or, as forks and copies have others, by its history."""
    with suppress(BadInput):
        if folder:
            repository = Repository.around(folder)
            if pin.project in names_at(folder) or repository.has(pin.after):
                return repository
    raise NotFound(f"It needs its project. Run it in a clone of {pin.project}.")


def project_of(check: Check, folder: Path | None) -> Path | None:
    for name in check.project_files:
        if folder is None or not (folder / name).exists():
            raise NotFound(f"It needs its project. Run it in the folder that has {name}.")
    return folder if check.project_files else None


def todays_fix(check: Check, project: Path) -> tuple[str, dict[str, str]]:
    """The fix step and its files, less all that would put the project back as it once was."""
    added, _ = _removal(check.reproduce)
    removed, rest = _removal(check.fix)
    files = {
        name: text
        for name, text in (check.files | check.fix_files).items()
        if not (name in added or name in removed or (project / name).exists())
    }
    return rest if removed and removed <= check.files.keys() else check.fix, files


def own_tests_passed(tests: tuple[str, ...], before: RunResult, after: RunResult) -> bool:
    """Other tests may fail on both sides of a fix."""
    if after.passed or not tests or after.status is not RunStatus.FAILED:
        return after.passed
    failing = set(failed_tests(after.output))
    if failing.intersection(tests):
        return False
    only_as_before = bool(failing) and failing <= set(failed_tests(before.output))
    return only_as_before or all(was_seen_to_pass(test, after.output) for test in tests)


def _removal(script: str) -> tuple[set[str], str]:
    """The files that a drafted step starts by removing, and the rest of it."""
    first, _, rest = script.partition("\n")
    with suppress(ValueError):
        if first.startswith("rm -f -- ") and rest:
            return set(shlex.split(first)[3:]), rest
    return set(), script


def _replay(check: Check, pin: Pin, options: RunOptions, home: Path | None, is_own: bool) -> Trial:
    repository = repository_of(pin, options.folder)
    for commit in (pin.before, pin.after):
        if not repository.has(commit):
            raise NotFound(
                f"This clone lacks commit {commit[:10]}. Fetch it, or the whole history."
            )
    steps = Steps(check, options, home, repository.top, is_own=is_own)
    with states_of(pin, repository) as (before, after):
        return _judge(
            check,
            steps,
            lambda: steps.run("reproduce", check.reproduce, check.files, before),
            lambda: steps.run("fix", check.fix, check.files | check.fix_files, after),
        )


def _judge(check: Check, steps: Steps, failing: Step, fixed: Step) -> Trial:
    def outcome(step: Step) -> tuple[RunResult, bool]:
        """With whether it printed the expected error, which masking may cover a part of."""
        result, raw = step()
        return result, any(shows_expected_error(check, text) for text in (raw, result.output))

    reproduce, is_expected = outcome(failing)
    if reproduce.status is RunStatus.STOPPED:
        return STOPPED
    if doubt := _why_not_reproduced(reproduce, is_expected):
        return Trial("inconclusive", f"{doubt} {steps.lack}".strip(), reproduce)
    fix, is_still_there = outcome(fixed)
    if fix.status is RunStatus.STOPPED:
        return STOPPED
    if own_tests_passed(check.pin.tests if check.pin else (), reproduce, fix):
        doubt = _why_no_proof(check, is_still_there)
        return Trial("inconclusive" if doubt else "verified", doubt or VERIFIED, reproduce, fix)
    if doubt := _why_not_contradicted(check, fix, is_still_there, steps.lack):
        return Trial("inconclusive", doubt, reproduce, fix)
    return Trial("contradicted", f"The fix failed. {error_line(fix.output)}", reproduce, fix)


def _why_not_reproduced(result: RunResult, is_expected: bool) -> str:
    if result.passed:
        return "The failure no longer reproduces: the step that must fail passed."
    if not result.status.ran_to_its_end:
        return f"The reproduce step {result.status.label}."
    if not is_expected:
        return f"The reproduce step failed without the expected error. {error_line(result.output)}"
    return ""


def _why_no_proof(check: Check, is_still_there: bool) -> str:
    if not runs_what_failed(check):
        return "The fix step does not run what failed, so it proves nothing. End it with that."
    if is_still_there and hides_its_failure(check):
        return "The fix step prints the error too, and only hides its exit status."
    return ""


def _why_not_contradicted(check: Check, fix: RunResult, is_still_there: bool, lack: str) -> str:
    if fix.status is not RunStatus.FAILED:
        return f"The fix step {fix.status.label}."
    if lack:
        return f"The fix failed. {lack}"
    texts = (check.setup, check.fix, *(check.files | check.fix_files).values())
    if any(MASK in text for text in texts):
        return f"The fix failed, perhaps because a secret in the check became {MASK}. Edit it."
    line = error_line(fix.output)
    if check.project_files:
        back = "has the failure again" if is_still_there else f"fails in another way. {line}"
        return f"Today's code {back.removesuffix('.')}. That is no evidence against the lesson."
    is_broken = fix.exit_code in (126, 127) or _NOT_INSTALLED.search(line)
    if check.pin and (is_broken or not (is_still_there and check.expected_error)):
        return f"The fix's own commit fails here, so the environment may lack something. {line}"
    return ""
