"""What is painted over a picture, in 3D and 2D alike: labels, rings, the legend, the hover card."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPixmap, QTextLayout

from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.colours import Tones
from afterwit_desktop.graph.labels import Box, Caption, Label, Style
from afterwit_desktop.graph.picture import Picture
from afterwit_desktop.graph.scene import Emphasis, Scene
from afterwit_desktop.graph.standing import describe
from afterwit_desktop.theme import look

_PAD_X, _PAD_Y = 5, 2
_MOST_RINGS = 200
_LONGEST_TEXT = 300
_RANK_WIDTH = 27
_SIZE_NOTE = "Size is cost"
_TIE_NOTE = ". Of equals, the latest ranks first"
# Size in pixels, weight and most lines.
_TYPE = {
    Style.AREA: (12, 600, 2),
    Style.CALLOUT: (12, 600, 3),
    Style.SELECTED: (12, 600, 3),
    Style.PROBLEM: (11, 500, 2),
    Style.RECORD: (11, 400, 2),
}


def measure(caption: Caption) -> tuple[int, int]:
    return _typeset(caption)[1]


def paint_labels(painter: QPainter, labels: list[Label], tones: Tones, pixel_ratio: float) -> None:
    for label in labels:
        tag = _tag(label.caption, tones, pixel_ratio)
        painter.drawPixmap(round(label.box.left), round(label.box.top), tag)


def paint_pointers(painter: QPainter, labels: list[Label], tones: Tones) -> None:
    """A line from each label to its node, so that none is read as a neighbour's."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for label in labels:
        if label.caption.style is Style.CALLOUT:
            painter.setPen(QPen(QColor(tones.text), 1.2))
            painter.drawEllipse(QPointF(*label.at), label.radius + 1, label.radius + 1)
            painter.drawLine(QLineF(*label.pointer()))
        elif label.caption.style is not Style.AREA:
            painter.setPen(QPen(QColor(tones.muted), 1))
            painter.drawLine(QLineF(*label.pointer()))


def paint_rings(painter: QPainter, scene: Scene, picture: Picture) -> None:
    """Selected nodes and hits differ in shape too, not in colour alone."""
    emphasis = scene.emphasis[picture.rows]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    rings = ((Emphasis.HIT, scene.tones.accent, 1.4), (Emphasis.SELECTED, scene.tones.text, 2))
    for level, colour, width in rings:
        painter.setPen(QPen(QColor(colour), width))
        for spot in np.flatnonzero(emphasis == level)[:_MOST_RINGS]:
            radius = picture.radii[spot] + 2.8
            painter.drawEllipse(QPointF(*picture.pixels[spot]), radius, radius)


def paint_hover(painter: QPainter, scene: Scene, picture: Picture, row: int) -> None:
    spots = np.flatnonzero(picture.rows == row)
    if not len(spots):
        return
    (x, y), radius = picture.pixels[spots[0]], picture.radii[spots[0]] + 3
    tones, camera = scene.tones, picture.camera
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(tones.text), 1.2))
    painter.drawEllipse(QPointF(x, y), radius, radius)

    room = min(300, camera.width - 30)
    title = Caption(scene.marks.title_of(row), Style.SELECTED, room)
    facts = Caption(describe(scene.marks, row), Style.RECORD, room)
    (title_width, title_height), (facts_width, facts_height) = measure(title), measure(facts)
    width, height = max(title_width, facts_width) + 10, title_height + facts_height + 10
    left = min(max(x + radius + 6, 4), camera.width - width - 4)
    top = y + radius + 6 if y + radius + height + 10 < camera.height else y - radius - height - 6
    painter.setPen(QColor(tones.border))
    painter.setBrush(QColor(tones.surface))
    painter.drawRoundedRect(QRectF(left, top, width, height), 7, 7)
    _write(painter, title, QPointF(left + 5, top + 5), tones.text)
    _write(painter, facts, QPointF(left + 5, top + 5 + title_height), tones.muted)


def legend_boxes(scene: Scene, camera: Camera) -> list[Box]:
    """The legend flows along the bottom of the view."""
    boxes, x, y = list[Box](), 12, 0
    for caption in () if camera.is_compact or camera.width < 420 else _legend(scene):
        text_width, text_height = measure(caption)
        if x + text_width + 14 > camera.width and boxes:
            x, y = 12, y + text_height
        boxes.append(Box(x, y, text_width + 14, text_height))
        x += text_width + 20
    return [box._replace(top=camera.height - 7 - y - box.height + box.top) for box in boxes]


def paint_legend(painter: QPainter, scene: Scene, boxes: list[Box], pixel_ratio: float) -> None:
    colours = [swatch.colour for swatch in scene.legend]
    for caption, colour, box in zip(_legend(scene), [*colours, ""], boxes, strict=False):
        painter.fillRect(QRectF(*box).adjusted(-6, 0, 0, 0), QColor(scene.tones.background))
        painter.setPen(QPen(Qt.PenStyle.NoPen) if colour else QPen(QColor(scene.tones.muted)))
        painter.setBrush(QColor(colour or scene.tones.background))
        painter.drawEllipse(QPointF(box.left + 7, box.top + box.height / 2), 4.5, 4.5)
        tag = _tag(caption, scene.tones, pixel_ratio)
        painter.drawPixmap(round(box.left) + 12, round(box.top), tag)


