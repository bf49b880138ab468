"""What waits for a reviewer, and what they can answer."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any, Literal, NamedTuple

import msgspec

from afterwit.model.changes import HeldEdit
from afterwit.model.curation import Queue, Report, RuleDraft
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.receipts import Receipt as Receipt
from afterwit.model.records import Scope, Stored
from afterwit.review.candidates import Candidate, candidates_in
from afterwit.review.conversation import Pushback
from afterwit.review.diffs import FieldChange
from afterwit.review.lineage import parent_among
from afterwit.review.proposals.drafting import draft_parent, headline, most_general, shared_words

type ChoiceName = Literal[
    "accept",
    "generalize",
    "merge",
    "retire",
    "mark_stale",
    "mark_superseded",
    "exclude",
    "add_example",
    "narrow",
    "rewrite",
    "request_changes",
    "restore",
    "renew",
    "apply_edit",
    "discard_edit",
    "keep_first",
    "keep_second",
    "give_rule",
    "no_rule",
    "dismiss",
    "defer",
]

SUBJECT_CHARACTERS = 10


class Choice(NamedTuple):
    name: ChoiceName
    label: str


RETIRE = Choice("retire", "Retire it")
MARK_STALE = Choice("mark_stale", "Mark stale")
NARROW = Choice("narrow", "Narrow it")
REWRITE = Choice("rewrite", "Rewrite it")
DEFER = Choice("defer", "Defer")


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """An open question. Its id changes with its lessons, so a decision is on what was shown."""

    id: str
    queue: Queue
    title: str
    why: str
    lessons: tuple[Stored[Lesson], ...]
    choices: tuple[Choice, ...]
    """Approving means the first, and rejecting the second."""
    since: float
    scope: Scope
    may_decide: bool = True
    may_withdraw: bool = False
    """It is this person's own edit, which they may discard though they may not decide."""
    is_deferred: bool = False
    raised_by: str = ""
    """A person's name; empty when Afterwit raised it."""
    similarity: float = 0
    """From 0 to 1, of the two closest members of a proposal or a set of duplicates."""
    report: Stored[Report] | None = None
    edit: HeldEdit | None = None
    changes: tuple[FieldChange, ...] = ()
    """What applying the held edit would change, or what has changed since the `pushback`."""
    pushback: Pushback | None = None
    assignee: str = ""
    """A person's name: whoever it was given to, or else its component's owner."""
    evidence: tuple[Stored[Any], ...] = ()
    """The outcomes, failures or opposite rulings that raised it."""
    suggested_versions: Mapping[str, str] = field(default_factory=dict)
    rule_draft: RuleDraft | None = None
    """What Gemini or an agent suggests for a document that needs a rule, or for a proposal."""

    @property
    def records(self) -> tuple[Stored[Any], ...]:
        """What it is about."""
        return self.lessons or self.evidence

    @property
    def assigned_as(self) -> str:
        """An item about one record is assigned with that record."""
        return self.records[0].id if len(self.records) == 1 else key_of(self.id)

    @property
    def failures(self) -> tuple[Stored[Failure], ...]:
        return tuple(stored for stored in self.evidence if stored.kind == Failure.kind)

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """Whole sentences of a document that needs a rule, one of which may serve."""
        is_asked = self.queue == "needs_rule"
        return candidates_in(self.failures[0].record.description) if is_asked else ()

    @property
    def draft(self) -> Lesson | None:
        """The parent that approving a generalization makes, unless the reviewer edits it."""
        return self.draft_for(self.lessons) if self.queue == "generalization" else None

    def draft_for(self, members: Sequence[Stored[Lesson]]) -> Lesson:
        """The draft for other members. A parent among them keeps its text, and the rest join it."""
        if joined := parent_among(members):
            return joined.record
        start = draft_parent([member.record for member in members])
        if not (merged := self.merged_for(members)):
            return start
        title = headline(Lesson(rule=merged.rule, title=shorten(merged.rule, 140, placeholder="…")))
        worded = Lesson(title=title, rule=merged.rule, cause=merged.cause)
        return msgspec.structs.replace(worded, component=start.component, tags=start.tags)

    def merged_for(self, members: Sequence[Stored[Lesson]]) -> RuleDraft | None:
        """A model's rule speaks only for the lessons that it was shown."""
        draft = self.rule_draft
        return draft if draft and set(draft.lessons) == {one.id for one in members} else None

    def draft_source(self, members: Sequence[Stored[Lesson]]) -> str:
        """Whose words `draft_for` has."""
        if parent_among(members):
            return "The parent’s own rule"
        if merged := self.merged_for(members):
            return f"Drafted by {merged.drafted_by}: check it"
        lead = most_general([member.record for member in members])
        number = next((n for n, one in enumerate(self.lessons, 1) if one.record == lead), 0)
        return f"Copied from {f'lesson {number}' if number else 'an added lesson'}: widen it"

    @staticmethod
    def shared_words(members: Sequence[Stored[Lesson]]) -> tuple[str, ...]:
        """For marking in their rules and causes."""
        return tuple(shared_words([member.record for member in members]))


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueFilters:
    """People go by name, id or "me". An item about several records needs one that fits."""

    assignee: str = ""
    """Or "nobody"."""
    author: str = ""
    component: str = ""
    text: str = ""
    """Words, all of which are in a record's title, rule, cause, error, component or tags."""
    sent_back: bool = False
    """The lessons that wait for their authors' changes, in place of those that wait for review."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What a reviewer adds to a choice."""

    fields: Mapping[str, object]
    members: tuple[Stored[Lesson], ...]
    drafted_by: str


def item_id(kind: str, subject: str, lessons: Iterable[Stored[Lesson]], *facts: object) -> str:
    """The same on every member's machine: what it is about, then a stamp of what was shown."""
    # Stored rulings name items whose stamps have no cues or guards, so those count only if any.
    names = [name for name in Lesson.authored if name not in ("cues", "guards")]
    shown = [
        [key, *(getattr(lesson, name) for name in names), *lesson.cues, *lesson.guards]
        for key, lesson in sorted({one.id: one.record for one in lessons}.items())
    ]
    return f"{kind}-{subject}-{digest_of([shown, facts])[:6]}"


def subject_of(*ids: str) -> str:
    """For one record, the start of its id, by which it can be looked up."""
    if len(ids) == 1:
        return ids[0].partition("_")[2][:SUBJECT_CHARACTERS]
    return digest_of(sorted(ids))[:SUBJECT_CHARACTERS]


def key_of(item: str) -> str:
    """An item's id without its stamp."""
    return item.rpartition("-")[0]


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
