"""What screens share: the memory, the selection, navigation, undo and one another's actions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from afterwit_desktop.contributions import Command, Contributions, Pane, RecordAction, Slot
from afterwit_desktop.navigation import Navigation, Place
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.jobs import Job, Jobs, OnError
from afterwit_desktop.widgets.toast import Notice

if TYPE_CHECKING:
    from afterwit import AfterwitError, Memory, Progress
    from afterwit.api.changes import ChangeSet

type Undo = str | Callable[[Memory], object]  # an event's id, or work that takes a change back
type Local = Literal[
    "clusters", "drafts", "gemini", "inbox", "mentor", "name"
]  # kept on this machine, outside the log

WATCH_INTERVAL_MS = 750


class Ids(QObject):
    """Record ids that several screens show at once."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ids: tuple[str, ...] = ()

    @property
    def first(self) -> str:
        return self.ids[0] if self.ids else ""

    def set(self, ids: Sequence[str]) -> None:
        if tuple(ids) != self.ids:
            self.ids = tuple(ids)
            self.changed.emit()


class Session(QObject):
    changed = Signal(object)  # a ChangeSet, by this process or another
    changed_locally = Signal(str)  # a Local
    noticed = Signal(Notice)
    undo_changed = Signal()
    closing = Signal()

    def __init__(
        self, memory: Memory, features: Sequence[Contributions[Session]], window: QWidget
    ) -> None:
        super().__init__(window)
        self.memory = memory
        self.features = features
        self.window = window  # the parent for dialogs
        self.settings = QSettings(str(memory.home / "desktop.ini"), QSettings.Format.IniFormat)
        self.jobs = Jobs(self)
        self.navigation = Navigation(self)
        self.selection = Ids(self)
        self.highlight = Ids(self)  # search hits, or a proposal's members
        self.query = ""
        self._undos: list[tuple[str, Undo]] = []
        self._cursor = memory.changes().cursor
        self._watch_timer = QTimer(self, interval=WATCH_INTERVAL_MS)
        self._watch_timer.timeout.connect(self._watch)
        self._watch_timer.start()
        self.jobs.failed.connect(self._report)

    def read[T](
        self,
        owner: QObject,
        work: Callable[[Memory], T],
        done: Callable[[T], object],
        failed: OnError | None = None,
        *,
        key: str = "",
    ) -> None:
        """Read off the UI thread. Only the latest read of an owner and key is answered."""
        self.jobs.read(owner, lambda: work(self.memory), done, failed, key)

    def run[T](
        self,
        title: str,
        work: Callable[[Memory, Progress], T],
        done: Callable[[T], object] | None = None,
        failed: OnError | None = None,
        *,
        owner: QObject | None = None,
        background: bool = False,
    ) -> Job:
        """Run a command off the UI thread, shown in the status bar unless it is `background`."""
        job = Job(title, background=background)
        job.finished.connect(self.look_for_changes)
        job.finished.connect(lambda: QTimer.singleShot(0, self, self._tell_what_was_masked))
        self.jobs.run(job, lambda progress: work(self.memory, progress), done, failed, owner)
        return job

    def go(self, view: str, argument: str = "") -> None:
        self.navigation.go(Place(view, argument))

    def open_record(self, record_id: str) -> None:
        self.go("record", record_id)

    def invoke(self, name: str, *arguments: object) -> None:
        """Run any feature's command or record action. A record action takes a list of ids."""
        run: Callable[..., object] = self._actions()[name].run
        run(self, *arguments)

    def offers(self, name: str) -> bool:
        return name in self._actions()

    def panes(self, slot: Slot) -> list[Pane[Session]]:
        return [pane for feature in self.features for pane in feature.panes if pane.slot is slot]

    def toast(
        self,
        text: str,
        tone: Tone = "success",
        *,
        undo: Undo | None = None,
        action: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        """Say what happened. With `undo`, the toast and the Edit menu can take it back."""
        if undo:
            self._undos.append((text, undo))
            self.undo_changed.emit()
            action = ("Undo", self.undo)
        if masked := self.memory.take_masking_notice():
            text = f"{text.removesuffix('.')}. {masked}"
        self.noticed.emit(Notice(text, tone, action))

    def copy(self, text: str, what: str = "") -> None:
        QGuiApplication.clipboard().setText(text)
        self.toast(f"Copied {what}" if what else "Copied")

    @property
    def can_undo(self) -> bool:
        return bool(self._undos)

    def undo(self) -> None:
        if not self._undos:
            return
        text, undo = self._undos.pop()
        self.undo_changed.emit()
        self.run(
            "Undoing",
            lambda memory, _: memory.undo(undo) if isinstance(undo, str) else undo(memory),
            lambda _: self.toast(f"Undone: {text}", "neutral"),
        )

    def look_for_changes(self) -> None:
        self.read(
            self, lambda memory: memory.changes(self._cursor), self._announce, self._stop_watching
        )

    def tell_changed(self, what: Local) -> None:
        self.changed_locally.emit(what)

    def close(self) -> None:
        self._watch_timer.stop()
        self.closing.emit()
        self.jobs.close()
        self.settings.sync()

    def _tell_what_was_masked(self) -> None:
        """Unless the command's own toast has said it."""
        if masked := self.memory.take_masking_notice():
            self.toast(masked, "neutral")

    def _watch(self) -> None:
        # The latest read wins, so a large change that takes long to read would never be told.
        if not self.jobs.is_reading(self):
            self.look_for_changes()

    def _announce(self, changes: ChangeSet) -> None:
        self._cursor = changes.cursor
        if changes:
            self.changed.emit(changes)

    def _stop_watching(self, error: AfterwitError) -> None:
        self._watch_timer.stop()
        self.toast(str(error), "danger", action=("Try again", self._watch_timer.start))

    def _report(self, title: str, message: str) -> None:
        self.toast(f"{title} failed. {message}" if title else message, "danger")

    def _actions(self) -> dict[str, Command | RecordAction[Session]]:
        actions: dict[str, Command | RecordAction[Session]] = {}
        for feature in self.features:
            actions |= {command.name: command for command in feature.commands}
            actions |= {action.name: action for action in feature.record_actions}
        return actions
