"""The guards in a row of a plain lesson file."""

import json
from collections.abc import Generator

from msgspec import structs

from afterwit.exchange.findings import FoundFailure, Omission
from afterwit.model.errors import BadInput
from afterwit.model.guards import MOST_GUARDS, Guard
from afterwit.patterns.proof import parse_guard, proved_guards


def with_guards(found: FoundFailure, cell: str) -> Generator[Omission, None, FoundFailure]:
    """A guard that is refused is left out with its reason, and the lesson is kept."""

    def left_out(which: str, why: str) -> Omission:
        return Omission(f"{which} of “{found.title}” is left out. {why}", found.line)

    try:
        given = json.loads(cell or "[]")
    except (ValueError, RecursionError):
        yield left_out("a guard", "Write guards as a JSON list of objects.")
        return found
    kept: list[Guard] = []
    for number, value in enumerate(given if isinstance(given, list) else [given], 1):
        try:
            if not found.is_lesson:
                raise BadInput("Only a row with a rule can have guards.")
            if len(kept) == MOST_GUARDS:
                raise BadInput(f"A lesson holds {MOST_GUARDS} guards.")
            kept += proved_guards([parse_guard(value)])
        except BadInput as refusal:
            yield left_out(f"guard {number}", str(refusal))
    return structs.replace(found, guards=tuple(kept)) if kept else found
