"""Editors that can show their Markdown as a record's page will."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from afterwit.api.records import Lesson
from afterwit_desktop.pages.sections import load_renderers, rule_card, text_sections
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Segmented
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import ScrollPage
from afterwit_desktop.widgets.prose import Title


class Previewed(QStackedWidget):
    """The caller places `switch`."""

    def __init__(self, session: Session, editors: QWidget, typed: Callable[[], Lesson]) -> None:
        super().__init__()
        self._session, self._editors, self._typed = session, editors, typed
        self._page = ScrollPage(spacing=16, margins=(0, 0, 10, 0))
        self.addWidget(editors)
        self.addWidget(self._page)
        self.switch = Segmented("Write or preview", {"write": "Write", "preview": "Preview"})
        self.switch.setToolTip("Markdown is rendered. Ctrl+Shift+P switches.")
        self.switch.chosen.connect(self._turn)
        QShortcut(QKeySequence("Ctrl+Shift+P"), self).activated.connect(self._toggle)

    def _toggle(self) -> None:
        self.switch.set_value("preview" if self.switch.value() == "write" else "write")

    def _turn(self, side: str) -> None:
        if side == "write":
            self.setCurrentWidget(self._editors)
        else:
            lesson = self._typed()
            self._session.read(self, lambda _: load_renderers(lesson), lambda _: self._show(lesson))

    def _show(self, lesson: Lesson) -> None:
        parts: list[QWidget] = [Title(lesson.title)] if lesson.title else []
        parts += [*rule_card(self._session, lesson, ()), *text_sections(self._session, lesson, ())]
        self._page.replace(*parts or [Label("Nothing to preview yet.", "muted")])
        if self.switch.value() == "preview":
            self.setCurrentWidget(self._page)
