"""How far a lesson can be trusted, as a pure function of its evidence.

The number is the mean of a Beta distribution, times a factor for age. The constants are design
choices and not measurements; docs/reference/confidence.md shows what they add up to.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from afterwit.model.checks import check_hash
from afterwit.model.environments import (
    EnvironmentRow,
    applies,
    by_environment,
    is_split,
    suggest_versions,
)
from afterwit.model.nodes import Lesson, Outcome, Tier
from afterwit.model.past_fixes import HARVEST_SOURCE

_START = {"imported": 0.4, "reported": 0.5}
_ORIGINS = {"imported": "Taken from a document", "reported": "Reported by a person or an agent"}
_START_WEIGHT = 2.0
_RUN_WEIGHT = 2.0
_REPORT_WEIGHT = 0.5
_CONTRADICTION_FACTOR = 1.5
# A source's second outcome counts this share of its first, and each later one half as much again.
_REPEAT_SHARE = 0.1
_HALF_LIFE_DAYS = 365
_AGE_FLOOR = 0.5
_DAY = 86_400


class Testimony(Struct, frozen=True, kw_only=True):
    """One outcome, as it bears on one lesson."""

    outcome: Outcome
    supports: bool | None
    """None for a run that decided nothing."""
    source: str
    """The machine or person that it came from. Outcomes of one source are not independent."""
    is_run: bool
    """A run of the check on the user's or a teammate's machine; anything else is a report."""


class Reason(Struct, frozen=True):
    text: str
    change: float
    """What it adds to the confidence. The changes of all reasons add up to it."""


class Assessment(Struct, frozen=True, kw_only=True):
    tier: Tier
    confidence: float
    reasons: tuple[Reason, ...]
    supporting: int
    contradicting: int
    last_supported_at: float
    """When evidence last spoke for it; the lesson's own date if none has."""
    last_run_at: float
    environments: tuple[EnvironmentRow, ...]
    is_split: bool
    """It holds in one environment that it claims, and fails in another."""
    suggested_versions: dict[str, str]
    """A value for `Lesson.versions` that ends the split; empty when no version explains it."""

    @property
    def explanation(self) -> str:
        return " ".join(f"{reason.text} ({reason.change:+.2f})." for reason in self.reasons)


def assess(
    lesson: Lesson, testimonies: Sequence[Testimony], *, created_at: float, now: float
) -> Assessment:
    about_it, counted = _bearing_on(lesson, testimonies)
    supporting = [t for t in counted if t.supports]
    contradicting = [t for t in counted if t.supports is False]
    last_supported = _latest(supporting) or lesson.occurred_at or created_at
    steps = _steps(lesson, supporting, contradicting, max(0, now - last_supported) / _DAY)
    values = [0.0, *(round(value, 2) for _, value in steps)]
    reasons = [
        Reason(text, round(values[i + 1] - values[i], 2)) for i, (text, _) in enumerate(steps)
    ]
    for count, why in (
        (len(testimonies) - len(about_it), "of an earlier form of the check"),
        (len(about_it) - len(counted), "outside its version range"),
    ):
        if count:
            reasons.append(Reason(f"Not counted: {_counted(count, 'outcome')} {why}", 0))
    runs = [t for t in about_it if t.is_run]
    rows = by_environment(t.outcome for t in runs)
    return Assessment(
        tier="verified" if _has_proof(counted) else lesson.origin,
        confidence=values[-1],
        reasons=tuple(reasons),
        supporting=len(supporting),
        contradicting=len(contradicting),
        last_supported_at=last_supported,
        last_run_at=_latest(runs),
        environments=rows,
        is_split=is_split(rows, lesson.versions),
        suggested_versions=suggest_versions(rows, lesson.versions),
    )


def is_verified(lesson: Lesson, testimonies: Sequence[Testimony]) -> bool:
    return _has_proof(_bearing_on(lesson, testimonies)[1])


def _bearing_on(
    lesson: Lesson, testimonies: Sequence[Testimony]
) -> tuple[list[Testimony], list[Testimony]]:
    """Those about the check as it is now, and those of them within the lesson's versions."""
    current = check_hash(lesson.check) if lesson.check and testimonies else ""
    about_it = [t for t in testimonies if not t.is_run or t.outcome.check_hash == current]
    return about_it, [t for t in about_it if applies(lesson.versions, t.outcome.environment)]


def _has_proof(counted: Sequence[Testimony]) -> bool:
    return any(t.is_run and t.supports for t in counted)


def _steps(
    lesson: Lesson, supporting: list[Testimony], contradicting: list[Testimony], days: float
) -> list[tuple[str, float]]:
    """Each influence, with the confidence once it is taken into account."""
    value = _START[lesson.origin]
    origin = "Taken from a commit" if lesson.source == HARVEST_SOURCE else _ORIGINS[lesson.origin]
    steps = [(origin, value)]
    in_favour = value * _START_WEIGHT + _weight(supporting)
    total = _START_WEIGHT + _weight(supporting)
    if supporting:
        value = in_favour / total
        steps.append((f"Supported by {_summary(supporting)}", value))
    if contradicting:
        value = in_favour / (total + _CONTRADICTION_FACTOR * _weight(contradicting))
        steps.append((f"Contradicted by {_summary(contradicting)}", value))
    aged = value * (_AGE_FLOOR + (1 - _AGE_FLOOR) * 0.5 ** (days / _HALF_LIFE_DAYS))
    if days >= 1:
        steps.append((f"Not confirmed for {_counted(int(days), 'day')}", aged))
    return steps


def _weight(testimonies: Sequence[Testimony]) -> float:
    by_source = defaultdict(list)
    for testimony in testimonies:
        by_source[testimony.source].append(_RUN_WEIGHT if testimony.is_run else _REPORT_WEIGHT)
    total = 0.0
    for weights in by_source.values():
        first, *repeats = sorted(weights, reverse=True)
        total += first + sum(w * _REPEAT_SHARE * 0.5**n for n, w in enumerate(repeats))
    return total


def _summary(testimonies: Sequence[Testimony]) -> str:
    parts = []
    for is_run, what, link, source in (
        (True, "run", "on", "machine"),
        (False, "report", "from", "source"),
    ):
        if sources := [t.source for t in testimonies if t.is_run is is_run]:
            parts.append(
                f"{_counted(len(sources), what)} {link} {_counted(len(set(sources)), source)}"
            )
    return " and ".join(parts)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _latest(testimonies: Sequence[Testimony]) -> float:
    return max((testimony.outcome.occurred_at for testimony in testimonies), default=0)
