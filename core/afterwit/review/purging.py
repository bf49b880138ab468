"""Works out which records must go so that one record's text is gone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from afterwit.model.captures import Capture
from afterwit.model.curation import Report
from afterwit.model.errors import Failed, Refused
from afterwit.model.nodes import Agent, Failure, Lesson
from afterwit.model.records import Edge, Stored, kind_of
from afterwit.review.lineage import PARENT_SOURCE
from afterwit.review.proposals.drafting import MERGED
from afterwit.store.leftovers import belonging_to, groups_naming, named_after
from afterwit.store.store import Store
from afterwit.text.phrases import counted
from afterwit.text.sentences import first_sentence

# Shorter texts, such as "unknown" or a tool's name, say nothing about who quotes whom.
_SHORTEST_QUOTE = 16
_LONGEST_QUOTE = 120
_MOST_QUOTES = 60
_MOST_NAMED = 20
_PROSE = frozenset(
    {
        *("title", "rule", "cause", "prevention", "verification", "error", "description"),
        *("applicability", "counterexamples", "expectation", "impact", "change"),
        *("output", "command", "commands", "diff", "query", "note", "cues", "snippet", "text"),
    }
)
_NOT_OWNED = frozenset({"INFORMED_BY", "SUPERSEDES", "GENERALIZES", "MADE"})


@dataclass(frozen=True, slots=True)
class PurgePlan:
    ids: tuple[str, ...]
    """The record, what exists only for it, and the drafts and parents that quote it."""
    records: tuple[Stored[Any], ...]
    """Those of them that are not removed already."""
    also_in: tuple[Stored[Any], ...]
    """Unrelated records with some of the same text. They stay."""


@dataclass(frozen=True, slots=True)
class Purged:
    ids: tuple[str, ...]
    also_in: tuple[Stored[Any], ...]
    backups: tuple[Path, ...]
    """The known backups outside the store's folder that still hold the text."""
    was_shared: bool

    @property
    def message(self) -> str:
        lines = [f"Erased {counted(len(self.ids), 'record')}."]
        if self.backups:
            lines += [
                "These backups elsewhere hold the text; delete them:",
                *map(str, self.backups),
            ]
        else:
            lines.append("No known backup holds the text.")
        if self.also_in:
            lines.append("Other records have some of the same text, and were kept:")
            lines += [
                f"{stored.id}  {stored.record.title}" for stored in self.also_in[:_MOST_NAMED]
            ]
        if self.was_shared:
            lines.append("The server and each member erase it at their next sync.")
        return "\n".join([*lines, "Exports keep their copy. If it was a secret, rotate it."])


def plan_purge(store: Store, reference: str) -> PurgePlan:
    is_removed = (
        store.gone([reference.encode(errors="replace").decode()]).get(reference) == "removed"
    )
    root = reference if is_removed else store.resolve(reference).id
    parents = _ever_parents(store, root)
    quoting = _quoting(store, root) | {key for key in parents if _is_drafted_from(store, key, root)}
    near = {*_neighbours(store, root), *parents, *store.gone(quoting)}
    unqualified = {key for key in quoting if _is_unqualified_case(store, key)}
    doomed = dict.fromkeys([root, *sorted(quoting & near | unqualified)])
    while more := [key for key in _owned(store, doomed) if key not in doomed]:
        doomed.update(dict.fromkeys(more))
    doomed.update(dict.fromkeys(named_after(store, list(doomed))))
    found = store.get_many({*doomed, *quoting})
    return PurgePlan(
        ids=tuple(doomed),
        records=tuple(found[key] for key in doomed if key in found),
        also_in=tuple(stored for key, stored in found.items() if key not in doomed),
    )


def private_dependents(store: Store, root: str) -> list[str]:
    """What goes on this machine when the team purges a record. A private lesson never does."""
    if kind_of(root) not in (Lesson.kind, Failure.kind):
        return []
    planned = plan_purge(store, root).records
    own_lessons = [s.id for s in planned if s.scope == "private" and s.kind == Lesson.kind]
    kept = {end for edge in store.edges(own_lessons) for end in (edge.source, edge.target)}
    return [s.id for s in planned if s.scope == "private" and s.id not in {*kept, *own_lessons}]


