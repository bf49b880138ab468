"""The offer of a backup when the store is too damaged for the window to open."""

from pathlib import Path

from afterwit import Memory, Progress
from afterwit.api.exchange import Backup
from afterwit_desktop.exchange.choosing import choose_folder
from afterwit_desktop.exchange.descriptions import backup_row
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.jobs import Job, Jobs
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.progress import JobProgress
from afterwit_desktop.widgets.rows import RowList


def rescue(home: Path, fault: str) -> bool:
    return RescueDialog(home, fault).exec() == Dialog.DialogCode.Accepted


class RescueDialog(Dialog):
    def __init__(self, home: Path, fault: str) -> None:
        text = "A backup can take its place. The damaged files are kept in the backups folder."
        super().__init__(None, "The store is damaged", text, width=560)
        self._backups = Memory(home).backups
        self._jobs = Jobs(self)
        self._list = RowList("Backups")
        self._list.fit_rows()
        self._none = Label("No backup of this store is known. Choose a folder if you have one.")
        self._none.hide()
        self._progress = JobProgress()
        details = Label(fault, "caption", wrap=True, selectable=True)
        for widget in (self._list, self._none, details, self._progress):
            self.body.addWidget(widget)
        self.cancel_button.setText("Quit")
        self._other = Button("Choose a folder…", self._choose, icon="folder")
        self.footer.insertWidget(0, self._other)
        self._restore_button = self.add_button("Restore", self._restore_selected)
        self._restore_button.setEnabled(False)
        self.finished.connect(self._jobs.close)
        self._jobs.read(self, self._backups.known, self._show, self.banner.show_error)

    def _show(self, backups: list[Backup]) -> None:
        self._list.set_rows([backup_row(backup) for backup in backups])
        self._list.fit_rows(5)
        self._list.select([backup.path for backup in backups[:1]])
        self._none.setVisible(not backups)
        self._set_busy(False)
        self.adjustSize()

    def _choose(self) -> None:
        choose_folder(self, "Choose a backup", self._restore)

    def _restore_selected(self) -> None:
        for folder in self._list.selected_ids():
            self._restore(Path(folder))

    def _restore(self, folder: Path) -> None:
        def work(progress: Progress) -> None:
            self._backups.restore(folder, replace=True, progress=progress)

        job = Job("Restoring", background=False)
        job.finished.connect(lambda: self._set_busy(False))
        self.banner.say("")
        self._set_busy(True)
        self._jobs.run(job, work, lambda _: self.accept(), self.banner.show_error)
        self._progress.follow(job)

    def _set_busy(self, busy: bool) -> None:
        self._other.setEnabled(not busy)
        self._restore_button.setEnabled(not busy and bool(self._list.rows))
