"""Which names fit in a picture, and where. Labels never overlap: the less important gives way."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from afterwit_desktop.graph.arrays import Mask
from afterwit_desktop.graph.detail import EVIDENCE_FROM
from afterwit_desktop.graph.picture import Picture
from afterwit_desktop.graph.scene import Emphasis, Scene
from afterwit_desktop.graph.standing import gravity, protection
from afterwit_desktop.theme.colors import Tone

_CELL = 4
_MOST_LIT = 24
_MOST_PLAIN = 60
_MOST_COVERING = 14
_MOST_AVOIDED = 60
# Pixels to a record's room, from which the worst problems in view are named, and from which
# there is room to do so without hiding their neighbours.
_PROBLEMS_FROM = 17
_RECORDS_FROM = 48
_FEW_AREAS = 7
_CALLOUT_REACHES = (16, 40, 70, 105, 145, 190, 240, 300)
_CALLOUT_DIRECTIONS = 16
# Each step of a pointer through a label is as bad as hiding this many cells.
_CROSSING = 20
_SHORT_TRAIL = 3


class Style(Enum):
    AREA = auto()
    CALLOUT = auto()
    SELECTED = auto()
    PROBLEM = auto()
    RECORD = auto()


class Caption(NamedTuple):
    text: str
    style: Style
    width: int
    """The text wraps, and is then cut, at this many pixels."""
    figure: str = ""
    """After the text; a callout's rank."""
    note: str = ""
    """A callout's line under the text, in the colour of `tone`."""
    tone: Tone = "neutral"


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.left < self.width and 0 <= y - self.top < self.height


class Label(NamedTuple):
    caption: Caption
    box: Box
    subject: int
    """The area's number for an area's label, else the node's row."""
    at: tuple[float, float]
    """The pixel of what it names."""
    radius: float = 0

    def pointer(self) -> tuple[float, float, float, float]:
        """A line from the box to the node's rim."""
        (x, y), box = self.at, self.box
        from_x = min(max(x, box.left + 2), box.left + box.width - 2)
        from_y = min(max(y, box.top + 2), box.top + box.height - 2)
        share = min(self.radius / max(math.hypot(from_x - x, from_y - y), 1), 1)
        return from_x, from_y, x + (from_x - x) * share, y + (from_y - y) * share


type Measure = Callable[[Caption], tuple[int, int]]


