"""A dialog for finding another lesson."""

from collections.abc import Callable, Collection

from PySide6.QtGui import QKeyEvent

from afterwit import Memory
from afterwit.api.search import SearchFilters
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextField
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.rows import ARROW_STEPS, Row, RowList

_SHOWN = 20


class LessonPicker(Dialog):
    """Starts with the lessons most like `near`, and searches as one types."""

    def __init__(
        self,
        session: Session,
        title: str,
        action: str,
        on_pick: Callable[["LessonPicker", str], object],
        *,
        near: str,
        without: Collection[str],
        with_failures: bool = False,
    ) -> None:
        super().__init__(session.window, title, width=600)
        self._session, self._on_pick = session, on_pick
        self._near, self._without = near, without
        self._filters = SearchFilters() if with_failures else SearchFilters(kinds=("lesson",))
        self._query = TextField(
            "Find a lesson", "Search; the most alike are listed first", icon="search"
        )
        self._found = RowList("Lessons found")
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
        text = self._query.text().strip() or self._near
        without, filters = self._without, self._filters

        def find(memory: Memory) -> list[Row]:
            answer = memory.search(text, limit=_SHOWN, filters=filters)
            hits = (hit for hit in answer.results if hit.id not in without)
            return [Row(hit.id, hit.title, hit.component, hit.kind) for hit in hits]

        self._session.read(self, find, self._show, self.banner.show_error)

    def _show(self, rows: list[Row]) -> None:
        self._found.set_rows(rows)
        self._found.select([row.id for row in rows[:1]])
        self._button.setEnabled(bool(rows))
        self.banner.say("" if rows else "No other lesson matches. Try other words.")

    def _pick(self) -> None:
        for record_id in self._found.selected_ids():
            self._on_pick(self, record_id)
