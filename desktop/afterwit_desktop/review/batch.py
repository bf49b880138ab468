"""The detail pane of a harvest: its past fixes to tick, above the one in view."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from afterwit.api.review import Item
from afterwit.window import ChoiceName
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.review.panes import Additions, Pane
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import Divider, column
from afterwit_desktop.widgets.wording import one_line

MOST_ROWS = 6


class BatchPane(Pane):
    def __init__(self, session: Session, item: Item) -> None:
        super().__init__(session, item)
        self._list = QListWidget()
        self._list.setAccessibleName("Past fixes")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for lesson in item.lessons:
            entry = QListWidgetItem(one_line(lesson.record.title), self._list)
            entry.setCheckState(Qt.CheckState.Checked)
        page = RecordPage(session, None)
        heading = column(
            Label(one_line(item.title), "section", wrap=True),
            Label(f"{item.why} You decide on those that are ticked.", "muted", wrap=True),
            self._list,
            spacing=6,
            margins=(24, 14),
        )
        self.setLayout(column(heading, Divider(), page, spacing=0, grow=page))
        self._list.currentRowChanged.connect(lambda row: page.show_record(item.lessons[row].id))
        self._list.setCurrentRow(0)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        rows = min(MOST_ROWS + 0.5, self._list.count())
        self._list.setFixedHeight(int(rows * self._list.sizeHintForRow(0)) + 8)

    def additions(self, choice: ChoiceName) -> Additions:
        return Additions(members=None if choice == "defer" else self.lesson_ids())

    def lesson_ids(self) -> list[str]:
        return [
            lesson.id
            for row, lesson in enumerate(self.item.lessons)
            if self._list.item(row).checkState() == Qt.CheckState.Checked
        ]
