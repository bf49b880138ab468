"""Making and restoring backups from the window, and the daily ones."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from afterwit import AfterwitError, Memory, Progress
from afterwit_desktop.exchange.choosing import choose_folder, choose_new_path
from afterwit_desktop.exchange.descriptions import content, moment
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import confirm

if TYPE_CHECKING:
    from afterwit.api.exchange import Backup
    from afterwit.window import Restored

DAILY_SETTING = "backups/daily"

_HOUR_MS = 3_600_000


def keeps_daily_backups(session: Session) -> bool:
    return bool(session.settings.value(DAILY_SETTING, True, bool))


def start_daily_backups(session: Session) -> None:
    def rotate() -> None:
        if keeps_daily_backups(session):
            session.run(
                "The daily backup",
                lambda memory, progress: memory.backups.rotate_daily(progress=progress),
                failed=report,
                background=True,
            )

    def report(error: AfterwitError) -> None:
        offer = ("Show backups", lambda: session.go("exchange"))
        session.toast(f"The daily backup failed. {error}", "danger", action=offer)

    timer = QTimer(session, interval=_HOUR_MS)
    timer.timeout.connect(rotate)
    session.closing.connect(timer.stop)
    timer.start()
    rotate()


def back_up(session: Session) -> None:
    def create(folder: Path) -> None:
        session.run(
            "Backing up",
            lambda memory, progress: memory.backups.create(folder, progress=progress),
            lambda made: session.toast(f"Backed up {content(made)} to {folder.name}"),
        )

    name = f"afterwit-backup-{datetime.now():%Y-%m-%d-%H%M}"
    choose_new_path(session.window, "Name a new folder for the backup", name, create)


def verify(session: Session, folder: Path) -> None:
    session.run(
        "Checking the backup",
        lambda memory, progress: memory.backups.verify(folder, progress=progress),
        lambda sound: session.toast(f"The backup of {moment(sound)} is sound"),
    )


def restore_from_folder(session: Session) -> None:
    choose_folder(session.window, "Choose a backup", lambda folder: offer_restore(session, folder))


def offer_restore(session: Session, folder: Path) -> None:
    def ask(backup: Backup) -> None:
        confirm(
            session.window,
            f"Restore the backup of {moment(backup)}?",
            f"It holds {content(backup)}, and replaces all that is in the store now. "
            "A safety backup is made first, so you can come back.",
            "Restore",
            lambda: _restore(session, folder),
            danger=True,
        )

    session.run(
        "Checking the backup",
        lambda memory, progress: memory.backups.verify(folder, progress=progress),
        ask,
    )


def _restore(session: Session, folder: Path) -> None:
    def work(memory: Memory, progress: Progress) -> Restored:
        restored = memory.backups.restore(folder, replace=True, progress=progress)
        # Opening it again picks up the backup's signing key, and rebuilds the word index.
        memory.close()
        memory.status(digests=False)
        return restored

    def announce(restored: Restored) -> None:
        session.selection.set([])
        session.toast(f"Restored the backup of {moment(restored.backup)}")

    for job in session.jobs.commands:
        job.cancel()
    session.run("Restoring", work, announce)
