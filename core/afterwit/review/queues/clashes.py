"""Conflicts between people: held edits, opposite rulings, and cycles that a sync closed."""

from collections.abc import Iterator

from afterwit.model.changes import FROM_EXPORT
from afterwit.model.cues import fields_to_apply
from afterwit.model.curation import Ruling
from afterwit.model.guards import DRAFT_GUARD
from afterwit.model.kinds import REMOVED
from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.diffs import FieldChange
from afterwit.review.items import DEFER, Choice, Item, item_id, key_of, subject_of
from afterwit.review.lineage import cycle_through
from afterwit.review.proposals.drafting import listed
from afterwit.review.queues.state import Among, ReviewState, Source, Subjects, scope_of
from afterwit.store import log
from afterwit.store.log import EACH

_EDIT_CHOICES = (
    Choice("apply_edit", "Apply the edit"),
    Choice("discard_edit", "Discard it"),
    DEFER,
)
_CYCLE_CHOICES = (Choice("restore", "Keep one"), Choice("retire", "Retire them all"), DEFER)
_RULINGS_OF_EVENT = """
    SELECT subject FROM events CROSS JOIN parts USING (position)
    WHERE id = ? AND +subject GLOB 'ruling_*'
"""
_POINTS_ONWARD = "body ->> 'successor' != '' OR body ->> 'parent' != ''"


def _with_held_edits(state: ReviewState, among: Among) -> Subjects:
    condition, values = ("1", []) if among is None else (f"id IN {EACH}", [log.listed(among)])
    rows = state.store.database.query(f"SELECT id FROM held WHERE {condition}", values)
    return {record_id: record_id for (record_id,) in rows}


def _held_edits(state: ReviewState, record_id: str) -> Iterator[Item]:
    store, stored = state.store, state.store.get(record_id)
    for edit in sorted(store.held(record_id), key=lambda edit: edit.event):
        if stored is None or _is_an_opposite_ruling(state, edit.event):
            continue
        name = store.name_of(edit.author)
        what = listed([field.replace("_", " ") for field in edit.fields])
        if edit.action == FROM_EXPORT:
            name, why = "An imported export", edit.reason
        elif REMOVED in edit.fields:
            why = f"{name} asks to remove this {stored.kind}."
        elif edit.action == DRAFT_GUARD:
            why = f"A guard for this lesson. {edit.reason}, it finds nothing until it is applied."
        elif edit.action == "import":
            why = f"{name} imported its file again, which now has another {what}."
        elif edit.why == "needs_review":
            why = f"{name} edited its {what}. A member’s edit waits for a reviewer."
        else:
            why = f"{name} changed its {what}, unaware of another change to the same."
        lessons = (stored,) if isinstance(stored.record, Lesson) else ()
        current = {field: getattr(stored.record, field, None) for field in edit.fields}
        wanted = fields_to_apply(edit, stored.record)
        yield Item(
            id=item_id("edit", subject_of(edit.record_id, edit.event), lessons, current),
            queue="conflict",
            title=stored.record.title or stored.id,
            why=why,
            lessons=lessons,
            choices=_EDIT_CHOICES,
            since=edit.at,
            scope=stored.scope,
            raised_by=name,
            may_withdraw=edit.author == store.identity.key,
            edit=edit,
            changes=tuple(FieldChange.of(n, current[n], wanted[n]) for n in wanted),
            evidence=() if lessons else (stored,),
        )


def _is_an_opposite_ruling(state: ReviewState, event: str) -> bool:
    ids = state.store.database.query(_RULINGS_OF_EVENT, (event,))
    rulings = filter(None, (state.get(ruling_id, Ruling) for (ruling_id,) in ids))
    pairs = (_opposite_pair(state, key_of(ruling.record.item)) for ruling in rulings)
    return any(ruling.revision == event for pair in pairs for ruling in pair or ())


def _ruled_keys(state: ReviewState, among: Among) -> Subjects:
    keys = state.ruled_keys() if among is None else (key for key in among if "-" in key)
    return {key: rulings[0].row for key in keys if len(rulings := state.rulings(key)) > 1}


def _opposite_rulings(state: ReviewState, key: str) -> Iterator[Item]:
    if pair := _opposite_pair(state, key):
        lessons = state.lessons(pair[0].record.lessons)
        names = [state.store.name_of(ruling.author) for ruling in pair]
        sides = [f"{name} chose “{r.record.title}”" for name, r in zip(names, pair, strict=True)]
        yield Item(
            id=item_id("opposite", subject_of(*(ruling.id for ruling in pair)), lessons),
            queue="conflict",
            title=lessons[0].record.title if lessons else "Opposite decisions",
            why=f"{listed(sides)}, each without having seen the other’s decision.",
            lessons=lessons,
            choices=(
                Choice("keep_first", f"{pair[0].record.title} ({names[0]})"),
                Choice("keep_second", f"{pair[1].record.title} ({names[1]})"),
                DEFER,
            ),
            since=max(ruling.created_at for ruling in pair),
            scope=scope_of(pair),
            evidence=pair,
        )


def _cycle(state: ReviewState, lesson_id: str) -> Iterator[Item]:
    if cycle := tuple(cycle_through(state, lesson_id)):
        yield Item(
            id=item_id("cycle", subject_of(*(member.id for member in cycle)), cycle),
            queue="conflict",
            title=cycle[0].record.title,
            why="Decisions made apart have left these lessons replacing one another.",
            lessons=cycle,
            choices=_CYCLE_CHOICES,
            since=max(member.updated_at for member in cycle),
            scope=scope_of(cycle),
        )


def _opposite_pair(state: ReviewState, key: str) -> tuple[Stored[Ruling], Stored[Ruling]] | None:
    """An item closes with its first ruling, so a second one was made in ignorance of it."""
    first_of: dict[str, Stored[Ruling]] = {}
    for ruling in sorted(state.rulings(key), key=lambda ruling: (ruling.created_at, ruling.id)):
        first = first_of.setdefault(ruling.record.item, ruling)
        if first.record.choice != ruling.record.choice and first.author != ruling.author:
            return first, ruling
    return None


HELD_EDITS = Source(_with_held_edits, _held_edits)
OPPOSITE_RULINGS = Source(_ruled_keys, _opposite_rulings)
CYCLES = Source(
    lambda state, among: {key: key for key in state.rows(Lesson, among, _POINTS_ONWARD)}, _cycle
)
