"""Runs a lesson's own tests on the working tree, to see whether its failure is back."""

import re
from pathlib import Path

from msgspec.structs import replace

from afterwit.model.checks import Check, Pin, shows_expected_error, validate_check
from afterwit.model.errors import AfterwitError, NotFound
from afterwit.model.fix_steps import runs_what_failed
from afterwit.sandbox import reports
from afterwit.sandbox.jobs import RunResult, RunStatus
from afterwit.sandbox.output import error_line
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.steps import RunOptions, Steps
from afterwit.sandbox.suites import has_inline_tests, inline_tests
from afterwit.sandbox.trials import STOPPED, Trial, project_of, repository_of, todays_fix

_HOLDS = "Its tests pass on today's code."
# What a formatter may add, remove or change.
_LAYOUT = re.compile(r"[\s'\"`,;()]")
_COMMENT = re.compile(r"\s*(#|//|/?\*|import |from |use )")
_LARGEST_TEST = 4 * 1024 * 1024


def run_current(check: Check, options: RunOptions, home: Path, *, is_own: bool = False) -> Trial:
    try:
        validate_check(check)
        if check.pin:
            repository = repository_of(check.pin, options.folder)
            check, doubt = _as_of_today(check, check.pin, repository)
            project, script, files = repository.top, check.fix, check.files | check.fix_files
        elif found := project_of(check, options.folder):
            project, doubt = found, ""
            script, files = todays_fix(check, project)
        else:
            raise NotFound("Its check brings its own files, and tests no project's code.")
        steps = Steps(check, options, home, project, is_own=is_own)
        result, raw = steps.run("current", script, files)
    except AfterwitError as error:
        return Trial("skipped", str(error))
    if result.status is RunStatus.STOPPED:
        return STOPPED
    if not result.status.ran_to_its_end:
        return Trial("inconclusive", f"Its tests {result.status.label}.", current=result)
    return _judge(check, result, raw, doubt, steps.lack)


def is_about(check: Check, folder: Path) -> bool:
    try:
        return bool(repository_of(check.pin, folder) if check.pin else project_of(check, folder))
    except NotFound:
        return False


def _judge(check: Check, result: RunResult, raw: str, doubt: str, lack: str) -> Trial:
    tests = check.pin.tests if check.pin else ()
    failures = [] if result.passed else reports.failures_in(result.output)
    own = [each for each in failures if not tests or each.name in tests]
    if back := _same_failure(check, own, result, raw):
        return Trial("regressed", f"The failure is back. {back}".strip(), current=result)
    has_passed = result.passed or (
        bool(tests) and not own and all(reports.was_seen_to_pass(t, result.output) for t in tests)
    )
    if not has_passed:
        line = (own or failures)[0].gist or error_line(result.output)
        doubt = doubt or f"It fails with another error. {line} {lack}".strip()
    elif tests and all(reports.was_left_out(test, result.output) for test in tests):
        doubt = doubt or f"Its test did not run: {tests[0]}."
    elif not runs_what_failed(check):
        doubt = "Its fix step does not run what failed, so it proves nothing."
    return Trial("inconclusive" if doubt else "holds", doubt or _HOLDS, current=result)


def _same_failure(check: Check, own: list[reports.Failing], result: RunResult, raw: str) -> str:
    """What shows that it is the lesson's failure; empty if it is not."""
    if check.pin and check.pin.errors:
        for failing in own:
            if any(reports.shows(failing, error) for error in check.pin.errors):
                return ": ".join(filter(None, [failing.name, failing.gist]))
    elif own and check.expected_error:
        texts = [each.report for each in own] if own[0].name else [raw, result.output]
        if any(shows_expected_error(check, text) for text in texts):
            return check.expected_error
    elif own and check.pin and not any(each.message for each in own):
        # It failed without a word then, too. That says enough only of its own test.
        files = (Path(name).name for name in check.pin.test_files)
        if own[0].name or any(name in check.fix for name in files):
            return own[0].name or "It fails without a message, as it did then."
    return ""


def _as_of_today(check: Check, pin: Pin, repository: Repository) -> tuple[Check, str]:
    """The check with its test files' present names, and why a pass would say nothing."""
    has_history = repository.has(pin.before) and repository.has(pin.after)
    lost = [name for name in pin.test_files if not (repository.top / name).exists()]
    renames = repository.renames(pin.after) if lost and has_history else {}
    fix, tests = check.fix, pin.tests
    for old in renames.keys() & lost:
        was, now = (name.removeprefix(f"{pin.folder}/") for name in (old, renames[old]))
        if re.fullmatch(r"[\w./-]+", now):
            fix, tests = fix.replace(was, now), tuple(test.replace(was, now) for test in tests)
    today = "\n".join(_text(repository.top / renames.get(name, name)) for name in pin.test_files)
    if has_history and not pin.after_patch:
        doubt = _why_gone(pin, repository, today)
    else:
        doubt = "Its test is gone." * (bool(lost) and len(lost) == len(pin.test_files))
    return replace(check, fix=fix, pin=replace(pin, tests=tests)), doubt


def _why_gone(pin: Pin, repository: Repository, today: str) -> str:
    """A fix adds a test, or else cases to an old one, which passes once they are taken out."""

    def tests_at(commit: str) -> str:
        texts = {name: repository.read(commit, name) for name in pin.test_files}
        return "\n".join(inline_tests(t) if has_inline_tests(n) else t for n, t in texts.items())

    before, after = tests_at(pin.before), tests_at(pin.after)
    names = [name for name in map(reports.function_of, pin.tests) if _names(after, name)]
    if added := [name for name in names if not _names(before, name)]:
        is_there = any(_names(today, name) for name in added)
        return "" if is_there else f"Its test is gone: {added[0]}."
    old, now = ({_LAYOUT.sub("", line) for line in before.split("\n")}), _LAYOUT.sub("", today)
    lines = {_LAYOUT.sub("", line) for line in after.split("\n") if not _COMMENT.match(line)} - old
    kept = sum(line in now for line in lines)
    return "" if 2 * kept > len(lines) or not lines else "The cases that its fix added are gone."


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _text(path: Path) -> str:
    try:
        is_plain = path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGEST_TEST
        return path.read_text("utf-8", "replace") if is_plain else ""
    except OSError:
        return ""
