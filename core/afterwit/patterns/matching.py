"""Holds guards against files, by way of child processes that are kept for the next file."""

import atexit
import marshal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from afterwit.model.errors import Failed
from afterwit.model.guards import LONGEST_EXPRESSION, Guard, expression_of
from afterwit.patterns.languages import (
    LANGUAGES,
    PARSED,
    is_among,
    language_named,
    language_of,
    reads,
)
from afterwit.patterns.sieve import may_match, needs_of, words_in

# In processor time. The slowest starter guard needs under a tenth of the allowance for its input.
_SECONDS_TO_START = 1.0
_SECONDS_A_CHARACTER = 5e-6
_MOST_OVERRUNS = 2
_MOST_GLOBS = 50
_LONGEST_GLOB = 300
TOO_SLOW = "it takes too long. Make it simpler, as with fewer nested repeats"


class Place(NamedTuple):
    line: int
    last_line: int
    snippet: str
    """Only for the line that was asked for."""


class Unreadable(Exception):
    """The file could not be parsed in time."""


class Matcher:
    """A guard for the length of one run, with the time that it has left."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.language = language_named(guard.language)
        self.expression = expression_of(guard) | {"language": self.language}
        self.fault = self._flaw()
        """Why it cannot be used; empty if it can."""
        self.missed: list[str] = []
        """The files on which it ran out of time."""
        self._seconds = _SECONDS_TO_START

    def covers(self, path: str, language: str) -> bool:
        return reads(self.language, language) and is_among(path, self.guard.paths)

    def may_match(self, words: str) -> bool:
        return not self.fault and may_match(self._needs, words)

    @cached_property
    def _needs(self) -> list[tuple[str, ...]]:
        return needs_of(self.guard)

    def _flaw(self) -> str:
        guard = self.guard
        if sum(map(bool, (guard.pattern.strip(), guard.rule, guard.regex))) != 1:
            return "it needs exactly one of pattern, rule and regex"
        if not guard.regex and self.language not in PARSED:
            lack = f"ast-grep cannot parse {guard.language[:40]!r}" if guard.language else ""
            return f"{lack or 'it names no language'}. Use a regex, or one of: {', '.join(PARSED)}"
        if guard.language and not self.language:
            return f"{guard.language[:40]!r} is unknown. Use paths, or: {', '.join(LANGUAGES)}"
        if not (guard.language or guard.paths):
            return 'a regex needs paths, such as ["*.sql"], or a language'
        if len(guard.paths) > _MOST_GLOBS or any(
            not 0 < len(glob.strip("!/ ")) <= _LONGEST_GLOB for glob in guard.paths
        ):
            return f"it may have {_MOST_GLOBS} paths, of 1 to {_LONGEST_GLOB} characters each"
        if len(msgspec.json.encode(self.expression)) > LONGEST_EXPRESSION:
            return f"it is longer than {LONGEST_EXPRESSION:,} characters. Split it"
        return ""


def match_file(
    matchers: Sequence[Matcher], path: str, text: str, *, quoted_line: int = 0
) -> dict[Matcher, list[Place]]:
    """Only those that match. One that fails gets its `fault`, and costs the others nothing."""
    language, words = language_of(path, text), words_in(text)
    waiting = [
        each
        for each in matchers
        if reads(each.language, language) and each.may_match(words) and each.covers(path, language)
    ]
    return _match(waiting, path, language, text, quoted_line)


def match_example(matcher: Matcher, text: str) -> list[Place]:
    """An example is code in the guard's own language, whatever its paths."""
    try:
        found = _match([matcher], "an example", matcher.language, text, 0).get(matcher, [])
    except Unreadable:
        matcher.fault = "one of its examples cannot be parsed"
        return []
    if "an example" in matcher.missed:
        matcher.fault = TOO_SLOW
    return found


def _match(
    waiting: list[Matcher], path: str, language: str, text: str, quoted_line: int
) -> dict[Matcher, list[Place]]:
    allowance = len(text) * _SECONDS_A_CHARACTER
    found = {}
    while waiting:
        child = _Child.take()
        asked = [(each.expression, each._seconds + allowance) for each in waiting]
        try:
            child.send((language, text, 2 + 4 * allowance, quoted_line, asked))
            child.receive()
        except (EOFError, OSError):
            child.end()
            raise Unreadable from None
        while waiting:
            matcher = waiting.pop(0)
            try:
                answer = child.receive()
            except EOFError:
                child.end()
                matcher.missed.append(path)
                matcher.fault = TOO_SLOW if len(matcher.missed) >= _MOST_OVERRUNS else ""
                break
            if isinstance(answer, str):
                matcher.fault = f"it is not valid: {answer.rstrip('.')}"
                continue
            places, seconds = answer
            left = matcher._seconds + allowance - seconds
            matcher._seconds = min(max(left, _SECONDS_TO_START / 10), _SECONDS_TO_START)
            if places:
                found[matcher] = [Place(*place) for place in places]
        else:
            _idle.append(child)
    return found


def warm_up() -> None:
    """Starts a child now, so that it loads while the caller does."""
    if not _idle:
        _idle.append(_Child())


class _Child:
    def __init__(self) -> None:
        # -P keeps the current folder, which may be anyone's project, off the child's import path.
        flags = ["--run-module"] if getattr(sys, "frozen", False) else ["-P", "-m"]
        self._process = subprocess.Popen(
            [sys.executable, *flags, "afterwit.patterns.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._has_started = False

    @classmethod
    def take(cls) -> "_Child":
        try:
            child = _idle.pop()
        except IndexError:
            child = cls()
        if child._has_started and child._process.poll() is not None:
            child.end()
            return cls.take()
        try:
            if not child._has_started:
                child.receive()
        except EOFError:
            child.end()
            raise Failed("The guards' matcher did not start. Install Afterwit again.") from None
        child._has_started = True
        return child

    def send(self, request: Any) -> None:
        assert self._process.stdin is not None
        self._process.stdin.write(marshal.dumps(request))
        self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout is not None
        return marshal.load(self._process.stdout)

    def end(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


_idle: list[_Child] = []


@atexit.register
def _end_children() -> None:
    while _idle:
        _idle.pop().end()
