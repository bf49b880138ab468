"""The Run button, and running every check."""

from collections import Counter
from collections.abc import Sequence

from afterwit.api.records import Lesson, Stored
from afterwit.api.runs import Verification
from afterwit_desktop.runs.consent import titled_checks, with_consent
from afterwit_desktop.runs.live import LiveTrial
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.wording import one_line


def run_checks(session: Session, ids: Sequence[str] | None = None) -> None:
    """One check runs in a dialog, and several in the status bar. No ids means all."""

    def ask(lessons: list[Stored[Lesson]]) -> None:
        checked = [lesson for lesson in lessons if lesson.record.check]
        if not checked:
            session.toast("There is no check to run. Add one on a lesson's page.", "neutral")
        elif len(checked) == 1:
            with_consent(session, titled_checks(checked), lambda: _run_one(session, checked[0]))
        else:
            with_consent(session, titled_checks(checked), lambda: _run_several(session, checked))

    session.run("Finding checks", lambda memory, _: memory.runs.lessons_to_verify(ids), ask)


class RunDialog(Dialog):
    def __init__(self, session: Session, lesson: Stored[Lesson]) -> None:
        super().__init__(session.window, one_line(lesson.record.title), width=720)
        self._lesson = lesson
        self._live = LiveTrial(session)
        self.body.addWidget(self._live)
        self.cancel_button.setText("Close")
        self._stop = self.add_button("Stop", self._live.stop, "danger")
        self._again = self.add_button("Run again", self.start, "default")
        self._live.running_changed.connect(self._show_running)
        self.finished.connect(self._live.stop)
        self._show_running(False)
        self.resize(820, 600)

    def start(self) -> None:
        lesson_id, check = self._lesson.id, self._lesson.record.check
        assert check
        self._live.start(
            check, lambda memory, options: memory.runs.verify([lesson_id], options)[0].trial
        )

    def _show_running(self, running: bool) -> None:
        self._stop.setVisible(running)
        self._again.setVisible(not running)


def _run_one(session: Session, lesson: Stored[Lesson]) -> None:
    dialog = RunDialog(session, lesson)
    dialog.open()
    dialog.start()


def _run_several(session: Session, lessons: Sequence[Stored[Lesson]]) -> None:
    def report(results: list[Verification]) -> None:
        counts = Counter(each.verdict for each in results)
        session.toast(
            ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()),
            "success" if counts.keys() == {"verified"} else "warning",
            action=("Show runs", lambda: session.go("runs", "History")),
        )

    ids = [lesson.id for lesson in lessons]
    session.run(
        "Running checks",
        lambda memory, progress: memory.runs.verify(ids, progress=progress),
        report,
    )
