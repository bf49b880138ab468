"""A coding agent drafts a lesson's guard, and learns what it would find in its repository."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from afterwit import Memory
from afterwit.api.agents import asking_project
from afterwit.api.guards import parse_guard
from afterwit.api.records import parse_request

_MOST_HITS = 20


class _Request(Struct, frozen=True):
    id: str
    guard: dict[str, Any]
    try_only: bool | None = None


class GuardDraft(Struct, frozen=True, kw_only=True):
    kept: bool
    message: str
    hits: list[str]
    """PATH:LINE. The agent can read the code there itself."""
    has_more_hits: bool


def draft_guard(memory: Memory, request: dict[str, Any], agent: str) -> GuardDraft:
    asked = parse_request(request, _Request)
    lesson = memory.show(asked.id, for_agent=True).stored.id
    guard = memory.guards.with_fix_examples(lesson, parse_guard(asked.guard))
    # Outside a repository the working folder may be a whole home.
    here = Path(asking_project("."))
    tried = memory.guards.try_out(guard, here if here.is_absolute() else None, limit=_MOST_HITS)
    kept, message = False, "It passed its proof. Nothing was kept."
    if tried.proof.fault:
        message = f"The guard is refused: {tried.proof.fault}."
    elif not asked.try_only:
        receipt = memory.guards.add_draft(lesson, guard, drafted_by=agent)
        kept, message = receipt.is_waiting, receipt.message
    hits = [f"{hit.path}:{hit.line}" for hit in tried.hits]
    return GuardDraft(kept=kept, message=message, hits=hits, has_more_hits=tried.is_cut)
