"""What is painted over a picture, in 3D and 2D alike: labels, rings, the legend, the hover card."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPixmap, QTextLayout

from afterwit.api.insights import Graph
from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.colours import Swatch, Tones, ground_colours
from afterwit_desktop.graph.labels import Box, Caption, Label, Style
from afterwit_desktop.graph.picture import Picture
from afterwit_desktop.graph.scene import Emphasis, Scene
from afterwit_desktop.theme import look

_PAD_X, _PAD_Y = 5, 2
_MOST_RINGS = 200
_LONGEST_TEXT = 300
_HEAT = "Warm ground: keeps failing"
# Size in pixels, weight and most lines.
_TYPE = {
    Style.CLUSTER: (12, 600, 1),
    Style.SELECTED: (12, 600, 3),
    Style.LIT: (11, 500, 2),
    Style.ANCHOR: (11, 400, 2),
    Style.EVIDENCE: (11, 400, 1),
    Style.CLOSE_EVIDENCE: (11, 400, 2),
}


def measure(caption: Caption) -> tuple[int, int]:
    return _typeset(caption)[1]


def paint_labels(painter: QPainter, labels: list[Label], tones: Tones, pixel_ratio: float) -> None:
    for label in labels:
        tag = _tag(label.caption, tones, pixel_ratio)
        painter.drawPixmap(round(label.box.left), round(label.box.top), tag)


def paint_pointers(painter: QPainter, labels: list[Label], tones: Tones) -> None:
    """A short line from each label to its node, so that none is read as a neighbour's."""
    painter.setPen(QPen(QColor(tones.muted), 1))
    painter.drawLines([QLineF(*label.pointer) for label in labels if label.pointer])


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
    title = Caption(scene.graph.titles[row], Style.SELECTED, room)
    facts = Caption(describe(scene.graph, row), Style.ANCHOR, room)
    (title_width, title_height), (facts_width, facts_height) = measure(title), measure(facts)
    width, height = max(title_width, facts_width) + 10, title_height + facts_height + 10
    left = min(max(x + radius + 6, 4), camera.width - width - 4)
    top = y + radius + 6 if y + radius + height + 10 < camera.height else y - radius - height - 6
    painter.setPen(QColor(tones.border))
    painter.setBrush(QColor(tones.surface))
    painter.drawRoundedRect(QRectF(left, top, width, height), 7, 7)
    _write(painter, title, QPointF(left + 5, top + 5), tones.text)
    _write(painter, facts, QPointF(left + 5, top + 5 + title_height), tones.muted)


def describe(graph: Graph, row: int) -> str:
    """A node's facts in one line."""
    facts = [graph.kind[row].capitalize()]
    if graph.kind[row] == "lesson" and graph.tier[row]:
        facts += [graph.state[row], graph.tier[row], f"confidence\u00a0{graph.confidence[row]:.0%}"]
    if graph.recurrence[row] > 1:
        facts.append(f"seen {graph.recurrence[row]:,} times")
    return " · ".join(facts)


def legend_boxes(scene: Scene, camera: Camera) -> list[Box]:
    """The legend flows along the bottom of the view."""
    boxes, x, y = list[Box](), 10, 0
    for swatch in () if camera.is_compact else _swatches(scene):
        text_width, text_height = measure(_legend_caption(swatch.label))
        if x + text_width + 14 > camera.width and boxes:
            x, y = 10, y + text_height
        boxes.append(Box(x, y, text_width + 14, text_height))
        x += text_width + 16
    return [box._replace(top=camera.height - 7 - y - box.height + box.top) for box in boxes]


def paint_legend(painter: QPainter, scene: Scene, boxes: list[Box], pixel_ratio: float) -> None:
    for swatch, box in zip(_swatches(scene), boxes, strict=False):
        painter.fillRect(QRectF(*box).adjusted(-3, 0, 0, 0), QColor(scene.tones.background))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(swatch.colour))
        painter.drawEllipse(QPointF(box.left + 7, box.top + box.height / 2), 4.5, 4.5)
        tag = _tag(_legend_caption(swatch.label), scene.tones, pixel_ratio)
        painter.drawPixmap(round(box.left) + 12, round(box.top), tag)


def _swatches(scene: Scene) -> list[Swatch]:
    if not scene.heat.any():
        return scene.legend
    hot = ground_colours(np.ones(1), scene.tones)[0].round().astype(np.uint8)
    return [*scene.legend, Swatch(_HEAT, f"#{hot.tobytes().hex()}")]


def _legend_caption(text: str) -> Caption:
    return Caption(text, Style.EVIDENCE, 400)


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
    widths[-1] += _figure_width(caption)
    return tuple(lines), (max(widths) + 2 * _PAD_X, len(lines) * metrics.height() + 2 * _PAD_Y)


def _figure_width(caption: Caption) -> int:
    return QFontMetrics(_font(Style.ANCHOR)).horizontalAdvance(caption.figure) + 5 * bool(
        caption.figure
    )


@lru_cache(maxsize=500)
def _tag(caption: Caption, tones: Tones, pixel_ratio: float) -> QPixmap:
    """A label, drawn once: copying it costs far less than setting its text in every frame."""
    width, height = measure(caption)
    tag = QPixmap(round(width * pixel_ratio), round(height * pixel_ratio))
    tag.setDevicePixelRatio(pixel_ratio)
    tag.fill(Qt.GlobalColor.transparent)
    outlined = caption.style is Style.SELECTED
    plate = QColor(tones.surface if outlined else tones.background)
    plate.setAlpha(255 if outlined else 215 if caption.style is Style.CLUSTER else 232)
    with QPainter(tag) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(tones.accent)) if outlined else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(plate)
        painter.drawRoundedRect(QRectF(0.5, 0.5, width - 1, height - 1), 5, 5)
        quiet = caption.style in (Style.ANCHOR, Style.EVIDENCE, Style.CLOSE_EVIDENCE)
        end = _write(painter, caption, QPointF(), tones.muted if quiet else tones.text, True)
        painter.setFont(_font(Style.ANCHOR))
        painter.setPen(QColor(tones.muted))
        painter.drawText(end + QPointF(5, 0), caption.figure)
    return tag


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
