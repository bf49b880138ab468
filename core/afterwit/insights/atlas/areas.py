"""Divides records into areas by meaning. The same records give the same areas on any machine.

The areas are fitted to the oldest records, so arrivals change none until there are half as many
again.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from afterwit.insights.graph import Floats, Rows
from afterwit.search.vectors import Vectors, k_means, unit

_MOST_AREAS = 20
_MOST_FITTED = 3_000
_GROWTH = 1.5
_ALL_FITTED_UP_TO = 16
# Many small groups, merged, depend far less on the seeds than a few large ones do.
_SEEDS_AN_AREA = 4
_SAME_TOPIC = 0.85
_FEWEST_ON_A_NEW_TOPIC = 4
_NEW_TOPIC_LEAD = 0.15


def founders(times: Floats) -> Rows:
    """The rows that areas are fitted to, given when each happened."""
    count = len(times)
    if count > _ALL_FITTED_UP_TO:
        steps = math.floor(math.log(count / _ALL_FITTED_UP_TO, _GROWTH) + 1e-9)
        count = int(_ALL_FITTED_UP_TO * _GROWTH**steps)
    return np.sort(np.argsort(times, kind="stable")[:count])


def divide(
    points: Vectors, fitted: Rows, later: Rows, named: Sequence[list[int]]
) -> tuple[Rows, Vectors]:
    """Each point's area, and how typical of it the point is.

    Those of `later` that share a new topic get an area for it. `named` has the rows of the areas
    that people named, and two of those are not merged into one.
    """
    old = points[fitted[:_MOST_FITTED]]
    centres = _centres(old)
    least = max(len(fitted) / 50, _FEWEST_ON_A_NEW_TOPIC)
    first_new = len(centres)
    centres = np.vstack([centres, *_new_topics(points[later[:_MOST_FITTED]], old, centres, least)])
    new_topics = slice(first_new, len(centres))
    taken: dict[int, Vectors] = {}
    for rows in filter(None, named):
        home, middle = home_of(_nearest(points[rows], centres)), unit(points[rows].sum(axis=0))
        if home in taken and taken[home] @ middle < _SAME_TOPIC:
            centres[home] = taken[home]
            home, centres = len(centres), np.vstack([centres, middle])
        taken.setdefault(home, middle)
    likeness = (points @ centres.T).round(4)
    # An arrival moves no old record, but those that were named together stay together.
    likeness[np.setdiff1d(fitted, list(chain(*named))).astype(np.intp), new_topics] = -1
    return np.unique(likeness.argmax(axis=1), return_inverse=True)[1], likeness.max(axis=1)


def home_of(areas: Rows) -> int:
    return int(np.bincount(areas).argmax())


def _new_topics(points: Vectors, old: Vectors, centres: Vectors, least: float) -> list[Vectors]:
    """The middles of groups that are far more like one another than like any area's records."""
    if len(points) < least:
        return []
    area, group = _nearest(old, centres), _nearest(points, _centres(points))
    means = np.array([old[area == number].mean(axis=0) for number in np.unique(area)])
    found = []
    for members in (points[group == number] for number in np.unique(group)):
        if (count := len(members)) >= least:
            total = members.sum(axis=0)
            mutual = (total @ total - (members**2).sum()) / (count * (count - 1))
            if mutual > (means @ total).max() / count + _NEW_TOPIC_LEAD:
                found.append(unit(total))
    return found


def _centres(points: Vectors) -> Vectors:
    """The first points are the seeds."""
    wanted = min(math.ceil(0.8 * math.sqrt(len(points))), _MOST_AREAS)
    group = _nearest(points, k_means(points, points[: wanted * _SEEDS_AN_AREA], rounds=6))
    sums = np.array([points[group == number].sum(axis=0) for number in np.unique(group)])
    return k_means(points, unit(_merged(sums, wanted)), rounds=6)


def _nearest(points: Vectors, centres: Vectors) -> Rows:
    # Rounded, so that a processor's last digit does not break a tie.
    return np.asarray((points @ centres.T).round(4).argmax(axis=1))


def _merged(sums: Vectors, wanted: int) -> Vectors:
    """Joins the two groups that lose the least coherence by it, again and again."""
    while len(sums) > 1:
        products = sums @ sums.T
        squares = products.diagonal()
        lengths = np.sqrt(squares)
        joined = np.sqrt(np.maximum(squares[:, None] + squares + 2 * products, 0))
        loss = (lengths[:, None] + lengths - joined).round(4)
        if len(sums) <= wanted:
            loss[products < _SAME_TOPIC * lengths[:, None] * lengths] = np.inf
        np.fill_diagonal(loss, np.inf)
        first, second = np.unravel_index(loss.argmin(), loss.shape)
        if np.isinf(loss[first, second]):
            break
        sums[first] += sums[second]
        sums = np.delete(sums, second, axis=0)
    return sums
