"""What version 1 wrote must open in every later version."""

import shutil
from pathlib import Path

import pytest

from afterwit import Memory
from tests.support.sample_files import LESSON, bring_in, failures_in

FIXTURES = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("kind", ["store", "backup", "export"])
def test_it_opens_with_its_lessons_evidence_and_decisions(home, kind):
    if kind == "store":
        shutil.copytree(FIXTURES / "store", home)
    with Memory(home) as memory:
        if kind == "backup":
            memory.backups.restore(FIXTURES / "backup")
        if kind == "export":
            assert bring_in(memory, FIXTURES / "export.jsonl").skipped == ()

        lesson = memory._store.resolve("L1")
        assert (lesson.record.rule, lesson.record.state) == (LESSON["rule"], "approved")
        history = [(step.action, step.reason) for step in memory._store.history(lesson.id)]
        assert history == [("import", ""), ("edit", ""), ("approve", "Seen twice")]
        assert sorted(failure.source_id for failure in failures_in(memory)) == ["", "0", "L1"]
        (remembered,) = memory.search("No space left on device", limit=1).results
        assert remembered.title == "Rotate log files and cap their total size."
        assert memory._store.targets(remembered.id, "PREVENTS")
        assert memory._store.rejections() == []
