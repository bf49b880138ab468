"""The tabs: the views that everyone has, and those that this person saved."""

from functools import partial

import msgspec
from PySide6.QtCore import QPoint, QSettings, Qt, Signal
from PySide6.QtWidgets import QMenu, QTabBar

from afterwit.api.search import LibraryView
from afterwit.api.text import mask
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import literal
from afterwit_desktop.widgets.dialogs import ask_text
from afterwit_desktop.widgets.wording import one_line

LESSONS, ALL = "Lessons", "All"
BUILT_IN = {
    LESSONS: LibraryView(chosen={"kind": ("lesson",)}),
    "Failures": LibraryView(chosen={"kind": ("failure",)}),
    ALL: LibraryView(),
}
# The version is in the key, so a later format is left alone.
SETTING = "library/views-v1"
_SAVED_SEARCHES = "search/saved-v1"
_SPAN_OF_DAYS = {"7": "week", "30": "month", "365": "year"}
_LONGEST_NAME = 40


class ViewTabs(QTabBar):
    opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._views = BUILT_IN | _saved(session.settings)
        self.setAccessibleName("Views")
        self.setExpanding(False)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.show_tab(LESSONS)
        self.currentChanged.connect(self.opened)

    @property
    def name(self) -> str:
        return list(self._views)[self.currentIndex()]

    @property
    def view(self) -> LibraryView:
        return self._views[self.name]

    def show_tab(self, name: str) -> None:
        """Quietly. The tab of all records stands in for one that is gone."""
        names = list(self._views)
        self.blockSignals(True)
        while self.count() > len(names):
            self.removeTab(0)
        while self.count() < len(names):
            self.addTab("")
        for place, each in enumerate(names):
            self.setTabText(place, literal(each))
        self.setCurrentIndex(names.index(name if name in names else ALL))
        self.blockSignals(False)

    def ask_to_save(self, view: LibraryView) -> None:
        """Under the name of the saved view on show, it replaces that."""
        initial = "" if self.name in BUILT_IN else self.name
        ask_text(self, "Save this view", "Name", "Save", partial(self._add, view), initial=initial)

    def _add(self, view: LibraryView, typed: str) -> None:
        name = _free_name(typed)
        if name in self._views and name != self.name:
            restore = partial(self._add, self._views[name], name)
            self._session.toast(f"Replaced “{name}”", action=("Undo", restore))
        self._store(self._views | {name: msgspec.structs.replace(view, text=mask(view.text))}, name)

    def _remove(self, name: str) -> None:
        restore = partial(self._add, self._views[name], name)
        self._store(self._without(name), self.name)
        self._session.toast(f"Removed “{name}”", action=("Undo", restore))

    def _rename(self, name: str, typed: str) -> None:
        view = self._views[name]
        self._store(self._without(name), ALL)
        self._add(view, typed)

    def _without(self, name: str) -> dict[str, LibraryView]:
        return {other: view for other, view in self._views.items() if other != name}

    def _store(self, views: dict[str, LibraryView], current: str) -> None:
        self._views = views
        own = {name: view for name, view in views.items() if name not in BUILT_IN}
        self._session.settings.setValue(SETTING, msgspec.json.encode(own).decode())
        self.show_tab(current)
        self.opened.emit()

    def _show_menu(self, position: QPoint) -> None:
        place = self.tabAt(position)
        if place >= len(BUILT_IN):
            name, menu = list(self._views)[place], QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            rename = partial(self._rename, name)
            ask = partial(ask_text, self, "Rename this view", "Name", "Save", rename, initial=name)
            menu.addAction("Rename…", ask)
            menu.addAction("Remove", partial(self._remove, name))
            menu.popup(self.mapToGlobal(position))


def _free_name(typed: str) -> str:
    name = one_line(mask(typed), _LONGEST_NAME)
    return f"{name} (mine)" if name in BUILT_IN else name


def _saved(settings: QSettings) -> dict[str, LibraryView]:
    """Until a view is saved, the searches that an earlier release saved are the views."""
    try:
        if settings.contains(SETTING):
            return msgspec.json.decode(str(settings.value(SETTING)), type=dict[str, LibraryView])
        stored = str(settings.value(_SAVED_SEARCHES, "{}"))
        searches = msgspec.json.decode(stored, type=dict[str, dict[str, str]])
        return {_free_name(name): _view_of(search) for name, search in searches.items()}
    except msgspec.DecodeError:
        return {}


def _view_of(search: dict[str, str]) -> LibraryView:
    text = search.pop("text", "")
    search["when"] = _SPAN_OF_DAYS.get(search.pop("days", ""), "")
    chosen = {facet: [value] for facet, value in search.items() if value}
    return msgspec.convert({"text": text, "chosen": chosen}, LibraryView)
