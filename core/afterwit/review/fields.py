"""Which fields of a lesson a person may edit, and what they may hold."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from afterwit.model.checks import validate_check
from afterwit.model.cues import checked_cues
from afterwit.model.environments import tool_name, validate_ranges
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.model.qualification import is_placeholder
from afterwit.patterns.proof import proved_guards
from afterwit.store.projects import project_to_store

APPLICABILITY = ("applicability", "counterexamples", "project", "versions")
EDITABLE = (*Lesson.authored, "cause_layer", "failure_mode", "tags", "owner", "review_at")

MAX_LINE = 300
MAX_TEXT = 20_000
_LINES = frozenset({"title", "component", "project", "owner", "cause_layer", "failure_mode"})
_LAST_DATE = 253_402_214_400


def checked(fields: Mapping[str, object]) -> dict[str, Any]:
    """The values, tidied; raises `BadInput` for the first that a lesson cannot hold."""
    if unknown := sorted(fields.keys() - set(EDITABLE)):
        message = f"{unknown[0]!r} cannot be edited. These can: {', '.join(EDITABLE)}."
        raise BadInput(message, field=unknown[0])
    try:
        lesson = msgspec.convert(msgspec.to_builtins(dict(fields)), Lesson)
    except (msgspec.ValidationError, TypeError) as error:
        raise BadInput(f"That is not a valid lesson: {error}.") from error
    values = {name: _tidied(name, getattr(lesson, name)) for name in fields}
    for name in ("title", "rule"):
        if values.get(name) == "":
            raise BadInput(f"A lesson needs a {name}. To drop the lesson, retire it.", field=name)
    if not 0 <= lesson.review_at <= _LAST_DATE:
        raise BadInput("The review date is out of range.", field="review_at")
    if "rule" in values and is_placeholder(values["rule"]):
        raise BadInput("That rule is only a placeholder. Say what to do.", field="rule")
    validate_ranges(lesson.versions)
    if lesson.check:
        validate_check(lesson.check)
    return values


def parse_versions(text: str) -> dict[str, str]:
    """Reads "python >=3.9,<3.12; os linux"."""
    versions = {}
    for part in filter(None, map(str.strip, text.split(";"))):
        if not (match := re.fullmatch(r"([^\s<>=!]+)\s*((?<=\s)\S.*|[<>=!].*)", part)):
            message = f"{part[:40]!r} needs a tool and a range, as in: python >=3.9,<3.12"
            raise BadInput(message, field="versions")
        versions[tool_name(match[1])] = match[2]
    return versions


def within_limit(name: str, text: str, limit: int = MAX_TEXT) -> str:
    if len(text) > limit:
        message = f"The {name} has {len(text):,} characters; shorten it to {limit:,}."
        raise BadInput(message, field=name)
    return text.encode(errors="replace").decode().strip()


def _tidied(name: str, value: Any) -> Any:
    if name == "tags":
        return tuple(dict.fromkeys(filter(None, (_tidied("owner", tag) for tag in value))))
    if name == "cues":
        return checked_cues(value)
    if name == "guards":
        return proved_guards(value)
    if name == "project":
        value = project_to_store(value)
    if name in _LINES:
        return within_limit(name, " ".join(value.split()), MAX_LINE)
    if isinstance(value, str) and name != "description":
        return within_limit(name, value)
    return value
