"""The records that a qualified case becomes."""

import textwrap

from afterwit.model.captures import Repair
from afterwit.model.cues import checked_cues
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.qualification import Case, confidence_level, listed_value
from afterwit.patterns.proof import proved_guards
from afterwit.text import sentences
from afterwit.text.masking import mask

_LONGEST_TITLE = 160


def signature(case: Case) -> list[str]:
    """What two cases share when one is an exact repeat of the other."""
    cause = case.cause
    parts = (
        case.expectation.invariant,
        cause.layer,
        cause.failure_mode,
        cause.component,
        case.lesson.rule,
    )
    return [" ".join(mask(part).casefold().split()) for part in parts]


def account(case: Case) -> str:
    """Of mixed feedback, only the part that broke a prior expectation is kept."""
    return (case.failure_portion if case.classification == "mixed" else case.summary).strip()


def headline(text: str) -> str:
    line = " ".join(mask(text).split())
    if len(line) <= _LONGEST_TITLE:
        return line
    return textwrap.wrap(line[: 2 * _LONGEST_TITLE], _LONGEST_TITLE - 1)[0] + "…"


def first_sentence(rule: str) -> str:
    return headline(sentences.first_sentence(mask(rule)))


def lesson_from(case: Case, project: str, agent: str, now: float) -> Lesson:
    text = case.lesson
    return Lesson(
        title=text.title.strip() or first_sentence(text.rule),
        rule=text.rule.strip(),
        cause=case.cause.evidence.strip(),
        prevention=text.prevention.strip(),
        verification=text.verification.strip(),
        error=case.observed.error.strip() or case.observed.outcome.strip(),
        description=account(case),
        applicability=text.applicability.strip(),
        counterexamples=text.counterexamples.strip(),
        component=case.cause.component.strip(),
        cause_layer=listed_value(case.cause.layer),
        failure_mode=listed_value(case.cause.failure_mode),
        tags=text.tags,
        cues=checked_cues(text.cues, "lesson.cues"),
        guards=proved_guards(text.guards, "lesson.guards"),
        project=project,
        recorded_by=agent,
        occurred_at=now,
    )


def failure_from(case: Case, lesson_id: str, project: str, agent: str, now: float) -> Failure:
    title, told = headline(account(case)), account(case)
    details = {
        "Expectation's source": case.expectation.source,
        "Expectation's evidence": case.expectation.evidence,
        "Cause": case.cause.evidence,
        "Recurrence risk": case.observed.recurrence_risk,
    }
    outcome = case.observed.outcome.strip()
    return Failure(
        title=title,
        error=case.observed.error.strip(),
        description=f"{told}\n\n{outcome}" if title.endswith("…") else outcome,
        expectation=case.expectation.invariant.strip(),
        impact=case.observed.impact.strip(),
        component=case.cause.component.strip(),
        project=project,
        environment={name.lower(): version for name, version in case.environment.items()},
        details={label: value.strip() for label, value in details.items() if value.strip()},
        occurred_at=now,
        recorded_by=agent,
        prevented_by=(lesson_id,),
    )


def repair_from(case: Case, lesson_id: str, failure_id: str) -> Repair:
    return Repair(
        title=headline(case.cause.recommended_change),
        change=case.cause.recommended_change.strip(),
        verification=case.cause.verification.strip(),
        confidence=confidence_level(case.cause.confidence) or "unknown",
        lesson=lesson_id,
        failure=failure_id,
    )
