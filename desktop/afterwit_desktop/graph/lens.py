"""What the user chose to see of the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from afterwit.api.insights import Category, Graph
from afterwit_desktop.graph.arrays import Mask
from afterwit_desktop.graph.colours import ColourBy
from afterwit_desktop.graph.marks import Marks

# The graph's column behind each filter.
FACETS = {
    "Type": "kind",
    "State": "state",
    "Evidence": "tier",
    "Project": "project",
    "Person": "person",
}


@dataclass(frozen=True)
class Lens:
    only: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The values to keep, by facet. A facet with none chosen keeps everything."""
    until: float | None = None
    """Hide what was recorded after this time."""
    colour_by: ColourBy = ColourBy.PROTECTION

    def shown(self, marks: Marks) -> Mask:
        shown = marks.on_map.copy()
        for facet, values in self.only.items():
            if values:
                shown &= facet_column(marks.graph, facet).among(*values)
        if self.until is not None:
            shown &= marks.since <= self.until
        return shown


@dataclass(frozen=True)
class Spotlight:
    """The records that stand out, by id."""

    selected: tuple[str, ...] = ()
    hits: tuple[str, ...] = ()
    """Search results, or what another screen points at, such as a proposal's members."""


def titled(graph: Graph, text: str) -> tuple[str, ...]:
    """The ids whose title has every word of `text`, lessons and lone failures first."""
    rows = np.argsort(~graph.is_anchor(), kind="stable").tolist()
    for word in dict.fromkeys(text.casefold().split()):
        rows = [row for row in rows if word in graph.titles[row].casefold()]
    return tuple(graph.ids[row] for row in rows)


def facet_column(graph: Graph, facet: str) -> Category:
    column: Category = getattr(graph, FACETS[facet])
    return column
