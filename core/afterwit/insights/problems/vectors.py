"""The vectors that search has made of failures."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import batched

from afterwit.search.meaning import FEW, embed_now
from afterwit.search.service import Search
from afterwit.search.vector_index import VectorIndex
from afterwit.search.vectors import Vectors

_BATCH = 2000


def failure_views(search: Search, rows: Collection[int]) -> Iterator[tuple[int, Vectors]]:
    """By row, of the whole and of the title. More than a few are left to the index's build."""

    def read(some: Collection[int], index: VectorIndex) -> list[tuple[int, Vectors]]:
        if len(rows) <= FEW:
            embed_now(index, index.pending_among(some))
        # What is pending may still have the vectors of its earlier text.
        ready = set(some) - {one.row for one in index.pending_among(some)}
        return [(row, index.encoder.centred(one.matrix)) for row, one in index.views(ready).items()]

    for some in batched(rows, _BATCH):
        yield from search._meanings[0].using(partial(read, some)) or ()
