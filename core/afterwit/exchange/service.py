"""Bringing a team's knowledge in, and taking it out."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.exchange.batches import Batch, earlier_imports
from afterwit.exchange.findings import ReadOptions
from afterwit.exchange.reports import ExportReport, ImportBatch, ImportReport, UndoReport
from afterwit.model.errors import BadInput
from afterwit.model.progress import Progress, no_progress
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.search.service import Search

type AnyPath = str | PathLike[str]


class Exchange:
    """Readers and writers are imported on first use: listing imports needs no YAML parser."""

    def __init__(self, store: Store, search: "Search") -> None:
        self._store = store
        self._search = search

    def import_paths(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        dry_run: bool = False,
        wait: bool = True,
        options: ReadOptions | None = None,
        per_file: Mapping[str, ReadOptions] | None = None,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """Reads files and folders. Repeating it adds nothing, and a changed file updates.

        Words find the records at once; `wait` also waits for their vectors. `per_file` replaces
        `options` for single files, named as in the report. What was read before a cancel or a
        crash stays, as an unfinished import. Raises `BadInput` when no named file can be read.
        """
        from afterwit.exchange.importing import Import

        named = [paths] if isinstance(paths, str | PathLike) else list(paths)
        if not named or "" in named:
            raise BadInput("Name at least one file or folder to import.")
        located = list(dict.fromkeys(map(_located, named)))
        corrections = {_located(path): chosen for path, chosen in (per_file or {}).items()}
        run = Import(self._store, located, dry_run=dry_run, progress=progress)
        report = run.run(options or ReadOptions(), corrections)
        if wait and not dry_run:
            self._search.build_index(progress)
        return report

    def guessed_lessons(self) -> int:
        """How many lessons an earlier release guessed from documents, and nobody has touched."""
        from afterwit.exchange.rereading import count_guessed_lessons

        return count_guessed_lessons(self._store)

    def reread(
        self, *, dry_run: bool = False, wait: bool = True, progress: Progress = no_progress
    ) -> ImportReport:
        """Reads the documents behind `guessed_lessons` again, as one import that can be undone."""
        from afterwit.exchange.importing import Import

        report = Import.reread(self._store, dry_run=dry_run, progress=progress)
        if wait and not dry_run:
            self._search.build_index(progress)
        return report

    def widen_import(self, batch: str) -> int:
        """Lets an import's lessons be recalled in every project, and returns how many it freed."""
        from afterwit.exchange.widening import widen_batch

        return widen_batch(self._store, Batch.load(self._store, batch))

    def imports(self) -> list[ImportBatch]:
        """The imports that wrote to this store, the latest first."""
        return earlier_imports(self._store)

    def undo_import(self, batch: str, *, progress: Progress = no_progress) -> UndoReport:
        """Removes what an import added and reverts what it updated, but for people's later work."""
        from afterwit.exchange.undoing import undo_batch

        return undo_batch(self._store, Batch.load(self._store, batch), progress)

    def export(
        self,
        path: AnyPath,
        format: str | None = None,
        *,
        replace: bool = False,
        ids: Sequence[str] = (),
        private: bool = False,
        lessons_only: bool = False,
        progress: Progress = no_progress,
    ) -> ExportReport:
        """`format` is jsonl, markdown, csv, graphml or html; by default the suffix, else jsonl.

        Without `replace`, the only file that it replaces is an earlier export.

        A web page holds `ids`, or else all lessons in use and the failures that have none. In a
        team it leaves out private records, unless they are named or `private` is set.
        """
        from afterwit.exchange.exporting import export
        from afterwit.exchange.writers.site_content import PageChoice

        page = PageChoice([ids] if isinstance(ids, str) else ids, private, lessons_only)
        return export(self._store, _located(path), format, progress, replace=replace, page=page)

    def load_starter(self) -> int:
        """Adds the starter lessons, and returns how many were new."""
        from afterwit.exchange.starter import load_starter

        return load_starter(self._store)

    def remove_starter(self) -> int:
        """Removes the starter lessons in one step, and returns how many there were."""
        from afterwit.exchange.starter import remove_starter

        return remove_starter(self._store)

    def starter_loaded(self) -> bool:
        from afterwit.exchange.starter import starter_loaded

        return starter_loaded(self._store)


def _located(path: AnyPath) -> Path:
    return Path(path).expanduser().absolute()
