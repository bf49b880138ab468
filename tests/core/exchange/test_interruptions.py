"""Kills and full disks, at seeded random points."""

import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from afterwit import BadInput, Memory
from tests.support.sample_files import LESSON, bring_in, write_lessons, write_reports

SCRIPT = Path(__file__).with_name("interrupt.py")
REPORTS = 500
POINTS = 4


class Scene:
    """A store with two lessons, and a backup from when it had one and another name."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.paths = {
            "import": write_reports(folder / "reports.csv", REPORTS),
            "backup": folder / "new-backup",
            "restore": folder / "old-backup",
        }
        with Memory(folder / "original") as memory:
            bring_in(memory, write_lessons(folder / "a.jsonl", LESSON))
            memory.name = "then"
            memory.backups.create(self.paths["restore"])
            self.then = state_of(memory)
            bring_in(memory, write_lessons(folder / "b.jsonl", LESSON | {"id": 2, "title": "B"}))
            memory.name = "now"
            self.now = state_of(memory)

    def run(self, operation, fault, limit):
        for used in (self.home, self.paths["backup"]):
            shutil.rmtree(used, ignore_errors=True)
        shutil.copytree(self.folder / "original", self.home)
        arguments = [self.home, operation, self.paths[operation], fault, str(limit)]
        command = [sys.executable, SCRIPT, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def check(self, operation):
        """The store opens with all that it had acknowledged, and the work can be repeated."""
        path = self.paths[operation]
        with Memory(self.home) as memory:
            if operation == "import":
                assert memory.status().lessons == 2
                report = bring_in(memory, path)
                assert report.failures + report.unchanged == REPORTS
                assert sum(batch.failures for batch in memory.exchange.imports()) == REPORTS
            elif operation == "backup":
                assert state_of(memory) == self.now
                try:
                    memory.backups.verify(path)
                except BadInput:
                    memory.backups.create(path)
                assert memory.backups.verify(path).lessons == 2
            else:
                assert state_of(memory) in (self.then, self.now)
                assert 2 in [memory.status().lessons, *(b.lessons for b in memory.backups.known())]
                memory.backups.restore(path, replace=True)
                assert state_of(memory) == self.then
            assert memory.search("overall deadline").results


def state_of(memory):
    return memory.status().state_digest, memory.name


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


@pytest.mark.parametrize("operation", ["import", "backup", "restore"])
def test_a_kill_loses_nothing(scene, operation):
    calls = int(scene.run(operation, "kill", 0).stdout)
    chance = random.Random(operation)
    # The last steps are few, and the ones that change what is live.
    points = chance.sample(range(1, calls), POINTS) + chance.sample(range(calls - 16, calls), 3)

    for point in points:
        assert scene.run(operation, "kill", point).returncode == -signal.SIGKILL
        scene.check(operation)


@pytest.mark.parametrize("operation", ["import", "backup", "restore"])
def test_a_full_disk_gives_a_message_and_loses_nothing(scene, operation):
    needed = 600_000 if operation == "import" else 90_000

    for limit in random.Random(operation).sample(range(35_000, needed), 3):
        message = scene.run(operation, "fill", limit).stderr
        assert message.startswith("Refused: ") and "space" in message
        scene.check(operation)
