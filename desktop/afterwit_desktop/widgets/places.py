"""An entry of a sidebar."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy

from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, row


class PlaceButton(Button):
    def __init__(self, title: str, icon: str, on_click: Callable[[], object]) -> None:
        super().__init__(title, on_click, icon=icon)
        self.setObjectName("place")
        self.setIconSize(QSize(21, 16))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.count = Label("", "caption")
        self.count.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(row(STRETCH, self.count, margins=(10, 0)))

    def set_count(self, count: int) -> None:
        self.count.setText(f"{count:,}" if count else "")
        self.setAccessibleDescription(f"{count:,} waiting" if count else "")
