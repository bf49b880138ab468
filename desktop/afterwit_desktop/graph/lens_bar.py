"""Says how the graph is narrowed, and lets each restriction go."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.layout import Flow, column


class LensBar(QWidget):
    def __init__(self, releases: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self.chips = {name: Button("", release, icon="close") for name, release in releases.items()}
        self.setLayout(column(Flow(*self.chips.values()), margins=(12, 8, 12, 0)))
        self.hide()

    def say(self, texts: dict[str, str]) -> None:
        for name, chip in self.chips.items():
            chip.setText(texts[name].replace("&", "&&"))
            chip.setAccessibleName(f"Clear: {texts[name]}")
            chip.setVisible(bool(texts[name]))
        self.setVisible(any(texts.values()))
