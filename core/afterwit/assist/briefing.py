"""Lessons as Gemini reads them: with the failures and environments behind them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from afterwit.assist.prompts import quote, shorten
from afterwit.model.environments import describe_environment
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.store.evidence import assess_lesson
from afterwit.store.steering import may_steer
from afterwit.store.store import Store

_LONGEST_FIELD = 600
_LONGEST_ERROR = 900
_MOST_FAILURES = 2


def describe_lesson(
    store: Store, label: str, stored: Stored[Lesson], *, in_full: bool = False
) -> str:
    """`in_full` adds the document that it was taken from. Cues stay here: some are queries."""
    lesson, assessment = stored.record, assess_lesson(store, stored)
    fields = {
        "Title": lesson.title,
        "Rule": lesson.rule,
        "Cause": lesson.cause,
        "Prevention": lesson.prevention,
        "Applies to": lesson.applicability,
        "Does not apply to": lesson.counterexamples,
        "Component": lesson.component,
        "Versions": " ".join(f"{tool} {versions}" for tool, versions in lesson.versions.items()),
        "Error": lesson.error,
    }
    if in_full:
        fields["Its source says"] = lesson.description
    lines = [f"{name}: {shorten(text, _LONGEST_FIELD)}" for name, text in fields.items() if text]
    for failure in _latest(store, stored, "PREVENTS"):
        told = failure.record.error or failure.record.description or failure.record.title
        if told != lesson.error or failure.record.environment:
            place = _place(failure.record.environment)
            lines.append(f"The failure behind it{place}: {shorten(told, _LONGEST_ERROR)}")
    for verb, edge in (("Held", "SUPPORTED_BY"), ("Did not hold", "CONTRADICTED_BY")):
        places = [_place(outcome.record.environment) for outcome in _latest(store, stored, edge)]
        lines += [f"{verb}{place}" for place in dict.fromkeys(places) if place]
    standing = f"{lesson.state}, {assessment.tier}, confidence {assessment.confidence:.2f}"
    return f"[{label}] Lesson ({standing})\n{quote('\n'.join(lines))}"


def _latest(store: Store, lesson: Stored[Lesson], edge: str) -> list[Stored[Any]]:
    """Any member can attach evidence to a lesson, an approved one too."""
    quotable = (one for one in reversed(store.targets(lesson.id, edge)) if may_steer(store, one))
    return list(islice(quotable, _MOST_FAILURES))[::-1]


def _place(environment: Mapping[str, str]) -> str:
    return f" on {describe_environment(environment)}" if environment else ""
