"""The Run button, and running every check."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from afterwit import Memory, Progress
from afterwit.api.records import Lesson, Stored
from afterwit.api.runs import RunOptions, Verification
from afterwit_desktop.runs.consent import titled_checks, with_consent
from afterwit_desktop.runs.live import LiveTrial
from afterwit_desktop.runs.projects import choose_folder, known_folder, needs_project
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.wording import one_line

_BOTH_WAYS = (
    "Test today's code to see whether this failure is back in your working tree. "
    "Replay the fix to see the failure as it was, and that the fix ended it."
)


def run_checks(session: Session, ids: Sequence[str] | None = None) -> None:
    """One check runs in a dialog, and several in the status bar. No ids means all."""

    def ask(lessons: list[Stored[Lesson]]) -> None:
        checked = [lesson for lesson in lessons if lesson.record.check]
        if not checked:
            session.toast("There is no check to run. Add one on a lesson's page.", "neutral")
        elif len(checked) == 1:
            with_consent(
                session, titled_checks(checked), lambda: RunDialog(session, checked[0]).open()
            )
        else:
            with_consent(session, titled_checks(checked), lambda: _run_several(session, checked))

    session.run("Finding checks", lambda memory, _: memory.runs.lessons_to_verify(ids), ask)


def test_todays_code(session: Session) -> None:
    """Every lesson of a project, on the working tree that the user points to."""

    def find(folder: Path) -> None:
        def ask(lessons: list[Stored[Lesson]]) -> None:
            if lessons:
                run = partial(_run_several, session, lessons, folder)
                with_consent(session, titled_checks(lessons), run)
            else:
                session.toast("No lesson has a check for that project.", "neutral")

        session.run("Finding checks", lambda memory, _: memory.runs.lessons_of(folder), ask)

    choose_folder(session, session.window, "Choose the project to test", find)


class RunDialog(Dialog):
    def __init__(self, session: Session, lesson: Stored[Lesson]) -> None:
        super().__init__(session.window, one_line(lesson.record.title), width=720)
        self._lesson, check = lesson, lesson.record.check
        self._live = LiveTrial(session)
        self.body.addWidget(self._live)
        self.cancel_button.setText("Close")
        self._stop = self.add_button("Stop", self._live.stop, "danger")
        self._live.running_changed.connect(self._show_running)
        self.finished.connect(self._live.stop)
        if check and needs_project(check):
            self._starts = [
                self.add_button("Replay the fix", self._start, "default"),
                self.add_button("Test today's code", partial(self._start, current=True)),
            ]
            self._live.offer(_BOTH_WAYS)
            self._show_running(False)
            self._starts[-1].setFocus()
        else:
            self._starts = [self.add_button("Run again", self._start, "default")]
            self._start()

    def _start(self, *, current: bool = False) -> None:
        ids, check = [self._lesson.id], self._lesson.record.check
        assert check
        self._live.start(
            check,
            lambda memory, options: memory.runs.verify(ids, options, current=current)[0].trial,
            current=current,
        )

    def _show_running(self, running: bool) -> None:
        self._stop.setVisible(running)
        for button in self._starts:
            button.setVisible(not running)
        if running and self.height() < 600:
            self.resize(820, 600)


def _run_several(
    session: Session, lessons: Sequence[Stored[Lesson]], today: Path | None = None
) -> None:
    """Replays them, each in its project's known clone; or tests the working tree `today`."""
    by_folder = defaultdict(list)
    for lesson in lessons:
        assert lesson.record.check
        by_folder[today or known_folder(session, lesson.record.check)].append(lesson.id)

    def work(memory: Memory, progress: Progress) -> list[Verification]:
        verify = partial(memory.runs.verify, current=bool(today), progress=progress)
        return [r for path, ids in by_folder.items() for r in verify(ids, RunOptions(folder=path))]

    def report(results: list[Verification]) -> None:
        counts = Counter(each.verdict for each in results)
        session.toast(
            ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()),
            "success" if counts.keys() <= {"verified", "holds"} else "warning",
            action=("Show runs", lambda: session.go("runs", "History")),
        )

    session.run("Running checks", work, report)
