"""The filters above the results."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from afterwit_desktop.search.query import Query
from afterwit_desktop.widgets.controls import Button, Choice, Segmented
from afterwit_desktop.widgets.labels import restyle
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.wording import one_line, sentence_case

_OPTIONS = {
    "component": (),
    "state": ("proposed", "approved", "stale", "superseded", "retired"),
    "tier": ("verified", "reported", "imported"),
    "scope": ("private", "team"),
}


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._kind = Segmented("Kind", {"": "All", "lesson": "Lessons", "failure": "Failures"})
        self._choices = {
            name: Choice(
                sentence_case(name), {"": f"Any {name}"} | {v: sentence_case(v) for v in values}
            )
            for name, values in _OPTIONS.items()
        }
        self._clear = Button("Clear filters", self.clear, kind="link")
        self.setLayout(row(self._kind, 4, *self._choices.values(), 4, self._clear, spacing=4))
        self._clear.hide()
        self._kind.chosen.connect(self._announce)
        for choice in self._choices.values():
            choice.setObjectName("filter")
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
            choice.setMaximumWidth(150)
            choice.chosen.connect(self._announce)
        self._choices["component"].view().setMinimumWidth(260)

    def query(self, text: str) -> Query:
        chosen = {name: choice.value() for name, choice in self._choices.items()}
        return Query(text=text, kind=self._kind.value(), **chosen)

    def set_filters(self, query: Query) -> None:
        components = self._choices["component"]
        if components.findData(query.component) < 0:
            components.addItem(one_line(query.component, 40), query.component)
        self._kind.set_value(query.kind)
        for name, choice in self._choices.items():
            choice.set_value(getattr(query, name))

    def clear(self) -> None:
        self.set_filters(Query())

    def offer_components(self, components: Iterable[str]) -> None:
        choice = self._choices["component"]
        names = sorted({*components, choice.value()} - {""}, key=str.casefold)
        if not choice.view().isVisible():
            choice.set_options({"": "Any component"} | {name: one_line(name, 40) for name in names})

    def _announce(self) -> None:
        for choice in self._choices.values():
            restyle(choice, "active", bool(choice.value()))
        self._clear.setVisible(self.query("").is_filtered)
        self.changed.emit()
