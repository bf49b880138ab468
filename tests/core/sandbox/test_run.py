import signal
import subprocess
import sys
import venv

import pytest

from afterwit import Refused
from afterwit.api.runs import Job, RunOptions
from afterwit.sandbox.commands import draft_from_jobs
from afterwit.sandbox.ledger import Purpose, record_run
from afterwit.sandbox.output import error_line, lasting_part
from tests.support.checks import LONG_WAIT
from tests.support.command_line import SCRIPT

BROKEN = 'echo "Error: port $$ is not a number" >&2; exit 4\n'


def fail_then_pass(memory, project, change, command=("sh", "app.sh")):
    job = Job(command=command, folder=project)
    assert not memory.runs.run(job).result.passed
    change()
    report = memory.runs.run(job)
    assert report.result.passed
    return report


def test_json_answer_has_the_commands_own_result(cli, project):
    script = "echo out; echo err >&2; exit 7"
    answer = cli.json("run", "--json", "--", "sh", "-c", script, cwd=project)
    fields = ("exit_code", "timed_out", "stdout", "stderr", "isolation")
    assert [answer[name] for name in fields] == [7, False, "out\n", "err\n", "bubblewrap"]
    assert cli.json("show", answer["attempt_id"], "--json")["failure"] == answer["failure_id"]


def test_timeout_is_reported(cli, project):
    assert cli.json("run", "--timeout", "0.2", "--json", "sleep", "60", cwd=project)["timed_out"]


def test_missing_program_is_a_failure_that_says_so(cli, project):
    assert "not found" in cli("run", "--", "no-such-program", cwd=project, status=1).stderr


def test_failure_that_the_sandbox_caused_says_so(memory, project):
    (project.parent / "beside.txt").touch()
    (project.parent / ".git").mkdir()
    (project / "link").symlink_to("../beside.txt")
    (project / "loop").symlink_to("loop")

    def notes(*command):
        return " ".join(memory.runs.run(Job(command=command, folder=project)).result.notes)

    assert "show it: link." in notes("sh", "-c", "cat link loop")
    assert "show it: ../beside.txt." in notes("cat", "../beside.txt")
    assert "git repository is outside" in notes("git", "status")
    assert notes("cat", "linked", "../nowhere") == ""


def test_git_can_commit_in_the_copy(memory, project):
    script = "git init -q && git commit -q --allow-empty -m Work"
    assert memory.runs.run(Job(command=("sh", "-c", script), folder=project)).result.passed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP], ids=lambda each: each.name)
def test_interrupt_stops_the_command_and_is_recorded(memory, project, number):
    command = [SCRIPT, "run", "--", "sh", "-c", f"echo up; {LONG_WAIT}"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"up\n"
        running.send_signal(number)
    assert running.returncode == 1
    assert memory.runs.history()[0].status == "stopped"
    assert memory.status().failures == 0


def test_failure_shows_the_lesson_that_matches(no_model, cli, project):
    cli("demo")
    script = 'echo "TypeError: can\'t compare offset-naive and offset-aware datetimes"; false'
    done = cli("run", "--", "sh", "-c", script, cwd=project, status=1)
    assert "datetime.now(timezone.utc)" in done.stderr


def test_same_failure_again_is_counted_and_not_stored_twice(memory, project):
    job = Job(command=("sh", "-c", "echo Error: no; false"), folder=project)
    first, second = (memory.runs.run(job).recorded for _ in range(2))
    assert first.failure == second.failure
    assert memory.show(first.failure).occurrences == 2
    assert memory.show(second.attempt).stored.record.retry_of == first.attempt


def test_pass_after_failure_offers_a_lesson_whose_check_runs_anywhere(cli, project, tmp_path):
    (project / "app.sh").write_text(BROKEN)
    cli("run", "--", "sh", "app.sh", cwd=project, status=1)
    (project / "app.sh").write_text("echo listening\n")
    offer = cli("run", "--", "sh", "app.sh", cwd=project).stderr
    assert "+echo listening" in offer
    assert cli.json("store-status", "--json")["lessons"] == 0

    attempt = offer.split("afterwit keep ")[1].split()[0]
    lesson_id = cli.json("keep", "--rule", "Parse the port", "--json")["id"]
    shown = cli.json("show", lesson_id, "--json")
    assert (shown["rule"], shown["state"], shown["tier"]) == (
        "Parse the port",
        "proposed",
        "verified",
    )
    assert shown["prevention"].startswith("```\n--- a/app.sh")
    assert "is not a number" in shown["evidence"][0]["failure"]["error"]
    [result] = cli.json("verify", lesson_id, "--json", cwd=tmp_path)["results"]
    assert result["verdict"] == "verified"
    cli("keep", attempt, status=2)


def test_drafted_check_replays_added_and_removed_files(memory, project):
    (project / "app.sh").write_text("test -e needed && test ! -e stale")
    (project / "stale").write_text("old")

    def change():
        (project / "stale").unlink()
        (project / "needed").write_text("new")

    lesson = memory.runs.save_draft(fail_then_pass(memory, project, change).draft)
    [result] = memory.runs.verify([lesson.id], RunOptions(folder=project))
    assert result.verdict == "verified"


def verify_draft(memory, project, draft):
    lesson = memory.runs.save_draft(draft)
    return memory.runs.verify([lesson.id], RunOptions(folder=project))[0].trial


@pytest.mark.parametrize("place", [".venv", "../tools", "{root}/tools"])
def test_drafted_check_uses_the_environment_that_the_command_named(memory, project, place):
    place = place.format(root=project.parent)
    venv.create(project / place, symlinks=True)
    program = project / place / "bin" / "pytest"
    program.write_text(f"#!{program.parent.resolve()}/python\nexec(open('app.py').read())")
    program.chmod(0o755)
    script = project / "app.py"
    script.write_text("raise KeyError('port')")
    report = fail_then_pass(
        memory, project, lambda: script.write_text(""), (f"{place}/bin/pytest",)
    )
    trial = verify_draft(memory, project, report.draft)
    assert trial.verdict == "verified", trial.reason
    version = ".".join(map(str, sys.version_info[:3]))
    assert report.result.environment["python"] == trial.fix.environment["python"] == version


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("mkdir empty", "cd empty"),
        ("git init -q", "git status"),
        ("echo PASSWORD=letmein >login", "grep letmein login"),
        ("touch data", "cat {project}/data"),
    ],
    ids=["empty folder", "history", "masked file", "absolute path"],
)
def test_draft_has_no_check_when_neither_text_nor_a_commit_holds_the_folder(
    memory, project, setup, command
):
    subprocess.run(["sh", "-c", setup], cwd=project, check=True)
    script = project / "app.sh"
    script.write_text(BROKEN)
    command = ("sh", "-c", f"({command.format(project=project)}) && sh app.sh")
    draft = fail_then_pass(memory, project, lambda: script.write_text("true"), command).draft
    assert (draft.lesson.check, "no commit holds it" in draft.why_no_check) == (None, True)


