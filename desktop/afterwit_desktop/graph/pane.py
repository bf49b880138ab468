"""The selected result's place in the graph, beside the search results."""

from afterwit_desktop.graph.graph_view import GraphView
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import IconButton
from afterwit_desktop.widgets.labels import ElidedLabel, Label, plain_tooltip
from afterwit_desktop.widgets.layout import column, row


class NeighbourhoodPane(GraphView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.place = ElidedLabel("", "section")
        self.mode = ElidedLabel("", "caption")
        self.overview = IconButton("layers", "Show all results in the graph")
        self.overview.setCheckable(True)
        self.overview.toggled.connect(self._aim)
        expand = IconButton("expand", "Show its story in the graph", self._open_graph)
        parts = (Label("Area", "muted"), 4, self.place, self.overview, expand)
        bar = row(*parts, spacing=2, margins=(14, 6, 8, 0), grow=self.place)
        notes = column(self.mode, self.banner, margins=(14, 0))
        self.setLayout(column(bar, notes, self.canvas, spacing=0, grow=self.canvas))
        self.canvas.opened.connect(session.open_record)
        self.canvas.mode_changed.connect(self._explain_mode)
        self._explain_mode()

    def scene_changed(self, scene: Scene, before: Scene | None) -> None:
        graph, rows = scene.graph, scene.graph.rows(scene.spotlight.selected)
        self.place.setText(graph.cluster_names[graph.cluster[rows[0]]] if len(rows) else "All")
        moved_on = before is None or before.spotlight.selected != scene.spotlight.selected
        if moved_on or self.canvas.framed is not None:
            self._aim()

    def _aim(self) -> None:
        if (scene := self.canvas.scene) is not None:
            rows = scene.graph.rows(scene.spotlight.selected)
            whole = self.overview.isChecked() or not len(rows)
            self.canvas.fit(scene.outline() if whole else scene.place_of(rows))

    def _explain_mode(self) -> None:
        self.mode.setText(f"Shown in 2D. {self.canvas.problem}")
        self.mode.setToolTip(plain_tooltip(self.canvas.problem))
        self.mode.setVisible(bool(self.canvas.problem))

    def _open_graph(self) -> None:
        self.session.go("graph", self.session.selection.first)
