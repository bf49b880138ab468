"""The diffs of past fixes: whether a change takes one out, and the examples that it gives."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from msgspec import structs

from afterwit.guard.diffs import FileDiff, Hunk, parse_diff
from afterwit.guard.files import ChangedFile
from afterwit.model.guards import LONGEST_EXAMPLE, Guard
from afterwit.model.nodes import Lesson, Outcome, Solution
from afterwit.model.past_fixes import past_fix
from afterwit.model.records import Record, Stored
from afterwit.patterns.languages import language_of
from afterwit.patterns.lexing import without_comments
from afterwit.patterns.matching import Matcher, match_example
from afterwit.store.store import Store

# As the index on `records` spells it.
_WITH_A_DIFF = r"SELECT row FROM records WHERE instr(body, '\n@@ -') AND +kind = ?"
# Formatters add and drop spaces, brackets, quotes, commas and semicolons.
_TOKEN = re.compile(r"""\w+|[^\w\s(){}"'`,;\\]""")
_IMPORT = re.compile(r"\s*(?:import\b|from \S+ import\b|#\s*include\b|using \S+;|use \S+;)")
_NO_SOURCE = re.compile(
    r"(?i)(?:^|/)(?:(?:tests?|specs?|__tests__|docs?)/|test_[^/]*$|changes|changelog|news)"
    r"|[._-](?:test|spec)\.\w+$|\.(?:md|rst|adoc|lock)$"
)
# Fewer tokens, as in `return None`, turn up in many places that have nothing to do with the fix.
_TELLING_TOKENS = 4
_TELLING_ANYWHERE = 7


class Fix(NamedTuple):
    lesson: Stored[Lesson]
    diff: str
    tests: tuple[str, ...]


def stored_fixes(store: Store) -> Iterator[Fix]:
    """Those that were harvested, and those that were kept from a run."""
    for lesson in _with_a_diff(store, Lesson):
        if harvested := past_fix(lesson.record):
            yield Fix(lesson, harvested.diff, harvested.tests)
    for solution in _with_a_diff(store, Solution):
        for attempt in store.sources(solution.id, "PROPOSED"):
            outcome = store.get(attempt.record.outcome, Outcome)
            for key in outcome.record.supports if outcome else ():
                if kept := store.get(key, Lesson):
                    yield Fix(kept, solution.record.diff, (attempt.record.command,))


def _with_a_diff[R: Record](store: Store, record_type: type[R]) -> list[Stored[R]]:
    rows = store.database.query(_WITH_A_DIFF, (record_type.kind,))
    return list(store.at_rows([row for (row,) in rows]).values())


def with_examples(guard: Guard, diff: str) -> Guard:
    """Adds the code before and after the fix, in the places where the guard sees the mistake.

    If it sees it in none of the files that it covers, the first place is added, and it fails.
    """
    matcher = Matcher(guard)
    pairs = [
        (dedent("\n".join(hunk.side("-"))), dedent("\n".join(hunk.side("+"))))
        for file in source_files(diff)
        if not matcher.fault and _is_about(matcher, file.old_path)
        for hunk in file.hunks
    ]
    pairs = [pair for pair in pairs if pair[0].strip() and max(map(len, pair)) <= LONGEST_EXAMPLE]
    chosen = [pair for pair in pairs if match_example(matcher, pair[0])] or pairs[:1]
    bad = dict.fromkeys([*guard.bad, *(before for before, _ in chosen)])
    good = dict.fromkeys([*guard.good, *(after for _, after in chosen if after.strip())])
    return structs.replace(guard, bad=tuple(bad), good=tuple(good))


def _is_about(matcher: Matcher, path: str) -> bool:
    """An example is in the guard's own language, which a program with SQL inside is not."""
    language = language_of(path, "")
    is_inside = matcher.language in ("sql", "bash") and language != matcher.language
    return matcher.covers(path, language) and not is_inside


