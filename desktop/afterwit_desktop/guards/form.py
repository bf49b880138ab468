"""The fields of a guard."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from afterwit.window import LANGUAGES
from afterwit_desktop.guards.examples import CodeArea, Examples
from afterwit_desktop.guards.texts import GuardTexts
from afterwit_desktop.widgets.controls import Button, Choice, TextField
from afterwit_desktop.widgets.dialogs import field
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import boxed, column, row

# For each kind: its name, a sample and a hint.
KINDS = {
    "pattern": (
        "Pattern",
        "requests.get($URL)",
        "Code, as ast-grep reads it: $NAME stands for one node, and $$$ for any number.",
    ),
    "regex": (
        "Regex",
        r"(?i)\bnot\s+in\s*\(\s*select\b",
        "A Python regular expression. With a language, it does not see comments.",
    ),
    "rule": ("Rule", "kind: except_clause", "An ast-grep rule in YAML, with any utils."),
}


class GuardForm(QWidget):
    changed = Signal()

    def __init__(self, start: GuardTexts) -> None:
        super().__init__()
        self.kind = Choice("Kind", {kind: name for kind, (name, _, _) in KINDS.items()})
        self.language = Choice("Language")
        self.expression = CodeArea("Expression", "", 2)
        self.paths = TextField("Paths", "All files, or: src/**, !tests/")
        self.only_if = CodeArea("Only if the file has", "A regular expression", 1)
        self.unless = CodeArea("Unless the file has", "A regular expression", 1)
        self.bad = Examples("Bad", "Code with the mistake")
        self.good = Examples("Good", "The corrected code")
        self._hint = Label("", "caption", wrap=True)
        conditions = (field(one.accessibleName(), one) for one in (self.only_if, self.unless))
        self._conditions = boxed(column(*conditions, spacing=12))
        self._more = Button("Add a condition on the file", self._unfold, kind="link")
        paths = field("Paths", self.paths)
        hint = row(self._hint, self._more, grow=self._hint)
        examples = row(self.bad, self.good, spacing=12)
        examples.setStretch(0, 1)
        examples.setStretch(1, 1)
        self.setLayout(
            column(
                row(field("Kind", self.kind), field("Language", self.language), paths, grow=paths),
                column(field("Expression", self.expression), hint, spacing=5),
                self._conditions,
                examples,
                spacing=12,
            )
        )
        self._conditions.hide()
        self.setFocusProxy(self.expression)
        for editor in self.editors().values():
            signal = editor.chosen if isinstance(editor, Choice) else editor.textChanged
            signal.connect(self._follow)
        self.fill(start)

    def editors(self) -> dict[str, Any]:
        """The expression leads, since a kept draft is listed by its first field."""
        names = dict.fromkeys(("expression", "bad", "good", *GuardTexts._fields))
        return {name: getattr(self, name) for name in names}

    def texts(self) -> GuardTexts:
        plain = (each.text() for each in (self.expression, self.paths, self.only_if, self.unless))
        examples = (self.bad.examples(), self.good.examples())
        return GuardTexts._make((self.kind.value(), self.language.value(), *plain, *examples))

    def fill(self, texts: GuardTexts) -> None:
        names = ("", *LANGUAGES, texts.language)  # a stored guard may spell it as `py`
        self.language.set_options({name: name[:40] or "Any" for name in names})
        self.language.set_value(texts.language)
        self.kind.set_value(texts.kind)
        for name in ("expression", "paths", "only_if", "unless"):
            getattr(self, name).setText(getattr(texts, name))
        self.paths.setCursorPosition(0)
        self.bad.set_examples(texts.bad)
        self.good.set_examples(texts.good)

    def _follow(self) -> None:
        _, sample, hint = KINDS[self.kind.value()]
        self.expression.setPlaceholderText(sample)
        self._hint.setText(hint)
        if self.only_if.text() or self.unless.text():
            self._unfold()
        self.changed.emit()

    def _unfold(self) -> None:
        self._conditions.show()
        self._more.hide()
