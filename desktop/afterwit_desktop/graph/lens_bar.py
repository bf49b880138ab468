"""Says how the graph is narrowed, and lets each restriction go."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from afterwit_desktop.widgets.controls import Button, Segmented
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import Flow, boxed, column, row

DEPTHS = ("1", "2", "3", "4", "5")


class LensBar(QWidget):
    def __init__(self, releases: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self.chips = {name: Button("", release, icon="close") for name, release in releases.items()}
        self.depths = Segmented("Depth of the focus", {depth: depth for depth in DEPTHS})
        self._depth_box = boxed(row(Label("Depth", "caption"), self.depths))
        self.setLayout(column(Flow(*self.chips.values(), self._depth_box), margins=(12, 8, 12, 0)))
        self.hide()

    def say(self, texts: dict[str, str]) -> None:
        for name, chip in self.chips.items():
            chip.setText(texts[name].replace("&", "&&"))
            chip.setAccessibleName(f"Clear: {texts[name]}")
            chip.setVisible(bool(texts[name]))
        self._depth_box.setVisible(bool(texts["focus"]))
        self.setVisible(any(texts.values()))
