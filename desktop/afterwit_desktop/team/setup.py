"""Joining or founding a team, and telling where its server is."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from afterwit import Memory, Progress
from afterwit_desktop.session import Session
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.widgets.controls import Button, IconButton, Segmented, TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog, ask_text, field
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, ScrollPage, boxed, column, row
from afterwit_desktop.widgets.progress import JobProgress
from afterwit_desktop.widgets.surfaces import Banner, Card

_ABOUT = (
    "A team shares one graph of lessons. Everyone works offline and syncs when they can, "
    "and your records stay private until you share them."
)
_WITH_TLS = ("rediss:", "falkors:")
_NO_SERVER = "No server yet? “afterwit server start --dir falkordb” runs one and prints its URL."


class ServerFields(QWidget):
    def __init__(self, hint: str = "") -> None:
        super().__init__()
        self.url = TextField("Server URL", "redis://:password@host:6379")
        self.url.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        self._issuer = TextField("Issuer’s certificate", "Only if your team issued its own")
        browse = IconButton("folder", "Choose a certificate", self._browse)
        issuer = boxed(field("Issuer’s certificate", boxed(row(self._issuer, browse))))
        self.setLayout(column(field("Server URL", self.url, hint), issuer, spacing=14))
        issuer.hide()
        self.url.textChanged.connect(
            lambda url: issuer.setVisible(url.strip().startswith(_WITH_TLS))
        )

    @property
    def certificate(self) -> Path | None:
        path = self._issuer.text().strip()
        return Path(path).expanduser() if path and self._issuer.isVisibleTo(self) else None

    def _browse(self) -> None:
        picker = QFileDialog(self, "Choose a certificate")
        picker.setFileMode(QFileDialog.FileMode.ExistingFile)
        picker.fileSelected.connect(self._issuer.setText)
        picker.finished.connect(picker.deleteLater)
        picker.open()


class Setup(ScrollPage):
    def __init__(self, session: Session) -> None:
        super().__init__(max_width=620, margins=(20, 36))
        self._session = session
        self._way = Segmented("Set-up", {"join": "Join a team", "create": "Create a team"})
        self._own_name = TextField("Your name")
        self._code = TextArea("Invite", "afterwit-invite-2-…", lines=3)
        self._team_name = TextField("Team name", "Platform")
        self._server = ServerFields(_NO_SERVER)
        self._banner, self._progress = Banner(), JobProgress()
        self._join = Button("Ask to join", self._ask_to_join, kind="primary")
        self._create = Button("Create team", self._found, kind="primary")
        self._joining = boxed(
            field("Invite", self._code, "Any member can copy one for you. A reader code works too.")
        )
        self._creating = boxed(
            column(field("Team name", self._team_name), self._server, spacing=14)
        )
        form = column(
            field("Your name", self._own_name, "Shown beside what you write and approve."),
            self._joining,
            self._creating,
            self._banner,
            row(self._progress, STRETCH, self._join, self._create),
            spacing=14,
        )
        heading = column(Label("Learn as a team", "title"), Label(_ABOUT, "muted", wrap=True))
        self.body.addLayout(column(heading, self._way, Card(form, margins=20), spacing=16))
        self._way.chosen.connect(self._show_way)
        self._server.url.returnPressed.connect(self._create.click)
        self._show_way("join")
        session.read(self, lambda memory: memory.name, self._suggest_name)

    def _suggest_name(self, name: str) -> None:
        self._own_name.setText(self._own_name.text() or name)

    def _show_way(self, way: str) -> None:
        for widget in (self._joining, self._join):
            widget.setVisible(way == "join")
        for widget in (self._creating, self._create):
            widget.setVisible(way == "create")
        self._banner.say("")

    def _ask_to_join(self) -> None:
        code = self._code.text()
        self._run("Joining", lambda memory, progress: memory.team.join(code, progress=progress))

    def _found(self) -> None:
        name, url, issuer = (
            self._team_name.text(),
            self._server.url.text(),
            self._server.certificate,
        )
        self._run(
            "Creating the team",
            lambda memory, progress: memory.team.create(
                name, url, certificate=issuer, progress=progress
            ),
        )

    def _run(self, title: str, work: Callable[[Memory, Progress], None]) -> None:
        name = self._own_name.text()

        def under_that_name(memory: Memory, progress: Progress) -> None:
            memory.name = name
            work(memory, progress)

        self._banner.say("")
        job = self._session.run(title, under_that_name, self._forget, self._banner.show_error)
        self._progress.follow(job)
        for button in (self._join, self._create):
            button.setEnabled(False)
        job.finished.connect(self._finished)

    def _forget(self, _: None) -> None:
        self._code.clear()
        self._server.url.clear()

    def _finished(self) -> None:
        for button in (self._join, self._create):
            button.setEnabled(True)
        syncer_of(self._session).read_status()


def use_code(session: Session) -> None:
    def join(code: str) -> None:
        job = session.run("Joining", lambda m, progress: m.team.join(code, progress=progress))
        job.finished.connect(syncer_of(session).read_status)

    label = "An invite, to ask to become a member, or a new reader code"
    ask_text(session.window, "Enter a code", label, "Join", join)


def change_server(session: Session) -> None:
    text = "Give its new address or password. An empty server is filled from your copy."
    dialog, server = Dialog(session.window, "Change the server", text), ServerFields()

    def connect() -> None:
        url, issuer = server.url.text(), server.certificate
        job = session.run(
            "Connecting",
            lambda memory, progress: memory.team.connect(
                url, certificate=issuer, progress=progress
            ),
            lambda _: dialog.accept(),
            dialog.banner.show_error,
            owner=dialog,
        )
        job.finished.connect(syncer_of(session).read_status)

    dialog.body.addWidget(server)
    dialog.add_button("Connect", connect)
    dialog.open()
