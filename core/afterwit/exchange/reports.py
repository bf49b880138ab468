"""What an import did, or would do."""

from collections.abc import Mapping

from msgspec import Struct

from afterwit.exchange.findings import ColumnRole


class Skipped(Struct, frozen=True):
    """A file, or one row of it as `path:line`, that was left out."""

    source: str
    reason: str


class Sample(Struct, frozen=True):
    """One of a file's first records, as it was read."""

    kind: str
    title: str
    error: str
    cause: str
    rule: str


class FileReport(Struct, frozen=True, kw_only=True):
    path: str
    format: str = ""
    lessons: int = 0
    failures: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    samples: tuple[Sample, ...] = ()
    headers: tuple[str, ...] = ()
    """A table's columns, and in `columns` the one that was read for each role."""
    columns: Mapping[ColumnRole, str] = {}


class ImportReport(Struct, frozen=True, kw_only=True):
    lessons: int = 0
    failures: int = 0
    """New failures that have no lesson."""
    updated: int = 0
    unchanged: int = 0
    conflicts: int = 0
    """Updates that met someone's edit, and wait in the review queue."""
    needing_rule: int = 0
    """Accounts of a failure that state no rule, and wait in the `needs_rule` queue."""
    removed: int = 0
    """Records that an earlier release guessed from these documents."""
    projects: Mapping[str, int] = {}
    """How many lessons belong to each repository that held a file. `widen_import` lifts that."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    batch: str = ""
    """What `undo_import` takes. Empty when nothing was written."""
    files: tuple[FileReport, ...] = ()


class ImportBatch(Struct, frozen=True, kw_only=True):
    """An earlier import on this machine."""

    id: str
    at: float
    paths: tuple[str, ...]
    lessons: int = 0
    failures: int = 0
    updated: int = 0
    is_finished: bool = False
    """False when it was cancelled or interrupted; what it had read is in the store."""
    is_undone: bool = False


class UndoReport(Struct, frozen=True):
    removed: int
    reverted: int
    kept: int
    """Records that were edited, shared or built on since the import."""


class ExportReport(Struct, frozen=True):
    path: str
    format: str
    count: int
    """Events for JSON Lines, rows for CSV, records for HTML, and otherwise nodes."""
    private: int = 0
    """Of a web page's records, those that are not shared."""
    withheld: int = 0
    """The private records that a web page left out."""
