"""Approved rules as a marked section of an agent's instruction file."""

import re
from pathlib import Path

from msgspec import Struct

from afterwit.memory import Memory
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.store.evidence import assess_lessons
from afterwit.store.home import write_keeping_mode
from afterwit.store.projects import project_at

_START = "<!-- afterwit:start (written by `afterwit rules`; edits here are replaced) -->"
_END = "<!-- afterwit:end -->"
_HEADING = (
    "## Lessons from earlier failures\n\nCautions that this team approved. Check which fit.\n"
)
_MARKER = re.compile(r"^<!-- afterwit:(start|end)\b.*-->", re.M)


class RulesWritten(Struct, frozen=True):
    written: int
    left_out: int
    bytes: int


def write_rules(memory: Memory, path: Path, budget: int) -> RulesWritten:
    before = _read(path)
    newline = "\r\n" if "\r\n" in before else "\n"

    def section(lines: list[str]) -> str:
        return "\n".join([_START, _HEADING, *lines, _END]).replace("\n", newline)

    room = budget - len(section([]).encode())
    if room < 0:
        raise BadInput(f"The heading alone takes {budget - room} bytes. Raise --budget.")
    lines = [_line(lesson) for lesson in _most_trusted_first(memory, project_at(path.parent))]
    kept = []
    for line in lines:
        if (size := len(line.encode()) + len(newline)) <= room:
            kept.append(line)
            room -= size

    markers = list(_MARKER.finditer(before))
    if [marker[1] for marker in markers] == ["start", "end"]:
        after = before[: markers[0].start()] + section(kept) + before[markers[1].end() :]
    elif markers:
        raise BadInput(f"{path} must hold one afterwit:start and then one afterwit:end marker.")
    else:
        gap = newline * (1 if before.endswith("\n") else 2) if before else ""
        after = before + gap + section(kept) + newline
    if after != before:
        write_keeping_mode(path, after.encode(errors="surrogateescape"), new_mode=0o644)
    return RulesWritten(len(kept), len(lines) - len(kept), budget - room)


def _read(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""
    if b"\0" in content:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 and retry.")
    return content.decode(errors="surrogateescape")


def _most_trusted_first(memory: Memory, project: str) -> list[Lesson]:
    store = memory._store
    approved = list(store.all(Lesson, "state = 'approved' AND project IN ('', ?)", project))
    ids = {lesson.id for lesson in approved}
    own = [lesson for lesson in approved if lesson.record.rule and lesson.record.parent not in ids]
    weighed = assess_lessons(store, own)
    own.sort(key=lambda s: (not s.record.project, -round(weighed[s.id].confidence, 2), s.id))
    return [lesson.record for lesson in own]


def _line(lesson: Lesson) -> str:
    where = " ".join([lesson.component, *map(" ".join, lesson.versions.items())]).strip()
    text = " ".join((f"{where}: {lesson.rule}" if where else lesson.rule).split())
    return "- " + text.replace("<!--", "&lt;!--")
