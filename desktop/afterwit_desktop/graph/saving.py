"""Saves the graph as it is on the screen, with its labels and legend."""

from PySide6.QtCore import QIODevice, QSaveFile, Qt
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QWidget

from afterwit import Failed
from afterwit_desktop.session import Session


def save_picture(session: Session, shown: QWidget) -> None:
    if not shown.isVisible():
        return
    image = shown.grab().toImage()
    dialog = QFileDialog(session.window, "Save a picture", "graph.png", "PNG pictures (*.png)")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("png")
    dialog.fileSelected.connect(
        lambda path: session.run(
            "Saving the picture",
            lambda *_: _write(image, path),
            lambda _: session.toast(f"Saved {path}"),
        )
    )
    dialog.open()


def _write(image: QImage, path: str) -> None:
    file = QSaveFile(path)
    if not (
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        and QImageWriter(file, b"png").write(image)
        and file.commit()
    ):
        raise Failed(f"Cannot write {path}: {file.errorString()}. Choose another place.")
