"""A dialog for finding one thing by typing."""

from collections.abc import Callable

from PySide6.QtGui import QKeyEvent

from afterwit import Memory
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextField
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.rows import ARROW_STEPS, Row, RowList


class Picker(Dialog):
    """`find` is called off the UI thread with what was typed, which is nothing at first."""

    def __init__(
        self,
        session: Session,
        title: str,
        action: str,
        on_pick: Callable[["Picker", str], object],
        *,
        find: Callable[[Memory, str], list[Row]],
        noun: str = "lesson",
    ) -> None:
        super().__init__(session.window, title, width=600)
        self._session, self._on_pick, self._find, self._noun = session, on_pick, find, noun
        self._query = TextField(
            f"Find a {noun}", "Search; the most alike are listed first", icon="search"
        )
        self._found = RowList(f"{noun.capitalize()}s found")
        self._found.setMinimumHeight(300)
        self.body.addWidget(self._query)
        self.body.addWidget(self._found, 1)
        self._button = self.add_button(action, self._pick)
        self._button.setEnabled(False)
        self._query.textChanged.connect(self._search)
        self._found.opened.connect(self._pick)
        self._query.setFocus()
        self._search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROW_STEPS.get(event.key()):
            self._found.step(step)
        else:
            super().keyPressEvent(event)

    def _search(self) -> None:
        text, find = self._query.text().strip(), self._find
        self._session.read(
            self, lambda memory: find(memory, text), self._show, self.banner.show_error
        )

    def _show(self, rows: list[Row]) -> None:
        self._found.set_rows(rows)
        self._found.select([row.id for row in rows[:1]])
        self._button.setEnabled(bool(rows))
        self.banner.say("" if rows else f"No other {self._noun} matches. Try other words.")

    def _pick(self) -> None:
        for record_id in self._found.selected_ids():
            self._on_pick(self, record_id)
