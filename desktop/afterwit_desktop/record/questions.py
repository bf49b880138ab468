"""Which of the four questions a quickly captured lesson leaves open, and answering them later."""

from functools import partial

from PySide6.QtWidgets import QWidget

from afterwit.api.records import Details
from afterwit.window import unanswered
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, TextArea
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, row
from afterwit_desktop.widgets.surfaces import Card

_ASKED = {
    "expectation": "What should have held?",
    "impact": "What did it cost?",
    "cause": "What caused it, and how do you know?",
    "prevention": "What prevents it?",
    "verification": "How can one check that?",
}


def _open_in(details: Details) -> dict[str, tuple[str, ...]]:
    return unanswered(details.stored.record, [failure.record for failure in details.failures])


def open_questions(session: Session, details: Details) -> QWidget | None:
    if details.stored.record.state != "proposed" or not (questions := _open_in(details)):
        return None
    answer = Button("Answer…", partial(session.invoke, "answer", [details.stored.id]), kind="link")
    heading = Label(f"Unanswered: {len(questions)} of the 4 questions", "section", tone="warning")
    lines = Label("\n".join(questions), "muted", wrap=True)
    card = Card(row(heading, STRETCH, answer), lines)
    card.body.setSpacing(4)
    return card


def answer(session: Session, ids: list[str]) -> None:
    session.read(session, lambda memory: memory.show(ids[0]), partial(_ask, session), key="answer")


def _ask(session: Session, details: Details) -> None:
    lesson_id = details.stored.id
    blank = [name for names in _open_in(details).values() for name in names] or list(_ASKED)
    dialog = Dialog(session.window, "Answer the open questions", "Leave blank what is not known.")
    editors = {name: TextArea(_ASKED[name], lines=2) for name in blank}
    for name, editor in editors.items():
        dialog.body.addLayout(field(_ASKED[name], editor))

    def submit() -> None:
        answers = {name: text for name, each in editors.items() if (text := each.text().strip())}
        save(session, lambda memory: memory.review.answer(lesson_id, answers), dialog)

    dialog.add_button("Save", submit)
    dialog.setMinimumWidth(560)
    DraftKeeper(session, dialog, "answer", editors).resume(lesson_id)
    editors[blank[0]].setFocus()
    dialog.open()