def purge(store: Store, reference: str) -> Purged:
    from afterwit.store.backups.service import Backups

    with store.transaction():
        plan = plan_purge(store, reference)
        if not store.may_decide(*plan.records):
            raise Refused("It is shared, so only a reviewer or lead may purge it. Ask one to.")
        store.purge(plan.ids)
    if obstacle := store.finish_purges(wait=True):
        raise Failed(
            "The record is purged, but its text may linger in the store's files or backups. "
            f"{obstacle} The next command that can finishes the purge."
        )
    return Purged(
        ids=plan.ids,
        also_in=plan.also_in,
        backups=tuple(Backups(store.home).holding(plan.ids)),
        was_shared=any(stored.scope == "team" for stored in plan.records),
    )


def _is_drafted_from(store: Store, parent: str, child: str) -> bool:
    """A draft takes over lines that are too short for `_quoting`, and a part of the rule."""
    own = set(_drafted_lines(store, child, ("title", *MERGED)))
    rules = [" ".join(step.after.get("rule", "").split()) + "." for step in store.history(child)]
    own |= set(map(first_sentence, rules))  # in Chinese or Japanese no space follows it
    own -= {"", "."}
    is_draft = any(
        step.after.get("source", "").startswith(PARENT_SOURCE) for step in store.history(parent)
    )
    lines = _drafted_lines(store, parent, ("title", *MERGED)) if is_draft else ()
    return any(
        line in own
        or line.partition(": ")[2] in own
        or any(rule.startswith((f"{line}.", f"{line} ")) for rule in rules)
        for line in filter(None, lines)
    )


def _drafted_lines(store: Store, lesson: str, fields: Collection[str]) -> Iterator[str]:
    for step in store.history(lesson):
        for name in fields:
            yield from map(str.strip, step.after.get(name, "").splitlines())


def _quoting(store: Store, root: str) -> set[str]:
    """The records with a line of the root's text in any revision, as the log spells it."""
    lines = {
        line.strip()[:_LONGEST_QUOTE]
        for step in store.history(root)
        for name, value in step.after.items()
        if name in _PROSE
        for line in (value if name == "cues" else value.splitlines())
        if len(line.strip()) >= _SHORTEST_QUOTE
    }
    longest = sorted(lines, key=lambda line: (-len(line), line))[:_MOST_QUOTES]
    quotes = [msgspec.json.encode(line).decode()[1:-1] for line in longest]
    if not quotes:
        return set()
    condition = " OR ".join(["instr(body, ?)"] * len(quotes))
    rows = store.database.query(f"SELECT DISTINCT subject FROM parts WHERE {condition}", quotes)
    return {subject for (subject,) in rows if kind_of(subject) != Agent.kind} - {root}


def _is_unqualified_case(store: Store, record_id: str) -> bool:
    """A first try at `remember`, which kept the whole request."""
    capture = store.get(record_id, Capture)
    return capture is not None and not capture.record.lesson


def _neighbours(store: Store, root: str) -> Iterator[str]:
    for edge in store.edges([root]):
        if edge.type not in _NOT_OWNED:
            yield _other_end(edge, root)
    yield from groups_naming(store, root)
    if report := store.get(root, Report):
        yield report.record.lesson


def _ever_parents(store: Store, root: str) -> set[str]:
    found: set[str] = set()
    waiting = [root]
    while waiting:
        parents = {step.after.get("parent") or root for step in store.history(waiting.pop())}
        waiting += parents - found - {root}
        found |= parents
    return found


def _owned(store: Store, doomed: Collection[str]) -> Iterator[str]:
    """The records that would be left with nothing to be about."""
    candidates = {
        (end, edge.type)
        for edge in store.edges(doomed)
        for end in (edge.source, edge.target)
        if edge.type not in _NOT_OWNED and end not in doomed and kind_of(end) != Lesson.kind
    }
    for candidate, by in sorted(candidates):
        others = [(e.type, _other_end(e, candidate)) for e in store.edges([candidate])]
        if all(
            other in doomed
            for edge, other in others
            if edge == by or (kind_of(other) == Lesson.kind and edge not in _NOT_OWNED)
        ):
            yield candidate
    yield from belonging_to(store, doomed)


def _other_end(edge: Edge, one: str) -> str:
    return edge.target if edge.source == one else edge.source
