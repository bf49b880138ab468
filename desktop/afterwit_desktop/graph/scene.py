"""Everything about a view of the graph that does not depend on the camera."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from afterwit.api.insights import Graph
from afterwit_desktop.graph.arrays import Floats, Mask, Rows
from afterwit_desktop.graph.colours import Swatch, Tones, colour_nodes
from afterwit_desktop.graph.lens import Lens, Spotlight
from afterwit_desktop.graph.marks import Marks

_MOST_LIT = 1_200
_CALLED_OUT = 3
# Around a record, in units of its room.
_NEIGHBOURHOOD = 3.0


class Emphasis(IntEnum):
    NONE = 0
    KIN = 1
    HIT = 2
    SELECTED = 3


@dataclass(frozen=True, eq=False)
class Scene:
    marks: Marks
    lens: Lens
    spotlight: Spotlight
    tones: Tones
    colours: Floats
    legend: list[Swatch]
    shown: Mask
    emphasis: Rows
    lit: Rows
    """The emphasized rows, strongest first. They are drawn at any distance."""
    hit_count: int
    leaders: Rows
    """What is seen from afar, the costliest first: heads, or what a filter leaves under them."""
    is_leader: Mask
    folded: Rows
    """The failures that their problem's mark stands for, until one comes close."""
    evidence: Rows
    ranked: Rows
    """The heads of the problems that are shown and not ignored, the worst first."""
    populations: Rows
    """How many leaders each area has."""
    family_edges: Rows
    """From the lit parent lessons to their children, and successors to what they replace."""

    @property
    def graph(self) -> Graph:
        return self.marks.graph

    @property
    def worst(self) -> Rows:
        return self.ranked[:_CALLED_OUT]

    def outline(self, area: int | None = None) -> Floats:
        """Points that enclose an area, or all that is shown."""
        shores = self.marks.territories.shores
        if area is not None:
            room = _NEIGHBOURHOOD * np.array([[1, 1, 0], [-1, -1, 0]])
            return np.concatenate([shores[area], self.marks.territories.centres[area] + room])
        leaders = self.marks.positions[self.leaders[:: len(self.leaders) // 2_000 + 1]]
        return np.concatenate([shores[self.populations > 0, ::3].reshape(-1, 3), leaders])

    def place_of(self, rows: Rows) -> Floats:
        """Points that enclose `rows`, with room for their nearest neighbours."""
        rows = rows[self.marks.on_map[rows]]
        if not len(rows):
            return self.outline()
        points = self.marks.positions[rows[:_MOST_LIT]]
        room = _NEIGHBOURHOOD * np.sqrt(self.marks.weight[rows[:_MOST_LIT], None].clip(1, 9))
        return np.concatenate([points + room * (1, 1, 0), points - room * (1, 1, 0)])


def stage(marks: Marks, lens: Lens, spotlight: Spotlight, tones: Tones, now: float) -> Scene:
    graph, shown = marks.graph, lens.shown(marks)
    emphasis = _emphasis(marks, spotlight) * shown
    rows = np.arange(len(graph))
    # A fixed shuffle breaks ties, so that any sample is spread over the whole map.
    shuffle = rows * 0.7548776662 % 1 / 1e3
    lit = np.flatnonzero(emphasis)
    lit = lit[np.lexsort((shuffle[lit] - marks.weight[lit], -emphasis[lit]))]
    emphasis[lit[_MOST_LIT:]] = Emphasis.NONE

    is_leader = shown & ((marks.head == rows) | ~shown[marks.head])
    leaders = np.flatnonzero(is_leader)
    leaders = leaders[np.argsort((shuffle - marks.weight)[leaders], kind="stable")]
    is_ranked = np.array([problem.status != "ignored" for problem in marks.problems], bool)
    ranked = marks.heads[is_ranked & (marks.heads >= 0)]
    family = graph.edges[graph.relation.among("GENERALIZES", "SUPERSEDES")]
    colours, legend = colour_nodes(marks, is_leader, lens.colour_by, tones, now)
    return Scene(
        marks=marks,
        lens=lens,
        spotlight=spotlight,
        tones=tones,
        colours=colours,
        legend=legend,
        shown=shown,
        emphasis=emphasis,
        lit=lit[:_MOST_LIT],
        hit_count=len(graph.rows(spotlight.hits)),
        leaders=leaders,
        is_leader=is_leader,
        folded=np.flatnonzero(shown & ~is_leader & graph.is_anchor()),
        evidence=np.flatnonzero(shown & ~is_leader & ~graph.is_anchor()),
        ranked=ranked[shown[ranked]],
        populations=np.bincount(graph.cluster[leaders], minlength=len(marks.territories.centres)),
        family_edges=family[(emphasis[family] > 0).all(axis=1)],
    )


def _emphasis(marks: Marks, spotlight: Spotlight) -> Rows:
    graph = marks.graph
    emphasis = np.zeros(len(graph), dtype=np.intp)
    if len(selected := graph.rows(spotlight.selected)):
        is_chosen = np.zeros(len(graph), bool)
        is_chosen[marks.head[selected]] = True
        family = graph.edges[graph.relation.among("GENERALIZES", "SUPERSEDES")]
        emphasis[is_chosen[marks.head] & (graph.is_anchor() | is_chosen)] = Emphasis.KIN
        emphasis[family[is_chosen[family].any(axis=1)]] = Emphasis.KIN
    emphasis[graph.rows(spotlight.hits)] = Emphasis.HIT
    emphasis[selected] = Emphasis.SELECTED
    return emphasis
