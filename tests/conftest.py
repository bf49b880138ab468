import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from afterwit import Memory
from afterwit.search.models.runtime import Runtime
from tests.support.startup import sitecustomize

pytest_plugins = ["tests.support.command_line", "tests.support.falkor", "tests.support.gemini"]

settings.register_profile(
    "afterwit",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("afterwit")


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # or the collection after each window would search every imported module


@pytest.fixture(scope="session", autouse=True)
def _each_text_is_embedded_once(request, tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if hasattr(request.config, "workerinput") else own) / "vectors"
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(sitecustomize.FOLDER, str(folder))
        patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)
        sitecustomize.keep_vectors(Runtime)
        yield


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own(tmp_path_factory):
    """No test, at any scope, reaches the real store, keyring, Gemini or a model hub."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AFTERWIT_HOME", str(tmp_path_factory.mktemp("unused-home")))
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.setenv("AFTERWIT_HOOK_SECONDS", "3600")  # a busy machine must not make it give up
        patch.setenv("HF_HUB_OFFLINE", "1")
        for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "AFTERWIT_GEMINI_BASE_URL"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    path = tmp_path / "afterwit-home"
    monkeypatch.setenv("AFTERWIT_HOME", str(path))
    return path


@pytest.fixture
def memory(home):
    with Memory(home) as opened:
        yield opened


@pytest.fixture
def store(memory):
    """The store behind `memory`, for setting up records directly."""
    return memory._store


@pytest.fixture
def no_model(tmp_path, monkeypatch):
    """Name it before `memory` or `cli`."""
    monkeypatch.setenv("AFTERWIT_MODELS", str(tmp_path / "no-models"))


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    """An empty home folder for a user who has no coding agent on their PATH."""
    folder = tmp_path / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder
