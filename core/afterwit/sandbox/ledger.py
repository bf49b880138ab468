"""Writes runs into the graph: an Attempt with its Outcome, and its Failure if it failed."""

from typing import Any

import msgspec
from msgspec import Struct

from afterwit.model.changes import Change, Create, Update
from afterwit.model.checks import Check, check_hash, shows_expected_error
from afterwit.model.nodes import Agent, Attempt, Failure, Lesson, Outcome, Solution, Task
from afterwit.model.records import Scope, Stored, derived_id, new_id
from afterwit.sandbox.history import CURRENT_STEP, is_regressed
from afterwit.sandbox.jobs import Job, RunResult, RunStatus, shell_line
from afterwit.sandbox.output import error_line, excerpt
from afterwit.sandbox.trials import Trial
from afterwit.store.evidence import this_machine
from afterwit.store.projects import project_at
from afterwit.store.store import Store
from afterwit.text.masking import mask, mask_value

_LONGEST_TITLE = 120
_LONGEST_ERROR = 4000


class Purpose(Struct, frozen=True, kw_only=True):
    """Why a job ran. Without a task, the command itself is the task."""

    task: str = ""
    # Shared by the attempts that belong together.
    run: str = ""
    step: str = ""
    # A coding agent's name; empty for the user.
    agent: str = ""
    solution: Solution | None = None
    retry_of: str = ""
    informed_by: tuple[str, ...] = ()


class Recorded(Struct, frozen=True):
    """The ids of one run's records."""

    attempt: str
    outcome: str
    failure: str


def record_run(store: Store, job: Job, result: RunResult, purpose: Purpose) -> Recorded:
    command = mask(shell_line(job.command))
    project = project_at(job.folder) if job.folder else ""
    wording = mask(purpose.task) or f"Get {command} to pass"
    task = Task(title=title_of(wording), description=mask(purpose.task), project=project)
    entry = Entry(store)
    with store.transaction():
        failure = ""
        if result.status not in (RunStatus.PASSED, RunStatus.STOPPED):
            record = _failure(store, result, f"{command} {result.status.label}", project=project)
            failure = entry.count(derived_id(Failure, project, command, record.error), record)
        solution = purpose.solution
        recorded = entry.add_attempt(
            result,
            Attempt(
                title=title_of(solution.title if solution else command),
                command=command,
                step=purpose.step,
                run=purpose.run,
                project=project,
                task=entry.add(derived_id(Task, project, wording), task),
                agent=entry.add_agent(purpose.agent),
                solution=entry.add(new_id(Solution), solution) if solution else "",
                failure=failure,
                retry_of=purpose.retry_of,
                informed_by=purpose.informed_by,
            ),
        )
        store.commit(entry.changes, action="run")
    return recorded


def record_trial(store: Store, lesson: Stored[Lesson], trial: Trial) -> tuple[str, ...]:
    """Returns the attempts' ids. The last one's outcome carries the verdict."""
    scope: Scope = lesson.scope if store.standing(lesson.scope).role else "private"
    entry = Entry(store)
    with store.transaction():
        failure = _known_failure(store, lesson)
        if trial.current:
            attempts = _add_current(store, entry, lesson, trial, failure)
        else:
            attempts = entry.add_trial(lesson.id, lesson.record, trial, failure)
        store.commit(entry.changes, action="verify", scope=scope)
    return attempts


def _add_current(
    store: Store, entry: "Entry", lesson: Stored[Lesson], trial: Trial, failure: str
) -> tuple[str, ...]:
    """A regression is the failure once more, and counts neither for the lesson nor against it."""
    check, result = lesson.record.check, trial.current
    assert check and result
    if trial.verdict != "regressed":
        failure = ""
    elif not failure:
        record = _failure(store, result, lesson.record.title, prevented_by=(lesson.id,))
        failure = entry.add(derived_id(Failure, lesson.id, check_hash(check)), record)
    elif not is_regressed(store, lesson.id) and (known := store.get(failure, Failure)):
        entry.count(failure, known.record)  # once, and not every night until it is mended
    attempt = Attempt(
        title="Test today's code",
        command=check.fix,
        step=CURRENT_STEP,
        project=lesson.record.project,
        failure=failure,
        **entry.about(lesson.id, lesson.record),
    )
    verdict = {"verdict": "inconclusive"} if trial.verdict == "inconclusive" else {}
    return (entry.add_attempt(result, attempt, **verdict).attempt,)


def as_stored(check: Check) -> Check:
    """With its secrets masked, which changes its hash."""
    return msgspec.convert(mask_value(msgspec.to_builtins(check)), Check)


