"""Files dropped on the window are imported, and dropped text is searched for."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from afterwit_desktop.links import record_in
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.surfaces import EmptyState


class DropTarget(QFrame):
    """Covers `area` while something is dragged over the window."""

    def __init__(self, session: Session, area: QWidget) -> None:
        super().__init__(area)
        self._session = session
        self._area = area
        self.setObjectName("dropTarget")
        self._message = EmptyState("import", "")
        self.setLayout(column(self._message))
        self.hide()
        session.window.setAcceptDrops(True)

    def enter(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        if _paths(data):
            self._message.say("Drop to import", "Files and folders, in any format.", "import")
        elif data.hasText() and event.source() is None:
            self._message.say("Drop to search", "An error message or a stack trace.", "search")
        else:
            return
        event.acceptProposedAction()
        self.setGeometry(self._area.rect())
        self.show()
        self.raise_()

    def drop(self, event: QDropEvent) -> None:
        self.hide()
        data = event.mimeData()
        event.acceptProposedAction()
        if paths := _paths(data):
            self._session.invoke("import", paths)
        elif record := record_in(data.text()):
            self._session.open_record(record)
        else:
            self._session.go("search", data.text())


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
