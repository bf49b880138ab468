"""Failures over time, by component."""

from collections import defaultdict

import numpy as np

from afterwit.insights.graph import Graph, Rows
from afterwit.insights.report import DAY, Trend

_MOST_STEPS = 30


def step_times(since: float, now: float) -> tuple[float, ...]:
    """Steps of whole days, or whole weeks in a longer period, that end now and cover the period."""
    days = max((now - since) / DAY, 7)
    step = int(np.ceil(days / _MOST_STEPS - 1e-9))
    if step > 3:
        step = 7 * int(np.ceil(step / 7))
    count = int(np.ceil(days / step - 1e-9))
    return tuple(now - DAY * step * back for back in range(count, -1, -1))


def trends(graph: Graph, failures: Rows, times: tuple[float, ...]) -> tuple[Trend, ...]:
    """The busiest first. Each failure counts once, when it first happened."""
    count = len(times) - 1
    steps = np.clip(np.searchsorted(times, graph.created[failures]) - 1, 0, count - 1)
    titles: dict[str, str] = {}
    ids: defaultdict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in range(count)])
    for row, step in zip(failures.tolist(), steps.tolist(), strict=True):
        title = graph.component[row] or graph.cluster_names[graph.cluster[row]]
        titles.setdefault(title.casefold(), title)
        ids[title.casefold()][step].append(graph.ids[row])
    found = [
        Trend(title=titles[key], counts=tuple(map(len, by_step)), ids=tuple(map(tuple, by_step)))
        for key, by_step in ids.items()
    ]
    return tuple(sorted(found, key=lambda trend: -sum(trend.counts)))
