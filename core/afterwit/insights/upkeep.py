"""What waits for someone's care: unverified and stale lessons, and the review queues."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

import numpy as np

from afterwit.insights.graph import Graph
from afterwit.insights.report import Finding, Waiting, age, ranked
from afterwit.model.nodes import RECALLED_STATES

_QUEUE_TITLES = {
    "conflict": "Conflicts",
    "false_positive": "False positives",
    "duplicate": "Duplicates",
    "generalization": "Generalizations",
    "new": "New lessons",
    "needs_rule": "Documents that need a rule",
    "stale": "Due for review",
}


def health(graph: Graph, due: Iterable[str]) -> tuple[Finding, ...]:
    """Each lesson that is in use or stale is in one group, the most recurrent first."""
    lessons = graph.kind.among("lesson")
    in_use = lessons & graph.state.among(*RECALLED_STATES)
    old = np.zeros_like(in_use)
    old[graph.rows(due)] = True
    groups = (
        ("Marked stale", "left out of recall", lessons & graph.state.among("stale")),
        (_QUEUE_TITLES["stale"], "still recalled, and in the review queue", old),
        (
            "Unverified, imported",
            "taken from a document",
            in_use & ~old & graph.tier.among("imported"),
        ),
        (
            "Unverified, reported",
            "an account, with no run",
            in_use & ~old & graph.tier.among("reported"),
        ),
        (
            "Verified",
            "failed before the fix, passed after",
            in_use & ~old & graph.tier.among("verified"),
        ),
    )
    findings = []
    for title, detail, mask in groups:
        rows = np.flatnonzero(mask)
        ids = tuple(
            graph.ids[row] for row in rows[np.argsort(-graph.recurrence[rows], kind="stable")]
        )
        if ids:
            findings.append(Finding(title=title, value=len(ids), detail=detail, ids=ids))
    return tuple(findings)


def backlog(items: Iterable[Waiting], now: float) -> tuple[Finding, ...]:
    waits = defaultdict(list)
    for item in items:
        waits[item.queue].append(now - item.since)
    findings = [
        Finding(
            title=_QUEUE_TITLES.get(queue, queue),
            value=len(seconds),
            detail=f"oldest {age(max(seconds))}, median {age(median(seconds))}",
            queue=queue,
        )
        for queue, seconds in waits.items()
    ]
    return ranked(findings)
