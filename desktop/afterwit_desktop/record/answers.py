"""The form's fields, and the `remember` request that their answers make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from afterwit.api.records import CAUSE_LAYERS, FAILURE_MODES
from afterwit_desktop.widgets.wording import sentence_case


@dataclass(frozen=True)
class Prompt:
    path: str  # in the request
    label: str
    example: str = ""
    lines: int = 1
    required: bool = True
    options: Mapping[str, str] | None = None


def _unknown_first(values: tuple[str, ...]) -> dict[str, str]:
    return {"unknown": "Not sure"} | {v: sentence_case(v) for v in values if v != "unknown"}


CLASSIFICATIONS = {
    "real_failure": "Something that should have worked did not",
    "mixed": "Partly a failure, partly a new request",
    "uncertain": "Not sure yet",
    "requirement_update": "A requirement changed",
    "requirement_clarification": "A requirement was clarified",
    "preference_update": "A preference changed",
}

# A tuple is a line of the form.
type Lines = tuple[tuple[Prompt, ...], ...]

OPENING: Lines = (
    (Prompt("summary", "What happened?", "The deploy locked the orders table for four minutes"),),
    (Prompt("observed.error", "Error or stack trace", "Paste it, or a screenshot", 3, False),),
    (Prompt("classification", "What kind of event was it?", options=CLASSIFICATIONS),),
    (
        Prompt("environment", "Environment", "postgresql 15, python 3.12", required=False),
        Prompt("project", "Only in this repository", "Blank for all", required=False),
    ),
    (Prompt("failure_portion", "Which part broke an earlier expectation?", lines=2),),
)

# In the order of the four questions.
ANSWERS: tuple[Lines, ...] = (
    (
        (
            Prompt(
                "expectation.invariant", "What should have held?", "Migrations never block writes"
            ),
        ),
        (
            Prompt("expectation.source", "Where was that set?", "The release checklist"),
            Prompt(
                "expectation.evidence",
                "What shows that it came first?",
                "In the checklist since March",
            ),
        ),
    ),
    (
        (
            Prompt("observed.outcome", "What did you see instead?", "Writes waited on a lock", 2),
            Prompt("observed.impact", "What did it cost?", "Checkout was down for four minutes", 2),
        ),
    ),
    (
        (
            Prompt(
                "cause.evidence",
                "What caused it, and how do you know?",
                "pg_locks showed the index build holding a SHARE lock",
                2,
            ),
        ),
        (
            Prompt("cause.component", "Component", "migrations"),
            Prompt("cause.layer", "Layer", options=_unknown_first(CAUSE_LAYERS)),
            Prompt("cause.failure_mode", "How it failed", options=_unknown_first(FAILURE_MODES)),
        ),
    ),
    (
        (
            Prompt(
                "lesson.rule",
                "The rule for next time",
                "Build indexes on busy tables concurrently",
                2,
            ),
        ),
        (
            Prompt("lesson.prevention", "What prevents it?", "Use CREATE INDEX CONCURRENTLY", 2),
            Prompt(
                "lesson.verification",
                "How can one check that?",
                "Insert a row while the migration runs",
                2,
            ),
        ),
        (
            Prompt(
                "lesson.cues",
                "What would someone search for who does not know the cause?",
                "One on each line: Checkout hangs during a deploy",
                3,
                False,
            ),
        ),
        (
            Prompt("lesson.title", "Title", "Taken from the rule if left blank", required=False),
            Prompt("lesson.tags", "Tags", "Separated by commas", required=False),
        ),
    ),
)

# The request asks for these twice, and a person should have to answer once.
ALSO_ANSWERS = {
    "lesson.prevention": "cause.recommended_change",
    "lesson.verification": "cause.verification",
}


def request_from(answers: Mapping[str, str]) -> dict[str, Any]:
    request: dict[str, Any] = {}
    repeated = {to: answers[path] for path, to in ALSO_ANSWERS.items()}
    for path, text in {**answers, **repeated}.items():
        part, _, name = path.rpartition(".")
        (request.setdefault(part, {}) if part else request)[name] = text
    pairs = (entry.strip().partition(" ") for entry in answers["environment"].split(","))
    request["environment"] = {name: version.strip() for name, _, version in pairs if name}
    request["lesson"]["cues"] = answers["lesson.cues"].splitlines()
    request["lesson"]["tags"] = [*filter(None, map(str.strip, answers["lesson.tags"].split(",")))]
    return request
