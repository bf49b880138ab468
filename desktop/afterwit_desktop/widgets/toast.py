"""A short message over the bottom of the window, with at most one action."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from afterwit_desktop.theme import icons
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import IconLabel, Label
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.surfaces import TONE_ICONS

MAX_TEXT_WIDTH = 520
MAX_CHARACTERS = 600


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = "success"
    action: tuple[str, Callable[[], object]] | None = None


class Toast(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self._notice = Notice("")
        self._icon = IconLabel(icons.icon("success"))
        self.label = Label(wrap=True)
        self.button = Button("", self._act, kind="link")
        dismiss = IconButton("close", "Dismiss", self.hide)
        parts = (self._icon, self.label, self.button, dismiss)
        self.setLayout(row(*parts, spacing=10, margins=(14, 6, 6, 6)))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._expire)
        parent.installEventFilter(self)
        self.hide()

    def present(self, notice: Notice) -> None:
        self._notice = notice
        text = notice.text[:MAX_CHARACTERS]
        self._icon.set_icon(icons.icon(TONE_ICONS[notice.tone], notice.tone))
        self.label.setText(text)
        width = min(MAX_TEXT_WIDTH, self.label.fontMetrics().horizontalAdvance(text) + 4)
        self.label.setFixedWidth(width)
        self.button.setText(notice.action[0] if notice.action else "")
        self.button.setVisible(notice.action is not None)
        self.show()
        self.raise_()
        self._place()
        lingers = notice.action or notice.tone in ("warning", "danger")
        self._timer.start(10_000 if lingers else 4_000)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        if (parent := self.parentWidget()) and (layout := self.layout()):
            layout.invalidate()
            width = layout.sizeHint().width() + 2
            self.resize(width, layout.totalHeightForWidth(width))
            self.move((parent.width() - width) // 2, parent.height() - self.height() - 6)

    def _act(self) -> None:
        self.hide()
        if self._notice.action:
            self._notice.action[1]()

    def _expire(self) -> None:
        if self.underMouse():
            self._timer.start(1_000)
        else:
            self.hide()
