"""The search field. A pasted stack trace becomes a chip beside it, which typed words narrow."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QWidget

from afterwit_desktop.theme.icons import icon
from afterwit_desktop.widgets.controls import IconButton, TextField
from afterwit_desktop.widgets.labels import ElidedLabel, IconLabel, Label, plain_tooltip
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.rows import ARROW_STEPS
from afterwit_desktop.widgets.wording import one_line, plural

LONGEST_TYPED = 300
_PLACEHOLDER = "Describe the problem, or paste an error or a whole stack trace"


def _is_bulky(text: str) -> bool:
    return len(text) > LONGEST_TYPED or "\n" in text.strip()


class QueryBox(QWidget):
    edited = Signal()
    stepped = Signal(int)
    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._pasted = ""
        self.field = _Field(self)
        self._size, self._preview = Label("", "section", tone="accent"), ElidedLabel("", "mono")
        self._chip = QFrame()
        self._chip.setObjectName("banner")
        self._chip.setProperty("tone", "accent")
        self._chip.setFixedHeight(30)
        self._chip.setMaximumWidth(520)
        remove = IconButton("close", "Remove the pasted text", self.remove_pasted)
        self._chip.setLayout(row(self._size, self._preview, remove, margins=(10, 0, 2, 0)))
        self.setLayout(
            row(IconLabel(icon("search"), 18), self._chip, self.field, spacing=10, grow=self.field)
        )
        self.setFocusProxy(self.field)
        self._hold("")
        self.field.textChanged.connect(self._typed)
        self.field.returnPressed.connect(self.entered)

    def text(self) -> str:
        return "\n".join(filter(None, (self._pasted, self.field.text())))

    def set_text(self, text: str) -> None:
        if text == self.text():
            return
        self._hold(text if _is_bulky(text) else "")
        self.field.blockSignals(True)
        self.field.setText("" if self._pasted else text.strip("\r\n"))
        self.field.blockSignals(False)
        self.edited.emit()

    def show_error_line(self, line: str) -> None:
        """Name the pasted log by the line that search took for its error."""
        if line:
            self._preview.setText(one_line(line))

    def remove_pasted(self) -> None:
        if self._pasted:
            self.set_text(self.field.text())
        self.field.setFocus()

    def _typed(self, text: str) -> None:
        if _is_bulky(text):  # it came by the context menu or a middle click
            self._pasted = ""
            self.field.clear()
            self.set_text(text)
        else:
            self.edited.emit()

    def _hold(self, text: str) -> None:
        self._pasted = text.strip()
        self._size.setText(plural(self._pasted.count("\n") + 1, "line"))
        self._preview.setText(one_line(self._pasted))
        self._chip.setToolTip(plain_tooltip(self._pasted))
        self._chip.setVisible(bool(self._pasted))
        self.field.setPlaceholderText("Add words to narrow it" if self._pasted else _PLACEHOLDER)


class _Field(TextField):
    def __init__(self, box: QueryBox) -> None:
        super().__init__("Search text")
        self._box = box
        self.setObjectName("bare")
        self.setMaxLength(2**30)
        self.setMinimumWidth(180)
        self.setAcceptDrops(False)  # the window takes drops, and tells files from text

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_paste = event.matches(QKeySequence.StandardKey.Paste)
        # Taken before the field sees it, since laying out a megabyte would stall the window.
        if is_paste and _is_bulky(pasted := QGuiApplication.clipboard().text()):
            self._box.set_text(pasted)
        elif event.key() in ARROW_STEPS:
            self._box.stepped.emit(ARROW_STEPS[event.key()])
        elif event.key() == Qt.Key.Key_Escape:
            self._box.set_text("")
        elif event.key() == Qt.Key.Key_Backspace and not self.text():
            self._box.remove_pasted()
        else:
            super().keyPressEvent(event)
