"""The graph's screen, its pane beside the search results, and its commands."""

from collections.abc import Sequence
from functools import partial

from afterwit_desktop.contributions import Command, Pane, RecordAction, Slot
from afterwit_desktop.feature import Feature, lazy
from afterwit_desktop.session import Session

_deferred = lazy("afterwit_desktop.graph.deferred:Deferred")


def _show_in_graph(session: Session, ids: Sequence[str]) -> None:
    """One record as its story, and several on the map."""
    session.selection.set(ids)
    session.go("graph", "selection" if ids[1:] else ids[0])


def _regroup(session: Session) -> None:
    session.run(
        "Redrawing the map",
        lambda memory, _: memory.insights.regroup(),
        lambda _: session.tell_changed("clusters"),
    )


FEATURE = Feature(
    name="graph",
    title="Graph",
    icon="graph",
    screen=partial(_deferred, "afterwit_desktop.graph.screen:GraphScreen", False),
    panes=(
        Pane(
            Slot.NEIGHBOURHOOD,
            "Place in the graph",
            partial(_deferred, "afterwit_desktop.graph.pane:NeighbourhoodPane", True),
        ),
    ),
    commands=(Command("regroup", "Redraw the graph's map", _regroup, icon="graph"),),
    record_actions=(
        RecordAction(
            "show-in-graph", "Show in graph", _show_in_graph, "graph", kinds=(), takes="any"
        ),
    ),
)
