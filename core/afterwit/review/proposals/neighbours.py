"""Near neighbours among many vectors, at a cost for each that does not grow with their number."""

import numpy as np
from numpy.typing import NDArray

from afterwit.search.vectors import Vectors, k_means

type Indexes = NDArray[np.intp]

_COMPARE_ALL_UP_TO = 3_000
_VECTORS_A_CENTRE = 400
_CELLS_A_VECTOR = 3
_BLOCK = 512


def near_pairs(vectors: Vectors, each: int) -> tuple[Indexes, Indexes]:
    """Pairs (lower index, higher index) that hold about the `each` nearest of every vector."""
    count = len(vectors)
    cells = [np.arange(count)] if count <= _COMPARE_ALL_UP_TO else _cells(vectors)
    if len(cells) > 1:
        each //= 2
    keys = [np.empty(0, np.intp)]
    for cell in cells:
        members = vectors[cell]
        keep = min(each + 1, len(cell))
        for start in range(0, len(cell), _BLOCK):
            scores = members[start : start + _BLOCK] @ members.T
            others = cell[np.argpartition(scores, -keep, axis=1)[:, -keep:]]
            own = cell[start : start + _BLOCK, None]
            keys.append((np.minimum(own, others) * count + np.maximum(own, others))[own != others])
    return np.divmod(np.unique(np.concatenate(keys)), count)


def _cells(vectors: Vectors) -> list[Indexes]:
    """Overlapping k-means cells. One that grows too large is cut, to keep the cost linear."""
    centres = k_means(vectors, vectors[::_VECTORS_A_CENTRE], rounds=3)
    chosen = np.argsort(vectors @ centres.T, axis=1)[:, -_CELLS_A_VECTOR:]
    cells = (np.flatnonzero((chosen == c).any(axis=1)) for c in range(len(centres)))
    return [
        piece
        for cell in cells
        if len(cell)
        for piece in np.array_split(cell, -(-len(cell) // _COMPARE_ALL_UP_TO))
    ]
