"""A splitter of two panes that remembers how they share the room."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget


class Splitter(QSplitter):
    def __init__(self, settings: QSettings, name: str, *panes: QWidget, share: float) -> None:
        """`share` is the first pane's part of the room, until the user drags the handle."""
        super().__init__()
        self._settings, self._name, self._default = settings, name, share
        self.setChildrenCollapsible(False)
        self.setHandleWidth(1)
        for pane in panes:
            self.addWidget(pane)
        self.splitterMoved.connect(self._remember)

    def turn(self, orientation: Qt.Orientation) -> None:
        self.setOrientation(orientation)
        self.apply_share()

    def apply_share(self) -> None:
        saved = self._settings.value(self._key(), self._default, float)
        share = saved if isinstance(saved, float) and 0 < saved < 1 else self._default
        self.setSizes([round(10_000 * share), round(10_000 * (1 - share))])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.apply_share()

    def _remember(self) -> None:
        self._settings.setValue(self._key(), self.sizes()[0] / sum(self.sizes()))

    def _key(self) -> str:
        is_stacked = self.orientation() == Qt.Orientation.Vertical
        return f"{self._name}-{'stacked' if is_stacked else 'beside'}"
