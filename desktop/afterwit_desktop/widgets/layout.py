"""Rows, columns and scrolling pages, so that a screen's structure reads as its code does."""

from typing import Final

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLayoutItem,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH: Final = "stretch"
PAGE_MARGIN = 20

type Item = QWidget | QLayout | int | str  # a number is a gap; STRETCH takes the free room
type Margins = int | tuple[int, int] | tuple[int, int, int, int]


def row(
    *items: Item, spacing: int = 8, margins: Margins = 0, grow: Item | None = None
) -> QHBoxLayout:
    """Items side by side. `grow` is the one that takes the free room."""
    return _fill(QHBoxLayout(), items, spacing, margins, grow)


def column(
    *items: Item, spacing: int = 8, margins: Margins = 0, grow: Item | None = None
) -> QVBoxLayout:
    """Items one under another. Margins are all, (sides, ends) or (left, top, right, bottom)."""
    return _fill(QVBoxLayout(), items, spacing, margins, grow)


def boxed(layout: QLayout) -> QWidget:
    """A plain widget around a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stacked(*pages: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for page in pages:
        stack.addWidget(page)
    return stack


def clear(layout: QLayout) -> None:
    """Delete everything in a layout."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)
            inner.deleteLater()


def refill(layout: QLayout, *widgets: QWidget) -> None:
    """Put other widgets in a column."""
    clear(layout)
    contents = boxed(column(*widgets, spacing=layout.spacing()))
    layout.addWidget(contents)
    contents.show()  # at once, or a page would be empty for a moment and lose its scroll position


def _fill[L: QBoxLayout](
    layout: L, items: tuple[Item, ...], spacing: int, margins: Margins, grow: Item | None
) -> L:
    sides = (margins,) if isinstance(margins, int) else margins
    layout.setContentsMargins(*(sides * 4)[:4])
    layout.setSpacing(spacing)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item, int(item is grow))
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item is grow))
        elif isinstance(item, int):
            layout.addSpacing(item)
        else:
            layout.addStretch(1)
    return layout


class Divider(QFrame):
    def __init__(self, *, vertical: bool = False) -> None:
        super().__init__()
        self.setObjectName("divider")
        (self.setFixedWidth if vertical else self.setFixedHeight)(1)


class ScrollPage(QScrollArea):
    """A scrolling column, `body`, centred at a readable width on a large display."""

    def __init__(
        self, *items: Item, max_width: int = 860, spacing: int = 16, margins: Margins = PAGE_MARGIN
    ) -> None:
        super().__init__()
        self.body = column(*items, spacing=spacing)
        page = boxed(column(self.body, STRETCH, spacing=0, margins=margins))
        page.setObjectName("scrolled")
        page.setMaximumWidth(max_width)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.viewport().setObjectName("scrolled")

    def replace(self, *widgets: QWidget) -> None:
        refill(self.body, *widgets)


class Flow(QLayout):
    """Widgets side by side, continued on the next line when there is no room."""

    def __init__(self, *widgets: QWidget, spacing: int = 6) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for _, place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def minimumSize(self) -> QSize:
        return QSize(0, max((item.sizeHint().height() for item in self._items), default=0))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect.width()):
            item.setGeometry(place.translated(rect.topLeft()))

    def _places(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        shown = [(item, item.sizeHint()) for item in self._items if not item.isEmpty()]
        height = max((size.height() for _, size in shown), default=0)
        places = []
        x = y = 0
        for item, size in shown:
            if x and x + size.width() > width:
                x, y = 0, y + height + self.spacing()
            corner = QPoint(x, y + (height - size.height()) // 2)
            places.append((item, QRect(corner, size.boundedTo(QSize(width, height)))))
            x += size.width() + self.spacing()
        return places
