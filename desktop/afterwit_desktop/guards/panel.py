"""On a lesson's page: its guards, what they caught, and those that wait for review."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from afterwit.api.guards import Guard, GuardCounts
from afterwit.api.records import Details
from afterwit.window import DRAFT_GUARD, MOST_GUARDS, HeldEdit
from afterwit_desktop.guards import actions
from afterwit_desktop.guards.cards import GuardCard
from afterwit_desktop.guards.hits import Hits
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.labels import Badge, Label, plain_tooltip
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.wording import ago

_LINES_OF_HITS = 12


class _Counts(View):
    shows = ("links", "decisions")

    def __init__(self, session: Session, lesson_id: str, *, has_guards: bool) -> None:
        super().__init__(session)
        self._lesson_id = lesson_id
        self._when_none = "Nothing caught yet" if has_guards else ""
        self._label = Label("", "caption")
        whose = "Caught and waived on this machine, each place once. Reported by anyone."
        self._label.setToolTip(plain_tooltip(whose))
        self.setLayout(row(self._label))

    def showEvent(self, event: QShowEvent) -> None:
        self.invalidate()  # hooks count outside the log, so no change tells of it

    def refresh(self) -> None:
        key = self._lesson_id
        self.session.read(self, lambda memory: memory.guards.counts().get(key), self._show)

    def _show(self, count: GuardCounts | None) -> None:
        self._label.setText(
            f"{count.caught:,} caught · {count.waived:,} waived · {count.reported:,} reported"
            if count
            else self._when_none
        )


def guards_panel(session: Session, details: Details) -> QWidget:
    lesson = details.stored
    guards = lesson.record.guards[:MOST_GUARDS]
    add = Button("Add a guard", partial(actions.edit, session, [lesson.id]), kind="link")
    add.setEnabled(len(guards) < MOST_GUARDS)
    counts = _Counts(session, lesson.id, has_guards=bool(guards))
    heading = row(Label("Guards", "section"), counts, STRETCH, add, spacing=12)
    if not guards:
        hint = "A guard stops a change that would repeat this mistake. This lesson has none."
        return boxed(column(heading, Label(hint, "muted", wrap=True), spacing=4))
    is_open = _is_under_review(session) and not _waiting(details)
    cards = (
        GuardCard(session, g, *_controls(session, details, g), is_open=is_open) for g in guards
    )
    hits = _hits(session, [guard for guard in guards if not guard.off], is_open=is_open)
    return boxed(column(heading, *cards, *hits, spacing=8))


def waiting_panel(session: Session, details: Details) -> QWidget | None:
    """Drafts, and in review also the guards of held edits."""
    is_open = _is_under_review(session)
    edits = [edit for edit in _waiting(details) if is_open or edit.action == DRAFT_GUARD]
    parts = [boxed(column(*_held(session, details, each), spacing=8)) for each in edits]
    return boxed(column(*parts, spacing=18)) if parts else None


def _held(session: Session, details: Details, edit: HeldEdit) -> Iterator[QWidget]:
    lesson, wanted = details.stored, actions.guards_in(edit)
    new = [guard for guard in wanted if guard not in lesson.record.guards][:MOST_GUARDS]
    if not new:
        return
    is_draft, is_open = edit.action == DRAFT_GUARD, _is_under_review(session)
    who = edit.reason if is_draft else f"Edited by {details.names.get(edit.author, 'a teammate')}"
    words = Label(f"{who} {ago(edit.at)}. It is not in effect.", "muted", wrap=True)
    badge = Badge("Draft guard" if is_draft else "Held guard", "warning")
    yield boxed(row(badge, words, grow=words))
    for guard in new:
        review = partial(actions.edit, session, [actions.address(lesson, guard)])
        controls = (
            {"Review…": review, "Discard": partial(actions.discard, session, edit)}
            if is_draft
            else {}
        )
        buttons = (Button(text, run, kind="link") for text, run in controls.items())
        yield GuardCard(session, guard, *buttons, is_open=is_open)
    if is_open:
        yield from _hits(session, [guard for guard in new if not guard.off], is_open=True)


def _controls(session: Session, details: Details, guard: Guard) -> list[QWidget]:
    lesson = details.stored
    edit = partial(actions.edit, session, [actions.address(lesson, guard)])
    more = IconButton("more", "More for this guard")
    more.setMenu(QMenu(more))
    switch = "Switch on" if guard.off else "Switch off"
    more.menu().addAction(switch, partial(actions.switch, session, lesson, guard))
    more.menu().addAction("Remove", partial(actions.remove, session, lesson, guard))
    button = Button("Edit", edit, kind="link")
    button.setAccessibleName("Edit the guard")
    return [button, more]


def _hits(session: Session, guards: list[Guard], *, is_open: bool) -> list[QWidget]:
    """Only a reviewer's page scans unasked."""
    if not guards:
        return []
    hits = Hits(session, max_lines=_LINES_OF_HITS)
    hits.try_out(guards)
    if is_open:
        return [hits]
    hits.hide()
    show = Button("Try on a repository", hits.show, kind="link")
    show.clicked.connect(show.hide)
    return [show, hits]


def _waiting(details: Details) -> list[HeldEdit]:
    return [edit for edit in details.held if "guards" in edit.fields]


def _is_under_review(session: Session) -> bool:
    return session.navigation.place.view == "review"
