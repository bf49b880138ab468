"""Finds out whether a commit's tests fail before it and pass after it, every time."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.harvest.commands import Command, narrowed
from afterwit.harvest.features import Novelty, does_not_compile
from afterwit.model.checks import Check, Pin
from afterwit.model.errors import Cancelled
from afterwit.sandbox import reports
from afterwit.sandbox.jobs import RunResult, RunStatus, shell_line
from afterwit.sandbox.output import error_line
from afterwit.sandbox.reports import Failing
from afterwit.sandbox.steps import Steps
from afterwit.sandbox.trials import VERIFIED, Trial, own_tests_passed

_MOST_TESTS = 20
# Tests that are quicker than this, on both sides together, are repeated twice and not once.
_QUICK_SECONDS = 3.0
_NOT_LOADED = "ERROR collecting"

type _Rounds = list[tuple[RunResult, RunResult]]


class NoProof(Exception):
    def __init__(self, reason: str, *, is_final: bool = True) -> None:
        """Unless it is final, mending the environment may change it."""
        self.reason, self.is_final = reason, is_final


class FailsAfter(NoProof):
    def __init__(self, error: str) -> None:
        super().__init__(f"Its tests fail after it, too. {error}".strip(), is_final=False)
        self.error = error


class _Flaky(NoProof):
    def __init__(self) -> None:
        super().__init__(
            "Its tests are flaky: run again, they gave another result. That proves nothing."
        )


class Proof(NamedTuple):
    check: Check
    trial: Trial
    failures: list[Failing]


class Prover:
    """For one commit, whose two states are laid out."""

    def __init__(self, steps: Steps, states: tuple[Path, Path]) -> None:
        self._steps = steps
        self._states = dict(zip(("reproduce", "fix"), states, strict=True))
        self.seconds = 0.0
        """What the tests themselves took."""
        self.has_worked = False
        """Whether the command passed once, or got as far as naming a test."""

    def prove(self, command: Command, check: Check, pin: Pin, novelty: Novelty) -> Proof:
        before = self._run("reproduce", command)
        if before.passed:
            raise NoProof("Its tests pass without its change to the source.")
        failures = _of_bugs(before, pin, novelty)
        after = self._run("fix", command)
        if not after.passed:
            failing = reports.failures_in(after.output)
            still = {"", *(each.name for each in failing)}
            failures = [each for each in failures if each.name not in still]
            if not (failures and failing[0].name):
                line = " ".join(failing[0].message[:1]) or error_line(after.output)
                raise FailsAfter(" ".join([line, *after.notes]).strip())
        failures = failures[:_MOST_TESTS]
        tests = tuple(each.name for each in failures if each.name)
        command, tests, rounds = self._settle(command, tests)
        failures = [each for each in failures if not tests or each.name in tests]
        before, after = rounds[-1]
        errors = _lasting_errors(failures, [run for run, _ in rounds])
        script = shell_line(command)
        check = replace(
            check,
            reproduce=script,
            fix=script,
            expected_error=_quote(errors, before) or next(iter(tests), ""),
            pin=replace(pin, tests=tests, errors=errors),
        )
        return Proof(check, Trial("verified", VERIFIED, before, after), failures)

    def _settle(
        self, command: Command, tests: tuple[str, ...]
    ) -> tuple[Command, tuple[str, ...], _Rounds]:
        """The command that the check keeps, the tests that are not flaky, and the runs."""
        if not (narrow := narrowed(command, tests)):
            return command, *self._repeat(command, tests)
        before = self._run("reproduce", narrow)
        has_run = set(tests) & set(reports.failed_tests(before.output)) or any(
            reports.was_seen_to_pass(test, before.output) for test in tests
        )
        if not has_run:
            return command, *self._repeat(command, tests)
        with suppress(_Flaky):
            return narrow, *self._repeat(narrow, tests, before)
        # They may need the tests before them. This second chance costs one more round.
        return command, *self._repeat(command, tests, more=1)

    def _repeat(
        self,
        command: Command,
        tests: tuple[str, ...],
        before: RunResult | None = None,
        more: int = 0,
    ) -> tuple[tuple[str, ...], _Rounds]:
        rounds: _Rounds = []
        while not rounds or len(rounds) < 1 + _is_quick(rounds[0]) + more:
            before = before or self._run("reproduce", command)
            if before.passed:
                raise _Flaky
            after = self._run("fix", command)
            still = () if after.passed else reports.failed_tests(after.output)
            mended = set(reports.failed_tests(before.output)).difference(still)
            steady = tuple(test for test in tests if test in mended)
            if (tests and not steady) or not own_tests_passed(steady, before, after):
                raise _Flaky
            tests = steady
            if tests and all(reports.was_left_out(test, after.output) for test in tests):
                raise NoProof("The tests that fail before it do not run after it.")
            rounds.append((before, after))
            before = None
        return tests, rounds

    def _run(self, step: str, command: Command) -> RunResult:
        result, _ = self._steps.run(step, shell_line(command), {}, self._states[step])
        self.seconds += result.seconds
        if result.status is RunStatus.STOPPED:
            raise Cancelled
        if not result.status.ran_to_its_end:
            side = "Before" if step == "reproduce" else "After"
            raise NoProof(f"{side} it, its tests {result.status.label}.", is_final=False)
        self.has_worked = (
            self.has_worked
            or result.passed
            or any(_NOT_LOADED not in name for name in reports.failed_tests(result.output))
        )
        return result


def _is_quick(runs: Sequence[RunResult]) -> bool:
    return sum(run.seconds for run in runs) < _QUICK_SECONDS


def _of_bugs(before: RunResult, pin: Pin, novelty: Novelty) -> list[Failing]:
    failures = reports.failures_in(before.output)
    if reason := novelty.why_no_fix(failures):
        raise NoProof(reason)
    if does_not_compile(before.output, pin.test_files):
        reason = "Its tests do not compile against the source before it, as with a feature."
        raise NoProof(reason, is_final=False)
    bugs = [each for each in failures if not novelty.explain(each)]
    # A test file that cannot be loaded is no test that a runner could be asked for.
    return [each._replace(name="") if _NOT_LOADED in each.name else each for each in bugs]


def _lasting_errors(failures: Sequence[Failing], runs: Sequence[RunResult]) -> tuple[str, ...]:
    """Of each failure's message, the lines that every run printed."""
    repeats = [reports.failures_in(run.output) for run in runs]
    errors = []
    for failing in failures:
        same = [next((f for f in each if f.name == failing.name), each[0]) for each in repeats]
        lines = [reports.lasting(line) for line in same[0].message]
        kept = [line for line in lines if all(reports.shows(f, line) for f in [failing, *same])]
        if lines and not kept:  # It prints a value that changes, such as the time.
            starts = [reports.lasting(f.message[0]).split() for f in [failing, *same] if f.message]
            shared = takewhile(lambda words: len(set(words)) == 1, zip(*starts, strict=False))
            kept = [" ".join(words[0] for words in shared)]
        errors.append("\n".join(kept))
    return tuple(dict.fromkeys(filter(None, errors)))


def _quote(errors: Sequence[str], run: RunResult) -> str:
    printed = (line for each in reports.failures_in(run.output) for line in each.message)
    first = errors[0].split("\n") if errors else []
    pieces = [reports.quotable(line) for line in printed if reports.lasting(line) in first]
    # One that ends with a colon only announces the next.
    return max(pieces[:3], key=lambda p: (not p.endswith(":"), min(len(p), 20)), default="")
