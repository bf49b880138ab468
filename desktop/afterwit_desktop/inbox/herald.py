"""Tells of new notices from the tray, while the window is not in front."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QCheckBox, QSystemTrayIcon, QWidget

from afterwit_desktop.session import Session
from afterwit_desktop.theme.icons import app_icon
from afterwit_desktop.widgets.dialogs import field
from afterwit_desktop.widgets.layout import boxed
from afterwit_desktop.widgets.wording import one_line

if TYPE_CHECKING:
    from afterwit.api.review import Notice

SETTING = "inbox/tray-notices"
# So that a sync or an import makes one notice.
GATHER_MS = 2_000
# A lesson also comes due with time alone.
_HOUR_MS = 3_600_000


class Herald(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._known: set[str] | None = None  # what is there at the start is no news
        self._timer = QTimer(self, singleShot=True, interval=GATHER_MS)
        self._timer.timeout.connect(self._read)
        hourly = QTimer(self, interval=_HOUR_MS)
        hourly.timeout.connect(partial(session.tell_changed, "inbox"))
        hourly.start()
        session.changed.connect(self._read_soon)
        session.changed_locally.connect(lambda what: self._read_soon() if what == "inbox" else None)
        for timer in (self._timer, hourly):
            session.closing.connect(timer.stop)
        self._read()

    def _read_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _read(self) -> None:
        self._session.read(self, lambda memory: memory.review.inbox.notices(), self._tell)

    def _tell(self, notices: list[Notice]) -> None:
        window, unread = self._session.window, [one for one in notices if not one.is_read]
        new = [one for one in unread if self._known is not None and one.id not in self._known]
        self._known = {one.id for one in notices} | (self._known or set())
        is_wanted = (
            self._session.settings.value(SETTING, True, bool) and not window.isActiveWindow()
        )
        for tray in window.findChildren(QSystemTrayIcon):
            tray.setToolTip("Afterwit" + (f": {len(unread):,} unread" if unread else ""))
            if new and is_wanted:
                more = f"\n{len(new) - 1:,} more in your inbox" if new[1:] else ""
                # Some desktops read the message as markup, and none does the title.
                message = re.sub("[<>&]", " ", new[0].summary) + more
                tray.showMessage(one_line(new[0].title, 80), message, app_icon())


def settings_page(session: Session) -> QWidget:
    switch = QCheckBox("Tell me from the tray when something arrives")
    switch.setChecked(bool(session.settings.value(SETTING, True, bool)))
    switch.toggled.connect(partial(session.settings.setValue, SETTING))
    hint = "It names the record and the person, and only while Afterwit is not in front."
    return boxed(field("Notices", switch, hint))
