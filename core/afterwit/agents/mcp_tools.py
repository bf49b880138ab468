"""The MCP tools. Those that failure-memory has too keep its names and fields."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from afterwit import BadInput, Memory
from afterwit.agents import framing
from afterwit.agents.guard_drafting import GuardDraft, draft_guard
from afterwit.agents.rule_drafting import NextDocument, draft_rule
from afterwit.agents.rule_merging import NextProposal, merge_rules
from afterwit.api.agents import asking_project
from afterwit.api.records import (
    CAUSE_LAYERS,
    CLASSIFICATIONS,
    FAILURE_MODES,
    Case,
    Failure,
    Lesson,
    Objection,
    RememberAnswer,
    as_markdown,
    parse_request,
    unlisted_values,
)
from afterwit.api.review import OUTCOMES, OutcomeAnswer
from afterwit.api.search import RecallAnswer
from afterwit.api.text import secrets_near

type _Schema = dict[str, Any]
type _Request = dict[str, Any]


class Tool(NamedTuple):
    description: str
    request: _Schema
    answer: type[Struct]
    call: Callable[[Memory, _Request, str], object]
    """Takes the agent's name last."""
    is_read_only: bool = False
    longest_text: int = framing.LONGEST_TEXT


def _text(description: str) -> _Schema:
    return {"type": "string", "description": description}


def _texts(description: str) -> _Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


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
    classification=_choice(CLASSIFICATIONS, "A failure broke an expectation that already existed."),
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
        layer=_choice(CAUSE_LAYERS, "Where the cause lies."),
        failure_mode=_choice(FAILURE_MODES, "How that layer failed."),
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
        cues=_texts(
            "About six short symptoms and tasks, each as someone who does not know the cause "
            "would put it: what they see, or what they are about to do. Recall matches on them."
        ),
        tags=_texts("Labels to filter by."),
    ),
    environment=_ENVIRONMENT,
    project=_text(
        "Left out, the lesson belongs to the working folder's repository. Give * if it holds in "
        "any repository, or another one's full path or remote."
    ),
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
    lesson_version_ids=_texts("For a recall: the lessons that you used."),
    confidence=_share("How sure the outcome is."),
    idempotency_key=_text("Else it is derived from the request."),
)

_GUARD = _object(
    "bad good",
    language=_text("Such as python, bash or sql. A regex with one does not see comments."),
    pattern=_text("ast-grep's: code in which $NAME is one node, and $$$ any number of them."),
    rule={"type": "object", "description": "An ast-grep rule, in place of a pattern."},
    constraints={"type": "object", "description": "ast-grep's."},
    regex=_text("Python's, in place of a pattern. It needs a language or paths."),
    paths=_texts("Globs, as in .gitignore."),
    only_if=_text("A regex that the whole file must match."),
    unless=_text("A regex that the whole file must not match."),
    bad=_texts("Code with the mistake, all of which it must match."),
    good=_texts("The corrected code, and right code that looks alike. It must match none."),
)


class _Unlisted(BadInput):
    """A request that breaks the tool's schema is an error, and is not kept as an attempt."""

    def __init__(self, objections: list[Objection]) -> None:
        message = " ".join(objection.message for objection in objections)
        super().__init__(f"{message} Correct it and retry.", field=objections[0].fields[0])
        self._allowed = {o.fields[0]: o.allowed_values for o in objections}

    def to_json(self) -> dict[str, object]:
        correction = {"correction_of_capture_event_id": "", "allowed_values": self._allowed}
        return super().to_json() | {"correction": correction}


class _Named(Struct, frozen=True):
    id: str


class _Confirmation(_Named, frozen=True):
    text: str


class Opened(Struct, frozen=True, kw_only=True):
    notice: str
    id: str
    kind: str
    title: str
    text: str
    lessons: dict[str, str]


class Confirmed(Struct, frozen=True):
    kept: bool
    message: str


def _remember(memory: Memory, request: _Request, agent: str) -> RememberAnswer:
    case = parse_request(request, Case)
    if case.summary.strip() and (objections := unlisted_values(case)):
        raise _Unlisted(objections)
    return memory.remember(case, agent=agent, folder=".")


def _recall(memory: Memory, request: _Request, agent: str) -> object:
    here = {"project": request.get("project") or asking_project(".")}
    here["text"] = secrets_near().cover_value(request.get("text"))  # the journal keeps it
    answer = memory.recall(request | here, agent=agent)
    notices = [framing.NOTICE] * bool(answer.lessons) + [framing.UNSURE_NOTICE] * bool(
        answer.possible
    )
    return ({"notice": " ".join(notices)} if notices else {}) | msgspec.to_builtins(answer)


