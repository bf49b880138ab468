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
from afterwit.review.queues.desk import Desk, counted
from afterwit.review.undone import standing_steps
from afterwit.store.evidence import assess_lesson

_KEEP = Choice("dismiss", "Keep it")
_CAME_BACK = (Choice("restore", "Restore the lesson"), Choice("dismiss", "Leave it out"), DEFER)


def contradicted_lessons(desk: Desk) -> Iterator[Item]:
    store = desk.store
    rows = store.database.query(
        "SELECT DISTINCT source FROM edges WHERE type = 'CONTRADICTED_BY' ORDER BY source"
    )
    for lesson in filter(is_live, desk.lessons([source for (source,) in rows])):
        versions, check = lesson.record.versions, lesson.record.check
        current_check = check_hash(check) if check else ""
        contradicting = store.targets(lesson.id, "CONTRADICTED_BY")
        against = [
            outcome
            for outcome in desk.unanswered(lesson.id, contradicting)
            if applies(versions, outcome.record.environment)
            if outcome.record.check_hash in ("", current_check)
        ]
        if not against:
            continue
        suggested = assess_lesson(store, lesson).suggested_versions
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


def returned_failures(desk: Desk) -> Iterator[Item]:
    store = desk.store
    twins: dict[str, list[str]] = {}
    for link in desk.links:
        if link.relation == "duplicate":
            twins.setdefault(link.first, []).append(link.second)
            twins.setdefault(link.second, []).append(link.first)
    for lesson in store.all(Lesson, "state IN ('retired', 'stale')"):
        signs = [*store.targets(lesson.id, "PREVENTS"), *desk.lessons(twins.get(lesson.id, []))]
        signs = [s for s in desk.unanswered(lesson.id, signs) if s.created_at > lesson.created_at]
        if not signs:
            continue
        steps = standing_steps(store.history(lesson.id))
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
