"""A record's revisions, and the team's decisions: a list, and the one that is selected."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from afterwit.api.review import Entry
from afterwit.window import Review
from afterwit_desktop.pages.diff_view import diff_sections
from afterwit_desktop.pages.listing import RecordList
from afterwit_desktop.pages.sections import section
from afterwit_desktop.pages.split import align_left, list_and_detail
from afterwit_desktop.review.queues import entry_row
from afterwit_desktop.review.receipts import apply
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import ScrollPage, boxed, column
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import EmptyState


class HistoryView(View):
    shows = ("text", "state", "links", "decisions", "team")
    shows_local = ("name",)

    def __init__(self, session: Session, name: str, read: Callable[[Review], list[Entry]]) -> None:
        super().__init__(session)
        self._read = read
        self._entries: dict[str, Entry] = {}
        self.rows = RowList(name)
        self.rows.selected.connect(self._show_selected)
        self._page = ScrollPage()
        self.setFocusProxy(self.rows)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(list_and_detail(session, self.rows, boxed(column(self._page))))
        hint = "Who decided what, and why, is listed here."
        self._stack.addWidget(EmptyState("history", "No decisions yet", hint))
        align_left(self)

    def refresh(self) -> None:
        read = self._read
        self.session.read(self, lambda memory: read(memory.review), self._show)

    def undo_selected(self) -> None:
        for event in self.rows.selected_ids():
            apply(self.session, partial(Review.undo, event=event))

    def _show(self, entries: list[Entry]) -> None:
        self._entries = {entry.event: entry for entry in entries}
        self._stack.setCurrentIndex(0 if entries else 1)
        self.rows.set_rows([entry_row(entry) for entry in entries])
        self.rows.select(self.rows.selected_ids() or list(self._entries)[:1])
        self._show_selected()

    def _show_selected(self) -> None:
        if selected := self.rows.selected_ids():
            self._page.replace(*self._parts(self._entries[selected[0]]))
        else:
            self._page.replace()

    def _parts(self, entry: Entry) -> Iterator[QWidget]:
        when = datetime.fromtimestamp(entry.at).strftime("%Y-%m-%d %H:%M")
        yield Label(entry.summary, "heading", wrap=True, selectable=True)
        yield Label(f"{entry.by} · {when}" + " · undone since" * entry.is_undone, "muted")
        if entry.reason:
            yield section("Reason", Label(entry.reason, wrap=True, selectable=True))
        yield from diff_sections(entry.changes)
        if rows := [
            Row(key, title, icon="lesson") for key, title in entry.lessons.items() if title
        ]:
            yield section("Lessons", RecordList(self.session, "Lessons", rows, lines=1))
        if entry.can_undo:
            yield Button(
                "Redo" if entry.action == "undo" else "Undo this", self.undo_selected, icon="undo"
            )


def show_history(session: Session, record_id: str) -> None:
    dialog = Dialog(session.window, "History", width=860)
    view = HistoryView(session, "Revisions", lambda review: review.revisions(record_id))
    view.setMinimumHeight(420)
    dialog.body.addWidget(view)
    dialog.cancel_button.setText("Close")
    dialog.open()
