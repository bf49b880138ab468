"""The page of imports, exports and backups."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from afterwit.api.exchange import Backup, ImportBatch
from afterwit_desktop.exchange import backups
from afterwit_desktop.exchange.descriptions import backup_row, changes, first_and_others
from afterwit_desktop.exchange.exporting import open_export
from afterwit_desktop.exchange.importing import WHAT_IS_READ, open_import, undo_import
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import confirm
from afterwit_desktop.widgets.jobs import Job
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import STRETCH, ScrollPage, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import Card, PageHeader
from afterwit_desktop.widgets.wording import ago

_SHOWN_ROWS = 4


class ExchangeScreen(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._batches: dict[str, ImportBatch] = {}
        header = PageHeader(
            "Import and export",
            "",
            Button("Export…", lambda: open_export(session), icon="export"),
            Button("Import…", lambda: open_import(session), icon="import", kind="primary"),
        )
        page = ScrollPage(self._imports_card(), self._backups_card())
        self.setLayout(column(header, page, spacing=0))
        session.jobs.started.connect(self._refresh_after)

    def refresh(self) -> None:
        self.session.read(
            self,
            lambda memory: (memory.exchange.imports(), memory.backups.known()),
            lambda found: self._show(*found),
        )

    def _imports_card(self) -> Card:
        self._imports = RowList("Earlier imports")
        self._imports.selected.connect(self._enable_buttons)
        self._again = Button("Import again…", self._import_again, icon="refresh")
        self._undo = Button("Undo import…", self._confirm_undo, icon="undo")
        hint = Label(
            f"Drop files or a folder anywhere on this window. {WHAT_IS_READ}", "muted", wrap=True
        )
        return Card(hint, self._imports, row(STRETCH, self._again, self._undo), title="Imports")

    def _backups_card(self) -> Card:
        session = self.session
        self._backups = RowList("Backups")
        self._backups.selected.connect(self._enable_buttons)
        self._verify = Button(
            "Verify", lambda: backups.verify(session, self._folder()), icon="shield"
        )
        self._restore = Button(
            "Restore…", lambda: backups.offer_restore(session, self._folder()), icon="history"
        )
        daily = QCheckBox("Back up every day, and keep the last seven")
        daily.setChecked(backups.keeps_daily_backups(session))
        daily.toggled.connect(lambda on: session.settings.setValue(backups.DAILY_SETTING, on))
        hint = Label(
            "A backup holds your records, history, settings and signing key, but no passwords. "
            "Daily ones stay on this disk, so keep one elsewhere too.",
            "muted",
            wrap=True,
        )
        buttons = row(
            Button("Back up now…", lambda: backups.back_up(session), icon="archive"),
            Button(
                "Restore from a folder…",
                lambda: backups.restore_from_folder(session),
                icon="folder",
            ),
            STRETCH,
            self._verify,
            self._restore,
        )
        return Card(hint, daily, self._backups, buttons, title="Backups")

    def _refresh_after(self, job: Job) -> None:
        # A new backup is no change to the store, so nothing else announces it.
        job.finished.connect(self.invalidate)

    def _show(self, batches: list[ImportBatch], known: list[Backup]) -> None:
        self._batches = {batch.id: batch for batch in batches}
        for rows, shown in (
            (self._imports, list(map(_import_row, batches))),
            (self._backups, list(map(backup_row, known))),
        ):
            rows.set_rows(shown)
            rows.fit_rows(_SHOWN_ROWS)
            rows.setVisible(bool(shown))
            if not rows.selected_ids():
                rows.select([one.id for one in shown[:1]])
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        batch = self._batch()
        for button in (self._again, self._undo):
            button.setVisible(batch is not None)
        self._undo.setEnabled(batch is not None and not batch.is_undone)
        for button in (self._verify, self._restore):
            button.setVisible(bool(self._backups.selected_ids()))

    def _batch(self) -> ImportBatch | None:
        return next((self._batches[one] for one in self._imports.selected_ids()), None)

    def _folder(self) -> Path:
        return Path(self._backups.selected_ids()[0])

    def _import_again(self) -> None:
        if batch := self._batch():
            open_import(self.session, [Path(path) for path in batch.paths])

    def _confirm_undo(self) -> None:
        if batch := self._batch():
            confirm(
                self,
                f"Undo the import of {first_and_others(batch.paths)}?",
                "What it added is removed and what it updated is reverted. "
                "Records that someone has edited, shared or built on since are kept.",
                "Undo import",
                lambda: undo_import(self.session, batch.id),
            )


def _import_row(batch: ImportBatch) -> Row:
    state = "Undone" if batch.is_undone else "" if batch.is_finished else "Unfinished"
    return Row(
        batch.id,
        first_and_others(batch.paths),
        " · ".join(filter(None, [state, changes(batch)])),
        icon="import",
        trailing=ago(batch.at),
        dimmed=batch.is_undone,
        tooltip="\n".join(batch.paths),
    )
