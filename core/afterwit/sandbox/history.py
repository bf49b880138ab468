"""Past runs, and how two of them differ."""

import difflib

from msgspec import Struct

from afterwit.model.checks import CurrentVerdict, Verdict
from afterwit.model.environments import describe_environment
from afterwit.model.errors import NotFound
from afterwit.model.nodes import Attempt, Outcome
from afterwit.model.records import Stored
from afterwit.sandbox.jobs import RunStatus
from afterwit.search.word_index import time_of
from afterwit.store.store import Store

CURRENT_STEP = "current"
_CHECK_STEPS = ("reproduce", "fix", CURRENT_STEP)
# A shared attempt is created when it is shared, which is later than it ran.
_NEWEST_FIRST = "ORDER BY coalesce(body ->> '$.occurred_at', created_at) DESC, row DESC"


class PastRun(Struct, frozen=True, kw_only=True):
    id: str
    """The attempt's."""
    title: str
    """That of the lesson whose check it was, else its own."""
    lesson: str
    step: str
    command: str
    at: float
    by: str
    status: RunStatus
    exit_code: int | None
    seconds: float
    isolation: str
    environment: dict[str, str]
    output: str
    verdict: Verdict | CurrentVerdict | None


class Comparison(Struct, frozen=True):
    earlier: PastRun
    later: PastRun
    # Rows of (what, in the earlier run, in the later run).
    facts: tuple[tuple[str, str, str], ...]
    # Unified diffs; empty where nothing differs.
    command_diff: str
    output_diff: str


def past_runs(store: Store, limit: int) -> list[PastRun]:
    """Newest first."""
    rows = store.database.query(
        "SELECT id FROM records WHERE kind = 'attempt' AND body ->> '$.run' != '' "
        "AND body ->> '$.isolation' != '' " + _NEWEST_FIRST + " LIMIT ?",
        (limit,),
    )
    attempts = store.get_many([attempt_id for (attempt_id,) in rows])
    return _described(store, [attempts[key] for (key,) in rows if key in attempts])


def latest_current_run(store: Store, lesson_id: str) -> PastRun | None:
    """The last time that its tests held or regressed on a working tree."""
    rows = store.database.query(
        "SELECT id FROM edges JOIN records ON id = source WHERE target = ? "
        "AND type = 'INFORMED_BY' AND body ->> '$.step' = ? " + _NEWEST_FIRST,
        (lesson_id, CURRENT_STEP),
    )
    runs = (run for (key,) in rows for run in _described(store, [store.resolve(key, Attempt)]))
    return next((run for run in runs if run.verdict != "inconclusive"), None)


def is_regressed(store: Store, lesson_id: str) -> bool:
    run = latest_current_run(store, lesson_id)
    return run is not None and run.verdict == "regressed"


def compare_runs(store: Store, one: str, other: str) -> Comparison:
    attempts = [store.resolve(reference, Attempt) for reference in (one, other)]
    runs = _described(store, sorted(attempts, key=lambda each: (time_of(each), each.row)))
    if len(runs) < 2:
        raise NotFound("Only runs with a recorded outcome can be compared. Pick two of those.")
    earlier, later = runs
    columns = [_facts(earlier), _facts(later)]
    facts = [
        (name, columns[0].get(name, ""), columns[1].get(name, ""))
        for name in columns[0] | columns[1]
    ]
    command_diff = text_diff(earlier.command, later.command, "earlier", "later")
    output_diff = text_diff(earlier.output, later.output, "earlier", "later")
    return Comparison(earlier, later, tuple(facts), command_diff, output_diff)


def text_diff(before: str, after: str, old_name: str, new_name: str) -> str:
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), old_name, new_name, lineterm=""
    )
    return "".join(f"{line}\n" for line in lines)


def _current_verdict(attempt: Attempt) -> CurrentVerdict | None:
    if attempt.step != CURRENT_STEP:
        return None
    return "regressed" if attempt.failure else "holds"


def _facts(run: PastRun) -> dict[str, str]:
    return {
        "Result": run.status.label,
        "Exit code": str(run.exit_code),
        "Duration": f"{run.seconds:.2f} s",
        "By": run.by,
        "Isolation": run.isolation,
        "Environment": describe_environment(run.environment),
    }


def _described(store: Store, attempts: list[Stored[Attempt]]) -> list[PastRun]:
    linked = store.get_many(
        {key for a in attempts for key in (a.record.outcome, a.record.agent, *a.record.informed_by)}
    )
    runs = []
    for stored in attempts:
        attempt = stored.record
        outcome = linked[attempt.outcome].record if attempt.outcome in linked else None
        if not isinstance(outcome, Outcome) or outcome.status not in RunStatus:
            continue
        about = attempt.informed_by if attempt.step in _CHECK_STEPS else outcome.supports
        lesson = next((linked[key] for key in about if key in linked), None)
        agent = linked.get(attempt.agent)
        runs.append(
            PastRun(
                id=stored.id,
                title=lesson.record.title if lesson else attempt.title,
                lesson=next(iter(about), ""),
                step=attempt.step,
                command=attempt.command,
                at=time_of(stored),
                by=agent.record.title if agent else store.name_of(stored.author),
                status=RunStatus(outcome.status),
                exit_code=outcome.exit_code,
                seconds=outcome.duration,
                isolation=attempt.isolation,
                environment=attempt.environment,
                output=outcome.output,
                verdict=outcome.verdict or _current_verdict(attempt),
            )
        )
    return runs
