"""A record with its evidence, its neighbours and its history: all that its page shows."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from afterwit.model.answers import unanswered
from afterwit.model.changes import SENT_BACK, HeldEdit, Revision
from afterwit.model.confidence import Assessment
from afterwit.model.curation import Feedback
from afterwit.model.kinds import EDGE_WORDS, NODE_KINDS, plain
from afterwit.model.nodes import (
    SHOWN_THEN_PASSED,
    Agent,
    Attempt,
    Failure,
    Lesson,
    Outcome,
    Solution,
    Task,
)
from afterwit.model.records import Record, Stored
from afterwit.model.screenshots import screenshot_ids
from afterwit.store.comments import Remark, remarks_on
from afterwit.store.evidence import assess_lesson
from afterwit.store.log import EACH, listed
from afterwit.store.people import People, assignments_of
from afterwit.store.store import Store

_MOST_SHOWN = 50


class Link(Struct, frozen=True):
    edge: str
    is_outbound: bool
    id: str
    kind: str
    title: str
    state: str | None
    """A lesson's; other records have none."""
    has_failed: bool = False
    """It is a run's result, and no good one."""

    @property
    def label(self) -> str:
        return EDGE_WORDS[self.edge][not self.is_outbound]


@dataclass(frozen=True, slots=True)
class Chain:
    """From an outcome back to the failure. A step that nobody recorded is None."""

    supports: bool
    outcome: Stored[Outcome]
    attempt: Stored[Attempt] | None
    solution: Stored[Solution] | None
    failed_attempt: Stored[Attempt] | None
    failure: Stored[Failure] | None
    task: Stored[Task] | None
    agent: Stored[Agent] | None


@dataclass(frozen=True, slots=True)
class Details:
    stored: Stored[Any]
    assessment: Assessment | None
    """Tier and confidence, for a lesson."""
    chains: list[Chain]
    """The latest, newest first; so are `failures`."""
    failures: list[Stored[Failure]]
    occurrences: int
    shown_then_passed: int
    """How often a hook on this machine showed it before a command passed. It is no evidence."""
    links: list[Link]
    history: list[Revision]
    held: list[HeldEdit]
    names: dict[str, str]
    """The name for each author's key."""
    may_decide: bool
    is_own: bool
    comments: list[Remark]
    assignee: str
    """The name of whoever it was given to by hand."""
    screenshots: tuple[str, ...] = ()
    """The ids of a failure's, or of those of the failures behind a lesson."""

    @property
    def author(self) -> str:
        return self.names[self.stored.author]

    @property
    def has_failed(self) -> bool:
        return has_failed(self.stored.record)

    @property
    def approved_by(self) -> str:
        if getattr(self.stored.record, "state", "") != "approved":
            return ""
        steps = [step for step in self.history if step.after.get("state") == "approved"]
        return self.names[steps[-1].author]

    @property
    def awaits_author(self) -> Revision | None:
        """The request for changes or the rejection that an edit by its author would answer."""
        name = SENT_BACK if getattr(self.stored.record, SENT_BACK, False) else "state"
        steps = [step for step in self.history if name in step.after]
        if not (steps and (name == SENT_BACK or steps[-1].is_rejection)):
            return None
        # Not an undo that brought it back.
        made = (
            s for s in reversed(steps) if s.after[name] == steps[-1].after[name] and not s.undoes
        )
        return next(made, None)

    @property
    def takes_comments(self) -> bool:
        return self.stored.kind in NODE_KINDS

    @property
    def unanswered(self) -> tuple[str, ...]:
        """Those of the four questions that a recorded lesson leaves open."""
        lesson, failures = self.stored.record, [failure.record for failure in self.failures]
        return tuple(unanswered(lesson, failures)) if isinstance(lesson, Lesson) else ()

    def to_json(self) -> dict[str, Any]:
        weighed = self.assessment
        return {
            "state": None,
            **_flat(self.stored),
            "version_id": self.stored.version_id,
            "scope": self.stored.scope,
            "author": self.author,
            "approved_by": self.approved_by or None,
            "created_at": self.stored.created_at,
            "updated_at": self.stored.updated_at,
            "tier": weighed.tier if weighed else None,
            "confidence": round(weighed.confidence, 3) if weighed else None,
            "confidence_reasons": list(weighed.reasons) if weighed else [],
            "occurrences": self.occurrences,
            "shown_then_passed": self.shown_then_passed,
            "failures": [_flat(failure) for failure in self.failures],
            "screenshots": list(self.screenshots),
            "evidence": [_chain_json(chain) for chain in self.chains],
            "links": plain(self.links),
            "comments": plain(self.comments),
            "assignee": self.assignee or None,
            "unanswered": list(self.unanswered),
            "history": [
                {
                    "event": step.event,
                    "at": step.at,
                    "author": self.names[step.author],
                    "action": step.action,
                    "reason": step.reason,
                    "before": step.before,
                    "after": {} if step.is_creation else step.after,
                }
                for step in self.history
            ],
        }


