"""The ranked list, and a problem's trend."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from afterwit.api.insights import Problem
from afterwit_desktop.problems.reading import Trend
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.theme.look import font, theme
from afterwit_desktop.widgets.row_painter import RowPainter
from afterwit_desktop.widgets.rows import Index, Row, RowList
from afterwit_desktop.widgets.wording import ago, capitalized, day, plural

_STATUS: dict[str, tuple[str, Tone]] = {
    "returned": ("Came back", "danger"),
    "needs_lesson": ("No lesson", "warning"),
    "covered": ("Has a lesson", "success"),
    "ignored": ("Ignored", "neutral"),
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_TREND_WIDTH, _COUNT_WIDTH, _MARGIN = 96, 46, 12
_LEAST_WIDTH_WITH_TREND = 500


def badges_of(problem: Problem) -> tuple[tuple[str, Tone], ...]:
    growing: list[tuple[str, Tone]] = [("Growing", "danger")] * problem.is_growing
    guarded: list[tuple[str, Tone]] = [("Guarded", "success")] * problem.has_guard
    return (*growing, *guarded, _STATUS[problem.status])


class ProblemList(RowList):
    def __init__(self) -> None:
        super().__init__("Problems, the worst first", several=True)
        self.problems: Sequence[Problem] = ()
        self.trends: Sequence[Trend] = ()
        self.setItemDelegate(_Painter(self))

    def show_problems(self, problems: Sequence[Problem], trends: Sequence[Trend]) -> None:
        self.problems, self.trends = problems, trends
        self.set_rows([_row(problem) for problem in problems])
        self.viewport().update()

    def chosen(self) -> list[Problem]:
        return [self.problems[index.row()] for index in self.selectedIndexes()]


class Headings(QWidget):
    """Over the list's columns."""

    def __init__(self, below: ProblemList) -> None:
        super().__init__()
        self._list = below
        self.setFixedHeight(26)

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self._list.viewport().geometry()
        words, trend, count, cost = _columns(QRect(viewport.left(), 8, viewport.width(), 18))
        with QPainter(self) as painter:
            painter.setFont(font(11, 500))
            painter.setPen(QColor(theme.colors.muted))
            painter.drawText(words.adjusted(10, 0, 0, 0), _LEFT, "Worst first, then the latest")
            painter.drawText(count, _RIGHT, "Times")
            painter.drawText(cost, _RIGHT, "Cost")
            if self._list.trends and trend.width():
                since = datetime.fromtimestamp(self._list.trends[0].since)
                painter.drawText(trend, _LEFT, f"Since {since:%b %Y}")


class TrendView(QWidget):
    def __init__(self, problem: Problem, trend: Trend) -> None:
        super().__init__()
        self._problem, self._trend = problem, trend
        self.setAccessibleName(f"Trend, oldest first: {', '.join(map(str, trend.counts))}")
        self.setFixedHeight(68)

    def paintEvent(self, event: QPaintEvent) -> None:
        bars, axis = self.rect().adjusted(0, 0, 0, -20), self.rect().adjusted(0, 50, 0, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _paint_trend(painter, bars, self._problem, self._trend)
            painter.setFont(font(11))
            painter.setPen(QColor(theme.colors.muted))
            painter.drawText(axis, _LEFT, day(self._trend.since))
            painter.drawText(axis, _RIGHT, "Today")
            if self._problem.lessons:
                painter.setPen(QColor(theme.colors.success))
                covered = f"Covered since {day(self._problem.covered_since)}"
                painter.drawText(axis, Qt.AlignmentFlag.AlignCenter, covered)


class _Painter(QStyledItemDelegate):
    def __init__(self, owner: ProblemList) -> None:
        super().__init__(owner)
        self._list = owner
        self._words = RowPainter(owner, 2, lambda position: owner.rows[position])

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._words.sizeHint(option, index)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, problem = theme.colors, self._list.problems[index.row()]
        words, trend, count, cost = _columns(option.rect)
        flags = QStyle.StateFlag
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & (flags.State_Selected | flags.State_MouseOver):
            ground = colors.selected if option.state & flags.State_Selected else colors.hover
            _fill(painter, QRectF(option.rect.adjusted(0, 1, 0, -1)), ground, 7)
        plain = QStyleOptionViewItem(option)
        plain.rect, plain.state = words, flags.State_None
        self._words.paint(painter, plain, index)
        if trend.width():
            _paint_trend(
                painter, trend.adjusted(0, 16, 0, -16), problem, self._list.trends[index.row()]
            )
        painter.setFont(font(13))
        painter.setPen(QColor(colors.text if problem.count > 1 else colors.muted))
        painter.drawText(count, _RIGHT, _figure(problem.count))
        painter.setFont(font(14, 600))
        painter.setPen(QColor(colors.text))
        painter.drawText(cost, _RIGHT, _figure(problem.cost))
        painter.restore()


def _row(problem: Problem) -> Row:
    first, last = ago(problem.first_seen), ago(problem.last_seen)
    facts = (
        problem.assignee and f"With {problem.assignee}",
        problem.severity,
        (last or "no date") if first == last else f"latest {last}, first {first}",
        len(problem.people) > 1 and plural(len(problem.people), "person", "people"),
        problem.component,
    )
    detail = " · ".join(fact for fact in facts if fact)
    return Row(
        problem.id,
        problem.title,
        capitalized(detail),
        badges=badges_of(problem),
        meta=f"{plural(problem.count, 'time')}, cost {problem.cost:,g}",
        tooltip=problem.title,
    )


def _columns(area: QRect) -> tuple[QRect, QRect, QRect, QRect]:
    cost = QRect(area.right() - _MARGIN - _COUNT_WIDTH, area.top(), _COUNT_WIDTH, area.height())
    count = cost.translated(-_COUNT_WIDTH, 0)
    width = _TREND_WIDTH if area.width() >= _LEAST_WIDTH_WITH_TREND else 0
    trend = QRect(count.left() - width, area.top(), width, area.height())
    words = QRect(area.left(), area.top(), trend.left() - area.left() - 6, area.height())
    return words, trend, count, cost


def _paint_trend(painter: QPainter, area: QRect, problem: Problem, trend: Trend) -> None:
    """A column for each step, and a line where the lesson came."""
    colors, width, tallest = theme.colors, area.width() / len(trend.counts), max(3, *trend.counts)
    gap = min(width / 4, 3)
    for step, count in enumerate(trend.counts):
        height = max(area.height() * count / tallest, 4 if count else 1)
        bar = QRectF(area.left() + step * width, area.bottom() - height, width - gap, height)
        _fill(painter, bar, colors.ink("failure") if count else colors.border_strong, 1)
    if problem.lessons:
        share = min(max((problem.covered_since - trend.since) / (trend.until - trend.since), 0), 1)
        line = QRectF(area.left() + share * (area.width() - 2), area.top(), 2, area.height())
        _fill(painter, line, colors.success, 1)


def _figure(value: float) -> str:
    if value < 10_000:
        return f"{value:g}" if value < 10 else f"{value:,.0f}"
    return f"{value // 1_000:.0f}k" if value < 1_000_000 else f"{value // 1_000_000:,.0f}M"


def _fill(painter: QPainter, area: QRectF, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)
