"""Lays a story's cards out in a grid, and draws the labelled edges between them."""

import math
from collections.abc import Mapping
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from afterwit_desktop.graph.story.story import Link, Step, Story
from afterwit_desktop.theme import icons
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, IconLabel, Label, plain_tooltip
from afterwit_desktop.widgets.layout import Flow, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import one_line

_GAP_ACROSS, _GAP_DOWN = 92, 34
_NARROWEST, _WIDEST = 110, 380
_ARROW, _MARGIN = 6, 20
_INKS = {"error": "danger", "warning": "warning", "merge": "accent"}
_MOST_PARAGRAPHS = 8
_LONGEST_BOLD = 220


class StepCard(Card):
    chosen = Signal()

    def __init__(self, step: Step, room: int, extra: QWidget | None) -> None:
        """`room` is about how many characters a passage may take."""
        super().__init__(tone=step.tone, margins=(12, 10))
        self.step = step
        ink = step.icon if step.icon in theme.colors.kinds else _INKS.get(step.icon, "muted")
        heading = ElidedLabel(step.heading, "caption")
        self.body.setSpacing(5)
        self.body.addLayout(
            row(IconLabel(icons.icon(step.icon, ink)), heading, spacing=6, grow=heading)
        )
        room *= 2 if step.tone == "accent" else 1
        if text := _clipped(step.text, room):
            self.body.addWidget(
                Label(text, "strong" if len(text) < _LONGEST_BOLD else "body", wrap=True)
            )
        for name, text in step.notes:
            if passage := _clipped(text, room if step.text and name else room * 4 // 3):
                said = f"{name}: {passage}" if name else passage
                self.body.addWidget(Label(said, "muted" if step.text else "body", wrap=True))
        if step.quote:
            self.body.addWidget(Label(one_line(step.quote, min(room, 110)), "mono", wrap=True))
        if step.badges:
            badges = (Badge(one_line(text, 22), tone) for text, tone in step.badges)
            self.body.addLayout(Flow(*badges, spacing=4))
        if extra:
            self.body.addWidget(extra)
        self.setAccessibleName(f"{step.heading}: {one_line(step.text)}")
        self.setToolTip(plain_tooltip(step.text if len(step.text) > room else ""))
        if step.record:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.step.record:
            self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.chosen.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme.colors.accent), 2))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 7, 7)


