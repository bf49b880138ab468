"""Screenshots: small in a row, and large in a dialog. Coding and decoding is for worker threads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QImageReader, QImageWriter, QPixmap
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from afterwit import BadInput
from afterwit_desktop.widgets.controls import IconButton
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.layout import Flow, ScrollPage, boxed, clear, column, row

NOT_MASKED = "Masking cannot read a screenshot. Check that it shows no secret."
_SMALL = QSize(148, 84)
_LONGEST_SIDE = 4_096
_SMOOTH = (Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)


class Picture(NamedTuple):
    file: bytes
    image: QImage
    """Null if the file is damaged."""
    small: QImage


def decoded(file: bytes) -> Picture:
    source = QBuffer()
    source.setData(file)
    # A teammate's file is never given to any other of Qt's decoders.
    reader = QImageReader(source, QByteArray(b"png" if file.startswith(b"\x89PNG") else b"jpeg"))
    reader.setAutoDetectImageFormat(False)
    image = reader.read()
    return Picture(file, image, image if image.isNull() else _within(image, _SMALL * 2))


def encoded(image: QImage, most_bytes: int) -> Picture:
    """Without loss if that fits, else as a JPEG, made smaller until it does."""
    if image.isNull():
        raise BadInput("That picture cannot be read. Copy it again, as a PNG or JPEG.")
    image = _within(image, QSize(_LONGEST_SIDE, _LONGEST_SIDE))
    file = _saved(image, b"png")
    while len(file) > most_bytes:
        file, image = _saved(image, b"jpeg"), _within(image, image.size() * 0.8)
    return decoded(file)


def _saved(image: QImage, kind: bytes) -> bytes:
    target = QBuffer()
    QImageWriter(target, QByteArray(kind)).write(image)
    return bytes(target.data().data())


def _within(image: QImage, room: QSize) -> QImage:
    fits = image.width() <= room.width() and image.height() <= room.height()
    return image if fits else image.scaled(room, *_SMOOTH)


class Thumbnails(QWidget):
    def __init__(self, on_remove: Callable[[int], object] | None = None) -> None:
        super().__init__()
        self._on_remove = on_remove
        self._flow = Flow(spacing=8)
        self.setLayout(self._flow)

    def show_pictures(self, pictures: Sequence[Picture]) -> None:
        clear(self._flow)
        for place, picture in enumerate(pictures):
            button = QToolButton()
            button.setObjectName("thumbnail")
            button.setAccessibleName(f"Screenshot {place + 1}")
            button.setText("Damaged picture")
            button.setEnabled(not picture.image.isNull())
            button.setIcon(QIcon(QPixmap.fromImage(picture.small)))
            button.setIconSize(_SMALL)
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(partial(self._enlarge, picture))
            line = row(button, spacing=0)
            if self._on_remove:
                name = f"Remove screenshot {place + 1}"
                remove = IconButton("close", name, partial(self._on_remove, place))
                line.addWidget(remove, 0, Qt.AlignmentFlag.AlignTop)
            self._flow.addWidget(boxed(line))

    def _enlarge(self, picture: Picture) -> None:
        room, image = self.screen().availableSize() * 0.85, picture.image
        pixmap = QPixmap.fromImage(image)
        pixmap.setDevicePixelRatio(max(1, image.width() / (room.width() - 80)))
        label, size = QLabel(), pixmap.deviceIndependentSize().toSize()
        label.setPixmap(pixmap)
        dialog = Dialog(self.window(), "Screenshot")
        dialog.body.addLayout(column(ScrollPage(label, max_width=room.width(), margins=0)))
        dialog.cancel_button.setText("Close")
        dialog.resize((size + QSize(64, 140)).boundedTo(room))
        dialog.open()
