"""Dialogs. They open with `open()`, never block, and delete themselves when closed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QVBoxLayout, QWidget

from afterwit_desktop.theme.look import theme
from afterwit_desktop.widgets.controls import Button, ButtonKind, TextField
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, column, row
from afterwit_desktop.widgets.surfaces import Banner


def field(label: str, editor: QWidget, hint: str = "") -> QVBoxLayout:
    """An editor under its label, with a hint below."""
    if not editor.accessibleName():
        editor.setAccessibleName(label)
    editor.setAccessibleDescription(hint)
    notes = [Label(hint, "caption", wrap=True)] if hint else []
    return column(Label(label, "section"), editor, *notes, spacing=5)


class Dialog(QDialog):
    """A title, a `body` column, a `banner` for errors, and a `footer` of buttons."""

    keeps_drafts = False

    def __init__(
        self, parent: QWidget | None, title: str, text: str = "", *, width: int = 480
    ) -> None:
        super().__init__(parent)
        if parent is None:
            theme.dress(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.body = column(spacing=14)
        self.banner = Banner()
        self.cancel_button = Button("Cancel", self.reject)
        self.footer = row(STRETCH, self.cancel_button)
        notes = [Label(text, "muted", wrap=True, selectable=True)] if text else []
        words = column(Label(title, "heading", wrap=True), *notes, spacing=6)
        self.heading = row(words, grow=words)
        parts = (self.heading, self.body, self.banner, self.footer)
        self.setLayout(column(*parts, spacing=16, margins=(24, 20), grow=self.body))

    def add_button(
        self, text: str, on_click: Callable[[], object], kind: ButtonKind = "primary"
    ) -> Button:
        """Add a button at the right. Enter, or Ctrl+Enter in a text area, presses a primary one."""
        button = Button(text, on_click, kind=kind)
        self.footer.addWidget(button)
        if kind == "primary":
            button.setDefault(True)
            QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(button.click)
        return button

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A stray Esc must not throw away paragraphs that no draft keeps."""
        areas = (area for area in self.findChildren(QPlainTextEdit) if not area.isReadOnly())
        is_at_risk = not self.keeps_drafts and any(area.document().isModified() for area in areas)
        if is_at_risk and event.matches(QKeySequence.StandardKey.Cancel):
            text, close = "What you typed is not saved.", partial(self.done, 0)
            confirm(self, "Discard the changes?", text, "Discard", close, danger=True)
        else:
            super().keyPressEvent(event)

    def setVisible(self, visible: bool) -> None:
        if visible:
            self._tab_to_footer_last()
            self._fit_wrapped_text()
        super().setVisible(visible)

    def event(self, event: QEvent) -> bool:
        """Qt's minimum height ignores wrapped text, so a part that grows would cover the footer."""
        if event.type() == QEvent.Type.LayoutRequest and (layout := self.layout()):
            needed = layout.totalMinimumHeightForWidth(self.width())
            if self.isVisible() and needed > self.height():
                self.resize(self.width(), needed)
        return super().event(event)

    def _fit_wrapped_text(self) -> None:
        """Qt takes the height that the text would need at a width narrower than the dialog's."""
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized) and self.hasHeightForWidth():
            self.ensurePolished()
            width = max(self.minimumWidth(), self.sizeHint().width())
            self.resize(width, self.heightForWidth(width))

    def _tab_to_footer_last(self) -> None:
        """The footer is made before the body is filled, so Qt would start the focus there."""
        last = self.previousInFocusChain()
        while last and last is not self and not last.focusPolicy() & Qt.FocusPolicy.TabFocus:
            last = last.previousInFocusChain()
        for position in range(self.footer.count()):
            item = self.footer.itemAt(position)
            if last and item and isinstance(button := item.widget(), Button) and button is not last:
                QWidget.setTabOrder(last, button)
                last = button


def confirm(
    parent: QWidget | None,
    title: str,
    text: str,
    action: str,
    on_yes: Callable[[], object],
    *,
    danger: bool = False,
) -> Dialog:
    dialog = Dialog(parent, title, text, width=440)
    dialog.add_button(action, dialog.accept, "danger" if danger else "primary")
    dialog.accepted.connect(on_yes)
    dialog.open()
    return dialog


def ask_text(
    parent: QWidget | None,
    title: str,
    label: str,
    action: str,
    on_text: Callable[[str], object],
    *,
    initial: str = "",
) -> Dialog:
    """Ask for one line that is not blank."""
    dialog = Dialog(parent, title, width=440)
    editor = TextField(label)
    dialog.body.addLayout(field(label, editor))
    button = dialog.add_button(action, dialog.accept)
    button.setEnabled(False)
    editor.textChanged.connect(lambda text: button.setEnabled(bool(text.strip())))
    editor.setText(initial)
    editor.selectAll()
    editor.setFocus()
    dialog.accepted.connect(lambda: on_text(editor.text().strip()))
    dialog.open()
    return dialog