class Entry:
    """The changes of one commit."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.changes: list[Change] = []

    def add(self, record_id: str, record: Task | Agent | Solution | Failure | Outcome) -> str:
        self.changes.append(Create(record_id, record))
        return record_id

    def count(self, failure_id: str, failure: Failure) -> str:
        known = self._store.get(failure_id, Failure)
        if known is None:
            return self.add(failure_id, failure)
        if known.scope == "private":
            self.changes.append(Update(known, {"occurrences": known.record.occurrences + 1}))
        return failure_id

    def add_agent(self, name: str) -> str:
        agent = Agent(title=name or self._store.own_name, is_person=not name)
        return self.add(derived_id(Agent, name or self._store.identity.key), agent)

    def about(self, lesson_id: str, lesson: Lesson) -> dict[str, Any]:
        """The fields that the attempts of one run of its check share."""
        problem = next(iter(lesson.problems), "")
        task = Task(title=title_of(f"Check: {lesson.title}"), problem=problem)
        return {
            "run": new_id(Attempt),
            "task": self.add(derived_id(Task, lesson_id), task),
            "agent": self.add_agent(""),
            "informed_by": (lesson_id,),
        }

    def add_trial(
        self, lesson_id: str, lesson: Lesson, trial: Trial, failure: str, diff: str = ""
    ) -> tuple[str, ...]:
        """`failure` is the one that the lesson is known to prevent, if any."""
        check, store = lesson.check, self._store
        assert check and trial.reproduce
        digest = check_hash(check)
        keys = (lesson_id, digest)
        shared = self.about(lesson_id, lesson)
        verdict: dict[str, Any] = {
            "verdict": trial.verdict,
            "check_hash": digest,
            "supports": (lesson_id,) if trial.verdict == "verified" else (),
            "contradicts": (lesson_id,) if trial.verdict == "contradicted" else (),
        }
        attempt = Attempt(
            title="Reproduce the failure", command=check.reproduce, step="reproduce", **shared
        )
        if trial.fix is None:
            return (self.add_attempt(trial.reproduce, attempt, **verdict).attempt,)
        # Every run shows the same failure, so it is stored once and not once a night.
        failure = failure or self.add(
            derived_id(Failure, *keys),
            _failure(store, trial.reproduce, lesson.title, prevented_by=(lesson_id,)),
        )
        first = self.add_attempt(trial.reproduce, msgspec.structs.replace(attempt, failure=failure))
        failure = ""
        if trial.verdict == "contradicted":
            record = _failure(store, trial.fix, f"The fix failed: {lesson.title}")
            failure = self.add(derived_id(Failure, *keys, record.title), record)
        title = title_of(lesson.rule or (lesson.title if check.pin else "The fix"))
        solution = Solution(title=title, commands=check.fix, diff=diff)
        attempt = Attempt(
            title="Apply the fix",
            command=check.fix,
            step="fix",
            solution=self.add(derived_id(Solution, *keys), solution),
            failure=failure,
            retry_of=first.attempt,
            **shared,
        )
        return first.attempt, self.add_attempt(trial.fix, attempt, **verdict).attempt

    def add_attempt(self, result: RunResult, attempt: Attempt, **verdict: Any) -> Recorded:
        now = self._store.now()
        outcome = Outcome(
            title=f"{result.status.label.capitalize()} (exit code {result.exit_code})",
            exit_code=result.exit_code,
            output=excerpt(result.output),
            duration=round(result.seconds, 3),
            status=result.status.value,
            machine=this_machine(),
            environment=result.environment,
            occurred_at=now,
            **verdict,
        )
        attempt_id = new_id(Attempt)
        attempt = msgspec.structs.replace(
            attempt,
            occurred_at=now,
            environment=result.environment,
            isolation=result.isolation,
            run=attempt.run or attempt_id,
            outcome=self.add(new_id(Outcome), outcome),
        )
        self.changes.append(Create(attempt_id, attempt))
        return Recorded(attempt_id, attempt.outcome, attempt.failure)


def _failure(store: Store, result: RunResult, description: str, **fields: Any) -> Failure:
    line = error_line(result.output) if result.status.ran_to_its_end else ""
    return Failure(
        title=title_of(line or description),
        error=excerpt(result.output)[-_LONGEST_ERROR:].strip(),
        description=description,
        environment=result.environment,
        occurred_at=store.now(),
        source="sandbox run",
        **fields,
    )


def _known_failure(store: Store, lesson: Stored[Lesson]) -> str:
    assert lesson.record.check
    known = [f for f in store.targets(lesson.id, "PREVENTS") if f.scope in ("team", lesson.scope)]
    same = [f for f in known if shows_expected_error(lesson.record.check, f.record.error)]
    return next((failure.id for failure in same or known), "")


def title_of(text: str) -> str:
    line = " ".join(mask(text).split())
    return line if len(line) <= _LONGEST_TITLE else f"{line[: _LONGEST_TITLE - 1]}…"
