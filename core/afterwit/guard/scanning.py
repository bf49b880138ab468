"""Runs guards over files, and keeps the matches that a change is to blame for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from afterwit.guard.files import ChangedFile
from afterwit.guard.findings import Skipped
from afterwit.patterns.matching import Matcher, Place, Unreadable, match_file

_FILES_AT_ONCE = 64
_MOST_PROCESSES = 4
# Matching this many characters takes about as long as starting another process.
_WORTH_SHARING = 150_000


class Match(NamedTuple):
    matcher: Matcher
    place: Place
    line: int
    """The first line of the place that changed."""


type Scanned = tuple[ChangedFile, list[Match]] | Skipped


def scan(matchers: Sequence[Matcher], files: Iterable[ChangedFile | Skipped]) -> Iterator[Scanned]:
    def scanned(file: ChangedFile | Skipped) -> Scanned:
        if isinstance(file, Skipped):
            return file
        try:
            return file, list(_matches(matchers, file))
        except Unreadable:
            return Skipped(source=file.path, reason="it takes too long to parse")

    for batch in batched(files, _FILES_AT_ONCE):
        if sum(len(each.text) for each in batch if isinstance(each, ChangedFile)) < _WORTH_SHARING:
            yield from map(scanned, batch)
            continue
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_PROCESSES)) as threads:
            yield from threads.map(scanned, batch)


def _matches(matchers: Sequence[Matcher], file: ChangedFile) -> Iterator[Match]:
    for matcher, places in match_file(matchers, file.path, file.text).items() if file.text else ():
        lines = file.lines
        if lines is not None and r"\r" in matcher.guard.regex:
            lines = lines.union(file.endings)
        touched = []
        for place in places:
            if lines is None or place.line in lines:
                yield Match(matcher, place, place.line)
            elif inside := [n for n in range(place.line, place.last_line + 1) if n in lines]:
                touched.append(Match(matcher, place, inside[0]))
            elif not file.cuts.isdisjoint(range(place.line, place.last_line)):
                touched.append(Match(matcher, place, place.line))
        yield from _not_there_before(matcher, file, touched) if touched else ()


def _not_there_before(matcher: Matcher, file: ChangedFile, touched: list[Match]) -> Iterator[Match]:
    """A change inside a match, as in a function's body, did not make it if it was there already."""
    old, new = file.old_text.split("\n"), file.text.split("\n")
    before = match_file([matcher], file.path, file.old_text).get(matcher, [])
    starts = Counter(old[place.line - 1].strip() for place in before if place.line <= len(old))
    for match in touched:
        starts[start := new[match.place.line - 1].strip()] -= 1
        if starts[start] < 0:
            yield match
