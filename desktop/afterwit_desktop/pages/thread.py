"""A record's conversation: comments as cards, and decisions, edits and assignments between them."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from afterwit.api.records import Details
from afterwit.api.review import Turn
from afterwit_desktop.pages.composer import MentionArea
from afterwit_desktop.pages.diff_view import diff_sections
from afterwit_desktop.pages.saving import save
from afterwit_desktop.pages.sections import written_text
from afterwit_desktop.session import Session
from afterwit_desktop.theme.icons import icon
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, IconLabel, Label, plain_tooltip
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago, one_line, plural

SHOWN_AT_ONCE = 12

# The icon and its colour.
_LOOKS = {
    "approved": ("success", "success"),
    "requested changes": ("undo", "warning"),
    "rejected": ("error", "danger"),
    "retired": ("archive", "muted"),
    "marked as stale": ("clock", "warning"),
    "superseded": ("forward", "muted"),
    "assigned": ("person", "muted"),
    "unassigned": ("person", "muted"),
}


class Thread(QWidget):
    def __init__(self, session: Session, details: Details, turns: Sequence[Turn]) -> None:
        super().__init__()
        self._session, self._details, self._earlier = session, details, list(turns)
        # Its author sees at once what a teammate changed last.
        self._news = next(
            (t for t in turns[-1:] if details.is_own and t.by != details.author), None
        )
        self._more = Button("", self._show_earlier, kind="link")
        self._column = column(self._more, spacing=10)
        self.setLayout(self._column)
        self._show_earlier()

    def _show_earlier(self) -> None:
        self._earlier, turns = self._earlier[:-SHOWN_AT_ONCE], self._earlier[-SHOWN_AT_ONCE:]
        for turn in reversed(turns):
            self._column.insertWidget(1, self._comment(turn) if turn.comment else self._step(turn))
        self._more.setText(f"Show earlier ({len(self._earlier):,})")
        self._more.setHidden(not self._earlier)

    def _comment(self, turn: Turn) -> QWidget:
        comment = turn.comment
        assert comment is not None
        when = Label(ago(turn.at) + " · edited" * comment.is_edited, "caption")
        is_unshared = comment.is_private and self._details.stored.scope == "team"
        badges = [Badge("Only you see it")] if is_unshared else []
        header = row(Label(one_line(turn.by, 40), "strong"), when, *badges, STRETCH)
        if actions := list(self._actions(comment.id, turn.text, is_own=comment.is_own)):
            more = IconButton("more", "Actions for the comment")
            more.setMenu(QMenu(more))
            for title, run in actions:
                more.menu().addAction(title, run)
            header.addWidget(more)
        marks = tuple(f"@{word}" for name in comment.mentions for word in (name, *name.split()[:1]))
        text = written_text(self._session, turn.text, f"Comment by {turn.by}", marks)
        card = Card(header, text, margins=(12, 6 if actions else 10, 8, 10))
        card.body.setSpacing(2)
        return card

    def _actions(
        self, comment: str, text: str, *, is_own: bool
    ) -> Iterator[tuple[str, partial[None]]]:
        session = self._session
        if is_own:
            yield "Edit…", partial(_edit, session, comment, text)
        if is_own or self._details.may_decide:
            yield "Delete", partial(save, session, lambda m: m.review.delete_comment(comment))
        if self._details.may_decide:
            yield "Purge…", partial(session.invoke, "purge", [comment])

    def _step(self, turn: Turn) -> QWidget:
        words = ElidedLabel(f"{turn.by} {turn.did} · {ago(turn.at)}", "muted")
        words.setToolTip(plain_tooltip(words.text()))
        line = row(IconLabel(icon(*_LOOKS.get(turn.verb, ("edit", "muted")))), words, spacing=8)
        below = column(spacing=8, margins=(24, 0, 0, 0))
        if turn.text:
            below.addWidget(written_text(self._session, turn.text, "Reason"))
        if turn.changes:
            show = Button(f"Show {plural(len(turn.changes), 'change')}", kind="link")
            show.clicked.connect(
                lambda: below.addWidget(boxed(column(*diff_sections(turn.changes))))
            )
            show.clicked.connect(show.hide)
            line.addWidget(show)
            if turn is self._news:
                show.click()
        line.addStretch(1)
        return boxed(column(line, below, spacing=4, margins=(12, 0)))


def _edit(session: Session, comment: str, text: str) -> None:
    dialog, editor = Dialog(session.window, "Edit your comment", width=560), MentionArea("Text")
    editor.setText(text)
    dialog.body.addWidget(editor)

    def submit() -> None:
        typed = editor.text()
        save(session, lambda memory: memory.review.edit_comment(comment, typed), dialog)

    dialog.add_button("Save", submit)
    editor.setFocus()
    dialog.open()
