"""The filters above the results."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from afterwit_desktop.search.query import Query
from afterwit_desktop.theme.look import font
from afterwit_desktop.widgets.controls import Button, Choice, Segmented
from afterwit_desktop.widgets.labels import restyle
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.wording import one_line, sentence_case

_STATES = ("proposed", "approved", "stale", "superseded", "retired")
_TIERS = ("verified", "reported", "imported")
# The query's field, the drop-down's name, and its options.
_CHOICES = (
    ("component", "Component", {"": "Any component"}),
    ("state", "State", {"": "Active"} | {state: sentence_case(state) for state in _STATES}),
    ("tier", "Evidence", {"": "Any evidence"} | {tier: sentence_case(tier) for tier in _TIERS}),
    ("scope", "Shared", {"": "Shared or not", "private": "Private", "team": "Shared"}),
    ("days", "Time", {"": "Any time", "7": "Past week", "30": "Past month", "365": "Past year"}),
)


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._kind = Segmented("Kind", {"": "All", "lesson": "Lessons", "failure": "Failures"})
        self._choices = {field: Choice(name, options) for field, name, options in _CHOICES}
        self._components: set[str] = set()
        self._clear = Button("Clear filters", self.clear, kind="link")
        self.setLayout(row(self._kind, 4, *self._choices.values(), 4, self._clear, spacing=4))
        self._kind.chosen.connect(self._announce)
        for choice in self._choices.values():
            choice.setObjectName("filter")
            choice.view().setMinimumWidth(140)
            choice.chosen.connect(self._announce)
        self._choices["component"].view().setMinimumWidth(260)
        self._announce()

    def query(self, text: str) -> Query:
        chosen = {name: choice.value() for name, choice in self._choices.items()}
        return Query(text=text, kind=self._kind.value(), **chosen)

    def set_filters(self, query: Query) -> None:
        self.offer_components([query.component])
        self._kind.set_value(query.kind)
        for name, choice in self._choices.items():
            choice.set_value(getattr(query, name))

    def clear(self) -> None:
        self.set_filters(Query())

    def offer_components(self, components: Iterable[str]) -> None:
        choice = self._choices["component"]
        known = {*self._components, *components, choice.value()} - {""}
        if known != self._components and not choice.view().isVisible():
            self._components = known
            names = {name: one_line(name, 40) for name in sorted(known, key=str.casefold)}
            choice.set_options({"": "Any component"} | names)

    def _announce(self) -> None:
        for choice in self._choices.values():
            restyle(choice, "active", bool(choice.value()))
            text_width = QFontMetrics(font(12, 500)).horizontalAdvance(choice.currentText())
            choice.setFixedWidth(min(text_width + 36, 180))
        self._clear.setVisible(self.query("").is_filtered)
        self.changed.emit()
