"""The state of sync, in a few words, at the foot of the window."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from afterwit_desktop.session import Session
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.theme import icons
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.labels import plain_tooltip
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.wording import ago, plural

if TYPE_CHECKING:
    from afterwit.api.team import TeamStatus


def describe(status: TeamStatus) -> tuple[str, str, Tone]:
    """Words, an icon and a tone."""
    waiting = f"{plural(status.unsent, 'change')} pending" if status.unsent else ""
    if status.state == "refused":
        return "Sync refused", "error", "danger"
    if status.state == "offline":
        return " · ".join(filter(None, ("Offline", waiting))), "offline", "warning"
    if status.role == "pending":
        return "Waiting to be admitted", "clock", "accent"
    if status.state == "pending":
        return waiting or "Not synced yet", "sync", "accent"
    return "Synced" + " · read-only" * (status.role == "reader"), "success", "success"


class SyncStatus(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._syncer = syncer_of(session)
        self._button = Button("", lambda: session.go("team"), kind="ghost")
        self._button.setAccessibleName("Sync status")
        self._button.setFixedHeight(22)
        self.setLayout(row(self._button))
        self._syncer.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        status = self._syncer.status
        self._button.setVisible(status is not None)
        if status:
            words, icon, tone = describe(status)
            last = f"Last synced {ago(status.synced_at)}" if status.synced_at else ""
            self._button.setText(words)
            self._button.setIcon(icons.icon(icon, tone))
            self._button.setAccessibleDescription(words)
            self._button.setToolTip(plain_tooltip(status.message or last))
