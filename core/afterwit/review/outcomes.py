"""`outcome` requests, in the failure-memory wire format."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from afterwit.model.captures import Repair
from afterwit.model.changes import Create
from afterwit.model.curation import Claim, Feedback, Report
from afterwit.model.errors import BadInput, NotFound
from afterwit.model.nodes import SEEN_BY_A_HOOK, Lesson, Outcome
from afterwit.model.records import Stored, derived_id
from afterwit.model.requests import parse_request
from afterwit.review.items import Receipt
from afterwit.review.reporting import file_report
from afterwit.store.store import Store

type _Meaning = Claim | Literal["supports", "contradicts"]

OUTCOMES: dict[str, dict[str, _Meaning | None]] = {
    "recall": {
        "applied": None,
        "not_applicable": "does_not_fit",
        "already_known": None,
        "contradicted": "contradicts",
        "prevented_recurrence": "supports",
        "failed_to_prevent": "contradicts",
        "shown_then_passed": None,
        "ignored": None,
        "unknown": None,
    },
    "repair": {
        "applied": None,
        "partially_applied": None,
        "rejected": None,
        "verified_effective": "supports",
        "verified_ineffective": "contradicts",
        "recurrence_observed": "contradicts",
        "superseded": None,
    },
    "lesson": {
        "confirmed": "supports",
        "false_positive": "never_a_failure",
        "not_applicable": "does_not_fit",
        "stale": "stale",
        "superseded": "superseded",
        "needs_generalization": "needs_generalization",
    },
}
_WIRE_STATES = {"approved": "active", "retired": "false_positive"}
_WHICH_ONE = (
    "Counted, but as no lesson’s evidence: that recall returned several. "
    "Name the one that you used in `lesson_version_ids`."
)

type _Short = Annotated[str, Meta(max_length=500)]


class OutcomeRequest(Struct, frozen=True, kw_only=True):
    target_type: _Short
    target_id: _Short
    outcome: _Short
    evidence_code: _Short
    lesson_version_ids: tuple[_Short, ...] = ()
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    idempotency_key: _Short = ""
    query: str = ""
    """For `not_applicable`, when the look-up's text was not kept."""
    environment: dict[_Short, _Short] = {}


class OutcomeAnswer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    event_id: str
    status: Literal["recorded"]
    duplicate: bool
    lesson_id: str = ""
    lesson_version_id: str = ""
    retrieval_status: str = ""
    awaits_review: bool = False
    message: str = ""


def answer_about(lesson: Stored[Lesson] | None, event: str, **more: Any) -> OutcomeAnswer:
    if lesson:
        state = lesson.record.state
        more = {"lesson_id": lesson.id, "lesson_version_id": lesson.version_id} | more
        more["retrieval_status"] = _WIRE_STATES.get(state, state)
    return OutcomeAnswer(event_id=event, status="recorded", **more)


def record_outcome(
    store: Store, wire: OutcomeRequest | Mapping[str, Any], agent: str
) -> OutcomeAnswer:
    request = _checked(parse_request(wire, OutcomeRequest))
    with store.transaction():
        target, lessons, query = _target(store, request)
        feedback = Feedback(
            title=request.outcome,
            target_type=request.target_type,
            target_id=target,
            outcome=request.outcome,
            evidence_code=request.evidence_code,
            confidence=request.confidence,
            lessons=tuple(lesson.id for lesson in lessons),
            recorded_by=agent,
        )
        key = request.idempotency_key or msgspec.json.encode(request, order="sorted").decode()
        feedback_id = derived_id(Feedback, store.identity.key, key)
        only = lessons[0].id if len(lessons) == 1 else ""
        # The version that the outcome is about, and not the one that its effect makes.
        is_version = request.target_type == "lesson" and "@" in request.target_id
        echo = {"lesson_version_id": request.target_id.strip()} if is_version else {}
        if earlier := store.get(feedback_id, Feedback):
            _check_repeat(earlier.record, feedback)
            event = earlier.record.event or earlier.revision
            return answer_about(store.get(only, Lesson), event, duplicate=True, **echo)

        is_support = OUTCOMES[request.target_type][request.outcome] == "supports"
        if is_support and len(lessons) > 1 and not request.lesson_version_ids:
            receipts = [Receipt(_WHICH_ONE, "")]
        else:
            acts = (_act(store, request, each, query, feedback_id, agent) for each in lessons)
            receipts = [receipt for receipt in acts if receipt]
        # An event of its own, which undoing the effect leaves alone: a replay then changes nothing.
        effect = next((receipt.event for receipt in receipts if receipt.event), "")
        feedback = msgspec.structs.replace(feedback, event=effect)
        commit = store.commit([Create(feedback_id, feedback)], action="outcome")
        return answer_about(
            store.get(only, Lesson),
            effect or commit.event,
            duplicate=False,
            awaits_review=any(receipt.is_waiting for receipt in receipts),
            message=" ".join(dict.fromkeys(receipt.message for receipt in receipts)),
            **echo,
        )


