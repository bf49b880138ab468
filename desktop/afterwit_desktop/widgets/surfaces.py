"""The parts that pages are made of: header, card, banner and empty state."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QWidget

from afterwit_desktop.theme import icons
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.labels import ElidedLabel, IconLabel, Label, restyle
from afterwit_desktop.widgets.layout import PAGE_MARGIN, STRETCH, Item, Margins, boxed, column, row

HEADER_HEIGHT = 52
TONE_ICONS = {
    "neutral": "info",
    "accent": "info",
    "success": "success",
    "warning": "warning",
    "danger": "error",
}


class PageHeader(QFrame):
    """The bar at the top of a screen: title, a quiet note, and controls at the right."""

    def __init__(self, title: str, subtitle: str = "", *controls: QWidget) -> None:
        super().__init__()
        self.setObjectName("pageHeader")
        self.setFixedHeight(HEADER_HEIGHT)
        self.title = Label(title, "heading")
        self.subtitle = ElidedLabel(subtitle, "muted")
        self.controls = row(*controls)
        margins = (PAGE_MARGIN, 0, 12, 0)
        parts = (self.title, self.subtitle, self.controls)
        self.setLayout(row(*parts, spacing=12, margins=margins, grow=self.subtitle))


class Card(QFrame):
    """A bordered column, `body`."""

    def __init__(
        self, *items: Item, title: str = "", tone: Tone = "neutral", margins: Margins = (16, 14)
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setProperty("tone", tone)
        self.setAccessibleName(title)
        self.body = column(*items)
        heading = [Label(title, "strong")] if title else []
        self.setLayout(column(*heading, self.body, margins=margins, grow=self.body))


class Banner(QFrame):
    """A message in the page. It is hidden while it has no text."""

    def __init__(self, text: str = "", tone: Tone = "neutral", *controls: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.label = Label(wrap=True, selectable=True)
        self._icon = IconLabel(icons.icon("info"))
        parts = (self._icon, self.label, *controls)
        self.setLayout(row(*parts, spacing=10, margins=(12, 9), grow=self.label))
        self.say(text, tone)

    def say(self, text: str, tone: Tone = "neutral") -> None:
        self.label.setText(text)
        self._icon.set_icon(icons.icon(TONE_ICONS[tone], tone))
        restyle(self, "tone", tone)
        # Showing a widget that has no parent yet would open it as a window.
        if not text or self.parentWidget():
            self.setVisible(bool(text))

    def show_error(self, error: Exception) -> None:
        self.say(str(error), "danger")

    def text(self) -> str:
        return self.label.text()


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next."""

    def __init__(self, icon: str, title: str, text: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self._icon = IconLabel(icons.icon(icon, "faint"), 36)
        self.title = Label(title, "heading", wrap=True)
        self.text = Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._middle = middle = boxed(
            column(
                STRETCH,
                row(STRETCH, self._icon, STRETCH),
                6,
                self.title,
                self.text,
                8,
                row(STRETCH, *buttons, STRETCH),
                STRETCH,
                spacing=6,
            )
        )
        self.setLayout(row(middle, margins=(PAGE_MARGIN, PAGE_MARGIN, PAGE_MARGIN, 40)))

    def showEvent(self, event: QShowEvent) -> None:
        """Its buttons have their width only once they are in the window."""
        widths = (each.sizeHint().width() + 12 for each in self.findChildren(QAbstractButton))
        self._middle.setMaximumWidth(max(420, sum(widths)))

    def say(self, title: str, text: str = "", icon: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)
        if icon:
            self._icon.set_icon(icons.icon(icon, "faint"))
