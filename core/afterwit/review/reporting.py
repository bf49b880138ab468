"""Files a report. Whoever may decide is their own reviewer, so theirs takes effect at once."""

from collections.abc import Sequence
from typing import get_args

import msgspec

from afterwit.model.changes import Create
from afterwit.model.curation import Claim, Report, Ruling
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored, derived_id
from afterwit.review.deciding import MAX_REASON, decide
from afterwit.review.fields import within_limit
from afterwit.review.items import Answer, Receipt, subject_of
from afterwit.review.lineage import is_live
from afterwit.review.queues.reports import report_item
from afterwit.store.store import Store
from afterwit.text.masking import mask

_QUERY_CHARACTERS = 4_000


def file_report(
    store: Store, lessons: Sequence[Stored[Lesson]], report: Report, *, wait: bool
) -> tuple[Receipt, Stored[Report]]:
    """Call it inside a transaction. The report has its lesson's scope, and so its audience."""
    lesson, report = lessons[0], _checked(report)
    keys = (store.identity.key, report.claim, report.query, *(each.version_id for each in lessons))
    stored = _unsaved(store, derived_id(Report, *keys), report, lesson)
    if not is_live(lesson):
        return Receipt(f"“{lesson.record.title}” is {lesson.record.state} already.", ""), stored
    if report.claim == "does_not_fit" and report.query in lesson.record.exclusions:
        return Receipt("The lesson is stopped for that query already.", ""), stored

    # A coding agent works with its person's key, but must not decide for the whole team.
    is_for_others = bool(report.recorded_by) and lesson.scope == "team"
    waits = wait or is_for_others or not store.may_decide(lesson)
    while rulings := _rulings_on(store, stored):
        if waits:
            return Receipt("You have reported that before, and it was decided.", ""), stored
        stored = _unsaved(store, derived_id(Report, stored.id, rulings[0].id), report, lesson)
    creations = [] if store.get(stored.id) else [Create(stored.id, report)]
    if waits and not creations:
        return Receipt("You have reported that already.", "", is_waiting=True), stored
    if waits:
        commit = store.commit(creations, action="report", scope=lesson.scope)
        message = "Reported. It waits in the review queue."
        return Receipt(message, commit.event, commit.changed, is_waiting=True), stored
    item = report_item(store, stored, tuple(lessons))
    answer = Answer(fields={}, members=item.lessons, drafted_by="")
    reason = report.note or report.claim.replace("_", " ")
    return decide(store, [(item, item.choices[0], answer)], reason, also=creations), stored


def _rulings_on(store: Store, report: Stored[Report]) -> list[Stored[Ruling]]:
    condition = "body ->> 'item' LIKE ? AND body ->> 'choice' != 'defer'"
    return list(store.all(Ruling, condition, f"report-{subject_of(report.id)}-%"))


def _checked(report: Report) -> Report:
    if report.claim not in (claims := get_args(Claim.__value__)):
        raise BadInput(f"The claim must be one of: {', '.join(claims)}.", field="claim")
    if report.claim == "wrong_finding":
        raise BadInput("Name the finding: afterwit guard report PATH:LINE", field="claim")
    # Only this claim needs the query, and any other would publish it for nothing.
    query = report.query if report.claim == "does_not_fit" else ""
    query = mask(query[: 2 * _QUERY_CHARACTERS])[:_QUERY_CHARACTERS].strip()
    if report.claim == "does_not_fit" and not query:
        raise BadInput("Say which query the lesson does not fit.", field="query")
    note = within_limit("note", report.note, MAX_REASON)
    return msgspec.structs.replace(report, query=query, note=note)


def _unsaved(
    store: Store, report_id: str, report: Report, lesson: Stored[Lesson]
) -> Stored[Report]:
    now = store.now()
    return Stored(report_id, report, lesson.scope, store.identity.key, "", now, now, 0)
