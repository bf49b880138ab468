"""The records that resemble what is being typed into a form."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from afterwit.api.search import SearchHit
from afterwit_desktop.pages.page import RecordPage
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.view import View
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import ago

AGAIN = "It happened again"
_WAITING = ("Seen before?", "What resembles it appears here as you type.")
_NEW = ("Nothing like it so far", "No lesson or failure here matches.")
_POSSIBLE = ("No sure match", "These are only possibilities.")
_FOUND = ("This may be known", "Click one to read it.")


class Similar(View):
    shows = ("text", "state")
    answered = Signal()

    def __init__(self, session: Session, on_repeat: Callable[[str], object] | None = None) -> None:
        """With `on_repeat`, a lesson can be named as the one that this failure repeats."""
        super().__init__(session)
        self._text, self._on_repeat = "", on_repeat
        self.hits: tuple[SearchHit, ...] = ()
        self._verdict, self._hint = Label("", "strong"), Label("", "caption", wrap=True)
        self.list = RowList("Similar records")
        self.list.opened.connect(self._read)
        self.list.clicked.connect(lambda index: self._read(self.list.rows[index.row()].id))
        words = column(self._verdict, self._hint, spacing=3)
        self.heading = row(words, margins=(10, 0), grow=words)
        self.setLayout(column(self.heading, self.list, STRETCH, spacing=6))
        self._show(())

    def look_for(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.invalidate()

    def refresh(self) -> None:
        text = self._text
        self.session.read(
            self,
            lambda memory: memory.capturing.known(text),
            self._show,
            lambda error: self._show((), ("It could not be looked up", str(error))),
        )

    def _show(self, hits: tuple[SearchHit, ...], words: tuple[str, str] | None = None) -> None:
        self.hits = hits
        found = _NEW if not hits else _POSSIBLE if hits[0].weak else _FOUND
        verdict, hint = words or (found if self._text.strip() else _WAITING)
        self._verdict.setText(verdict)
        self._hint.setText(hint)
        self.list.set_rows(list(map(_row, hits)))
        self.list.fit_rows()
        self.answered.emit()

    def _read(self, record_id: str) -> None:
        page = RecordPage(self.session)
        page.show_record(record_id)
        dialog = Dialog(self, "A similar record", width=680)
        dialog.body.addWidget(page)
        dialog.cancel_button.setText("Back to the form")
        if self._on_repeat and record_id.startswith("lesson_"):
            dialog.add_button(AGAIN, dialog.accept, "default")
            dialog.accepted.connect(partial(self._on_repeat, record_id))
        dialog.resize(680, self.session.window.height() - 40)
        dialog.open()


def _row(hit: SearchHit) -> Row:
    badge: tuple[str, Tone] = ("Possible", "warning")
    if not hit.weak:
        badge = ("Lesson", "accent") if hit.kind == "lesson" else ("Failure", "neutral")
    return Row(
        hit.id,
        hit.title,
        hit.snippet,
        hit.kind,
        badges=(badge,),
        trailing=ago(hit.occurred_at),
        tooltip=hit.title,
    )
