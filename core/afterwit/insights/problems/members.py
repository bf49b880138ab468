"""Reads from the store when a failure struck, whom, and which lessons cover it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from afterwit.insights.problems.problem import Cover, Member, Strike
from afterwit.insights.problems.sameness import Reading
from afterwit.insights.problems.severity import severity_of
from afterwit.model.nodes import RECALLED_STATES, Attempt, Failure, Lesson, Outcome
from afterwit.model.records import Stored, kind_of
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_LEADING_DATE = re.compile(
    r"^(?:(?i:(?:\w+ )?date): )?\[?\d{4}-\d\d-\d\d"
    r"(?:[ T]\d\d?:\d\d[\d:.]* ?(?:[AP]M)? ?(?:[A-Z]{2,3}T|UTC|Z)?)?\]?(?:[,:]| [-–—])? "
)
_TITLE_CHARACTERS = 300
_MOST_OCCURRENCES = 10**9
# These lessons are dated by the first run that failed, and more may have failed before the fix.
_LEARNED_FROM_RUNS = ("sandbox run", "solve")
# Every other step of a check fails on purpose.
_REGRESSION = "current"
_LEADS_TO_FAILURE = "type IN ('PREVENTS', 'FAILED_WITH')"


def failures_named_by(store: Store, record_ids: Collection[str]) -> set[str]:
    """Those that are among these records, or at the end of their edges."""
    sql = f"SELECT target FROM edges WHERE source IN {EACH} AND {_LEADS_TO_FAILURE}"
    targets = (target for (target,) in store.database.query(sql, [listed(record_ids)]))
    return {key for key in (*record_ids, *targets) if kind_of(key) == Failure.kind}


class Members:
    """For one batch of failures."""

    def __init__(self, store: Store, failure_ids: Collection[str]) -> None:
        self._store = store
        self._sources: dict[str, list[str]] = defaultdict(list)
        sql = f"SELECT DISTINCT source, target FROM edges WHERE target IN {EACH} AND "
        for source, target in store.database.query(sql + _LEADS_TO_FAILURE, [listed(failure_ids)]):
            self._sources[target].append(source)
        found = store.get_many({key for keys in self._sources.values() for key in keys})
        runs = [one.record.outcome for one in found.values() if one.kind == Attempt.kind]
        self._records: Mapping[str, Stored[Any]] = found | store.get_many(runs)

    def of(self, failure: Stored[Failure], reading: Reading) -> tuple[Member, set[str]]:
        """With the ids of the other records whose change may alter it."""
        record, read = failure.record, set(self._sources.get(failure.id, ()))
        near = [self._records[id_] for id_ in sorted(read) if id_ in self._records]
        attempts = [one for one in near if one.kind == Attempt.kind]
        runs = [one for one in attempts if one.record.step in ("", _REGRESSION)]
        read.update(one.record.outcome for one in runs)
        outcomes = (self._records.get(one.record.outcome) for one in runs)
        lessons = (self._in_force(one, read) for one in near if one.kind == Lesson.kind)
        copies = (one.record for one in near if one.kind == Lesson.kind)
        told = (one.description for one in copies if one.source_id == record.source_id)
        severity = severity_of(record, reading, record.description or next(told, ""))
        strikes = dated = sorted(self._strikes(failure, runs))
        if record.source_digest and not record.occurred_at:
            dated = sorted((_time_of(run), 1) for run in runs)
        is_rehearsal = bool(attempts) and not runs and record.source == "sandbox run"
        member = Member(
            id=failure.id,
            source_id=record.source_id,
            key=reading.key,
            title=_undated(record.title),
            component=record.component.strip(),
            is_shared=failure.scope == "team",
            extra_cost=severity.cost - 1,
            severity=severity.words,
            may_return=not is_rehearsal and bool(dated or not record.read_as),
            strikes=tuple(strikes),
            dated=tuple(dated),
            authors=tuple(sorted({one.author for one in (failure, *runs)})),
            seconds_lost=sum(
                max(one.record.duration, 0) for one in outcomes if one and one.kind == Outcome.kind
            ),
            covers=tuple(_cover(lesson) for lesson in lessons if lesson),
        )
        return member, read - {""}

    def _in_force(self, lesson: Stored[Lesson] | None, read: set[str]) -> Stored[Lesson] | None:
        """The lesson, or the one that replaced it."""
        seen = set()
        while lesson and lesson.record.state == "superseded" and lesson.id not in seen:
            seen.add(lesson.id)
            read.add(lesson.record.successor)
            lesson = self._store.get(lesson.record.successor, Lesson)
        return lesson if lesson and lesson.record.state in RECALLED_STATES else None

    def _strikes(self, failure: Stored[Failure], runs: list[Stored[Attempt]]) -> Iterator[Strike]:
        stated = min(max(failure.record.occurrences, 1), _MOST_OCCURRENCES)
        first, later = _time_of(failure), []
        if runs:
            earliest, *rest = runs = sorted(runs, key=_time_of)
            first = min(first, _time_of(earliest))
            later = [(_time_of(run), 1) for run in (runs if earliest.record.step else rest)]
        elif stated > 1 and failure.updated_at > failure.created_at:
            first, later = self._counted_again(failure)
        yield first, max(stated - sum(count for _, count in later), 1)
        yield from later

    def _counted_again(self, failure: Stored[Failure]) -> tuple[float, list[Strike]]:
        """Importing another log with the same error raises the count of the failure."""
        first = _time_of(failure)
        later: list[Strike] = []
        for step in self._store.history(failure.id):
            at = _plausible(step.after.get("occurred_at", 0), step.at)
            more = step.after.get("occurrences", 0) - step.before.get("occurrences", 0)
            if step.is_creation:  # also its sharing, before which teammates know nothing
                first, later = at, []
            elif more > 0:
                is_dated = bool(failure.record.occurred_at)
                # A log that is dated and does not move the date is an older one.
                is_older = is_dated and "occurred_at" not in step.after
                later.append((first if is_older else at, min(more, _MOST_OCCURRENCES)))
            elif more < 0 and later:
                later.pop()
        return first, later


def _undated(title: str) -> str:
    """Incident reports start with their date, which every list shows beside the title."""
    title = " ".join(title[:_TITLE_CHARACTERS].split())
    return _LEADING_DATE.sub("", title) or title


def _cover(lesson: Stored[Lesson]) -> Cover:
    is_late = lesson.record.source in _LEARNED_FROM_RUNS
    since = lesson.created_at if is_late else _time_of(lesson)
    return Cover(since, lesson.id, bool(lesson.record.guards), lesson.created_at)


def _time_of(stored: Stored[Any]) -> float:
    return _plausible(stored.record.occurred_at, stored.created_at, stored.updated_at)


def _plausible(stated: float, recorded: float, updated: float = 0) -> float:
    """Nothing happened after it was written down."""
    return stated if 0 < stated <= max(recorded, updated) else recorded
