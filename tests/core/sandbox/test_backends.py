"""Docker, Podman and sandbox-exec are stand-ins here, which note how they were called."""

import shutil
import sys

import pytest

from afterwit import Refused
from afterwit.api.runs import Job
from afterwit.sandbox.backends import bubblewrap
from tests.support.checks import add_lesson, check


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH."""
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def stand_in(programs, name, script=""):
    (programs / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >>"$0.calls"\n{script}\n')
    (programs / name).chmod(0o755)
    return lambda: (programs / f"{name}.calls").read_text().splitlines()


def test_without_a_sandbox_nothing_runs_and_the_fix_is_named(cli, store, programs, project):
    refusal = cli("run", "--", "sh", "-c", f": >{project}/ran", cwd=project, status=1)
    assert "apt install bubblewrap" in refusal.stderr
    assert "bubblewrap" in cli("verify", add_lesson(store, check()), "--yes", status=1).stderr
    assert not (project / "ran").exists()


def test_running_bare_is_chosen_each_time_and_recorded(cli, memory, programs, project):
    answer = cli.json("run", "--no-sandbox", "--json", "--", "sh", "-c", "echo hi", cwd=project)
    assert (answer["stdout"], answer["isolation"]) == ("hi\n", "none")
    assert memory.runs.history()[0].isolation == "none"
    cli("run", "--", "sh", "-c", "echo hi", cwd=project, status=1)


def test_bubblewrap_that_cannot_start_is_explained(memory, programs):
    stand_in(programs, "bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    isolation = memory.runs.isolation()
    assert isolation.name is None
    assert "uid map" in isolation.fix
    assert "user namespaces" in isolation.fix


def test_apparmor_gets_a_recipe_for_this_very_program(memory, programs, tmp_path, monkeypatch):
    stand_in(programs, "bwrap", "exit 1")
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR_SWITCH", tmp_path / "switch")
    fix = memory.runs.isolation().fix
    assert f"{programs}/bwrap flags=(unconfined) {{ userns, }}" in fix
    assert "apparmor_parser -r" in fix


def make_bubblewrap_older(request):
    real = shutil.which("bwrap")
    refusal = 'case "$*" in *--overlay*) exit 1;; esac'
    older = request.getfixturevalue("programs") / "bwrap"
    older.write_text(f'#!/bin/sh\n{refusal}\nexec {real} "$@"')
    older.chmod(0o755)


@pytest.mark.parametrize("is_older", [False, True])
def test_large_old_state_is_writable_and_stays_as_it_was(
    memory, project, tmp_path, request, is_older
):
    if is_older:
        make_bubblewrap_older(request)
    state = tmp_path / "state"
    for folder in (state, project):
        (folder / "src").mkdir(parents=True)
    (project / "src" / "_version.py").write_text("installed ")
    for number in range(250):
        (state / "src" / str(number)).write_text("old ")
    script = "cd src; echo new >>1; rm 2; cp /bin/cat 3; chmod +x 3; ./3 _version.py 1"
    result = memory.runs.execute(Job(command=("sh", "-ec", script), folder=state, project=project))
    assert (result.output, result.notes) == ("installed old new\n", ())
    assert [path.read_text() for path in (state / "src").iterdir()] == ["old "] * 250


def test_older_bubblewrap_lends_large_folders_read_only(memory, project, request):
    make_bubblewrap_older(request)
    (project / ".git").mkdir()
    for number in range(150):
        (project / ".git" / str(number)).write_text("kept")
    job = Job(command=("sh", "-c", "cat .git/1; touch .git/new"), folder=project)
    result = memory.runs.execute(job)
    assert result.stdout == "kept"
    assert "Read-only" in result.stderr
    assert result.notes == ("Too large to copy, so read-only in the sandbox: .git.",)


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_container_is_confined_and_removed(memory, programs, project, engine, monkeypatch):
    monkeypatch.setenv("DEPLOY_PHRASE", "open-sesame")
    calls = stand_in(programs, engine)
    result = memory.runs.execute(Job(command=("./build",), folder=project, image="gcc:14"))
    assert (result.isolation, result.environment) == (engine, {"os": "gcc:14 (Linux)"})
    words = calls()
    assert {"--network=none", "--read-only", "--cap-drop=ALL", "--pull=never"} <= set(words)
    assert not any("open-sesame" in word or str(project) in word for word in words)
    assert words[-3:] == ["rm", "--force", words[words.index("--name") + 1]]
    assert "--init" not in words  # Podman is often installed without the program for it
    assert not any(word.startswith("--user=0:") for word in words)
    labelled = ["relabel=private" in word for word in words if word.startswith("--mount")]
    assert labelled == [engine == "podman"] * 3
    assert ("--security-opt=label=disable" in words) == (engine == "docker")


def test_container_that_its_engine_killed_hit_the_memory_limit(memory, programs):
    stand_in(programs, "docker", '[ "$1" != run ] || exit 137')
    assert memory.runs.execute(Job(command=("true",))).status == "memory_limit"


def test_missing_image_is_never_fetched_unasked(memory, programs):
    calls = stand_in(programs, "docker", '[ "$1" != image ]')
    with pytest.raises(Refused, match="docker pull gcc:14"):
        memory.runs.execute(Job(command=("true",), image="gcc:14"))
    assert "run" not in calls()


def test_macos_profile_denies_by_default_and_takes_paths_as_parameters(
    memory, programs, monkeypatch
):
    calls, runs = stand_in(programs, "sandbox-exec"), memory.runs
    sockets = "tcp4 0 0 127.0.0.1.5432 *.* LISTEN\ntcp4 0 0 ::1.50123 ::1.443 ESTABLISHED"
    stand_in(programs, "netstat", f"echo '{sockets}'")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert runs.execute(Job(command=("true",))).isolation == "sandbox-exec"
    assert "(deny default)" in calls()
    assert [word for word in calls() if str(memory.home) in word] == [f"HIDDEN1={memory.home}"]
    assert [rule for rule in calls() if "(remote" in rule] == [
        '(allow network-outbound (remote tcp "localhost:*"))',
        '(deny network-outbound (remote tcp "localhost:5432"))',
    ]
