"""How a failed run showed itself, in the words of its output."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from afterwit.model.checks import Check, shows_expected_error
from afterwit.sandbox import reports
from afterwit.sandbox.output import error_line, lasting_part
from afterwit.text.errors import cause_lines

_LONGEST_LINE = 120
_SHORTEST_EXPECTED = 4
_MOST_TESTS = 20
# What says little in a title: a leading place in a file, a thread, and an exception's package.
_MARGIN = re.compile(r"^(\S+\.\w+:[\d(\[]\S* |error: (?=\w)|([a-z]\w*\.)+(?=[A-Z]\w*:))+")
_THREAD = re.compile(r"thread '.*panicked at \S+$")


class Symptom(Struct, frozen=True):
    title: str
    # The line that names the cause, and the few that `error` has with it.
    line: str
    error: str
    # What another run of the same failure would print too.
    expected: str
    tests: tuple[str, ...]
    # What those tests fail with, as a pin has it.
    errors: tuple[str, ...]


def symptom_of(output: str, folder: Path | None) -> Symptom:
    failures = [each for each in reports.failures_in(output) if " collecting " not in each.name]
    named = [each for each in failures if each.name][:_MOST_TESTS]
    told = (named and named[0].message) or cause_lines(output) or [error_line(output)]
    lines = sorted(told, key=lambda line: bool(_THREAD.match(line)))
    expected = _expected(lines, output)
    if folder:
        lines = [line.replace(f"{folder.resolve()}/", "") for line in lines]
    line = _MARGIN.sub("", lines[0])
    if line.endswith(":"):
        line = " ".join([line, *lines[1:2]])
    test = reports.function_of(named[0].name) if named else ""
    return Symptom(
        title=_shortened(line if test in line else f"{test}: {line}"),
        line=_shortened(line),
        error="\n".join(lines),
        expected=expected,
        tests=tuple(each.name for each in named),
        errors=tuple(dict.fromkeys(_lasting(each.message) for each in named if each.message)),
    )


def _lasting(message: Sequence[str]) -> str:
    return "\n".join(map(reports.lasting, message))


def _expected(lines: Sequence[str], output: str) -> str:
    """One run cannot tell which numbers are those of the bug, so none is quoted."""
    parts = (lasting_part(line) for line in (*lines, error_line(output)))
    printed = (p for p in parts if shows_expected_error(Check(expected_error=p), output))
    return next((part for part in printed if len(part) >= _SHORTEST_EXPECTED), "")


def _shortened(line: str) -> str:
    line = " ".join(line.split())
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"
