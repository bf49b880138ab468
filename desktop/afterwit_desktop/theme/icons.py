"""Line icons that take the theme's colour each time they are painted."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from afterwit_desktop.theme.look import RESOURCES, theme


@cache
def icon(name: str, color: str = "muted") -> QIcon:
    """The icon `icons/<name>.svg`. Its colour is a token, a tone or a node kind."""
    return QIcon(_ThemedEngine(_drawing(name), color))


def kind_icon(kind: str) -> QIcon:
    """The icon of a record's kind, in that kind's colour."""
    return icon(kind, kind) if kind in theme.colors.kinds else icon("file")


@cache
def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "app.svg"))


def _drawing(name: str) -> str:
    return (RESOURCES / "icons" / f"{name}.svg").read_text(encoding="utf-8")


@lru_cache(maxsize=512)
def _render(drawing: str, color: str, width: int, height: int) -> QPixmap:
    """Spare width stays empty at the right, as the gap between a button's icon and its text."""
    side = min(width, height)
    square = QRect(0, (height - side) // 2, side, side)
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.replace("currentColor", color).encode()).render(painter, square)
    return pixmap


class _ThemedEngine(QIconEngine):
    def __init__(self, drawing: str, color: str) -> None:
        super().__init__()
        self._drawing = drawing
        self._color = color

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        token = "border_strong" if mode == QIcon.Mode.Disabled else self._color
        if state == QIcon.State.On and token == "muted":
            token = "text"
        width, height = max(1, size.width()), max(1, size.height())
        return QPixmap(_render(self._drawing, theme.colors.ink(token), width, height))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))

    def clone(self) -> QIconEngine:
        return _ThemedEngine(self._drawing, self._color)
