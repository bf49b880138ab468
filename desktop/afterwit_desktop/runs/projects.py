"""Where this machine's clones are, as the user has pointed them out."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from PySide6.QtWidgets import QFileDialog, QWidget

from afterwit.api.runs import Check
from afterwit_desktop.session import Session

LATEST = "runs/project"


def needs_project(check: Check) -> bool:
    return bool(check.pin or check.project_files)


def known_folder(session: Session, check: Check) -> Path | None:
    folder = check.pin and session.settings.value(_setting(check.pin.project), "")
    return Path(str(folder)) if folder else None


def remember_folder(session: Session, project: str, folder: Path) -> None:
    session.settings.setValue(LATEST, str(folder))
    if project:
        session.settings.setValue(_setting(project), str(folder))


def choose_folder(
    session: Session, parent: QWidget | None, title: str, then: Callable[[Path], object]
) -> None:
    chooser = QFileDialog(parent, title, str(session.settings.value(LATEST, "")))
    chooser.setFileMode(QFileDialog.FileMode.Directory)
    chooser.fileSelected.connect(lambda folder: then(Path(folder)))
    chooser.open()


def _setting(project: str) -> str:
    return f"runs/clones/{quote(project, safe='')}"
