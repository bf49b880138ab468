"""What the screen reads from the store, off the UI thread."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from afterwit import Memory, NotFound
from afterwit.api.insights import PROBLEM_VIEWS, Occurrence, Problem
from afterwit.api.records import Details

STEPS = 24
MOST_FAILURES = 500
_DAY = 86_400
_MOST_LESSONS = 3


class Trend(NamedTuple):
    since: float
    until: float
    counts: tuple[int, ...]


class Request(NamedTuple):
    view: str
    words: str
    limit: int
    wanted: str = ""
    """A problem or failure to show, in whichever view has it."""


class Page(NamedTuple):
    view: str
    problems: Sequence[Problem]
    trends: Sequence[Trend]
    """Over one span of time, so that they can be compared."""
    matching: int
    counts: dict[str, int]
    failures: int
    notice: str
    wanted: str


class Story(NamedTuple):
    problem: Problem
    trend: Trend
    failures: Sequence[Occurrence]
    latest: Details
    lessons: Sequence[Details]


def read_page(memory: Memory, request: Request) -> Page:
    every, view, wanted = memory.insights.problems(), request.view, None
    if request.wanted:
        with suppress(NotFound):
            wanted = memory.insights.triage.find(request.wanted)
            view = view if PROBLEM_VIEWS[view](wanted) else wanted.status
    views = {name: list(filter(is_in, every)) for name, is_in in PROBLEM_VIEWS.items()}
    found = views[view]
    for word in request.words.casefold().split():
        found = [one for one in found if word in _searched(one)]
    shown = found[: request.limit]
    if wanted and all(one.id != wanted.id for one in shown):
        shown.append(wanted)
    since = min((one.first_seen for one in shown if one.strikes), default=time.time())
    return Page(
        view=view,
        problems=shown,
        trends=[_trend(one, since) for one in shown],
        matching=len(found),
        counts={name: len(problems) for name, problems in views.items()},
        failures=sum(len(one.failures) for one in every),
        notice=memory.insights.grouping_notice(),
        wanted=wanted.id if wanted else "",
    )


def read_story(memory: Memory, problem: Problem) -> Story:
    return Story(
        problem,
        _trend(problem, problem.first_seen),
        memory.insights.triage.failures(problem)[:MOST_FAILURES],
        memory.show(problem.failures[0]),
        [memory.show(lesson) for lesson in problem.lessons[:_MOST_LESSONS]],
    )


def _searched(problem: Problem) -> str:
    return f"{problem.title} {problem.component} {problem.assignee}".casefold()


def _trend(problem: Problem, since: float) -> Trend:
    until = time.time()
    since, counts = min(since, until - STEPS * _DAY), [0] * STEPS
    for at, count in problem.strikes:
        counts[min(int((at - since) / (until - since) * STEPS), STEPS - 1)] += count
    return Trend(since, until, tuple(counts))
