"""Running checks, and the evidence that they leave."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from afterwit.model.changes import Update
from afterwit.model.checks import Check, validate_check
from afterwit.model.confidence import Assessment
from afterwit.model.errors import BadInput, Refused
from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Stored
from afterwit.sandbox import ledger
from afterwit.sandbox.current import is_about
from afterwit.sandbox.history import (
    Comparison,
    PastRun,
    compare_runs,
    latest_current_run,
    past_runs,
)
from afterwit.sandbox.provenance import Provenance, provenance_of
from afterwit.sandbox.running import CommandRuns
from afterwit.sandbox.steps import RunOptions
from afterwit.sandbox.trials import Trial, run_check
from afterwit.sandbox.verification import Verification, most_in_doubt_first, verify_lessons

_DEFAULTS = RunOptions()


class CheckChange(Struct, frozen=True):
    event: str
    """What `Memory.undo` takes; empty when nothing changed."""
    awaits_review: bool


class Runs(CommandRuns):
    def checked_lessons(self) -> list[tuple[Stored[Lesson], Assessment]]:
        """The lessons in use that have a check, the most in doubt first."""
        return most_in_doubt_first(self._store)

    def lessons_to_verify(self, lesson_ids: Sequence[str] | None = None) -> list[Stored[Lesson]]:
        """These lessons; by default those of `checked_lessons`."""
        if lesson_ids is None:
            return [lesson for lesson, _ in self.checked_lessons()]
        lessons = (self._store.resolve(reference, Lesson) for reference in lesson_ids)
        return list({lesson.id: lesson for lesson in lessons}.values())

    def lessons_of(self, folder: Path) -> list[Stored[Lesson]]:
        """Those of `checked_lessons` whose check can test the project in that folder."""
        lessons = self.lessons_to_verify()
        return [one for one in lessons if one.record.check and is_about(one.record.check, folder)]

    def has_consent(self, check: Check) -> bool:
        return self._consent.covers(check)

    def give_consent(self, check: Check) -> None:
        """Call it once the user has seen all of the check. It holds for this exact content."""
        self._consent.give(check)

    def verify(
        self,
        lesson_ids: Sequence[str] | None = None,
        options: RunOptions = _DEFAULTS,
        *,
        current: bool = False,
        assume_consent: bool = False,
        workers: int | None = None,
        budget: float | None = None,
        progress: Progress = no_progress,
    ) -> list[Verification]:
        """Runs checks and records the evidence. `budget` is in seconds, for all of them.

        With `current`, only the lessons' own tests run, on the working tree in `options.folder`.
        `assume_consent` covers one's own checks, the starter lessons' and approved ones.
        """
        if (budget is not None and not 0 < budget < math.inf) or (workers or 1) < 1:
            raise BadInput("The time budget and the number of workers must be above zero.")
        lessons = self.lessons_to_verify(lesson_ids)
        if any(lesson.record.check for lesson in lessons):
            self._require_isolation(options)

        def objection(lesson: Lesson, provenance: Provenance) -> str:
            if lesson.check is None:
                return "It has no check. Add one on its page, or with `afterwit check`."
            if self._consent.covers(lesson.check):
                return ""
            if not provenance.is_vouched_for:
                return (
                    "Someone else wrote its check, and nobody has approved it. Read it and give "
                    "your consent in the app, or in a terminal without --yes."
                )
            if not assume_consent:
                return "Its check needs your consent. Use a terminal, the app or --yes."
            return ""

        return verify_lessons(
            self._store,
            lessons,
            objection,
            options,
            current=current,
            workers=workers,
            budget=budget,
            progress=progress,
        )

    def try_check(
        self, check: Check, options: RunOptions = _DEFAULTS, *, edit_of: str = ""
    ) -> Trial:
        """Runs a check that the user is writing, as it would be stored, and records nothing.

        `edit_of` names the lesson whose check it started from, which may be someone else's.
        """
        validate_check(check)
        self._require_isolation(options)
        store = self._store
        is_own = not edit_of or provenance_of(store, store.resolve(edit_of, Lesson)).is_own
        return run_check(ledger.as_stored(check), options, store.home.path, is_own=is_own)

    def set_check(self, lesson: str | Stored[Lesson], check: Check | None) -> CheckChange:
        """None removes it. Pass the lesson as it was read, so that a newer edit is not lost."""
        stored = self._store.resolve(lesson, Lesson) if isinstance(lesson, str) else lesson
        if check == stored.record.check:
            return CheckChange("", awaits_review=False)
        if check:
            validate_check(check)
        commit = self._store.commit([Update(stored, {"check": check})], action="edit check")
        # A small edit of someone else's check must not stand in for reading it.
        old = stored.record.check
        if check and (old is None or self._consent.covers(old)):
            self._consent.give(ledger.as_stored(check))
        return CheckChange(commit.event, bool(commit.held))

    def history(self, limit: int = 200) -> list[PastRun]:
        """The newest runs first, the team's included."""
        return past_runs(self._store, limit)

    def latest_current_run(self, lesson_id: str) -> PastRun | None:
        """The last time that its tests held or regressed on a working tree."""
        return latest_current_run(self._store, lesson_id)

    def compare(self, attempt_id: str, other_attempt_id: str) -> Comparison:
        return compare_runs(self._store, attempt_id, other_attempt_id)

    def _require_isolation(self, options: RunOptions) -> None:
        if not options.bare and (fix := self.isolation().fix):
            raise Refused(fix)