class Board(QWidget):
    chosen = Signal(object)
    """A `Step`."""

    def __init__(self, story: Story, extras: Mapping[str, QWidget]) -> None:
        """`extras` are controls that go at the foot of cards, by the step's key."""
        super().__init__()
        self.story = story
        self.cards: dict[str, StepCard] = {}
        columns = sorted({step.column for step in story.steps})
        lines = sorted({step.row for step in story.steps})
        room = (
            (420 if len(lines) == 1 else 240 if len(lines) == 2 else 150) * 4 // (len(columns) + 2)
        )
        self._columns, self._lines = columns, lines
        column_of = {step.key: step.column for step in story.steps}
        has_upright_edge = any(column_of.get(a) == column_of.get(b) for a, _, b, _ in story.links)
        self._gap_down = _GAP_DOWN if has_upright_edge else _GAP_DOWN // 2
        for step in sorted(story.steps, key=lambda step: (step.column, step.row)):
            card = self.cards[step.key] = StepCard(step, room, extras.get(step.key))
            card.setParent(self)
            card.chosen.connect(lambda step=step: self.chosen.emit(step))
        self.setMinimumWidth(len(columns) * (_NARROWEST + _GAP_ACROSS))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Qt's grid gives wrapped text that spans several rows far more height than it needs."""
        if not self.cards:
            return
        accented = {step.column for step in self.story.steps if step.tone == "accent"}
        shares = [1.25 if each in accented else 1 for each in self._columns]
        gaps = (len(shares) - 1) * _GAP_ACROSS
        unit = min((self.width() - 2 * _MARGIN - gaps) / sum(shares), _WIDEST)
        widths = [int(unit * share) for share in shares]
        heights, cells = [0] * len(self._lines), []
        for card in sorted(self.cards.values(), key=lambda card: card.step.rows):
            card.ensurePolished()
            place, first = self._columns.index(card.step.column), self._lines.index(card.step.row)
            spanned = range(first, min(first + card.step.rows, len(heights)))
            height = max(card.heightForWidth(widths[place]), 40)
            lacking = (
                height - sum(heights[line] + self._gap_down for line in spanned) + self._gap_down
            )
            for line in spanned:
                heights[line] += max(math.ceil(lacking / len(spanned)), 0)
            cells.append((card, place, spanned, height))
        lefts = _starts(widths, _GAP_ACROSS, self.width())
        tops = _starts(heights, self._gap_down, self.height())
        for card, place, spanned, height in cells:
            top = (tops[spanned[0]] + tops[spanned[-1]] + heights[spanned[-1]] - height) // 2
            card.setGeometry(lefts[place], top, widths[place], height)
        self.setMinimumHeight(sum(heights) + (len(heights) - 1) * self._gap_down + 2 * _MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        links = [each for each in self.story.links if {each.source, each.target} <= set(self.cards)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(11, 500))
            middles = [self._paint_edge(painter, link) for link in links]
            taken: list[QRectF] = []
            for link, middle in zip(links, middles, strict=True):
                box = QRectF(QFontMetrics(painter.font()).boundingRect(link.label))
                box.adjust(-3, -1, 3, 1)
                box.moveCenter(middle)
                while any(box.intersects(other) for other in taken):
                    box.translate(0, 4)
                taken.append(box)
                painter.fillRect(box, QColor(theme.colors.surface))
                painter.setPen(QColor(theme.colors.ink(link.tone)))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, link.label)

    def _paint_edge(self, painter: QPainter, link: Link) -> QPointF:
        """Returns where its label goes."""
        source, target = (QRectF(self.cards[key].geometry()) for key in (link.source, link.target))
        start, end, way = _ends(source, target)
        bend = way * (QPointF.dotProduct(end - start, way) / 2)
        path = QPainterPath(start)
        path.cubicTo(start + bend, end - bend, end - way * _ARROW)
        ink = QColor(theme.colors.faint if link.tone == "neutral" else theme.colors.ink(link.tone))
        painter.strokePath(path, QPen(ink, 1.3))
        base, side = end - way * _ARROW, QPointF(way.y(), way.x()) * (_ARROW * 0.6)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawPolygon(QPolygonF([end, base + side, base - side]))
        middle = (start + end) / 2
        if way.y():
            return middle + QPointF(
                QFontMetrics(painter.font()).horizontalAdvance(link.label) / 2 + 9, 0
            )
        return middle - QPointF(0, 11 if abs(start.y() - end.y()) < 12 else 0)


def _starts(sizes: list[int], gap: int, room: int) -> list[int]:
    """Of things in a line, in the middle of the room."""
    first = max((room - sum(sizes) - (len(sizes) - 1) * gap) // 2, _MARGIN)
    return list(accumulate((size + gap for size in sizes), initial=first))


def _clipped(text: str, room: int) -> str:
    """At a word, and with its paragraphs."""
    lines = (" ".join(line.split()) for line in text[: 4 * room].splitlines())
    text = "\n".join(list(filter(None, lines))[:_MOST_PARAGRAPHS])
    return text if len(text) <= room else text[:room].rsplit(" ", 1)[0] + "…"


def _ends(source: QRectF, target: QRectF) -> tuple[QPointF, QPointF, QPointF]:
    """Where an edge leaves and arrives, and its direction at both."""
    if source.left() < target.right() and target.left() < source.right():
        x, is_down = source.center().x(), source.top() < target.top()
        start, end = (source.bottom(), target.top()) if is_down else (source.top(), target.bottom())
        return QPointF(x, start), QPointF(x, end), QPointF(0, 1 if is_down else -1)
    is_right = source.left() < target.left()
    start, end = (source.right(), target.left()) if is_right else (source.left(), target.right())
    # As straight as the two cards allow, so that several edges do not meet in one point.
    arrives = min(max(source.center().y(), target.top() + 18), target.bottom() - 18)
    leaves = min(max(arrives, source.top() + 18), source.bottom() - 18)
    return QPointF(start, leaves), QPointF(end, arrives), QPointF(1 if is_right else -1, 0)
