import json
import os
import socket
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from afterwit import BadInput
from afterwit.api.runs import Job
from afterwit.sandbox.scratch import scratch_for


def test_command_sees_a_copy_of_its_folder(machine):
    (machine.project / "kept.txt").write_text("original")
    result = machine.run("cat kept.txt && echo changed >kept.txt && touch new.txt")
    assert (result.passed, result.stdout, result.isolation) == (True, "original", "bubblewrap")
    assert [(p.name, p.read_text()) for p in machine.project.iterdir()] == [
        ("kept.txt", "original")
    ]
    assert not list(machine.temp.iterdir())


def test_file_in_the_home_folder_cannot_be_read(machine):
    diary = machine.home / "diary.txt"
    diary.write_text("private words")
    (machine.project / "link").symlink_to(diary)
    script = f"cat {diary}; cat ../diary.txt; cat link; cat ~/diary.txt"
    assert "private words" not in machine.run(script).output
    assert "private words" in machine.run(script, bare=True).output


def test_home_folder_is_not_copied_when_it_is_the_working_folder(machine):
    (machine.home / "diary.txt").write_text("private words")
    result = machine.run("ls -A", folder=machine.home)
    assert result.stdout == ""
    assert "empty folder" in result.notes[0]
    assert "diary" not in machine.run("find .", folder=machine.root).stdout


def test_nothing_is_written_outside_the_copy(machine):
    outside = machine.home / "outside.txt"
    outside.write_text("untouched")
    (machine.project / "link").symlink_to(outside)
    machine.run(f"echo x >{outside}; echo x >link; echo x >../new.txt; echo x >{machine.temp}/new")
    assert outside.read_text() == "untouched"
    assert not (machine.home / "new.txt").exists()
    assert not list(machine.temp.iterdir())


def test_system_folders_are_read_only_and_hold_no_credentials(machine):
    result = machine.run(
        "for f in / /usr /etc /dev /proc/sys/kernel/hostname; do [ ! -w $f ] || echo $f; done;"
        "for f in /etc/shadow /etc/ssh /var; do [ ! -e $f ] || echo $f; done"
    )
    assert (result.passed, result.output) == (True, "")


def test_port_on_this_machine_cannot_be_reached(machine):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"bash -c ': >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"
        assert "Connection refused" in machine.run(script).stderr
        assert machine.run(script, bare=True).passed


def test_socket_in_the_working_folder_is_not_copied(machine):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(machine.project / "agent.sock"))
        assert machine.run("ls -A").stdout == ""


def test_secret_in_the_environment_is_not_seen(machine, monkeypatch):
    monkeypatch.setenv("DEPLOY_PHRASE", "open-sesame")
    result = machine.run("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")
    assert "PATH=" in result.stdout
    assert "open-sesame" not in result.output


def test_store_is_hidden_even_inside_the_working_folder(memory, home):
    assert memory.status().events == 0
    result = memory.runs.execute(Job(command=("find", "."), folder=home.parent))
    assert result.passed
    assert home.name not in result.stdout


@pytest.mark.parametrize("name", [".git", "web/node_modules"])
def test_large_folder_is_lent_and_stays_unchanged(machine, name):
    large = machine.project / name
    large.mkdir(parents=True)
    for number in range(300):
        (large / str(number)).write_text("original")
    result = machine.run(f"head -c 8 {name}/7; echo x >{name}/7; rm {name}/8")
    assert result.stdout == "original"
    assert result.passed or "read-only" in result.notes[0]
    assert (large / "7").read_text().startswith("original")
    assert (large / "8").exists()


def test_only_the_large_folder_deep_in_small_ones_is_lent(project):
    large = Path("apps/web/node_modules")
    (project / large).mkdir(parents=True)
    for number in range(150):
        (project / large / str(number)).touch()
    with scratch_for(Job(command=("true",), folder=project), []) as scratch:
        assert list(scratch.lent) == [large]


def test_overlaid_file_reaches_into_a_large_folder(memory, project):
    (project / "node_modules").mkdir()
    for number in range(150):
        (project / "node_modules" / str(number)).write_text("old")
    files = {"node_modules/1": "new", "node_modules/2": None}
    script = "cat node_modules/1 node_modules/3; test ! -e node_modules/2"
    result = memory.runs.execute(Job(command=("sh", "-c", script), folder=project, files=files))
    assert (result.passed, result.stdout) == (True, "newold")


@pytest.mark.parametrize("name", ["../outside", "{root}/outside", "up/outside", "a\\b", "", "dir"])
def test_overlaid_file_cannot_leave_the_copy(memory, project, name):
    (project / "up").symlink_to(project.parent)
    (project / "dir").mkdir()
    files = {name.format(root=project.parent): "text"}
    with pytest.raises(BadInput):
        memory.runs.execute(Job(command=("true",), folder=project, files=files))
    assert not (project.parent / "outside").exists()


def test_virtual_environment_outside_the_project_runs(memory, project, tmp_path):
    venv.create(tmp_path / "tools", symlinks=True)
    command = (str(tmp_path / "tools/bin/python"), "-c", "import sys; print(sys.prefix)")
    result = memory.runs.execute(Job(command=command, folder=project))
    assert result.stdout.strip() == str(tmp_path / "tools")
    assert result.environment["python"] == ".".join(map(str, sys.version_info[:3]))


