"""A chart with its heading, its empty state and a way to see more of it."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from afterwit_desktop.insights.charts import Chart
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import ElidedLabel, Label
from afterwit_desktop.widgets.layout import STRETCH, column, row
from afterwit_desktop.widgets.surfaces import Card

_MOST_ROWS = 100


class ChartCard(Card):
    def __init__(self, chart: Chart, note: str, empty: str, refill: Callable[[], object]) -> None:
        super().__init__()
        self._more = Button("", kind="link")
        self._more.setCheckable(True)
        self._more.toggled.connect(lambda _: refill())
        self._chart = chart
        self._empty = Label("Counting…", "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setContentsMargins(24, 18, 24, 22)
        self._empty_text = empty
        self._more.hide()
        chart.hide()
        title = ElidedLabel(chart.accessibleName(), "strong")
        title.setFixedHeight(22)  # with or without the link beside it
        heading = column(
            row(title, self._more, grow=title),
            ElidedLabel(note, "caption"),
            spacing=2,
            margins=(8, 0),
        )
        parts = column(heading, chart, self._empty, STRETCH)
        parts.setStretchFactor(self._empty, 1_000)
        self.body.addLayout(parts)
        if layout := self.layout():
            layout.setContentsMargins(8, 14, 8, 8)

    def room_for(self, count: int, first: int) -> int:
        """Adjusts to a list of `count` rows, and says how many to show: `first` until unfolded."""
        is_open = self._more.isChecked()
        rest = f"All {count:,}" if count <= _MOST_ROWS else f"Top {_MOST_ROWS} of {count:,}"
        self._more.setText("Fewer" if is_open else rest)
        self._more.setVisible(count > first)
        self._empty.setText(self._empty_text)
        self._empty.setVisible(not count)
        self._chart.setVisible(bool(count))
        return _MOST_ROWS if is_open else first
