"""Lessons whose review date has come, or whose evidence is old."""

from collections.abc import Iterator

from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.items import (
    DEFER,
    MARK_STALE,
    RETIRE,
    REWRITE,
    Choice,
    Item,
    item_id,
    subject_of,
)
from afterwit.review.queues.state import DAY, Among, ReviewState, Source, Subjects
from afterwit.review.undone import standing_steps
from afterwit.search.word_index import time_of
from afterwit.text.phrases import counted

SHELF_LIFE = 365 * DAY

_CHOICES = (MARK_STALE, Choice("renew", "It still holds"), REWRITE, RETIRE, DEFER)
# An old document that was just imported is new before it is stale.
_MAY_BE_DUE = """
    state IN ('proposed', 'approved') AND CASE
        WHEN body ->> 'review_at' > 0 THEN body ->> 'review_at' <= ?
        WHEN state = 'approved' AND body ->> 'occurred_at' > 0 THEN body ->> 'occurred_at' <= ?
        ELSE created_at <= ?
    END
"""


def _may_be_due(state: ReviewState, among: Among) -> Subjects:
    now = state.store.now()
    return state.rows(Lesson, among, _MAY_BE_DUE, now, now - SHELF_LIFE, now - SHELF_LIFE)


def _stale_lesson(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    if lesson := state.get(lesson_id, Lesson):
        record, now = lesson.record, state.store.now()
        due = record.review_at or _last_vouched_for(state, lesson) + SHELF_LIFE
        if due > now:
            return
        days = int((now - due) // DAY)
        if record.review_at:
            whose = f"{record.owner}’s" if record.owner else "Its"
            why = f"{whose} review date was {counted(days, 'day') + ' ago' if days else 'today'}."
        else:
            why = f"Nothing has supported it for {counted(days + SHELF_LIFE // DAY, 'day')}."
        yield Item(
            id=item_id("stale", subject_of(lesson.id), [lesson], int(due)),
            queue="stale",
            title=record.title,
            why=why,
            lessons=(lesson,),
            choices=_CHOICES,
            since=due,
            scope=lesson.scope,
        )


def _last_vouched_for(state: ReviewState, lesson: Stored[Lesson]) -> float:
    family = [lesson, *state.targets(lesson.id, "GENERALIZES")]
    times = [
        time_of(evidence)
        for member in family
        for edge in ("SUPPORTED_BY", "PREVENTS")
        for evidence in state.targets(member.id, edge)
        if edge == "SUPPORTED_BY" or evidence.created_at > member.created_at
    ]
    if lesson.updated_at > lesson.created_at:
        steps = standing_steps(state.store.history(lesson.id))
        times += [s.at for s in steps if s.is_decision and s.after.get("state") == "approved"]
    return max([time_of(lesson), *times])


STALE_LESSONS = Source(_may_be_due, _stale_lesson, is_timed=True)
