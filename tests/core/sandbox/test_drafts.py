import subprocess
import sys
import venv

import pytest

from afterwit.api.runs import Job, RunOptions
from afterwit.sandbox.retries import is_retry

BROKEN = 'echo "Error: the port is not a number" >&2; exit 4\n'
COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.org commit -qm work"


def shell(folder, script):
    done = subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return done.stdout.decode()


def run(memory, folder, *command):
    return memory.runs.run(Job(command=command or ("sh", "app.sh"), folder=folder))


def verdict(memory, folder, draft):
    lesson = memory.runs.save_draft(draft)
    trial = memory.runs.verify([lesson.id], RunOptions(folder=folder))[0].trial
    return trial.verdict if trial.verdict == "verified" else trial.reason


@pytest.fixture
def repository(project):
    (project / "app.sh").write_text(BROKEN)
    (project / ".gitignore").write_text("local\n.venv\n")
    shell(project, f"git init -q && {COMMIT}")
    return project


def test_check_is_pinned_and_outlives_later_commits(memory, repository):
    folder = repository / "sub dir"
    folder.mkdir()
    (folder / "app.sh").write_bytes(f"# é\r\n. ./part\n{BROKEN}".encode())
    (folder / "part").write_text("true")
    (folder / ".env").write_text("MOTTO=plain-looking-value")
    state = "find .git -type f | sort | xargs cksum"
    untouched = shell(repository, state)
    run(memory, folder)
    assert shell(repository, state) == untouched
    shell(folder, f"sed -i '$d' app.sh && rm .env && {COMMIT}")
    draft = run(memory, folder).draft
    pin = draft.lesson.check.pin
    assert (pin.folder, pin.after_patch, pin.before != pin.after) == ("sub dir", "", True)
    assert ".env" not in pin.before_patch
    assert draft.lesson.title == "Error: the port is not a number"
    assert f"-{BROKEN}" in draft.diff
    assert "b/part" not in draft.diff
    shell(folder, f"echo false >part && {COMMIT}")
    assert verdict(memory, repository, draft) == "verified"


@pytest.mark.parametrize("is_repository", [True, False])
def test_large_file_keeps_its_diff(memory, project, is_repository):
    filler = "".join(f"# line {number}\n" for number in range(15_000))
    (project / "app.sh").write_text(filler + BROKEN)
    shell(project, f"git init -q && {COMMIT}" if is_repository else "true")
    run(memory, project)
    (project / "app.sh").write_text(f"{filler}echo listening\n")
    draft = run(memory, project).draft
    assert "+echo listening" in draft.diff
    assert verdict(memory, project, draft) == "verified"


@pytest.mark.parametrize(
    ("command", "remedy"),
    [(("PORT=a b", "sh", "app.sh"), "set `PORT='a b'`"), (("sh", "app.sh", "-p"), "add `-p`")],
)
def test_change_of_command_is_a_fix(memory, repository, command, remedy):
    (repository / "app.sh").write_text(f'[ -z "$PORT$1" ] || exit 0; {BROKEN}')
    run(memory, repository)
    assert run(memory, repository, "true").draft is None
    draft = run(memory, repository, *command).draft
    assert draft.lesson.rule.endswith(f"{remedy}.")
    assert run(memory, repository, *command).draft is None
    assert verdict(memory, repository, draft) == "verified"


def test_variable_that_was_let_in_is_a_fix(memory, repository, monkeypatch):
    (repository / "app.sh").write_text(f'[ -z "$PORT" ] || exit 0; {BROKEN}')
    monkeypatch.setenv("PORT", "80")
    run(memory, repository)
    memory.runs.access.add(repository, ["PORT"], [])
    draft = run(memory, repository).draft
    assert draft.lesson.rule.endswith("set `PORT=80`.")
    assert verdict(memory, repository, draft) == "verified"


def test_installed_package_is_a_fix_that_no_check_replays(memory, repository):
    venv.create(repository / ".venv", symlinks=True)
    [packages] = repository.glob(".venv/lib/*/site-packages")
    command = (".venv/bin/python", "-c", "import tide")
    run(memory, repository, *command)
    shell(packages, "touch tide.py; mkdir tide-2.1.dist-info moon-1.dist-info")
    draft = run(memory, repository, *command).draft
    assert draft.lesson.rule.endswith("install tide 2.1.")
    assert (draft.lesson.check, "no longer there" in draft.why_no_check) == (None, True)


def test_draft_names_its_test_and_what_it_fails_with(memory, repository):
    (repository / "test_tax.py").write_text(
        "from tax import RATE\ndef test_rate(): assert RATE == 7"
    )
    command = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
    for rate in (19, 7):
        (repository / "tax.py").write_text(f"RATE = {rate}")
        draft = run(memory, repository, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", *command).draft
    assert draft.lesson.title == "test_rate: assert 19 == 7"
    pin = draft.lesson.check.pin
    assert (pin.tests, pin.errors) == (("test_tax.py::test_rate",), ("assert 19 == 7",))


def test_fix_in_an_ignored_file_is_named_and_not_quoted(memory, repository):
    (repository / "app.sh").write_text(f"[ ! -e local ] || exit 0; {BROKEN}")
    run(memory, repository)
    (repository / "local").write_text("private words")
    draft = run(memory, repository).draft
    assert (draft.diff, draft.lesson.check) == ("local changed\n", None)


def test_secret_in_uncommitted_work_is_stored_nowhere(memory, repository, home):
    (repository / "app.sh").write_text(f"API_TOKEN=abc123def456\n{BROKEN}")
    shell(repository, COMMIT)
    run(memory, repository, "DB_PASSWORD=hunter2222", "sh", "app.sh")
    (repository / "app.sh").write_text("true\n")
    draft = run(memory, repository, "DB_PASSWORD=hunter2222", "sh", "app.sh").draft
    assert "+true" in draft.diff
    memory.runs.save_draft(draft)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"abc123def456" not in stored
    assert b"hunter2222" not in stored


@pytest.mark.parametrize(
    ("failed", "passed", "of_tests", "expected"),
    [
        ("pytest", "python3 -m pytest", False, True),
        ("python3.11 a.py", ".venv/bin/python3.12 a.py", False, True),
        ("python a.py utf-8", "python a.py utf-8-sig", False, True),
        ("gcc a.py", "gcc a.py b.py -lm", False, True),
        ("npm ci", "npm ci --legacy-peer-deps", False, True),
        ("cargo test", "cargo test --features serde", True, True),
        ("cargo test", "cargo test -- --test-threads=1", True, True),
        ("pytest", "env TZ=UTC uv run pytest", True, True),
        ("pytest", "true", True, False),
        ("python a.py", "python b.py", False, False),
        ("python a.py", "python --version", False, False),
        ("cargo test", "cargo build", False, False),
        ("npm run lint", "npm run build", False, False),
        ("make", "make clean", False, False),
        ("pytest", "pytest -q a.py", True, False),
        ("pytest -q a.py", "pytest -q a.py -k other", True, False),
        ("pytest -k one", "pytest -k other", True, False),
        ("cargo test", "cargo test other", True, False),
        ("mvn -B package", "mvn -B package -DskipTests", True, False),
        ("python -c f(1)", "python -c g(2)", False, False),
    ],
)
def test_command_that_does_other_or_less_work_is_no_retry(
    project, failed, passed, of_tests, expected
):
    shell(project, "touch a.py b.py")
    assert is_retry(failed.split(), passed.split(), project, of_tests) == expected
