"""The base of screens and panes."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from afterwit_desktop.session import Session

BUSY_RETRY_MS = 50


class View(QWidget):
    """Calls `refresh` when first shown, and after the store changes, but never while hidden."""

    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._loading = False
        self._outdated = True
        self._refresh_timer = QTimer(self, singleShot=True)
        self._refresh_timer.timeout.connect(self._refresh_if_due)
        session.changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Read what the view shows, with `session.read(self, ...)`."""

    def navigate(self, argument: str) -> None:
        """Show what `session.go(name, argument)` asked for."""

    def invalidate(self) -> None:
        """Refresh soon, or when next shown."""
        self._outdated = True
        self._refresh_timer.start(0)

    def set_loading(self, loading: bool) -> None:
        """Tell screenshots and tests to wait for work that is not a read or a command."""
        self._loading = loading
        if not loading:
            self.loaded.emit()

    def is_loading(self) -> bool:
        return self.isVisible() and (self._loading or self._outdated)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_timer.start(0)

    def _refresh_if_due(self) -> None:
        if not (self._outdated and self.isVisible()):
            return
        # The latest read wins, so during an import a slow one would otherwise never be shown.
        if self.session.jobs.is_reading(self):
            self._refresh_timer.start(BUSY_RETRY_MS)
        else:
            self._outdated = False
            self.refresh()
