"""The problems that struck in a period: with no lesson, or in spite of one.

The period chooses the problems. Their counts are whole, as on the page that each leads to.
"""

from collections.abc import Mapping
from itertools import islice

from afterwit.insights.graph import Graph
from afterwit.insights.problems.listing import Listing
from afterwit.insights.problems.problem import PROBLEM_VIEWS, Problem
from afterwit.insights.report import Finding, last_seen, ranked, times
from afterwit.text.phrases import counted

_WORST = 5


def worst(listing: Listing, since: float, now: float) -> tuple[Finding, ...]:
    """The head of the open list."""
    struck = (one for one in listing.all() if one.is_open and one.last_seen >= since)
    return tuple(
        _finding(one, one.cost, since, now, "came back" if one.returns else "no lesson")
        for one in islice(struck, _WORST)
    )


def recurring(listing: Listing, since: float, now: float) -> tuple[Finding, ...]:
    """Those with no lesson that struck twice in all and once in the period."""
    found = filter(PROBLEM_VIEWS["recurring"], listing.all())
    return ranked([_finding(one, one.count, since, now) for one in found if one.last_seen >= since])


def came_back(
    listing: Listing, graph: Graph, reports: Mapping[str, int], since: float, now: float
) -> tuple[Finding, ...]:
    """Each names the lesson, and then the failures that came after it."""
    findings, unplaced = [], dict(reports)
    for problem in listing.all():
        if problem.status == "returned" and problem.last_seen >= since:
            lesson, count = problem.lessons[0], _count_of_returns(listing, problem)
            facts = [f"{times(count)} since the lesson", *_lately(problem, count, since)]
            facts.append(last_seen(now - problem.last_seen))
            facts += _reported(unplaced.pop(lesson, 0))
            findings.append(
                Finding(
                    title=problem.title,
                    value=count,
                    detail=", ".join(facts),
                    ids=(lesson, *problem.returns),
                    problem=problem.id,
                )
            )
    for lesson, count in sorted(unplaced.items()):
        if lesson in graph.row_of:
            title, (detail,) = graph.titles[graph.row_of[lesson]], _reported(count)
            findings.append(Finding(title=title, value=count, detail=detail, ids=(lesson,)))
    return ranked(findings)


def _finding(problem: Problem, value: float, since: float, now: float, *first: str) -> Finding:
    minutes = problem.seconds_lost / 60
    facts = [
        *first,
        times(problem.count),
        *_lately(problem, problem.count, since),
        problem.severity,
    ]
    facts += ["growing"] * problem.is_growing
    facts += [f"{len(problem.people)} people"] * (len(problem.people) > 1)
    facts += [f"{minutes:,.0f} min of failed runs"] * (minutes >= 1)
    detail = ", ".join(filter(None, [*facts, last_seen(now - problem.last_seen)]))
    return Finding(
        title=problem.title, value=value, detail=detail, ids=problem.failures, problem=problem.id
    )


def _reported(count: int) -> list[str]:
    return [f"{counted(count, 'report')} that it did not prevent it"] * bool(count)


def _lately(problem: Problem, count: int, since: float) -> list[str]:
    in_period = sum(number for at, number in problem.strikes if at >= since)
    return [f"{in_period:,} in this period"] * (in_period < count)


def _count_of_returns(listing: Listing, problem: Problem) -> int:
    returns = set(problem.returns)
    strikes = (
        each for one in listing.members(problem) if one.id in returns for each in one.strikes
    )
    return sum(count for at, count in strikes if at > problem.covered_since)
