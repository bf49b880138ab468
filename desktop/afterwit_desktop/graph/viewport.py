"""A widget that keeps one scene drawn, from a camera that can fly."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QEasingCurve, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from afterwit_desktop.graph import overlay
from afterwit_desktop.graph.arrays import Floats
from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.detail import compose
from afterwit_desktop.graph.labels import Box, Label, carry_labels, place_labels
from afterwit_desktop.graph.painting import paint_picture
from afterwit_desktop.graph.picture import Picture
from afterwit_desktop.graph.renderer import shared_renderer
from afterwit_desktop.graph.scene import Scene

_REST_MS = 140
_FLIGHT_MS = 420
# Smoothing draws four times the pixels, which a large or dense display neither needs nor affords.
_MOST_SMOOTHED = 2_200_000
_REUSE_DEGREES = 12


@dataclass(frozen=True, eq=False)
class Frame:
    """What is on the screen. Clicks are read against it, not against the one being drawn."""

    scene: Scene
    picture: Picture
    image: QImage
    labels: list[Label]
    legend: list[Box]
    is_3d: bool


class Viewport(QWidget):
    frame_shown = Signal()
    mode_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self.camera = Camera()
        self.hovered: int | None = None
        self.framed: Floats | None = None
        """The points that the camera keeps in view; None once the user has moved it."""
        self._pending: tuple[Scene, Picture] | None = None
        self._composed: tuple[Scene, Picture] | None = None
        self._placed: list[Label] = []
        self._stale = False
        self._draft = False
        self._next = QTimer(self, singleShot=True, interval=0)
        self._next.timeout.connect(self._draw)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._invalidate)
        self._flight = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_FLIGHT_MS)
        self._flight.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._flight.valueChanged.connect(self._fly)
        self._route = (self.camera, self.camera)
        self._renderer = shared_renderer()
        self._renderer.drawn.connect(self._receive)
        self._renderer.failed.connect(self._fall_back)
        self.camera = replace(self.camera, flat=bool(self._renderer.problem))
        self.setMinimumSize(160, 120)

    @property
    def problem(self) -> str:
        """Why there is no 3D view; empty if there is."""
        return self._renderer.problem

    @property
    def is_settled(self) -> bool:
        """The final, smooth picture of the current scene is on the screen."""
        flying = self._flight.state() == QVariantAnimation.State.Running
        busy = flying or self._stale or self._pending or self._draft
        return self.frame is not None and not busy

    def warm_up(self) -> None:
        if not self.camera.flat:
            self._renderer.warm_up()

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self._invalidate()

    def set_flat(self, flat: bool) -> None:
        self._flight.stop()
        self.camera = replace(self.camera, flat=flat or bool(self.problem))
        self._refit()
        self.mode_changed.emit()

    def move_camera(self, camera: Camera) -> None:
        """The user's own move, which ends any flight and stops the view from refitting."""
        self._flight.stop()
        self.framed = None
        self._glide(camera)

    def fit(self, points: Floats) -> None:
        """Bring `points` into view, and keep them there as the widget is resized."""
        self._flight.stop()
        self.framed = points
        if self.frame is not None and len(self.frame.picture.rows) and self.isVisible():
            self._route = (self.camera, self._fitted(points))
            self._flight.start()
        else:
            self._refit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._flight.stop()
        self.camera = replace(self.camera, width=self.width(), height=self.height())
        self._refit()

    def showEvent(self, event: QShowEvent) -> None:
        self._invalidate()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (frame := self.frame) is None:
            return
        ratio = self.devicePixelRatioF()
        with QPainter(self) as painter:
            if frame.image.deviceIndependentSize().toSize() != self.size():
                painter.fillRect(self.rect(), frame.scene.tones.background)
            painter.drawImage(0, 0, frame.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            overlay.paint_pointers(painter, frame.labels, frame.scene.tones)
            overlay.paint_rings(painter, frame.scene, frame.picture)
            overlay.paint_labels(painter, frame.labels, frame.scene.tones, ratio)
            overlay.paint_legend(painter, frame.scene, frame.legend, ratio)
            if self.hovered is not None:
                overlay.paint_hover(painter, frame.scene, frame.picture, self.hovered)

    def _fitted(self, points: Floats) -> Camera:
        return self.camera.fitted(
            points, (min(self.width() * 0.08, 36), 14 if self.camera.is_compact else 44)
        )

    def _refit(self) -> None:
        if self.framed is not None:
            self.camera = self._fitted(self.framed)
        self._invalidate()

    def _fly(self, share: float) -> None:
        self._glide(self._route[0].between(self._route[1], share))

    def _glide(self, camera: Camera) -> None:
        self.camera = camera
        self._rest.start()
        self._invalidate()

    def _invalidate(self) -> None:
        self._stale = True
        self._next.start()

    def _draw(self) -> None:
        if self.scene is None or not self._stale or not self.isVisible():
            return
        by_painter = self.camera.flat or not self._renderer.is_warm
        if self._pending and not by_painter:
            return
        picture, ratio = self._picture(self.scene), self.devicePixelRatioF()
        if self.camera.flat:
            self._stale = self._draft = False
            self._pending = None
        elif not self._pending:
            # While the camera moves, frames are drawn at the lowest resolution that looks right.
            self._stale, self._draft = False, self._rest.isActive()
            self._pending = (self.scene, picture)
            smooth = not self._draft and self.width() * self.height() * ratio**2 < _MOST_SMOOTHED
            self._renderer.draw(picture, 1 if self._draft else ratio, smooth)
        if by_painter:
            self._present(self.scene, picture, paint_picture(picture, ratio), is_3d=False)

    def _picture(self, scene: Scene) -> Picture:
        if self._composed and self._composed[0] is scene and self._rest.isActive():
            picture = self._composed[1]
            if self.camera.turn_from(picture.camera) < _REUSE_DEGREES:
                return picture.turned(self.camera)
        self._composed = (scene, compose(scene, self.camera))
        return self._composed[1]

    def _receive(self, picture: Picture, image: QImage) -> None:
        if self._pending and self._pending[1] is picture:
            scene, self._pending = self._pending[0], None
            self._draw()  # The child starts on the next frame while this one is labelled.
            self._present(scene, picture, image, is_3d=True)

    def _present(self, scene: Scene, picture: Picture, image: QImage, is_3d: bool) -> None:
        if self.frame is not None and self.frame.scene.graph is not scene.graph:
            self.hovered = None
        legend = overlay.legend_boxes(scene, picture.camera)
        if self._is_turning(scene, picture):
            labels = carry_labels(scene, picture, self._placed, legend)
        else:
            labels = self._placed = place_labels(scene, picture, overlay.measure, legend)
        self.frame = Frame(scene, picture, image, labels, legend, is_3d)
        self.update()
        self.frame_shown.emit()

    def _is_turning(self, scene: Scene, picture: Picture) -> bool:
        frame = self.frame
        if frame is None or frame.scene is not scene or not self._rest.isActive():
            return False
        return math.isfinite(picture.camera.turn_from(frame.picture.camera))

    def _fall_back(self) -> None:
        self.set_flat(True)
