"""The search screen: results as one types, beside the selected record."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QStackedLayout

from afterwit import AfterwitError
from afterwit_desktop.navigation import Place
from afterwit_desktop.pages.actions import show_record_menu
from afterwit_desktop.search.filters import FilterBar
from afterwit_desktop.search.first_run import Welcome
from afterwit_desktop.search.indexing import indexer_of
from afterwit_desktop.search.query import Query
from afterwit_desktop.search.query_box import QueryBox
from afterwit_desktop.search.reader import Reader
from afterwit_desktop.search.results import Results, find, note_search
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.rows import RowList
from afterwit_desktop.widgets.splitter import Splitter
from afterwit_desktop.widgets.surfaces import Banner, EmptyState

PAGE_SIZE = 30
FEWEST_ASKED = 10
WELCOMED = "search/welcomed"
# The list answers every keystroke. The page and the graph wait for a pause in the typing.
PAUSE_MS = 180
# Only a query that someone stayed on counts in the insights.
DWELL_MS = 2_500


class SearchScreen(View):
    shows = ("text", "state", "links", "runs", "team")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.results = Results()
        self._limit, self._fold = PAGE_SIZE, True
        self._noted = self._unasked = ""
        self._wanted = ""  # the record to select once the results arrive
        self.box, self.filters, self.reader = QueryBox(), FilterBar(), Reader(session)
        self.list = RowList("Results", lines=3, several=True)
        self._weaker = Button(
            "Show more distant records", self._unfold, icon="chevron-down", kind="ghost"
        )
        self._nearest = Button("Show the nearest", self._unfold, kind="ghost")
        self._count = ElidedLabel("", "caption")
        self._set_up = Button("Set up", partial(session.invoke, "settings", "Search"), kind="link")
        self._note = Banner("", "neutral", self._set_up)
        self._record = Button("Record this failure", self._record_query, icon="plus")
        self._new = Banner("", "neutral", Button("Record it", self._record_query, kind="link"))
        self._import = Button("Import…", partial(session.invoke, "import"), icon="import")
        self._empty = EmptyState("search", "", "", self._record, self._import, self._nearest)
        self._welcome: Welcome | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._dwell = QTimer(self, singleShot=True, interval=DWELL_MS)
        self._lay_out()
        self._connect()

    @property
    def query(self) -> Query:
        return self.filters.query(self.box.text().lstrip())

    def navigate(self, argument: str) -> None:
        match self.session.navigation.place.state:
            case (Query() as query, str() as selected):
                self._ask(query, selected)
            case _ if argument:
                self._ask(Query(text=argument), "")
            case _:
                if self.session.selection.ids:
                    self._follow_selection()
                self._share()
                self.box.field.selectAll()

    def refresh(self) -> None:
        self._find()
        self.session.read(
            self.filters, lambda memory: memory.components(), self.filters.offer_components
        )

    def _find(self) -> None:
        query, limit, fold = self.query, self._limit, self._fold
        self.session.read(
            self, lambda memory: find(memory, query, limit, fold=fold), self._show, self._explain
        )

    def is_loading(self) -> bool:
        return super().is_loading() or self._pause.isActive()

    def hideEvent(self, event: QHideEvent) -> None:
        # The newest record is shown unasked, and other screens should not take it for a choice.
        if not event.spontaneous() and self.session.selection.ids == (self._unasked,):
            self.session.selection.set([])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self.box.set_text(QGuiApplication.clipboard().text())
            self.box.setFocus()
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        graph = IconButton("graph", "Show the record's place in the graph")
        graph.setCheckable(True)
        graph.setChecked(self.reader.wants_graph)
        graph.toggled.connect(self.reader.show_graph)
        self._header = QFrame()
        self._header.setObjectName("pageHeader")
        self._header.setLayout(
            column(
                row(self.box, self._count, 8, graph, spacing=2, margins=(4, 4), grow=self.box),
                row(self.filters, STRETCH),
                spacing=6,
                margins=(14, 6, 8, 10),
            )
        )
        self._verdict = boxed(column(self._new, margins=(6, 6, 6, 0)))
        self._verdict.hide()
        parts = (self._verdict, self.list, row(self._weaker, STRETCH, margins=(8, 0)), STRETCH)
        listing = column(*parts, column(self._note, margins=6), spacing=0)
        listing.setStretchFactor(self.list, 1_000)  # room is left over only under a folded list
        hits = boxed(listing)
        self._weaker.hide()
        hits.setMinimumWidth(280)
        hits.setMaximumWidth(620)
        self._found = Splitter(self.session.settings, "search/list", hits, self.reader, share=0.38)
        self._body = QStackedLayout()
        self._body.addWidget(self._found)
        self._body.addWidget(self._empty)
        self.setLayout(column(self._header, self._body, spacing=0, grow=self._body))
        self.setFocusProxy(self.box)

    def _connect(self) -> None:
        session = self.session
        self.box.edited.connect(self._search)
        self.box.stepped.connect(self.list.step)
        self.box.entered.connect(self._open_selected)
        self.filters.changed.connect(self._search)
        self.list.selected.connect(self._picked)
        self.list.opened.connect(session.open_record)
        self.list.menu_requested.connect(partial(show_record_menu, session))
        self.list.verticalScrollBar().valueChanged.connect(self._load_more)
        self.list.verticalScrollBar().rangeChanged.connect(self._load_more)
        self._pause.timeout.connect(self._share)
        self._dwell.timeout.connect(self._note_search)
        session.selection.changed.connect(self._follow_selection)
        indexer_of(session).caught_up.connect(self.invalidate)

    def _ask(self, query: Query, selected: str) -> None:
        self.filters.set_filters(query)
        self.box.set_text(query.text)
        self._wanted = selected
        if selected:
            self._limit = max(self._limit, PAGE_SIZE)  # it may be below the first screenful
        self._find()

    def _search(self) -> None:
        # A search takes longer the more it returns, so a keystroke asks for one screenful.
        screenful = max(FEWEST_ASKED, self.list.rows_in(self.height()))
        self._limit, self._wanted = screenful if self.query.text else PAGE_SIZE, ""
        self._fold = True
        self._note_place()
        self._dwell.start()
        if self._pause.isActive():
            self._pause.start()
        self._find()

    def _show(self, results: Results) -> None:
        is_new = results.query != self.results.query
        self.results = results
        self.list.set_rows(results.rows)
        self.list.end_after_rows(results.is_folded)
        self._weaker.setVisible(results.is_folded)
        is_unknown = bool(results.query.text) and not (
            results.strong_ids or results.query.is_filtered
        )
        self._new.say("No sure match. This may be new." if is_unknown else "")
        self._verdict.setVisible(is_unknown)
        self._count.setText(results.summary)
        self._note.say(results.note)
        self._set_up.setVisible(results.needs_model)
        self.box.show_error_line(results.error_line)
        if is_new:
            self.list.scrollToTop()
        if self._wanted or is_new or not self.list.selected_ids():
            ids = [each.id for each in results.rows]
            self.list.select([self._wanted] if self._wanted in ids else ids[:1])
            self._unasked = ids[0] if ids and not results.query.text else ""
            self._wanted = ""
        self._choose_body()
        if self.box.field.isModified() and self.reader.page.record_id:
            self._pause.start()
        else:
            self._share()

    def _choose_body(self) -> None:
        results, query = self.results, self.results.query
        is_first_run = results.store_is_empty and not self.session.settings.value(
            WELCOMED, False, bool
        )
        self._nearest.setVisible(results.is_folded)
        self._import.setVisible(results.store_is_empty)
        self._record.setText("Record this failure" if query.text else "Record a failure")
        if results.rows:
            self._body.setCurrentWidget(self._found)
        elif is_first_run and not query.text:
            self._body.setCurrentWidget(self._welcome or self._build_welcome())
        else:
            self._empty.say(*results.why_empty)
            self._body.setCurrentWidget(self._empty)
        is_welcoming = self._body.currentWidget() is self._welcome
        if self._header.isHidden() != is_welcoming:
            (self._welcome if self._welcome and is_welcoming else self.box).setFocus()
            self._header.setHidden(is_welcoming)

    def _build_welcome(self) -> Welcome:
        self._welcome = Welcome(self.session)
        self._welcome.declined.connect(self._start_empty)
        self._body.addWidget(self._welcome)
        return self._welcome

    def _start_empty(self) -> None:
        self.session.settings.setValue(WELCOMED, True)
        self._choose_body()

    def _explain(self, error: AfterwitError) -> None:
        self._show(Results(query=self.query, why_empty=("This cannot be searched", str(error))))

    def _picked(self, ids: list[str]) -> None:
        if ids:
            self._unasked = ""
            self._share()

    def _share(self) -> None:
        """Tell the page, the graph and the other features what is on show."""
        self._pause.stop()
        query, strong_ids = self.results.query, self.results.strong_ids
        self.session.query = query.text
        self.session.highlight.set(strong_ids)
        if self.isVisible():
            self.session.selection.set(self.list.selected_ids())
            self._follow_selection()

    def _follow_selection(self) -> None:
        selection = self.session.selection
        if self.isVisible():
            self.list.select(selection.ids)
            self.reader.show_record(selection.first, self.results.match_of(selection.first))
            self._note_place()

    def _note_search(self) -> None:
        if self.query.text != self._noted:
            self._noted = self.query.text
            note_search(self.session, self.query)

    def _note_place(self) -> None:
        self.session.navigation.amend(
            Place("search", state=(self.query, self.session.selection.first))
        )

    def _open_selected(self) -> None:
        if self.results.query == self.query and (ids := self.list.selected_ids()):
            self.session.open_record(ids[0])

    def _unfold(self) -> None:
        self._limit, self._fold = max(self._limit, PAGE_SIZE), False
        (self.list if self.results.rows else self.box).setFocus()
        self._find()

    def _load_more(self) -> None:
        bar, shown = self.list.verticalScrollBar(), len(self.results.rows)
        has_room = shown < self.list.rows_in(self.list.height())
        if shown == self._limit and (has_room or 0 < bar.value() == bar.maximum()):
            self._limit += PAGE_SIZE
            self._find()

    def _record_query(self) -> None:
        self.session.invoke("remember", self.box.text())