def details_of(store: Store, reference: str) -> Details:
    with store.database.snapshot():
        stored = store.resolve(reference)
        is_lesson = isinstance(stored.record, Lesson)
        failures = _failures_behind(store, stored) if is_lesson else []
        history = store.history(stored.id)
        chains = [
            _chain(store, outcome, supports=edge == "SUPPORTED_BY")
            for edge in ("SUPPORTED_BY", "CONTRADICTED_BY")
            for outcome in store.targets(stored.id, edge)[-_MOST_SHOWN:]
        ]
        chains.sort(key=lambda chain: chain.outcome.row, reverse=True)
        people, given = People(store), assignments_of(store, stored.id)
        assignee = people.get(given[-1].record.person) if given else None
        return Details(
            stored=stored,
            assessment=assess_lesson(store, stored) if is_lesson else None,
            chains=chains[:_MOST_SHOWN],
            failures=failures[: -_MOST_SHOWN - 1 : -1],
            occurrences=getattr(stored.record, "occurrences", 0)
            or sum(failure.record.occurrences for failure in failures),
            shown_then_passed=_passes_after(store, stored.id) if is_lesson else 0,
            links=_links(store, stored),
            history=history,
            held=store.held(stored.id),
            names={key: store.name_of(key) for key in {step.author for step in history}},
            may_decide=store.may_decide(stored),
            is_own=stored.author in people.own_keys,
            comments=remarks_on(store, stored.id),
            assignee=assignee.name if assignee else "",
            screenshots=_screenshots(store, failures[-_MOST_SHOWN:] or [stored]),
        )


def _screenshots(store: Store, failures: list[Stored[Any]]) -> tuple[str, ...]:
    ids = listed(key for failure in failures for key in screenshot_ids(failure.id))
    rows = store.database.query(f"SELECT id FROM records WHERE id IN {EACH} ORDER BY row", [ids])
    return tuple(key for (key,) in rows)


def _passes_after(store: Store, lesson_id: str) -> int:
    condition = "instr(body, ?) AND body ->> 'evidence_code' = ?"
    return sum(1 for _ in store.all(Feedback, condition, lesson_id, SHOWN_THEN_PASSED))


def _failures_behind(store: Store, lesson: Stored[Lesson]) -> list[Stored[Failure]]:
    """A parent stands on the failures of its children."""
    failures: dict[str, Stored[Failure]] = {}
    seen, waiting = {lesson.id}, [lesson.id]
    while waiting:
        lesson_id = waiting.pop()
        prevented = store.targets(lesson_id, "PREVENTS")
        failures |= {found.id: found for found in prevented if isinstance(found.record, Failure)}
        children = {child.id for child in store.targets(lesson_id, "GENERALIZES")} - seen
        seen |= children
        waiting += children
    return sorted(failures.values(), key=lambda failure: failure.row)


def _chain(store: Store, outcome: Stored[Outcome], *, supports: bool) -> Chain:
    attempt = next(iter(store.sources(outcome.id, "RESULTED_IN")), None)
    tried = attempt.record if attempt else Attempt()
    failed_attempt = None if tried.failure else store.get(tried.retry_of, Attempt)
    failure_id = failed_attempt.record.failure if failed_attempt else tried.failure
    return Chain(
        supports=supports,
        outcome=outcome,
        attempt=attempt,
        solution=store.get(tried.solution, Solution),
        failed_attempt=failed_attempt,
        failure=store.get(failure_id, Failure),
        task=store.get(tried.task, Task),
        agent=store.get(tried.agent, Agent),
    )


def has_failed(record: Record) -> bool:
    return isinstance(record, Outcome) and bool(record.exit_code or record.contradicts)


def _links(store: Store, stored: Stored[Any]) -> list[Link]:
    ends: dict[tuple[str, bool], list[str]] = {}
    for edge in store.edges([stored.id]):
        is_outbound = edge.source == stored.id
        other = edge.target if is_outbound else edge.source
        ends.setdefault((edge.type, is_outbound), []).append(other)
    ends["RELATED", True] = list(getattr(stored.record, "related", ()))
    return [
        Link(
            edge,
            is_outbound,
            other.id,
            other.kind,
            other.record.title,
            getattr(other.record, "state", None),
            has_failed(other.record),
        )
        for (edge, is_outbound), ids in ends.items()
        for other in store.get_many(ids[:_MOST_SHOWN]).values()
    ]


def _flat(stored: Stored[Any]) -> dict[str, Any]:
    fields = {name: getattr(stored.record, name) for name in stored.record.__struct_fields__}
    return {"id": stored.id, "kind": stored.kind, **plain(fields)}


def _chain_json(chain: Chain) -> dict[str, Any]:
    names = ("outcome", "attempt", "solution", "failed_attempt", "failure", "task", "agent")
    steps = {name: getattr(chain, name) for name in names}
    return {"supports": chain.supports} | {n: step and _flat(step) for n, step in steps.items()}
