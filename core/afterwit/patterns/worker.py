"""The child process that does all matching.

A guard may come from anyone. Here it can neither hang nor crash its user: the system ends this
process when a guard has used up its time, and the parent goes on without that guard.
"""

import faulthandler
import marshal
import re
import signal
import sys
import time
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from ast_grep_py import SgNode, SgRoot

from afterwit.patterns.bodies import also_in_bodies
from afterwit.patterns.lexing import without_comments
from afterwit.patterns.shell import Piece, commands_only, shell_in
from afterwit.patterns.sql import sql_in

type Expression = dict[str, Any]

_LONGEST_SNIPPET = 4000


class Source:
    """A file, and the views of it that guards read. Each is made once."""

    def __init__(self, language: str, text: str) -> None:
        self.language, self.raw = language, text
        self.text = text.replace("\r\n", "\n")
        self.view = cache(self._view)

    @cached_property
    def _scripts(self) -> list[Piece]:
        return list(shell_in(self.text, self.language))

    def _view(self, language: str, is_parsed: bool) -> list[tuple[Piece, SgNode | None]]:
        pieces = [Piece(1, self.text)]
        if language == "bash":
            pieces = self._scripts
        if is_parsed:
            parser = "tsx" if (language, self.language) == ("typescript", "tsx") else language
            return [(piece, SgRoot(piece.text, parser).root()) for piece in pieces]
        if language == "bash":
            return [(Piece(line, commands_only(text)), None) for line, text in pieces]
        if language == "sql":
            return [(Piece(1, sql_in(self.text, self.language)), None)]
        return [(Piece(1, without_comments(self.text, language)), None)]

    def read_by(self, guard: Expression) -> list[tuple[Piece, SgNode | None]]:
        return self.view(guard["language"], "regex" not in guard)


def matches(guard: Expression, source: Source) -> Iterator[tuple[Piece, int, int]]:
    """Each with its first and last line within its piece, from 0."""
    unless = guard.get("unless", "")
    re.compile(unless.replace(r"\g<", "<"))  # a mistake in it shows even if nothing matches
    if not re.search(guard.get("only_if", ""), source.text, re.MULTILINE):
        return
    is_excused = cache(lambda regex: bool(regex and re.search(regex, source.text, re.MULTILINE)))
    pieces = source.read_by(guard)
    if r"\r" in guard.get("regex", "") and source.raw != source.text:
        pieces = [*pieces, (Piece(1, source.raw), None)]
    config: Any = {name: guard[name] for name in ("constraints", "utils") if name in guard}
    config["rule"] = guard.get("rule") or {"pattern": guard.get("pattern", "")}
    config = also_in_bodies(config, guard["language"])
    for piece, root in pieces:
        if root is None:
            for found, first, last in _found(guard["regex"], piece.text):
                if not is_excused(_filled_in(unless, found.groupdict())):
                    yield piece, first, last
            continue
        for node in root.find_all(config):
            names = {name: node.get_match(name) for name in re.findall(r"\\g<(\w+)>", unless)}
            if not is_excused(_filled_in(unless, {k: v and v.text() for k, v in names.items()})):
                start, end = node.range().start, node.range().end
                yield piece, start.line, max(start.line, end.line - (end.column == 0))


def _found(regex: str, text: str) -> Iterator[tuple[re.Match[str], int, int]]:
    line = counted = 0
    for found in re.finditer(regex, text, re.MULTILINE):
        group = "here" if found.groupdict().get("here") else 0
        if matched := found[group]:
            start = found.start(group) + (len(matched) - len(matched.lstrip())) % len(matched)
            line += text.count("\n", counted, start) - text.count("\n", start, counted)
            counted = start
            yield found, line, line + matched.strip().count("\n")


def _filled_in(unless: str, groups: dict[str, Any]) -> str:
    def caught(name: re.Match[str]) -> str:
        return re.escape(groups[name[1]]) if groups.get(name[1]) else "(?!)"

    return re.sub(r"\\g<(\w+)>", caught, unless)


def snippet(guard: Expression, piece: Piece, first: int, last: int) -> str:
    """The fewest lines around a match in which the guard still finds it."""
    from textwrap import dedent

    lines = piece.text.split("\n")
    for reach in (0, 1, 2, 4, 8, 16, 32, 64):
        for after in dict.fromkeys((0, reach)):
            text = dedent("\n".join(lines[max(0, first - reach) : last + after + 1])).strip("\n")
            is_found = any(matches(guard, Source(guard["language"], text)))
            if is_found and len(text) <= _LONGEST_SNIPPET:
                return text
    return dedent("\n".join(lines[first : last + 1]))[:_LONGEST_SNIPPET]


def _places(guard: Expression, source: Source, quoted_line: int) -> list[tuple[int, int, str]]:
    places: dict[int, tuple[int, int, str]] = {}
    for piece, first, last in matches(guard, source):
        start, end = piece.line + first, piece.line + last
        quote = snippet(guard, piece, first, last) if start <= quoted_line <= end else ""
        places.setdefault(start, (start, end, quote))
    return sorted(places.values())


def _allow(seconds: float) -> None:
    """Neither way needs the interpreter's lock, which a runaway match never gives up."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)  # processor time: a busy machine costs none
    elif seconds:
        faulthandler.dump_traceback_later(3 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _explained(error: BaseException) -> str:
    """ast-grep gives a chain of causes, of which the last says the most."""
    causes = str(error).partition("Stack backtrace")[0].partition("Caused by:")
    last = re.split(r"\n\s*\d+: ", causes[2] or causes[0])[-1]
    return " ".join(last.replace("µ", "$").split())[:300] or type(error).__name__


def _send(answer: Any) -> None:
    sys.stdout.buffer.write(marshal.dumps(answer))
    sys.stdout.buffer.flush()


def main() -> None:
    """For each file it says when it has read it, and then answers for each guard in turn."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _send(None)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        language, text, reading_seconds, quoted_line, guards = marshal.load(sys.stdin.buffer)
        source = Source(language, text)
        _allow(reading_seconds)
        for guard, _ in guards:
            source.read_by(guard)
        _send(None)
        for guard, seconds in guards:
            _allow(seconds)
            started = time.process_time()
            try:
                _send((_places(guard, source, quoted_line), time.process_time() - started))
            except BaseException as error:  # a panic in ast-grep is no `Exception`
                _send(_explained(error))
        _allow(0)


if __name__ == "__main__":
    main()
