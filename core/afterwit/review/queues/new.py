"""Lessons that nobody has approved yet."""

from collections.abc import Iterator

from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.conversation import Pushback, pushback_on
from afterwit.review.items import DEFER, Choice, Item, item_id, subject_of
from afterwit.review.queues.harvests import IS_IN_A_BATCH
from afterwit.review.queues.state import Among, ReviewState, Source, Subjects

_DECISIONS = (
    Choice("accept", "Approve"),
    Choice("retire", "Reject"),
    Choice("rewrite", "Edit and approve"),
)
_CHOICES = (*_DECISIONS, Choice("request_changes", "Request changes"), DEFER)
_IS_SENT_BACK = """instr(body, '"sent_back":true') AND body ->> 'sent_back'"""

# A default is in the body only once something has set the field.
_HAS_MOVED = """(instr(body, '"sent_back":false') OR instr(body, '"state":"proposed"'))"""


def id_of_proposed(lesson: Stored[Lesson]) -> str:
    return item_id("back" if lesson.record.sent_back else "new", subject_of(lesson.id), [lesson])


def _proposed_lesson(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    if lesson := state.get(lesson_id, Lesson):
        record, author = lesson.record, state.store.name_of(lesson.author)
        pushback = pushback_on(state.store, lesson) if _has_history(state, lesson) else None
        yield Item(
            id=id_of_proposed(lesson),
            queue="new",
            title=record.title,
            why=_why(record, author, pushback),
            lessons=(lesson,),
            choices=_DECISIONS if record.sent_back else _CHOICES,
            since=lesson.updated_at if pushback else lesson.created_at,
            scope=lesson.scope,
            raised_by=author,
            pushback=pushback,
            changes=pushback.changes if pushback else (),
        )


def _waiting(state: ReviewState, among: Among) -> Subjects:
    """Oldest first, after those that have come back: someone is waiting for an answer."""
    rows = state.rows(
        Lesson, among, f"state = 'proposed' AND NOT ({_IS_SENT_BACK}) AND NOT ({IS_IN_A_BATCH})"
    )
    moved = state.store.get_many(state.rows(Lesson, among, f"state = 'proposed' AND {_HAS_MOVED}"))
    back = {
        k for k, one in moved.items() if (last := pushback_on(state.store, one)) and last.changes
    }
    return {key: (key not in back, row) for key, row in rows.items()}


def _has_history(state: ReviewState, lesson: Stored[Lesson]) -> bool:
    """Spares most lessons a fold."""
    sql = "SELECT count(*) > 1 FROM parts WHERE subject = ?"
    return bool(state.store.database.value(sql, (lesson.id,)))


def _why(lesson: Lesson, author: str, pushback: Pushback | None) -> str:
    if pushback and lesson.sent_back:
        return f"{pushback.by} requested changes. It waits for {author}."
    if pushback:
        done = "rejected it" if pushback.was_rejected else "requested changes"
        return f"It was changed after {pushback.by} {done}."
    how = "Imported" if lesson.origin == "imported" else "Recorded"
    by = f"{lesson.recorded_by} for {author}" if lesson.recorded_by else author
    return f"{how} by {by}, and not approved yet."


NEW_LESSONS = Source(
    _waiting,
    _proposed_lesson,
    unread=("new", lambda _, lesson_id: f"new-{subject_of(lesson_id)}"),
)
SENT_BACK = Source(
    lambda state, among: state.rows(Lesson, among, f"state = 'proposed' AND {_IS_SENT_BACK}"),
    _proposed_lesson,
)
