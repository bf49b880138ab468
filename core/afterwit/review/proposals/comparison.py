"""Compares lessons by meaning and by aligned words, with the technology taken out.

docs/internals/generalization.md says on what the weights and limits were chosen.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress
from afterwit.review.proposals.alignment import Alignment
from afterwit.review.proposals.causes import cause_overlap
from afterwit.review.proposals.links import Link, Relation
from afterwit.review.proposals.meaning import Meaning
from afterwit.review.proposals.neighbours import Indexes, near_pairs
from afterwit.review.proposals.wording import is_about_trouble, page_of, squeezed, states_a_cause
from afterwit.search.vectors import Vectors, unit
from afterwit.text.polarity import are_opposite

type Flags = NDArray[np.bool_]

_CANDIDATES = 16
# Of aligned words, gists, summaries of words, and technologies.
_WEIGHTS = np.array([0.7, 0.55, 0.18, -0.07], np.float32)
# Without a model only equal words match, which scores about this much lower.
_WORDS_ONLY_GAIN = 2.2

# Lessons on one subject are all alike, so a pair counts for what it has beyond its neighbours.
_USUAL_OF = 8
_LEAST_USUAL = 0.21
_USUAL_WEIGHT = 0.5
_LEAST_STRENGTH = 0.38
# Two faults in one part share a subject too. What tells a shared cause is how it is explained.
_USUAL_CAUSE_OVERLAP = 0.12
# Above this usual score, components are parts of one product, and no different technologies.
_CROWDED = 0.3
# Across technologies no subject explains a likeness, so less of it will do.
_LEAST_STRENGTH_ACROSS = 0.2
_RULE_WEIGHT_ACROSS = 0.25
_PLAINLY_CLOSE = 0.6

_SAME_TECHNOLOGY = 0.7
_SAME_ERROR = 0.6
_SAME_CAUSE = 0.55
_SAME_CAUSE_IN_WORDS = 0.4
_SAME_LESSON = 0.88
_SAME_LESSON_IN_WORDS = 0.8
_SAME_LESSON_IF_SO_WORDED = 0.75
# When two people write up one thing: the cosine of their whole texts, and the pair's strength.
_SAME_SUBJECT = 0.65
_RETOLD = 0.52
_RETOLD_WITHOUT_A_CAUSE = 0.45
_RETOLD_BRIEFLY = 0.42
# Lessons and rules that are less alike than this are about different things, whatever they negate.
_OPPOSABLE = 0.26
_OPPOSABLE_RULES = 0.7

_BLOCK = 4_096


def compare(
    lessons: Mapping[str, Lesson],
    meaning: Meaning | None,
    progress: Progress,
    only: Collection[str] = (),
) -> list[Link]:
    """With `only`, just the links of those lessons."""
    if len(lessons) < 2:
        return []
    ids, records = list(lessons), list(lessons.values())
    progress("Comparing lessons", 0, 3)
    alignment = Alignment(records, meaning.embed_words if meaning else None)
    progress("Comparing lessons", 1, 3)
    pairs = _by_meaning(records, alignment, meaning) if meaning else _by_words(records, alignment)
    progress("Comparing lessons", 2, 3)

    relations, strengths = _relations(records, pairs)
    first, second = pairs.first, pairs.second
    links = []
    asked = np.array([not only or key in only for key in ids])
    for relation, holds in relations.items():
        chosen = holds & (asked[first] | asked[second])
        columns = (column[chosen].tolist() for column in (first, second, strengths))
        for one, other, strength in zip(*columns, strict=True):
            links.append(Link(ids[one], ids[other], relation, round(min(strength, 1), 3)))
    progress("Comparing lessons", 3, 3)
    return links


@dataclass(frozen=True, slots=True)
class _Pairs:
    first: Indexes
    second: Indexes
    scores: Vectors
    rules: Vectors
    """How alike the rules alone are."""
    same_technology: Flags
    duplicate: Flags
    same_subject: Flags
    look_alike: Flags
    """They have a technology or an error in common, but not a cause."""


def _relations(lessons: list[Lesson], pairs: _Pairs) -> tuple[dict[Relation, Flags], Vectors]:
    """The pairs for which each relation holds, and every pair's strength."""
    first, second = pairs.first, pairs.second
    usual = _usual_scores(pairs, len(lessons))
    usual = (usual[first] + usual[second]) / 2
    troubled = _both(map(is_about_trouble, lessons), first, second)
    explained = _both((lesson.cause for lesson in lessons), first, second)
    plain = _both(map(states_a_cause, lessons), first, second) & (usual < _CROWDED)
    across = plain & ~pairs.same_technology
    strengths = pairs.scores - _USUAL_WEIGHT * usual + across * _RULE_WEIGHT_ACROSS * pairs.rules

    retold = np.where(
        explained, pairs.same_subject & (strengths >= _RETOLD), strengths >= _RETOLD_WITHOUT_A_CAUSE
    )
    retold |= plain & ~across & ~pairs.look_alike & (strengths >= _RETOLD_BRIEFLY)
    duplicate = pairs.duplicate | (retold & troubled & ~_same(map(page_of, lessons), first, second))
    opposite = duplicate | (strengths >= _OPPOSABLE) | (pairs.rules >= _OPPOSABLE_RULES)
    opposite[opposite] = [
        are_opposite(lessons[one].rule, lessons[other].rule)
        for one, other in zip(first[opposite], second[opposite], strict=True)
    ]

    stories = explained & ~plain & ~duplicate & (strengths >= _LEAST_STRENGTH_ACROSS)
    overlap = np.array(cause_overlap(lessons, first[stories], second[stories]))
    strengths[stories] += overlap - _USUAL_CAUSE_OVERLAP
    close = strengths >= np.where(across, _LEAST_STRENGTH_ACROSS, _LEAST_STRENGTH)
    related = close & troubled & ~pairs.look_alike & ~duplicate
    # Without their causes it is only a guess that they share one, so they are asked about last.
    strengths[related & ~explained] = _LEAST_STRENGTH
    linked = np.zeros(len(lessons), np.bool_)
    linked[first[related]] = linked[second[related]] = True
    return {
        "duplicate": duplicate,
        "opposite": opposite,
        "shared_rule": related,
        "look_alike": pairs.look_alike & linked[first] & linked[second],
    }, strengths


