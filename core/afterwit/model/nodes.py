"""The eight node types of the causal graph. Their id-valued fields are its edges.

Times are seconds since the epoch, and 0 when unknown. An environment maps lower-case names
("os", "python", "postgresql") to versions.
"""

from typing import ClassVar, Literal

from afterwit.model.checks import Check, Verdict
from afterwit.model.guards import Guard
from afterwit.model.records import Record, Reference

type LessonState = Literal["proposed", "approved", "stale", "superseded", "retired"]
type Tier = Literal["verified", "reported", "imported"]

RECALLED_STATES: tuple[LessonState, ...] = ("proposed", "approved")

# Evidence codes for what a hook sees. It cannot see whether anyone followed the lesson.
SHOWN_THEN_PASSED = "hook_saw_the_failed_command_pass"
SHOWN_THEN_FAILED = "hook_saw_the_failure_after_the_lesson"
SEEN_BY_A_HOOK = (SHOWN_THEN_PASSED, SHOWN_THEN_FAILED)


class Problem(Record, frozen=True, kw_only=True):
    """What tasks and lessons are about. Users see it as a topic: their problems are derived."""

    kind: ClassVar[str] = "problem"

    description: str = ""


class Task(Record, frozen=True, kw_only=True):
    """What someone set out to do."""

    kind: ClassVar[str] = "task"
    references: ClassVar[tuple[Reference, ...]] = (Reference("problem", "ABOUT"),)

    description: str = ""
    project: str = ""
    problem: str = ""


class Agent(Record, frozen=True, kw_only=True):
    """A person or a coding agent; the title is the name."""

    kind: ClassVar[str] = "agent"

    is_person: bool = True


class Solution(Record, frozen=True, kw_only=True):
    """The change or commands that were tried."""

    kind: ClassVar[str] = "solution"

    description: str = ""
    commands: str = ""
    diff: str = ""


class Attempt(Record, frozen=True, kw_only=True):
    """One try."""

    kind: ClassVar[str] = "attempt"
    references: ClassVar[tuple[Reference, ...]] = (
        Reference("task", "HAS_ATTEMPT", inbound=True),
        Reference("agent", "MADE", inbound=True),
        Reference("solution", "PROPOSED"),
        Reference("failure", "FAILED_WITH"),
        Reference("outcome", "RESULTED_IN"),
        Reference("retry_of", "RETRIED_AS", inbound=True),
        Reference("informed_by", "INFORMED_BY"),
    )

    occurred_at: float = 0
    environment: dict[str, str] = {}
    command: str = ""
    isolation: str = ""
    """The sandbox that ran it; empty when it is an account and no run."""
    step: str = ""
    """What the run was for, such as a check's "reproduce" or "fix"."""
    run: str = ""
    """Shared by the attempts of one check run or one solve."""
    project: str = ""
    task: str = ""
    agent: str = ""
    solution: str = ""
    failure: str = ""
    outcome: str = ""
    retry_of: str = ""
    informed_by: tuple[str, ...] = ()


class Failure(Record, frozen=True, kw_only=True):
    """Something that went wrong, with or without a lesson.

    Its fingerprint and error class are derived from the text by the search index.
    """

    kind: ClassVar[str] = "failure"
    references: ClassVar[tuple[Reference, ...]] = (
        Reference("prevented_by", "PREVENTS", inbound=True),
    )

    error: str = ""
    description: str = ""
    expectation: str = ""
    impact: str = ""
    component: str = ""
    project: str = ""
    tags: tuple[str, ...] = ()
    environment: dict[str, str] = {}
    details: dict[str, str] = {}
    """Labelled facts from its source, such as a tracker's status and priority."""
    occurred_at: float = 0
    occurrences: int = 1
    source: str = ""
    source_id: str = ""
    source_digest: str = ""
    """A hash of what was imported, which tells a changed file from a repeat."""
    read_as: str = ""
    """What it is in its document: an "account" of one failure, an "entry", a "rule" or a "page"."""
    recorded_by: str = ""
    """The coding agent's name; empty for a person."""
    prevented_by: tuple[str, ...] = ()


