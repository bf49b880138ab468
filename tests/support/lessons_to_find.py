"""A few lessons and reports for search to find, and logs to hide errors in."""

from msgspec.structs import replace

from afterwit.model.changes import Create, Update
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import derived_id

LESSONS = {
    "index": Lesson(
        title="A plain CREATE UNIQUE INDEX blocks writes on a busy table",
        component="PostgreSQL",
        error="Inserts hung for minutes while a migration built a unique index.",
        cause="A plain index build holds a lock that conflicts with every write to the table.",
        rule="Build indexes on live production tables with CONCURRENTLY, so that writes go on.",
        verification="Run the migration under write load.",
        tags=("migrations",),
    ),
    "port": Lesson(
        title="A leftover dev server keeps its port",
        component="Node.js",
        error="Error: listen EADDRINUSE: address already in use :::3000",
        cause="The previous process was never stopped.",
        rule="Stop the server on SIGTERM, and use a free port in tests.",
    ),
    "emoji": Lesson(
        title="The utf8 character set cannot store emoji",
        component="MySQL",
        error="ERROR 1366 (HY000): Incorrect string value for column 'body' at row 1",
        cause="That character set has three bytes a character, and emoji need four.",
        rule="Use utf8mb4 for tables and connections.",
    ),
    "rotation": Lesson(
        title="Form state is lost when the phone rotates",
        component="Android",
        error="A half-filled form was cleared when the device was turned to landscape.",
        cause="A configuration change recreates the Activity.",
        rule="Keep screen state in a ViewModel.",
    ),
}
PORT_ERROR = "Error: listen EADDRINUSE: address already in use :::8080"
TRACE = """java.lang.IllegalStateException: Lease on /data/part-0001 was lost during close
\tat org.example.store.LeaseRenewer.checkOpen(LeaseRenewer.java:212)
\tat org.example.store.BlockWriter.close(BlockWriter.java:88)"""
REPORTS = {
    "BUG-1": Failure(title="Writer dies at shutdown", description=TRACE, error=TRACE),
    "BUG-2": Failure(title="Typo in the manual", description="The word 'receive' is misspelt."),
}
_STEPS = (
    "2031-05-02T10:00:{n:02}Z INFO fetching package bundle-{n} from the mirror",
    "Compiling module section{n} with 4 workers",
    "npm WARN deprecated gadget{n}@1.0.2: this version is no longer supported",
    "test_case_{n} PASSED",
    "[DEBUG] retry policy {n} loaded, 0 errors",
)


def add(store, **records):
    """Commits records with their keywords as source ids, and returns their ids by keyword."""
    ids = {key: derived_id(type(record), key) for key, record in records.items()}
    changes = [Create(ids[key], replace(record, source_id=key)) for key, record in records.items()]
    store.commit(changes, action="import")
    return ids


def change(store, record_id, **fields):
    store.commit([Update(store.get(record_id), fields)], action="edit")


def in_build_log(error):
    steps = [step.format(n=number) for number in range(60) for step in _STEPS]
    ending = ["[INFO] cleaning up the workspace", "Error: Process completed with exit code 1."]
    return "\n".join([*steps[:-4], error, *steps[-5:], *ending])
