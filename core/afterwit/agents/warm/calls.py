"""What a warm process does for another, and what that one does itself otherwise.

JSON goes in and comes out. Each call must bear being made again by an asker that stopped waiting.
"""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from afterwit import BadInput, Memory
from afterwit.api.agents import SHOWN_THEN_FAILED, SHOWN_THEN_PASSED
from afterwit.api.search import SearchFilters

_EVIDENCE_CODES = {"failed_to_prevent": SHOWN_THEN_FAILED, "shown_then_passed": SHOWN_THEN_PASSED}


def perform(memory: Memory, call: str, arguments: Mapping[str, Any]) -> Any:
    return msgspec.to_builtins(CALLS[call](memory, **arguments))


def _search(memory: Memory, text: str, limit: int, filters: Mapping[str, Any]) -> object:
    return memory.search(text, limit=limit, filters=SearchFilters(**filters), record=True)


def _recall_for_hook(memory: Memory, text: str, project: str, agent: str) -> object:
    with contextlib.suppress(BadInput):  # nothing in it to look up
        request = {"text": text, "project": project}
        return memory.recall(request, agent=agent, keep_text=False, with_possible=False)
    return {"lessons": []}


def _look_up(memory: Memory, lesson_id: str) -> list[dict[str, Any]]:
    """Read anew, since a conversation's files hold no text that a purge would have to find."""
    try:
        lesson = memory.show(lesson_id, for_agent=True).to_json()
    except BadInput:
        return []
    failure = next((failure["title"] for failure in lesson["failures"]), "")
    return [lesson | {"lesson_id": lesson_id, "failure": failure}]


def _count(memory: Memory, attempt_id: str, lesson_id: str, outcome: str, agent: str) -> None:
    """It moves no confidence. The request never varies, so one conversation counts once."""
    request = {
        "target_type": "recall",
        "target_id": attempt_id,
        "outcome": outcome,
        "evidence_code": _EVIDENCE_CODES[outcome],
        "lesson_version_ids": [lesson_id],
    }
    with contextlib.suppress(BadInput):  # the lesson or its attempt is gone
        memory.review.report_outcome(request, recorded_by=agent)


CALLS: dict[str, Callable[..., object]] = {
    "recall": Memory.recall,
    "search": _search,
    "recall_for_hook": _recall_for_hook,
    "look_up": _look_up,
    "count": _count,
}
