"""Which of the keys that share a mark are one problem."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.insights.problems.sameness import LEAST_LIKENESS, Mark, Reading, mean_the_same

MOST_COMPARED = 40
"""A word that more titles than this have tells nothing. That bounds what a new failure costs."""

_SCALE = 400  # no part of a unit vector of these models is over 127 / 400


class Candidate(NamedTuple):
    reading: Reading
    vector: bytes | None


def packed(reading: Reading, whole_and_title: NDArray[np.float32]) -> bytes:
    """In whole numbers, whose products are the same on every machine and in every order."""
    views = whole_and_title[[0, 0] if reading.form == "document" else [0, 1]]
    return np.clip(np.rint(views * _SCALE), -127, 127).astype(np.int8).tobytes()


def links_among(mark: Mark, candidates: Sequence[Candidate]) -> Iterator[tuple[str, str]]:
    """Pairs of keys, and no more of them than it takes to connect those that belong together."""
    logs = [one.reading.key for one in candidates if one.reading.form == "output"]
    if mark is not Mark.WORDS and logs:
        yield from ((logs[0], one.reading.key) for one in candidates if one.reading.key != logs[0])
        return
    embedded = [one for one in candidates if one.vector]
    if len(embedded) < 2 or len(candidates) > MOST_COMPARED:
        return
    every = np.frombuffer(b"".join(one.vector or b"" for one in embedded), np.int8)
    vectors = every.reshape(len(embedded), -1).astype(np.float32)
    # Not a matrix product, which would wake a pool of threads for each of these small jobs.
    likeness = np.vecdot(vectors[:, None], vectors) / (2 * _SCALE**2)
    group = list(range(len(embedded)))
    for first, second in np.argwhere(likeness >= LEAST_LIKENESS).tolist():
        if first < second and group[first] != group[second]:
            one, other = embedded[first].reading, embedded[second].reading
            if mean_the_same(one, other, float(likeness[first, second])):
                kept, joined = group[first], group[second]
                group = [kept if each == joined else each for each in group]
                yield one.key, other.key
