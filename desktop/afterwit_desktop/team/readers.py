"""Reader codes, which a lead makes and revokes."""

from collections.abc import Sequence
from functools import partial

from afterwit.api.team import ReaderCode
from afterwit_desktop.session import Session
from afterwit_desktop.team.people import end_access
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import Dialog, ask_text, confirm
from afterwit_desktop.widgets.labels import ElidedLabel, Label
from afterwit_desktop.widgets.layout import STRETCH, boxed, clear, column, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago

_ABOUT = "A reader code lets a CI job or a newcomer read the team’s records, and change nothing."
_KEEP_IT = (
    "Whoever has this code reads all shared records until you revoke it, so keep it as a secret. "
    "It is shown only now. In CI, put it in AFTERWIT_INVITE and run “afterwit team join”."
)


class Readers(Card):
    def __init__(self, session: Session) -> None:
        self._lines = column()
        new = Button("New reader code…", self._ask_label)
        super().__init__(
            Label(_ABOUT, "muted", wrap=True), self._lines, row(new, STRETCH), title="Readers"
        )
        self._session = session
        self._codes: Sequence[ReaderCode] = ()

    def show_codes(self, codes: Sequence[ReaderCode]) -> None:
        if codes == self._codes:
            return
        self._codes = codes
        clear(self._lines)
        for code in codes:
            facts = f"{code.id} · made by {code.made_by} {ago(code.made_at)}"
            what = column(ElidedLabel(code.label), ElidedLabel(facts, "caption"), spacing=1)
            revoke = Button("Revoke…", partial(self._revoke, code))
            self._lines.addWidget(boxed(row(what, revoke, grow=what)))

    def _ask_label(self) -> None:
        ask_text(self._session.window, "New reader code", "Who is it for?", "Make code", self._make)

    def _make(self, label: str) -> None:
        job = self._session.run(
            "Making a reader code",
            lambda memory, progress: memory.team.invite_reader(label, progress=progress),
            self._hand_over,
        )
        job.finished.connect(syncer_of(self._session).read_status)

    def _hand_over(self, code: str) -> None:
        dialog = Dialog(self._session.window, "Your reader code", _KEEP_IT, width=520)
        dialog.body.addWidget(CodeView(code, name="Reader code", max_lines=8))
        dialog.cancel_button.setText("Close")
        dialog.add_button("Copy", dialog.accept)
        dialog.accepted.connect(lambda: self._session.copy(code, "the reader code"))
        dialog.open()

    def _revoke(self, code: ReaderCode) -> None:
        told = f"Revoked {code.label}"
        revoke = partial(end_access, self._session, lambda team: team.revoke_reader(code.id), told)
        text = "Its holders receive nothing more, and keep what they have read."
        confirm(self._session.window, f"Revoke {code.label}?", text, "Revoke", revoke, danger=True)
