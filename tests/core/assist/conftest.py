import pytest


@pytest.fixture
def assistant(memory):
    return memory.assistant


@pytest.fixture
def mentor(assistant):
    return assistant.mentor


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def clock(store):
    """Call it to let that many seconds pass."""
    now = [store.now()]
    store.now = lambda: now[0]

    def advance(seconds):
        now[0] += seconds

    return advance
