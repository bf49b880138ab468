"""The vectors that lessons are compared by. They are those of the search index."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from afterwit.model.progress import Progress
from afterwit.review.proposals.word_vectors import embed_words
from afterwit.search.comparing import lesson_views
from afterwit.search.service import Search
from afterwit.search.vectors import Vectors, unit

type Embed = Callable[[Mapping[str, str]], Mapping[str, Vectors]]
"""From terms with their words to vectors. It may leave out rare terms."""

_VIEWS = ("rule", "cause", "error", "whole")
# The whole lesson also tells how its failure looks, which look-alikes share.
_WHOLE_IN_GIST = 0.6
_BATCH = 1_000


@dataclass(frozen=True, slots=True)
class Meaning:
    """Unit vectors, a row for each lesson."""

    gists: Vectors
    rules: Vectors
    causes: Vectors
    errors: Vectors
    wholes: Vectors
    embed_names: Embed
    embed_words: Embed


def meaning_of(
    search: Search, rows: Sequence[int], folder: Path, progress: Progress, *, is_part: bool
) -> Meaning | None:
    """None without a working model."""
    batches = []
    for number, batch in enumerate(batched(rows, _BATCH)):
        progress("Reading lessons", number * _BATCH, len(rows))
        if (found := lesson_views(search, batch, _VIEWS)) is None:
            return None
        batches.append(found)
    rules, causes, errors, wholes = map(np.concatenate, zip(*batches, strict=True))
    return Meaning(
        gists=unit(rules + causes + _WHOLE_IN_GIST * wholes),
        rules=rules,
        causes=causes,
        errors=errors,
        wholes=wholes,
        embed_names=partial(embed_words, search, folder / "names.msgpack", is_part=is_part),
        embed_words=partial(
            embed_words, search, folder / "words.msgpack", is_part=is_part, adds=False
        ),
    )
