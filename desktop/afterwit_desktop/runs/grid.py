"""A small table of labels, as tall as its rows."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import boxed


def grid(name: str, rows: Sequence[Sequence[str | QWidget]], wide: Sequence[int]) -> QWidget:
    """The columns in `wide` share the free room, and their text wraps."""
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(16)
    layout.setVerticalSpacing(6)
    for line, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            widget = Label(cell, wrap=place in wide) if isinstance(cell, str) else cell
            layout.addWidget(widget, line, place, Qt.AlignmentFlag.AlignVCenter)
    for place in wide:
        layout.setColumnStretch(place, 1)
    table = boxed(layout)
    table.setAccessibleName(name)
    return table


def headings(*texts: str) -> list[QWidget]:
    return [Label(text, "caption") for text in texts]
