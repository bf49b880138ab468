"""Level of detail: the few thousand shapes that are worth drawing from one camera position."""

import numpy as np

from afterwit_desktop.graph.arrays import Floats, Mask, Rows
from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.colours import blend, rgb
from afterwit_desktop.graph.picture import Picture
from afterwit_desktop.graph.scene import Scene

_MOST_LEADERS = 2_600
_MOST_UNFOLDED = 600
_MOST_ARCS = 60
# Pixels to a record's room, from which a problem's failures, and then all evidence, are drawn.
_UNFOLDED_FROM = 26
EVIDENCE_FROM = 130
_LARGEST_DOT, _LARGEST_BALL = 9.0, 27.0
_ARC_STEPS = np.linspace(0, 1, 13)[None, :, None]
_MOST_COVERED = 0.11
_DIMMED = 0.38


def compose(scene: Scene, camera: Camera) -> Picture:
    marks, tones = scene.marks, scene.tones
    parts = [scene.lit, _in_view(scene, camera, scene.leaders)[:_MOST_LEADERS]]
    for rows, least in ((scene.folded, _UNFOLDED_FROM), (scene.evidence, EVIDENCE_FROM)):
        if camera.scale >= least:
            parts.append(_in_view(scene, camera, rows)[:_MOST_UNFOLDED])
    rows = np.unique(np.concatenate(parts))
    pixels, scales = camera.project(marks.positions[rows])
    rows, pixels, scales = rows[scales > 0], pixels[scales > 0], scales[scales > 0]

    emphasis = scene.emphasis[rows]
    is_vivid = (emphasis > 0) | (len(scene.lit) == 0)
    radii = np.maximum(_radii(scene, camera, rows, scales), np.array([0, 2, 4, 5])[emphasis])
    grounds = np.concatenate([marks.territories.centres[:, None], marks.territories.shores], axis=1)
    strokes = _strokes(scene, rows, is_vivid)
    return Picture(
        camera=camera,
        background=rgb(tones.background),
        rows=rows,
        points=marks.positions[rows],
        colours=blend(scene.colours[rows], tones.background, np.where(is_vivid, 1, _DIMMED)),
        in_front=(emphasis > 0) | (is_vivid & (marks.weight[rows] > 1)),
        pixels=pixels,
        scales=scales,
        radii=radii,
        lines=np.concatenate([lines for lines, _ in strokes]),
        line_colours=np.concatenate([np.tile(tone, (len(lines), 1)) for lines, tone in strokes]),
        grounds=grounds[scene.populations > 0],
        ground_colour=blend(rgb(tones.accent), tones.background, 0.085 if tones.dark else 0.06)[0],
        rim_colour=blend(rgb(tones.accent), tones.background, 0.3)[0],
    )


def _in_view(scene: Scene, camera: Camera, rows: Rows) -> Rows:
    pixels, scales = camera.project(scene.marks.positions[rows])
    return np.asarray(rows[(scales > 0) & camera.contains(pixels, 80)])


def _radii(scene: Scene, camera: Camera, rows: Rows, scales: Floats) -> Floats:
    """A ball's area follows its cost, on a scale that is squeezed if the worst would not fit."""
    dot = np.clip(0.9 + 0.19 * scales, 1.5, _LARGEST_DOT)
    weight = scene.marks.weight
    heaviest = weight[scene.leaders[:1]].max(initial=1)
    largest = np.minimum(np.maximum(dot, 3.2) * np.sqrt(heaviest), _LARGEST_BALL)
    share = (np.sqrt(weight[rows]) - 1) / max(np.sqrt(heaviest) - 1, 1e-6)
    own = np.where(share > 0, dot + (largest - dot) * share, dot * np.sqrt(weight[rows]))
    radii: Floats = np.maximum(own * scene.is_leader[rows], 0.6 * dot)
    # Where thousands of problems repeat, all shrink alike, or they would hide one another.
    crowding = np.pi * (radii**2).sum() / (_MOST_COVERED * camera.width * camera.height)
    return radii / max(float(np.sqrt(crowding)), 1)


def _strokes(scene: Scene, rows: Rows, is_vivid: Mask) -> list[tuple[Floats, Floats]]:
    """Groups of lines, each with its colour: from what has unfolded to the mark that it left."""
    marks, tones = scene.marks, scene.tones
    is_tied = ~scene.is_leader[rows]
    anchors = scene.graph.anchor[rows]
    ties = np.column_stack([rows, np.where(anchors == rows, marks.head[rows], anchors)])
    is_tied &= np.isin(ties[:, 1], rows)

    def tone(colour: str, strength: float) -> Floats:
        return blend(rgb(colour), tones.background, strength)

    return [
        (marks.positions[ties[is_tied & ~is_vivid]], tone(tones.muted, 0.2)),
        (marks.positions[ties[is_tied & is_vivid]], tone(tones.muted, 0.42)),
        (_arcs(marks.positions[scene.family_edges[:_MOST_ARCS]]), tone(tones.accent, 1)),
    ]


def _arcs(ends: Floats) -> Floats:
    """Edges between lessons bow upwards, clear of what lies between them."""
    start, end = ends[:, :1], ends[:, 1:]
    lift = np.linalg.norm(end - start, axis=2, keepdims=True) * _ARC_STEPS * (1 - _ARC_STEPS)
    curves = start + (end - start) * _ARC_STEPS + lift * (0, 0, 0.6)
    return np.stack([curves[:, :-1], curves[:, 1:]], axis=2).reshape(-1, 2, 3)
