"""How far two lessons explain their causes in the same words."""

import math
from collections import Counter
from collections.abc import Sequence

from afterwit.model.nodes import Lesson
from afterwit.review.proposals.alignment import SMOOTHING
from afterwit.review.proposals.neighbours import Indexes
from afterwit.text.markup import without_code
from afterwit.text.words import terms

_READ_CHARACTERS = 4_000


def cause_overlap(lessons: Sequence[Lesson], first: Indexes, second: Indexes) -> list[float]:
    """The TF-IDF cosine of each pair's causes. Code is left out: it says where, and not why."""
    if not len(first):
        return []
    counts = [Counter(terms(without_code(one.cause[:_READ_CHARACTERS]))) for one in lessons]
    holders = Counter(term for own in counts for term in own)
    rarity = {term: math.log((len(lessons) + SMOOTHING) / n) for term, n in holders.items()}
    weights = [{t: (1 + math.log(n)) * rarity[t] for t, n in own.items()} for own in counts]
    lengths = [math.hypot(*own.values()) or 1 for own in weights]

    def cosine(one: int, other: int) -> float:
        ours, theirs = weights[one], weights[other]
        shared = math.fsum(ours[term] * theirs[term] for term in ours.keys() & theirs)
        return shared / (lengths[one] * lengths[other])

    return list(map(cosine, first.tolist(), second.tolist()))
