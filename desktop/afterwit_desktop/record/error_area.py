"""The field for an error. It takes a log of any length, and pictures, pasted or dropped."""

from PySide6.QtCore import QMimeData, Signal

from afterwit.api.capture import LONGEST_ERROR
from afterwit.api.text import condensed
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextArea

_PICTURES = (".png", ".jpg", ".jpeg")


class ErrorArea(TextArea):
    pictured = Signal(object)  # a QImage, or a file's path
    replacing = Signal()  # all of the text is about to be pasted over

    def __init__(self, session: Session, name: str, placeholder: str, *, lines: int) -> None:
        super().__init__(name, placeholder, lines=lines)
        self._session = session
        self.setObjectName("code")

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasImage() or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        paths, text = [url.toLocalFile() for url in source.urls()], source.text()
        if files := [path for path in paths if path.lower().endswith(_PICTURES)]:
            for file in files:
                self.pictured.emit(file)
        elif source.hasImage() and (source.hasUrls() or not text.strip()):
            self.pictured.emit(source.imageData())
        else:
            cursor = self.textCursor()
            if 0 < cursor.selectionEnd() - cursor.selectionStart() == self._length():
                self.replacing.emit()
            self.take(text)

    def take(self, text: str) -> None:
        if len(text) <= LONGEST_ERROR:
            self.insertPlainText(text)
            self.ensureCursorVisible()
        else:
            self._session.read(self, lambda _: condensed(text, LONGEST_ERROR), self._take_cut)

    def _take_cut(self, text: str) -> None:
        self.take(text[:LONGEST_ERROR])
        self._session.toast("Of so long a log, its start, errors and end are kept", "neutral")

    def _length(self) -> int:
        return self.document().characterCount() - 1
