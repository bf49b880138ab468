import os
import tempfile
from pathlib import Path

import pytest

from afterwit.api.runs import Job, Limits
from afterwit.sandbox.runner import run_job
from tests.support.checks import NOBODY, run_as_nobody


class Machine:
    """A home folder with a project in it, all of which belongs to the user who runs the job."""

    def __init__(self, root, as_nobody):
        self.root, self._as_nobody = root, as_nobody
        self.home, self.temp = root / "home", root / "temp"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        self.temp.mkdir()

    def run(self, script, limits=None, **fields):
        limits = Limits(**{"seconds": 50} | (limits or {}))
        job = Job(
            limits=limits, **{"command": ("sh", "-c", script), "folder": self.project} | fields
        )
        if not self._as_nobody:
            return run_job(job)
        for path in (self.root, *self.root.rglob("*")):
            os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
        return run_as_nobody(job)


@pytest.fixture(params=["root", "user"] if os.getuid() == 0 else ["user"])
def machine(request, monkeypatch):
    # Not tmp_path, which an ordinary user could not enter when root runs the tests.
    with tempfile.TemporaryDirectory() as root:
        made = Machine(Path(root), as_nobody=os.getuid() == 0 and request.param == "user")
        monkeypatch.setenv("HOME", str(made.home))
        monkeypatch.setenv("TMPDIR", str(made.temp))
        monkeypatch.setattr(tempfile, "tempdir", str(made.temp))
        yield made


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder
