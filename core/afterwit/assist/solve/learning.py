"""What a solve takes from the memory, and what it gives back."""

import re
from collections.abc import Sequence
from contextlib import suppress

from afterwit.assist.briefing import describe_lesson
from afterwit.assist.prompts import one_line, shorten
from afterwit.assist.solve.bench import AGENT, Run
from afterwit.assist.solve.plan import SolveRequest, SolveStep
from afterwit.assist.solve.proposal import Proposal
from afterwit.model.errors import AfterwitError
from afterwit.model.nodes import SHOWN_THEN_PASSED, Lesson
from afterwit.model.records import Stored
from afterwit.review.outcomes import OutcomeRequest, record_outcome
from afterwit.sandbox.commands import draft_from_jobs
from afterwit.sandbox.service import Runs
from afterwit.search.service import Search
from afterwit.store.steering import may_steer
from afterwit.store.store import Store

_MOST_LESSONS = 6
# Relevance is a probability. A lesson that is missed costs an attempt, and one that does not fit
# only a few tokens, so Gemini also gets long shots.
_LONG_SHOT = 0.1
_LIKELY = 0.5
_LONGEST_FIELD = 2000


class Learner:
    def __init__(self, store: Store, search: Search, runs: Runs, request: SolveRequest) -> None:
        self._store = store
        self._search = search
        self._sandbox = runs
        self._request = request
        # By lesson id, in the order of recall: the recall attempt that first found it.
        self._found_by: dict[str, str] = {}
        self._likely: set[str] = set()
        self._helped: set[str] = set()

    def recall(self, run: Run) -> None:
        """Adds the lessons for this run's error; after the first run, those for the task too."""
        error = "" if run.result.passed else run.step.output
        for text in (error,) if run.step.number else (self._request.task, error):
            if not text.strip():
                continue
            query = {
                "text": text,
                "min_relevance": _LONG_SHOT,
                "environment": run.result.environment,
                "project": str(self._request.folder),
            }
            answer = self._search.recall(query, agent="solve", keep_text=False)
            for lesson in answer.lessons:
                self._found_by.setdefault(lesson.lesson_id, answer.attempt_id)
                if lesson.relevance_score >= _LIKELY:
                    self._likely.add(lesson.lesson_id)

    def titles(self) -> dict[str, str]:
        return {lesson.id: lesson.record.title for lesson in self._lessons()}

    def briefs(self) -> list[str]:
        lessons = enumerate(self._lessons(), 1)
        return [describe_lesson(self._store, f"L{number}", lesson) for number, lesson in lessons]

    def learn_from_pass(self, runs: Sequence[Run], proposal: Proposal, model: str) -> str:
        """Proposes a lesson from the last failure and the pass. Returns its id, or "" for none."""
        passed = runs[-1]
        named = set(re.findall(r"L\d+", " ".join(proposal.lessons_used)))
        given = enumerate(passed.step.informed_by, 1)
        failed = next((run for run in reversed(runs) if not run.result.passed), None)
        # A pass alone shows nothing of a lesson. Gemini must say that it used it, on a failure.
        self._helped = {key for n, key in given if failed and f"L{n}" in named}
        # A first try that lessons carried to a pass has taught nothing that is not known.
        if failed is None or (failed.step.number == 0 and self._helped):
            return ""
        draft = draft_from_jobs(
            self._store, (failed.step.attempt_id, failed.job), (passed.step.attempt_id, passed.job)
        )
        if draft is None:
            return ""
        worded = {
            "title": one_line(proposal.title or proposal.rule),
            "rule": shorten(proposal.rule.strip(), _LONGEST_FIELD),
            "component": one_line(proposal.component, 60),
            "cause": shorten(proposal.cause.strip(), _LONGEST_FIELD),
        }
        worded = {name: text for name, text in worded.items() if text}
        return self._sandbox.save_draft(
            draft,
            **worded,
            applicability=shorten(
                f"{self._request.task}\n{proposal.applies_to}".strip(), _LONGEST_FIELD
            ),
            source="solve",
            recorded_by=AGENT,
            drafted_by=model if worded else "",
        ).id

    def report_outcomes(self, steps: Sequence[SolveStep], environment: dict[str, str]) -> None:
        """Supports the lessons that Gemini named. A failure may be the model's, so blames none."""
        used = {key: step for step in steps for key in step.informed_by}
        for lesson_id in self._store.get_many(used):
            step = used[lesson_id]
            helped = lesson_id in self._helped
            code = f"solve: {step.attempt_id} {step.state}"
            was_fixed = steps[0].state == "failed" and step.state == "passed"
            unclaimed = "shown_then_passed" if was_fixed else "unknown"
            reports = [("recall", self._found_by[lesson_id], "applied" if helped else unclaimed)]
            if helped:
                reports.append(("lesson", lesson_id, "confirmed"))
            for target_type, target_id, outcome in reports:
                request = OutcomeRequest(
                    target_type=target_type,
                    target_id=target_id,
                    outcome=outcome,
                    evidence_code=SHOWN_THEN_PASSED if outcome == "shown_then_passed" else code,
                    lesson_version_ids=(lesson_id,),
                    environment=environment,
                )
                # A report that cannot be made, as by a former member, must not cost the change.
                with suppress(AfterwitError):
                    record_outcome(self._store, request, AGENT)

    def _lessons(self) -> list[Stored[Lesson]]:
        stored = self._store.get_many(self._found_by)  # a sync may have changed one since
        found = {key: lesson for key, lesson in stored.items() if may_steer(self._store, lesson)}
        latest_first = [key for key in reversed(self._found_by) if key in found]
        chosen = sorted(latest_first, key=lambda key: key not in self._likely)[:_MOST_LESSONS]
        return [found[key] for key in self._found_by if key in chosen]