def _checked(request: OutcomeRequest) -> OutcomeRequest:
    target_type, outcome = request.target_type.strip().lower(), request.outcome.strip().lower()
    for name, value, allowed in (
        ("target_type", target_type, OUTCOMES),
        ("outcome", outcome, OUTCOMES.get(target_type, {})),
    ):
        if value not in allowed:
            message = (
                f"{name}: {value[:40]!r} is not one of {', '.join(allowed)}. Correct it and retry."
            )
            raise BadInput(message, field=name)
    for name in ("target_id", "evidence_code"):
        if not getattr(request, name).strip():
            raise BadInput(f"{name}: it is blank. Fill it in and retry.", field=name)
    return msgspec.structs.replace(request, target_type=target_type, outcome=outcome)


def _target(store: Store, request: OutcomeRequest) -> tuple[str, list[Stored[Lesson]], str]:
    """The target's id, the lessons that the outcome is about, and the query behind it."""
    if request.target_type == "lesson":
        lesson = store.resolve(request.target_id, Lesson)
        if request.outcome == "not_applicable" and not request.query.strip():
            raise BadInput("query: say which query it does not fit, and retry.", field="query")
        return lesson.id, [lesson], request.query
    if request.target_type == "repair":
        repair = store.resolve(request.target_id, Repair)
        return repair.id, list(store.get_many([repair.record.lesson]).values()), ""
    lookup = store.journal.get(request.target_id.strip())
    if lookup is None:
        message = "target_id: no recall on this machine has that attempt_id. Correct it and retry."
        raise NotFound(message, field="target_id")
    named = {store.resolve(key, Lesson).id for key in request.lesson_version_ids}
    if strangers := named - set(lookup.found):
        message = f"lesson_version_ids: that recall did not return {min(strangers)}. Leave it out."
        raise BadInput(message, field="lesson_version_ids")
    found = store.get_many(named or lookup.found).values()
    lessons = [stored for stored in found if stored.kind == Lesson.kind]
    return lookup.id, lessons, request.query or lookup.text


def _check_repeat(earlier: Feedback, feedback: Feedback) -> None:
    if (earlier.target_id, earlier.outcome) != (feedback.target_id, feedback.outcome):
        raise BadInput(
            f"idempotency_key: it was used for the outcome {earlier.outcome!r} of "
            f"{earlier.target_id}. Choose another and retry.",
            field="idempotency_key",
        )


def _act(
    store: Store, request: OutcomeRequest, lesson: Stored[Lesson], query: str, key: str, agent: str
) -> Receipt | None:
    meaning = OUTCOMES[request.target_type][request.outcome]
    if meaning is None or request.evidence_code in SEEN_BY_A_HOOK:
        return None
    if meaning in ("supports", "contradicts"):
        outcome = Outcome(
            title=f"Reported: {request.outcome.replace('_', ' ')}",
            output=request.evidence_code,
            environment=request.environment,
            occurred_at=store.now(),
            recorded_by=agent,
            supports=(lesson.id,) if meaning == "supports" else (),
            contradicts=(lesson.id,) if meaning == "contradicts" else (),
        )
        creation = Create(derived_id(Outcome, key, lesson.id), outcome)
        scope = "private" if store.standings.only_reads(store.team_id) else lesson.scope
        commit = store.commit([creation], action="outcome", scope=scope)
        return Receipt("Added to the lesson’s evidence.", commit.event, commit.changed)
    if meaning == "does_not_fit" and not query.strip():
        return Receipt("That look-up’s text was not kept; send `query` to stop the lesson.", "")
    report = Report(
        lesson=lesson.id, claim=meaning, query=query, note=request.evidence_code, recorded_by=agent
    )
    return file_report(store, [lesson], report, wait=meaning == "needs_generalization")[0]
