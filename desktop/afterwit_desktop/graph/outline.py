"""The map as lists, for the keyboard and for screen readers: problems, lessons and areas."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from afterwit_desktop.graph.arrays import Rows
from afterwit_desktop.graph.marks import kind_name
from afterwit_desktop.graph.scene import Scene
from afterwit_desktop.graph.standing import gravity, protection
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import IconButton, Segmented
from afterwit_desktop.widgets.labels import ElidedLabel, tone_of
from afterwit_desktop.widgets.layout import boxed, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import ago, plural

_MOST_ROWS = 200
_AREA = "area:"
LIT = -1
"""In place of an area's number: the hits."""


class Outline(QWidget):
    area_chosen = Signal(int)
    left_area = Signal()
    record_chosen = Signal()
    record_opened = Signal(str)
    renaming = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._scene: Scene | None = None
        self.area: int | None = None
        tabs = {"problems": "Worst problems", "lessons": "Lessons", "areas": "Areas"}
        self.tabs = Segmented("What to list", tabs)
        self.tabs.chosen.connect(lambda _: self.show_area(None))
        self.title = ElidedLabel("", "strong")
        back = IconButton("chevron-left", "Back (Backspace)", self.leave)
        self._rename = IconButton("edit", "Rename this area… (F2)", self.renaming.emit)
        self._bar = boxed(row(back, self.title, self._rename, spacing=2, grow=self.title))
        self.list = RowList("Graph outline", several=True)
        self.list.selected.connect(self._select)
        self.list.opened.connect(self._open)
        self.list.clicked.connect(lambda index: self._enter(self.list.rows[index.row()].id))
        up = QShortcut(QKeySequence("Backspace"), self.list, self.leave)
        up.setContext(Qt.ShortcutContext.WidgetShortcut)
        top = column(self.tabs, self._bar, spacing=0, margins=(10, 0, 10, 4))
        self.setLayout(column(top, self.list, spacing=0, grow=self.list))
        self._bar.hide()

    def show_scene(self, scene: Scene) -> None:
        before, self._scene = self._scene, scene
        if before and self.area is not None and self.area >= 0:
            self.area = _same_area(before, scene, self.area)
        if before is None and not len(scene.ranked):
            has_failures = scene.graph.kind.among("failure").any()
            self.tabs.set_value("problems" if has_failures else "lessons")
        self._fill()

    def show_area(self, area: int | None) -> None:
        self.area = area
        self._fill()
        if not self.list.selected_ids():
            self.list.scrollToTop()

    def leave(self) -> None:
        area = self.area
        self.show_area(None)
        self.list.select([f"{_AREA}{area}"])
        self.left_area.emit()

    def _fill(self) -> None:
        if (scene := self._scene) is None:
            return
        if self.area == LIT and not scene.hit_count:
            self.area = None
        if self.area == LIT:
            rows = scene.graph.rows(scene.spotlight.hits[:_MOST_ROWS])
            title, listed = "Highlighted", _record_rows(scene, rows[scene.shown[rows]])
        elif self.area is not None:
            title, listed = scene.graph.cluster_names[self.area], _members(scene, self.area)
        else:
            lists = {"problems": _problems, "lessons": _lessons, "areas": _areas}
            title, listed = "", lists[self.tabs.value()](scene)
        self.title.setText(title)
        self.tabs.setVisible(self.area is None)
        self._bar.setVisible(self.area is not None)
        self._rename.setVisible(self.area != LIT)
        self.list.set_rows(listed)
        if not (listed and listed[0].id.startswith(_AREA)):
            self.list.select(self._session.selection.ids)
            self.list.scrollTo(self.list.currentIndex())

    def _select(self, ids: Sequence[str]) -> None:
        if ids and not ids[0].startswith(_AREA):
            self._session.selection.set(ids)
            self.record_chosen.emit()

    def _enter(self, row_id: str) -> None:
        if row_id.startswith(_AREA):
            self.show_area(area := int(row_id.removeprefix(_AREA)))
            self.area_chosen.emit(area)

    def _open(self, row_id: str) -> None:
        (self._enter if row_id.startswith(_AREA) else self.record_opened.emit)(row_id)


def _same_area(before: Scene, scene: Scene, area: int) -> int | None:
    """An area's number may change as records arrive, so it is known by its members."""
    if before.graph.cluster is scene.graph.cluster:
        return area
    members = np.flatnonzero(before.graph.cluster == area)[:_MOST_ROWS]
    rows = scene.graph.rows(before.graph.ids[row] for row in members)
    return int(np.bincount(scene.graph.cluster[rows]).argmax()) if len(rows) else None


def _problems(scene: Scene) -> list[Row]:
    return [
        _problem_row(scene, head, f"{number}. ")
        for number, head in enumerate(scene.ranked[:_MOST_ROWS].tolist(), 1)
    ]


def _lessons(scene: Scene) -> list[Row]:
    """Those that guard against the most first."""
    return _record_rows(scene, scene.leaders[scene.graph.kind.among("lesson")[scene.leaders]])


def _areas(scene: Scene) -> list[Row]:
    """Where most is lost for want of a lesson comes first."""
    graph, marks, count = scene.graph, scene.marks, len(scene.populations)
    is_open = [marks.problems[rank].status != "covered" for rank in marks.rank[scene.ranked]]
    bare = scene.ranked[np.array(is_open, bool)]
    problems, unprotected, lessons = (
        np.bincount(graph.cluster[rows], minlength=count)
        for rows in (scene.ranked, bare, scene.shown & graph.kind.among("lesson"))
    )
    lost = np.bincount(graph.cluster[bare], marks.weight[bare], count)
    return [
        Row(
            f"{_AREA}{area}",
            graph.cluster_names[area],
            f"{plural(problems[area], 'problem')}, {plural(lessons[area], 'lesson')}",
            "layers",
            badges=((f"{unprotected[area]:,} open", "warning"),) if unprotected[area] else (),
            tooltip=graph.cluster_names[area],
        )
        for area in np.lexsort((-scene.populations, -lost)).tolist()
        if scene.populations[area]
    ]


def _members(scene: Scene, area: int) -> list[Row]:
    leaders = scene.leaders[scene.graph.cluster[scene.leaders] == area]
    rank = scene.marks.rank[leaders]
    return _record_rows(scene, leaders[np.lexsort((rank, rank < 0))])


def _record_rows(scene: Scene, rows: Rows) -> list[Row]:
    graph, marks = scene.graph, scene.marks

    def entry(row: int) -> Row:
        kind, problem = graph.kind[row], marks.problem_of(row)
        if problem and kind == "failure" and marks.head[row] == row:
            return _problem_row(scene, row)
        tier = graph.tier[row] if kind == "lesson" else ""
        return Row(
            graph.ids[row],
            marks.title_of(row),
            f"{kind_name(kind)} · {ago(graph.happened[row]) or 'no date'}",
            icon=kind,
            badges=((tier.capitalize(), tone_of(tier)),) if tier else (),
            tooltip=graph.titles[row],
        )

    return [entry(row) for row in rows[:_MOST_ROWS].tolist()]


def _problem_row(scene: Scene, head: int, prefix: str = "") -> Row:
    problem = scene.marks.problems[scene.marks.rank[head]]
    when = "growing" if problem.is_growing else ago(problem.last_seen)
    return Row(
        scene.graph.ids[head],
        prefix + problem.title,
        f"{gravity(problem)} · {when or 'no date'}",
        badges=(protection(problem),),
        tooltip=problem.title,
    )
