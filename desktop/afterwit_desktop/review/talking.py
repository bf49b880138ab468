"""Commenting, requesting changes, assigning, and saying who owns a component."""

from collections.abc import Sequence
from functools import partial

from afterwit import Memory
from afterwit.api.review import Person
from afterwit.window import Review
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.review.receipts import apply, apply_from
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Choice, TextArea
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import one_line, plural

type Ids = Sequence[str]

MOST_COMPONENTS = 300
_NOBODY = "nobody"


def comment(session: Session, ids: Ids) -> None:
    def pages() -> list[RecordPage]:
        found = session.window.findChildren(RecordPage)
        return [page for page in found if page.isVisible() and page.record_id == ids[0]]

    if not pages():
        session.open_record(ids[0])
    for page in pages()[:1]:
        page.show_conversation(to_write=True)


def request_changes(session: Session, ids: Ids, items: Ids = ()) -> None:
    """With `items`, it is refused if the lessons have changed since those were listed."""
    text = "Its author is told. Once they edit it, it returns to the queue with what changed."
    title = f"Request changes to {len(ids):,} lessons" if ids[1:] else "Request changes"
    dialog = Dialog(session.window, title, text, width=560)
    editor = TextArea("What should change?", "Say which versions it holds for", lines=5)
    dialog.body.addLayout(field("What should change?", editor))

    def submit() -> None:
        reason = editor.text()
        apply_from(
            dialog, session, lambda r: r.decide_all(items or ids, "request_changes", reason=reason)
        )

    dialog.add_button("Send back", submit)
    if len(ids) == 1:
        DraftKeeper(session, dialog, "request-changes", {"reason": editor}).resume(ids[0])
    editor.setFocus()
    dialog.open()


def assign(session: Session, ids: Ids) -> None:
    """`ids` are records or items."""

    def ask(people: list[Person]) -> None:
        title = f"Assign {plural(len(ids), 'item')} to" if ids[1:] else "Assign to"
        dialog, rows = Dialog(session.window, title, width=380), RowList("People", lines=1)
        rows.set_rows([*map(_person_row, people), Row(_NOBODY, "Nobody", icon="minus")])
        rows.fit_rows(10)
        rows.step(1)

        def submit() -> None:
            for key in rows.selected_ids():
                person = "" if key == _NOBODY else key
                apply_from(dialog, session, partial(Review.assign, references=ids, person=person))

        rows.opened.connect(submit)
        dialog.body.addWidget(rows)
        dialog.add_button("Assign", submit)
        rows.setFocus()
        dialog.open()

    session.read(session, lambda memory: memory.review.people(), ask, key="curate")


def show_owners(session: Session) -> None:
    text = "A component’s items go to its owner, unless they are assigned by hand."
    dialog = Dialog(session.window, "Component owners", text, width=520)
    dialog.body.addWidget(_Owners(session))
    dialog.cancel_button.setText("Close")
    dialog.open()


class _Owners(View):
    shows = ("text", "decisions", "team")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._owners: dict[str, Person] = {}
        self._may_set = False
        self._rows, self._owner = RowList("Components", lines=1), Choice("Owner")
        self._rows.setMinimumHeight(300)
        self._rows.setViewportMargins(0, 0, 0, 0)
        self._rows.selected.connect(self._show_owner)
        self._owner.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._owner.activated.connect(self._set_owner)
        self._note = Label("", "muted", wrap=True)
        self.setLayout(column(self._rows, row(self._note, self._owner, grow=self._note)))

    def refresh(self) -> None:
        self.session.read(self, _read_owners, self._show)

    def _show(self, found: tuple[list[str], dict[str, Person], list[Person]]) -> None:
        components, self._owners, people = found
        self._may_set = people[0].may_decide
        names = {person.id: one_line(person.name, 30) for person in people if person.may_decide}
        self._owner.set_options({"": "Nobody"} | names)
        self._rows.set_rows(
            [
                Row(name, name, trailing=self._owners[name].name if name in self._owners else "")
                for name in components
            ]
        )
        self._rows.select(self._rows.selected_ids() or components[:1])
        self._show_owner()

    def _show_owner(self) -> None:
        name = next(iter(self._rows.selected_ids()), "")
        self._owner.set_value(self._owners[name].id if name in self._owners else "")
        self._owner.setVisible(bool(name) and self._may_set)
        note = f"Owner of {one_line(name, 40)}" if name else "No lesson names a component yet."
        self._note.setText(note if self._may_set else "Only a reviewer or lead can change these.")

    def _set_owner(self) -> None:
        name, person = self._rows.selected_ids()[0], self._owner.value()
        apply(self.session, lambda review: review.set_owner(name, person))


def _read_owners(memory: Memory) -> tuple[list[str], dict[str, Person], list[Person]]:
    """Those with an owner come first, and then the most used."""
    owners, used = memory.review.owners(), memory.components()
    names = {name.casefold(): name for name in owners}
    for name in sorted(used, key=lambda name: (-used[name], name))[:MOST_COMPONENTS]:
        names.setdefault(name.casefold(), name)
    return list(names.values()), owners, memory.review.people()


def _person_row(person: Person) -> Row:
    name = person.name + " (you)" * person.is_me
    return Row(person.id, name, icon="person", trailing="can approve" * person.may_decide)
