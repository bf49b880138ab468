"""Learning from a repository: its fix commits become lessons as one watches."""

import queue
import shlex
import threading
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSpinBox

from afterwit import Memory, Progress
from afterwit.api.runs import Harvest, Harvested
from afterwit_desktop.runs.projects import choose_folder, remember_folder
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, TextField
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.layout import STRETCH, Item, boxed, column, row
from afterwit_desktop.widgets.progress import JobProgress
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import one_line, plural

FLUSH_INTERVAL_MS = 150
SETTING = "runs/harvest"


def learn_from_repository(session: Session) -> None:
    HarvestDialog(session).open()


class HarvestDialog(Dialog):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session.window,
            "Learn from a repository",
            "Each commit whose tests fail before it and pass after it becomes a verified lesson. "
            "The tests run in the sandbox, and your files stay as they are.",
            width=720,
        )
        self._session = session
        self._stop = threading.Event()
        self._arrivals: queue.SimpleQueue[Harvested] = queue.SimpleQueue()
        self._found: list[Harvested] = []
        self._timer = QTimer(self, interval=FLUSH_INTERVAL_MS)
        self._timer.timeout.connect(self._flush)
        self._form = boxed(column(*self._fields(), spacing=12))
        self._progress = JobProgress()
        self._progress.cancel_button.hide()
        self._rows = RowList("Commits")
        self._rows.setMinimumHeight(220)
        self._rows.hide()
        self._rows.opened.connect(self._open)
        self.body.addLayout(column(self._form, self._progress, self._rows, STRETCH, spacing=12))
        self.cancel_button.setText("Close")
        self._review = self.add_button("Review them", self._go_to_review, "default")
        self._stop_button = self.add_button("Stop", self._halt, "danger")
        self._start_button = self.add_button("Start", self._start)
        self.finished.connect(self._halt)
        session.closing.connect(self._halt)
        self._show_running(False)
        if self._saved("left", "") == "yes":
            self._start_button.setText("Resume")

    def _fields(self) -> list[Item]:
        self._folder = TextField("Repository", "A clone on this machine")
        self._folder.setText(self._saved("folder", ""))
        self._command = TextField("Test command", "pytest {tests}")
        self._command.setText(self._saved("command", ""))
        self._last = QSpinBox(minimum=1, maximum=100_000, singleStep=50)
        self._last.setAccessibleName("Latest commits")
        self._last.setValue(int(self._saved("last", "100")))
        choose = Button("Choose…", self._choose)
        hint = "As you would type it there. {tests} stands for a commit's test files."
        command = field("Test command", self._command, hint)
        last = field("Latest commits", self._last)
        last.addStretch()
        return [
            field("Repository", boxed(row(self._folder, choose, grow=self._folder))),
            row(command, last, spacing=12, grow=command),
        ]

    def _saved(self, name: str, default: str) -> str:
        return str(self._session.settings.value(f"{SETTING}/{name}", default))

    def _choose(self) -> None:
        title = "Choose the repository"
        choose_folder(self._session, self, title, lambda path: self._folder.setText(str(path)))

    def _start(self) -> None:
        typed, line, last = self._folder.text().strip(), self._command.text(), self._last.value()
        try:
            words = shlex.split(line)
        except ValueError:
            self.banner.say("The command has a quotation mark that is not closed.", "danger")
            return
        if not (typed and words):
            self.banner.say("Name the repository, and the command that runs its tests.", "danger")
            return
        for name, value in (("folder", typed), ("command", line), ("last", last), ("left", "yes")):
            self._session.settings.setValue(f"{SETTING}/{name}", value)
        folder = Path(typed).expanduser()
        self._stop = stop = threading.Event()
        arrivals = self._arrivals

        def work(memory: Memory, progress: Progress) -> Harvest:
            return memory.harvest.run(
                folder, [line], last=last, stop=stop, progress=progress, on_commit=arrivals.put
            )

        self.banner.say("")
        self._found = [each for each in self._found if each.lesson]
        job = self._session.run(
            "Learning from a repository",
            work,
            lambda found: self._conclude(found, folder),
            self.banner.show_error,
            owner=self,
        )
        job.finished.connect(self._end)
        self._progress.follow(job)
        self._timer.start()
        self._show_running(True)

    def _halt(self) -> None:
        self._stop.set()

    def _flush(self) -> None:
        arrived = [self._arrivals.get() for _ in range(self._arrivals.qsize())]
        if tested := [each for each in arrived if each.was_tested]:
            self._found += tested
            self._rows.set_rows([_row(each) for each in sorted(self._found, key=_lessons_first)])
            self._rows.show()

    def _conclude(self, found: Harvest, folder: Path) -> None:
        self._flush()
        remember_folder(self._session, found.project, folder)
        self._session.settings.setValue(f"{SETTING}/left", "yes" if found.left else "")
        self._start_button.setText("Resume" if found.left else "Start")
        lessons = sum(bool(each.lesson) for each in self._found)
        text = f"{plural(lessons, 'new lesson')} from {plural(len(found.commits), 'commit')}."
        if found.left:
            text = f"Stopped with {plural(found.left, 'commit')} to go. {text}"
        elif untested := sum(not each.was_tested for each in found.commits):
            text += f" Nothing new to test in {untested:,} of them."
        self.banner.say(text, "success" if lessons and not found.left else "neutral")

    def _end(self) -> None:
        self._timer.stop()
        self._flush()
        self._show_running(False)

    def _show_running(self, running: bool) -> None:
        self._form.setEnabled(not running)
        self._stop_button.setVisible(running)
        self._start_button.setVisible(not running)
        self._review.setVisible(not running and any(each.lesson for each in self._found))

    def _open(self, key: str) -> None:
        if not self._timer.isActive() and any(key == each.lesson for each in self._found):
            self.accept()
            self._session.open_record(key)

    def _go_to_review(self) -> None:
        self.accept()
        self._session.go("review", "new")


def _lessons_first(each: Harvested) -> bool:
    return not each.lesson


def _row(each: Harvested) -> Row:
    return Row(
        each.lesson or each.commit,
        one_line(each.subject),
        "Verified lesson" if each.lesson else one_line(each.reason),
        icon="verified" if each.lesson else "close",
        icon_color="success" if each.lesson else "",
        trailing=each.commit[:10],
        tooltip=each.reason or each.subject,
    )