class _Floor:
    """Which parts of the view are taken, in small cells."""

    def __init__(self, picture: Picture, taken: Iterable[Box] = ()) -> None:
        self._picture = picture
        self._width, self._height = picture.camera.width, picture.camera.height
        self._taken = np.zeros((self._height // _CELL + 1, self._width // _CELL + 1), dtype=bool)
        for box in taken:
            self.take(box)

    def is_free(self, box: Box) -> bool:
        inside = 2 <= box.left <= self._width - box.width - 2
        return inside and 2 <= box.top <= self._height - box.height - 2 and not self.covered(box)

    def covered(self, box: Box) -> int:
        return int(np.count_nonzero(self._cells(box)))

    def take(self, box: Box) -> None:
        self._cells(box)[:] = True

    def take_nodes(self, wanted: Mask) -> None:
        picture = self._picture
        spots = np.flatnonzero(wanted & picture.camera.contains(picture.pixels, 0))
        x, y = (picture.pixels[spots] // _CELL).astype(int).T
        self._taken[y, x] = True
        spots = spots[np.argsort(-picture.radii[spots], kind="stable")[:_MOST_AVOIDED]]
        radii = picture.radii[spots, None] - 1
        for dot in np.hstack([picture.pixels[spots] - radii, 2 * radii, 2 * radii]).tolist():
            self.take(Box(*dot))

    def _cells(self, box: Box) -> np.ndarray:
        left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
        return self._taken[
            max(int(top // _CELL), 0) : max(int(bottom // _CELL) + 1, 0),
            max(int(left // _CELL), 0) : max(int(right // _CELL) + 1, 0),
        ]


def carry_labels(
    scene: Scene, picture: Picture, labels: Sequence[Label], reserved: Iterable[Box] = ()
) -> list[Label]:
    """The labels of an earlier frame, moved with what they name, so that none jumps about."""
    floor, carried = _Floor(picture, reserved), []
    centres, positions = scene.marks.territories.centres, scene.marks.positions
    points = [(centres if e.caption.style is Style.AREA else positions)[e.subject] for e in labels]
    pixels, scales = picture.camera.project(np.array(points).reshape(-1, 3))
    for label, (x, y), scale in zip(labels, pixels.tolist(), scales.tolist(), strict=True):
        left, top, width, height = label.box
        box = Box(left + x - label.at[0], top + y - label.at[1], width, height)
        if scale and floor.is_free(box):
            floor.take(box)
            carried.append(Label(label.caption, box, label.subject, (x, y), label.radius))
    return carried


def place_labels(
    scene: Scene, picture: Picture, measure: Measure, reserved: Iterable[Box] = ()
) -> list[Label]:
    return _Placer(scene, picture, measure, reserved).place()


class _Placer:
    def __init__(
        self, scene: Scene, picture: Picture, measure: Measure, reserved: Iterable[Box]
    ) -> None:
        self._scene, self._picture, self._measure = scene, picture, measure
        self._labelled, self._dotted = _Floor(picture, reserved), _Floor(picture)
        self._labels: list[Label] = []
        self._named: set[int] = set()
        camera = picture.camera
        centres, _ = camera.project(scene.marks.territories.centres[scene.populations > 0])
        has_few_areas = camera.contains(centres, 0).sum() <= _FEW_AREAS
        self._is_close = camera.scale >= (_PROBLEMS_FROM if has_few_areas else _RECORDS_FROM)

    def place(self) -> list[Label]:
        scene, picture, camera = self._scene, self._picture, self._picture.camera
        rows, emphasis = picture.rows, scene.emphasis[picture.rows]
        rank, leads = scene.marks.rank[rows], scene.is_leader[rows]
        seen = np.flatnonzero(camera.contains(picture.pixels, 0))
        # By properties that do not change with the camera, so that labels hold still as it turns.
        seen = seen[np.lexsort((rank[seen], rank[seen] < 0, ~leads[seen], -emphasis[seen]))]

        def among(wanted: Mask, most: int) -> list[int]:
            return list(seen[wanted[seen]][:most].tolist())

        is_close = self._is_close
        is_calm = not len(scene.lit) and not camera.is_compact
        is_worst = np.isin(rows, scene.worst) & is_calm
        self._labelled.take_nodes(is_worst | (emphasis == Emphasis.SELECTED))
        # From afar every place hides some dots, and an area's name belongs in its middle.
        self._dotted.take_nodes(
            picture.in_front | (camera.scale >= _PROBLEMS_FROM and not len(scene.lit))
        )
        for spot in among(emphasis == Emphasis.SELECTED, _MOST_LIT):
            self._name(spot, may_cover=True)
        for options in self._areas():
            for each in options:
                if self._take_best(each, may_cover=True):
                    break
        self._dotted.take_nodes((emphasis > 0) | (len(scene.lit) == 0))
        for spot in among(is_worst, len(scene.worst)):
            self._call_out(spot)
        for spot in among((emphasis == Emphasis.HIT) | ((emphasis > 0) & leads), _MOST_LIT):
            self._name(spot, may_cover=False)
        if is_close:
            is_crowded = camera.scale < _RECORDS_FROM and is_calm
            for spot in among(leads, _MOST_COVERING * is_crowded):
                self._name(spot, may_cover=True)
            for spot in among(leads | (camera.scale >= 2 * EVIDENCE_FROM), _MOST_PLAIN):
                self._name(spot, may_cover=False)
        return self._labels

    def _take_best(self, options: Iterable[Label], may_cover: bool) -> bool:
        """The first that hides no node, else perhaps the one that hides the fewest."""
        best, least = None, math.inf
        for option in options:
            harm = self._dotted.covered(option.box)
            if harm < least and (may_cover or not harm) and self._labelled.is_free(option.box):
                trail = _trail(option)
                harm += sum(_CROSSING for step in trail if self._labelled.covered(step))
                if not (harm or trail[_SHORT_TRAIL:]):
                    best = option
                    break
                if harm + len(trail) < least and (may_cover or not harm):
                    best, least = option, harm + len(trail)
        if best:
            self._labels.append(best)
            for box in (best.box, *_trail(best)):
                self._labelled.take(box)
        return best is not None

    def _name(self, spot: int, may_cover: bool) -> None:
        if spot not in self._named:
            caption = _node_caption(self._scene, self._picture, spot)
            is_roomy = self._picture.camera.scale >= _RECORDS_FROM and not may_cover
            self._offer(spot, caption, _nearby if is_roomy else _beside, may_cover)

    def _call_out(self, spot: int) -> None:
        scene, row = self._scene, int(self._picture.rows[spot])
        if problem := scene.marks.problem_of(row):
            standing, tone = protection(problem)
            rank = str(scene.worst.tolist().index(row) + 1)
            note = f"{gravity(problem)} · {standing.lower()}"
            note += " · growing" * problem.is_growing
            caption = Caption(problem.title, Style.CALLOUT, 176, rank, note, tone)
            self._offer(spot, caption, _at_a_distance, may_cover=True)

    def _offer(
        self, spot: int, caption: Caption, places: Callable[..., Iterable[Box]], may_cover: bool
    ) -> None:
        picture = self._picture
        (x, y), radius = picture.pixels[spot].tolist(), float(picture.radii[spot])
        row, boxes = int(picture.rows[spot]), places(x, y, radius, *self._measure(caption))
        self._take_best((Label(caption, box, row, (x, y), radius) for box in boxes), may_cover)
        self._named.add(spot)

    def _areas(self) -> Iterator[list[list[Label]]]:
        """Each name's places, the preferred first: the middle from afar, the shore close up."""
        scene, camera = self._scene, self._picture.camera
        territories, is_close = scene.marks.territories, self._is_close
        if camera.is_compact and len(scene.lit):
            return
        centres, scales = camera.project(territories.centres)
        for area in np.argsort(-scene.populations, kind="stable").tolist():
            if not (scene.populations[area] and scales[area]):
                continue
            x, y = centres[area].tolist()
            width = 190 if is_close else 136 if camera.width > 850 else 112
            caption = Caption(scene.graph.cluster_names[area], Style.AREA, width)
            width, height = self._measure(caption)
            middles = [y, y + height / 2 + 2, y - height / 2 - 2]
            shore = camera.project(territories.shores[area])[0][:, 1]
            edges = [float(shore.min()) + height / 2, float(shore.max()) - height / 2]
            turns = [edges + middles] if camera.scale >= _PROBLEMS_FROM else [middles, edges]
            yield [
                [
                    Label(caption, Box(left, middle - height / 2, width, height), area, (x, y))
                    for middle in turn
                    for left in (x - width / 2, x - 3 * width / 4, x - width / 4)
                ]
                for turn in turns
            ]


def _trail(label: Label) -> list[Box]:
    """Points along a label's pointer, which other labels keep clear of."""
    from_x, from_y, to_x, to_y = label.pointer()
    steps = int(math.hypot(to_x - from_x, to_y - from_y) // 10) if label.radius else 0
    return [
        Box(from_x + (to_x - from_x) * step / steps, from_y + (to_y - from_y) * step / steps, 0, 0)
        for step in range(1, steps - 1)
    ]


def _node_caption(scene: Scene, picture: Picture, spot: int) -> Caption:
    marks, row = scene.marks, int(picture.rows[spot])
    text, narrow = marks.title_of(row), picture.camera.width < 520
    problem = marks.problem_of(row) if marks.head[row] == row else None
    count = f"×{problem.count:,}" if problem and problem.count > 1 else ""
    if scene.emphasis[row] == Emphasis.SELECTED:
        return Caption(text, Style.SELECTED, 190 if narrow else 240, count)
    style = Style.PROBLEM if scene.emphasis[row] or count else Style.RECORD
    return Caption(text, style, 124 if narrow else 150 if count else 136, count)


def _beside(x: float, y: float, radius: float, width: int, height: int) -> list[Box]:
    clear = radius + _CELL + 1
    return [
        Box(x + clear, y - height / 2, width, height),
        Box(x - clear - width, y - height / 2, width, height),
        Box(x - width / 2, y - clear - height, width, height),
        Box(x - width / 2, y + clear, width, height),
        Box(x + clear / 2, y - clear - height, width, height),
        Box(x - clear / 2 - width, y - clear - height, width, height),
        Box(x + clear / 2, y + clear, width, height),
        Box(x - clear / 2 - width, y + clear, width, height),
    ]


def _nearby(x: float, y: float, radius: float, width: int, height: int) -> Iterator[Box]:
    yield from _beside(x, y, radius, width, height)
    yield from _at_a_distance(x, y, radius, width, height, _CALLOUT_REACHES[:2])


def _at_a_distance(
    x: float,
    y: float,
    radius: float,
    width: int,
    height: int,
    reaches: Sequence[int] = _CALLOUT_REACHES,
) -> Iterator[Box]:
    for reach in reaches:
        for step in range(_CALLOUT_DIRECTIONS):
            angle = 2 * math.pi * step / _CALLOUT_DIRECTIONS
            across, down = math.cos(angle), math.sin(angle)
            # The box touches the circle with its nearest side.
            longer = max(abs(across), abs(down))
            left = x + across * (radius + reach) + (across / longer - 1) * width / 2
            top = y + down * (radius + reach) + (down / longer - 1) * height / 2
            yield Box(left, top, width, height)
