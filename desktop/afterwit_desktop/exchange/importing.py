"""The import dialog: choose, preview, correct, import."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from afterwit import AfterwitError
from afterwit.api.exchange import ImportReport
from afterwit.window import UndoReport
from afterwit_desktop.exchange.choosing import choose_files, choose_folder
from afterwit_desktop.exchange.descriptions import changes, first_and_others, limited_to, outcome
from afterwit_desktop.exchange.preview import Preview
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import ElidedLabel
from afterwit_desktop.widgets.layout import stacked
from afterwit_desktop.widgets.progress import JobProgress
from afterwit_desktop.widgets.surfaces import EmptyState
from afterwit_desktop.widgets.wording import plural

_WHAT_IS_READ = (
    "Afterwit reads post-mortems, troubleshooting pages and agent rules in Markdown, Word, PDF and "
    "other formats, Confluence and Notion exports, tracker exports and other tables, test "
    "reports, CI logs, failure-memory stores and its own exports."
)
_HOW_TO_WIDEN = "“Apply in every project” on the Import and export page lifts that."


def open_import(session: Session, paths: Sequence[Path] = ()) -> None:
    dialog = ImportDialog(session)
    dialog.open()
    if paths:
        dialog.read(paths)


def undo_import(session: Session, batch: str) -> None:
    def announce(undone: UndoReport) -> None:
        kept = f" Kept {undone.kept:,} that someone has worked on since." if undone.kept else ""
        reverted = f" and reverted {undone.reverted:,}" if undone.reverted else ""
        session.toast(f"Removed {plural(undone.removed, 'record')}{reverted}.{kept}", "neutral")

    session.run(
        "Undoing the import",
        lambda memory, progress: memory.exchange.undo_import(batch, progress=progress),
        announce,
    )


def reread(session: Session) -> None:
    session.run(
        "Reading documents again",
        lambda memory, progress: memory.exchange.reread(wait=False, progress=progress),
        lambda report: _announce(session, report),
    )


def widen_import(session: Session, batch: str) -> None:
    def announce(count: int) -> None:
        text = f"Widened {plural(count, 'lesson')} to every project."
        session.toast(text if count else "None of its lessons is limited to a project.", "neutral")

    session.run("Widening", lambda memory, _: memory.exchange.widen_import(batch), announce)


class ImportDialog(Dialog):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, "Import", width=860)
        self._session = session
        self._paths: list[Path] = []
        self._job: Job | None = None
        self._is_importing = False
        self._choose_buttons = (
            Button("Choose files…", lambda: choose_files(self, self.read), icon="file"),
            Button("Choose a folder…", self._choose_folder, icon="folder"),
        )
        self._message = EmptyState(
            "import", "Drop files or a folder here", _WHAT_IS_READ, *self._choose_buttons
        )
        self._preview = Preview()
        self._preview.corrected.connect(self._refresh_preview)
        self._pages = stacked(self._message, self._preview)
        self.body.addWidget(self._pages, 1)
        self._summary = ElidedLabel("", "strong")
        self._progress = JobProgress()
        self.footer.insertWidget(0, self._summary)
        self.footer.insertWidget(1, self._progress, 3)
        self._import_button = self.add_button("Import", self._import)
        self._import_button.setEnabled(False)
        self.setAcceptDrops(True)
        self.resize(920, 580)
        self.rejected.connect(self._stop)

    def read(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        self._preview.corrections.clear()
        name = first_and_others(tuple(map(str, paths)))
        self._say(f"Reading {name}", "Nothing is written until you press Import.", can_choose=False)
        self._refresh_preview()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self._is_importing and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.read([Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()])

    def _choose_folder(self) -> None:
        choose_folder(self, "Choose a folder to import", lambda folder: self.read([folder]))

    def _say(self, title: str, text: str, *, can_choose: bool) -> None:
        self._message.say(title, text)
        for button in self._choose_buttons:
            button.setVisible(can_choose)
        self._pages.setCurrentWidget(self._message)

    def _refresh_preview(self) -> None:
        # A large file's preview takes a while, and nobody has to wait for it.
        self._import_button.setEnabled(True)
        if not self._preview.corrections:
            self._import_button.setFocus()
        self._start(dry_run=True)

    def _import(self) -> None:
        self._is_importing = True
        self._import_button.setEnabled(False)
        self._preview.setEnabled(False)
        self._message.say("Importing", "What is read can be searched at once.")
        self._start(dry_run=False)

    def _start(self, *, dry_run: bool) -> None:
        self._stop()
        self._summary.clear()
        self.banner.say("")
        session, paths, corrections = self._session, self._paths, dict(self._preview.corrections)
        job = self._job = session.run(
            "Reading" if dry_run else "Importing",
            lambda memory, progress: memory.exchange.import_paths(
                paths, dry_run=dry_run, wait=False, per_file=corrections, progress=progress
            ),
            lambda report: self._show(job, report) if dry_run else _announce(session, report),
            lambda error: self._show_error(job, error),
            owner=self if dry_run else None,
        )
        self._progress.follow(job)
        if not dry_run:
            self._watch(job)

    def _watch(self, job: Job) -> None:
        session = self._session

        def tell_if_stopped() -> None:
            if job.cancelled:
                show = ("Show imports", lambda: session.go("exchange"))
                session.toast(
                    "Import stopped. What was read so far is kept.", "neutral", action=show
                )

        job.finished.connect(tell_if_stopped)
        job.finished.connect(self._end_import)

    def _end_import(self) -> None:
        self._is_importing = False
        if self.banner.text():
            self._preview.setEnabled(True)
            self._import_button.setEnabled(True)
        else:
            self.accept()

    def _stop(self) -> None:
        if self._job and self._job.running:
            self._job.cancel()

    def _show(self, job: Job, report: ImportReport) -> None:
        if job is not self._job:
            return
        self._import_button.setEnabled(bool(changes(report)) or _has_export(report))
        if not report.files:
            self._say("There are no files in that folder", _WHAT_IS_READ, can_choose=True)
            return
        self._summary.setText(
            outcome(report) if changes(report) else f"Nothing new · {outcome(report)}"
        )
        self.banner.say(limited_to(report) and f"{limited_to(report)}. {_HOW_TO_WIDEN}")
        self._preview.show_report(report)
        self._pages.setCurrentWidget(self._preview)

    def _show_error(self, job: Job, error: AfterwitError) -> None:
        if job.cancelled:
            return
        if self._is_importing or self._preview.corrections:
            self.banner.show_error(error)
        else:
            self._import_button.setEnabled(False)
            self._say("That cannot be imported", str(error), can_choose=True)


def _has_export(report: ImportReport) -> bool:
    """An export may bring runs and decisions even when it has no new lesson or failure."""
    return any(file.format == "export" for file in report.files)


def _announce(session: Session, report: ImportReport) -> None:
    text = f"Imported {changes(report)}" if changes(report) else "Nothing new to import"
    if report.skipped:
        text += f", skipped {len(report.skipped):,}"
    if report.conflicts:
        text += f". {plural(report.conflicts, 'conflict')} with edits made here went to Review"
    if report.needing_rule:
        text += f". {plural(report.needing_rule, 'document')} with no rule went to Review"
    if report.batch:
        session.toast(text, undo=lambda memory: memory.exchange.undo_import(report.batch))
    else:
        session.toast(text, "neutral")
