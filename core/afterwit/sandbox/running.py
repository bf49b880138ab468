"""Running a user's command, and keeping the lesson that is drafted from it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from afterwit.model.errors import BadInput
from afterwit.model.nodes import Attempt, Lesson
from afterwit.model.records import Stored
from afterwit.sandbox import commands, ledger
from afterwit.sandbox.access import Access
from afterwit.sandbox.backends import Isolation, available_isolation
from afterwit.sandbox.consent import Consent
from afterwit.sandbox.drafting import LessonFromRuns
from afterwit.sandbox.jobs import Job, OnOutput, RunResult
from afterwit.sandbox.keeping import record_lesson
from afterwit.sandbox.output import excerpt
from afterwit.sandbox.secret_files import secrets_in
from afterwit.sandbox.shelf import Shelf
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.search.answers import RecalledLesson
    from afterwit.search.service import Search


class RunReport(Struct, frozen=True):
    result: RunResult
    recorded: ledger.Recorded
    lessons: tuple[RecalledLesson, ...]
    """What recall finds for a failure."""
    draft: LessonFromRuns | None
    """Offered when it failed before, and a file, the command, a variable or a version differs."""


class CommandRuns:
    """The half of `Runs` that needs no lesson."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store = store
        self._search = search
        self._consent = Consent(store)
        self._shelf = Shelf(store.home)
        self.access = Access(store.home.path)
        """What each project may have of this machine in the sandbox."""

    def isolation(self) -> Isolation:
        return available_isolation()

    def run(
        self, job: Job, *, on_output: OnOutput | None = None, stop: threading.Event | None = None
    ) -> RunReport:
        """Runs and records a command. `on_output` gets the text as it comes, unmasked."""
        result, recorded, draft = commands.run_and_record(self._store, job, on_output, stop)
        lessons: Sequence[RecalledLesson] = ()
        if recorded.failure and (text := excerpt(result.output).strip()):
            request = {"text": text, "environment": result.environment}
            if job.folder:
                request["project"] = str(job.folder.resolve())
            lessons = self._search.recall(request, agent="run", keep_text=False).lessons
        return RunReport(result, recorded, tuple(lessons), draft)

    def execute(
        self, job: Job, *, on_output: OnOutput | None = None, stop: threading.Event | None = None
    ) -> RunResult:
        """Runs a command and records nothing."""
        job, secrets = self.access.let_in(job), secrets_in(job.folder)
        return commands.execute(job, self._store.home.path, secrets, on_output, stop)

    def waiting_draft(self, attempt_id: str = "") -> LessonFromRuns | None:
        """The draft that `run` offered with this attempt, or last, until it is saved."""
        return self._shelf.draft(attempt_id and self._store.resolve(attempt_id, Attempt).id)

    def save_draft(self, draft: LessonFromRuns, **fields: object) -> Stored[Lesson]:
        """Stores the draft as a proposed lesson. `fields` replace its own, such as `rule`."""
        lesson = msgspec.structs.replace(draft.lesson, **fields)
        for name in ("title", "rule"):
            if not getattr(lesson, name).strip():
                raise BadInput(f"A lesson needs a {name}. Write one.", field=name)
        stored = record_lesson(self._store, draft, lesson)
        if stored.record.check:
            self._consent.give(stored.record.check)
        self._shelf.drop_draft(draft)
        return stored
