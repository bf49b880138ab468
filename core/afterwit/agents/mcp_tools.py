"""The three MCP tools, with the names and fields of the failure-memory tool."""

from collections.abc import Iterable
from typing import Any

from afterwit.model import qualification
from afterwit.review.outcomes import OUTCOMES

REMEMBER = "remember_failure"
RECALL = "recall_failure_lessons"
OUTCOME = "report_memory_outcome"

type _Schema = dict[str, Any]


def _text(description: str) -> _Schema:
    return {"type": "string", "description": description}


def _choice(values: Iterable[str], description: str) -> _Schema:
    return {**_text(description), "enum": list(values)}


def _share(description: str) -> _Schema:
    return {"type": "number", "minimum": 0, "maximum": 1, "description": description}


def _object(required: str, **properties: _Schema) -> _Schema:
    return {"type": "object", "properties": properties, "required": required.split()}


_ENVIRONMENT = {
    "type": "object",
    "additionalProperties": {"type": "string"},
    "description": 'Versions by tool name, such as {"python": "3.12"}.',
}

_REMEMBER = _object(
    "summary classification",
    summary=_text("What happened, in a sentence or two."),
    classification=_choice(
        qualification.CLASSIFICATIONS, "A failure broke an expectation that already existed."
    ),
    failure_portion=_text("For mixed: only the part that broke a prior expectation."),
    expectation=_object(
        "invariant source evidence",
        invariant=_text("What had to hold."),
        source=_text("Where that stood before the failure."),
        evidence=_text("What shows that it stood there."),
    ),
    observed=_object(
        "outcome impact",
        outcome=_text("What happened instead."),
        impact=_text("What it cost."),
        recurrence_risk=_text("Why it could happen again."),
        error=_text("The raw error, by which it is recognised next time."),
    ),
    cause=_object(
        "layer failure_mode component evidence recommended_change verification",
        layer=_choice(qualification.CAUSE_LAYERS, "Where the cause lies."),
        failure_mode=_choice(qualification.FAILURE_MODES, "How that layer failed."),
        component=_text("The tool, library or part of the system."),
        evidence=_text("The cause, and what shows it."),
        recommended_change=_text("The repair."),
        verification=_text("How to tell that the repair worked."),
        confidence={
            "anyOf": [_text("low, medium, high or unknown."), _share("How sure the cause is.")]
        },
    ),
    lesson=_object(
        "rule prevention verification",
        rule=_text("A rule that will hold next time."),
        prevention=_text("What to do beforehand."),
        verification=_text("How to check that the rule was followed."),
        title=_text("Else the rule's first sentence."),
        applicability=_text("Where it applies."),
        counterexamples=_text("Where it does not."),
    ),
    environment=_ENVIRONMENT,
    project=_text("Limits the lesson to one repository: its full path or its remote."),
    prior_recall_id=_text("The attempt_id of a recall that did not prevent this."),
    correction_of_capture_event_id=_text("Set on the one permitted retry."),
)

_RECALL = _object(
    "text",
    text=_text("The error as it was printed, or the work that is about to start."),
    component=_text("The tool or library involved."),
    expected_invariant=_text("What has to hold."),
    controllable_cause=_text("The suspected cause."),
    prevention_action=_text("The precaution in mind."),
    mode=_choice(("auto", "exact", "lexical", "semantic", "hybrid"), "Leave at auto."),
    top_k={"type": "integer", "minimum": 0, "maximum": 3, "description": "0 is the default."},
    min_relevance=_share("0 is the calibrated default."),
    environment=_ENVIRONMENT,
    project=_text("The repository's full path or remote, if not the working folder's."),
)

_OUTCOME = _object(
    "target_type target_id outcome evidence_code",
    target_type=_choice(OUTCOMES, "What the outcome is of."),
    target_id=_text("An attempt_id, a repair_recommendation_id or a lesson_version_id."),
    outcome=_choice(
        dict.fromkeys(outcome for outcomes in OUTCOMES.values() for outcome in outcomes),
        " ".join(f"For a {target}: {', '.join(values)}." for target, values in OUTCOMES.items()),
    ),
    evidence_code=_text("A short code for what you saw, such as tests_passed."),
    lesson_version_ids={"type": "array", "items": {"type": "string"}},
    confidence=_share("How sure the outcome is."),
    idempotency_key=_text("Else it is derived from the request."),
)

TOOLS: dict[str, tuple[str, _Schema]] = {
    REMEMBER: (
        "Record a failure and its lesson for the team, in one call, once its cause is known. "
        "Retry only if the answer is retryable.",
        _REMEMBER,
    ),
    RECALL: (
        "Look up the team's lessons for an error or a planned task. It returns 0 to 3 cautions "
        "to check; none is a normal answer.",
        _RECALL,
    ),
    OUTCOME: ("Report what came of a recall, a recommended repair or a lesson.", _OUTCOME),
}
