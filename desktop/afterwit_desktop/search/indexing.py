"""Keeps the vectors up to date in the background, and says how far it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from afterwit import AfterwitError, Progress
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import Label, plain_tooltip

if TYPE_CHECKING:
    from afterwit import Memory
    from afterwit.api.changes import ChangeSet

QUIET_MS = 400


class Indexer(QObject):
    advanced = Signal(str, int, int)
    caught_up = Signal()
    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._is_running = False
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._build)

    def start(self) -> None:
        self._session.changed.connect(self._take_changes)
        self._build()

    def catch_up(self) -> None:
        self._timer.start()

    def _take_changes(self, changes: ChangeSet) -> None:
        if changes.touches("text"):
            self.catch_up()

    def _build(self) -> None:
        # An import is quicker when it has the processor to itself.
        if self._is_running or self._session.jobs.foreground():
            self._timer.start()
            return
        self._is_running = True
        job = self._session.run("Indexing", _embed_pending, self._done, self._fail, background=True)
        job.progressed.connect(self.advanced)

    def _done(self, embedded: int) -> None:
        self._is_running = False
        self.advanced.emit("", 0, 0)
        if embedded:
            self.caught_up.emit()
            self._session.tell_changed("clusters")

    def _fail(self, error: AfterwitError) -> None:
        self._is_running = False
        self.failed.emit(str(error))


def _embed_pending(memory: Memory, progress: Progress) -> int:
    """Asking for the status also loads the model, so that the first keystroke need not."""
    if pending := memory.index_status().pending:
        memory.build_index(progress)
    return pending


def indexer_of(session: Session) -> Indexer:
    return session.findChild(Indexer) or Indexer(session)


def start(session: Session) -> None:
    indexer_of(session).start()


def install_model(session: Session, multilingual: bool = False) -> Job:
    def installed(_: None) -> None:
        session.toast("The model is installed")
        indexer_of(session).catch_up()
        indexer_of(session).caught_up.emit()

    return session.run(
        "Downloading the model",
        lambda memory, progress: memory.install_model(multilingual=multilingual, progress=progress),
        installed,
    )


class IndexNote(Label):
    """For the status bar. It is empty while there is nothing to do."""

    def __init__(self, session: Session) -> None:
        super().__init__("", "caption")
        indexer_of(session).advanced.connect(self._advance)
        indexer_of(session).failed.connect(self._explain)

    def _advance(self, _: str, done: int, total: int) -> None:
        self.setText(f"Indexing by meaning · {done:,} of {total:,}" if done < total else "")
        self.setToolTip("Search already finds these records by their words." if self.text() else "")

    def _explain(self, problem: str) -> None:
        self.setText("Indexing by meaning has stopped")
        self.setToolTip(plain_tooltip(problem))
