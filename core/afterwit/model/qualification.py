"""The four questions that a case must answer to become a lesson."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

CHANGED_WISHES = ("requirement_update", "requirement_clarification", "preference_update")
CLASSIFICATIONS = ("real_failure", "mixed", "uncertain", *CHANGED_WISHES)
CAUSE_LAYERS = (
    "skill_instruction",
    "agent_instruction",
    "project_instruction",
    "system_instruction",
    "hook_policy",
    "plugin_manifest",
    "tool_contract",
    "application_logic",
    "adapter_runtime",
    "schema_migration",
    "test_evaluation_gap",
    "harness_limitation",
    "model_behavior",
    "external_dependency",
    "unknown",
)
FAILURE_MODES = (
    "missing",
    "ambiguous",
    "conflicting",
    "not_loaded",
    "not_triggered",
    "ignored",
    "incorrectly_implemented",
    "insufficient_validation",
    "uninspectable",
    "unknown",
)
CONFIDENCE_LEVELS = ("low", "medium", "high", "unknown")

QUESTIONS = {
    "prior_expectation_evidence_missing": "Did the expectation exist before the failure?",
    "inspectable_mismatch_or_impact_missing": "Is there a mismatch to inspect, with an impact?",
    "controllable_cause_evidence_missing": "Is there evidence of a cause that the team controls?",
    "durable_lesson_missing": "Is there a lesson that will hold next time?",
}

Text = Annotated[str, Meta(max_length=20_000)]
Name = Annotated[str, Meta(max_length=500)]
ErrorText = Annotated[str, Meta(max_length=200_000)]


class Expectation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    invariant: Text = ""
    source: Text = ""
    evidence: Text = ""


class Observed(Struct, frozen=True, kw_only=True, omit_defaults=True):
    outcome: Text = ""
    impact: Text = ""
    recurrence_risk: Text = ""
    error: ErrorText = ""


class Cause(Struct, frozen=True, kw_only=True, omit_defaults=True):
    layer: Name = ""
    failure_mode: Name = ""
    component: Name = ""
    evidence: Text = ""
    recommended_change: Text = ""
    verification: Text = ""
    confidence: Name | float = ""


class LessonText(Struct, frozen=True, kw_only=True, omit_defaults=True):
    rule: Text = ""
    prevention: Text = ""
    verification: Text = ""
    title: Name = ""
    applicability: Text = ""
    counterexamples: Text = ""
    tags: Annotated[tuple[Name, ...], Meta(max_length=50)] = ()


class Case(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A `remember` request."""

    summary: Text
    classification: Name = ""
    failure_portion: Text = ""
    expectation: Expectation = field(default_factory=Expectation)
    observed: Observed = field(default_factory=Observed)
    cause: Cause = field(default_factory=Cause)
    lesson: LessonText = field(default_factory=LessonText)
    environment: Annotated[dict[Name, Name], Meta(max_length=100)] = {}
    project: Name = ""
    prior_recall_id: Name = ""
    correction_of_capture_event_id: Name = ""


class Objection(Struct, frozen=True, omit_defaults=True):
    """One reason why a case does not qualify."""

    code: str
    fields: tuple[str, ...]
    message: str
    question: str = ""
    allowed_values: tuple[str, ...] = ()


class Qualification(Struct, frozen=True):
    status: Literal["recorded", "deferred", "not_failure"]
    objections: tuple[Objection, ...] = ()


# In the order of QUESTIONS.
_REQUIRED = {
    "expectation": ("invariant", "source", "evidence"),
    "observed": ("outcome", "impact"),
    "cause": (
        "layer",
        "failure_mode",
        "component",
        "evidence",
        "recommended_change",
        "verification",
    ),
    "lesson": ("rule", "prevention", "verification"),
}


def qualify(case: Case) -> Qualification:
    if case.classification in CHANGED_WISHES:
        message = "A new or clarified requirement or a preference is no failure. Don't retry."
        question = QUESTIONS["prior_expectation_evidence_missing"]
        objection = Objection("not_preexisting_requirement", ("classification",), message, question)
        return Qualification("not_failure", (objection,))
    objections = _objections(case)
    return Qualification("deferred" if objections else "recorded", tuple(objections))


def listed_value(value: str) -> str:
    return value.strip().lower()


def confidence_level(value: str | float) -> str | None:
    """None for a value that is neither a level nor a number from 0 to 1."""
    text = listed_value(str(value)) or "unknown"
    if text in CONFIDENCE_LEVELS:
        return text
    try:
        number = float(text)
    except ValueError:
        return None
    if not 0 <= number <= 1:
        return None
    return "high" if number >= 0.8 else "medium" if number >= 0.5 else "low"


def _objections(case: Case) -> list[Objection]:
    if case.classification == "uncertain":
        message = "It is not yet known whether this was a failure. Record it again once it is."
        return [Objection("uncertain_classification", ("classification",), message)]
    if case.classification not in CLASSIFICATIONS:
        invalid = _not_listed("invalid_classification", "classification", CLASSIFICATIONS)
        return [invalid, *_invalid_values(case.cause)]
    if case.classification == "mixed" and not case.failure_portion.strip():
        message = "Say in failure_portion which part broke an expectation that already existed."
        return [Objection("mixed_failure_not_separated", ("failure_portion",), message)]
    return _unanswered(case) + _invalid_values(case.cause)


def _unanswered(case: Case) -> list[Objection]:
    objections = []
    for (code, question), (part, names) in zip(QUESTIONS.items(), _REQUIRED.items(), strict=True):
        answer = getattr(case, part)
        if blank := tuple(f"{part}.{name}" for name in names if not getattr(answer, name).strip()):
            objections.append(Objection(code, blank, f"Blank: {', '.join(blank)}.", question))
    return objections


def _invalid_values(cause: Cause) -> list[Objection]:
    objections = []
    if listed_value(cause.layer) not in ("", *CAUSE_LAYERS):
        objections.append(_not_listed("cause_layer_invalid", "cause.layer", CAUSE_LAYERS))
    if listed_value(cause.failure_mode) not in ("", *FAILURE_MODES):
        objections.append(_not_listed("failure_mode_invalid", "cause.failure_mode", FAILURE_MODES))
    if confidence_level(cause.confidence) is None:
        code = "cause_confidence_invalid"
        objections.append(_not_listed(code, "cause.confidence", CONFIDENCE_LEVELS))
    return objections


def _not_listed(code: str, name: str, allowed: tuple[str, ...]) -> Objection:
    message = f"{name} must be one of: {', '.join(allowed)}."
    return Objection(code, (name,), message, allowed_values=allowed)
