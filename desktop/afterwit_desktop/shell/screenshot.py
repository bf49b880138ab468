"""Waiting until the window has loaded, to take its picture."""

import time

from PySide6.QtCore import QEventLoop, QTimer

from afterwit_desktop.shell.window import MainWindow

POLL_MS = 15
# One answer often starts the next read, so the window has to stay quiet for a few turns.
QUIET_POLLS = 3


def wait_until_settled(window: MainWindow, seconds: float = 90) -> bool:
    """Handle events until everything on show has loaded. False if the time ran out."""
    deadline = time.monotonic() + seconds
    loop = QEventLoop()
    timer = QTimer(interval=POLL_MS)
    timer.timeout.connect(loop.quit)
    timer.start()
    quiet = 0
    while quiet < QUIET_POLLS and time.monotonic() < deadline:
        loop.exec()
        quiet = quiet + 1 if window.is_settled() else 0
    timer.stop()
    return quiet == QUIET_POLLS
