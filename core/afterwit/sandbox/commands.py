"""Runs a user's command, and notices when one that failed has come to pass."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from afterwit.sandbox.drafting import Draft, describe_change, draft_lesson
from afterwit.sandbox.jobs import Job, OnOutput, RunResult, RunStatus
from afterwit.sandbox.ledger import Purpose, Recorded, record_run
from afterwit.sandbox.runner import run_job, validate_job
from afterwit.sandbox.shelf import LastFailure, Shelf
from afterwit.sandbox.snapshots import Snapshot, changed_files, command_key, take_snapshot
from afterwit.sandbox.trials import masked
from afterwit.sandbox.versions import find_versions, tools_behind
from afterwit.store.store import Store


def execute(
    job: Job, home: Path, on_output: OnOutput | None, stop: threading.Event | None
) -> RunResult:
    validate_job(job)
    with ThreadPoolExecutor(1) as beside:
        versions = beside.submit(find_versions, job, tools_behind(job), [home])
        result = run_job(job, hidden=[home], on_output=on_output, stop=stop)
        return masked(result, versions.result().environment)


def run_and_record(
    store: Store, job: Job, on_output: OnOutput | None, stop: threading.Event | None
) -> tuple[RunResult, Recorded, Draft | None]:
    shelf = Shelf(store.home)
    key = command_key(job.folder or Path("/"), job.command)
    last = shelf.get(key, LastFailure)
    # Before the run: the user may well go on editing while it lasts.
    files = _snapshot_of(job, store.home.path)
    result = execute(job, store.home.path, on_output, stop)
    earlier = store.get(last.attempt) if last else None
    purpose = Purpose(retry_of=earlier.id, run=earlier.record.run) if earlier else Purpose()
    recorded = record_run(store, job, result, purpose)
    draft = None
    if result.status is RunStatus.FAILED:
        shelf.put(key, LastFailure(recorded.attempt, files.masked()))
    elif result.passed and last:
        shelf.drop(key)
        files = files.masked()
        if earlier and changed_files(last.snapshot, files):
            draft = _draft_between(
                store, job, (earlier.id, last.snapshot), (recorded.attempt, files)
            )
            shelf.put(recorded.attempt, draft)
    return result, recorded, draft


def draft_from_jobs(store: Store, failed: tuple[str, Job], passed: tuple[str, Job]) -> Draft:
    """A lesson from two recorded runs, as (attempt id, job), that differ in their `files`."""
    before, after = (
        (attempt, _snapshot_of(job, store.home.path).masked()) for attempt, job in (failed, passed)
    )
    return _draft_between(store, passed[1], before, after)


def _snapshot_of(job: Job, home: Path) -> Snapshot:
    return (take_snapshot(job.folder, [home]) if job.folder else Snapshot()).overlaid(job.files)


def _draft_between(
    store: Store, job: Job, failed: tuple[str, Snapshot], passed: tuple[str, Snapshot]
) -> Draft:
    """Each run is given as its attempt's id and the files that it saw."""
    outcomes = store.targets(failed[0], "RESULTED_IN")
    output = outcomes[0].record.output if outcomes else ""
    lesson = draft_lesson(job, output, failed[1], passed[1])
    diff = describe_change(failed[1], passed[1])
    return Draft(lesson=lesson, diff=diff, failed=failed[0], passed=passed[0])
