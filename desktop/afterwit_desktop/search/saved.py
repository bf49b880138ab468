"""Saved searches, and their list in the sidebar."""

from functools import partial

import msgspec
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from afterwit_desktop.navigation import Place
from afterwit_desktop.search.query import Query
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.rows import Row, RowList

# The version is in the key, so a later format is left alone.
SETTING = "search/saved-v1"
MOST_VISIBLE = 4


class SavedSearches(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        try:
            stored = str(session.settings.value(SETTING, "{}"))
            self._saved = msgspec.json.decode(stored, type=dict[str, Query])
        except msgspec.DecodeError:
            self._saved = {}
        self._list = RowList("Saved searches", lines=1)
        self._list.clicked.connect(lambda index: self._open(self._list.rows[index.row()].id))
        self._list.opened.connect(self._open)
        self._list.menu_requested.connect(self._show_menu)
        heading = Label("Saved searches", "section")
        heading.setIndent(10)
        self._heading = heading
        self.setLayout(column(heading, self._list, spacing=4, margins=(0, 16, 0, 0)))
        self._show()

    def add(self, name: str, query: Query) -> None:
        self._store(self._saved | {name: query})

    def _remove(self, name: str) -> None:
        restore = partial(self.add, name, self._saved[name])
        self._store({other: query for other, query in self._saved.items() if other != name})
        self._session.toast(f"Removed “{name}”", action=("Undo", restore))

    def _store(self, saved: dict[str, Query]) -> None:
        self._saved = saved
        self._session.settings.setValue(SETTING, msgspec.json.encode(saved).decode())
        self._show()

    def _show(self) -> None:
        rows = [
            Row(name, name, icon="bookmark", dimmed=True, tooltip=query.text)
            for name, query in self._saved.items()
        ]
        self._list.set_rows(rows)
        self._list.fit_rows(MOST_VISIBLE)
        self._heading.setVisible(bool(rows))
        self._list.setVisible(bool(rows))

    def _open(self, name: str) -> None:
        self._list.clearSelection()
        self._session.navigation.go(Place("search", state=(self._saved[name], "")))

    def _show_menu(self, names: list[str], position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Remove", partial(self._remove, names[0]))
        menu.popup(position)
