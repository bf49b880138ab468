"""The past fixes that one person harvested from one project, as one question."""

from collections.abc import Iterator

from afterwit.model.nodes import Lesson
from afterwit.model.past_fixes import HARVEST_SOURCE
from afterwit.model.records import Stored
from afterwit.review.items import DEFER, Choice, Item, item_id, subject_of
from afterwit.review.queues.state import ReviewState, Source
from afterwit.text.phrases import counted

# One that is given a rule, or sent back, is a question of its own.
IS_IN_A_BATCH = (
    f"""instr(body, '"source":"{HARVEST_SOURCE}"') AND body ->> '$.check.pin' IS NOT NULL """
    "AND coalesce(body ->> 'rule', '') = '' AND NOT coalesce(body ->> 'sent_back', 0)"
)
_WAITING = f"state = 'proposed' AND {IS_IN_A_BATCH}"
_CHOICES = (Choice("accept", "Approve"), Choice("retire", "Reject"), DEFER)


def is_batch(item: Item) -> bool:
    return item.id.startswith("harvest-")


def batch_key(state: ReviewState, lesson_id: str) -> str:
    lesson = state.store.get(lesson_id, Lesson)
    return f"harvest-{_subject(lesson)}" if lesson else ""


def _subject(lesson: Stored[Lesson]) -> str:
    return subject_of(lesson.record.project, lesson.scope, lesson.author)


def _batch(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    if first := state.get(lesson_id, Lesson):
        waiting = state.lessons(list(state.rows(Lesson, None, _WAITING)))
        lessons = [each for each in waiting if _subject(each) == _subject(first)]
        lessons.sort(key=lambda each: (-each.record.occurred_at, each.id))
        author, count = state.store.name_of(first.author), len(lessons)
        fixes = "1 past fix" if count == 1 else f"{count:,} past fixes"
        yield Item(
            id=item_id("harvest", _subject(first), lessons),
            queue="new",
            title=f"{fixes} of {first.record.project or 'a repository'}",
            why=f"Harvested by {author} from {counted(count, 'commit')} whose tests failed before "
            "and passed after. Each holds its commit's own words, and no rule.",
            lessons=tuple(lessons),
            choices=_CHOICES,
            since=first.created_at,
            scope=first.scope,
            raised_by=author,
        )


HARVESTS = Source(
    lambda state, among: state.rows(Lesson, among, _WAITING), _batch, unread=("new", batch_key)
)
