"""The list that every screen uses: icon, title, a line of detail, badges and marked words."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QListView

from afterwit_desktop.widgets.labels import plain_tooltip
from afterwit_desktop.widgets.row_painter import Row, RowPainter

__all__ = ["ARROW_STEPS", "Row", "RowList"]

ARROW_STEPS: dict[int, int] = {
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_PageDown: 8,
    Qt.Key.Key_PageUp: -8,
}

UNLIMITED = 2**24 - 1  # Qt's QWIDGETSIZE_MAX

type Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractListModel):
    rows: Sequence[Row] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row.title
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(row.tooltip) or None
        if role == Qt.ItemDataRole.AccessibleTextRole:
            parts = (
                row.title,
                *(text for text, _ in row.badges),
                row.trailing,
                row.detail,
                row.meta,
            )
            return ", ".join(part for part in parts if part)
        return None


class RowList(QListView):
    """Rows of 1 line (title), 2 (and detail) or 3 (and a line for badges and meta)."""

    selected = Signal(list)  # ids; not emitted by `set_rows` or `select`
    opened = Signal(str)  # Enter or a double click
    menu_requested = Signal(list, QPoint)  # ids, and where on the screen

    def __init__(self, name: str, *, lines: int = 2, several: bool = False) -> None:
        super().__init__()
        self._model = _Rows(self)
        self._painter = RowPainter(self, lines, lambda position: self.rows[position])
        self._quiet = False
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(self._painter)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setViewportMargins(6, 6, 6, 6)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if several:
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.doubleClicked.connect(self._open)

    @property
    def rows(self) -> Sequence[Row]:
        return self._model.rows

    def set_rows(self, rows: Sequence[Row]) -> None:
        """Replace the rows, keeping the selection and the scroll position."""
        if rows == self.rows:
            return
        ids, scrolled = self.selected_ids(), self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.select(ids)
        if scrolled:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)

    def selected_ids(self) -> list[str]:
        return [self.rows[index.row()].id for index in self.selectedIndexes()]

    def select(self, ids: Sequence[str]) -> None:
        if set(ids) == set(self.selected_ids()):
            return
        wanted = set(ids)
        indexes = [self._model.index(at) for at, row in enumerate(self.rows) if row.id in wanted]
        selection = QItemSelection()
        for index in indexes:
            selection.select(index, index)
        flags, model = QItemSelectionModel.SelectionFlag, self.selectionModel()
        self._quiet = True
        model.select(selection, flags.ClearAndSelect)
        if indexes:
            model.setCurrentIndex(indexes[0], flags.NoUpdate)
        self._quiet = False

    def step(self, by: int) -> None:
        """Move the selection as an arrow key would, for a field that keeps the focus."""
        if self.rows:
            start = self.currentIndex().row() if self.selectedIndexes() else -1
            index = self._model.index(max(0, min(len(self.rows) - 1, start + by)))
            flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.selectionModel().setCurrentIndex(index, flag)

    def rows_in(self, height: int) -> int:
        """How many rows it takes to fill a height."""
        return math.ceil(height / self._painter.height)

    def end_after_rows(self, ends: bool) -> None:
        """Take no more height than the rows need, so that something can follow them."""
        needed = len(self.rows) * self._painter.height + 2 * self.viewportMargins().top()
        self.setMaximumHeight(needed if ends else UNLIMITED)

    def fit_rows(self, most: int = 8) -> None:
        """Be as tall as the rows, for a list inside a page or a card."""
        self.setViewportMargins(0, 0, 0, 0)
        self.setFixedHeight(min(most, len(self.rows)) * self._painter.height)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._quiet:
            self.selected.emit(self.selected_ids())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if ids := self.selected_ids():
            self.menu_requested.emit(ids, event.globalPos())

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self.rows[index.row()].id)
