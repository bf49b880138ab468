"""Draws a picture with QPainter: the 2D view, and the stand-in while the 3D renderer starts."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from afterwit_desktop.graph.arrays import Floats
from afterwit_desktop.graph.picture import Picture


def paint_picture(picture: Picture, pixel_ratio: float) -> QImage:
    camera = picture.camera
    width, height = round(camera.width * pixel_ratio), round(camera.height * pixel_ratio)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(_colour(picture.background))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(_colour(picture.rim_colour), 1))
        painter.setBrush(_colour(picture.ground_colour))
        for ground in picture.grounds:
            pixels, scales = camera.project(ground[1:])
            painter.drawPolygon(QPolygonF([QPointF(*xy) for xy in pixels[scales > 0].tolist()]))
        _paint_lines(painter, picture)
        _paint_nodes(painter, picture)
    return image


def _paint_lines(painter: QPainter, picture: Picture) -> None:
    pixels, scales = picture.camera.project(picture.lines.reshape(-1, 3))
    ends, ahead = pixels.reshape(-1, 4), (scales > 0).reshape(-1, 2).all(axis=1)
    changes = np.flatnonzero(np.diff(picture.line_colours, axis=0).any(axis=1)) + 1
    for run in np.split(np.arange(len(ends)), changes):
        if len(run):
            painter.setPen(QPen(_colour(picture.line_colours[run[0]]), 1))
            painter.drawLines([QLineF(*line) for line in ends[run[ahead[run]]].tolist()])


def _paint_nodes(painter: QPainter, picture: Picture) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    far_first = np.lexsort((picture.scales, picture.in_front))
    colours = picture.colours.round().astype(int) @ (1 << 16, 1 << 8, 1)
    columns = (picture.pixels, picture.radii, colours)
    for (x, y), radius, colour in zip(*(c[far_first].tolist() for c in columns), strict=True):
        painter.setBrush(QColor(colour))
        painter.drawEllipse(QPointF(x, y), radius, radius)


def _colour(channels: Floats) -> QColor:
    return QColor(*channels.round().astype(int).tolist())
