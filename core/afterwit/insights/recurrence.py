"""The problems that struck in a period: with no lesson, or in spite of one.

The period chooses the problems. Their counts are whole, as on the page that each leads to.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

from afterwit.insights.graph import Graph
from afterwit.insights.problems.listing import Listing
from afterwit.insights.problems.problem import PROBLEM_VIEWS, Problem, Strike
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
        strikes = _returns(listing, problem) if problem.status == "returned" else []
        if any(at >= since for at, _ in strikes):
            lesson, count = problem.lessons[0], sum(number for _, number in strikes)
            facts = [f"{times(count)} since the lesson", *_lately(strikes, count, since)]
            facts.append(last_seen(max(strikes)[0], now, count))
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
        *_lately(problem.strikes, problem.count, since),
        problem.severity,
    ]
    facts += ["growing"] * problem.is_growing
    facts += [f"{len(problem.people)} people"] * (len(problem.people) > 1)
    facts += [f"{minutes:,.0f} min of failed runs"] * (minutes >= 1)
    detail = ", ".join(filter(None, [*facts, last_seen(problem.last_seen, now, problem.count)]))
    return Finding(
        title=problem.title, value=value, detail=detail, ids=problem.failures, problem=problem.id
    )


def _reported(count: int) -> list[str]:
    return [f"{counted(count, 'report')} that it did not prevent it"] * bool(count)


def _lately(strikes: Sequence[Strike], count: int, since: float) -> list[str]:
    in_period = sum(number for at, number in strikes if at >= since)
    return [f"{in_period:,} in this period"] * (since > 0 and in_period < count)


def _returns(listing: Listing, problem: Problem) -> list[Strike]:
    """One with no date is news of the day on which it was imported."""
    returns = set(problem.returns)
    strikes = (
        each for one in listing.members(problem) if one.id in returns for each in one.strikes
    )
    return [strike for strike in strikes if strike[0] > problem.covered_since]
