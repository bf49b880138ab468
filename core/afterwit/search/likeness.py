"""The evidence from meaning that records fit a query."""

from collections.abc import Mapping, Sequence

import numpy as np

from afterwit.search.models.encoder import STYLES, Encoder, Vectors, unit
from afterwit.search.passages import LESSON_VIEWS
from afterwit.search.signals import Signals

# Lessons this alike say one thing twice, and are no evidence against each other.
_SAME_THING = 0.75
_STYLE_SHARPNESS = 12


def closest(encoder: Encoder, query: Vectors, views: Mapping[int, Vectors]) -> list[int]:
    """The rows by the cosine of their whole text, best first."""
    wholes = np.array([each[0] for each in views.values()]).reshape(-1, len(query))
    cosines = encoder.centred(wholes) @ encoder.centred(query)
    return [row for _, row in sorted(zip(-cosines, views, strict=True))]


def lesson_likeness(
    encoder: Encoder, query: Sequence[Vectors], views: Sequence[Vectors]
) -> list[Signals]:
    lessons, asked = encoder.centred(np.array(views)), encoder.centred(query[0])
    cosines = lessons @ asked
    whole = cosines[:, 0]
    # A lesson that fits stands out from the next best, which in a small store is a stock text.
    floor = (encoder.centred(encoder.references) @ asked).max()
    is_rival = lessons[:, 0] @ lessons[:, 0].T < _SAME_THING
    rivals = np.where(is_rival, whole, floor).max(axis=1, initial=floor)
    blended = unit(lessons.sum(axis=1)) @ asked
    style = _style_of(encoder, asked)
    return [
        {f"meaning_{view}": cosine for view, cosine in zip(LESSON_VIEWS, row, strict=True)}
        | {"meaning_lead": lead, "meaning_blended": blend, "stock_likeness": float(floor), **style}
        for row, lead, blend in zip(
            cosines.tolist(), (whole - rivals).tolist(), blended.tolist(), strict=True
        )
    ]


def failure_likeness(
    encoder: Encoder, query: Sequence[Vectors], views: Sequence[Vectors]
) -> list[Signals]:
    failures, asked = encoder.centred(np.array(views)), encoder.centred(np.array(query))
    whole = failures[:, 0] @ asked[0]
    blended = unit(failures.sum(axis=1)) @ unit(asked.sum(axis=0))
    return [
        {"meaning_whole": one, "meaning_blended": other}
        for one, other in zip(whole.tolist(), blended.tolist(), strict=True)
    ]


def _style_of(encoder: Encoder, asked: Vectors) -> Signals:
    """Any two error messages are alike, so a query that sounds like one has to fit better."""
    cosines = encoder.styles @ asked
    shares = np.exp(cosines * _STYLE_SHARPNESS)
    return {
        "sounds_like_error": float(cosines[STYLES.index("error")]),
        "sounds_like_symptom": float(shares[STYLES.index("symptom")] / shares.sum()),
    }
