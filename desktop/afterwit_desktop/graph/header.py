"""The bar over the graph: what it holds, the filters, the colours, and 3D or 2D."""

from collections.abc import Callable
from functools import partial

import numpy as np

from afterwit_desktop.graph.canvas import Canvas
from afterwit_desktop.graph.colours import ColourBy
from afterwit_desktop.graph.controls import show_controls
from afterwit_desktop.graph.filters import FilterButton
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Choice, IconButton, Segmented
from afterwit_desktop.widgets.surfaces import Banner, PageHeader
from afterwit_desktop.widgets.wording import plural


class GraphHeader(PageHeader):
    def __init__(self, session: Session, canvas: Canvas, save: Callable[[], object]) -> None:
        super().__init__("Graph")
        self._settings = session.settings
        self._canvas = canvas
        self.filters = FilterButton()
        self.colour_by = Choice("Colour by", {by.value: f"Colour by {by}" for by in ColourBy})
        self.colour_by.set_value(str(self._settings.value("graph/colour", "")))
        self.colour_by.chosen.connect(lambda by: self._settings.setValue("graph/colour", by))
        self.dimensions = Segmented("Dimensions", {"3d": "3D", "2d": "2D"})
        self.dimensions.chosen.connect(self._set_dimensions)
        self.dimensions.set_value(str(self._settings.value("graph/dimensions", "")))
        self.mode_notice = Banner()
        """Says why there is no 3D. The screen gives it its place."""
        fit = IconButton("expand", "Show all (A)", canvas.show_all)
        picture = IconButton("image", "Save a picture… (S)", save)
        keys = IconButton("command", "Mouse and keys (?)", partial(show_controls, self))
        for control in (self.filters, self.colour_by, self.dimensions, fit, picture, keys):
            self.controls.addWidget(control)
        canvas.mode_changed.connect(self.explain_mode)

    def show_scene(self, scene: Scene) -> None:
        self.filters.graph = scene.graph
        shown, total = int(scene.shown.sum()), len(scene.graph)
        counts = {kind: int(scene.graph.kind.among(kind).sum()) for kind in ("lesson", "failure")}
        what = " and ".join(plural(count, kind) for kind, count in counts.items() if count)
        if shown < total or not what:
            what = f"{shown:,} of {plural(total, 'node')}"
        clusters = plural(int(np.count_nonzero(scene.populations)), "cluster")
        summary = f"{what} in {clusters}" if shown else "No node matches"
        self.subtitle.setText(summary if total else "")

    def explain_mode(self) -> None:
        if problem := self._canvas.problem:
            self.mode_notice.say(f"The graph is shown in 2D. {problem}", "warning")
            self.dimensions.set_value("2d")
            self.dimensions.setEnabled(False)

    def _set_dimensions(self, dimensions: str) -> None:
        if not self._canvas.problem:
            self._settings.setValue("graph/dimensions", dimensions)
            self._canvas.set_flat(dimensions == "2d")
