"""Gives each record a point in space, near those that are nearest to it in meaning.

East and north come from t-SNE, and height from what those two leave untold. A point on the ground
is a complex number, in units of the room that each record is given. Nothing is left to chance.
"""

import math
from itertools import count

import numpy as np
from numpy.typing import NDArray

from afterwit.insights.atlas.tsne import Ground, settled
from afterwit.insights.graph import Floats, Rows
from afterwit.search.vectors import Vectors

_NEIGHBOURS = 10
_MOST_FITTED = 3_000
_MOST_COMPARISONS = 20_000_000
# How much more alike two records count for sharing an area. On two trackers it keeps each area in
# one piece, for about 0.03 of the neighbourhood figure in docs/internals/benchmarks.md.
_SAME_AREA = 0.11
_FEWEST_APART = 4
_STRAIT = 2
_REACH = 0.68
_ASPECT = 1.12
_RELIEF = 0.11
_SPACING_ROUNDS = 40


def draw_anew(meanings: Vectors, areas: Rows, earlier: Floats) -> Floats:
    """A point for each row. Those of an `earlier` map, NaN where it had none, are the start."""
    fitted = slice(_MOST_FITTED)
    points = np.full((len(meanings), 3), np.nan)
    points[fitted] = _fitted(meanings[fitted], areas[fitted], earlier[fitted])
    return with_newcomers(meanings, areas, points * math.sqrt(max(len(points) / _MOST_FITTED, 1)))


def with_newcomers(meanings: Vectors, areas: Rows, known: Floats) -> Floats:
    """`known`, with a point in each of its rows that is NaN. The others do not move."""
    ground, heights = _ground(known), known[:, 2].copy()
    is_placed = ~np.isnan(heights)
    new = np.flatnonzero(~is_placed)
    if not len(new):
        return known
    most_hosts = _MOST_COMPARISONS // len(new) + 100
    for area in np.unique(areas[new]):
        waiting = new[areas[new] == area]
        if len(waiting) >= _FEWEST_APART * max(is_placed[areas == area].sum(), 1):
            first = waiting[:_MOST_FITTED]
            others = np.flatnonzero(is_placed)
            host = others[(meanings[others] @ meanings[first].sum(axis=0)).argmax()]
            own = _fitted(meanings[first], areas[first], known[first])
            ground[first] = _offshore(_ground(own), ground[others], host=ground[host])
            heights[first], is_placed[first] = heights[host] + own[:, 2], True
            waiting = waiting[_MOST_FITTED:]
        # In waves, so that newcomers on a new topic find one another.
        for wave in filter(len, np.split(waiting, 3 ** np.arange(12))):
            hosts = np.flatnonzero(is_placed & (areas == area))[:most_hosts]
            hosts = hosts if len(hosts) else np.flatnonzero(is_placed)[:most_hosts]
            host = hosts[(meanings[wave] @ meanings[hosts].T).argmax(axis=1)]
            ground[wave], heights[wave] = ground[host] + _scatter(wave), heights[host]
            is_placed[wave] = True
    points = known.copy()
    points[new] = _points(_spaced(ground, new), heights)[new]
    return points


