"""A coding agent works through the proposed generalizations, one for each call."""

from typing import Any

from msgspec import Struct

from afterwit import Memory
from afterwit.agents import framing
from afterwit.api.records import parse_request

_LONGEST_FIELD = 4_000


class _Request(Struct, frozen=True):
    id: str = ""
    rule: str = ""
    cause: str = ""


class Member(Struct, frozen=True):
    title: str
    component: str
    cause: str
    rule: str


class NextProposal(Struct, frozen=True, kw_only=True):
    message: str
    remaining: int = 0
    notice: str = ""
    id: str = ""
    lessons: tuple[Member, ...] = ()


def merge_rules(memory: Memory, request: dict[str, Any], agent: str) -> NextProposal:
    asked, message = parse_request(request, _Request), ""
    items = memory.review.items("generalization")
    if asked.id or asked.rule or asked.cause:
        # Going on from the last one, an agent never meets again a proposal that it passed over.
        last = memory.review.item(asked.id)
        items = items[items.index(last) + 1 :] if last in items else items
    if asked.rule or asked.cause:
        memory.review.add_draft(asked.id, rule=asked.rule, cause=asked.cause, drafted_by=agent)
        message = "The draft waits for a reviewer. "
    waiting = [item for item in items if memory.review.agents_may_draft(item)]
    if not waiting:
        return NextProposal(message=f"{message}No more proposals need a draft.")
    lessons = (stored.record for stored in waiting[0].lessons)
    return NextProposal(
        message=f"{message}Draft one rule for these lessons, if they share a cause.",
        remaining=len(waiting),
        notice=framing.NOTICE,
        id=waiting[0].id,
        lessons=tuple(
            Member(one.title, one.component, one.cause[:_LONGEST_FIELD], one.rule[:_LONGEST_FIELD])
            for one in lessons
        ),
    )
