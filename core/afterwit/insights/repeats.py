"""Failures that happen again: with no lesson, or in spite of one."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from afterwit.insights.graph import Graph, Mask
from afterwit.insights.report import Finding, counted, last_seen, ranked, times
from afterwit.model.nodes import RECALLED_STATES

# Design choices, in units of one occurrence: each further person hit, and each minute lost.
_COST_OF_PERSON = 2
_COST_OF_MINUTE = 0.1


def without_lesson(graph: Graph) -> Mask:
    return graph.kind.among("failure") & graph.is_anchor()


def _groups(graph: Graph, fingerprints: Mapping[str, str]) -> list[list[int]]:
    """The rows of the failures with no lesson that share a fingerprint, the latest first."""
    rows = np.flatnonzero(without_lesson(graph))
    groups = defaultdict(list)
    for row in rows[np.argsort(-graph.last_seen[rows], kind="stable")].tolist():
        groups[fingerprints.get(graph.ids[row]) or graph.ids[row]].append(row)
    return list(groups.values())


def _lessons_in_force(graph: Graph, fingerprints: Mapping[str, str]) -> dict[str, int]:
    """The first lesson's row, by the fingerprint of its error or of a failure that it prevents."""
    in_force = graph.state.among(*RECALLED_STATES) & graph.kind.among("lesson")[graph.anchor]
    rows = graph.rows(fingerprints)
    rows = np.sort(rows[in_force[rows]])[::-1].tolist()
    return {fingerprints[graph.ids[row]]: int(graph.anchor[row]) for row in rows}


def with_groups_counted(graph: Graph, fingerprints: Mapping[str, str]) -> Graph:
    recurrence = graph.recurrence.copy()
    for rows in _groups(graph, fingerprints):
        if len(rows) > 1:
            recurrence[rows[0]] = graph.recurrence[rows].sum()
    return replace(graph, recurrence=recurrence)


def recurring(
    graph: Graph,
    fingerprints: Mapping[str, str],
    seconds_lost: Mapping[str, float],
    since: float,
    now: float,
) -> tuple[Finding, ...]:
    """A group is listed if it struck in the period, and no lesson has its error."""
    findings, lesson_of = [], _lessons_in_force(graph, fingerprints)
    for rows in _groups(graph, fingerprints):
        if (fingerprint := fingerprints.get(graph.ids[rows[0]])) and fingerprint in lesson_of:
            continue
        count = sum(int(graph.recurrence[row]) for row in rows)
        if count < 2 or (last := graph.last_seen[rows].max()) < since:
            continue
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
    lesson_of = _lessons_in_force(graph, fingerprints)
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