def test_fix_that_lost_a_secret_to_masking_contradicts_nothing(memory, project):
    script = project / "app.sh"
    script.write_text(BROKEN)
    mended = 'PASSWORD=letmein\ntest "$PASSWORD" = letmein'
    draft = fail_then_pass(memory, project, lambda: script.write_text(mended)).draft
    trial = verify_draft(memory, project, draft)
    assert (trial.verdict, "[masked]" in trial.reason) == ("inconclusive", True)


def test_pass_without_a_change_offers_nothing(memory, project, tmp_path):
    (project / "app.sh").write_text(f"test -e {tmp_path}/flag")
    job = Job(command=("sh", "app.sh"), folder=project, bare=True)
    assert not memory.runs.run(job).result.passed
    (tmp_path / "flag").touch()
    (project / "app.sh").touch()
    report = memory.runs.run(job)
    assert (report.result.passed, report.draft) == (True, None)
    assert "flaky" in report.result.notes[0]


def test_change_that_text_cannot_hold_gives_a_draft_without_a_check(memory, project):
    script = project / "app.sh"
    script.write_text("#!/bin/sh\n")
    draft = fail_then_pass(memory, project, lambda: script.chmod(0o755), ("./app.sh",)).draft
    assert (draft.lesson.check, draft.diff) == (None, "app.sh changed\n")


def test_secrets_in_the_project_reach_neither_cache_nor_lesson(memory, project, home):
    (project / ".env").write_text("DATABASE=plain-looking-value")
    (project / "app.sh").write_text(f"API_TOKEN=abc123def456\n{BROKEN}")
    draft = fail_then_pass(memory, project, lambda: (project / "app.sh").write_text("true")).draft
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"abc123def456" not in stored
    assert b"plain-looking-value" not in stored
    assert draft.lesson.check is None


def test_purge_drops_waiting_drafts(memory, store, project):
    (project / "app.sh").write_text(BROKEN)
    report = fail_then_pass(memory, project, lambda: (project / "app.sh").write_text("true"))
    assert memory.runs.waiting_draft(report.recorded.attempt)
    store.purge([store.get(report.draft.failed).record.failure])
    assert memory.runs.waiting_draft(report.recorded.attempt) is None


def test_two_runs_on_overlaid_files_give_one_verified_lesson(memory, store, project):
    (project / "app.sh").write_text("exit 9")
    runs, tries = memory.runs, []
    for text in (BROKEN, "true"):
        job = Job(command=("sh", "app.sh"), folder=project, files={"app.sh": text})
        recorded = record_run(store, job, runs.execute(job), Purpose(task="Start it", agent="A"))
        tries.append((recorded.attempt, job))
    draft = draft_from_jobs(store, *tries)
    lesson = runs.save_draft(draft, title="Ports are numbers")
    assert memory.show(lesson.id).assessment.tier == "verified"
    assert runs.verify([lesson.id])[0].verdict == "verified"
    with pytest.raises(Refused):
        runs.save_draft(draft)
    comparison = runs.compare(tries[1][0], tries[0][0])
    assert ("Exit code", "4", "0") in comparison.facts
    assert "-Error: port" in comparison.output_diff


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Traceback:\n  File 'a.py', line 2\nKeyError: 'id'\n", "KeyError: 'id'"),
        ("E   ValueError: bad size 12\nFAILED t.py - ValueError: b...\n", "ValueError: bad size"),
        (
            "t/a.py:3: AssertionError\nFAILED t/a.py::test_sum - assert 4 == 3",
            "t/a.py::test_sum - assert",
        ),
        ("OSError: no room for the file '/tmp/tmpab_c/x'", "OSError: no room for the file"),
        (
            "m.c:3:5: error: unknown type name\nmake: *** [all] Error 1\n",
            "error: unknown type name",
        ),
        (
            "\x1b[31mpanic: assignment to entry in nil map\x1b[0m\n\ngoroutine 1",
            "panic: assignment to entry in nil map",
        ),
    ],
)
def test_expected_error_is_the_lasting_part_of_the_telling_line(output, expected):
    assert lasting_part(error_line(output)) == expected
