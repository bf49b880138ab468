"""The graph under the mouse and the keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent

from afterwit_desktop.graph.labels import Label, Style
from afterwit_desktop.graph.viewport import Viewport
from afterwit_desktop.widgets.labels import plain_tooltip

_DRAG_PIXELS = 4
_DEGREES_PER_PIXEL = 0.3
_KEY_PIXELS = 40
_ZOOM_STEP = 1.3
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}


class Canvas(Viewport):
    picked = Signal(str, bool)
    """A record's id, or "" for the background; and whether to add it to the selection."""
    opened = Signal(str)
    area_opened = Signal(int)
    menu_wanted = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self._held: QPointF | None = None
        self._dragged = False
        self._everything = np.empty((0, 3))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Graph")
        self.setAccessibleDescription(
            "Arrows turn the view, Shift and arrows move it, plus and minus zoom, Home shows all."
        )

    @property
    def shows_all(self) -> bool:
        return self.framed is self._everything

    def show_all(self) -> None:
        if self.scene is not None:
            self._everything = self.scene.outline()
            self.fit(self._everything)

    def show_area(self, area: int) -> None:
        if self.scene is not None and area < len(self.scene.populations):
            self.fit(self.scene.outline(area))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None or event.buttons() == Qt.MouseButton.NoButton:
            self._hover(event.position())
            return
        step = event.position() - self._held
        if self._dragged or step.manhattanLength() > _DRAG_PIXELS:
            self._held, self._dragged, self.hovered = event.position(), True, None
            pan = event.buttons() != Qt.MouseButton.LeftButton or event.modifiers() & _ADDING
            self._steer(step.x(), step.y(), pan=bool(pan))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._held is not None and not self._dragged
        self._held = None
        if not clicked:
            return
        label, record_id = self._label_at(event.position()), self._id_at(event.position())
        if event.button() == Qt.MouseButton.RightButton:
            if record_id and not self._is_selected(record_id):
                self.picked.emit(record_id, False)
            self.menu_wanted.emit(event.globalPosition().toPoint())
        elif label is not None and label.caption.style is Style.AREA:
            self.show_area(label.subject)
            self.area_opened.emit(label.subject)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(record_id, bool(event.modifiers() & _ADDING))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if record_id := self._id_at(event.position()):
            self.opened.emit(record_id)
        else:
            self._zoom(3, event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        # The right button also drags, so its menu waits for the release.
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            self.menu_wanted.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(event.angleDelta().y() / 120, event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            across, down = _ARROWS[key]
            pan = bool(event.modifiers() & _ADDING)
            self._steer(across * _KEY_PIXELS, down * _KEY_PIXELS, pan=pan)
        elif key in _ZOOM_KEYS:
            self.move_camera(self.camera.zoomed(_ZOOM_STEP ** _ZOOM_KEYS[key]))
        elif key == Qt.Key.Key_Home:
            self.show_all()
        else:
            super().keyPressEvent(event)

    def _steer(self, across: float, down: float, *, pan: bool) -> None:
        if pan or self.camera.flat:
            self.move_camera(self.camera.panned(across, down))
        else:
            turn, tilt = -across * _DEGREES_PER_PIXEL, down * _DEGREES_PER_PIXEL
            self.move_camera(self.camera.orbited(turn, tilt))

    def _zoom(self, steps: float, at: QPointF) -> None:
        camera = self.camera
        if self.frame is not None and len(self.frame.picture.rows):
            # Aim as deep as the nearest node, or the camera would pass by what one zooms to.
            picture = self.frame.picture
            nearest = np.argmin(np.hypot(*(picture.pixels - (at.x(), at.y())).T))
            camera = camera.refocused(picture.points[nearest])
        self.move_camera(camera.zoomed(_ZOOM_STEP**steps, camera.point_at(at.x(), at.y())))

    def _hover(self, at: QPointF) -> None:
        row, label = self._row_at(at), self._label_at(at)
        pointing = row is not None or label is not None
        about = ""
        if self.frame and label and label.caption.style is Style.AREA:
            about = self.frame.scene.graph.cluster_names[label.subject]
        self.setToolTip(plain_tooltip(about))
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if pointing else Qt.CursorShape.ArrowCursor
        )
        if row != self.hovered:
            self.hovered = row
            self.update()

    def _label_at(self, at: QPointF) -> Label | None:
        labels = self.frame.labels if self.frame else []
        return next((label for label in labels if label.box.contains(at.x(), at.y())), None)

    def _row_at(self, at: QPointF) -> int | None:
        if label := self._label_at(at):
            return None if label.caption.style is Style.AREA else label.subject
        return self.frame.picture.row_at(at.x(), at.y()) if self.frame else None

    def _id_at(self, at: QPointF) -> str:
        row = self._row_at(at)
        return "" if row is None or self.frame is None else self.frame.scene.graph.ids[row]

    def _is_selected(self, record_id: str) -> bool:
        return self.scene is not None and record_id in self.scene.spotlight.selected
