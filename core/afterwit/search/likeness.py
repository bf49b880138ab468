"""The evidence from meaning that records fit a query."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.search.calibration import Signals
from afterwit.search.models.encoder import STYLES, Encoder
from afterwit.search.passages import LESSON_VIEWS
from afterwit.search.signals import mean_of_best
from afterwit.search.vector_index import Views
from afterwit.search.vectors import Vectors, unit

# Lessons this alike say one thing twice, and are no evidence against each other.
_SAME_THING = 0.75
_STYLE_SHARPNESS = 12
# The store's centre starts as that of so many stock texts, since a few lessons have none.
_STOCK_IN_CENTRE = 4


class Likeness(NamedTuple):
    signals: list[Signals]
    rivals: list[list[int]]
    """For each lesson, the near ones that say something else."""
    crowding: float
    """The mean cosine between the near lessons."""


def closest(encoder: Encoder, query: Vectors, views: Mapping[int, Views]) -> list[int]:
    """The rows by the cosine of their closest passage or cue, best first."""
    if not (scanned := [each.scanned for each in views.values()]):
        return []
    every = encoder.centred(np.concatenate(scanned))
    starts = np.cumsum([0, *map(len, scanned[:-1])])
    best = np.maximum.reduceat(np.vecdot(every, encoder.centred(query)), starts)
    cosines = dict(zip(views, best.tolist(), strict=True))
    return sorted(cosines, key=lambda row: (-cosines[row], row))


def lesson_likeness(
    encoder: Encoder, query: Vectors, lessons: Sequence[Views], near: Sequence[int]
) -> Likeness:
    """`near` are the positions of the lessons that each one is judged beside."""
    asked, stock = encoder.centred(query), encoder.centred(encoder.references)
    plain = np.array([lesson.fixed[0] for lesson in lessons])
    wholes = encoder.centred(plain)
    stock_centres = np.tile(encoder.centre, (_STOCK_IN_CENTRE, 1))
    centre: Vectors = np.concatenate([plain[near], stock_centres]).mean(axis=0, dtype=np.float32)
    # A lesson that fits stands out from the next best, which in a small store is a stock text.
    floor = float((stock @ asked).max())
    scene = {"meaning_of_stock": floor, **_style_of(encoder, asked)}
    every = [_own_likeness(encoder, query, lesson, centre) | scene for lesson in lessons]
    between = wholes @ wholes[near].T
    is_rival = between < _SAME_THING

    def of_rivals(name: str, otherwise: float) -> NDArray[np.float64]:
        return np.where(is_rival, [every[at][name] for at in near], otherwise)

    leads = {"meaning_lead": "meaning_whole", "meaning_best_lead": "closest"}
    for lead, name in (leads | {"meaning_blended_lead": "with_cues"}).items():
        for signals, rival in zip(every, of_rivals(name, floor).max(1, initial=floor), strict=True):
            signals[lead] = signals[name] - float(rival)
    rivals = [[at for at, is_one in zip(near, row, strict=True) if is_one] for row in is_rival]
    for signals, others, whole in zip(every, rivals, wholes, strict=True):
        usual = mean_of_best([every[at]["in_store"] for at in others])
        signals["meaning_over_others"] = signals["in_store"] - max(usual, 0)
        # "How can I contribute?" is seldom the answer, however near.
        signals["meaning_is_trouble"] = float((stock @ whole).max())
    apart = between[near][is_rival[near]]
    return Likeness(every, rivals, float(apart.mean()) if apart.size else 0)


def failure_likeness(
    encoder: Encoder, query: Sequence[Vectors], views: Sequence[Views]
) -> list[Signals]:
    failures = encoder.centred(np.array([each.fixed for each in views]))
    asked = encoder.centred(np.array(query))
    whole = failures[:, 0] @ asked[0]
    blended = unit(failures.sum(axis=1)) @ unit(asked.sum(axis=0))
    return [
        {"meaning_whole": one, "meaning_blended": other}
        for one, other in zip(whole.tolist(), blended.tolist(), strict=True)
    ]


def _own_likeness(encoder: Encoder, query: Vectors, lesson: Views, centre: Vectors) -> Signals:
    """Cues only ever add: a lesson is never harder to find for having one more."""
    asked, fixed = encoder.centred(query), encoder.centred(lesson.fixed)
    cosines = (fixed @ asked).tolist()
    blend, told = unit(fixed.sum(axis=0)), unit(lesson.fixed[0] + lesson.passages.sum(axis=0))
    blended = with_cues = float(blend @ asked)
    plain_blended = float(told @ query)
    if len(lesson.cues):
        cues = unit(encoder.centred(lesson.cues).sum(axis=0))
        with_cues = max(blended, float(unit(blend + cues) @ asked))
        plain_cues = unit(lesson.cues.sum(axis=0))
        plain_blended = max(plain_blended, float(unit(told + plain_cues) @ query))
    best = float((encoder.centred(lesson.scanned) @ asked).max())
    return {
        f"meaning_{view}": cosine for view, cosine in zip(LESSON_VIEWS, cosines, strict=True)
    } | {
        "closest": best,
        "with_cues": with_cues,
        "in_store": float((unit(lesson.scanned - centre) @ unit(query - centre)).max()),
        "meaning_blended": blended,
        "meaning_best_gain": best - cosines[0],
        "meaning_cue_gain": with_cues - blended,
        "meaning_plain_blended": plain_blended,
        "meaning_plain_best": float((lesson.scanned @ query).max()),
    }


def _style_of(encoder: Encoder, asked: Vectors) -> Signals:
    """Any two error messages are alike, so a query that sounds like one has to fit better."""
    cosines = encoder.styles @ asked
    shares = np.exp(cosines * _STYLE_SHARPNESS)
    return {
        "meaning_sounds_like_error": float(cosines[STYLES.index("error")]),
        "meaning_sounds_like_symptom": float(shares[STYLES.index("symptom")] / shares.sum()),
    }
