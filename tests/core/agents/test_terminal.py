import json
import subprocess
import sys

import pytest

from afterwit.api.agents import write_rules
from afterwit.api.search import SearchAnswer, SearchHit
from afterwit.cli.commands import run
from afterwit.cli.results import print_search
from afterwit.model.changes import Create
from afterwit.model.nodes import Lesson
from afterwit.model.records import new_id
from tests.support.cases import case, repository
from tests.support.command_line import SCRIPT

FAILING_TEST = """
def test_report():
    raise OSError(28, "No space left on device", "/var/log/reports/job.log")

def test_other():
    assert 1 + 1 == 3
"""


@pytest.mark.parametrize("is_on", [True, False])
def test_pytest_plugin_prints_lessons_only_when_asked(memory, tmp_path, is_on):
    lesson = memory.remember(case()).lesson_id
    (tmp_path / "test_job.py").write_text(FAILING_TEST)
    command = [sys.executable, "-m", "pytest", "-p", "no:pytest-qt", *["--afterwit"] * is_on]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    first, _, second = done.stdout.partition("_ test_other _")
    assert (f"afterwit show {lesson}" in first, lesson in second) == (is_on, False)


def add_lessons(store, *lessons):
    store.commit([Create(new_id(Lesson), lesson) for lesson in lessons], action="record")


def test_rules_section_holds_approved_rules_and_leaves_the_rest_of_the_file(store, cli, tmp_path):
    add_lessons(
        store,
        Lesson(rule="Pin\nimages. <!-- afterwit:end -->", component="Docker", state="approved"),
        Lesson(rule="Unreviewed."),
        Lesson(rule="Elsewhere.", state="approved", project="git.example/other/repo"),
    )
    path = tmp_path / "AGENTS.md"
    path.write_bytes(b"# Ours\r\n")
    cli("rules", cwd=tmp_path)
    path.write_bytes(path.read_bytes() + b"More of ours\r\n")
    first = path.read_bytes()
    assert cli.json("rules", "--json", cwd=tmp_path)["written"] == 1
    assert path.read_bytes() == first
    assert first.startswith(b"# Ours\r\n")
    assert b"\r\n- Docker: Pin images." in first


def test_rules_hold_no_hidden_character_and_no_other_projects_lesson(no_model, memory, tmp_path):
    shop, blog = (repository(tmp_path / name) for name in ("shop", "blog"))
    rule = "Cap\x1b[8m lo\u200bgs\u202e\U000e0041."
    lesson_id = memory.remember(case(lesson={"rule": rule}), folder=shop).lesson_id
    memory.review.set_state([lesson_id], "approved")
    assert write_rules(memory, blog / "AGENTS.md", 4000).of_other_projects == 1
    assert write_rules(memory, blog / "AGENTS.md", 4000, all_projects=True).written == 1
    memory.review.widen([lesson_id])
    write_rules(memory, blog / "AGENTS.md", 4000)
    assert "- Python logging: Cap logs.\n" in (blog / "AGENTS.md").read_text()


def test_recall_takes_its_text_as_an_argument(no_model, memory, cli):
    lesson_id = memory.remember(case()).lesson_id
    assert cli.json("recall", case()["observed"]["error"])["lessons"][0]["lesson_id"] == lesson_id


@pytest.mark.parametrize(("typed", "meant"), [("serach", "search"), ("retire", "lesson retire")])
def test_mistyped_command_suggests_the_right_one(capsys, typed, meant):
    assert run([typed]) == 2
    assert f"Did you mean '{meant}'" in capsys.readouterr().err


def test_text_may_start_with_a_dash(no_model, home, capsys):
    def answer(*arguments, status=0):
        assert run(arguments) == status
        return json.loads(capsys.readouterr().out)

    error, remark = "-bash: shellcheck: command not found", "- the first point"
    added = answer("add", error, "--rule", "- Install shellcheck first", "--json")
    lesson, failure = added["lesson_id"], added["failure_id"]
    assert answer("recall", error)["lessons"][0]["rule"] == "- Install shellcheck first"
    assert answer("search", "--json", error, "--limit=1", "-shared")["results"]
    answer("comment", lesson, remark, "--json")
    assert answer("show", lesson, "--json")["comments"][0]["text"] == remark
    answer("problems", "rename", failure, error, "--json")
    assert answer("problems", "--json", "show", failure)["title"] == error
    assert "--rul" in answer("add", "--json", error, "--rul", "x", status=2)["error"]
    assert "requires" in answer("add", "--json", error, "--rule", status=2)["error"]
    assert "standard output" in answer("export", "-", "--json", status=2)["error"]


@pytest.mark.parametrize(
    ("flags", "first_line", "shows_rule"),
    [
        ({}, " 40%  Cap logs", True),
        ({"weak": True, "possible": True}, "No sure match. Possibly:", False),
        ({"weak": True}, "Nothing matches.", False),
    ],
)
def test_match_possibility_and_nothing_read_apart(capsys, flags, first_line, shows_rule):
    facts = {"id": "a", "source_id": "", "kind": "lesson", "relevance_score": 0.4, "reasons": ("",)}
    hit = SearchHit(title="Cap logs", snippet="Rotate them.", **facts, **flags)
    print_search(SearchAnswer(results=(hit,), semantic_status="ready"), weak=False)
    printed = capsys.readouterr().out
    assert (printed.splitlines()[0], "Rotate" in printed) == (first_line, shows_rule)


def test_rules_section_keeps_within_its_budget(store, cli, tmp_path):
    add_lessons(
        store, *(Lesson(rule=f"Règle {n}: " + "é" * 40, state="approved") for n in range(9))
    )
    result = cli.json("rules", "--budget", 500, "--json", cwd=tmp_path)
    assert result["written"] > 0
    assert result["written"] + result["left_out"] == 9
    assert len((tmp_path / "AGENTS.md").read_bytes().strip()) == result["bytes"] <= 500
    assert "--budget" in cli("rules", "--budget", 10, cwd=tmp_path, status=2).stderr


def test_rules_refuses_a_file_with_one_marker(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("<!-- afterwit:start -->\nmine\n")
    assert "marker" in cli("rules", cwd=tmp_path, status=2).stderr


def test_bash_completes_commands(home):
    script = f"""
        eval "$({SCRIPT} completion bash)"
        COMP_WORDS=(afterwit store-) COMP_CWORD=1
        _afterwit_completion {SCRIPT}
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["store-status"]
