"""What a list row holds, and how it is painted."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from afterwit_desktop.theme import icons
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.inline import spans
from afterwit_desktop.widgets.wording import marked_spans, one_line

LINE = 20
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Row:
    id: str
    title: str
    detail: str = ""
    icon: str = ""  # a node kind's icon takes that kind's colour
    icon_color: str = ""
    badges: tuple[tuple[str, Tone], ...] = ()
    meta: str = ""  # after the badges, in a list of three lines
    trailing: str = ""  # at the right of the title: a time, a score, a shortcut
    marks: tuple[str, ...] = ()  # words to mark in the title and the detail
    dimmed: bool = False
    tooltip: str = ""


class RowPainter(QStyledItemDelegate):
    def __init__(self, parent: QWidget, lines: int, row_at: Callable[[int], Row]) -> None:
        super().__init__(parent)
        self._lines = lines
        self._row_at = row_at
        self._padding = 6 if lines == 1 else 8
        self.height = lines * LINE + 2 * self._padding + 2
        self._title, self._small, self._badge = font(13, 500), font(12), font(11, 500)

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(40, self.height)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        row, area = self._row_at(index.row()), option.rect.adjusted(0, 1, 0, -1)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            fill(painter, area, theme.colors.selected, 7)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            fill(painter, area, theme.colors.hover, 7)
        line = QRect(area.left() + 10, area.top() + self._padding, area.width() - 20, LINE)
        if row.icon:
            color = row.icon_color or (row.icon if row.icon in theme.colors.kinds else "muted")
            icons.icon(row.icon, color).paint(painter, QRect(line.left(), line.top() + 2, 16, 16))
            line.setLeft(line.left() + 26)
        self._paint_lines(painter, row, line)
        painter.restore()

    def _paint_lines(self, painter: QPainter, row: Row, line: QRect) -> None:
        colors = theme.colors
        title, detail = QRect(line), line.translated(0, LINE)
        if row.trailing:
            width = QFontMetrics(self._small).horizontalAdvance(row.trailing) + 2
            place = QRect(title.right() - width + 1, title.top(), width, LINE)
            write(painter, place, row.trailing, self._small, colors.muted)
            title.setRight(place.left() - 10)
        if self._lines == 3:
            meta = line.translated(0, 2 * LINE + 1)
            meta.setLeft(self._paint_badges(painter, row, meta))
            write(painter, meta, row.meta, self._small, colors.muted)
        elif row.badges:
            beside = title if self._lines == 1 else detail
            width = sum(self._badge_width(text) + 5 for text, _ in row.badges) - 5
            place = QRect(beside.right() - width + 1, beside.top(), width, LINE)
            self._paint_badges(painter, row, place)
            beside.setRight(place.left() - 8)
        ink = colors.muted if row.dimmed else colors.text
        write(painter, title, row.title, self._title, ink, row.marks)
        if self._lines > 1:
            write(painter, detail, row.detail, self._small, colors.muted, row.marks)

    def _badge_width(self, text: str) -> int:
        return QFontMetrics(self._badge).horizontalAdvance(text) + 12

    def _paint_badges(self, painter: QPainter, row: Row, line: QRect) -> int:
        left = line.left()
        for text, tone in row.badges:
            place = QRect(left, line.top() + 1, self._badge_width(text), LINE - 2)
            if place.right() > line.right():
                break
            fill(painter, place, theme.colors.soft(tone), 5)
            painter.setFont(self._badge)
            painter.setPen(QColor(theme.colors.ink(tone)))
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
            left = place.right() + 6
        return left


def fill(painter: QPainter, area: QRect, color: str, radius: int) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color))
    painter.drawRoundedRect(area, radius, radius)


def write(
    painter: QPainter, area: QRect, text: str, face: QFont, color: str, marks: tuple[str, ...] = ()
) -> None:
    """One line with its Markdown rendered, which ends in an ellipsis when there is no room."""
    room, parts = QRect(area), list(spans(one_line(text, 300)))
    for span in parts:
        is_code = "code" in span.styles
        styled = font(face.pixelSize() - 1, mono=True) if is_code else QFont(face)
        styled.setItalic("em" in span.styles)
        if "strong" in span.styles:
            styled.setWeight(QFont.Weight.DemiBold)
        metrics = QFontMetrics(styled)
        # Unless it is the last, it leaves room for the ellipsis of the next.
        spare = 0 if span is parts[-1] else metrics.horizontalAdvance("……")
        shown = metrics.elidedText(span.text, Qt.TextElideMode.ElideRight, room.width() - spare)
        shown = shown or "…"
        spots = [((0, len(shown)), theme.colors.neutral_soft)] if is_code and shown else []
        spots += [(found, theme.colors.mark) for found in marked_spans(shown, marks)]
        for (start, end), shade in spots:
            left = room.left() + metrics.horizontalAdvance(shown[:start])
            width = metrics.horizontalAdvance(shown[start:end])
            fill(painter, QRect(left - 1, room.top() + 2, width + 2, LINE - 4), shade, 3)
        painter.setFont(styled)
        painter.setPen(QColor(color))
        painter.drawText(room, _LEFT, shown)
        if shown != span.text:
            break
        room.setLeft(room.left() + metrics.horizontalAdvance(shown))
