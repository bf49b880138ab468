"""What can be done to a lesson or a failure from its page or a menu."""

from collections.abc import Callable, Sequence
from typing import Literal

from PySide6.QtWidgets import QCheckBox

from afterwit.api.records import Details, Lesson
from afterwit.api.review import Claim, Item, PurgePlan, Receipt
from afterwit.window import Purged, Review
from afterwit_desktop.pages.picker import Picker
from afterwit_desktop.review.form import CARE, EVERYTHING, WORDING, LessonDialog, LessonForm
from afterwit_desktop.review.history import show_history
from afterwit_desktop.review.picker import LessonPicker
from afterwit_desktop.review.receipts import apply, apply_from
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import one_line, plural, sentence_case

type Ids = Sequence[str]


def _with_record(session: Session, record_id: str, then: Callable[[Details], object]) -> None:
    session.read(session, lambda memory: memory.show(record_id), then, key="curate")


def edit(session: Session, ids: Ids) -> None:
    def open_form(details: Details) -> None:
        stored = details.stored
        waits = not details.may_decide and stored.record.state != "proposed"
        text = "Your edit will wait for a reviewer." if waits else ""
        if details.is_own and (step := details.awaits_author):
            said = f"{details.names[step.author]} said: “{one_line(step.reason, 400)}”\n"
            text = f"{said if step.reason else ''}Your correction returns it to the review queue."
        LessonDialog(
            session,
            "Edit lesson",
            LessonForm(EVERYTHING, stored.record),
            lambda review, fields, reason: review.edit(stored, fields, reason=reason),
            text=text,
            draft=("edit", stored.id),
        ).open()

    _with_record(session, ids[0], open_form)


def edit_all(session: Session, ids: Ids) -> None:
    def save(review: Review, fields: dict[str, object], reason: str) -> Receipt:
        tags = fields.pop("tags", [])
        assert isinstance(tags, list)
        return review.edit_all(ids, fields, add_tags=tags, reason=reason)

    title, text = (
        f"Edit {plural(len(ids), 'lesson')}",
        "Blank fields stay as they are; tags are added.",
    )
    form = LessonForm((*CARE, ("versions", "project")), Lesson())
    LessonDialog(session, title, form, save, text=text).open()


def promote(session: Session, ids: Ids) -> None:
    def open_form(details: Details) -> None:
        failure = details.stored.record
        cause = failure.details.get("Cause", "")
        start = Lesson(
            title=failure.title, cause=cause, component=failure.component, tags=failure.tags
        )
        form = LessonForm((*WORDING, ("component", "tags")), start)
        LessonDialog(
            session,
            "Promote to a lesson",
            form,
            lambda review, fields, _: review.promote(ids[0], fields),
            text="The failure becomes its evidence. It is proposed until someone approves it.",
            action="Promote",
            reason=None,
            draft=("promote", details.stored.id),
        ).open()
        form.editors["rule"].setFocus()

    _with_record(session, ids[0], open_form)


def approve(session: Session, ids: Ids) -> None:
    apply(session, lambda review: review.set_state(ids, "approved"))


def retire(session: Session, ids: Ids) -> None:
    _take_out(session, ids, "retired", "Retire")


def mark_stale(session: Session, ids: Ids) -> None:
    _take_out(session, ids, "stale", "Mark stale")


def _take_out(session: Session, ids: Ids, state: Literal["retired", "stale"], action: str) -> None:
    text = f"Agents will no longer get {plural(len(ids), 'lesson')}. You can undo it."
    dialog = Dialog(session.window, action, text)
    editor = TextField("Reason", "Shown in the history")
    dialog.body.addLayout(field("Reason", editor))

    def submit() -> None:
        reason = editor.text()
        apply_from(dialog, session, lambda review: review.set_state(ids, state, reason=reason))

    dialog.add_button(action, submit)
    editor.setFocus()
    dialog.open()


def report_never_a_failure(session: Session, ids: Ids) -> None:
    text = "It came from a changed requirement or a preference, so it should be no lesson."
    _report(session, ids[0], "never_a_failure", "This was never a failure", text)


