"""What the screen and the pane share: a canvas that follows the store, theme and session."""

import time
from functools import partial

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from afterwit import AfterwitError, Memory
from afterwit_desktop.graph.canvas import Canvas
from afterwit_desktop.graph.colours import Tones
from afterwit_desktop.graph.lens import Lens, Spotlight
from afterwit_desktop.graph.marks import Marks, mark
from afterwit_desktop.graph.scene import Scene, stage
from afterwit_desktop.pages.actions import show_record_menu
from afterwit_desktop.session import Session
from afterwit_desktop.theme.look import theme
from afterwit_desktop.view import View
from afterwit_desktop.widgets.surfaces import Banner

_LARGE = 1_000
_SECOND_LOOK_MS = 5_000


class GraphView(View):
    shows = ("text", "state", "links", "runs", "decisions", "team")
    shows_local = ("clusters", "name")
    is_costly = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.canvas = Canvas()
        self.banner = Banner()
        self.lens = Lens()
        self.marks: Marks | None = None
        # Building vectors changes no record, so nothing announces it.
        self._second_look = QTimer(self, singleShot=True, interval=_SECOND_LOOK_MS)
        self._second_look.timeout.connect(self.invalidate)
        self._staging = self._needs_staging = False
        self.setFocusProxy(self.canvas)
        self.canvas.picked.connect(self._pick)
        self.canvas.menu_wanted.connect(self.show_menu)
        for source in (session.selection, session.highlight, theme):
            source.changed.connect(self.restage)

    def refresh(self) -> None:
        self.canvas.warm_up()
        self.session.read(self, partial(_read, self.marks), self._take_marks, self._fail)

    def is_loading(self) -> bool:
        drawing = self.canvas.isVisible() and not self.canvas.is_settled and not self.banner.text()
        return super().is_loading() or drawing

    def spotlight(self) -> Spotlight:
        return Spotlight(self.session.selection.ids, self.session.highlight.ids)

    def restage(self) -> None:
        """Work out the scene again. Changes that arrive meanwhile are taken up together."""
        self._needs_staging = True
        if self.marks is None or self._staging or not self.isVisible():
            return
        self._staging, self._needs_staging = True, False
        parts = (self.marks, self.lens, self.spotlight(), Tones.of(theme.colors), time.time())
        self.session.read(self, lambda _: stage(*parts), self._take_scene, self._fail, key="scene")

    def marks_changed(self, marks: Marks) -> None:
        """Update what does not wait for the scene."""

    def scene_changed(self, scene: Scene, before: Scene | None) -> None:
        """Aim the camera and update the controls."""

    def menu(self) -> QMenu:
        """What the context menu offers before the selected records' own actions."""
        return QMenu(self)

    def show_menu(self, position: QPoint) -> None:
        show_record_menu(self.session, self.session.selection.ids, position, self.menu())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._needs_staging:
            self.restage()

    def _take_marks(self, marks: Marks) -> None:
        self.banner.say("")
        if marks.graph.is_provisional:
            self._second_look.start()
        if marks is not self.marks:
            self.marks = marks
            self.marks_changed(marks)
            self.restage()

    def _take_scene(self, scene: Scene) -> None:
        before, self._staging = self.canvas.scene, False
        self.canvas.show_scene(scene)
        self.scene_changed(scene, before)
        if before is None:
            self.invalidate()
        if self._needs_staging:
            self.restage()

    def _fail(self, error: AfterwitError) -> None:
        self._staging = False
        self.banner.show_error(error)

    def _pick(self, record_id: str, adding: bool) -> None:
        chosen = self.session.selection.ids if adding else ()
        if record_id in chosen:
            self.session.selection.set([id_ for id_ in chosen if id_ != record_id])
        else:
            self.session.selection.set([*chosen, record_id] if record_id else chosen)


def _read(earlier: Marks | None, memory: Memory) -> Marks:
    # The first picture of a large store waits for no evidence, problem or confidence.
    if earlier is None and len(sketch := memory.insights.sketch()) > _LARGE:
        return mark(sketch, ())
    problems, graph = memory.insights.problems(), memory.insights.graph()
    if earlier and earlier.graph is graph and earlier.problems is problems:
        return earlier
    return mark(graph, problems, earlier)
