"""What an agent's edit would make of its files, worked out before the edit lands."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

type Edits = dict[Path, tuple[str, str]]

_LARGEST_FILE = 4_000_000
_PATCH_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.*)\n", re.MULTILINE)


def edits_of(arguments: Mapping[str, Any], folder: Path) -> Edits:
    """Each file with its text before and after. Empty if the edit cannot be followed."""
    patch = _text(arguments, "command", "input", "patch") or ""
    if "*** Begin Patch" in patch:
        return _patched(patch.replace("\r\n", "\n"), folder)
    if not (name := _text(arguments, "file_path", "path", "filePath")):
        return {}
    if (old := _read(folder / name)) is None:
        return {}
    new = _text(arguments, "content", "contents", "file_text")
    steps = arguments.get("edits")
    if new is None:
        new = old
        for step in steps if isinstance(steps, list) else [arguments]:
            new = _replaced(new, step) if isinstance(step, dict) else new
    return {} if new == old else {folder / name: (old, new)}


def _replaced(text: str, step: Mapping[str, Any]) -> str:
    before = (_text(step, "old_string", "old_str") or "").replace("\r\n", "\n")
    if (after := _text(step, "new_string", "new_str")) is None:
        return text
    if isinstance(line := step.get("insert_line"), int):
        lines = text.split("\n")
        return "\n".join([*lines[:line], after.removesuffix("\n"), *lines[line:]])
    if not before:
        return text or after
    return text.replace(before, after, -1 if step.get("replace_all") else 1)


def _patched(patch: str, folder: Path) -> Edits:
    """The format of `apply_patch`, which places a change by its context and has no numbers."""
    edits: Edits = {}
    _, *parts = _PATCH_SECTION.split(patch)
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = folder / name.strip()
        if (old := _read(path)) is None:
            continue
        moved = re.match(r"\*\*\* Move to: (.*)", body)
        body = re.sub(r"(?m)^\*\*\* .*\n?", "", body).rstrip("\n")
        lines = old.removesuffix("\n").split("\n") if action == "Update" and old else []
        if (new := _with_chunks(lines, body)) is not None:
            edits[folder / moved[1].strip() if moved else path] = (old, new)
    return edits


def _with_chunks(lines: list[str], body: str) -> str | None:
    at = 0
    headers_and_chunks = ["", *re.split(r"(?m)^@@(.*)\n?", body)]
    for header, chunk in zip(headers_and_chunks[::2], headers_and_chunks[1::2], strict=True):
        signed = [line or " " for line in chunk.removesuffix("\n").split("\n")] if chunk else []
        before, after = ([line[1:] for line in signed if line[0] != sign] for sign in "+-")
        if header.strip():
            at = _place(lines, [header], at) or at
        if not signed:
            continue
        if (start := _place(lines, before, at) if before else len(lines)) is None:
            return None
        lines[start : start + len(before)] = after
        at = start + len(after)
    return "".join(f"{line}\n" for line in lines)


def _place(lines: list[str], wanted: list[str], start: int) -> int | None:
    """The first place that fits exactly, or else but for spaces."""
    for tidy in (str, str.strip):
        have, want = list(map(tidy, lines)), list(map(tidy, wanted))
        for at in range(start, len(have)):
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    return None


def _read(path: Path) -> str | None:
    """Empty for a new file, and None for one that guards do not read."""
    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
        return None
    return path.read_text("utf-8-sig", errors="replace")


def _text(values: Mapping[str, Any], *keys: str) -> str | None:
    found = next((values[key] for key in keys if isinstance(values.get(key), str)), None)
    return None if found is None else found.encode(errors="replace").decode()
