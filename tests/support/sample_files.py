"""Files to import, written as trackers and people write them."""

import csv
import json

from afterwit.api.records import Failure, Lesson

JIRA_HEADER = ["Summary", "Issue id", "Status", "Resolution", "Created", "Description"]
JIRA_ROWS = [
    ["Café list is unsorted", "101", "Open", "", "30/Sep/21 17:20", 'É sorts last,\nafter "Z".'],
    ["Upload hangs", "102", "Resolved", "Fixed", "08/Oct/21 09:05", "It stops at 99%; no error."],
    ["Login loops", "103", "Resolved", "Won't Fix", "14/Jan/22 23:59", "The cookie is refused."],
]
LESSON = {
    "id": "L1",
    "title": "A read timeout does not bound a request",
    "component": "HTTP client",
    "error": "A worker hung for hours on one download.",
    "cause": "The timeout applies to each read, and the server sent one byte a minute.",
    "rule": "Give every request an overall deadline.",
    "prevention": "Wrap calls in a helper that takes a deadline.",
    "verification": "A dripping test server makes the call fail in time.",
}


def write_table(path, rows, *, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_lessons(path, *lessons):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(lesson) + "\n" for lesson in lessons))
    return path


def write_reports(path, count):
    rows = (
        [f"Job {n} crashed", n, "Open", "", "30/Sep/21 17:20", f"Worker w{n} lost its lease."]
        for n in range(count)
    )
    return write_table(path, [JIRA_HEADER, *rows])


def bring_in(memory, *paths, **options):
    return memory.exchange.import_paths(paths, wait=False, **options)


def lessons_in(memory):
    return [stored.record for stored in memory._store.all(Lesson)]


def failures_in(memory):
    return [stored.record for stored in memory._store.all(Failure)]