class Removals:
    """What a change takes out of its files, and puts back in none of them."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = [_Tokens(file) for file in files]
        self._shortened = [each for each in self._files if each.file.cuts]

    def __bool__(self) -> bool:
        return bool(self._shortened)

    def of(self, diff: str) -> tuple[ChangedFile, int] | None:
        """The first place at which lines of this fix are taken out."""
        added = {line[1:].strip() for line in diff.split("\n") if line[:1] == "+"}
        near = [each for each in self._shortened if each.name in diff or added & each.removed]
        for fixed in source_files(diff) if near else ():
            for tokens in near:
                is_same = f"/{tokens.file.old_path}".endswith(f"/{fixed.path}")
                for lead, lines in _additions(fixed):
                    if line := self._taken_out(tokens, lead, lines, is_same=is_same):
                        return tokens.file, line
        return None

    def _taken_out(self, tokens: "_Tokens", lead: str, lines: list[str], *, is_same: bool) -> int:
        block, old = "".join(lines), tokens.old
        if old.count(block) == 1 and (is_same or _size(block) >= _TELLING_ANYWHERE):
            wanted = lines if self._is_lost(block) else []
        elif not is_same:
            return 0
        else:  # The fix is like other lines of the file, or it has been worked on since.
            wanted = [line for line in lines if _size(line) >= _TELLING_TOKENS]
            wanted = [line for line in wanted if old.count(line) == 1]
            if lead and old.count(led := lead + block) == 1 and self._is_lost(block):
                wanted.append(led)
            block = ""
        lost = next(filter(self._is_lost, wanted), None)
        return tokens.line_of(old.index(lost, old.index(block))) if lost else 0

    def _is_lost(self, line: str) -> bool:
        return sum(each.old.count(line) - each.new.count(line) for each in self._files) > 0


class _Tokens:
    """A file before and after, each as one text with two spaces between its tokens."""

    def __init__(self, file: ChangedFile) -> None:
        self.file = file
        self.name = file.old_path.rpartition("/")[2]
        self._language = language_of(file.path, file.text or file.old_text)

    @cached_property
    def removed(self) -> set[str]:
        old, new = self.file.old_text.split("\n"), self.file.text.split("\n")
        return {line.strip() for line in set(old) - set(new) if len(line.strip()) > 10}

    @cached_property
    def _old_lines(self) -> list[str]:
        return _token_lines(self.file.old_text, self._language)

    @cached_property
    def old(self) -> str:
        return "".join(self._old_lines)

    @cached_property
    def new(self) -> str:
        return "".join(_token_lines(self.file.text, self._language))

    def line_of(self, index: int) -> int:
        """Where in the new file that place of the old one is: after the last line that stayed."""
        number = 0
        while (index := index - len(self._old_lines[number])) >= 0:
            number += 1
        old, new = self.file.old_text.split("\n"), self.file.text.removesuffix("\n").split("\n")
        stayed = set(new)
        before = next(
            (line for line in reversed(old[:number]) if line.strip() and line in stayed), None
        )
        places = [at + 2 for at, line in enumerate(new) if line == before] or [1]
        return min(min(places, key=lambda place: abs(place - number)), len(new))


def source_files(diff: str) -> list[FileDiff]:
    return [file for file in parse_diff(diff) if file.path and not _NO_SOURCE.search(file.path)]


def _additions(file: FileDiff) -> Iterator[tuple[str, list[str]]]:
    """Each run of lines that the fix brought in, after the line that leads to it."""
    language = language_of(file.path, "")
    for hunk in file.hunks:
        taken = "\n".join(line[1:] for line in hunk.lines if line[0] == "-")
        moved, lead = "".join(_token_lines(taken, language)), ""
        for is_added, run in groupby(_signed_tokens(hunk, language), key=lambda pair: pair[0]):
            lines = [tokens for _, tokens in run]
            if not is_added:
                lead = lines[-1]
            elif "".join(lines) != moved:
                yield lead, lines


def _signed_tokens(hunk: Hunk, language: str) -> Iterator[tuple[bool, str]]:
    signs = [line[0] == "+" for line in hunk.lines if line[0] != "-"]
    pairs = zip(signs, _token_lines("\n".join(hunk.side("+")), language), strict=False)
    return (pair for pair in pairs if pair[1])


def _token_lines(text: str, language: str) -> list[str]:
    return [
        "" if _IMPORT.match(line) else "".join(f" {token} " for token in _TOKEN.findall(line))
        for line in without_comments(text, language).split("\n")
    ]


def _size(tokens: str) -> int:
    return tokens.count(" ") // 2
