"""What the map draws for each record: a problem's failures fold into one mark, sized by cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterwit.api.insights import Graph, Problem
from afterwit_desktop.graph.arrays import Floats, Mask, Rows
from afterwit_desktop.graph.territories import Territories, survey

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_EVIDENCE_REACH = 0.42


@dataclass(frozen=True, eq=False)
class Marks:
    graph: Graph
    problems: Sequence[Problem]
    """The worst first."""
    positions: Floats
    head: Rows
    """The row that stands for each from afar: its problem's lesson, or its most central failure."""
    rank: Rows
    """Where each row's problem is in `problems`; -1 if it is in none."""
    heads: Rows
    """The row that stands for each problem; -1 if it is newer than the graph."""
    weight: Floats
    """A head's cost, in units of a typical problem's; 1 for the rest."""
    since: Floats
    on_map: Mask
    """Agents touch nearly everything, so they have no place."""
    territories: Territories

    def problem_of(self, row: int) -> Problem | None:
        return self.problems[self.rank[row]] if self.rank[row] >= 0 else None

    def title_of(self, row: int) -> str:
        """A failure that stands for a problem has the problem's title."""
        problem = self.problem_of(row)
        stands_for = problem and self.head[row] == row and self.graph.kind[row] == "failure"
        title = problem.title if problem and stands_for else self.graph.titles[row]
        return title or kind_name(self.graph.kind[row])


def kind_name(kind: str) -> str:
    return "Topic" if kind == "problem" else kind.capitalize()


def mark(graph: Graph, problems: Sequence[Problem], earlier: Marks | None = None) -> Marks:
    count = len(graph)
    head, rank, weight = graph.anchor.copy(), np.full(count, -1), np.ones(count)
    heads, since = np.full(len(problems), -1), graph.created.copy()
    typical = float(np.median([problem.cost for problem in problems] or [1])) or 1
    for number, problem in enumerate(problems):
        rows = [graph.row_of[id_] for id_ in problem.failures if id_ in graph.row_of]
        if not rows:
            continue
        lessons = (graph.row_of[id_] for id_ in problem.lessons if id_ in graph.row_of)
        free = next((row for row in lessons if rank[row] < 0), None)
        row = heads[number] = _most_central(graph, rows) if free is None else free
        for member in (*rows, row):
            head[member], rank[member] = row, number
        weight[row] = problem.cost / typical
        since[row] = min(since[row], graph.created[rows].min())
    on_map = ~graph.kind.among("agent")
    if earlier and earlier.graph.place is graph.place:
        positions, territories = earlier.positions, earlier.territories
    else:
        anchors = np.flatnonzero(graph.is_anchor() & on_map)
        positions = graph.place + _evidence_offsets(graph)
        territories = survey(graph.place[anchors], graph.cluster[anchors])
    # Evidence goes where its anchor goes.
    return Marks(
        graph, problems, positions, head[head], rank, heads, weight, since, on_map, territories
    )


def _most_central(graph: Graph, rows: list[int]) -> int:
    if len(rows) < 3:
        return rows[0]
    points = graph.place[rows]
    return int(rows[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()])


def _evidence_offsets(graph: Graph) -> Floats:
    """Evidence circles its anchor, a little lower."""
    rows = np.flatnonzero(~graph.is_anchor())
    rows = rows[np.argsort(graph.anchor[rows], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(graph.anchor[rows], graph.anchor[rows])
    reach, angle = _EVIDENCE_REACH * np.sqrt((turn + 3) / (turn + 7)), turn * _GOLDEN_ANGLE
    offsets = np.zeros((len(graph), 3))
    offsets[rows] = np.column_stack([reach * np.cos(angle), reach * np.sin(angle), -reach / 4])
    return offsets
