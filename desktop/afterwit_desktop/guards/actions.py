"""Adding, editing, narrowing, switching and removing a lesson's guards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from afterwit import Memory, Refused
from afterwit.api.guards import Guard
from afterwit.api.records import Details, Lesson, Stored
from afterwit.api.review import Item, Receipt
from afterwit.window import DRAFT_GUARD
from afterwit_desktop.guards.editor import GuardEditor
from afterwit_desktop.guards.texts import key_of
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.wording import one_line, plural

if TYPE_CHECKING:
    from afterwit.window import FixedPlace, HeldEdit


def guards_in(edit: HeldEdit) -> list[Guard]:
    return msgspec.convert(edit.fields["guards"], list[Guard])


def address(lesson: Stored[Lesson], guard: Guard) -> str:
    return f"{lesson.id}#{key_of(guard)}"


def edit(session: Session, ids: Sequence[str]) -> None:
    """Takes a lesson's id for a new guard, or the `address` of a guard or of a draft."""
    lesson_id, _, key = ids[0].partition("#")

    def read(memory: Memory) -> tuple[Details, list[FixedPlace]]:
        return memory.show(lesson_id), memory.guards.fixed_places(lesson_id)

    def open_editor(details: Details, places: list[FixedPlace]) -> None:
        lesson, action = details.stored, "Save"
        old = next((each for each in lesson.record.guards if key_of(each) == key), None)
        new = _first_guard(places)
        if lesson.record.guards and not places:
            new = replace(new, language=lesson.record.guards[-1].language)
        draft, start = next(_drafts(details, key), (None, old or new))
        title = "Review a drafted guard" if draft else "Edit the guard" if old else "Add a guard"
        effect = "Until the lesson is approved, a finding is only a note."
        if lesson.record.state != "proposed" and not details.may_decide:
            effect, action = "Your change will wait for a reviewer.", "Send for review"
        elif lesson.record.state == "approved":
            effect = "The lesson is approved, so a finding stops the commit."
        elif lesson.record.state != "proposed":
            effect = f"The lesson is {lesson.record.state}, so its guards find nothing."
        if start.off and action == "Save":
            action = "Save and switch on"
        GuardEditor(
            session,
            lesson,
            start,
            partial(_write, lesson.id, old, draft),
            title=title,
            text=f"“{one_line(lesson.record.title)}”\n{effect}",
            about=ids[0],
            action=action,
            places=places,
        ).open()

    session.read(session, read, lambda found: open_editor(*found), key="guard")


def switch(session: Session, lesson: Stored[Lesson], guard: Guard) -> None:
    guards = _with(lesson, guard, replace(guard, off=not guard.off))
    _change(session, lesson, guards, f"Switched a guard {'on' if guard.off else 'off'}")


def remove(session: Session, lesson: Stored[Lesson], guard: Guard) -> None:
    guards = [each for each in lesson.record.guards if each != guard]
    _change(session, lesson, guards, "Removed a guard")


def discard(session: Session, draft: HeldEdit) -> None:
    save(session, lambda memory: memory.review.decide(_item_of(memory, draft).id, "discard_edit"))


def narrow(session: Session, item: Item, reason: str) -> None:
    """Accepts a report of a wrong finding: the guard has to pass that code, or go off."""
    assert item.report is not None
    lesson, report = item.lessons[0], item.report.record

    def with_code(guard: Guard) -> Guard:
        return replace(guard, good=tuple(dict.fromkeys((report.snippet, *guard.good))))

    def at_fault(memory: Memory) -> list[Guard]:
        alike = (g for g in lesson.record.guards if g.language == report.language and not g.off)
        return [each for each in alike if memory.guards.try_out(with_code(each)).proof.fault]

    def accept(memory: Memory) -> Receipt:
        receipt = memory.review.decide(item.id, "add_example", reason=reason)
        return receipt._replace(message="Added the code to the good examples. No guard finds it.")

    def open_editor(failing: list[Guard]) -> None:
        if not failing:
            save(session, accept)
            return
        old, *others = failing

        def write(memory: Memory, new: Guard, drafted_by: str) -> Receipt:
            guards = [replace(g, off=g.off or g in others) for g in _with(lesson, old, new)]
            why = reason or _credit(drafted_by)
            done = memory.review.decide(
                item.id, "add_example", reason=why, fields={"guards": guards}
            )
            return done._replace(message="Switched the guard off" if new.off else "Guard narrowed")

        text = "The reported code is now good example 1. Narrow the guard until that passes."
        if others:
            text += f" {plural(len(others), 'other guard')} with that finding will be switched off."
        editor = GuardEditor(
            session,
            lesson,
            with_code(old),
            write,
            title="Narrow the guard",
            text=text,
            about=address(lesson, old),
        )
        switch_off = partial(write, new=replace(old, off=True), drafted_by="")
        instead = partial(save, session, switch_off, editor)
        editor.footer.insertWidget(0, Button("Switch it off instead", instead, kind="danger"))
        editor.open()

    session.read(session, at_fault, open_editor, key="guard")


def _drafts(details: Details, key: str) -> Iterator[tuple[HeldEdit | None, Guard]]:
    for held in details.held:
        if held.action == DRAFT_GUARD and "guards" in held.fields:
            yield from ((held, guard) for guard in guards_in(held) if key_of(guard) == key)


def _first_guard(places: Sequence[FixedPlace]) -> Guard:
    if not places:
        return Guard()
    place = places[0]
    paths = () if place.language else (place.path,)
    return Guard(language=place.language, paths=paths, bad=(place.before,), good=(place.after,))


def _with(lesson: Stored[Lesson], old: Guard | None, new: Guard) -> list[Guard]:
    """The lesson's guards, with `new` in the place of `old`, or else at the end."""
    guards = [new if each == old else each for each in lesson.record.guards]
    return guards if new in guards else [*guards, new]


def _change(session: Session, lesson: Stored[Lesson], guards: list[Guard], done: str) -> None:
    save(session, lambda memory: _said(memory.review.edit(lesson, {"guards": guards}), done))


def _write(
    lesson_id: str,
    old: Guard | None,
    draft: HeldEdit | None,
    memory: Memory,
    new: Guard,
    drafted_by: str,
) -> Receipt:
    """Onto the lesson as it is now, so that other guards keep what happened to them meanwhile."""
    if fault := memory.guards.try_out(new).proof.fault:
        raise Refused(f"The guard is not saved: {fault}.")
    lesson, reason = memory.show(lesson_id).stored, draft.reason if draft else _credit(drafted_by)
    fields = {"guards": _with(lesson, old, new)}
    item = _item_of(memory, draft) if draft else None
    if item and item.may_decide:
        receipt = memory.review.decide(item.id, "apply_edit", reason=reason, fields=fields)
        return _said(receipt, "Guard saved")
    receipt = memory.review.edit(lesson, fields, reason=reason)
    if item:  # a draft is private, and the edit is what a reviewer gets
        memory.review.decide(_item_of(memory, draft).id, "discard_edit")
    return _said(receipt, "Guard saved")


def _item_of(memory: Memory, draft: HeldEdit | None) -> Item:
    for item in memory.review.items("conflict"):
        if item.edit == draft:
            return item
    raise Refused("That draft was applied or discarded meanwhile.")


def _credit(drafted_by: str) -> str:
    return drafted_by and f"Drafted by {drafted_by}"


def _said(receipt: Receipt, done: str) -> Receipt:
    return receipt._replace(message=done) if receipt.event and not receipt.is_waiting else receipt
