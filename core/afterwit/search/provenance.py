"""What stands behind a lesson that was found."""

from collections.abc import Collection
from typing import Any

from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit.model.records import Stored
from afterwit.search.answers import FailureBehind, ProvingRun
from afterwit.store.log import EACH, listed
from afterwit.store.steering import is_vouched_for, may_steer
from afterwit.store.store import Store
from afterwit.text.errors import cause_lines

_ERROR_CHARACTERS = 300
_PREVENTED = "FROM edges CROSS JOIN records ON id = target WHERE type = 'PREVENTS'"


def occurrences_of(store: Store, lesson_ids: Collection[str]) -> dict[str, int]:
    rows = store.database.query(
        "SELECT source, sum(occurrences) FROM (SELECT DISTINCT source, target, "
        f"coalesce(body ->> 'occurrences', 1) AS occurrences {_PREVENTED} AND source IN {EACH}) "
        "GROUP BY source",
        [listed(lesson_ids)],
    )
    return {row[0]: row[1] for row in rows}


def failure_behind(store: Store, lesson_id: str) -> FailureBehind | None:
    """It shows no text that a teammate could attach or change without a reviewer."""
    sql = f"SELECT id {_PREVENTED} AND source = ? ORDER BY row LIMIT 1"
    first = store.get(store.database.value(sql, (lesson_id,)) or "", Failure)
    if first is None:
        return None
    title, error = first.record.title, first.record.error or first.record.description
    if (lesson := _lesson(store, lesson_id)) and not _is_quotable(store, lesson, first):
        title, error = lesson.title, lesson.error
    return FailureBehind(
        id=first.id,
        title=title,
        error=_shortened(error),
        occurrences=occurrences_of(store, [lesson_id]).get(lesson_id, 1),
    )


def _shortened(error: str) -> str:
    """A trace says last what went wrong, so its start alone would say nothing."""
    causes = cause_lines(error) if len(error) > _ERROR_CHARACTERS else ()
    return ("\n".join(causes) or error)[:_ERROR_CHARACTERS]


def proving_runs(store: Store, lesson_id: str) -> tuple[ProvingRun, ...]:
    passed_id = store.database.value(
        "SELECT result.source FROM edges AS support CROSS JOIN records ON id = support.target "
        "CROSS JOIN edges AS result ON result.target = id AND result.type = 'RESULTED_IN' "
        "WHERE support.source = ? AND support.type = 'SUPPORTED_BY' "
        "AND body ->> 'verdict' = 'verified' ORDER BY row DESC LIMIT 1",
        (lesson_id,),
    )
    passed = store.get(passed_id or "", Attempt)
    failed = passed and store.get(passed.record.retry_of, Attempt)
    lesson = _lesson(store, lesson_id)
    steps = (lesson.check.reproduce, lesson.check.fix) if lesson and lesson.check else ()
    runs = []
    for attempt in filter(None, (failed, passed)):
        outcome = store.get(attempt.record.outcome, Outcome)
        exit_code = outcome.record.exit_code if outcome else None
        command = attempt.record.command
        if lesson and command not in steps and not _is_quotable(store, lesson, attempt):
            command = ""
        runs.append(ProvingRun(attempt_id=attempt.id, command=command, exit_code=exit_code))
    return tuple(runs)


def _is_quotable(store: Store, lesson: Lesson, evidence: Stored[Any]) -> bool:
    is_approved = lesson.state == "approved"
    return is_vouched_for(store, evidence) if is_approved else may_steer(store, evidence)


def _lesson(store: Store, lesson_id: str) -> Lesson | None:
    stored = store.get(lesson_id, Lesson)
    return stored.record if stored else None
