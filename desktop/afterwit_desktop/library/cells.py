"""The table's columns, and how their cells are painted."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from afterwit.api.search import LibraryRow
from afterwit.window import Order
from afterwit_desktop.library.wording import label_of
from afterwit_desktop.theme import icons
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.labels import tone_of
from afterwit_desktop.widgets.row_painter import LINE, fill, write
from afterwit_desktop.widgets.wording import ago, one_line


class Column(NamedTuple):
    order: Order
    title: str
    width: int
    need: int
    """Where there is too little room, the columns with the lowest go first."""
    text: Callable[[LibraryRow], str]


COLUMNS = (
    Column("title", "Title", 388, 9, lambda row: row.title or "Untitled"),
    Column("state", "State", 100, 8, lambda row: label_of("state", row.state)),
    Column("tier", "Evidence", 84, 2, lambda row: row.tier.capitalize()),
    Column("component", "Component", 112, 6, lambda row: row.component),
    Column("tag", "Tags", 128, 4, lambda row: ", ".join(row.tags)),
    Column("owner", "Owner", 100, 7, lambda row: row.owner),
    Column("helped", "Last helped", 108, 3, lambda row: ago(row.helped_at)),
    Column("when", "When", 108, 5, lambda row: ago(row.occurred_at)),
)
TICK_WIDTH = 40


def describe(row: LibraryRow, column: Column) -> str:
    has = [name for name, has in (("check", row.has_check), ("guard", row.has_guard)) if has]
    extra = f" (has a {' and a '.join(has)})" if has and column.order == "title" else ""
    return column.text(row) + extra


class CellPainter:
    def __init__(self) -> None:
        self._title, self._small, self._badge = font(13, 500), font(12), font(11, 500)

    def paint(
        self, painter: QPainter, cell: QRect, row: LibraryRow, column: Column, tick: bool | None
    ) -> None:
        """`tick` is the state of the box that takes the icon's place; None for the icon."""
        line = QRect(cell.left() + 6, cell.center().y() - LINE // 2 + 1, cell.width() - 12, LINE)
        if column.order == "title":
            self._paint_title(painter, line, row, column.text(row), tick)
        elif column.order == "state":
            tone = tone_of(row.state)
            self._paint_badge(painter, line, column.text(row), tone)
        elif column.order == "tag":
            self._paint_tags(painter, line, row.tags)
        elif text := column.text(row):
            is_proven = column.order == "tier" and row.tier == "verified"
            ink = theme.colors.success if is_proven else theme.colors.muted
            write(painter, line, text, self._small, ink)

    def _paint_title(
        self, painter: QPainter, line: QRect, row: LibraryRow, title: str, tick: bool | None
    ) -> None:
        box = ("box-ticked", "accent") if tick else ("box", "faint")
        mark = icons.kind_icon(row.kind) if tick is None else icons.icon(*box)
        mark.paint(painter, QRect(line.left() + 10, line.top() + 2, 16, 16))
        line.setLeft(line.left() + TICK_WIDTH - 4)
        for name, has in (("shield", row.has_guard), ("runs", row.has_check)):
            if has:
                icons.icon(name).paint(painter, QRect(line.right() - 14, line.top() + 3, 14, 14))
                line.setRight(line.right() - 20)
        write(painter, line, title, self._title, theme.colors.text)

    def _paint_tags(self, painter: QPainter, line: QRect, tags: tuple[str, ...]) -> None:
        metrics = QFontMetrics(self._badge)
        for place, tag in enumerate(tags):
            room = line.width() - (30 if tags[place + 1 :] else 0) - 12
            if place and metrics.horizontalAdvance(tag[:80]) > room:
                write(painter, line, f"+{len(tags) - place}", self._badge, theme.colors.muted)
                return
            shown = metrics.elidedText(one_line(tag, 80), Qt.TextElideMode.ElideRight, room)
            line.setLeft(self._paint_badge(painter, line, shown, "neutral") + 4)

    def _paint_badge(self, painter: QPainter, line: QRect, text: str, tone: Tone) -> int:
        width = QFontMetrics(self._badge).horizontalAdvance(text) + 12
        place = QRect(line.left(), line.top() + 1, width, LINE - 2)
        fill(painter, place, theme.colors.soft(tone), 5)
        painter.setFont(self._badge)
        painter.setPen(QColor(theme.colors.ink(tone)))
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
        return place.right() + 1
