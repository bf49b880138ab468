"""Takes a path's two ends from the selection: both at once, or one after the other."""

from PySide6.QtCore import QObject, Signal

from afterwit.api.insights import Graph
from afterwit_desktop.graph.traversal import shortest_path
from afterwit_desktop.graph.viewport import Viewport
from afterwit_desktop.session import Session


class PathFinder(QObject):
    found = Signal(object)
    """The ids along the path; none if nothing links its ends."""

    def __init__(self, session: Session, viewport: Viewport) -> None:
        super().__init__(viewport)
        self._session = session
        self._viewport = viewport
        self._start = ""
        session.selection.changed.connect(self._finish)

    @property
    def is_waiting(self) -> bool:
        return bool(self._start)

    def begin(self) -> None:
        self._start = self._session.selection.first
        self._finish()

    def cancel(self) -> None:
        self._start = ""

    def _finish(self) -> None:
        others = [id_ for id_ in self._session.selection.ids if id_ != self._start]
        scene = self._viewport.scene
        if self._start and others and scene and self._viewport.isVisible():
            ends, self._start = (self._start, others[-1]), ""
            self._session.read(self, lambda _: _between(scene.graph, ends), self.found.emit)


def _between(graph: Graph, ends: tuple[str, str]) -> tuple[str, ...]:
    rows = graph.rows(ends).tolist()
    return tuple(graph.ids[row] for row in shortest_path(graph, *rows)) if len(rows) == 2 else ()
