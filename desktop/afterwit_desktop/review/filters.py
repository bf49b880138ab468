"""The filters above the queues."""

from typing import NamedTuple

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from afterwit import Memory
from afterwit.api.review import Person, QueueFilters
from afterwit_desktop.review.talking import MOST_COMPONENTS
from afterwit_desktop.theme.look import font
from afterwit_desktop.widgets.controls import Button, Choice, TextField
from afterwit_desktop.widgets.labels import restyle
from afterwit_desktop.widgets.layout import STRETCH, Divider, column, row
from afterwit_desktop.widgets.wording import one_line

_TYPING_MS = 150


class Options(NamedTuple):
    people: list[Person]
    components: list[str]


def read_options(memory: Memory) -> Options:
    used = memory.components()
    most_used = sorted(used, key=used.__getitem__, reverse=True)[:MOST_COMPONENTS]
    return Options(memory.review.people(), sorted(most_used, key=str.casefold))


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, *more: QWidget) -> None:
        super().__init__()
        self.text = TextField("Filter", "Filter by text. Press F", icon="filter")
        self.text.setMinimumWidth(90)
        self.text.setMaximumWidth(220)
        self.timer = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self.timer.timeout.connect(self._announce)
        self.text.textChanged.connect(lambda: self.timer.start())
        names = {"assignee": "Assignee", "author": "Author", "component": "Component"}
        self._choices = {field: Choice(name) for field, name in names.items()}
        self._turn = Choice("Waiting for")
        self._clear = Button("Clear", self.clear, kind="link")
        for choice in self._every():
            choice.setObjectName("filter")
            choice.view().setMinimumWidth(220)
            choice.chosen.connect(self._announce)
        line = row(self.text, 4, *self._every(), 4, self._clear, STRETCH, *more, spacing=4)
        line.setContentsMargins(12, 6, 12, 6)
        line.setStretch(0, 100)
        self.setLayout(column(line, Divider(), spacing=0))
        self.set_options(Options([], []))
        self.set_sent_back(0)

    def filters(self) -> QueueFilters:
        chosen = {field: choice.value() for field, choice in self._choices.items()}
        text, sent_back = self.text.text().strip(), bool(self._turn.value())
        return QueueFilters(**chosen, text=text, sent_back=sent_back)

    def choose(self, field: str, value: str) -> None:
        self._choices[field].set_value(value)

    def clear(self) -> None:
        self.blockSignals(True)
        self.text.clear()
        for choice in self._every():
            choice.set_value("")
        self.blockSignals(False)
        self._announce()

    def set_options(self, options: Options) -> None:
        before, others = self.filters(), [person for person in options.people if not person.is_me]

        def named(words: str) -> dict[str, str]:
            return {"me": f"{words} me"} | {p.id: f"{words} {one_line(p.name, 24)}" for p in others}

        assignee, author, component = self._choices.values()
        assignee.set_options({"": "Any assignee", **named("Assigned to"), "nobody": "Unassigned"})
        author.set_options({"": "Any author", **named("By")})
        author.setVisible(bool(others))
        component.set_options(
            {"": "Any component"} | {c: one_line(c, 24) for c in options.components}
        )
        if self.filters() != before:
            self._announce()
        self._restyle()

    def set_sent_back(self, count: int) -> None:
        if not self._turn.view().isVisible():
            self._turn.set_options({"": "To review", "author": f"Sent back ({count:,})"})
        self._turn.setVisible(bool(count or self._turn.value()))
        self._restyle()

    def _every(self) -> list[Choice]:
        return [*self._choices.values(), self._turn]

    def _announce(self) -> None:
        self.timer.stop()
        self._restyle()
        self.changed.emit()

    def _restyle(self) -> None:
        for choice in self._every():
            restyle(choice, "active", bool(choice.value()))
            width = QFontMetrics(font(12, 500)).horizontalAdvance(choice.currentText())
            choice.setFixedWidth(width + 36)
        self._clear.setVisible(self.filters() != QueueFilters())
