"""The assistants. All of them are optional, and nothing else depends on them."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from afterwit.assist import drafts
from afterwit.assist.cues import DraftedCues, draft_cues
from afterwit.assist.drafts import LessonWording
from afterwit.assist.gemini.gateway import Gateway, GeminiStatus
from afterwit.assist.gemini.sent import SentLog
from afterwit.assist.gemini.settings import Gemini
from afterwit.assist.guard_drafts import DraftedGuard, draft_guard
from afterwit.assist.mentor.bank import Bank
from afterwit.assist.mentor.service import Mentor
from afterwit.assist.rule_drafts import DraftedRule, draft_missing_rules
from afterwit.assist.solve.bench import Watchers
from afterwit.assist.solve.change import write_change
from afterwit.assist.solve.loop import Solve
from afterwit.assist.solve.plan import SolveRequest, SolveResult, SolveStep, validate_request
from afterwit.model.errors import Refused
from afterwit.model.guards import Guard
from afterwit.model.progress import Progress, no_progress
from afterwit.sandbox.jobs import OnOutput
from afterwit.sandbox.service import Runs
from afterwit.search.service import Search
from afterwit.store.store import Store


class Assistant:
    def __init__(self, store: Store, search: Search, runs: Runs) -> None:
        self._sent, self._bank = SentLog(store.home), Bank(store.home)
        self._gateway = Gateway(store, self._sent)
        self.gemini = Gemini(store, self._sent)
        self.mentor = Mentor(store, search, self._gateway, self._bank, self._sent)
        self._store = store
        self._search = search
        self._runs = runs

    def status(self) -> GeminiStatus:
        """Whether Gemini can be asked, and if not, why. It sends nothing."""
        return self._gateway.status()

    def solve(
        self,
        request: SolveRequest,
        *,
        on_step: Callable[[SolveStep], object] = lambda step: None,
        on_output: OnOutput | None = None,
        progress: Progress = no_progress,
    ) -> SolveResult:
        """Tries changes on scratch copies until the command passes. The folder stays as it is.

        Each attempt is recorded as it ends, so an error or a cancellation loses none.
        """
        validate_request(request)
        self._gateway.require_ready()
        request = replace(request, folder=request.folder.resolve())
        watchers = Watchers(progress, on_step, on_output)
        return Solve(self._store, self._search, self._runs, self._gateway, request, watchers).run()

    def accept(self, result: SolveResult) -> list[str]:
        """Writes the change that passed to the folder, and returns the paths."""
        if result.change is None:
            raise Refused("No attempt passed, so there is no change to accept.")
        write_change(result.change)
        return sorted(result.change.after)

    def draft_rule(
        self, lesson_ids: Sequence[str], progress: Progress = no_progress
    ) -> LessonWording:
        """One rule for lessons that share a cause. It stores nothing."""
        return drafts.draft_rule(self._store, self._gateway, lesson_ids, progress)

    def draft_lesson(self, text: str, progress: Progress = no_progress) -> LessonWording:
        """A lesson from a log or a post-mortem. It stores nothing."""
        return drafts.draft_lesson(self._gateway, text, progress)

    def draft_cues(
        self, lesson_ids: Sequence[str] | None = None, progress: Progress = no_progress
    ) -> Iterator[list[DraftedCues]]:
        """For these lessons, or all live ones that have none, as each request is answered.

        It stores nothing: `Review.add_cues` does.
        """
        return draft_cues(self._store, self._gateway, lesson_ids, progress)

    def draft_missing_rules(
        self, failure_ids: Sequence[str], progress: Progress = no_progress
    ) -> list[DraftedRule]:
        """Stores a draft for each document in the `needs_rule` queue, for a reviewer to judge."""
        return draft_missing_rules(self._store, self._gateway, failure_ids, progress)

    def draft_guard(
        self, lesson_id: str, start: Guard | None = None, progress: Progress = no_progress
    ) -> DraftedGuard:
        """The draft keeps the examples of `start`. It stores nothing: `Guards.add_draft` does."""
        return draft_guard(self._store, self._gateway, lesson_id, start or Guard(), progress)

    def save_draft(self, draft: LessonWording, text: str, *, project: str = "") -> str:
        """Stores a proposed lesson whose evidence is the text, and returns its id."""
        return drafts.save_drafted_lesson(self._store, draft, text, project)

    def close(self) -> None:
        self._bank.database.close()
        self._sent.database.close()