def report_does_not_fit(session: Session, ids: Ids) -> None:
    text = "The lesson stops for queries like this one, and for no others."
    _report(session, ids[0], "does_not_fit", "This lesson does not fit", text)


def _report(session: Session, lesson: str, claim: Claim, title: str, text: str) -> None:
    def open_dialog(details: Details) -> None:
        dialog = Dialog(
            session.window, title, f"“{details.stored.record.title}”\n{text}", width=520
        )
        query, note = TextArea("Query", lines=4), TextField("Note", "Optional")
        wait = QCheckBox("Leave it in the review queue for later")
        if claim == "does_not_fit":
            query.setPlainText(session.query)
            shared = "Your team will see it." if details.stored.scope == "team" else ""
            dialog.body.addLayout(field("Query", query, shared))
        dialog.body.addLayout(field("Note", note))
        if details.may_decide:
            dialog.body.addWidget(wait)

        def submit() -> None:
            asked, said, waits = query.text(), note.text(), wait.isChecked()
            apply_from(
                dialog,
                session,
                lambda r: r.report(lesson, claim, query=asked, note=said, wait=waits),
            )

        dialog.add_button("Report", submit)
        (query if claim == "does_not_fit" and not session.query else note).setFocus()
        dialog.open()

    _with_record(session, lesson, open_dialog)


def generalize(session: Session, ids: Ids) -> None:
    def show(item: Item) -> None:
        session.go("review", item.id)

    session.run("Proposing", lambda memory, _: memory.review.propose(ids), show)


def look_for_generalizations(session: Session) -> None:
    session.run(
        "Comparing lessons",
        lambda memory, progress: memory.review.propose_clusters(progress=progress),
        lambda _: session.go("review", "generalization"),
    )


def supersede(session: Session, ids: Ids) -> None:
    _pick(session, ids, "Replace with…", "Replace", lambda r, other: r.supersede(ids, other))


def attach(session: Session, ids: Ids) -> None:
    _pick(
        session,
        ids,
        "Put under a general lesson",
        "Attach",
        lambda r, other: r.set_parent(ids, other),
    )


def detach(session: Session, ids: Ids) -> None:
    apply(session, lambda review: review.set_parent(ids, ""))


def link(session: Session, ids: Ids) -> None:
    title = "Link to a lesson or a failure"
    _pick(
        session, ids, title, "Link", lambda review, other: review.link(ids[0], other), failures=True
    )


def _pick(
    session: Session,
    ids: Ids,
    title: str,
    action: str,
    change: Callable[[Review, str], Receipt],
    *,
    failures: bool = False,
) -> None:
    def picked(dialog: Picker, other: str) -> None:
        apply_from(dialog, session, lambda review: change(review, other))

    def open_picker(details: Details) -> None:
        near = details.stored.record.title
        LessonPicker(
            session, title, action, picked, near=near, without=ids, with_failures=failures
        ).open()

    _with_record(session, ids[0], open_picker)


def history(session: Session, ids: Ids) -> None:
    show_history(session, ids[0])


def purge(session: Session, ids: Ids) -> None:
    def ask(plan: PurgePlan) -> None:
        text = (
            "This erases the text of these records from the log and every index, as for a leaked "
            "secret. It cannot be undone. To keep the history, retire the lesson instead."
        )
        dialog = Dialog(session.window, f"Purge {plural(len(plan.records), 'record')}?", text)
        records = RowList("Records to erase", lines=1)
        records.set_rows(
            [
                Row(s.id, s.record.title or sentence_case(s.kind), trailing=s.kind)
                for s in plan.records
            ]
        )
        records.fit_rows()
        dialog.body.addWidget(records)
        dialog.add_button("Purge", dialog.accept, "danger")
        dialog.accepted.connect(
            lambda: session.run("Purging", lambda memory, _: memory.review.purge(ids[0]), tell)
        )
        dialog.open()

    def tell(purged: Purged) -> None:
        dialog = Dialog(session.window, "Purged", purged.message, width=560)
        dialog.cancel_button.setText("Close")
        dialog.open()

    session.read(session, lambda memory: memory.review.plan_purge(ids[0]), ask, key="curate")
