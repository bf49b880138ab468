"""The records of review. Queue items are derived; only what people report or decide is kept."""

from typing import ClassVar, Literal

from afterwit.model.records import Record

type Queue = Literal[
    "generalization", "false_positive", "new", "duplicate", "stale", "conflict", "needs_rule"
]
type Claim = Literal[
    "never_a_failure",
    "does_not_fit",
    "stale",
    "superseded",
    "needs_generalization",
    "wrong_finding",
]

QUEUES: tuple[Queue, ...] = (
    "conflict",
    "false_positive",
    "duplicate",
    "generalization",
    "new",
    "needs_rule",
    "stale",
)
"""Most urgent first."""


class Report(Record, frozen=True, kw_only=True):
    """Someone's objection to a lesson. It is open until a ruling names it."""

    kind: ClassVar[str] = "report"

    lesson: str = ""
    claim: Claim = "never_a_failure"
    query: str = ""
    """What the lesson does not fit."""
    snippet: str = ""
    """The code that a guard wrongly found."""
    language: str = ""
    """That guard's."""
    others: tuple[str, ...] = ()
    """The lessons that it should be generalized with."""
    note: str = ""
    recorded_by: str = ""
    """The coding agent's name; empty for a person."""


class Ruling(Record, frozen=True, kw_only=True):
    """A decision on a queue item. The event that creates it also makes its changes."""

    kind: ClassVar[str] = "ruling"
    decided: ClassVar[frozenset[str]] = frozenset({"choice"})

    item: str = ""
    queue: Queue = "new"
    choice: str = ""
    lessons: tuple[str, ...] = ()
    """All that were weighed, those that the reviewer dropped included."""
    seen: tuple[str, ...] = ()
    """The evidence that it answers, so that only later evidence raises the item again."""


class RuleDraft(Record, frozen=True, kw_only=True):
    """A model's rule for a document that lacks one, or for a proposal. Recall never gives it."""

    kind: ClassVar[str] = "draft"

    failure: str = ""
    rule: str = ""
    quote: str = ""
    """The passage of the document that it rests on."""
    lessons: tuple[str, ...] = ()
    """The members whose rules it merges."""
    item: str = ""
    """Their proposal's id, which changes with their text."""
    cause: str = ""
    drafted_by: str = ""


class Feedback(Record, frozen=True, kw_only=True):
    """An `outcome` request. It is private, and names a recall without holding its query."""

    kind: ClassVar[str] = "feedback"

    target_type: str = ""
    target_id: str = ""
    outcome: str = ""
    evidence_code: str = ""
    confidence: float | None = None
    lessons: tuple[str, ...] = ()
    recorded_by: str = ""
    event: str = ""
    """The event that acted on it, if one did."""


class Comment(Record, frozen=True, kw_only=True):
    """Someone's remark on a record. Only they can reword it, and a reviewer can delete it."""

    kind: ClassVar[str] = "comment"

    about: str = ""
    text: str = ""
    mentions: tuple[str, ...] = ()
    """The people whom the text named when it was written, by id."""
    written_at: float = 0
    """After every comment that its author had seen. It may have been shared much later."""


class Assignment(Record, frozen=True, kw_only=True):
    """Who takes care of a record, of an item about several, or of a component's items."""

    kind: ClassVar[str] = "assignment"
    decided: ClassVar[frozenset[str]] = frozenset({"component"})

    about: str = ""
    """A record's id, or an item's key."""
    component: str = ""
    person: str = ""
    """Empty for nobody."""
    turn: int = 0
    """One more than that of the assignment it replaces. The highest turn, then id, stands."""


RECORD_TYPES: tuple[type[Record], ...] = (Report, Ruling, RuleDraft, Feedback, Comment, Assignment)
