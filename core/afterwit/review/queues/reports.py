"""Reports that wait for a reviewer."""

from collections.abc import Iterator
from typing import NamedTuple

from afterwit.model.curation import Claim, Queue, Report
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
    key_of,
    subject_of,
)
from afterwit.review.lineage import is_live
from afterwit.review.queues.state import ReviewState, Source, scope_of
from afterwit.store.store import Store

_DISMISS = Choice("dismiss", "Dismiss")


class _Handling(NamedTuple):
    queue: Queue
    says: str
    choices: tuple[Choice, ...]


_HANDLING: dict[Claim, _Handling] = {
    "never_a_failure": _Handling(
        "false_positive", "this was never a failure", (RETIRE, _DISMISS, NARROW, REWRITE, DEFER)
    ),
    "does_not_fit": _Handling(
        "false_positive",
        "this lesson does not fit their query",
        (Choice("exclude", "Stop it for such queries"), _DISMISS, NARROW, REWRITE, RETIRE, DEFER),
    ),
    "wrong_finding": _Handling(
        "false_positive",
        "its guard found a mistake in code that is right",
        (Choice("add_example", "Add it as a good example"), _DISMISS, RETIRE, DEFER),
    ),
    "stale": _Handling(
        "stale", "this lesson is out of date", (MARK_STALE, _DISMISS, REWRITE, RETIRE, DEFER)
    ),
    "superseded": _Handling(
        "stale",
        "something has replaced this lesson",
        (Choice("mark_superseded", "Mark superseded"), _DISMISS, REWRITE, DEFER),
    ),
    "needs_generalization": _Handling(
        "generalization",
        "a wider rule lies behind this",
        (Choice("generalize", "Approve"), Choice("dismiss", "Reject"), DEFER),
    ),
}


def _open_report(state: ReviewState, report_id: str) -> Iterator[Item]:
    if report := state.get(report_id, Report):
        lessons = state.lessons([report.record.lesson, *report.record.others])
        # A report on a lesson that has left recall meanwhile asks for nothing more.
        if live := tuple(filter(is_live, lessons)):
            item = report_item(state.store, report, live)
            if not state.rulings(key_of(item.id)):
                yield state.with_draft(item)


def report_item(store: Store, report: Stored[Report], lessons: tuple[Stored[Lesson], ...]) -> Item:
    record, name = report.record, store.name_of(report.author)
    handling = _HANDLING[record.claim]
    who = f"{record.recorded_by}, working for {name}," if record.recorded_by else name
    return Item(
        id=item_id("report", subject_of(report.id), lessons, record.claim, record.query),
        queue=handling.queue,
        title=lessons[0].record.title,
        why=f"{who} says that {handling.says}.",
        lessons=lessons,
        choices=handling.choices,
        since=report.created_at,
        scope=scope_of(lessons),
        raised_by=name,
        report=report,
    )


OPEN_REPORTS = Source(lambda state, among: state.rows(Report, among), _open_report)
