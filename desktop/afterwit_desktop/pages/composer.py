"""The box in which one writes a comment. It completes names, and keeps what is not sent."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QCompleter, QWidget
from shiboken6 import isValid

from afterwit import AfterwitError
from afterwit.api.review import Receipt
from afterwit.window import Draft
from afterwit_desktop.pages.keeping import KEEP_EVERY_MS, shelf_of
from afterwit_desktop.pages.saving import announce
from afterwit_desktop.session import Session
from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.controls import Button, TextArea
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import column, row
from afterwit_desktop.widgets.surfaces import Banner

_FORM = "comment"
_STARTED_NAME = re.compile(r"(?<![\w@])@(\w*)$")
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_LINES = range(3, 13)


class MentionArea(TextArea):
    submitted = Signal()  # Ctrl+Enter

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(name, placeholder)
        self._names = QStringListModel(self)
        self.completer = QCompleter(self._names, self)
        self.completer.setWidget(self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.activated.connect(self._complete)
        self.document().documentLayout().documentSizeChanged.connect(self._grow)

    def set_names(self, names: Sequence[str]) -> None:
        self._names.setStringList(list(names))
        if popup := self.completer.popup():
            theme.dress(popup)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        assert popup is not None
        if popup.isVisible() and event.key() in (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            event.ignore()  # the completer takes it
            return
        if event.key() in _ENTER and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.submitted.emit()
            return
        super().keyPressEvent(event)
        started = _STARTED_NAME.search(self._before_cursor().selectedText())
        self.completer.setCompletionPrefix(started[1] if started else "")
        if started and self.completer.completionCount():
            place = self.cursorRect()
            place.setWidth(200)
            self.completer.complete(place)
            popup.setCurrentIndex(self.completer.completionModel().index(0, 0))
        else:
            popup.hide()

    def _before_cursor(self) -> QTextCursor:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _complete(self, name: str) -> None:
        cursor = self.textCursor()
        for _ in self.completer.completionPrefix():
            cursor.deletePreviousChar()
        cursor.insertText(f"{name} ")

    def _grow(self) -> None:
        lines = min(max(int(self.document().size().height()) + 1, _LINES[0]), _LINES[-1])
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 16)


class Composer(QWidget):
    """It outlives the page's other parts, so a sync never takes away what is being typed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._record_id, self._is_sending = session, "", False
        self.editor = MentionArea("Your comment", "Leave a comment")
        self._hint = ElidedLabel("", "caption")
        self._send = Button("Comment", self._submit)
        self._send.setToolTip(
            QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText)
        )
        self._send.setEnabled(False)
        self._error = Banner()
        footer = row(self._hint, self._send, grow=self._hint)
        self.setLayout(column(self.editor, self._error, footer, spacing=6))
        self.setFocusProxy(self.editor)
        self._timer = QTimer(self, singleShot=True, interval=KEEP_EVERY_MS)
        self._timer.timeout.connect(self._keep)
        self.editor.textChanged.connect(self._take_typing)
        self.editor.submitted.connect(self._submit)
        session.closing.connect(self._keep_if_due)

    def show_for(self, record_id: str, teammates: Sequence[str], *, is_shared: bool) -> None:
        self.editor.set_names(teammates)
        if is_shared:
            self._hint.setText("Your team will see it. Type @ to tell someone. Markdown works.")
        else:
            later = ", until you share this record" if teammates else ""
            self._hint.setText(f"Only you see it{later}. Markdown works.")
        if record_id == self._record_id:
            return
        self._keep_if_due()
        self._record_id = record_id
        self._put("")
        shelf_of(self._session).read(
            self,
            lambda memory: memory.capturing.drafts.latest(_FORM, record_id),
            lambda found: self._resume(*found) if found else None,
        )

    def hideEvent(self, event: QHideEvent) -> None:
        self._keep_if_due()

    def _resume(self, about: str, draft: Draft) -> None:
        if about == self._record_id and not self.editor.text():
            self._put(draft.texts.get(_FORM, ""))

    def _put(self, text: str) -> None:
        self.editor.setText(text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._error.say("")
        self._timer.stop()

    def _take_typing(self) -> None:
        self._send.setEnabled(bool(self.editor.text().strip()))
        if not self._timer.isActive():
            self._timer.start()

    def _keep_if_due(self) -> None:
        if self._timer.isActive():
            self._keep()

    def _keep(self) -> None:
        self._timer.stop()
        text = self.editor.text()
        draft = Draft(texts={_FORM: text} if text.strip() else {})
        shelf_of(self._session).write(_FORM, self._record_id, draft)

    def _submit(self) -> None:
        session, record_id, text = self._session, self._record_id, self.editor.text()
        if self._is_sending or not text.strip():
            return

        def sent(receipt: Receipt) -> None:
            announce(session, receipt)
            if isValid(self) and record_id == self._record_id:
                self._put(self.editor.text().removeprefix(text).lstrip())
                self._keep()
            else:
                shelf_of(session).write(_FORM, record_id, Draft())

        def explain(error: AfterwitError) -> None:
            if isValid(self):
                self._error.show_error(error)
            else:
                session.toast(str(error), "danger")

        self._is_sending = True
        job = session.run(
            "Commenting", lambda memory, _: memory.review.comment(record_id, text), sent, explain
        )
        job.finished.connect(self._allow_sending)

    def _allow_sending(self) -> None:
        self._is_sending = False
