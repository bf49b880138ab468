"""The library screen: views, facets, the table, and a preview of the current record."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QStackedLayout

from afterwit import AfterwitError
from afterwit.api.search import LibraryView, Listing
from afterwit.window import Order
from afterwit_desktop.library.bulk import MOST_AT_ONCE, BulkBar
from afterwit_desktop.library.facets import FacetBar
from afterwit_desktop.library.table import Table
from afterwit_desktop.library.views import ALL, LESSONS, ViewTabs
from afterwit_desktop.navigation import Place
from afterwit_desktop.pages.beginning import awaiting_records
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton, TextField
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.splitter import Splitter
from afterwit_desktop.widgets.surfaces import HEADER_HEIGHT, EmptyState
from afterwit_desktop.widgets.wording import plural

PREVIEW_SETTING = "library/preview"
LONGEST_FILTER = 500
_OUT_OF_USE = ("stale", "superseded", "retired")


class LibraryScreen(View):
    shows = ("text", "state", "links", "runs", "team")
    shows_local = ("name",)
    is_costly = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._order: tuple[Order, bool] = ("when", False)
        self._listing: Listing | None = None
        self.tabs, self.facets, self.table = ViewTabs(session), FacetBar(), Table()
        self.bar, self.page = BulkBar(session), RecordPage(session)
        self.words = TextField("Filter by words", "Filter by words", icon="filter")
        self._count = Label("", "caption")
        self._reset = Button("Reset", self._open_tab, kind="link")
        self._save = Button("Save view…", self._save_view, kind="link")
        self._preview = IconButton("panel", "Preview the current record (Space)")
        self._widen = Button("Reset the filters", self._open_tab)
        self._nothing = EmptyState("list", "Reading the library…", "", self._widen)
        self._beginning = awaiting_records(
            session, "list", "The library is empty", "Every lesson and failure will be listed here."
        )
        self._picked = QTimer(self, singleShot=True)
        self._lay_out()
        self._connect()
        self._show_view(self.tabs.view)

    @property
    def view(self) -> LibraryView:
        order, reverse = self._order
        text = self.words.text().strip()
        return LibraryView(text=text, chosen=self.facets.chosen, order=order, reverse=reverse)

    def navigate(self, argument: str) -> None:
        """The argument is a view's name."""
        match self.session.navigation.place.state:
            case (str() as tab, LibraryView() as view):
                self.tabs.show_tab(tab)
                self._show_view(view)
            case _ if argument:
                self.tabs.show_tab(argument)
                self._open_tab()

    def refresh(self) -> None:
        view = self.view
        self.session.read(self, lambda m: m.library.listing(view), self._show, self._explain)

    def is_loading(self) -> bool:
        return super().is_loading() or self._picked.isActive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.words.hasFocus():
            self._leave_words(event)
        elif event.text() == "/":
            self.words.setFocus()
            self.words.selectAll()
        else:
            self._follow_selection()  # a key may come before the timer
            if not self.bar.press(event.text().upper()):
                super().keyPressEvent(event)

    def _leave_words(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.words.clear()
            self.table.setFocus()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.table.setFocus()
            self.table.selectRow(0)

    def _lay_out(self) -> None:
        self.words.setFixedWidth(200)
        self.words.setMaxLength(LONGEST_FILTER)
        self.words.setClearButtonEnabled(True)
        self._preview.setCheckable(True)
        self._widen.hide()
        top = row(Label("Library", "heading"), 6, self.tabs, STRETCH, margins=(20, 0, 12, 0))
        for control in (self._count, self.words, self._preview):
            top.addWidget(control)
        header, filters = QFrame(), QFrame()
        header.setLayout(top)
        header.setFixedHeight(HEADER_HEIGHT)
        self.tabs.setObjectName("views")
        parts = (self.facets, self._reset, self._save)
        filters.setLayout(row(*parts, spacing=12, margins=(16, 7), grow=self.facets))
        self._filters = filters
        for frame in (header, filters):
            frame.setObjectName("pageHeader")
        self._body = QStackedLayout()
        for widget in (self._nothing, self.table, self._beginning):
            self._body.addWidget(widget)
        panes = (boxed(self._body), self.page)
        self._split = Splitter(self.session.settings, "library/table", *panes, share=0.56)
        self.page.hide()
        self.setLayout(column(header, filters, self._split, self.bar, spacing=0, grow=self._split))
        self.setFocusProxy(self.table)

    def _connect(self) -> None:
        self.tabs.opened.connect(self._open_tab)
        self.facets.changed.connect(self._ask)
        self.words.textChanged.connect(self._ask)
        self.table.sorted_by.connect(self._sort)
        self.table.picked.connect(partial(self._picked.start, 0))
        self._picked.timeout.connect(self._follow_selection)
        self.table.opened.connect(self.session.open_record)
        self.table.peeked.connect(self._preview.toggle)
        self.table.menu_requested.connect(self._follow_selection)
        self.table.menu_requested.connect(self.bar.show_menu)
        self._preview.toggled.connect(self._show_preview)
        self._preview.setChecked(bool(self.session.settings.value(PREVIEW_SETTING, False, bool)))
        QShortcut(QKeySequence.StandardKey.Save, self).activated.connect(self._save_view)

    def _open_tab(self) -> None:
        self._show_view(self.tabs.view)

    def _show_view(self, view: LibraryView) -> None:
        self._order = view.order, view.reverse
        self.facets.choose(view.chosen, self.tabs.view.chosen)
        self.words.blockSignals(True)
        self.words.setText(view.text)
        self.words.blockSignals(False)
        self._ask()

    def _sort(self, order: Order) -> None:
        self._order = order, self._order == (order, False)
        self._ask()

    def _save_view(self) -> None:
        self.tabs.ask_to_save(self.view)

    def _ask(self) -> None:
        view, given = self.view, self.tabs.view
        self._reset.setVisible(view != given)
        self._save.setVisible(view != given)
        if self.isVisible():
            self.session.navigation.amend(Place("library", state=(self.tabs.name, view)))
        if self._listing and self.isVisible():
            self.refresh()
        else:
            self.invalidate()

    def _show(self, listing: Listing) -> None:
        before, self._listing = self._listing, listing
        is_untouched = (self.tabs.name, self.view) == (LESSONS, self.tabs.view)
        if not before and is_untouched and listing.total and not listing.rows:
            self._open_all()
            return
        self.facets.show_counts(listing.counts)
        self.table.show_listing(listing, keep_place=bool(before and before.view == listing.view))
        self._count.setText(_summary(listing) if listing.total else "")
        for part in (self._filters, self.words, self._preview):
            part.setVisible(bool(listing.total))
        self.bar.setVisible(bool(listing.rows))
        if listing.rows:
            self._body.setCurrentWidget(self.table)
            if not before and self.isVisible() and not self.words.hasFocus():
                self.table.setFocus()
        elif listing.total:
            self._say_nothing_fits(listing)
        else:
            self._body.setCurrentWidget(self._beginning)

    def _open_all(self) -> None:
        self.tabs.show_tab(ALL)
        self._open_tab()

    def _say_nothing_fits(self, listing: Listing) -> None:
        given = self.tabs.view
        is_filtered = replace(listing.view, order=given.order, reverse=given.reverse) != given
        hidden = _hidden(listing)
        hint = f"Choose a state to see {plural(hidden, 'lesson')} out of use." if hidden else ""
        self._nothing.say("Nothing fits these filters" if is_filtered else "Nothing here", hint)
        self._widen.setVisible(is_filtered)
        self._body.setCurrentWidget(self._nothing)

    def _explain(self, error: AfterwitError) -> None:
        self._nothing.say("The library cannot be read", str(error))
        self._body.setCurrentWidget(self._nothing)

    def _follow_selection(self) -> None:
        self._picked.stop()
        rows, current = self.table.selected(), self.table.current
        self.bar.show_selection(rows)
        if self.isVisible():
            self.session.selection.set([] if rows[MOST_AT_ONCE:] else [each.id for each in rows])
        wanted = current.id if current and self._preview.isChecked() else ""
        if wanted != self.page.record_id:
            self.page.show_record(wanted)

    def _show_preview(self, is_shown: bool) -> None:
        self.session.settings.setValue(PREVIEW_SETTING, is_shown)
        self.page.setVisible(is_shown)
        self._split.apply_share()
        self._picked.start(0)


def _hidden(listing: Listing) -> int:
    if "state" in listing.view.chosen:
        return 0
    return sum(listing.counts["state"].get(state, 0) for state in _OUT_OF_USE)


def _summary(listing: Listing) -> str:
    kinds = listing.view.chosen.get("kind", ())
    shown = plural(len(listing.rows), kinds[0] if len(kinds) == 1 else "record")
    return f"{shown}, and {hidden:,} out of use" if (hidden := _hidden(listing)) else shown
