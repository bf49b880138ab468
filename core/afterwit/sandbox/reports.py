"""Which tests failed, and with what, as far as a runner's output tells.

An exit status is all that proving a fix needs. Names let a lesson tell its own tests from others.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from afterwit.model.checks import ASSERTION, without_colours
from afterwit.text.errors import by_importance

_MOST_LINES = 8
_LONGEST_LINE = 300
# The line that opens a failed test's report.
_HEADING = re.compile(
    "|".join(
        (
            r"_+ (?:ERROR at \w+ of )?(?!_ )(.+?) _+$",  # pytest
            r"(?:FAIL|ERROR): (\w+ \(.+)$",  # unittest
            r"\s*not ok(?: \d+)?(?: -)? (?!.*# TODO)(.+)$",  # TAP
            r"\s*(?:FAIL|×)\s.*?\.[cm]?[jt]sx? > (.+?)(?: \d+ms)?$",  # Vitest, less the file
            r"\s*[✖✕×●] (?!failing tests:|Console$)(.+?)(?: \(?[\d.]+ ?m?s\)?)?$",  # node, Jest
            r" {2}\d+\) (.+)$",  # RSpec
            r"\s*--- FAIL: (\S+)",  # Go
            r"---- (.+) stdout ----$",  # Cargo
            r"\[ERROR\] (?!Tests run)(\S+)(?: --)? +Time elapsed.*<<<",  # Maven
        )
    )
)
_END = re.compile(
    r"={3,}|-{3,} Captured|\s*ok\b|\s+\.\.\.$|\s*[✔✓▶ℹ﹣⎯]|\s*--- (PASS|SKIP)|(FAIL|PASS)\b"
    r"|failures:|Ran \d+ test|test at |Test Suites:|Finished in |\[INFO\]|exit status"
)
_PYTEST_SUMMARY = re.compile(r"(?:FAILED|ERROR) (\S+?\.\w+(?:::.+?)?)(?: - (.*))?$")
_PYTEST_ID = re.compile(r"(\S+?\.py)::([\w:]+)")
_GO_RUN = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_WRAPPER = re.compile(r"failureType: 'subtestsFailed'|^\s*exitCode: |^\s*'test failed'$", re.M)
_STACK = re.compile(r"at |stack:|at:|goroutine \d|stack backtrace:|# \./|❯ |>? ?\d+ ?\|")
_BOOKKEEPING = re.compile(
    r"(duration_ms|location|failureType|type|operator|code|generatedMessage):|note: run with"
    r"|error: [|>]-?$|thread '.* panicked at \S+:$|Use -v |Full diff:|\W*$|Node\.js v"
    r"|\+ (actual - expected|expected - actual)|name: '\w*Error'$"
)
_MOCHA_TALLY = re.compile(r"  \d+ passing \(")
_MOCHA_TITLE = re.compile(r"(?m)^  \d+\) ((?:.*\n {7})*?.*):(?=\n+ {5,6}[\w\[])")
_YAML_BLOCK = re.compile(r"(?<=\w:) [|>]-?$")
_YAML_ERROR = re.compile(r"""^error: (['"`])(.+)\1$""")
_TALLY = re.compile(r"(?i)\d+ (tests?|pass|fail|err|assert|example)|(tests?|pass|fail)\w*[:= ]+\d")
# What differs between two runs of one failure, or once lines have moved.
_PASSING = re.compile(
    r"0x[0-9a-f]{6,}|(?<![\w/])/(?:tmp|run|var|private)/\S+|[^\s'\"(]*\.\w+:\d+(?::\d+)?:?"
    r"|(?<=') \(\d+\)(?= panicked)|\(?\b\d+\.\d+ ?m?s\b\)?"
)
_PASSED = re.compile(r"^\W*(ok|PASS(ED)?)\b|^\s*[✔✓√]|\.\.\. ok$| PASSED\b")
_NOT_RUN = re.compile(
    r"(?i)# (skip|todo)|--- SKIP|\.\.\. (ignored|skipped|expected failure)|^\s*[○﹣↓]"
)


class Failing(NamedTuple):
    name: str
    """Empty where the output names no test."""
    report: str
    message: tuple[str, ...]
    """The lines of the report that say what went wrong."""

    @property
    def gist(self) -> str:
        """Its first two statements. A line that ends with a colon goes on in the next."""
        ends = [at for at, line in enumerate(self.message, 1) if not line.endswith(":")]
        return " ".join(self.message[: ends[1]] if ends[1:] else self.message)


def failures_in(output: str) -> list[Failing]:
    """Of a run that failed. There is always one."""
    lines = _lines(output)
    found: dict[str, Failing] = {}
    wrappers = set()
    for name, report in _reports(_plain_mocha(lines)):
        text = "\n".join(report).strip("\n")
        known, message = found[name].message if name in found else (), _message(report[1:])
        if _WRAPPER.search(text):
            wrappers.add(name)
        # Vitest first lists each with an arrow and its error cut short.
        elif not known or (message and known[0].startswith("→")):
            found[name] = Failing(name, text, message)
    found = {name: each for name, each in found.items() if each.message or name not in wrappers}
    found = _with_pytest_ids(found, lines)
    # A suite fails with its tests, and has nothing of its own to say.
    named = [each for each in found.values() if each.message] or list(found.values())
    if named:
        return named
    cause = _python_message(lines) or _cause(lines)
    told = [line for line in cause or filter(str.strip, lines[-4:]) if not _TALLY.search(line)]
    return [Failing("", "\n".join(lines), _tidied(told))]


def failed_tests(output: str) -> tuple[str, ...]:
    return tuple(each.name for each in failures_in(output) if each.name)


def was_seen_to_pass(test: str, output: str) -> bool:
    lines = _lines_about(test, output)
    return any(_PASSED.search(line) and not _NOT_RUN.search(line) for line in lines)


def was_left_out(test: str, output: str) -> bool:
    """Whether the runner shows that it did not run this test."""
    if was_seen_to_pass(test, output):
        return False
    # Asked for with -rp, pytest lists all that passed.
    lists_passes = "::" in test and re.search(r"^PASSED |\d+ (skipped|xfailed)", output, re.M)
    ran_none = re.search(r"^  0 passing|^\s*Tests:? +\d+ skipped(, \d+ total| \()", output, re.M)
    return bool(lists_passes or ran_none) or any(map(_NOT_RUN.search, _lines_about(test, output)))


def function_of(test: str) -> str:
    """What the test's own file calls it, without its file, class and parameters."""
    if found := _PYTEST_ID.match(test):
        return found[2].rpartition("::")[2]
    if found := re.fullmatch(
        r"(\w+) \([\w.]+\).*|(Test\w*)/\S*|(?:\w+(?:::|\.))+(\w+)(?: ?\[.*)?", test
    ):
        return found[found.lastindex or 0]
    return re.split(r" [>›] ", test.partition(ASSERTION)[0])[-1]


def lasting(line: str) -> str:
    return " ".join(_PASSING.sub(" ", line).split())


def quotable(line: str) -> str:
    """The longest piece of a line that every run of the failure prints."""
    return max((piece.strip() for piece in _PASSING.split(line)), key=len)


def shows(failing: Failing, error: str) -> bool:
    """Whether its report has every line of an error that `lasting` made."""
    text = lasting(failing.report)
    lines = error.split("\n")
    return all(re.search(rf"(?<![\w.-]){re.escape(line)}(?!\.?\w)", text) for line in lines)


def _lines(output: str) -> list[str]:
    lines = [line[: 10 * _LONGEST_LINE].rstrip() for line in without_colours(output).splitlines()]
    if any(line.startswith("TAP version") for line in lines):
        return list(_plain_tap(lines))
    return lines


def _plain_mocha(lines: list[str]) -> list[str]:
    """It lists a failed test by its title, and reports it later with a line for each suite."""
    if not any(map(_MOCHA_TALLY.match, lines)):
        return lines
    text = _MOCHA_TITLE.sub(lambda found: re.sub(r"\n +", " › ", f"● {found[1]}"), "\n".join(lines))
    return [line for line in text.split("\n") if not re.match(r" {2}\d+\) ", line)]


def _plain_tap(lines: Sequence[str]) -> Iterator[str]:
    """Under node, what a test file prints by itself comes as comments, even a report of its own."""
    title = ""
    for line in lines:
        plain = line.removeprefix("# ").replace("\\#", "#")
        # tape numbers assertions, whose names repeat. The comment before them names the test.
        if title and (assertion := re.match(r"((?:not )?ok \d+) (?!- )(.*)", plain)):
            plain = f"{assertion[1]} {title}{ASSERTION}{assertion[2]}"
        elif re.match(r"# \S", line) and not plain.startswith(("ok ", "not ok ")):
            title = plain.removeprefix("# ")
        yield plain


def _cause(lines: Sequence[str]) -> list[str]:
    """A line that ends with a colon goes on in the next ones."""
    cause = by_importance("\n".join(lines))
    if cause and cause[0].endswith(":"):
        start = next((at for at, line in enumerate(lines) if cause[0] in line), len(lines))
        return list(_message(lines[start:])) or cause
    return cause


def _lines_about(test: str, output: str) -> list[str]:
    # A subtest that passes is not listed, but the test that holds it is.
    name = re.split(r" [\[(]", test)[0] if "::" in test else test
    name = re.sub(r"^(\w+ \([\w.]+\)) .*", r"\1", name)
    whole = re.compile(rf"(?<!\S){re.escape(name)}(?=$| [(#.\[]| PASSED)")
    return [line for line in _lines(output) if name in line and whole.search(line)]


def _reports(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    said: dict[str, list[str]] = {}
    name = ""
    report: list[str] = []
    for line in [*lines, "==="]:
        heading, running = _HEADING.match(line), _GO_RUN.match(line)
        if heading or _END.match(line):
            if name:
                yield name, report
            name = heading[heading.lastindex or 0] if heading else ""
            # With -v, Go prints what a test says before it prints that it failed.
            report = said.setdefault(running[1], []) if running else [line, *said.get(name, ())]
        else:
            report.append(line)


def _with_pytest_ids(found: dict[str, Failing], lines: Sequence[str]) -> dict[str, Failing]:
    """Its headings leave out the file, which its summary has."""
    if not any("short test summary info" in line for line in lines):
        return found
    named = {}
    for line in lines:
        if (summary := _PYTEST_SUMMARY.match(line)) and "::" in (test := summary[1]):
            place, bracket, parameters = test.partition("::")[2].partition("[")
            known = found.pop(place.replace("::", ".") + bracket + parameters, None)
            named[test] = known or Failing(test, line, _tidied([summary[2] or ""]))
        elif line.startswith("SUBFAILED") and (place := _PYTEST_ID.search(line.partition(" ")[2])):
            heading = place[2].replace("::", ".")
            for name in [name for name in found if name.startswith(f"{heading} ")]:
                named[place[0] + name.removeprefix(heading)] = found.pop(name)
    return {name: each._replace(name=name) for name, each in (named | found).items()}


def _message(report: Sequence[str]) -> tuple[str, ...]:
    lines = (line.strip() for line in report)
    told = takewhile(lambda line: not _STACK.match(line), lines)
    return _tidied(_python_message(report) or list(told))


def _python_message(lines: Sequence[str]) -> list[str]:
    """The last exception. One without a message comes with the line that raised it."""
    marked = [at for at, line in enumerate(lines) if line.startswith("E  ") or line == "E"]
    if marked:
        start = max(at for at in marked if at - 1 not in marked)
        return [line[1:] for line in lines[start : marked[-1] + 1]][:3]
    starts = [at for at, line in enumerate(lines) if line.startswith("Traceback (most recent")]
    rest = lines[starts[-1] + 1 :] if starts else []
    frames = list(takewhile(lambda line: line.startswith(" "), rest))
    message = list(takewhile(bool, rest[len(frames) :]))[:3]
    if message and ":" not in message[0]:
        message[1:] = [line for line in frames if re.search(r"\w", line)][-1:]
    return message


def _tidied(lines: Sequence[str]) -> tuple[str, ...]:
    # Without TAP's wrapping, the error is the same as node prints on a terminal.
    stripped = (_YAML_ERROR.sub(r"\2", line.strip())[: _LONGEST_LINE + 1] for line in lines)
    # Cut between words, so that what is kept is still found whole in another run.
    cut = (line.rsplit(" ", 1)[0] if len(line) > _LONGEST_LINE else line for line in stripped)
    telling = (line for line in cut if not _BOOKKEEPING.match(line) and lasting(line))
    return tuple(_YAML_BLOCK.sub("", line) for line in islice(telling, _MOST_LINES))
