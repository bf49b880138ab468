"""The graph screen: the canvas, its controls, and the same graph as a list."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QStackedWidget

from afterwit_desktop.graph.colours import ColourBy
from afterwit_desktop.graph.controls import show_controls
from afterwit_desktop.graph.graph_view import GraphView
from afterwit_desktop.graph.header import GraphHeader
from afterwit_desktop.graph.lens import Lens, Spotlight, titled
from afterwit_desktop.graph.lens_bar import LensBar
from afterwit_desktop.graph.marks import Marks
from afterwit_desktop.graph.outline import LIT, Outline
from afterwit_desktop.graph.path_finder import PathFinder
from afterwit_desktop.graph.renaming import rename_area
from afterwit_desktop.graph.saving import save_picture
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.graph.selection_card import SelectionCard
from afterwit_desktop.graph.story.page import StoryPage
from afterwit_desktop.graph.timeline import Timeline
from afterwit_desktop.navigation import Place
from afterwit_desktop.pages.beginning import awaiting_records
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, IconButton, TextField
from afterwit_desktop.widgets.layout import Divider, boxed, column, stacked
from afterwit_desktop.widgets.splitter import Splitter

type Aim = Callable[[Scene], object]

_PROPOSAL = "proposal:"


class GraphScreen(GraphView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.story: StoryPage | None = None
        self._aim: Aim | None = None
        self._paths = PathFinder(session, self.canvas)
        self._found: tuple[str, ...] | None = None
        self._shortcuts = self._make_shortcuts()
        self._build()
        self._connect()
        self.lens = Lens(colour_by=ColourBy(self.header.colour_by.value()))
        self.header.explain_mode()

    def navigate(self, argument: str) -> None:
        """A record's story, "proposal:ITEM", or on the map the "selection" or else the hits."""
        self._show_map()
        if argument.startswith(_PROPOSAL):
            self._turn_to_story().review(argument.removeprefix(_PROPOSAL))
        elif argument:
            if not self._is_shown(argument):
                self._clear_lens()
            if argument != "selection":
                self.session.selection.set([argument])
                self._turn_to_story().tell(argument)
            self._change(self._show_selection)
        elif self.session.highlight.ids:
            self._change(self._show_lit)

    def marks_changed(self, marks: Marks) -> None:
        if self.story:
            self.story.follow(marks)

    def spotlight(self) -> Spotlight:
        shared = super().spotlight()
        return shared if self._found is None else replace(shared, hits=self._found)

    def scene_changed(self, scene: Scene, before: Scene | None) -> None:
        graph = scene.graph
        self.pages.setCurrentIndex(0 if scene.marks.on_map.any() else 1)
        if before is None or before.graph is not graph:
            self.timeline.set_times(graph.created[graph.is_anchor() & scene.marks.on_map])
        self.header.show_scene(scene)
        self.outline.show_scene(scene)
        self.card.show_scene(scene)
        self._describe_lens(scene)
        if self._aim and scene.lens is self.lens and scene.spotlight == self.spotlight():
            aim, self._aim = self._aim, None
            aim(scene)
        elif before is None or (_has_grown(before, scene) and self.canvas.shows_all):
            self.canvas.show_all()

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addActions(self._shortcuts[: 4 if self.session.selection.ids else 1])
        return menu

    def _build(self) -> None:
        self.header = GraphHeader(self.session, self.canvas, self._save, self._review)
        self.filters = self.header.filters
        self.timeline = Timeline()
        self.lens_bar = LensBar(
            {
                "filters": self.filters.clear,
                "hits": self._clear_hits,
                "path": self._clear_path,
            }
        )
        self.finder = TextField("Find in the graph", "Find by title", icon="search")
        self.finder.setClearButtonEnabled(True)
        self.outline = Outline(self.session)
        self.card = SelectionCard(
            self.session,
            IconButton("more", "More actions", self._show_more),
            Button("Story", self._focus, kind="primary"),
            Button("Open", self._open),
            Button("Path", self._path),
        )
        self.card.hide()
        notices = column(self.banner, self.header.mode_notice, margins=(12, 0))
        parts = (self.lens_bar, notices, self.canvas, Divider(), self.timeline)
        side = boxed(
            column(
                column(self.finder, margins=(10, 10, 10, 6)),
                self.outline,
                self.card,
                spacing=0,
                grow=self.outline,
            )
        )
        side.setMinimumWidth(300)
        drawing = boxed(column(*parts, spacing=0, grow=self.canvas))
        splitter = Splitter(self.session.settings, "graph/list", drawing, side, share=0.78)
        hint = "Record or import lessons and failures, and they appear here in named areas."
        self.pages = stacked(
            splitter, awaiting_records(self.session, "graph", "Nothing to draw yet", hint)
        )
        self._modes = QStackedWidget()
        self._modes.addWidget(boxed(column(self.header, self.pages, spacing=0, grow=self.pages)))
        self.setLayout(column(self._modes))

    def _connect(self) -> None:
        self.filters.changed.connect(lambda: self._change(only=self.filters.only))
        self.timeline.moved.connect(lambda: self._change(until=self.timeline.until))
        self.header.colour_by.chosen.connect(lambda by: self._change(colour_by=ColourBy(by)))
        self.finder.textChanged.connect(self._find)
        self.finder.returnPressed.connect(self.outline.list.setFocus)
        self.canvas.area_opened.connect(self.outline.show_area)
        self.canvas.opened.connect(self._tell)
        self.outline.record_opened.connect(self._tell)
        self.outline.renaming.connect(self._rename)
        self.outline.area_chosen.connect(self.canvas.show_area)
        self.outline.left_area.connect(self.canvas.show_all)
        self.outline.record_chosen.connect(lambda: self._change(self._show_selection))
        self.outline.list.menu_requested.connect(lambda _, position: self.show_menu(position))
        self._paths.found.connect(self._show_path)

    def _make_shortcuts(self) -> list[QAction]:
        """The first four are also in the context menu."""
        table: tuple[tuple[str, str, Callable[[], object]], ...] = (
            ("Show all", "A", self.canvas.show_all),
            ("Zoom to", "Z", lambda: self._change(self._show_selection)),
            ("Tell its story", "F", self._focus),
            ("Find a path", "P", self._path),
            ("Open", "O", self._open),
            ("Rename the area", "F2", self._rename),
            ("Review proposed rules", "G", self._review),
            ("Replay", "R", lambda: self.timeline.toggle_replay()),
            ("Save a picture", "S", self._save),
            ("Mouse and keys", "?", lambda: show_controls(self)),
            ("Step back", "Escape", self._step_back),
        )
        for title, keys, run in table:
            action = self.addAction(title, QKeySequence(keys))
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            action.triggered.connect(lambda _=False, run=run: run())
        return self.actions()

    def _change(self, aim: Aim | None = None, **fields: Any) -> None:
        """Change the lens, and aim the camera once the new scene is there."""
        self.lens = replace(self.lens, **fields)
        self._aim = aim or self._aim
        self.restage()

    def _describe_lens(self, scene: Scene) -> None:
        hits = scene.hit_count
        self.lens_bar.say(
            {
                "filters": self.filters.summary(),
                "hits": f"{hits:,} highlighted" if hits or self._found is not None else "",
                "path": "Select the path's other end" if self._paths.is_waiting else "",
            }
        )

    def _show_selection(self, scene: Scene) -> None:
        self.canvas.fit(scene.place_of(scene.graph.rows(scene.spotlight.selected)))

    def _show_lit(self, scene: Scene) -> None:
        self.outline.show_area(LIT)
        self.canvas.fit(scene.place_of(scene.graph.rows(scene.spotlight.hits)))

    def _turn_to_story(self) -> StoryPage:
        if self.story is None:
            self.story = StoryPage(self.session, self._save)
            self.story.left.connect(self._leave_story)
            self._modes.addWidget(self.story)
        if self.marks:
            self.story.follow(self.marks)
        self._modes.setCurrentWidget(self.story)
        self.setFocusProxy(self.story)
        self.story.setFocus()
        return self.story

    def _show_map(self) -> None:
        if self._modes.currentIndex():
            self._modes.setCurrentIndex(0)
            self.setFocusProxy(self.canvas)
            self.outline.list.setFocus()

    def _leave_story(self) -> None:
        self.session.navigation.amend(Place("graph"))
        self._show_map()

    def _tell(self, record: str) -> None:
        """Through the window's history, so that Back from a card's record returns here."""
        self.session.go("graph", record)

    def _review(self) -> None:
        self.session.go("graph", _PROPOSAL)

    def _open(self) -> None:
        if self.session.selection.ids:
            self.session.open_record(self.session.selection.first)

    def _focus(self) -> None:
        if self.session.selection.ids:
            self._tell(self.session.selection.first)

    def _rename(self) -> None:
        """The open area, else that of the selection."""
        if scene := self.canvas.scene:
            graph, area = scene.graph, self.outline.area
            rows = graph.rows(scene.spotlight.selected)
            if area is not None and area != LIT:
                rows = np.flatnonzero(graph.cluster == area)
            for row in rows[:1].tolist():
                rename_area(self.session, graph.ids[row], graph.cluster_names[graph.cluster[row]])

    def _path(self) -> None:
        self._paths.begin()
        self.restage()

    def _show_path(self, path: tuple[str, ...]) -> None:
        self.restage()
        if path:
            self._turn_to_story().tell_path(path)
        else:
            self.session.toast("No path links these two records.", "neutral")

    def _find(self, text: str) -> None:
        scene = self.canvas.scene
        self.session.read(
            self,
            lambda _: titled(scene.graph, text) if scene and text.strip() else None,
            self._show_found,
            key="find",
        )

    def _show_found(self, found: tuple[str, ...] | None) -> None:
        self._found = found
        self._change(None if found is None else self._show_lit)

    def _clear_hits(self) -> None:
        self.finder.clear()
        self.session.highlight.set(())

    def _clear_path(self) -> None:
        self._paths.cancel()
        self.restage()

    def _is_shown(self, record: str) -> bool:
        scene = self.canvas.scene
        return bool(scene and scene.shown[scene.graph.rows([record])].any())

    def _clear_lens(self) -> None:
        self._paths.cancel()
        self.lens = Lens(colour_by=self.lens.colour_by)
        self.filters.clear()
        self.timeline.reset()

    def _step_back(self) -> None:
        if self._modes.currentIndex():
            self._leave_story()
        elif self._paths.is_waiting:
            self._clear_path()
        elif self.session.selection.ids:
            self.session.selection.set(())
        elif self.spotlight().hits or self.finder.text():
            self._clear_hits()
        else:
            self.outline.leave()

    def _show_more(self) -> None:
        self.show_menu(self.card.mapToGlobal(self.card.rect().center()))

    def _save(self) -> None:
        self.canvas.hovered = None
        save_picture(
            self.session, self.story if self.story and self.story.isVisible() else self.canvas
        )


def _has_grown(before: Scene, scene: Scene) -> bool:
    return not np.array_equal(before.marks.territories.shores, scene.marks.territories.shores)
