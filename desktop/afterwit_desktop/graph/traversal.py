"""The shortest way over the graph's edges, in either direction."""

import numpy as np

from afterwit.api.insights import Graph
from afterwit_desktop.graph.arrays import Mask, Rows

_UNREACHED = -1


def shortest_path(graph: Graph, start: int, goal: int) -> list[int]:
    """The rows from `start` to `goal`, or none. A shared author is the link of last resort."""
    for passable in (~graph.kind.among("agent"), np.ones(len(graph), dtype=bool)):
        came_from = _walk(graph, start, goal, passable)
        if came_from[goal] != _UNREACHED:
            path = [goal]
            while path[-1] != start:
                path.append(int(came_from[path[-1]]))
            return path[::-1]
    return []


def _walk(graph: Graph, start: int, goal: int, passable: Mask) -> Rows:
    """Breadth first. Returns the row that each row was reached from.

    Agents touch nearly everything, so callers let a walk end at one but not pass through.
    """
    source, target = np.concatenate([graph.edges, graph.edges[:, ::-1]]).T
    came_from = np.full(len(graph), _UNREACHED, dtype=np.intp)
    came_from[start] = start
    frontier = came_from != _UNREACHED
    while True:
        steps = np.flatnonzero(frontier[source])
        steps = steps[came_from[target[steps]] == _UNREACHED]
        came_from[target[steps]] = source[steps]
        if not len(steps) or came_from[goal] != _UNREACHED:
            break
        frontier = np.zeros(len(graph), dtype=bool)
        frontier[target[steps]] = True
        frontier &= passable
    return came_from
