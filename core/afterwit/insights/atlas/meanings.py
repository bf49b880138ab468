"""A vector for each record: the model's, or one made from its title's words."""

import re
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from afterwit.insights.graph import Mask
from afterwit.search.vectors import Vectors, unit
from afterwit.text.topics import names_a_topic
from afterwit.text.words import terms_of_word

_WORD = re.compile(r"\b[^\W\d_][\w+#]{1,31}(?!\w)")
_WORD_DIMENSIONS = 384
_MOST_LENDERS = 3_000
_COMPONENT_WEIGHT = 0.8


def topic_terms(word: str) -> list[str]:
    return [term for term in terms_of_word(word) if names_a_topic(term)]


def of_words(titles: Sequence[str]) -> Vectors:
    """Hashed, so that a title's vector does not depend on the other titles."""
    columns: dict[str, list[tuple[int, int]]] = {}
    vectors = np.zeros((len(titles), _WORD_DIMENSIONS), dtype=np.float32)
    for vector, title in zip(vectors, titles, strict=True):
        for word in _WORD.findall(title):
            if word not in columns:
                columns[word] = [_hashed(term) for term in topic_terms(word)]
            for sign, column in columns[word]:
                vector[column] = 2 * sign - 1
    # In place, since those of 100,000 titles take 150 MB.
    vectors /= np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1))[:, None]
    return vectors


def of_model(
    ids: Sequence[str], titles: Sequence[str], built: Mapping[str, Vectors]
) -> tuple[Vectors, Mask]:
    """And which of them have none yet, and borrow that of the record with the closest title."""
    borrows = np.array([id_ not in built for id_ in ids])
    lenders = np.flatnonzero(~borrows)[:_MOST_LENDERS]
    vectors = np.array([built.get(id_, built[ids[lenders[0]]]) for id_ in ids])
    if borrows.any():
        offered = of_words([titles[row] for row in lenders])
        for rows in np.array_split(np.flatnonzero(borrows), int(borrows.sum()) // 1_000 + 1):
            likeness = of_words([titles[row] for row in rows.tolist()]) @ offered.T
            vectors[rows] = vectors[lenders[likeness.argmax(axis=1)]]
    return vectors, borrows


def add_components(vectors: Vectors, components: Sequence[str]) -> None:
    """Draws the records of one component together, by a direction that stands for its name."""
    rows_of: dict[str, list[int]] = {}
    for row, component in enumerate(components):
        if component:
            rows_of.setdefault(component.casefold(), []).append(row)
    for component, rows in rows_of.items():
        chance = np.random.default_rng(zlib.crc32(component.encode(errors="replace")))
        direction = unit(chance.uniform(-0.5, 0.5, (vectors.shape[1],)))
        vectors[rows] = unit(vectors[rows] + _COMPONENT_WEIGHT * direction)


def _hashed(term: str) -> tuple[int, int]:
    return divmod(zlib.crc32(term.encode()) % (2 * _WORD_DIMENSIONS), _WORD_DIMENSIONS)
