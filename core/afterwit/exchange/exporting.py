"""The export formats, and which one a path asks for."""

from collections.abc import Callable
from pathlib import Path

from afterwit.exchange.archive import MARK, write_archive
from afterwit.exchange.batches import printable
from afterwit.exchange.reports import ExportReport
from afterwit.exchange.writers.destination import new_file
from afterwit.exchange.writers.graphml import GRAPH_TAG, write_graphml
from afterwit.exchange.writers.site import PAGE_START, write_site
from afterwit.exchange.writers.site_content import PageChoice, content_of
from afterwit.exchange.writers.spreadsheet import HEADER_START, write_csv
from afterwit.exchange.writers.vault import write_vault
from afterwit.model.errors import BadInput
from afterwit.model.progress import Progress
from afterwit.store.store import Store

_TELLING_BYTES = 20_000


def _write_jsonl(store: Store, path: Path, progress: Progress) -> int:
    with new_file(path) as file:
        return write_archive(store, file, progress)


_WRITERS: dict[str, Callable[[Store, Path, Progress], int]] = {
    "jsonl": _write_jsonl,
    "markdown": write_vault,
    "csv": write_csv,
    "graphml": write_graphml,
}
_FORMATS = (*_WRITERS, "html")
_SUFFIXES = {"md": "markdown", "htm": "html"} | {name: name for name in _FORMATS}
_INDEX = "index.html"


def _is_export_or_empty(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(_TELLING_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return False
    is_graph = start.startswith("<?xml") and GRAPH_TAG in start
    return not start or is_graph or start.startswith((f'{{"{MARK}":', HEADER_START, PAGE_START))


def export(
    store: Store,
    path: Path,
    format: str | None,
    progress: Progress,
    *,
    replace: bool,
    page: PageChoice,
) -> ExportReport:
    by_name = "markdown" if path.is_dir() else _SUFFIXES.get(path.suffix.lower()[1:], "jsonl")
    format = format or by_name
    if format not in _FORMATS:
        raise BadInput(f"There is no format {format!r}. Use one of: {', '.join(_FORMATS)}.")
    if format == "html":
        path = _page_at(path, replace=replace)
    elif any(page):
        raise BadInput("--id, --private and --lessons-only are for a web page. Add --format html.")
    target, home = path.resolve(), store.home.path.resolve()
    is_stores_own = target.parent == home and (
        ".sqlite3" in target.name or target.suffix == ".json"
    )
    if is_stores_own or target.is_relative_to(home / "backups"):
        raise BadInput(f"{path} could be one of the store's own files. Choose another folder.")
    if format != "markdown" and not replace and path.is_file() and not _is_export_or_empty(path):
        raise BadInput(
            f"{path} exists and is not an export of Afterwit's, so it was left alone. "
            "Choose another name, or add --replace."
        )
    with store.database.snapshot():
        if format != "html":
            return ExportReport(printable(path), format, _WRITERS[format](store, path, progress))
        content = content_of(store, page)
        write_site(store, path, content, progress)
        private = sum(stored.scope == "private" for stored in content.records)
        return ExportReport(
            printable(path), format, len(content.records), private, content.withheld
        )


def _page_at(path: Path, *, replace: bool) -> Path:
    """A folder, or a new name with no suffix, gets the page as its index."""
    if not path.is_dir():
        return path if path.suffix or path.exists() else path / _INDEX
    if not (replace or (path / _INDEX).exists()) and any(path.glob("[!.]*")):
        raise BadInput(
            f"{path} holds other files, so it was left alone. Name a new folder or an .html file, "
            f"or add --replace to put {_INDEX} there."
        )
    return path / _INDEX
