"""Lessons, and failures without one, as one CSV table."""

import csv
from pathlib import Path

from afterwit.exchange.writers.destination import new_file
from afterwit.exchange.writers.fields import each_record, text_fields
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.progress import Progress
from afterwit.store.store import Store
from afterwit.text.cleaning import for_spreadsheet

_COLUMNS = (
    *("id", "kind", "title", "state", "component", "project", "tags", "error", "cause", "rule"),
    *("prevention", "verification", "applicability", "description", "occurrences"),
    *("occurred_at", "source", "source_id", "cues", "guards"),
)
HEADER_START = ",".join(f'"{name}"' for name in _COLUMNS[:8])


def write_csv(store: Store, path: Path, progress: Progress) -> int:
    count = 0
    # Excel reads UTF-8 only after a byte-order mark.
    with new_file(path, "utf-8-sig") as file:
        # Quoting every cell keeps a semicolon in one from starting a new cell, and a formula.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(_COLUMNS)
        for stored in each_record(store, (Lesson, Failure), progress):
            if stored.kind == Failure.kind and store.sources(stored.id, "PREVENTS"):
                continue
            cells = text_fields(stored.record) | {"id": stored.id, "kind": stored.kind}
            writer.writerow(for_spreadsheet(cells.get(name, "")) for name in _COLUMNS)
            count += 1
    return count
