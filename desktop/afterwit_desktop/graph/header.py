"""The bar over the graph: what it holds, the filters, the colours, and 3D or 2D."""

from collections.abc import Callable
from functools import partial

from afterwit_desktop.graph.canvas import Canvas
from afterwit_desktop.graph.colours import QUESTIONS
from afterwit_desktop.graph.controls import show_controls
from afterwit_desktop.graph.filters import FilterButton
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Choice, IconButton, Segmented
from afterwit_desktop.widgets.surfaces import Banner, PageHeader
from afterwit_desktop.widgets.wording import plural


class GraphHeader(PageHeader):
    def __init__(
        self,
        session: Session,
        canvas: Canvas,
        save: Callable[[], object],
        review: Callable[[], object],
    ) -> None:
        super().__init__("Graph")
        self._settings = session.settings
        self._canvas = canvas
        self.filters = FilterButton()
        self.colour_by = Choice("Colour by", {by.value: text for by, text in QUESTIONS.items()})
        self.colour_by.set_value(str(self._settings.value("graph/question", "")))
        self.colour_by.chosen.connect(lambda by: self._settings.setValue("graph/question", by))
        self.dimensions = Segmented("Dimensions", {"3d": "3D", "2d": "2D"})
        self.dimensions.chosen.connect(self._set_dimensions)
        self.dimensions.set_value(str(self._settings.value("graph/dimensions", "")))
        self.mode_notice = Banner()
        """Says why there is no 3D. The screen gives it its place."""
        fit = IconButton("expand", "Show all (A)", canvas.show_all)
        picture = IconButton("image", "Save a picture… (S)", save)
        keys = IconButton("command", "Mouse and keys (?)", partial(show_controls, self))
        rules = IconButton("merge", "Review proposed rules (G)", review)
        for control in (self.colour_by, self.filters, self.dimensions, rules, fit, picture, keys):
            self.controls.addWidget(control)
        canvas.mode_changed.connect(self.explain_mode)

    def show_scene(self, scene: Scene) -> None:
        self.filters.graph = scene.graph
        counts = {
            "problem": len(scene.ranked),
            "lesson": int((scene.graph.kind.among("lesson") & scene.shown).sum()),
        }
        what = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        areas = plural(int((scene.populations > 0).sum()), "area")
        summary = (
            f"{what} in {areas}" if what else areas if scene.shown.any() else "Nothing matches"
        )
        if not scene.marks.problems and scene.graph.kind.among("failure").any():
            summary += " · grouping failures into problems…"
        self.subtitle.setText(summary if scene.marks.on_map.any() else "")

    def explain_mode(self) -> None:
        if problem := self._canvas.problem:
            self.mode_notice.say(f"The graph is shown in 2D. {problem}", "warning")
            self.dimensions.set_value("2d")
            self.dimensions.setEnabled(False)

    def _set_dimensions(self, dimensions: str) -> None:
        if not self._canvas.problem:
            self._settings.setValue("graph/dimensions", dimensions)
            self._canvas.set_flat(dimensions == "2d")
