"""The base of screens and panes."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from afterwit.api.changes import Aspect, ChangeSet
from afterwit_desktop.session import Local, Session

BUSY_RETRY_MS = 50


class View(QWidget):
    """Calls `refresh` when first shown, and after what it shows changed, but never while hidden."""

    shows: tuple[Aspect, ...] = ()
    shows_local: tuple[Local, ...] = ()
    is_costly = False  # follows a command's changes when it ends, and so does not slow it down
    wait_when_shown_ms = 0
    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._loading = self._awaits_commands = False
        self._outdated = True
        self._refresh_timer = QTimer(self, singleShot=True)
        self._refresh_timer.timeout.connect(self._refresh_if_due)
        session.changed.connect(self._take_changes)
        session.changed_locally.connect(self._take_local_change)

    def is_affected_by(self, changes: ChangeSet) -> bool:
        return changes.touches(*self.shows)

    def refresh(self) -> None:
        """Read what the view shows, with `session.read(self, ...)`."""

    def navigate(self, argument: str) -> None:
        """Show what `session.go(name, argument)` asked for."""

    def invalidate(self) -> None:
        """Refresh soon, or when next shown."""
        self._outdated, self._awaits_commands = True, False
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
        self._awaits_commands = False
        self._refresh_timer.start(self.wait_when_shown_ms)

    def _take_changes(self, changes: ChangeSet) -> None:
        # A restore replaces files outside the log too, and a purge erases what they quote.
        if changes.is_reset or changes.gone or self.is_affected_by(changes):
            self.invalidate()
            self._awaits_commands = self.is_costly

    def _take_local_change(self, what: Local) -> None:
        if what in self.shows_local:
            self.invalidate()

    def _refresh_if_due(self) -> None:
        if not (self._outdated and self.isVisible()):
            return
        jobs = self.session.jobs
        # The latest read wins, so during an import a slow one would otherwise never be shown.
        if jobs.is_reading(self) or (self._awaits_commands and jobs.foreground()):
            self._refresh_timer.start(BUSY_RETRY_MS)
        else:
            self._outdated = False
            self.refresh()
