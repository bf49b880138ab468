"""Writes a small store, backup and export in today's format, for later versions to open.

    python -m tests.core.exchange.make_format_fixtures tests/core/exchange/format_N

Run it once for each new format. The fixtures of a released format are never made again. The
signing key in them is made for the purpose, and signs nothing else.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from afterwit import Memory
from afterwit.model.changes import Update
from afterwit.store.backups.copying import lasting_files
from afterwit.store.home import Home
from tests.support.cases import case
from tests.support.sample_files import LESSON, bring_in, write_lessons, write_reports


def fill(memory, folder):
    store = memory._store
    memory.name = "Fixture"
    memory.remember(case())
    lessons = write_lessons(folder / "lessons.jsonl", LESSON)
    bring_in(memory, lessons, write_reports(folder / "reports.csv", 2))
    store.commit([Update(store.resolve("L1"), {"tags": ["timeouts"]})], action="edit")
    approval = Update(store.resolve("L1"), {"state": "approved"})
    store.commit([approval], action="approve", reason="Seen twice")
    store.purge([store.resolve("1").id])
    memory.recall({"text": "a download hangs"})


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        (target / "store").mkdir(parents=True)
        with Memory(home) as memory:
            fill(memory, Path(scratch))
            memory.exchange.export(target / "export.jsonl")
            memory.backups.create(target / "backup")
        for path in lasting_files(Home(home)):
            shutil.copyfile(path, target / "store" / path.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
