"""The three things that a lead should know first, each with what to do about it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from afterwit.insights.graph import Graph
from afterwit.insights.problems.problem import PROBLEM_VIEWS, Problem
from afterwit.insights.report import Finding, Headline, Overview, times
from afterwit.model.nodes import RECALLED_STATES
from afterwit.text.phrases import counted

_MOST = 3
_TITLE_CHARACTERS = 110


def headlines(
    overview: Overview, problems: Sequence[Problem], graph: Graph, since: float
) -> tuple[Headline, ...]:
    return tuple(islice(_most_urgent_first(overview, problems, graph, since), _MOST))


def _most_urgent_first(
    overview: Overview, problems: Sequence[Problem], graph: Graph, since: float
) -> Iterator[Headline]:
    came_back = overview.came_back
    bare = (one for one in problems if one.status == "needs_lesson")
    # One that struck once, at no stated cost, is no worse than the next.
    lately = (one for one in bare if one.last_seen >= since)
    unlearned = list(islice((one for one in lately if max(one.cost, one.count) > 1), 1))
    yield from map(_returned, came_back[:1])
    yield from map(_unlearned, unlearned)
    growing = (one for one in problems if one.is_growing and one.is_open)
    told = {*(finding.problem for finding in came_back[:1]), *(one.id for one in unlearned)}
    yield from map(_growing, islice((one for one in growing if one.id not in told), 1))
    yield from _unlearned_in_all(problems)
    for asked in (one for one in overview.unanswered[:1] if one.value > 1):
        text = f"{_quoted(asked.title)} was asked {_times(asked)}, and nothing was found."
        yield Headline(text, "Search for it", asked)
    yield from _busiest(overview)
    yield from _unverified(graph)
    for lesson in overview.helped[:1]:
        yield Headline(f"{_quoted(lesson.title)} helped most: {lesson.detail}.", "Open it", lesson)
    yield from map(_returned, came_back[1:])
    if ids := tuple(key for lesson in overview.new_lessons for key in lesson.ids):
        new = Finding(title="New lessons", value=len(ids), ids=ids)
        yield Headline(f"This period brought {counted(len(ids), 'lesson')}.", "Read", new)


def _returned(finding: Finding) -> Headline:
    if not finding.problem:
        return Headline(f"{_quoted(finding.title)} has {finding.detail}.", "Open it", finding)
    text = f"{_quoted(finding.title)} came back {_times(finding)} after its lesson."
    return Headline(text, "See why", finding)


def _unlearned(problem: Problem) -> Headline:
    struck = times(problem.count) + f" ({problem.severity})" * bool(problem.severity)
    text = f"{_quoted(problem.title)} struck {struck}, and has no lesson."
    return Headline(text, "Write its lesson…", _counted(problem), writes_lesson=True)


def _unlearned_in_all(problems: Sequence[Problem]) -> Iterator[Headline]:
    repeated = sum(map(PROBLEM_VIEWS["recurring"], problems))
    bare = sum(map(PROBLEM_VIEWS["needs_lesson"], problems))
    if repeated > 1:
        text = f"In all, {repeated:,} problems have struck more than once, and have no lesson."
        yield Headline(text, "Triage them", Finding(title="", value=repeated, view="recurring"))
    elif bare:
        text = f"{bare:,} of {counted(len(problems), 'problem')} {_have(bare)} no lesson."
        yield Headline(text, "Triage", Finding(title="", value=bare, view="needs_lesson"))


def _growing(problem: Problem) -> Headline:
    text = f"{_quoted(problem.title)} is growing: {times(problem.count)} so far."
    return Headline(text, "Triage it", _counted(problem))


def _counted(problem: Problem) -> Finding:
    return Finding(
        title=problem.title, value=problem.count, ids=problem.failures, problem=problem.id
    )


def _busiest(overview: Overview) -> Iterator[Headline]:
    if len(overview.trends) > 1 and sum(overview.trends[0].counts) > sum(overview.trends[1].counts):
        top = overview.trends[0]
        ids = tuple(key for step in reversed(top.ids) for key in step)
        share = f"{len(ids):,} of {len(overview.failures):,}"
        text = f"The most failures are in {_quoted(top.title)}: {share}."
        yield Headline(text, "List them", Finding(title=top.title, value=len(ids), ids=ids))


def _unverified(graph: Graph) -> Iterator[Headline]:
    in_use = graph.kind.among("lesson") & graph.state.among(*RECALLED_STATES)
    rows = np.flatnonzero(in_use & ~graph.tier.among("verified")).tolist()
    if ids := tuple(graph.ids[row] for row in rows):
        share = f"{len(ids):,} of {counted(int(in_use.sum()), 'lesson')}"
        found = Finding(title="Not verified by a run", value=len(ids), ids=ids)
        yield Headline(f"{share} {_have(len(ids))} not been verified by a run.", "List them", found)


def _have(count: int) -> str:
    return "has" if count == 1 else "have"


def _times(finding: Finding) -> str:
    return times(int(finding.value))


def _quoted(title: str) -> str:
    short = title if len(title) <= _TITLE_CHARACTERS else f"{title[: _TITLE_CHARACTERS - 1]}…"
    return "“{}”".format(short.replace("“", "‘").replace("”", "’"))