def _by_meaning(lessons: list[Lesson], alignment: Alignment, meaning: Meaning) -> _Pairs:
    names = sorted({lesson.component for lesson in lessons} - {""})
    named = meaning.embed_names({name: name for name in names})
    nameless = np.zeros_like(meaning.gists[0])
    technologies = np.stack([named.get(lesson.component, nameless) for lesson in lessons])
    along = (meaning.gists * technologies).sum(axis=1, keepdims=True)
    gists = _centred(unit(meaning.gists - along * technologies))
    summaries = _centred(alignment.summaries())

    first, second = near_pairs(unit(2 * gists + summaries), _CANDIDATES)
    words = alignment.scores(first, second)
    gist, summary, technology, rule, cause, error, whole = (
        _cosines(vectors, first, second)
        for vectors in (
            gists,
            summaries,
            technologies,
            meaning.rules,
            meaning.causes,
            meaning.errors,
            meaning.wholes,
        )
    )
    cause = np.where(_both((lesson.cause for lesson in lessons), first, second), cause, rule)
    same_technology = technology >= _SAME_TECHNOLOGY
    compatible = same_technology | ~_both((one.component for one in lessons), first, second)
    scores = _WEIGHTS @ np.stack([words, gist, summary, technology])
    causes_differ = (cause < _SAME_CAUSE) & (scores < _PLAINLY_CLOSE)
    needed = np.where(words >= _SAME_LESSON_IN_WORDS, _SAME_LESSON_IF_SO_WORDED, _SAME_LESSON)
    same_text = np.minimum(rule, cause) >= needed
    return _Pairs(
        first,
        second,
        scores=scores,
        rules=rule,
        same_technology=same_technology,
        same_subject=whole >= _SAME_SUBJECT,
        duplicate=compatible & (same_text | _equal(lessons, "rule", first, second)),
        look_alike=(same_technology | (error >= _SAME_ERROR)) & causes_differ,
    )


def _by_words(lessons: list[Lesson], alignment: Alignment) -> _Pairs:
    first, second = near_pairs(alignment.summaries(), _CANDIDATES)
    words = alignment.scores(first, second)
    same_technology = _equal(lessons, "component", first, second)
    compatible = same_technology | ~_both((one.component for one in lessons), first, second)
    same_text = (words >= _SAME_LESSON_IN_WORDS) | _equal(lessons, "rule", first, second)
    alike = same_technology | _equal(lessons, "error", first, second)
    return _Pairs(
        first,
        second,
        scores=words * np.float32(_WORDS_ONLY_GAIN),
        rules=words,
        same_technology=same_technology,
        same_subject=_equal(lessons, "title", first, second),
        duplicate=compatible & same_text,
        look_alike=alike & (words < _SAME_CAUSE_IN_WORDS),
    )


def _centred(vectors: Vectors) -> Vectors:
    """Takes out what all have in common. A few lessons say little about what that is."""
    return unit(vectors - vectors.sum(axis=0) / (len(vectors) + 10))


def _both(of_each: Iterable[object], first: Indexes, second: Indexes) -> Flags:
    holds = np.array([*map(bool, of_each)])
    return np.asarray(holds[first] & holds[second])


def _equal(lessons: list[Lesson], name: str, first: Indexes, second: Indexes) -> Flags:
    return _same((squeezed(getattr(lesson, name)) for lesson in lessons), first, second)


def _same(texts: Iterable[str], first: Indexes, second: Indexes) -> Flags:
    numbers = {"": 0}
    values = np.array([numbers.setdefault(text, len(numbers)) for text in texts])
    return np.asarray((values[first] == values[second]) & (values[first] > 0))


def _cosines(vectors: Vectors, first: Indexes, second: Indexes) -> Vectors:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
    return np.concatenate(
        [np.einsum("ij,ij->i", vectors[first[block]], vectors[second[block]]) for block in blocks]
    )


def _usual_scores(pairs: _Pairs, count: int) -> Vectors:
    """A lesson in vague words is somewhat near to many; this is how near."""
    distinct = np.tile(~pairs.duplicate, 2)
    owners = np.concatenate([pairs.first, pairs.second])[distinct]
    scores = np.tile(pairs.scores, 2)[distinct]
    order = np.lexsort((-scores, owners))
    owners, scores = owners[order], scores[order]
    nearest = np.arange(len(owners)) - np.searchsorted(owners, owners) < _USUAL_OF
    totals = np.bincount(owners[nearest], scores[nearest], minlength=count)
    return np.maximum(totals / _USUAL_OF, _LEAST_USUAL).astype(np.float32)
