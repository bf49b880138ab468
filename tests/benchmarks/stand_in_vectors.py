"""Vectors for a large store, without the hour that embedding it would take.

Each record gets the real vectors of one of a hundred records of its kind, with noise. A scan takes
as long with any vectors, so these serve timings. They say nothing about quality.
"""

from itertools import cycle

import numpy as np

from afterwit.search.meaning import embed_now
from afterwit.search.vectors import unit

REALLY_EMBEDDED = 100
NOISE = 0.015


def add_stand_in_vectors(memory):
    for meaning in memory._search._meanings:
        meaning.using(_fill)


def _fill(index):
    random = np.random.default_rng(0)
    for kind in index.kinds:
        real = index.next_pending(kind, REALLY_EMBEDDED)
        embed_now(index, real)
        originals = cycle(index.views([item.row for item in real]).values())
        with index.database.transaction() as connection:
            for item, views in zip(index.next_pending(kind, -1), originals, strict=False):
                noisy = unit(views.matrix + random.normal(0, NOISE, views.matrix.shape))
                index.put(item.row, kind, b"", views._replace(matrix=noisy))
            connection.execute("DELETE FROM pending WHERE kind = ?", (kind,))
