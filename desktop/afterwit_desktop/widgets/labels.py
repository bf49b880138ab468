"""Labels that show text as text, whatever markup it holds."""

import html
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from afterwit_desktop.theme.colors import Tone

type Role = Literal[
    "display", "title", "heading", "lead", "strong", "body", "section", "muted", "caption", "mono"
]

_TONES: dict[str, Tone] = {
    "approved": "success",
    "verified": "success",
    "proposed": "accent",
    "stale": "warning",
    "inconclusive": "warning",
    "contradicted": "danger",
    "holds": "success",
    "regressed": "danger",
}


def tone_of(word: str) -> Tone:
    """The tone of a lesson's state, an evidence tier or a verdict."""
    return _TONES.get(word, "neutral")


def plain_tooltip(text: str) -> str:
    """Tooltips guess at rich text, so users' text goes through here."""
    return f'<p style="white-space: pre-wrap">{html.escape(text[:1000])}</p>' if text else ""


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the stylesheet selects by, such as "tone" or "invalid"."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    def __init__(
        self,
        text: str = "",
        role: Role = "body",
        *,
        tone: Tone = "neutral",
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setProperty("tone", tone)
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(1)  # a long path must not widen the page
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def set_tone(self, tone: Tone) -> None:
        restyle(self, "tone", tone)


class ElidedLabel(Label):
    """One line that ends in an ellipsis when there is no room."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self._line()) + 2, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        line = self.fontMetrics().elidedText(
            self._line(), Qt.TextElideMode.ElideRight, area.width()
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), line)

    def _line(self) -> str:
        return " ".join(self.text()[:400].split())


class Badge(Label):
    def __init__(self, text: str = "", tone: Tone = "neutral") -> None:
        super().__init__(text, tone=tone)
        self.setObjectName("badge")
        self.setIndent(0)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)


class IconLabel(QWidget):
    def __init__(self, icon: QIcon, size: int = 16) -> None:
        super().__init__()
        self._icon = icon
        self.setFixedSize(size, size)

    def set_icon(self, icon: QIcon) -> None:
        self._icon = icon
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