class Outcome(Record, frozen=True, kw_only=True):
    """An attempt's result, or a report on whether a lesson held."""

    kind: ClassVar[str] = "outcome"
    references: ClassVar[tuple[Reference, ...]] = (
        Reference("supports", "SUPPORTED_BY", inbound=True),
        Reference("contradicts", "CONTRADICTED_BY", inbound=True),
    )

    exit_code: int | None = None
    output: str = ""
    duration: float = 0
    status: str = ""
    """How a run ended, such as the limit that it hit."""
    verdict: Verdict | None = None
    """Set only by a sandbox run of a lesson's check."""
    check_hash: str = ""
    machine: str = ""
    """An opaque id, which tells independent runs from repeats."""
    environment: dict[str, str] = {}
    occurred_at: float = 0
    recorded_by: str = ""
    supports: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()

    @property
    def has_edges(self) -> bool:
        """Logs hold outcomes that hooks filed as evidence. They bear on no lesson."""
        return self.output not in SEEN_BY_A_HOOK


class Lesson(Record, frozen=True, kw_only=True):
    """A durable rule that leads back to a failure."""

    kind: ClassVar[str] = "lesson"
    references: ClassVar[tuple[Reference, ...]] = (
        Reference("problems", "APPLIES_TO"),
        Reference("prevents", "PREVENTS"),
        Reference("parent", "GENERALIZES", inbound=True),
        Reference("successor", "SUPERSEDES", inbound=True),
    )
    decided: ClassVar[frozenset[str]] = frozenset(
        {"state", "sent_back", "parent", "successor", "exclusions"}
    )
    authored: ClassVar[tuple[str, ...]] = (
        "title",
        "rule",
        "cause",
        "prevention",
        "verification",
        "error",
        "description",
        "applicability",
        "counterexamples",
        "component",
        "project",
        "versions",
        "check",
        "cues",
        "guards",
    )

    rule: str = ""
    cause: str = ""
    prevention: str = ""
    verification: str = ""
    error: str = ""
    """The error or symptom by which one knows the failure."""
    description: str = ""
    """The full text of the document that it was taken from."""
    applicability: str = ""
    counterexamples: str = ""
    cues: tuple[str, ...] = ()
    """Short symptoms and tasks, in the words of someone who does not know the cause."""
    component: str = ""
    cause_layer: str = "unknown"
    failure_mode: str = "unknown"
    tags: tuple[str, ...] = ()
    project: str = ""
    """Limits it to one repository, named by its remote ("host/owner/name")."""
    versions: dict[str, str] = {}
    """Limits it to version ranges, such as {"python": ">=3.9,<3.12"}."""
    check: Check | None = None
    guards: tuple[Guard, ...] = ()
    origin: Literal["reported", "imported"] = "reported"
    """Its tier until a run verifies it."""
    source: str = ""
    source_id: str = ""
    recorded_by: str = ""
    """The coding agent's name; empty for a person."""
    drafted_by: str = ""
    """The language model that worded it, if one did. A draft is never evidence."""
    occurred_at: float = 0
    owner: str = ""
    review_at: float = 0
    state: LessonState = "proposed"
    sent_back: bool = False
    """A reviewer asked for changes to this proposal, and they have not been made yet."""
    parent: str = ""
    successor: str = ""
    exclusions: tuple[str, ...] = ()
    """Queries that a reviewer agreed it does not fit."""
    problems: tuple[str, ...] = ()
    prevents: tuple[str, ...] = ()
    related: tuple[str, ...] = ()


NODE_TYPES: tuple[type[Record], ...] = (
    Task,
    Problem,
    Agent,
    Attempt,
    Solution,
    Failure,
    Outcome,
    Lesson,
)
