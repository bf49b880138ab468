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
from afterwit.review.queues.desk import DAY, Desk, counted, time_of
from afterwit.review.undone import standing_steps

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


def stale_lessons(desk: Desk) -> Iterator[Item]:
    cutoff = desk.now - SHELF_LIFE
    for lesson in desk.store.all(Lesson, _MAY_BE_DUE, desk.now, cutoff, cutoff):
        record = lesson.record
        due = record.review_at or _last_vouched_for(desk, lesson) + SHELF_LIFE
        if due > desk.now:
            continue
        days = int((desk.now - due) // DAY)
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


def _last_vouched_for(desk: Desk, lesson: Stored[Lesson]) -> float:
    store = desk.store
    family = [lesson, *store.targets(lesson.id, "GENERALIZES")]
    times = [
        time_of(evidence)
        for member in family
        for edge in ("SUPPORTED_BY", "PREVENTS")
        for evidence in store.targets(member.id, edge)
        if edge == "SUPPORTED_BY" or evidence.created_at > member.created_at
    ]
    if lesson.updated_at > lesson.created_at:
        steps = standing_steps(store.history(lesson.id))
        times += [s.at for s in steps if s.is_decision and s.after.get("state") == "approved"]
    return max([time_of(lesson), *times])
