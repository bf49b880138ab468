"""Lessons that nobody has approved yet."""

from collections.abc import Iterator

from afterwit.model.nodes import Lesson
from afterwit.review.items import DEFER, Choice, Item, item_id, subject_of
from afterwit.review.queues.desk import Desk

_CHOICES = (
    Choice("accept", "Approve"),
    Choice("retire", "Reject"),
    Choice("rewrite", "Edit and approve"),
    DEFER,
)


def new_lessons(desk: Desk, subject: str = "") -> Iterator[Item]:
    """Oldest first, and read a page at a time: after an import there may be very many."""
    condition = "state = 'proposed' AND id >= ? AND id < ?"
    start = f"{Lesson.kind}_{subject}"
    for lesson in desk.store.all(Lesson, condition, start, start + "~"):
        record, author = lesson.record, desk.store.name_of(lesson.author)
        how = "Imported" if record.origin == "imported" else "Recorded"
        by = f"{record.recorded_by} for {author}" if record.recorded_by else author
        yield Item(
            id=item_id("new", subject_of(lesson.id), [lesson]),
            queue="new",
            title=record.title,
            why=f"{how} by {by}. Recall labels it as proposed until it is approved.",
            lessons=(lesson,),
            choices=_CHOICES,
            since=lesson.created_at,
            scope=lesson.scope,
            raised_by=author,
        )


def count_new_lessons(desk: Desk) -> int:
    sql = "SELECT count(*) FROM records WHERE kind = 'lesson' AND state = 'proposed'"
    deferred = [key.removeprefix("new-") for key in desk.deferred if key.startswith("new-")]
    waiting = sum(1 for subject in deferred for _ in new_lessons(desk, subject))
    return int(desk.store.database.value(sql)) - waiting
