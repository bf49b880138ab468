"""What guards find in a repository that the person chooses."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFileDialog

from afterwit import AfterwitError, BadInput, Memory, Progress
from afterwit.api.guards import Guard, Tryout
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.view import View
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button, TextField
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column, row
from afterwit_desktop.widgets.wording import plural

FOLDER_SETTING = "guards/folder"
_PAUSE_MS = 250


class Hits(View):
    """A scan runs only while it is on show, and a newer one cancels it."""

    def __init__(self, session: Session, *, max_lines: int = 0) -> None:
        super().__init__(session)
        self._guards: Sequence[Guard] = ()
        self._job: Job | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._scan)
        self._folder = TextField("Repository", "A repository or any folder")
        self._folder.setText(str(session.settings.value(FOLDER_SETTING, "")))
        # Not at each key, since half a path is a far larger folder.
        self._folder.editingFinished.connect(self._take_folder)
        self._chosen = self._folder.text()
        self._status = Label("", "muted", wrap=True)
        self._found = CodeView(name="Hits", max_lines=max_lines)
        self._found.setLineWrapMode(CodeView.LineWrapMode.NoWrap)
        self._found.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        choose = Button("Choose…", self._choose, icon="folder")
        place = row(self._folder, choose, grow=self._folder)
        layout = column(Label("Hits in a repository", "section"), place, self._status, spacing=6)
        layout.addWidget(self._found, 1_000)
        layout.addStretch(1)
        self.setLayout(layout)
        self._found.hide()

    def try_out(self, guards: Sequence[Guard]) -> None:
        if guards != self._guards:
            self._guards = guards
            self.invalidate()

    def refresh(self) -> None:
        self._stop()
        if not self._chosen:
            self._say("Choose a repository to see what it would find there. Nothing is stored.")
        elif not self._guards:
            self._say("The hits show here once the guard can be read.")
        else:
            self._status.setText("Looking…")
            self._status.set_tone("neutral")
            self._found.setEnabled(False)
            self.set_loading(True)
            self._pause.start()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._job or self._pause.isActive():
            self._stop()
            self.invalidate()

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self._pause.stop()
        self.set_loading(False)

    def _scan(self) -> None:
        def show(tryouts: list[Tryout]) -> None:
            if job is self._job:
                self._say(*_summary(tryouts), hits=_listing(tryouts))

        def explain(error: AfterwitError) -> None:
            if job is self._job:
                self._say(str(error), "danger")

        work = partial(_try_all, self._guards, self._chosen)
        job = self.session.run("Trying a guard", work, show, explain, owner=self, background=True)
        job.progressed.connect(self._show_progress)
        self._job = job

    def _show_progress(self, _: str, done: int, total: int) -> None:
        if self._job and done:
            self._status.setText(f"Looking… {done:,} of {plural(total, 'file')}")

    def _say(self, text: str, tone: Tone = "neutral", *, hits: str = "") -> None:
        self._stop()
        self._status.setText(text)
        self._status.set_tone(tone)
        self._found.setVisible(bool(hits))
        self._found.setEnabled(True)
        self._found.set_text(hits)

    def _choose(self) -> None:
        chooser = QFileDialog(self, "Choose a repository", self._chosen)
        chooser.setFileMode(QFileDialog.FileMode.Directory)
        chooser.fileSelected.connect(self._folder.setText)
        chooser.fileSelected.connect(self._take_folder)
        chooser.finished.connect(chooser.deleteLater)
        chooser.open()

    def _take_folder(self) -> None:
        if (typed := self._folder.text().strip()) != self._chosen:
            self._chosen = typed
            self.session.settings.setValue(FOLDER_SETTING, typed)
            self.invalidate()


def _try_all(
    guards: Sequence[Guard], folder: str, memory: Memory, progress: Progress
) -> list[Tryout]:
    try:
        path = Path(folder).expanduser()
        return [memory.guards.try_out(guard, path, progress=progress) for guard in guards]
    except (OSError, RuntimeError) as error:
        raise BadInput(f"That folder cannot be read: {error}") from error


def _summary(tryouts: Sequence[Tryout]) -> tuple[str, Tone]:
    hits = {hit for each in tryouts for hit in each.hits}
    skipped = {one.source: one.reason for each in tryouts for one in each.skipped}
    files = plural(len({hit.path for hit in hits}), "file")
    if any(each.is_cut for each in tryouts):
        return f"It stopped after {len(hits):,} hits in {files}. It may be too wide.", "warning"
    covered = max(each.files for each in tryouts)
    text = f"{plural(len(hits), 'hit')} in {files}. Old code stops no commit."
    if not hits:
        text = f"No hit in {plural(covered, 'file')}." if covered else "It read no file there."
    for path, reason in list(skipped.items())[:1]:
        text += f" Skipped {plural(len(skipped), 'file')}, such as {path}: {reason}."
    return text, "warning" if skipped or not covered else "neutral"


def _listing(tryouts: Sequence[Tryout]) -> str:
    hits = sorted({(hit.path, hit.line, hit.code) for each in tryouts for hit in each.hits})
    return "\n\n".join(
        "\n".join([path, *(f"{line:>5}  {code}" for _, line, code in found)])
        for path, found in groupby(hits, key=lambda hit: hit[0])
    )
