"""Runs a user's command, and notices when one that failed has come to pass."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from afterwit.model.nodes import Attempt
from afterwit.sandbox.access import Access
from afterwit.sandbox.conditions import conditions_of
from afterwit.sandbox.differences import Seen, differences
from afterwit.sandbox.drafting import LessonFromRuns, draft_lesson
from afterwit.sandbox.jobs import Job, OnOutput, RunResult, RunStatus
from afterwit.sandbox.ledger import Purpose, Recorded, record_run
from afterwit.sandbox.retries import is_retry
from afterwit.sandbox.runner import run_job, validate_job
from afterwit.sandbox.secret_files import secrets_in
from afterwit.sandbox.secret_values import Secrets
from afterwit.sandbox.shelf import Shelf
from afterwit.sandbox.steps import masked
from afterwit.sandbox.symptoms import Symptom, symptom_of
from afterwit.sandbox.versions import find_versions, tools_behind
from afterwit.store.store import Store

_NOTHING_CHANGED = (
    "It failed before, and no file, variable or version differs. It may be flaky, or depend on "
    "something outside the project, so no lesson is drafted."
)


def execute(
    job: Job, home: Path, secrets: Secrets, on_output: OnOutput | None, stop: threading.Event | None
) -> RunResult:
    """`job` has what its project lets in."""
    validate_job(job)
    with ThreadPoolExecutor(1) as beside:
        versions = beside.submit(find_versions, job, tools_behind(job), [home])
        result = run_job(job, hidden=[home], on_output=on_output, stop=stop)
        return masked(result, versions.result().environment, secrets)


def run_and_record(
    store: Store, job: Job, on_output: OnOutput | None, stop: threading.Event | None
) -> tuple[RunResult, Recorded, LessonFromRuns | None]:
    validate_job(job)
    home, shelf = store.home.path, Shelf(store.home)
    job, secrets = Access(home).let_in(job), secrets_in(job.folder)
    # Before the run: the user may well go on editing while it lasts.
    conditions = conditions_of(job, home, secrets)
    result = execute(job, home, secrets, on_output, stop)
    last = _failure_before(store, shelf, job, secrets)
    earlier = last and store.get(last.attempt, Attempt)
    purpose = Purpose(retry_of=earlier.id, run=earlier.record.run) if earlier else Purpose()
    recorded = record_run(store, as_recorded(job, secrets), result, purpose)
    seen, draft = Seen(recorded.attempt, conditions, result.environment), None
    if result.status is RunStatus.FAILED:
        shelf.put_failure(job, replace(seen, conditions=conditions.masked(secrets)))
    elif result.passed and last:
        shelf.settle(job, last)
        if draft := _draft(store, job, last, seen, secrets):
            shelf.put_draft(draft)
        else:
            result = replace(result, notes=(*result.notes, _NOTHING_CHANGED))
    return result, recorded, draft


def draft_from_jobs(
    store: Store, failed: tuple[str, Job], passed: tuple[str, Job]
) -> LessonFromRuns | None:
    """A lesson from two recorded runs, as (attempt id, job), that differ in their `files`."""
    secrets = secrets_in(passed[1].folder)
    before, after = (conditions_of(job, store.home.path, secrets) for _, job in (failed, passed))
    runs = Seen(failed[0], before.masked(secrets), {}), Seen(passed[0], after, {})
    return _draft(store, passed[1], *runs, secrets)


def as_recorded(job: Job, secrets: Secrets) -> Job:
    """A shell may have put a secret into the command line."""
    command = tuple(map(secrets.cover, job.command))
    return replace(job, command=command, setup=secrets.cover(job.setup))


def _failure_before(store: Store, shelf: Shelf, job: Job, secrets: Secrets) -> Seen | None:
    """The last failure of this command, else of one that it is a retry of."""
    if (same := shelf.failure_of(job)) and store.get(same.attempt):
        return same
    command = as_recorded(job, secrets).command
    for run in shelf.open_failures(job.folder):
        if job.folder and store.get(run.attempt):
            of_tests = bool(_symptom(store, run, job).tests)
            if is_retry(run.conditions.command, command, job.folder, of_tests):
                return run
    return None


def _draft(
    store: Store, job: Job, failed: Seen, passed: Seen, secrets: Secrets
) -> LessonFromRuns | None:
    if not (changes := differences(job.folder, failed, passed, secrets)):
        return None
    passed = replace(passed, conditions=passed.conditions.masked(secrets))
    symptom = _symptom(store, failed, job)
    return draft_lesson(as_recorded(job, secrets), symptom, failed, passed, changes)


def _symptom(store: Store, failed: Seen, job: Job) -> Symptom:
    outcomes = store.targets(failed.attempt, "RESULTED_IN")
    return symptom_of(outcomes[0].record.output if outcomes else "", job.folder)
