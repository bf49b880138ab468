"""Drives the real window as a person would: by the words on it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QLabel,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from afterwit_desktop.shell.screenshot import wait_until_settled
from afterwit_desktop.widgets.rows import RowList


class Desk:
    def __init__(self, window):
        self.window = window
        self.session = window.session
        self.memory = window.session.memory

    def settle(self):
        """Wait until reads and commands have ended, and everything on show has loaded."""
        assert wait_until_settled(self.window), "the window kept loading"

    def notice_changes(self):
        """Show what was written to the store behind the window's back."""
        self.session.look_for_changes()
        self.settle()

    def go(self, view, argument=""):
        self.session.go(view, argument)
        self.settle()
        return self.window.current_screen

    @property
    def dialog(self):
        """The dialog in front, if there is one."""
        shown = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        return shown[-1] if shown else None

    @property
    def toast(self):
        return self.window.toast.label.text() if self.window.toast.isVisible() else ""

    def visible(self, kind=QWidget):
        """The widgets of a class on show, in the front dialog or else in the window."""
        return [
            each for each in (self.dialog or self.window).findChildren(kind) if each.isVisible()
        ]

    def find(self, name, kind=QWidget):
        """The first widget on show with this screen-reader name, or button with this text."""
        named = [each for each in self.visible(kind) if name in _names(each)]
        assert named, f"nothing is called {name!r} among:\n{self.text()}"
        return named[0]

    def click(self, name, *, settle=True):
        button = self.find(name, QAbstractButton)
        assert button.isEnabled(), f"{name!r} is disabled"
        button.click()
        if settle:
            self.settle()

    def click_row(self, name, position, modifier=Qt.KeyboardModifier.NoModifier):
        rows = self.find(name, RowList)
        index = rows.model().index(position)
        rows.scrollTo(index)
        place = rows.visualRect(index).center()
        QTest.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, modifier, place)
        self.settle()

    def fill(self, name, text):
        """Replace a field's text."""
        editor = next(e for e in self.visible() if name in _names(e) and hasattr(e, "selectAll"))
        editor.setFocus()
        editor.selectAll()
        (editor.insert if hasattr(editor, "insert") else editor.insertPlainText)(text)
        self.settle()

    def press(self, keys):
        """Send keys such as "Ctrl+K" to whatever has the focus."""
        front = QApplication.activePopupWidget() or self.dialog or self.window
        if front is not QApplication.activePopupWidget():
            front.activateWindow()
            QTest.qWaitForWindowActive(front)
        QTest.keySequence(front.focusWidget() or front, QKeySequence(keys))
        self.settle()

    def text(self):
        """All that can be read in the front dialog, or else in the window."""
        return "\n".join(filter(None, map(_text, self.visible())))

    def screenshot(self, path):
        self.settle()
        assert (self.dialog or self.window).grab().save(str(path))


def _names(widget):
    caption = widget.text().replace("&&", "&") if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName(), caption


def _text(widget):
    if isinstance(widget, RowList):
        model, role = widget.model(), Qt.ItemDataRole.AccessibleTextRole
        return "\n".join(model.index(at).data(role) for at in range(model.rowCount()))
    if isinstance(widget, QPlainTextEdit | QTextEdit):
        return widget.toPlainText()
    return widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