def _open(memory: Memory, request: _Request, _agent: str) -> Opened:
    details = memory.show(parse_request(request, _Named).id, for_agent=True)
    stored = details.stored
    if not isinstance(stored.record, Lesson | Failure):
        raise BadInput(f"id: it names a {stored.kind}. Give a lesson's or a failure's.", field="id")
    preventing = [link for link in details.links if link.edge == "PREVENTS" and link.state]
    return Opened(
        notice=framing.NOTICE,
        id=stored.id,
        kind=stored.kind,
        title=stored.record.title,
        text=as_markdown(details),
        lessons={link.id: link.title for link in preventing},
    )


def _confirm(memory: Memory, request: _Request, agent: str) -> Confirmed:
    asked = parse_request(request, _Confirmation)
    plan = memory.plan_cue(asked.id, asked.text)
    # An agent works with its person's key, and cannot agree for them to publish a query.
    if plan.is_shared:
        return Confirmed(
            False,
            "Nothing was kept, since the whole team would see the text. Tell the user that they "
            f'can keep it with: afterwit lesson this-was-it {plan.lesson_id} "TEXT"',
        )
    return Confirmed(True, memory.this_was_it(asked.id, asked.text, agent=agent).message)


TOOLS = {
    "remember_failure": Tool(
        "Record a failure and its lesson for the team, in one call, once its cause is known. "
        "Include lesson.cues, so that it is found by those who do not know the cause yet. "
        "Retry only if the answer is retryable.",
        _REMEMBER,
        RememberAnswer,
        _remember,
    ),
    "recall_failure_lessons": Tool(
        "Look up the team's lessons for an error or a planned task. `lessons` holds 0 to 3 matches "
        "to check; none is a normal answer. `possible` holds titles that may be unrelated.",
        _RECALL,
        RecallAnswer,
        _recall,
        is_read_only=True,
    ),
    "open_failure_record": Tool(
        "Read a lesson or a failure in full, such as one that a recall listed under `possible`.",
        _object("id", id=_text("Its id or source_id.")),
        Opened,
        _open,
        is_read_only=True,
        longest_text=20_000,
    ),
    "confirm_failure_lesson": Tool(
        "Say “this was it”: a lesson that recall missed or was unsure of turned out to be the "
        "right one. The text becomes one of its cues, so that it is found next time.",
        _object(
            "id text",
            id=_text("The lesson's id."),
            text=_text("The error or symptom that you looked up, with nothing private in it."),
        ),
        Confirmed,
        _confirm,
    ),
    "draft_failure_rule": Tool(
        "Draft rules for post-mortems that state none. Call it with nothing to get a document, "
        "then with its id, a rule and a quote; each answer holds the next document. If it supports "
        "no rule, give the id alone. A draft is no rule until a person accepts it.",
        _object(
            "",
            id=_text("The document's id."),
            rule=_text("One or two sentences in the imperative, which make sense alone."),
            quote=_text("The passage that the rule rests on, word for word."),
        ),
        NextDocument,
        draft_rule,
        longest_text=60_000,
    ),
    "draft_failure_guard": Tool(
        "Draft a guard for a lesson whose mistake shows in code, so that a change which repeats it "
        "is stopped. It is refused unless it passes its examples. The answer lists its hits in "
        "this repository: check them with try_only first. A draft does nothing until a person "
        "accepts it.",
        _object(
            "id guard",
            id=_text("The lesson's id."),
            guard=_GUARD,
            try_only={"type": "boolean", "description": "Prove and try it, and keep nothing."},
        ),
        GuardDraft,
        draft_guard,
    ),
    "draft_merged_rule": Tool(
        "Draft one rule for lessons that may share a cause. Call it with nothing to get a "
        "proposal, then with its id, the cause and a rule; each answer holds the next proposal. If "
        "their causes differ, give the id alone. A draft is no rule until a person accepts it.",
        _object(
            "",
            id=_text("The proposal's id."),
            cause=_text("The cause that all of the lessons have."),
            rule=_text("One or two sentences in the imperative, true of every lesson."),
        ),
        NextProposal,
        merge_rules,
        longest_text=4_000,
    ),
    "report_memory_outcome": Tool(
        "Report what came of a recall, a recommended repair or a lesson. Report success only for "
        "a lesson that you followed, and once the failure is gone.",
        _OUTCOME,
        OutcomeAnswer,
        lambda memory, request, agent: memory.review.report_outcome(request, recorded_by=agent),
    ),
}
