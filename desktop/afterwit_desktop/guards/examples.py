"""A guard's bad or good examples, each with what the proof says of it."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from afterwit_desktop.widgets.controls import Button, GrowingArea, IconButton
from afterwit_desktop.widgets.labels import Badge, Label
from afterwit_desktop.widgets.layout import STRETCH, column, row

# Between the examples in a kept draft, which is masked and purged line by line.
_BETWEEN = "\n␞\n"
_VERDICTS = {"Bad": ("Caught", "Missed"), "Good": ("Passes", "Wrongly caught")}


class CodeArea(GrowingArea):
    """Gives untouched text back exactly, which Qt would strip of carriage returns and the like."""

    def __init__(self, name: str, placeholder: str, lines: int) -> None:
        super().__init__(name, placeholder, lines)
        self.setObjectName("code")
        self._given = self._as_shown = ""

    def setText(self, text: str) -> None:
        super().setText(text)
        self._given, self._as_shown = text, self.toPlainText()

    def text(self) -> str:
        shown = self.toPlainText()
        return self._given if shown == self._as_shown else shown


class _Example(QWidget):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.code, self.verdict = CodeArea("", placeholder, 2), Badge()
        self.remove, self.name = IconButton("close", "Remove"), Label("", "caption")
        heading = row(self.name, self.verdict, STRETCH, self.remove)
        self.setLayout(column(heading, self.code, spacing=2))
        self.verdict.hide()


class Examples(QWidget):
    """To a `DraftKeeper` it is one field."""

    textChanged = Signal()

    def __init__(self, kind: str, placeholder: str) -> None:
        """`kind` is Bad or Good."""
        super().__init__()
        self._kind, self._placeholder = kind, placeholder
        self._examples: list[_Example] = []
        self._list = column(spacing=6)
        self._more = Button(f"Add a {kind.lower()} example", self._add_blank, kind="link")
        self.setLayout(column(self._list, self._more, STRETCH, spacing=6))

    def examples(self) -> tuple[str, ...]:
        return tuple(each.code.text() for each in self._examples)

    def set_examples(self, texts: Sequence[str]) -> None:
        while self._examples:
            self._drop(self._examples[-1])
        for text in texts or [""]:
            self._add(text)
        self._renumber()

    def text(self) -> str:
        return _BETWEEN.join(self.examples())

    def setText(self, text: str) -> None:
        self.set_examples(text.split(_BETWEEN))

    def show_verdicts(self, failing: Collection[int] | None) -> None:
        """`failing` counts the examples that are not blank. None: nothing is known."""
        written = [each for each in self._examples if each.code.text().strip()]
        for each in self._examples:
            each.verdict.setVisible(failing is not None and each in written)
        for number, each in enumerate(written):
            fails = number in (failing or ())
            each.verdict.setText(_VERDICTS[self._kind][fails])
            each.verdict.set_tone("danger" if fails else "success")

    def _add(self, text: str) -> None:
        example = _Example(self._placeholder)
        example.code.setText(text)
        example.code.textChanged.connect(self.textChanged)
        example.remove.clicked.connect(partial(self._remove, example))
        self._examples.append(example)
        self._list.addWidget(example)
        for first, second in pairwise((self._more, example.code, example.remove, self._more)):
            QWidget.setTabOrder(first, second)

    def _add_blank(self) -> None:
        self._add("")
        self._renumber()
        self._examples[-1].code.setFocus()

    def _remove(self, example: _Example, *_: object) -> None:
        self._drop(example)
        self._renumber()

    def _drop(self, example: _Example) -> None:
        self._examples.remove(example)
        example.hide()
        example.deleteLater()

    def _renumber(self) -> None:
        for number, each in enumerate(self._examples, 1):
            name = f"{self._kind} example {number}"
            each.name.setText(name)
            each.code.setAccessibleName(name)
            each.remove.setAccessibleName(f"Remove {name.lower()}")
        self.textChanged.emit()
