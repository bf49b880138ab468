"""Buttons and fields, each with a name for screen readers."""

import math
from collections.abc import Callable, Mapping
from typing import Literal

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
)

from afterwit_desktop.theme import icons
from afterwit_desktop.widgets.labels import Label, plain_tooltip
from afterwit_desktop.widgets.layout import STRETCH, row

type ButtonKind = Literal["default", "primary", "ghost", "danger", "link"]

_MOST_LINES = 10
_ICON_COLORS = {"primary": "on_accent", "danger": "danger", "link": "accent"}


def literal(text: str) -> str:
    """Text for a button, tab or menu, where a lone & would become a shortcut."""
    return text.replace("&", "&&")


class Button(QPushButton):
    def __init__(
        self,
        text: str,
        on_click: Callable[[], object] | None = None,
        *,
        icon: str = "",
        kind: ButtonKind = "default",
        key: str = "",
    ) -> None:
        """`key` is drawn as a key cap. The shortcut itself is the caller's to bind."""
        super().__init__(literal(text))
        self.setProperty("kind", kind)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        if icon:
            self.setIcon(icons.icon(icon, _ICON_COLORS.get(kind, "muted")))
            self.setIconSize(QSize(18, 16))
        if key:
            cap = Label(key)
            cap.setObjectName("keyCap")
            cap.setAlignment(Qt.AlignmentFlag.AlignCenter)
            cap.setFixedSize(17, 17)
            self.setProperty("keyed", True)
            self.setAccessibleDescription(f"Key: {key}")
            self.setLayout(row(STRETCH, cap, margins=(7, 0)))
        if kind == "link":
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        if on_click:
            self.clicked.connect(lambda: on_click())


class IconButton(QToolButton):
    def __init__(self, icon: str, name: str, on_click: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.setIcon(icons.icon(icon))
        self.setIconSize(QSize(16, 16))
        self.setToolTip(plain_tooltip(name))
        self.setAccessibleName(name)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        if on_click:
            self.clicked.connect(lambda: on_click())


class TextField(QLineEdit):
    def __init__(self, name: str, placeholder: str = "", *, icon: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        if icon:
            self.addAction(icons.icon(icon, "faint"), QLineEdit.ActionPosition.LeadingPosition)


class TextArea(QPlainTextEdit):
    def __init__(self, name: str, placeholder: str = "", *, lines: int = 3) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.setTabChangesFocus(True)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 16)

    def text(self) -> str:
        return self.toPlainText()

    def setText(self, text: str) -> None:
        self.setPlainText(text)


class GrowingArea(TextArea):
    """As tall as its text, so that no line is out of sight."""

    def __init__(self, name: str, placeholder: str, lines: int) -> None:
        super().__init__(name, placeholder, lines=lines)
        self._least_lines = lines
        self.textChanged.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._fit)  # the text is wrapped anew after this event

    def _fit(self) -> None:
        document = self.document()
        blocks = map(document.findBlockByNumber, range(min(document.blockCount(), _MOST_LINES)))
        height = sum(self.blockBoundingRect(block).height() for block in blocks)
        line = self.fontMetrics().lineSpacing()
        height = min(max(height, self._least_lines * line), _MOST_LINES * line)
        frame = self.height() - self.contentsRect().height() + 2 * document.documentMargin()
        self.setFixedHeight(math.ceil(height + frame))


class Choice(QComboBox):
    """A drop-down of value → label."""

    chosen = Signal(str)

    def __init__(self, name: str, options: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setMaxVisibleItems(16)
        self.set_options(options or {})
        self.currentIndexChanged.connect(self._announce)

    def set_options(self, options: Mapping[str, str]) -> None:
        """Replace the options quietly, and keep the value if it is still among them."""
        value = self.value()
        self.blockSignals(True)
        self.clear()
        for key, label in options.items():
            self.addItem(label, key)
        self.set_value(value)
        self.blockSignals(False)

    def value(self) -> str:
        return str(self.currentData() or "")

    def set_value(self, value: str) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def _announce(self) -> None:
        self.chosen.emit(self.value())


class Segmented(QFrame):
    """A few options of value → label side by side, of which one is on."""

    chosen = Signal(str)

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        super().__init__()
        self.setObjectName("segmented")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.buttons = {value: Button(label) for value, label in options.items()}
        group = QButtonGroup(self)
        for button in self.buttons.values():
            button.setCheckable(True)
            group.addButton(button)
        self.setLayout(row(*self.buttons.values(), spacing=0, margins=2))
        self.set_value(next(iter(options)))
        group.idToggled.connect(self._announce)

    def value(self) -> str:
        return next(value for value, button in self.buttons.items() if button.isChecked())

    def set_value(self, value: str) -> None:
        if value in self.buttons:
            self.buttons[value].setChecked(True)

    def _announce(self, _: int, checked: bool) -> None:
        if checked:
            self.chosen.emit(self.value())
