"""Runs lessons' checks side by side, and records what they show."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import msgspec
from msgspec import Struct

from afterwit.model.checks import CurrentVerdict, Verdict
from afterwit.model.confidence import Assessment
from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress
from afterwit.model.records import Stored
from afterwit.sandbox.current import run_current
from afterwit.sandbox.ledger import record_trial
from afterwit.sandbox.provenance import Provenance, provenance_of
from afterwit.sandbox.steps import RunOptions
from afterwit.sandbox.trials import STOPPED, Trial, run_check
from afterwit.store.evidence import assess_lessons
from afterwit.store.store import Store

_TICK = 0.05
_OUT_OF_TIME = Trial("skipped", "The time budget ran out.")


class Verification(Struct, frozen=True):
    lesson: Stored[Lesson]
    trial: Trial
    # The ids of the attempts that it added; none when it was skipped.
    attempts: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict | CurrentVerdict:
        return self.trial.verdict


def most_in_doubt_first(store: Store) -> list[tuple[Stored[Lesson], Assessment]]:
    """The lessons in use that have a check."""
    condition = "state IN ('proposed', 'approved', 'stale') AND body ->> '$.check' IS NOT NULL"
    lessons = list(store.all(Lesson, condition))
    assessments = assess_lessons(store, lessons)

    def certainty(lesson: Stored[Lesson]) -> tuple[bool, float, float]:
        known = assessments[lesson.id]
        return lesson.record.state != "stale", known.confidence, known.last_run_at

    return [(lesson, assessments[lesson.id]) for lesson in sorted(lessons, key=certainty)]


def verify_lessons(
    store: Store,
    lessons: Sequence[Stored[Lesson]],
    objection: Callable[[Lesson, Provenance], str],
    options: RunOptions,
    *,
    current: bool,
    workers: int | None,
    budget: float | None,
    progress: Progress,
) -> list[Verification]:
    """In the order given. What has ended stays recorded, whatever stops the rest."""
    halt = threading.Event()
    deadline = time.monotonic() + budget if budget is not None else float("inf")
    halting = msgspec.structs.replace(options, stop=halt)

    provenances = {lesson.id: provenance_of(store, lesson) for lesson in lessons}

    def attempt(lesson: Stored[Lesson]) -> Trial:
        check, provenance = lesson.record.check, provenances[lesson.id]
        if reason := objection(lesson.record, provenance):
            return Trial("skipped", reason)
        assert check
        if halt.is_set():
            return STOPPED
        run = run_current if current else run_check
        return run(check, halting, store.home.path, is_own=provenance.is_own)

    done: dict[str, Verification] = {}
    with ThreadPoolExecutor(workers or min(4, os.cpu_count() or 1)) as pool:
        try:
            running = {pool.submit(attempt, lesson): lesson for lesson in lessons}
            while running:
                progress("Running checks", len(done), len(lessons))
                is_late = time.monotonic() >= deadline
                if is_late or (options.stop and options.stop.is_set()):
                    halt.set()
                for future in wait(running, _TICK, FIRST_COMPLETED).done:
                    lesson, trial = running.pop(future), future.result()
                    trial = _OUT_OF_TIME if trial is STOPPED and is_late else trial
                    attempts = record_trial(store, lesson, trial) if trial.steps else ()
                    done[lesson.id] = Verification(lesson, trial, attempts)
        finally:
            halt.set()
    return [done[lesson.id] for lesson in lessons]