def _offshore(island: Ground, land: Ground, host: complex) -> Ground:
    """A new area goes to the free ground that is nearest to its nearest record."""
    clear = float(np.abs(island).max()) + _STRAIT
    land = land[:: len(land) // _MOST_FITTED + 1]
    for reach in count(clear, clear / 2):
        spots = host + reach * np.exp(2j * np.pi * np.arange(16) / 16)
        room = np.abs(spots[:, None] - land).min(axis=1)
        if room.max() >= clear:
            break
    return np.asarray(island + spots[room.argmax()], np.complex64)


def _fitted(meanings: Vectors, areas: Rows, earlier: Floats) -> Floats:
    everyone = np.arange(len(meanings))
    if len(everyone) < 3:
        return _points(2 * _scatter(everyone), np.zeros(len(everyone)))
    near = _neighbours(meanings, areas)
    axes = _main_axes(_smoothed(meanings, near, 2), 6)
    is_fresh = np.count_nonzero(~np.isnan(earlier[:, 0])) < max(len(everyone) / 10, 3)
    start = _ground(axes if is_fresh else with_newcomers(meanings, areas, earlier))
    start = (start - start.mean()) * (3 / max(float(start.std()), 1e-3))
    ground = settled(start + _scatter(everyone) / 20, near, areas)
    ground -= ground.mean()
    if is_fresh:  # Its long side is to lie as a screen's does.
        ground *= np.exp(-0.5j * np.angle((ground**2).sum()))
    else:
        ground *= np.exp(1j * np.angle((start * ground.conj()).sum()))
    ground.imag *= min(float(ground.real.std() / np.maximum(_ASPECT * ground.imag.std(), 1e-6)), 2)
    ground *= _REACH * math.sqrt(len(ground)) / np.abs(ground).mean()
    ground = _spaced(ground, everyone)
    return _points(ground, _heights(ground, axes, near))


def _neighbours(meanings: Vectors, areas: Rows) -> Rows:
    """For each row, the nearest others, the nearest first."""
    near = np.empty((len(meanings), min(max(len(meanings) // 6, 2), _NEIGHBOURS)), np.intp)
    for rows in np.array_split(np.arange(len(meanings)), len(meanings) // 200 + 1):
        likeness = meanings[rows] @ meanings.T
        likeness += (areas[rows, None] == areas) * np.float32(_SAME_AREA)
        taken = rows
        for rank in range(near.shape[1]):
            likeness[np.arange(len(rows)), taken] = -np.inf
            near[rows, rank] = taken = likeness.argmax(axis=1)
    return near


def _spaced(ground: Ground, moving: Rows) -> Ground:
    """Pushes apart those that are less than a unit from one another."""
    is_moving = np.zeros(len(ground), np.float32)
    is_moving[moving] = 1
    for turn in range(_SPACING_ROUNDS):
        # Sorted along narrow strips, in another direction each time, the next in order is close by.
        turned = ground * np.exp(2.4j * turn)
        order = np.argsort(np.floor(turned.imag) * 1e5 + turned.real)
        line = ground[order]
        moves = np.zeros_like(line)
        for offset in (1, 2):
            gaps = line[offset:] - line[:-offset]
            pushes = gaps * np.maximum(0.55 / (np.abs(gaps) + 1e-6) - 0.5, 0)
            moves[offset:] += pushes
            moves[:-offset] -= pushes
        ground[order] += moves * is_moving[order]
    return ground


def _heights(ground: Ground, axes: Floats, near: Rows) -> Floats:
    """The strongest difference in meaning that east and north do not already tell."""
    plane = np.column_stack([ground.real, ground.imag, np.ones(len(ground))])
    untold = axes - plane @ np.linalg.lstsq(plane, axes)[0]
    heights = _smoothed(_main_axes(untold, 1), near, 8)[:, 0]
    return np.asarray(heights * _RELIEF * np.abs(ground).mean())


def _main_axes(values: NDArray[np.floating], most: int) -> Floats:
    """The principal components, with the first one's spread as the unit."""
    centred = values - values.mean(axis=0)
    basis = np.random.default_rng(0).standard_normal((values.shape[1], most), np.float32)
    for _ in range(8):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    axes = (centred @ basis).astype(float)
    return np.asarray(axes / max(axes[:, 0].std(), 1e-3))


def _smoothed(values: NDArray[np.floating], near: Rows, rounds: int) -> NDArray[np.floating]:
    for _ in range(rounds):
        values = sum((values[column] for column in near.T), values) / (near.shape[1] + 1)
    return values


def _scatter(rows: Rows) -> Ground:
    """Distinct points within a unit of zero."""
    return ((0.5 + rows * 0.618034 % 1 / 2) * np.exp(2.39996j * rows)).astype(np.complex64)


def _ground(points: Floats) -> Ground:
    return np.asarray(points[:, 0] + 1j * points[:, 1], np.complex64)


def _points(ground: Ground, heights: Floats) -> Floats:
    return np.column_stack([ground.real, ground.imag, heights]).astype(float)
