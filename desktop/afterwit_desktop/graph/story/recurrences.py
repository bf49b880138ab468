"""When a failure struck, along time, and when its lesson came."""

import time
from collections import defaultdict
from datetime import datetime

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from afterwit_desktop.graph.story.story import Moment, Story
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.labels import plain_tooltip
from afterwit_desktop.widgets.wording import day

_MARGIN, _PITCH, _AXIS, _TALLEST = 28, 9, 62, 44
_DAY = 86_400


class Recurrences(QWidget):
    opened = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._story = Story("", "")
        self._span = (0.0, 1.0)
        self.setFixedHeight(_AXIS + 26)
        self.setMouseTracking(True)
        self.setAccessibleName("When it struck")

    def show_story(self, story: Story) -> None:
        self._story, now = story, time.time()
        start = min(at or now for at in (story.lesson_at, *(moment.at for moment in story.moments)))
        self._span = (min(start, now - _DAY), now)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, (start, end) = theme.colors, self._span
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(11))
            painter.setPen(QPen(QColor(colors.border_strong), 1))
            painter.drawLine(QPointF(_MARGIN - 4, _AXIS), QPointF(self._x(end) + 4, _AXIS))
            painter.setPen(QColor(colors.muted))
            pattern = "%b %Y" if end - start > 150 * _DAY else "%d %b"
            for step in range(5 if end - start > 5 * _DAY else 2):
                at = end - (end - start) * (step / 4 if end - start > 5 * _DAY else step)
                text = f"{datetime.fromtimestamp(at):{pattern}}" if step else "Now"
                self._write(painter, self._x(at), _AXIS + 6, text)
            if self._story.lesson_at:
                x = self._x(self._story.lesson_at)
                painter.setPen(QPen(QColor(colors.kinds["lesson"]), 1.5))
                painter.drawLine(QPointF(x, 16), QPointF(x, _AXIS + 3))
                self._write(painter, x, 0, "Lesson")
            painter.setPen(QPen(QColor(colors.surface), 1))
            for centre, moment in self._dots():
                painter.setBrush(
                    QColor(colors.danger if moment.is_return else colors.kinds["failure"])
                )
                painter.drawEllipse(centre, 4.5, 4.5)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moment = self._at(event.position())
        self.setToolTip(plain_tooltip(f"{day(moment.at)}\n{moment.title}" if moment else ""))
        self.setCursor(Qt.CursorShape.PointingHandCursor if moment else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if moment := self._at(event.position()):
            self.opened.emit(moment.record)

    def _at(self, point: QPointF) -> Moment | None:
        return next((m for dot, m in self._dots() if (dot - point).manhattanLength() < 8), None)

    def _dots(self) -> list[tuple[QPointF, Moment]]:
        """Those of one stretch are stacked, and the tallest stack sets the scale for all."""
        stacks = defaultdict(list)
        for moment in (each for each in self._story.moments if each.at):
            stacks[round(self._x(moment.at) / _PITCH) * _PITCH].append(moment)
        step = min(_PITCH, _TALLEST / max(map(len, stacks.values()), default=1))
        stride = max(int(1 / step), 1)
        return [
            (QPointF(x, _AXIS - 6 - level * step), moment)
            for x, stack in stacks.items()
            for level, moment in list(enumerate(stack))[::stride]
        ]

    def _x(self, at: float) -> float:
        start, end = self._span
        return _MARGIN + (self.width() - 2 * _MARGIN) * (at - start) / (end - start)

    def _write(self, painter: QPainter, x: float, top: float, text: str) -> None:
        width = painter.fontMetrics().horizontalAdvance(text) + 2
        left = min(max(x - width / 2, _MARGIN - 4), self.width() - _MARGIN + 4 - width)
        painter.drawText(QRectF(left, top, width, 16), Qt.AlignmentFlag.AlignCenter, text)
