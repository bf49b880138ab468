"""Stores a lesson that was drafted from two runs."""

import msgspec

from afterwit.model.changes import Create, Update
from afterwit.model.checks import check_hash
from afterwit.model.errors import BadInput, Refused
from afterwit.model.nodes import Attempt, Lesson, Outcome, Solution
from afterwit.model.records import Stored, derived_id, new_id
from afterwit.sandbox.drafting import LessonFromRuns
from afterwit.sandbox.jobs import RunStatus
from afterwit.sandbox.ledger import Entry, as_stored, title_of
from afterwit.store.store import Store


def record_lesson(store: Store, draft: LessonFromRuns, lesson: Lesson) -> Stored[Lesson]:
    """Stores `lesson` as proposed, with the draft's two runs as its evidence."""
    lesson_id = derived_id(Lesson, draft.passed)
    entry = Entry(store)
    with store.transaction():
        failed, passed = (store.resolve(key, Attempt) for key in (draft.failed, draft.passed))
        outcome = store.resolve(passed.record.outcome, Outcome)
        if not failed.record.failure or outcome.record.status != RunStatus.PASSED:
            raise BadInput("A lesson needs a run that failed and one that passed. Name those.")
        if store.get(lesson_id):
            raise Refused(f"These two runs already gave the lesson {lesson_id}. Edit that one.")
        lesson = msgspec.structs.replace(
            lesson,
            state="proposed",
            origin="reported",
            source=lesson.source or "sandbox run",
            occurred_at=failed.record.occurred_at,
            prevents=(failed.record.failure,),
        )
        solution = passed.record.solution or entry.add(
            new_id(Solution), Solution(title=title_of(lesson.rule), diff=draft.diff)
        )
        # The runs vouch for the check that replays them, and not for one edited since.
        replayed = draft.lesson.check
        proof = {
            "verdict": "verified",
            "check_hash": check_hash(as_stored(replayed)) if replayed else "",
            "supports": (*outcome.record.supports, lesson_id),
        }
        retry_of = passed.record.retry_of or failed.id
        entry.changes += [
            Create(lesson_id, lesson),
            Update(outcome, proof),
            Update(passed, {"solution": solution, "retry_of": retry_of}),
        ]
        store.commit(entry.changes, action="remember")
        return store.resolve(lesson_id, Lesson)
