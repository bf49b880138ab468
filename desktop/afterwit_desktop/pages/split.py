"""A list beside its detail."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from afterwit_desktop.session import Session
from afterwit_desktop.widgets.layout import ScrollPage
from afterwit_desktop.widgets.rows import RowList
from afterwit_desktop.widgets.splitter import Splitter

_LEAST_LIST_WIDTH = 260


def list_and_detail(
    session: Session, rows: RowList, detail: QWidget, name: str = "review", share: float = 0.3
) -> Splitter:
    """Space and Shift+Space page through the detail while the list keeps the focus."""

    def turn_page(by: int) -> None:
        for page in detail.findChildren(ScrollPage):
            if page.isVisible():
                bar = page.verticalScrollBar()
                bar.setValue(bar.value() + by * bar.pageStep() * 4 // 5)

    for key, by in (("Space", 1), ("Shift+Space", -1)):
        shortcut = QShortcut(QKeySequence(key), rows)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(partial(turn_page, by))
    rows.setMinimumWidth(_LEAST_LIST_WIDTH)
    return Splitter(session.settings, f"{name}/list", rows, detail, share=share)


def align_left(detail: QWidget) -> None:
    """On a wide display, the text stays beside its list and under its buttons."""
    for page in detail.findChildren(ScrollPage):
        page.setAlignment(Qt.AlignmentFlag.AlignLeft)
