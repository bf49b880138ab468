import os
import shutil
import subprocess
import venv

import pytest

from afterwit import BadInput
from afterwit.api.runs import Job
from afterwit.sandbox.access import Access
from afterwit.sandbox.runner import run_job

PLANTED = "planted-credential"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(autouse=True)
def usual_places(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("CARGO_", "GO", "GRADLE_", "MAVEN_", "NPM_")):
            monkeypatch.delenv(name)


def test_caches_come_without_the_credentials_beside_them(machine):
    caches = (".m2/repository", ".cargo/registry", "go/pkg/mod", ".npm/_cacache", "crates")
    write(machine.home, {f"{name}/package": "x" for name in (*caches, ".gradle/caches/modules-2")})
    beside = (".m2/settings.xml", ".cargo/credentials.toml", ".gradle/gradle.properties", ".netrc")
    write(machine.home, dict.fromkeys((*beside, ".npm/_logs/log"), PLANTED))
    settings = {
        ".npmrc": f"@a:registry=https://a.example\n//a.example/:_authToken={PLANTED}\n"
        f"registry=https://me:{PLANTED}@b.example\n",
        ".cargo/config.toml": f"[source.v]\ndirectory='crates'\n[registries.a]\ntoken='{PLANTED}'",
    }
    write(machine.home, settings)
    script = f"""
        cat ~/.m2/repository/package $CARGO_HOME/registry/package $GOMODCACHE/package \\
            ~/.npm/_cacache/package $GRADLE_RO_DEP_CACHE/modules-2/package \\
            $(grep -o '/.*crates' $CARGO_HOME/config.toml)/package
        grep -o a.example ~/.npmrc; grep -Rs {PLANTED} ~ {machine.home}
        echo changed >~/.m2/repository/package; touch $CARGO_HOME/.package-cache
    """
    assert machine.run(f"ls -A {machine.home}").stdout == "project\n"
    marks = ("java/pom.xml", "Cargo.toml", "go.mod", "package.json", "build.gradle")
    write(machine.project, dict.fromkeys(marks, ""))
    result = machine.run(script)
    assert (result.stdout, result.passed) == ("xxxxxxa.example\n", True)
    assert (machine.home / ".m2/repository/package").read_text() == "x"
    assert not (machine.home / ".cargo/.package-cache").exists()
    assert machine.run("cat ~/.m2/repository/package", caches=False).stdout == ""


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Cargo")
def test_cargo_builds_from_the_registry_that_the_user_set(project, tmp_path, monkeypatch):
    package = '[package]\nname="{}"\nversion="1.0.0"\nedition="2021"\n'
    cargo = {
        "cargo/config.toml": "[source.crates-io]\nreplace-with='v'\n[source.v]\ndirectory='v'",
        "v/answer/Cargo.toml": package.format("answer"),
        "v/answer/src/lib.rs": "pub const IT: u8 = 42;",
        "v/answer/.cargo-checksum.json": '{"files":{}}',
        "project/Cargo.toml": package.format("app") + '[dependencies]\nanswer="1"',
        "project/src/main.rs": 'fn main() { print!("{}", answer::IT) }',
    }
    write(tmp_path, cargo)
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    result = run_job(Job(command=("cargo", "run", "-q"), folder=project))
    assert result.stdout == "42", result.stderr


