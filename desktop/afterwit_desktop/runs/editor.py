"""Writes a lesson's check, with a trial run beside it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QTabWidget, QWidget

from afterwit.api.records import Lesson, Stored
from afterwit.api.runs import Check
from afterwit.window import CheckChange
from afterwit_desktop.runs.consent import titled_checks, with_consent
from afterwit_desktop.runs.files_editor import FilesEditor, ScriptEditor
from afterwit_desktop.runs.live import LiveTrial
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, TextField
from afterwit_desktop.widgets.dialogs import Dialog, confirm, field
from afterwit_desktop.widgets.layout import STRETCH, boxed, column, row
from afterwit_desktop.widgets.wording import one_line

TAB_MARGINS = (0, 12, 0, 0)


def edit_check(session: Session, ids: Sequence[str]) -> None:
    session.run(
        "Opening the check",
        lambda memory, _: memory.runs.lessons_to_verify(ids)[0],
        lambda lesson: CheckEditor(session, lesson).open(),
    )


class CheckEditor(Dialog):
    def __init__(self, session: Session, lesson: Stored[Lesson]) -> None:
        saved = lesson.record.check
        title = "Edit the check" if saved else "Add a check"
        super().__init__(session.window, title, one_line(lesson.record.title), width=900)
        self._session, self._lesson = session, lesson
        check = saved or Check(expected_error=one_line(lesson.record.error.strip().split("\n")[-1]))
        self._files = FilesEditor(check.files, check.fix_files)
        tabs = QTabWidget()
        tabs.setAccessibleName("Parts of the check")
        tabs.addTab(self._steps_page(check), "Steps")
        tabs.addTab(self._files, "Files")
        tabs.addTab(self._needs_page(check), "Needs")
        self._live = LiveTrial(session)
        halves = row(tabs, self._live, spacing=20)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.body.addLayout(halves)
        if saved:
            self.footer.insertWidget(0, Button("Remove check", self._remove, kind="danger"))
        self._stop = self.add_button("Stop", self._live.stop, "danger")
        self._try = self.add_button("Trial run", self._ask_to_try, "default")
        self.add_button("Save", lambda: self._save(self._check()))
        self._live.running_changed.connect(self._show_running)
        self.finished.connect(self._live.stop)
        self._show_running(False)
        self._opened_with = self._check()
        self._reproduce.setFocus()
        self.resize(1040, 640)

    def reject(self) -> None:
        if self._check() == self._opened_with:
            super().reject()
        else:
            text = "The check has changes that are not saved."
            confirm(self, "Discard the changes?", text, "Discard", super().reject, danger=True)

    def _steps_page(self, check: Check) -> QWidget:
        self._setup = ScriptEditor("Set-up", check.setup, "Optional. Runs before each step.")
        self._reproduce = ScriptEditor("Reproduce", check.reproduce, "Shell commands that fail")
        self._expected = TextField("Expected error", "Text that the failing step prints")
        self._expected.setText(check.expected_error)
        self._fix = ScriptEditor("Fix", check.fix, "Shell commands that pass")
        editors = (self._setup, self._reproduce, self._expected, self._fix)
        fields = [field(editor.accessibleName(), editor) for editor in editors]
        return boxed(column(*fields, spacing=12, margins=TAB_MARGINS))

    def _needs_page(self, check: Check) -> QWidget:
        self._tools = TextField("Tools", "python3, git")
        self._tools.setText(", ".join(check.tools))
        self._postgres = QCheckBox("A throw-away PostgreSQL")
        self._postgres.setChecked(check.postgres)
        self._seconds = QDoubleSpinBox(suffix=" s", decimals=1, minimum=0.1, maximum=3600)
        self._seconds.setValue(check.seconds)
        self._image = TextField("Image", "python:3.12")
        self._image.setText(check.image)
        self._project = TextField("Project files", "pyproject.toml")
        self._project.setText(", ".join(check.project_files))
        return boxed(
            column(
                field("Tools", self._tools, "The check is skipped where one is missing."),
                self._postgres,
                field("Time limit of each step", self._seconds),
                field("Image", self._image, "Optional. Used where Docker or Podman runs."),
                field(
                    "Project files",
                    self._project,
                    "Optional. The check then runs on a copy of the project that has these.",
                ),
                STRETCH,
                spacing=12,
                margins=TAB_MARGINS,
            )
        )

    def _check(self) -> Check:
        return Check(
            files=self._files.files(),
            setup=self._setup.text(),
            reproduce=self._reproduce.text(),
            expected_error=self._expected.text(),
            fix=self._fix.text(),
            fix_files=self._files.fix_files(),
            tools=tuple(self._tools.text().replace(",", " ").split()),
            postgres=self._postgres.isChecked(),
            image=self._image.text().strip(),
            seconds=self._seconds.value(),
            pin=before.pin if (before := self._lesson.record.check) else None,
            project_files=tuple(filter(None, map(str.strip, self._project.text().split(",")))),
        )

    def _ask_to_try(self) -> None:
        # The tabs show a part at a time, so someone else's check is first shown whole.
        with_consent(self._session, titled_checks([self._lesson]), self._start_trial, owner=self)

    def _start_trial(self) -> None:
        check = self._check()
        self.banner.say("")
        lesson_id = self._lesson.id
        self._live.start(
            check, lambda memory, options: memory.runs.try_check(check, options, edit_of=lesson_id)
        )

    def _show_running(self, running: bool) -> None:
        self._stop.setVisible(running)
        self._try.setVisible(not running)

    def _remove(self) -> None:
        self._save(None)

    def _save(self, check: Check | None) -> None:
        session, lesson = self._session, self._lesson

        def saved(change: CheckChange) -> None:
            done = "Check saved" if check else "Check removed"
            text = "The change waits for a reviewer" if change.awaits_review else done
            session.toast(text, undo=change.event or None)
            self.accept()

        session.run(
            "Saving the check",
            lambda memory, _: memory.runs.set_check(lesson, check),
            saved,
            self.banner.show_error,
            owner=self,
        )
