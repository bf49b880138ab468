"""A check as it runs: both steps' output, Stop, and the verdict."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from afterwit import AfterwitError, Memory, Progress
from afterwit.api.runs import Check, RunOptions, RunResult
from afterwit.window import Trial, describe_environment
from afterwit_desktop.runs.projects import (
    choose_folder,
    known_folder,
    needs_project,
    remember_folder,
)
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, Label, tone_of
from afterwit_desktop.widgets.layout import STRETCH, column, row
from afterwit_desktop.widgets.surfaces import Banner

type Work = Callable[[Memory, RunOptions], Trial]

FLUSH_INTERVAL_MS = 60


class _Step(QWidget):
    def __init__(self, title: str, demand: str) -> None:
        super().__init__()
        self.output = CodeView(name=f"{title} output")
        self.output.setPlaceholderText("No output")
        self._badge = Badge()
        heading = row(Label(title, "strong"), Label(demand, "muted"), STRETCH, self._badge)
        self.setLayout(column(heading, self.output, spacing=6, grow=self.output))

    def say(self, text: str, tone: Tone = "neutral") -> None:
        self._badge.setText(text)
        self._badge.set_tone(tone)

    def conclude(self, result: RunResult | None, as_planned: bool) -> None:
        if result is None:
            self.say("No result")
            return
        self.output.set_text("")
        self.output.append_text(result.output.rstrip())
        text = f"{result.status.label.capitalize()} · {result.seconds:.1f} s"
        if as_planned and not result.passed:
            text = f"Failed as expected · {result.seconds:.1f} s"
        self.say(text, "success" if as_planned else "warning" if result.passed else "danger")


class LiveTrial(QWidget):
    running_changed = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._steps = {
            "reproduce": _Step("Reproduce", "must fail"),
            "fix": _Step("Fix", "must pass"),
            "current": _Step("Today's code", "must pass"),
        }
        self._current = self._steps["reproduce"]
        # Pairs of (a step that starts, its text), from the thread that runs the check.
        self._arrivals: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._job: Job | None = None
        self._request: tuple[Work, Path | None] | None = None
        self._timer = QTimer(self, interval=FLUSH_INTERVAL_MS)
        self._timer.timeout.connect(self._flush)
        self._bare = Button("Run once without isolation", self._run_bare, kind="danger")
        self._banner = Banner("", "neutral", self._bare)
        self._facts = ElidedLabel("", "caption")
        self._ask: Callable[[], None] | None = None
        self._other = Button("Use another folder…", lambda: self._ask and self._ask(), kind="link")
        facts = row(self._facts, self._other, grow=self._facts)
        layout = column(self._banner, spacing=12)
        for step in self._steps.values():
            layout.addWidget(step, 1)
        layout.addStretch()
        layout.addLayout(facts)
        self.setLayout(layout)
        self._steps["current"].hide()
        self._reset("Not run yet")
        session.closing.connect(self.stop)

    def start(self, check: Check, work: Work, *, current: bool = False) -> None:
        """Asks for the project's folder first, if the check needs one and none is known."""

        def launch(folder: Path | None) -> None:
            for name, step in self._steps.items():
                step.setVisible((name == "current") == current)
            self._launch(work, folder, bare=False)

        def chosen(folder: Path) -> None:
            remember_folder(self._session, check.pin.project if check.pin else "", folder)
            launch(folder)

        def ask() -> None:
            wanted = check.pin.project if check.pin else f"what has {check.project_files[0]}"
            choose_folder(self._session, self, f"Choose your copy of {wanted}", chosen)

        self._ask = ask if needs_project(check) else None
        known = known_folder(self._session, check)
        if known or not self._ask:
            launch(known)
        else:
            ask()

    def offer(self, text: str) -> None:
        """In place of the steps, until one starts."""
        self._banner.say(text, "neutral")
        for step in self._steps.values():
            step.hide()

    def stop(self) -> None:
        self._stop.set()

    def _run_bare(self) -> None:
        assert self._request
        self._launch(*self._request, bare=True)

    def _launch(self, work: Work, folder: Path | None, *, bare: bool) -> None:
        self._request = work, folder
        self._stop, arrivals = threading.Event(), self._arrivals
        options = RunOptions(
            folder=folder,
            bare=bare,
            stop=self._stop,
            on_step=lambda step: arrivals.put((step, "")),
            on_output=lambda _stream, text: arrivals.put(("", text)),
        )

        def perform(memory: Memory, _: Progress) -> Trial | str:
            return ("" if bare else memory.runs.isolation().fix) or work(memory, options)

        self._reset("Waiting")
        self._banner.say("Running without isolation…" if bare else "Running in the sandbox…")
        self._job = self._session.run(
            "Running the check", perform, self._conclude, self._fail, owner=self
        )
        self._job.finished.connect(self._end)
        self._timer.start()
        self.running_changed.emit(True)

    def _reset(self, state: str) -> None:
        self._bare.hide()
        self._other.hide()
        self._facts.setText("")
        for step in self._steps.values():
            step.output.set_text("")
            step.say(state)

    def _flush(self) -> None:
        if self._job and self._job.cancelled:
            self.stop()
        pending = ""
        for _ in range(self._arrivals.qsize()):
            step, text = self._arrivals.get()
            pending += text
            if step:
                self._current.output.append_text(pending)
                self._current.say("Ended")
                self._current, pending = self._steps[step], ""
                self._current.say("Running…", "accent")
        if pending:
            self._current.output.append_text(pending)

    def _conclude(self, trial: Trial | str) -> None:
        self._flush()
        if isinstance(trial, str):
            self._reset("Not run")
            self._banner.say(trial, "warning")
            self._bare.show()
            return
        self._banner.say(f"{trial.verdict.capitalize()}. {trial.reason}", tone_of(trial.verdict))
        self._steps["reproduce"].conclude(trial.reproduce, as_planned=trial.fix is not None)
        self._steps["fix"].conclude(trial.fix, as_planned=trial.verdict == "verified")
        self._steps["current"].conclude(trial.current, as_planned=False)
        if trial.verdict == "holds":
            self._steps["current"].say(f"Passed · {trial.seconds:.1f} s", "success")
        folder = self._request and self._request[1]
        self._other.setVisible(bool(folder))
        if first := trial.reproduce or trial.current:
            facts = (describe_environment(first.environment), f"isolation: {first.isolation}")
            self._facts.setText(
                " · ".join([*([str(folder)] if folder else []), *facts, *first.notes])
            )

    def _fail(self, error: AfterwitError) -> None:
        self._flush()
        self._reset("Not run")
        self._banner.show_error(error)

    def _end(self) -> None:
        self._timer.stop()
        self.running_changed.emit(False)
