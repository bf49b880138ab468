"""The ground of each area: where its records outnumber those of any other."""

from dataclasses import dataclass

import numpy as np

from afterwit_desktop.graph.arrays import Floats, Rows

CORNERS = 56
_STEPS = 80
_CELLS = 180
_MOST_SURVEYED = 4_000


@dataclass(frozen=True, eq=False)
class Territories:
    centres: Floats
    shores: Floats
    """A ring of points for each area. All of it can be seen from the centre."""


def survey(points: Floats, areas: Rows) -> Territories:
    if not len(points):
        return Territories(np.empty((0, 3)), np.empty((0, CORNERS, 3)))
    # In units of a record's room. A larger map is seen from further away, so it is smoothed more.
    blur = 0.55 + 0.015 * np.sqrt(len(points))
    low, high = points[:, :2].min(axis=0) - 3 * blur, points[:, :2].max(axis=0) + 3 * blur
    lines = np.linspace(low, high, _CELLS).T
    members = [points[areas == area] for area in range(areas.max() + 1)]
    crowds = np.array([_crowd(each, lines, blur) for each in members])
    second, first = np.sort(np.vstack([crowds, np.zeros((1, _CELLS, _CELLS))]), axis=0)[-2:]
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    centres, shores = [], []
    for own, crowd in zip(members, crowds, strict=True):
        is_own = (crowd == first) & (crowd > 2 * second)
        centre = _middle(own, lines, is_own & (crowd > 0.4))
        far = np.linalg.norm(own[:, :2] - centre, axis=1).max() + 2 * blur
        steps = np.linspace(0, min(far, 1.5 * np.sqrt(len(own)) + 3), _STEPS)
        x, y = _cells(centre + steps[:, None, None] * rays, lines)
        # A ray crosses its own area's gaps, and stops at a neighbour.
        is_clear = np.logical_and.accumulate(is_own[x, y] | (first[x, y] < 0.15))
        reach = (steps[:, None] * (is_clear & (crowd[x, y] > 0.4))).max(axis=0)
        reach = np.maximum(reach, 0.5)
        for _ in range(4):
            reach = (np.roll(reach, 1) + 2 * reach + np.roll(reach, -1)) / 4
        height = np.median(own[:, 2])
        centres.append([*centre, height])
        shores.append(np.column_stack([centre + reach[:, None] * rays, np.full(CORNERS, height)]))
    return Territories(np.array(centres), np.array(shores))


def _crowd(points: Floats, lines: Floats, blur: float) -> Floats:
    """About how many of the points are near each cell."""
    stride = len(points) // _MOST_SURVEYED + 1
    across, along = (
        np.exp(-(((points[::stride, axis, None] - lines[axis]) / blur) ** 2) / 2) for axis in (0, 1)
    )
    return np.asarray(across.T @ along * stride)


def _middle(points: Floats, lines: Floats, is_inside: np.ndarray) -> Floats:
    """The cell of its own that is nearest to the middle of the area."""
    middle: Floats = np.median(points[:, :2], axis=0)
    x, y = np.nonzero(is_inside)
    cells = np.column_stack([lines[0][x], lines[1][y]])
    return cells[np.linalg.norm(cells - middle, axis=1).argmin()] if len(cells) else middle


def _cells(points: Floats, lines: Floats) -> Rows:
    steps = (points - lines[:, 0]) / (lines[:, 1] - lines[:, 0])
    return np.moveaxis(steps.round().astype(np.intp).clip(0, _CELLS - 1), -1, 0)
