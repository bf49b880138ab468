"""The export formats, and which one a path asks for."""

from collections.abc import Callable
from pathlib import Path

from afterwit.exchange.archive import write_archive
from afterwit.exchange.batches import printable
from afterwit.exchange.reports import ExportReport
from afterwit.exchange.writers.destination import new_file
from afterwit.exchange.writers.graphml import write_graphml
from afterwit.exchange.writers.spreadsheet import write_csv
from afterwit.exchange.writers.vault import write_vault
from afterwit.model.errors import BadInput
from afterwit.model.progress import Progress
from afterwit.store.store import Store


def _write_jsonl(store: Store, path: Path, progress: Progress) -> int:
    with new_file(path) as file:
        return write_archive(store, file, progress)


_WRITERS: dict[str, Callable[[Store, Path, Progress], int]] = {
    "jsonl": _write_jsonl,
    "markdown": write_vault,
    "csv": write_csv,
    "graphml": write_graphml,
}


def export(store: Store, path: Path, format: str | None, progress: Progress) -> ExportReport:
    suffix = path.suffix.lower().removeprefix(".")
    by_name = "markdown" if path.is_dir() or suffix == "md" else suffix
    format = format or (by_name if by_name in _WRITERS else "jsonl")
    if format not in _WRITERS:
        raise BadInput(f"There is no format {format!r}. Use one of: {', '.join(_WRITERS)}.")
    is_stores_own = path.resolve().parent == store.home.path.resolve()
    if is_stores_own and (".sqlite3" in path.name or path.suffix == ".json"):
        raise BadInput(f"{path} could be one of the store's own files. Choose another folder.")
    with store.database.snapshot():
        return ExportReport(printable(path), format, _WRITERS[format](store, path, progress))
