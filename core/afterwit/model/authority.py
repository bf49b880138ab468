"""Who may decide. Commands and the fold both ask here."""

from typing import Literal

from msgspec import Struct

type Role = Literal["lead", "reviewer", "member"]


class Standing(Struct, frozen=True, kw_only=True):
    """What an event's author was allowed when they signed it."""

    role: Role | None = None
    """None when the event does not count; `rejection` then says why."""
    person: str = ""
    """The same for all of one person's devices."""
    needs_second_person: bool = False
    rejection: str = ""


OWN_REVIEWER = Standing(role="lead")
"""A person's standing over their private records."""


def may_decide(standing: Standing) -> bool:
    return standing.role in ("lead", "reviewer")


def may_approve(standing: Standing, author_person: str) -> bool:
    is_own = standing.person == author_person
    return may_decide(standing) and not (standing.needs_second_person and is_own)
