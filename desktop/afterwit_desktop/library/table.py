"""The table. Its cost follows the rows on show, and selections are ranges, never single cells."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QTableView

from afterwit.api.search import LibraryRow, Listing
from afterwit_desktop.library.cells import COLUMNS, TICK_WIDTH, CellPainter, describe
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.labels import plain_tooltip
from afterwit_desktop.widgets.rows import Index

ROW_HEIGHT = 36
_Flag = QItemSelectionModel.SelectionFlag
_Role = Qt.ItemDataRole
_EXTENDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_AS_ARROWS: dict[int, Qt.Key] = {Qt.Key.Key_J: Qt.Key.Key_Down, Qt.Key.Key_K: Qt.Key.Key_Up}


class _Model(QAbstractTableModel):
    rows: Sequence[LibraryRow] = ()
    order, is_falling = "when", True

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        text = describe(self.rows[index.row()], COLUMNS[index.column()])
        return text if role == _Role.DisplayRole else plain_tooltip(text) or None

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal or role != _Role.DisplayRole:
            return None
        column = COLUMNS[section]
        arrow = (" ↓" if self.is_falling else " ↑") * (column.order == self.order)
        return column.title + arrow


class _Cells(QStyledItemDelegate):
    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table, self._painter = table, CellPainter()

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        table, place, area = self._table, index.row(), option.rect
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        is_hovered = place == table.hovered
        if is_selected or is_hovered:
            shade = theme.colors.selected if is_selected else theme.colors.hover
            painter.fillRect(area, QColor(shade))
        if not index.column() and table.hasFocus() and place == table.currentIndex().row():
            painter.fillRect(area.left(), area.top(), 2, area.height(), QColor(theme.colors.accent))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        tick = is_selected if is_selected or is_hovered else None
        self._painter.paint(painter, area, table.rows[place], COLUMNS[index.column()], tick)
        painter.restore()


class Table(QTableView):
    picked = Signal()  # the selection or the current row changed
    opened = Signal(str)
    peeked = Signal()
    sorted_by = Signal(str)
    menu_requested = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self._filled: set[str] = set()
        self._is_ticking = False  # rows were ticked one by one, so moving on keeps them
        self.hovered = -1
        self.setAccessibleName("Records")
        self.setObjectName("library")
        self.setModel(self._model)
        self.setItemDelegate(_Cells(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        # To be painted, a header asks of every row whether it is selected.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.sectionClicked.connect(lambda section: self.sorted_by.emit(COLUMNS[section].order))
        for section, column in enumerate(COLUMNS):
            header.resizeSection(section, column.width)
        self.doubleClicked.connect(lambda index: self.opened.emit(self.rows[index.row()].id))

    @property
    def rows(self) -> Sequence[LibraryRow]:
        return self._model.rows

    @property
    def current(self) -> LibraryRow | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def selected(self) -> list[LibraryRow]:
        chosen: list[LibraryRow] = []
        end = 0
        ranges = self.selectionModel().selection().toList()
        for top, bottom in sorted((each.top(), each.bottom()) for each in ranges):
            chosen += self.rows[max(top, end) : bottom + 1]
            end = max(end, bottom + 1)
        return chosen

    def show_listing(self, listing: Listing, *, keep_place: bool) -> None:
        """Whatever is still listed stays selected."""
        model, view, current = self._model, listing.view, self.current
        ids, was_at = {row.id for row in self.selected()}, self.currentIndex().row()
        scrolled = self.verticalScrollBar().value() if keep_place else 0
        model.beginResetModel()
        model.rows, model.order = listing.rows, view.order
        model.is_falling = view.reverse != (view.order in ("when", "helped"))
        model.endResetModel()
        self._filled = _filled(listing)
        self._fit_columns()
        if current and self.rows:
            fallback = min(was_at, len(self.rows) - 1) if keep_place else 0
            place = next((at for at, row in enumerate(self.rows) if row.id == current.id), fallback)
            self.selectionModel().setCurrentIndex(model.index(place, 0), _Flag.NoUpdate)
        self.select(ids)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self.picked.emit()

    def select(self, ids: Collection[str]) -> None:
        selection, model, place = QItemSelection(), self._model, 0
        for is_wanted, run in groupby([row.id in ids for row in self.rows] if ids else ()):
            length = len(list(run))
            if is_wanted:
                last = model.index(place + length - 1, len(COLUMNS) - 1)
                selection.select(model.index(place, 0), last)
            place += length
        self.selectionModel().select(selection, _Flag.ClearAndSelect)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        # Qt's own would tell screen readers of the first cell, after listing them all.
        self.viewport().update()
        self.picked.emit()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        self.picked.emit()

    def selectionCommand(self, index: Index, event: QEvent | None = None) -> _Flag:
        is_move = isinstance(event, QKeyEvent) and not event.modifiers() & _EXTENDING
        if is_move and self._is_ticking and self.selectionModel().hasSelection():
            return _Flag.NoUpdate
        command = super().selectionCommand(index, event)
        if event and command & _Flag.Clear:
            self._is_ticking = False
        return command

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers()
        if modifiers & ~(Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier):
            super().keyPressEvent(event)
        elif key in _AS_ARROWS:
            super().keyPressEvent(QKeyEvent(event.type(), _AS_ARROWS[key], modifiers))
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            to_the_end = modifiers | Qt.KeyboardModifier.ControlModifier
            super().keyPressEvent(QKeyEvent(event.type(), key, to_the_end))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current:
            self.opened.emit(self.current.id)
        elif key == Qt.Key.Key_Space:
            self.peeked.emit()
        elif key == Qt.Key.Key_X:
            self._tick_current()
        elif key == Qt.Key.Key_Escape:
            self.clearSelection()
        elif event.text():
            event.ignore()  # the screen's, and no search for a row that starts with it
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._is_on_tick(event):
            self._toggle(self.indexAt(event.position().toPoint()))
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        (self.mousePressEvent if self._is_on_tick(event) else super().mouseDoubleClickEvent)(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.rowAt(int(event.position().y())))
        if event.position().x() >= TICK_WIDTH:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._is_on_tick(event):
            super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _is_on_tick(self, event: QMouseEvent) -> bool:
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        return is_plain and event.position().x() < TICK_WIDTH

    def _toggle(self, index: QModelIndex) -> None:
        if index.isValid():
            self.selectionModel().setCurrentIndex(index, _Flag.Toggle | _Flag.Rows)
            self._is_ticking = True

    def _tick_current(self) -> None:
        """Moving to a row has selected it already, and the first X must not undo that."""
        if self._is_ticking or self.selected() != [self.current]:
            self._toggle(self.currentIndex())
        self._is_ticking = True

    def _hover(self, place: int) -> None:
        if place != self.hovered:
            for each in (self.hovered, place):
                self.viewport().update(0, self.rowViewportPosition(each), self.width(), ROW_HEIGHT)
            self.hovered = place

    def _fit_columns(self) -> None:
        """Those that are blank in every row go, and then those that are needed least."""
        room, order = self.width(), self._model.order
        by_need = sorted(COLUMNS, key=lambda c: (c.order not in ("title", order), -c.need))
        for column in by_need:
            is_wanted = column.order in self._filled or column.order == order
            is_shown = column.order == "title" or (is_wanted and column.width <= room)
            room -= column.width * is_shown
            self.setColumnHidden(COLUMNS.index(column), not is_shown)


def _filled(listing: Listing) -> set[str]:
    blank = {"", "never"}
    return {facet for facet, counts in listing.counts.items() if counts.keys() - blank}
