"""A command's stage and progress, with a way to cancel it."""

from PySide6.QtWidgets import QProgressBar, QWidget

from afterwit_desktop.widgets.controls import IconButton
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import row
from afterwit_desktop.widgets.wording import capitalized


class JobProgress(QWidget):
    """Hidden until it follows a job, and again when that job ends."""

    def __init__(self) -> None:
        super().__init__()
        self.job: Job | None = None
        self.label = ElidedLabel("", "caption")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setMinimumWidth(100)
        self.cancel_button = IconButton("close", "Cancel", self._cancel)
        self.setLayout(row(self.label, self.bar, self.cancel_button, grow=self.bar))
        self.hide()

    def follow(self, job: Job) -> None:
        if self.job:
            self.job.progressed.disconnect(self._advance)
            self.job.finished.disconnect(self.hide)
        self.job = job
        job.progressed.connect(self._advance)
        job.finished.connect(self.hide)
        self._advance("", 0, 0)
        self.setVisible(job.running)

    def _advance(self, stage: str, done: int, total: int) -> None:
        if self.job and not self.job.cancelled:
            text = stage or self.job.title
            count = {0: "…", 100: f" · {done}%"}.get(total, f" · {done:,} of {total:,}")
            self.label.setText(capitalized(text) + count)
        self.bar.setRange(0, 1000 if total else 0)
        self.bar.setValue(1000 * done // total if total else 0)

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.label.setText("Stopping…")
