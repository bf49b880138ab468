"""Failures that happen again: with no lesson, or in spite of one."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from afterwit.insights.graph import Graph, Mask
from afterwit.insights.report import Finding, counted, last_seen, ranked, times
from afterwit.model.nodes import RECALLED_STATES

# Design choices, in units of one occurrence: each further person hit, and each minute lost.
_COST_OF_PERSON = 2
_COST_OF_MINUTE = 0.1


def without_lesson(graph: Graph) -> Mask:
    return graph.kind.among("failure") & graph.is_anchor()


def recurring(
    graph: Graph,
    fingerprints: Mapping[str, str],
    seconds_lost: Mapping[str, float],
    since: float,
    now: float,
) -> tuple[Finding, ...]:
    """Failures with one fingerprint form a group. It is listed if it struck in the period."""
    groups = defaultdict(list)
    for row in np.flatnonzero(without_lesson(graph)).tolist():
        groups[fingerprints.get(graph.ids[row]) or graph.ids[row]].append(row)
    findings = []
    for rows in groups.values():
        count = sum(int(graph.recurrence[row]) for row in rows)
        if count < 2 or (last := graph.last_seen[rows].max()) < since:
            continue
        rows.sort(key=lambda row: -graph.last_seen[row])
        people = len({graph.person[row] for row in rows})
        minutes = sum(seconds_lost.get(graph.ids[row], 0) for row in rows) / 60
        facts = [times(count)]
        facts += [f"{people} people"] * (people > 1)
        facts += [f"{minutes:,.0f} min of failed runs"] * (minutes >= 1)
        findings.append(
            Finding(
                title=graph.titles[rows[0]],
                value=round(count + _COST_OF_PERSON * (people - 1) + _COST_OF_MINUTE * minutes, 1),
                detail=", ".join([*facts, last_seen(now - last)]),
                ids=tuple(graph.ids[row] for row in rows),
            )
        )
    return ranked(findings)


def came_back(
    graph: Graph,
    fingerprints: Mapping[str, str],
    reports: Mapping[str, int],
    since: float,
    now: float,
) -> tuple[Finding, ...]:
    """Lessons whose failure was recorded again, or whose error was seen again, after them."""
    failures = defaultdict(list)
    for lesson, failure in graph.edges[graph.relation.among("PREVENTS")].tolist():
        failures[lesson].append(failure)
    # The earliest is what the lesson was learned from, whichever of the two was written first.
    later = {
        lesson: sorted(rows, key=graph.created.__getitem__)[1:]
        for lesson, rows in failures.items()
        if len(rows) > 1
    }
    in_force = np.flatnonzero(graph.kind.among("lesson") & graph.state.among(*RECALLED_STATES))
    lesson_of = {fingerprints.get(graph.ids[row]): row for row in in_force[::-1].tolist()}
    for row in np.flatnonzero(without_lesson(graph)).tolist():
        if (fingerprint := fingerprints.get(graph.ids[row])) and fingerprint in lesson_of:
            later.setdefault(lesson_of[fingerprint], []).append(row)

    findings = []
    for lesson in sorted({*later, *graph.rows(reports).tolist()}):
        start = max(graph.created[lesson], since)
        rows = [row for row in later.get(lesson, ()) if graph.last_seen[row] > start]
        count = sum(int(graph.recurrence[row]) for row in rows)
        reported = reports.get(graph.ids[lesson], 0)
        facts = [f"{counted(reported, 'report')} that it did not prevent it"] * bool(reported)
        if rows:
            last = last_seen(now - graph.last_seen[rows].max())
            facts.insert(0, f"{times(count)} since the lesson, {last}")
        if facts:
            findings.append(
                Finding(
                    title=graph.titles[lesson],
                    value=max(count, reported),  # A report may be about a recorded return.
                    detail=", ".join(facts),
                    ids=tuple(graph.ids[row] for row in (lesson, *rows)),
                )
            )
    return ranked(findings)
