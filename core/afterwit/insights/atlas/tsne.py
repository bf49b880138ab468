"""t-SNE in the plane, with the repulsion summed on a grid.

The libraries that have it need SciPy or Numba, and alone take longer than the first picture may.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from afterwit.insights.graph import Rows

type Ground = NDArray[np.complex64]
"""Points in the plane."""

# Twice as many rounds, or cells, keep no more neighbours together on two real trackers.
_ROUNDS = 160
_CELLS = 96
_FEW_POINTS, _CELLS_FOR_FEW = 200, 32
_EARLY_PULL = 6
_MOMENTUM = 0.85
_RATE = 1.5
_COHESION = 0.004


def settled(ground: Ground, near: Rows, groups: Rows) -> Ground:
    """`near` has each point's neighbours, nearest first. They pull harder at first, to gather.

    Each point is also drawn a little to the middle of its group, which keeps that in one piece.
    """
    near, count = near.T.copy(), len(ground)
    weights = (1 + np.arange(len(near), dtype=np.float32))[:, None] ** -0.7
    weights /= 2 * weights.sum()
    speed, sizes = np.zeros_like(ground), np.maximum(np.bincount(groups), 1)
    for pull in np.interp(range(_ROUNDS), (_ROUNDS / 8, _ROUNDS / 2), (_EARLY_PULL, 1)).tolist():
        gaps = ground[near] - ground
        pulls = gaps * (weights / (1 + np.abs(gaps) ** 2))
        forces = pulls.sum(axis=0)
        forces.real -= np.bincount(near.ravel(), pulls.real.ravel(), count)
        forces.imag -= np.bincount(near.ravel(), pulls.imag.ravel(), count)
        middles = np.bincount(groups, ground.real) + 1j * np.bincount(groups, ground.imag)
        forces += ((middles / sizes)[groups] - ground) * _COHESION
        speed = speed * _MOMENTUM + (forces + _repulsion(ground) / pull) * _RATE
        ground = (ground + speed).astype(np.complex64)
    return ground


def _repulsion(ground: Ground) -> Ground:
    """Of all on each, as a convolution."""
    cells = _CELLS if len(ground) > _FEW_POINTS else _CELLS_FOR_FEW
    spots = np.array([ground.real - ground.real.min(), ground.imag - ground.imag.min()])
    # In steps, so that the kernels last for many rounds.
    cell = 1.15 ** math.ceil(math.log(max(float(spots.max()), 8) / (cells - 2), 1.15))
    (x, y), (i, j) = np.modf(spots / cell)
    side = 2 * cells
    corners = (i * side + j).astype(np.intp) + np.array([[0], [1], [side], [side + 1]])
    shares = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    crowd = np.bincount(corners.ravel(), shares.ravel(), side**2).astype(np.float32)
    waves = np.fft.fft2(crowd.reshape(side, side))
    nearness, push = _kernels(side, cell)
    total = float((np.abs(waves) ** 2 * nearness.real).sum()) / side**2 - len(ground)
    field = np.fft.ifft2(waves * push).ravel()
    return np.asarray((field[corners] * shares).sum(axis=0) / max(total / len(ground), 1))


@lru_cache(maxsize=2)
def _kernels(side: int, cell: float) -> tuple[Ground, Ground]:
    steps = np.fft.fftfreq(side) * side * cell
    gaps = (steps[:, None] + 1j * steps).astype(np.complex64)
    nearness = 1 / (1 + np.abs(gaps) ** 2)
    return np.asarray(np.fft.fft2(nearness)), np.asarray(np.fft.fft2(gaps * nearness**2))
