import subprocess

import pytest

from afterwit.model.changes import Create
from afterwit.model.guards import Guard
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import new_id

NO_TIMEOUT = Guard(
    language="python",
    pattern="requests.get($URL)",
    bad=("requests.get(url)",),
    good=("requests.get(url, timeout=5)",),
)


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def git(self, *arguments, check=True):
        command = ["git", *arguments]
        return subprocess.run(command, cwd=self.path, capture_output=True, check=check)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--no-verify")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "shop")


@pytest.fixture
def no_timeout():
    return NO_TIMEOUT


@pytest.fixture
def guarded(store):
    """Stores a lesson as it might arrive from elsewhere: nothing proves its guards."""

    def add(*guards, **fields):
        key, failure = new_id(Lesson), new_id(Failure)
        told = {"title": "Calls hang", "rule": "Give a timeout.", "state": "approved"} | fields
        lesson = Lesson(guards=guards or (NO_TIMEOUT,), prevents=(failure,), **told)
        changes = [Create(key, lesson), Create(failure, Failure(title="Checkout hung"))]
        store.commit(changes, action="remember")
        return key

    return add