def test_editable_installs_are_shown_without_the_rest_of_their_projects(memory, project, tmp_path):
    venv.create(tmp_path / "tools", symlinks=True)
    [packages] = (tmp_path / "tools").glob("lib/*/site-packages")
    other = tmp_path / "other"
    (other / "library").mkdir(parents=True)
    (other / "library" / "__init__.py").write_text("print('imported')")
    (other / ".env").touch()
    (other / "link.py").symlink_to(other / ".env")
    (packages / "other.pth").write_text(f"{other}\n")
    (tmp_path / "mapped.py").touch()
    (packages / "__editable___mapped_finder.py").write_text(
        f"MAPPING = {{'m': '{tmp_path}/mapped'}}"
    )
    code = f"import library, os; print(os.listdir('{other}')); open('{tmp_path}/mapped.py')"
    job = Job(command=(str(tmp_path / "tools/bin/python"), "-c", code), folder=project)
    result = memory.runs.execute(job)
    assert (result.passed, result.stdout) == (True, "imported\n['library']\n")


def test_program_in_the_home_folder_runs_without_showing_its_neighbours(machine, monkeypatch):
    programs = machine.home / ".local" / "bin"
    packages = machine.home / ".local/lib/python3.12/site-packages"
    installed = machine.home / "pipx" / "tool"
    for folder in (programs, packages, installed / "bin"):
        folder.mkdir(parents=True)
    (installed / "pyvenv.cfg").write_text("settings\n")
    (installed / "bin" / "tool").write_text(
        f"#!/bin/sh\ncat {installed}/pyvenv.cfg; ls {programs}; ls $PYTHONUSERBASE/lib"
    )
    (installed / "bin" / "tool").chmod(0o755)
    (programs / "tool").symlink_to(installed / "bin" / "tool")
    (programs / "deploy").touch(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    assert machine.run("", command=("tool",)).output == "settings\ntool\npython3.12\n"
    assert not machine.run(f"ls {programs}").passed


def test_recorded_version_is_that_of_the_python_on_path(memory, project, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.defpath}")
    result = memory.runs.execute(Job(command=("python", "-V"), folder=project))
    assert result.stdout == f"Python {result.environment['python']}\n"


def test_throw_away_postgresql_listens_on_no_port(machine):
    result = machine.run("psql -Atc 'SHOW listen_addresses' -c 'SELECT 6 * 7'", postgres=True)
    assert result.stdout == "\n42\n"


FILTERED = """
import ctypes, errno, socket, threading
libc = ctypes.CDLL(None, use_errno=True)
print(libc.unshare(0x10000000), errno.errorcode[ctypes.get_errno()])
print(libc.ioctl(0, 0x5412, b"x"), errno.errorcode[ctypes.get_errno()])
print(libc.syscall(425, 0, 0), errno.errorcode[ctypes.get_errno()])
print(libc.socket(socket.AF_PACKET, socket.SOCK_RAW, 0), errno.errorcode[ctypes.get_errno()])
with socket.create_server(("127.0.0.1", 0)) as own:
    threading.Thread(target=own.accept).start()
    socket.create_connection(own.getsockname()).close()
"""


def test_filter_takes_calls_away_and_leaves_threads_and_own_loopback(memory, project):
    result = memory.runs.execute(Job(command=(sys.executable, "-c", FILTERED), folder=project))
    assert result.output == "-1 EPERM\n-1 EPERM\n-1 ENOSYS\n-1 EAFNOSUPPORT\n"
    assert result.passed


def test_job_is_filtered_and_is_not_root_to_the_kernel(machine):
    script = "grep -c '^Seccomp:.2' /proc/self/status; stat -c %u /usr; id -u"
    filtered, owner_of_roots_files, user = machine.run(script).stdout.split()
    assert filtered == "1" and owner_of_roots_files != user


@pytest.mark.skipif(os.getuid() != 0, reason="only root has root's files")
def test_roots_own_files_in_a_toolchain_stay_closed(memory, project, tmp_path):
    venv.create(tmp_path / "tools", symlinks=True)
    (tmp_path / "tools" / "diary").touch(0o600)
    command = (str(tmp_path / "tools/bin/python"), "-c", f"open('{tmp_path}/tools/diary')")
    assert "PermissionError" in memory.runs.execute(Job(command=command, folder=project)).stderr


@pytest.mark.skipif(os.getuid() != 0, reason="only root has capabilities to lose")
def test_root_without_the_right_to_mount_still_gets_a_sandbox(project):
    (project / "kept.txt").write_text("original\n")
    project.chmod(0o700)
    script = "cat kept.txt; touch new; stat -c %u /usr; id -u"
    run = [sys.executable, "-m", "afterwit", "run", "--json", "--", "sh", "-ec", script]
    done = subprocess.run(
        ["setpriv", "--bounding-set=-sys_admin", *run], cwd=project, capture_output=True, check=True
    )
    text, owner_of_roots_files, user = json.loads(done.stdout)["stdout"].split()
    assert text == "original" and owner_of_roots_files != user


def test_large_private_repository_can_be_committed_to(memory, project):
    for number in range(120):
        (project / str(number)).write_text(str(number))
    commit = "git add . && git -c user.name=A -c user.email=a@b commit -qm"
    subprocess.run(f"umask 077; git init -q && {commit} one", shell=True, cwd=project, check=True)
    script = f"git log --format=%s; touch new; {commit} two"
    result = memory.runs.execute(Job(command=("sh", "-c", script), folder=project))
    assert result.stdout == "one\n"
    assert result.passed or "read-only" in result.notes[0]


def test_streams_can_be_opened_by_name(machine):
    result = machine.run("echo out >/dev/stdout; echo err >/dev/stderr")
    assert (result.stdout, result.stderr) == ("out\n", "err\n")
