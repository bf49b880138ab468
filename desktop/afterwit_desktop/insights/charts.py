"""Charts that are lists underneath, so that the keyboard and screen readers work on every bar."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from afterwit.api.insights import Finding, Trend
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.rows import Index, Row, RowList
from afterwit_desktop.widgets.wording import day, one_line, plural

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_INSET = 8
_FIGURE_WIDTH = 52
_AXIS_HEIGHT = 20
_WIDEST_COLUMN = 56


class Chart(RowList):
    """One row of the list for each bar. A single click or Enter chooses it."""

    row_height = 0

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setItemDelegate(_RowPainter(self))
        self.setViewportMargins(0, 0, 0, 0)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paint_row(self, painter: QPainter, area: QRect, position: int) -> None:
        raise NotImplementedError

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.clearSelection()

    def _show_rows(self, rows: Sequence[Row]) -> None:
        self.set_rows(rows)
        self.setFixedHeight(len(rows) * self.row_height)
        self.viewport().update()


class BarChart(Chart):
    chosen = Signal(object)
    row_height = 46

    def __init__(self, name: str, ink: str) -> None:
        super().__init__(name)
        self._ink = ink
        self._findings: Sequence[Finding] = ()
        self.clicked.connect(lambda index: self.chosen.emit(self._findings[index.row()]))
        self.opened.connect(lambda position: self.chosen.emit(self._findings[int(position)]))

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._show_rows(
            [
                Row(
                    str(at),
                    f.title,
                    f.detail,
                    trailing=_figure(f.value),
                    tooltip=f"{f.title}\n{f.detail}",
                )
                for at, f in enumerate(findings)
            ]
        )

    def paint_row(self, painter: QPainter, area: QRect, position: int) -> None:
        colors, row = theme.colors, self.rows[position]
        chart_width = max(area.width() * 3 // 10, 96)
        words = area.adjusted(0, 5, -chart_width - 12, -5)
        _write(painter, words.adjusted(0, 0, 0, -17), row.title, font(13, 500), colors.text)
        _write(painter, words.adjusted(0, 19, 0, 0), row.detail, font(12), colors.muted)
        _write(painter, area, row.trailing, font(13, 600), colors.text, _RIGHT)
        share = self._findings[position].value / (max(one.value for one in self._findings) or 1)
        track = QRectF(
            area.right() - chart_width, area.center().y() - 4, chart_width - _FIGURE_WIDTH, 9
        )
        _fill(painter, track, colors.neutral_soft)
        track.setWidth(max(track.width() * share, 3))
        _fill(painter, track, colors.ink(self._ink))


class TrendChart(Chart):
    """A row of columns for each component, all on one scale."""

    chosen = Signal(object)
    row_height = 36

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._trends: Sequence[Trend] = ()
        self._times: Sequence[float] = ()
        self._pointed: tuple[int, int] | None = None
        self.opened.connect(lambda position: self._choose(int(position), None))

    def show_trends(self, trends: Sequence[Trend], times: Sequence[float]) -> None:
        self._trends, self._times, self._pointed = trends, times, None
        self._show_rows(
            [
                Row(
                    str(at),
                    t.title,
                    f"Oldest first: {', '.join(map(str, t.counts))}",
                    trailing=f"{sum(t.counts):,}",
                )
                for at, t in enumerate(trends)
            ]
        )
        self.setFixedHeight(len(trends) * self.row_height + _AXIS_HEIGHT)

    def column_area(self, position: int, step: int) -> QRectF:
        area = self.visualRect(self.model().index(position, 0)).adjusted(_INSET, 0, -_INSET, 0)
        left = area.left() + min(area.width() // 3, 250)
        width = (area.right() - _FIGURE_WIDTH - left) / (len(self._times) - 1)
        return QRectF(left + step * width, area.top(), width, area.height())

    def paint_row(self, painter: QPainter, area: QRect, position: int) -> None:
        colors, row = theme.colors, self.rows[position]
        name_area = QRect(area)
        name_area.setRight(int(self.column_area(position, 0).left()) - 12)
        _write(painter, name_area, row.title, font(13, 500), colors.text)
        _write(painter, area, row.trailing, font(13, 600), colors.text, _RIGHT)
        tallest = max(max(trend.counts) for trend in self._trends)
        for step, count in enumerate(self._trends[position].counts):
            bar = self.column_area(position, step)
            inset = max((bar.width() - _WIDEST_COLUMN) / 2, 1.5)
            bar.adjust(inset, 5, -inset, -5)
            bar.setTop(bar.bottom() - max(bar.height() * count / tallest, 3 if count else 1))
            ink = colors.text if self._pointed == (position, step) else colors.ink("failure")
            _fill(painter, bar, ink if count else colors.border_strong)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._trends:
            return
        last = len(self._trends) - 1
        axis = (
            self.column_area(last, 0).united(self.column_area(last, len(self._times) - 2)).toRect()
        )
        axis = QRect(axis.left() + 2, axis.bottom() + 2, axis.width() - 4, _AXIS_HEIGHT - 4)
        with QPainter(self.viewport()) as painter:
            _write(painter, axis, day(self._times[0]), font(11), theme.colors.muted)
            _write(painter, axis, "Today", font(11), theme.colors.muted, _RIGHT)
            if self._pointed:
                finding = self._finding(*self._pointed)
                text = f"{finding.detail}: {plural(len(finding.ids), 'failure')}"
                _write(
                    painter,
                    axis,
                    text,
                    font(11, 500),
                    theme.colors.text,
                    Qt.AlignmentFlag.AlignCenter,
                )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        position, step = self._under(event)
        self._pointed = None if step is None else (position, step)
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        position, step = self._under(event)
        if position >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self._choose(position, step)

    def _under(self, event: QMouseEvent) -> tuple[int, int | None]:
        position = self.indexAt(event.position().toPoint()).row()
        steps = range(len(self._times) - 1 if position >= 0 else 0)
        hits = (
            step for step in steps if self.column_area(position, step).contains(event.position())
        )
        return position, next(hits, None)

    def _choose(self, position: int, step: int | None) -> None:
        has_records = step is not None and self._trends[position].counts[step]
        self.chosen.emit(self._finding(position, step if has_records else None))

    def _finding(self, position: int, step: int | None) -> Finding:
        trend = self._trends[position]
        steps = range(len(trend.ids)) if step is None else range(step, step + 1)
        ids = tuple(id_ for each in reversed(steps) for id_ in trend.ids[each])
        span = f"{day(self._times[steps.start])} to {day(self._times[steps.stop])}"
        return Finding(title=trend.title, value=len(ids), detail=span, ids=ids)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, chart: Chart) -> None:
        super().__init__(chart)
        self._chart = chart

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(40, self._chart.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            _fill(painter, QRectF(option.rect), theme.colors.selected, 6)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            _fill(painter, QRectF(option.rect), theme.colors.hover, 6)
        self._chart.paint_row(painter, option.rect.adjusted(_INSET, 0, -_INSET, 0), index.row())
        painter.restore()


def _figure(value: float) -> str:
    """A cost may have a fraction, which matters only while it is small."""
    return f"{value:,.0f}" if value >= 100 else f"{value:g}"


def _fill(painter: QPainter, area: QRectF, colour: str, radius: float = 2) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def _write(
    painter: QPainter,
    area: QRect,
    text: str,
    face: QFont,
    colour: str,
    align: Qt.AlignmentFlag = _LEFT,
) -> None:
    painter.setFont(face)
    painter.setPen(QColor(colour))
    line = QFontMetrics(face).elidedText(one_line(text), Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, align, line)
