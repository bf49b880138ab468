"""Edits a check's files, each with its version for the fix step."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from afterwit_desktop.theme.look import font
from afterwit_desktop.widgets.controls import Choice, IconButton, Segmented
from afterwit_desktop.widgets.dialogs import ask_text
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column, row


class ScriptEditor(QPlainTextEdit):
    """Gives untouched text back exactly, which Qt would strip of carriage returns and the like."""

    def __init__(self, name: str, text: str = "", placeholder: str = "") -> None:
        super().__init__()
        self.setObjectName("code")
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.setTabChangesFocus(True)
        self.setFont(font(12, mono=True))
        self.setMinimumHeight(48)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self._given, self._as_shown = text, self.toPlainText()

    def text(self) -> str:
        shown = self.toPlainText()
        return self._given if shown == self._as_shown else shown


class FilesEditor(QWidget):
    def __init__(self, files: dict[str, str], fix_files: dict[str, str]) -> None:
        super().__init__()
        self._versions = {"failing": dict(files), "fixed": dict(fix_files)}
        self._names = Choice("File")
        self._version = Segmented("Version", {"failing": "Failing", "fixed": "Fixed"})
        self._text = ScriptEditor("File content")
        self._remove = IconButton("trash", "Remove this file", self._remove_file)
        add = IconButton("plus", "Add a file", self._ask_name)
        hint = "Both steps get these files. Edit “Fixed” to change one for the fix step only."
        self.setLayout(
            column(
                row(self._names, add, self._remove, self._version, spacing=6, grow=self._names),
                self._text,
                Label(hint, "caption", wrap=True),
                margins=(0, 12, 0, 0),
                grow=self._text,
            )
        )
        self._list_names("")
        self._names.chosen.connect(self._load)
        self._version.chosen.connect(self._load)
        self._text.textChanged.connect(self._keep)

    def files(self) -> dict[str, str]:
        return dict(self._versions["failing"])

    def fix_files(self) -> dict[str, str]:
        failing = self._versions["failing"]
        return {n: text for n, text in self._versions["fixed"].items() if text != failing.get(n)}

    def _ask_name(self) -> None:
        ask_text(self, "Add a file", "Path, such as src/app.py", "Add", self._add_file)

    def _add_file(self, name: str) -> None:
        self._versions[self._version.value()].setdefault(name, "")
        self._list_names(name)
        self._text.setFocus()

    def _remove_file(self) -> None:
        for files in self._versions.values():
            files.pop(self._names.value(), None)
        self._list_names("")

    def _list_names(self, chosen: str) -> None:
        names = self._versions["failing"] | self._versions["fixed"]
        self._names.set_options({name: name for name in names})
        self._names.set_value(chosen)
        for widget in (self._names, self._version, self._text, self._remove):
            widget.setEnabled(bool(names))
        self._text.setPlaceholderText("" if names else "No files yet. Add one with the + button.")
        self._load()

    def _load(self) -> None:
        seen = self._versions["failing"] | self._versions[self._version.value()]
        self._text.blockSignals(True)
        self._text.set_text(seen.get(self._names.value(), ""))
        self._text.blockSignals(False)

    def _keep(self) -> None:
        self._versions[self._version.value()][self._names.value()] = self._text.text()
