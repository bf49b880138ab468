"""The four questions that a case must answer to become a lesson."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from afterwit.model.errors import BadInput
from afterwit.model.guards import Guard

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
    cues: Annotated[tuple[Text, ...], Meta(max_length=500)] = ()
    guards: tuple[Guard, ...] = ()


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


_NO_ANSWER = re.compile(
    r"n ?a|none|null|nil|nothing|undefined|unknown|unclear|unsure|empty|blank|missing|pending|ok"
    r"|tb[acd]|to ?do|fix ?me|wip|idk|x{2,5}|foo|bar|asdf|string|text|value|(?:a )?placeholder"
    r"|same(?: as above)?|see (?:above|below)|ditto|(?:i )?(?:don t|do not) know|no idea"
    r"|(?:not|none) (?:yet )?(?:applicable|available|known|sure|provided|specified|given|yet)"
    r"|no (?:rule|lesson)|to be (?:determined|decided|defined|done|confirmed|added)"
    r"|(?:your|the) \w+ (?:goes )?here|lorem ipsum.*"
)
_SLOT = re.compile(r"<[\w -]+>|\[[\w -]+\]|\$?\{\{?[\w. -]+\}?\}")


def is_placeholder(text: str) -> bool:
    """True for a blank, and for what is written in place of an answer: "n/a", "TBD", "<rule>"."""
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return not words or bool(_NO_ANSWER.fullmatch(words) or _SLOT.fullmatch(text.strip()))


def qualify(case: Case) -> Qualification:
    confidence_level(case.cause.confidence)  # refused whatever else is wrong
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
    """None for a word that is no level. A number outside 0 to 1 is refused."""
    text = listed_value(str(value)) or "unknown"
    if text in CONFIDENCE_LEVELS:
        return text
    try:
        number = float(text)
    except ValueError:
        return None
    if not 0 <= number <= 1:
        message = "cause.confidence: a number must be from 0 to 1. Correct it and retry."
        raise BadInput(message, field="cause.confidence")
    return "high" if number >= 0.8 else "medium" if number >= 0.5 else "low"


def _objections(case: Case) -> list[Objection]:
    if case.classification == "uncertain":
        message = "It is not yet known whether this was a failure. Record it again once it is."
        return [Objection("uncertain_classification", ("classification",), message)]
    if case.classification not in CLASSIFICATIONS:
        return unlisted_values(case)
    if case.classification == "mixed" and is_placeholder(case.failure_portion):
        message = "Say in failure_portion which part broke an expectation that already existed."
        return [Objection("mixed_failure_not_separated", ("failure_portion",), message)]
    return _unanswered(case) + unlisted_values(case)


def _unanswered(case: Case) -> list[Objection]:
    objections = []
    for (code, question), (part, names) in zip(QUESTIONS.items(), _REQUIRED.items(), strict=True):
        answer = getattr(case, part)
        if blank := tuple(f"{part}.{n}" for n in names if _is_blank(n, getattr(answer, n))):
            message = f"Blank, or only a placeholder: {', '.join(blank)}."
            objections.append(Objection(code, blank, message, question))
    return objections


def _is_blank(name: str, answer: str) -> bool:
    """In the two lists, "unknown" and "missing" are answers."""
    return not answer.strip() if name in ("layer", "failure_mode") else is_placeholder(answer)


def unlisted_values(case: Case) -> list[Objection]:
    cause, objections = case.cause, []
    if case.classification not in CLASSIFICATIONS:
        objections.append(_not_listed("invalid_classification", "classification", CLASSIFICATIONS))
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
