"""Conflicts between a lesson and what happened since."""

from collections.abc import Iterator
from typing import Any

from afterwit.model.checks import check_hash
from afterwit.model.environments import (
    applies,
    describe_environment,
)
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.items import (
    DEFER,
    MARK_STALE,
    NARROW,
    RETIRE,
    REWRITE,
    Choice,
    Item,
    item_id,
    subject_of,
)
from afterwit.review.lineage import is_live
from afterwit.review.queues.state import ReviewState, Source
from afterwit.review.undone import standing_steps
from afterwit.text.phrases import counted

_IS_CONTRADICTED = "EXISTS (SELECT 1 FROM edges WHERE source = id AND type = 'CONTRADICTED_BY')"
_KEEP = Choice("dismiss", "Keep it")
_CAME_BACK = (Choice("restore", "Restore the lesson"), Choice("dismiss", "Leave it out"), DEFER)


def _contradicted_lesson(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    for lesson in filter(is_live, state.lessons([lesson_id])):
        versions, check = lesson.record.versions, lesson.record.check
        current_check = check_hash(check) if check else ""
        contradicting = state.targets(lesson.id, "CONTRADICTED_BY")
        against = [
            outcome
            for outcome in state.unanswered(lesson.id, contradicting)
            if applies(versions, outcome.record.environment)
            if outcome.record.check_hash in ("", current_check)
        ]
        if not against:
            return
        suggested = state.assess(lesson).suggested_versions
        why = f"It is contradicted by {counted(len(against), 'outcome')}"
        if environment := against[-1].record.environment:
            why += f", the latest on {describe_environment(environment)}"
        choices: tuple[Choice, ...] = (MARK_STALE, _KEEP, NARROW, REWRITE, RETIRE, DEFER)
        if suggested:
            ranges = ", ".join(f"{name} {wanted}" for name, wanted in suggested.items())
            why += f". Every run that held was on {ranges}"
            limit = Choice("narrow", f"Limit it to {ranges}")
            choices = (limit, _KEEP, MARK_STALE, REWRITE, RETIRE, DEFER)
        yield Item(
            id=item_id(
                "against", subject_of(lesson.id), [lesson], _shared(lesson, against), suggested
            ),
            queue="conflict",
            title=lesson.record.title,
            why=why + ".",
            lessons=(lesson,),
            choices=choices,
            since=against[0].created_at,
            scope=lesson.scope,
            evidence=tuple(against),
            suggested_versions=suggested,
        )


def _returned_failure(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    if lesson := state.get(lesson_id, Lesson):
        twins = state.lessons(state.groups.twins(lesson_id))
        signs = [*state.targets(lesson_id, "PREVENTS"), *twins]
        signs = [s for s in state.unanswered(lesson.id, signs) if s.created_at > lesson.created_at]
        if not signs:
            return
        steps = standing_steps(state.store.history(lesson.id))
        left_at = max((s.at for s in steps if "state" in s.after), default=lesson.updated_at)
        if since := [sign for sign in signs if sign.created_at > left_at]:
            left = "retired" if lesson.record.state == "retired" else "marked stale"
            yield Item(
                id=item_id("returned", subject_of(lesson.id), [lesson], _shared(lesson, since)),
                queue="conflict",
                title=lesson.record.title,
                why=f"Its failure was recorded {counted(len(since), 'time')} since it was {left}.",
                lessons=(lesson,),
                choices=_CAME_BACK,
                since=since[0].created_at,
                scope=lesson.scope,
                evidence=tuple(since),
            )


def _shared(lesson: Stored[Lesson], evidence: list[Stored[Any]]) -> list[str]:
    """The evidence that everyone who has the lesson has too."""
    return sorted(stored.id for stored in evidence if stored.scope == lesson.scope)


CONTRADICTED_LESSONS = Source(
    lambda state, among: state.rows(Lesson, among, _IS_CONTRADICTED), _contradicted_lesson
)
RETURNED_FAILURES = Source(
    lambda state, among: state.rows(Lesson, among, "state IN ('retired', 'stale')"),
    _returned_failure,
)