def test_settings_that_came_with_a_clone_wait_for_consent(memory, project, tmp_path, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    write(tmp_path, {"data/rows": "rows", "other/rows": "others"})
    (project / "link").symlink_to("../data")
    settings = '\ufeff[sandbox]\r\nvariables = ["REGION"]\r\nfolders = ["link"]\r\n'
    write(project, {".afterwit.toml": settings})
    access = memory.runs.access

    def run(**fields):
        script = "printf %s $REGION; cat link/rows"
        return memory.runs.execute(Job(command=("sh", "-c", script), folder=project, **fields))

    assert run().stdout == ""
    assert "asks for the variable REGION" in run().notes[0]
    access.allow(project, access.wishes(project))
    assert run().stdout == run(bare=True).stdout == "northrows"
    change = Job(command=("touch", "link/new"), folder=project)
    assert "Read-only" in memory.runs.execute(change).stderr

    clone = shutil.copytree(project, tmp_path / "clone", symlinks=True)
    assert not any(wish.is_allowed for wish in access.wishes(clone))
    (project / "link").unlink()
    (project / "link").symlink_to("../other")
    assert run().stdout == "north"
    access.revoke(project)
    assert run().stdout == ""


def test_adding_an_entry_allows_no_other(cli, project, tmp_path):
    (tmp_path / "data").mkdir()
    write(project, {".afterwit.toml": '# Ours\n[sandbox]\nvariables = ["THEIRS"]\n'})
    answer = cli.json("allow", "--variable", "MINE", "--folder", "../data", "--json", cwd=project)
    assert [entry["is_allowed"] for entry in answer["entries"]] == [False, True, True]
    text = '# Ours\n[sandbox]\nvariables = ["THEIRS", "MINE"]\nfolders = ["../data"]\n'
    assert (project / ".afterwit.toml").read_text() == text


@pytest.mark.parametrize("name", ["~", "/", "~/.ssh", "~/.m2", "/run/user", "{store}", "~/link"])
def test_folders_with_credentials_or_sockets_are_never_let_in(project, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    write(tmp_path / "me", {".m2/settings.xml": "", ".ssh/id": ""})
    (tmp_path / "me/link").symlink_to(".ssh")
    access, name = Access(tmp_path / "store"), name.format(store=tmp_path / "store")
    with pytest.raises(BadInput, match="Cannot let in"):
        access.add(project, [], [name])
    write(project, {".afterwit.toml": f"[sandbox]\nfolders = ['{name}']"})
    access.allow(project, access.wishes(project))
    assert access.let_in(Job(command=("true",), folder=project)).read_only == ()


@pytest.mark.parametrize("text", ["[sandbox", "[sandbox]\nvariable=[]", "[sandbox]\nfolders='a'"])
def test_broken_settings_are_named(memory, project, text):
    write(project, {".afterwit.toml": text})
    with pytest.raises(BadInput, match=r"\.afterwit\.toml"):
        memory.runs.run(Job(command=("true",), folder=project))


def test_secret_variable_is_masked_and_kept_from_others_checks(memory, project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plain looking words")
    monkeypatch.setenv("REGION", "north")
    job = Job(command=("sh", "-uc", "echo $SHOP_TOKEN"), folder=project)
    assert "allow --variable SHOP_TOKEN" in memory.runs.execute(job).notes[0]
    memory.runs.access.add(project, ["SHOP_TOKEN", "REGION"], [])
    assert memory.runs.execute(job).stdout == "[masked]\n"
    assert memory.runs.access.let_in(job, is_own=False).variables == {"REGION": "north"}


def test_variables_in_front_of_a_command_are_set():
    command = ("A=it's $HOME", "B=", "sh", "-uc", 'echo "$A$B" $0', "C=1")
    assert run_job(Job(command=command)).stdout == "it's $HOME C=1\n"
    with pytest.raises(BadInput, match="no command"):
        run_job(Job(command=("A=1",)))


@pytest.mark.parametrize("bare", [False, True])
def test_old_state_runs_with_the_projects_installed_dependencies(project, tmp_path, bare):
    venv.create(project / ".venv", symlinks=True)
    [packages] = project.glob(".venv/lib/*/site-packages")
    write(packages, {"app.pth": f"{project}/src\n", **{f"m{n}.py": "" for n in range(120)}})
    today = {"src/app/__init__.py": "print('new')", "src/app/_version.py": "", "dist/built": ""}
    write(project, today | {"web/node_modules/left": "pad"})
    write(tmp_path / "old", {"src/app/__init__.py": "print('old')", "web/index.js": ""})
    script = ".venv/bin/python -c 'import app._version, m7'; cat web/node_modules/left; ls"
    job = Job(command=("sh", "-c", script), folder=tmp_path / "old", project=project, bare=bare)
    assert run_job(job).output == "old\npadsrc\nweb\n"


def test_container_gets_folders_read_only_and_no_value_on_its_command_line(
    project, tmp_path, monkeypatch
):
    write(tmp_path, {"bin/docker": '#!/bin/sh\nprintf "%s\\n" "$@" >>"$0.calls"', "data/a": ""})
    subprocess.run(["chmod", "+x", tmp_path / "bin/docker"], check=True)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    data = tmp_path / "data"
    run_job(Job(command=(f"A={PLANTED}", "make"), folder=project, read_only=(data,), image="gcc"))
    calls = (tmp_path / "bin/docker.calls").read_text()
    assert f"source={data},target={data},readonly" in calls
    assert PLANTED not in calls
