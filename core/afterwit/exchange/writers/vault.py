"""A folder of Markdown notes, one for each node, linked so that Obsidian draws the graph."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from afterwit.exchange.writers.destination import new_folder
from afterwit.exchange.writers.fields import each_record, text_fields
from afterwit.model.kinds import EDGE_WORDS
from afterwit.model.nodes import NODE_TYPES, Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Stored
from afterwit.store.store import Store
from afterwit.text.cleaning import fenced, for_agent, for_markdown

_PROSE = (
    *("rule", "cause", "prevention", "verification", "applicability", "counterexamples"),
    *("cues", "expectation", "impact", "description"),
)
_VERBATIM = (
    "error",
    "command",
    "commands",
    "diff",
    "output",
    "check",
    "guards",
    "environment",
    "details",
)
# What Windows forbids in a name, and what ends a link in Obsidian.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\\/:*?"<>|#^\[\]%`]')
_NAME_BYTES = 100


def write_vault(store: Store, path: Path, progress: Progress) -> int:
    names = _note_names(store)
    by_component: defaultdict[str, list[str]] = defaultdict(list)
    with new_folder(path) as folder:
        for stored in each_record(store, NODE_TYPES, progress):
            note = folder / f"{stored.kind}s" / f"{names[stored.id]}.md"
            note.parent.mkdir(exist_ok=True)
            note.write_text(_note(store, stored, names), encoding="utf-8")
            if isinstance(stored.record, Lesson):
                by_component[stored.record.component or "Other"].append(names[stored.id])
        index = ["---\nafterwit_id: index\n---\n\n# Lessons"]
        for component, notes in sorted(by_component.items(), key=lambda item: item[0].casefold()):
            links = "\n".join(f"- [[{name}]]" for name in sorted(notes))
            index.append(f"## {_heading(component)}\n\n{links}")
        (folder / "Index.md").write_text("\n\n".join(index) + "\n", encoding="utf-8")
    return len(names)


def _note_names(store: Store) -> dict[str, str]:
    """Unique in the whole folder, whatever the letter case, since links name no folder."""
    names: dict[str, str] = {}
    taken = {"index", "con", "prn", "aux", "nul"} | {
        f"{p}{n}" for p in ("com", "lpt") for n in range(10)
    }
    # Lessons come first, and so get the plain titles.
    for stored in each_record(store, NODE_TYPES[::-1], no_progress):
        title = " ".join(_UNSAFE.sub(" ", for_agent(stored.record.title)).split())
        title = title.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ") or stored.kind
        choices = (title, f"{title} ({stored.kind})", f"{title} ({_UNSAFE.sub('', stored.id)})")
        names[stored.id] = next(name for name in choices if name.casefold() not in taken)
        taken.add(names[stored.id].casefold())
    return names


def _note(store: Store, stored: Stored[Any], names: dict[str, str]) -> str:
    fields = {name: for_agent(text) for name, text in text_fields(stored.record).items()}
    named = {"afterwit_id": stored.id, "kind": stored.kind} | fields
    properties = {name: _quoted(named[name]) for name in named if name not in _PROSE + _VERBATIM}
    if tags := getattr(stored.record, "tags", ()):
        properties["tags"] = f"[{', '.join(_quoted('-'.join(for_agent(t).split())) for t in tags)}]"
    header = "".join(f"{name}: {value}\n" for name, value in properties.items())
    parts = [f"---\n{header}---", f"# {_heading(stored.record.title)}"]
    links = [
        f"- {EDGE_WORDS[edge.type][side]}: [[{names[other]}]]"
        for edge in store.edges([stored.id])
        for side, other in enumerate((edge.target, edge.source))
        if other != stored.id and other in names
    ]
    for name in (*_PROSE[:-1], *_VERBATIM):
        if text := fields.get(name):
            body = for_markdown(text) if name in _PROSE else fenced(text)
            parts.append(f"## {name.capitalize()}\n\n{body}")
    if links:
        parts.append("\n".join(["## Links", "", *links]))
    if text := fields.get("description"):
        parts.append(f"## Description\n\n{for_markdown(text)}")
    return "\n\n".join(parts) + "\n"


def _heading(text: str) -> str:
    return for_markdown("# " + " ".join(text.split()))[2:]


def _quoted(text: str) -> str:
    """A YAML string that stays text in a viewer that shows front matter as Markdown."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\x3c").replace("[", "\\x5b")
