"""Unit vectors, and spherical k-means over them."""

import numpy as np
from numpy.typing import NDArray

type Vectors = NDArray[np.float32]


def unit(vectors: NDArray[np.floating]) -> Vectors:
    # To the bit what `np.linalg.norm` gives, which is slow to call some hundred times a query.
    lengths = np.sqrt(np.add.reduce(vectors * vectors, axis=-1, keepdims=True))
    return np.asarray(vectors / (lengths + 1e-9), np.float32)


def k_means(points: Vectors, centres: Vectors, rounds: int) -> Vectors:
    """Moves each centre to the middle of the points that are nearer to it than to any other."""
    for _ in range(rounds if len(centres) else 0):
        nearest = (points @ centres.T).argmax(axis=1)
        centres = unit((nearest == np.arange(len(centres))[:, None]).astype(np.float32) @ points)
    return centres
