"""Qualifies a case and records it."""

import os
import time
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from afterwit.model.captures import Capture, Repair
from afterwit.model.changes import Change, Create, Update
from afterwit.model.cues import fitted_cues
from afterwit.model.errors import BadInput
from afterwit.model.guards import joined_guards
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.qualification import Case, Objection, Qualification, qualify
from afterwit.model.records import derived_id, new_id
from afterwit.model.requests import parse_request
from afterwit.recording import drafts
from afterwit.search.service import Search, SearchFilters
from afterwit.store.projects import project_at, project_to_store
from afterwit.store.steering import may_steer
from afterwit.store.store import Store

_DECISIONS = {"recorded": "accept", "deferred": "defer", "not_failure": "reject"}
_MOST_RELATED = 3


class Correction(Struct, frozen=True):
    correction_of_capture_event_id: str
    allowed_values: dict[str, tuple[str, ...]]


class RememberAnswer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    operation_id: str
    capture_event_id: str
    status: Literal["recorded", "deferred", "not_failure"]
    decision: str
    reason_codes: tuple[str, ...]
    deduplication_status: str
    semantic_status: str
    retryable: bool
    total_latency_ms: int
    objections: tuple[Objection, ...] = ()
    """Which question failed, and on which fields."""
    correction: Correction | None = None
    incident_id: str = ""
    lesson_id: str = ""
    lesson_version_id: str = ""
    lesson_state: str = ""
    project: str = ""
    """The repository that the lesson is limited to."""
    repair_recommendation_id: str = ""
    occurrences: int = 0
    related_lesson_ids: tuple[str, ...] = ()
    generalization_hint: str = ""
    event: str = ""
    """What `Memory.undo` takes."""
    masked: tuple[str, ...] = ()
    """The kinds of secret that were masked, such as "password"."""


def covered(request: Case | Mapping[str, Any], cover: Callable[[Any], Any]) -> Case:
    """With `cover` applied to its free text, and not to its listed values, project and ids."""
    fields = msgspec.to_builtins(parse_request(request, Case))
    listed = {n: v for n, v in fields.get("cause", {}).items() if n in ("layer", "failure_mode")}
    told = (
        "summary",
        "failure_portion",
        "expectation",
        "observed",
        "cause",
        "lesson",
        "environment",
    )
    fields |= {name: cover(fields[name]) for name in told if name in fields}
    fields.get("cause", {}).update(listed)
    return parse_request(fields, Case)


def _gains(earlier: Lesson, repeat: Lesson) -> dict[str, object]:
    return {
        "cues": fitted_cues([*earlier.cues, *repeat.cues]),
        "guards": joined_guards([*earlier.guards, *repeat.guards]),
    }


