"""A field before and after, as people read it."""

import difflib
import re
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from afterwit.model.checks import Check, check_sections
from afterwit.model.guards import Guard, guards_as_text

# difflib is quadratic, so longer texts are compared by line, and the longest not at all.
_MOST_PIECES = 3_000


class Span(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class FieldChange(Struct, frozen=True):
    field: str
    before: str
    after: str

    @classmethod
    def of(cls, field: str, before: object, after: object) -> "FieldChange":
        if field == "guards":  # those that stay as they are would bury the change
            old, new = (msgspec.to_builtins(each or []) for each in (before, after))
            old, new = (msgspec.convert(each, list[Guard]) for each in (old, new))
            before, after = [g for g in old if g not in new], [g for g in new if g not in old]
        return cls(field, _as_text(field, before), _as_text(field, after))

    def spans(self) -> list[Span]:
        """The two texts as one, word by word."""
        for pattern in (r"\s+|\S+", r"[^\n]+\n?|\n", r"(?s).+"):
            old, new = re.findall(pattern, self.before), re.findall(pattern, self.after)
            if len(old) + len(new) <= _MOST_PIECES:
                break
        spans = []
        matcher = difflib.SequenceMatcher(str.isspace, old, new, autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            spans.append(Span("same" if tag == "equal" else "removed", "".join(old[start:end])))
            if tag != "equal":
                spans.append(Span("added", "".join(new[new_start:new_end])))
        return [span for span in spans if span.text]


def _as_text(field: str, value: object) -> str:
    value = msgspec.to_builtins(value)
    if field == "check" and value:
        sections = check_sections(msgspec.convert(value, Check))
        return "\n".join(f"{heading}: {text}" for heading, text in sections)
    if field == "guards" and value:
        return guards_as_text(msgspec.convert(value, list[Guard]))
    if field.endswith("_at") and isinstance(value, int | float) and 0 < value < 2**37:
        return datetime.fromtimestamp(value).date().isoformat()
    if isinstance(value, dict):
        return "; ".join(f"{name} {item}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ("\n" if field in ("exclusions", "cues") else ", ").join(map(str, value))
    return "yes" if value is True else str(value or "")
