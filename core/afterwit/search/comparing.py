"""What the indexes give to compare lessons with one another. A lesson is embedded if need be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.search.filtering import Condition
from afterwit.search.meaning import embed_now
from afterwit.search.passages import LESSON_VIEWS
from afterwit.search.service import Search
from afterwit.text.words import terms

if TYPE_CHECKING:
    from afterwit.search.vector_index import VectorIndex
    from afterwit.search.vectors import Vectors

_IN_ANY_STATE = Condition("1", (), is_narrow=False)
_READ_CHARACTERS = 2_000


def rows_like(search: Search, lesson: Stored[Lesson], each: int) -> set[int]:
    """The nearest lessons by words, and by the meaning of its whole text and of its rule."""

    def by_meaning(index: VectorIndex) -> list[int]:
        embed_now(index, index.pending_among([lesson.row]))
        own = index.views([lesson.row]).values()
        vectors = (one.matrix[LESSON_VIEWS.index(v)] for one in own for v in ("whole", "rule"))
        return [row for vector in vectors for row in index.nearest("lesson", vector, each)]

    record, words = lesson.record, search.ranker.words["lesson"]
    counts = Counter(terms(f"{record.title} {record.rule} {record.cause}"[:_READ_CHARACTERS]))
    by_words = words.best(counts, words.rarity(counts), _IN_ANY_STATE, each)
    return {*by_words, *(search._meanings[0].using(by_meaning) or ())}


def lesson_views(search: Search, rows: Sequence[int], views: Sequence[str]) -> list[Vectors] | None:
    """For each view, a row like those of `Search.embed` for each lesson. None without a model."""
    positions = [LESSON_VIEWS.index(view) for view in views]

    def read(index: VectorIndex) -> list[Vectors] | None:
        import numpy as np

        embed_now(index, index.pending_among(rows))
        found = {row: one.matrix[positions] for row, one in index.views(rows).items()}
        if not found:
            return None
        centred = dict(zip(found, map(index.encoder.centred, found.values()), strict=True))
        # Another process may have removed a lesson meanwhile.
        missing = np.zeros_like(next(iter(centred.values())))
        return list(np.stack([centred.get(row, missing) for row in rows], axis=1))

    return search._meanings[0].using(read)