class Recorder:
    def __init__(self, store: Store, search: Search) -> None:
        self._store = store
        self._search = search

    def remember(
        self, request: Case | Mapping[str, Any], agent: str, folder: Path | str | None
    ) -> RememberAnswer:
        started = time.perf_counter()
        case = parse_request(request, Case)
        if not case.summary.strip():
            raise BadInput("summary: it is blank. Say what happened, and retry.", field="summary")
        verdict = qualify(case)
        codes = tuple(o.code for o in verdict.objections) or ("real_failure_criteria_met",)
        capture_id = new_id(Capture)
        capture = Capture(
            status=verdict.status,
            classification=case.classification,
            reason_codes=codes,
            recorded_by=agent,
            correction_of=case.correction_of_capture_event_id,
            prior_recall=case.prior_recall_id,
        )
        if verdict.objections:
            outcome = self._keep_attempt(case, verdict, capture_id, capture)
        else:
            outcome = self._record(case, capture_id, capture, folder)
        return RememberAnswer(
            operation_id=f"operation_{os.urandom(10).hex()}",
            capture_event_id=capture_id,
            status=verdict.status,
            decision=_DECISIONS[verdict.status],
            reason_codes=codes,
            objections=verdict.objections,
            total_latency_ms=round((time.perf_counter() - started) * 1000),
            **outcome,
        )

    def _keep_attempt(
        self, case: Case, verdict: Qualification, capture_id: str, capture: Capture
    ) -> dict[str, Any]:
        capture = msgspec.structs.replace(
            capture, title=drafts.headline(case.summary), request=msgspec.to_builtins(case)
        )
        commit = self._store.commit([Create(capture_id, capture)], action="remember")
        is_retryable = not case.correction_of_capture_event_id and all(
            objection.allowed_values for objection in verdict.objections
        )
        allowed = {o.fields[0]: o.allowed_values for o in verdict.objections}
        return {
            "deduplication_status": "not_run",
            "semantic_status": "not_run",
            "retryable": is_retryable,
            "correction": Correction(capture_id, allowed) if is_retryable else None,
            "event": commit.event,
            "masked": commit.masked,
        }

    def _record(
        self, case: Case, capture_id: str, capture: Capture, folder: Path | str | None
    ) -> dict[str, Any]:
        store, now, agent = self._store, self._store.now(), capture.recorded_by
        is_default = folder is not None and not case.project.strip()
        project = project_at(folder or ".") if is_default else project_to_store(case.project)
        lesson = drafts.lesson_from(case, project, agent, now)
        similar = self._search.search(
            f"{lesson.rule}\n{lesson.cause}",
            limit=_MOST_RELATED + 1,
            filters=SearchFilters(kinds=("lesson",)),
        )
        failure_id, repair_id = new_id(Failure), new_id(Repair)
        with store.transaction():
            lesson_id = self._lesson_id(case, project, is_default)
            earlier = store.get(lesson_id, Lesson)
            is_repeat = earlier is not None
            failure = drafts.failure_from(case, lesson_id, project, agent, now)
            # A repeat's cues join one's own proposal. Any other lesson takes them only as an edit.
            is_open = earlier and (earlier.scope, earlier.record.state) == ("private", "proposed")
            changes: list[Change] = [
                Update(earlier, _gains(earlier.record, lesson), waits=not is_open)
                if earlier and ((is_open and lesson.cues) or lesson.guards)
                else Create(lesson_id, lesson),
                Create(failure_id, failure),
                Create(repair_id, drafts.repair_from(case, lesson_id, failure_id)),
                Create(
                    capture_id,
                    msgspec.structs.replace(capture, lesson=lesson_id, failure=failure_id),
                ),
            ]
            commit = store.commit(changes, action="remember")
            stored = store.resolve(lesson_id, Lesson)
            occurrences = len(store.targets(lesson_id, "PREVENTS"))
        related = [] if is_repeat else [hit for hit in similar.results if not hit.weak]
        related = related[:_MOST_RELATED]
        found = store.get_many([hit.id for hit in related]).values()
        titles = "; ".join(one.record.title for one in found if may_steer(store, one))
        likeness = "related_pending_generalization" if related else "distinct"
        return {
            "deduplication_status": "exact_reuse" if is_repeat else likeness,
            "semantic_status": similar.semantic_status,
            "retryable": False,
            "incident_id": failure_id,
            "lesson_id": lesson_id,
            "lesson_version_id": stored.version_id,
            "lesson_state": stored.record.state,
            "project": stored.record.project,
            "repair_recommendation_id": repair_id,
            "occurrences": occurrences,
            "related_lesson_ids": tuple(hit.id for hit in related),
            "generalization_hint": titles and f"A reviewer may merge it with: {titles}",
            "event": commit.event,
            "masked": commit.masked,
        }

    def _lesson_id(self, case: Case, project: str, is_default: bool) -> str:
        """The same for an exact repeat, on any machine.

        A project that was not asked for stays out of the id while it can, so that a repeat from
        another folder still finds the lesson once it is widened.
        """
        own, general = self._unpurged_id(case, project), self._unpurged_id(case, "")
        if self._store.get(own):
            return own
        if known := self._store.get(general, Lesson):
            covers = known.record.project == project or (is_default and not known.record.project)
            return general if covers else own
        return general if is_default else own

    def _unpurged_id(self, case: Case, project: str) -> str:
        keys = [*drafts.signature(case), project]
        for generation in count():
            lesson_id = derived_id(Lesson, *keys, str(generation))
            if self._store.gone([lesson_id]).get(lesson_id) != "purged":
                break
        return lesson_id