def _legend(scene: Scene) -> list[Caption]:
    entries = [Caption(each.label, Style.PROBLEM, 400, f"{each.count:,}") for each in scene.legend]
    last, *rest = [scene.marks.weight[row] for row in scene.ranked[2:4]] or [0]
    note = _SIZE_NOTE + _TIE_NOTE * (rest == [last])
    return entries + [Caption(note, Style.RECORD, 400)] * bool(entries)


@lru_cache(maxsize=len(Style))
def _font(style: Style) -> QFont:
    font = look.font(*_TYPE[style][:2])
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


@lru_cache(maxsize=2_000)
def _typeset(caption: Caption) -> tuple[tuple[str, ...], tuple[int, int]]:
    """The caption's lines, and its size with padding."""
    font = _font(caption.style)
    metrics = QFontMetrics(font)
    rest, lines = " ".join(caption.text[:_LONGEST_TEXT].split()), list[str]()
    while rest and len(lines) < _TYPE[caption.style][2] - 1:
        layout = QTextLayout(rest, font)
        layout.beginLayout()
        line = layout.createLine()
        line.setLineWidth(caption.width)
        layout.endLayout()
        head = rest.encode("utf-16-le", "replace")[: 2 * line.textLength()].decode("utf-16-le")
        lines.append(head.strip())
        rest = rest[len(head) :]
    lines = [
        metrics.elidedText(line, Qt.TextElideMode.ElideRight, caption.width + 1)
        for line in (*lines, rest)
        if line
    ] or [""]
    widths = [metrics.horizontalAdvance(line) for line in lines]
    height = len(lines) * metrics.height() + 2 * _PAD_Y
    if caption.style is Style.CALLOUT:
        note = QFontMetrics(_font(Style.PROBLEM))
        width = max(*widths, note.horizontalAdvance(caption.note)) + _RANK_WIDTH + 2 * _PAD_X + 6
        return tuple(lines), (width, height + note.height() + 12)
    widths[-1] += _figure_width(caption)
    return tuple(lines), (max(widths) + 2 * _PAD_X, height)


def _figure_width(caption: Caption) -> int:
    return QFontMetrics(_font(Style.RECORD)).horizontalAdvance(caption.figure) + 5 * bool(
        caption.figure
    )


@lru_cache(maxsize=500)
def _tag(caption: Caption, tones: Tones, pixel_ratio: float) -> QPixmap:
    """A label, drawn once: copying it costs far less than setting its text in every frame."""
    width, height = measure(caption)
    tag = QPixmap(round(width * pixel_ratio), round(height * pixel_ratio))
    tag.setDevicePixelRatio(pixel_ratio)
    tag.fill(Qt.GlobalColor.transparent)
    outlined = caption.style in (Style.SELECTED, Style.CALLOUT)
    plate = QColor(tones.surface if outlined else tones.background)
    plate.setAlpha(255 if outlined else 222)
    rim = tones.accent if caption.style is Style.SELECTED else tones.muted
    with QPainter(tag) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(rim)) if outlined else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(plate)
        painter.drawRoundedRect(QRectF(0.5, 0.5, width - 1, height - 1), 6, 6)
        if caption.style is Style.CALLOUT:
            _write_callout(painter, caption, tones, height)
        else:
            inks = {Style.AREA: tones.accent, Style.RECORD: tones.muted}
            end = _write(painter, caption, QPointF(), inks.get(caption.style, tones.text), True)
            painter.setFont(_font(Style.RECORD))
            painter.setPen(QColor(tones.muted))
            painter.drawText(end + QPointF(5, 0), caption.figure)
    return tag


def _write_callout(painter: QPainter, caption: Caption, tones: Tones, height: int) -> None:
    disc = QRectF(7, 6, 19, 19)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(tones.text))
    painter.drawEllipse(disc)
    painter.setFont(_font(Style.CALLOUT))
    painter.setPen(QColor(tones.surface))
    painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, caption.figure)
    _write(painter, caption, QPointF(_RANK_WIDTH, 5), tones.text)
    painter.setFont(_font(Style.PROBLEM))
    painter.setPen(QColor(dict(tones.inks)[caption.tone]))
    painter.drawText(QPointF(_RANK_WIDTH + _PAD_X, height - 9), caption.note)


def _write(
    painter: QPainter, caption: Caption, corner: QPointF, colour: str, centred: bool = False
) -> QPointF:
    """Returns the point where the last line ends."""
    lines, (width, _) = _typeset(caption)
    painter.setFont(_font(caption.style))
    painter.setPen(QColor(colour))
    metrics = QFontMetrics(_font(caption.style))
    for number, line in enumerate(lines):
        advance = metrics.horizontalAdvance(line)
        used = advance + (_figure_width(caption) if number == len(lines) - 1 else 0)
        x = (width - used) // 2 if centred else _PAD_X
        start = corner + QPointF(x, _PAD_Y + metrics.ascent() + number * metrics.height())
        painter.drawText(start, line)
    return start + QPointF(advance, 0)
