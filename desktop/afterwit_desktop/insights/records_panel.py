"""The records behind one bar of a chart."""

from PySide6.QtWidgets import QWidget

from afterwit import Memory
from afterwit.api.insights import Finding
from afterwit_desktop.pages.actions import show_record_menu
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, Divider, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import ago, one_line, plural

_MOST_ROWS = 1_000


class RecordsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._ids: tuple[str, ...] = ()
        self.title = Label("", "strong", wrap=True)
        self.detail = Label("", "caption", wrap=True)
        self.list = RowList("Records behind the chart", several=True)
        self.list.opened.connect(session.open_record)
        self.list.menu_requested.connect(lambda ids, place: show_record_menu(session, ids, place))
        heading = row(
            self.title, IconButton("close", "Close the records", self.hide), grow=self.title
        )
        buttons = row(
            Button("Open", self._open, kind="primary"),
            Button("Show in graph", self._show_in_graph, icon="graph"),
            STRETCH,
        )
        top = column(heading, self.detail, 4, buttons, spacing=4, margins=(16, 14, 10, 6))
        body = column(top, self.list, spacing=0, grow=self.list)
        self.setLayout(row(Divider(vertical=True), body, spacing=0, grow=body))
        self.setFixedWidth(330)
        self.hide()

    def show_finding(self, finding: Finding) -> None:
        self._ids = finding.ids
        self.title.setText(one_line(finding.title, 140))
        count = plural(len(finding.ids), "record")
        if len(finding.ids) > _MOST_ROWS:
            count = f"The first {_MOST_ROWS:,} of {count}"
        self.detail.setText(f"{count} · {finding.detail}".strip(" ·"))
        self.list.set_rows([])
        self.show()
        self.list.setFocus()
        self.reload()

    def reload(self) -> None:
        if self.isVisible():
            ids = self._ids[:_MOST_ROWS]
            self._session.read(self, lambda memory: _rows(memory, ids), self._show_rows)

    def _show_rows(self, rows: list[Row]) -> None:
        self.list.set_rows(rows)
        if not self.list.selected_ids():
            self.list.step(1)

    def _open(self) -> None:
        if ids := self.list.selected_ids():
            self._session.open_record(ids[0])

    def _show_in_graph(self) -> None:
        self._session.selection.set(())
        self._session.highlight.set(self._ids)
        self._session.go("graph")


def _rows(memory: Memory, ids: tuple[str, ...]) -> list[Row]:
    graph = memory.insights.graph()
    rows = []
    for at in graph.rows(ids):
        when = ago(graph.happened[at])
        detail = " · ".join(filter(None, (graph.component[at], when)))
        times = f"×{graph.recurrence[at]:,}" if graph.recurrence[at] > 1 else ""
        title = graph.titles[at]
        rows.append(
            Row(graph.ids[at], title, detail, graph.kind[at], trailing=times, tooltip=title)
        )
    return rows
