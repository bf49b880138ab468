import json
import shlex

import pytest

from afterwit.agents.conversation import Conversation
from afterwit.agents.hook import _answer_to
from afterwit.agents.hook_events import read_event
from afterwit.api.agents import Home
from afterwit.api.guards import install_git_hook, uninstall_git_hook

BAD = "requests.get(url)\n"
PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n@@ def two():\n-    pass\n+    requests.get(url)\n"
    "*** Add File: b.py\n+x = 1\n*** End Patch\n"
)
OLD = "def one():\n    pass\nrequests.get(old)\ndef two():\n    pass\n"
NEW = OLD.removesuffix("pass\n") + BAD
EDIT = {"old_string": "two():\n    pass\n", "new_string": f"two():\n    {BAD}"}


def answer(home, repo, harness, event, tool, arguments):
    names = ("toolName", "toolArgs") if harness == "copilot" else ("tool_name", "tool_input")
    payload = {"cwd": str(repo.path), "session_id": "1"}
    payload |= dict(zip(names, (tool, arguments), strict=True))
    return _answer_to(read_event(payload, harness, event), Home.locate(home))


@pytest.mark.parametrize(
    ("harness", "event", "tool", "arguments"),
    [
        ("claude", "PreToolUse", "Write", {"file_path": "a.py", "content": NEW}),
        ("claude", "PreToolUse", "Edit", {"file_path": "a.py", **EDIT}),
        ("claude", "PreToolUse", "MultiEdit", {"file_path": "a.py", "edits": [EDIT]}),
        ("codex", "PreToolUse", "apply_patch", {"command": PATCH}),
        ("copilot", "preToolUse", "create", json.dumps({"path": "a.py", "file_text": NEW})),
        ("copilot", "preToolUse", "apply_patch", PATCH),
        ("cursor", "preToolUse", "Write", {"file_path": "a.py", "content": NEW}),
    ],
)
def test_an_error_stops_an_edit_before_it_lands(
    home, repo, guarded, harness, event, tool, arguments
):
    lesson = guarded()
    repo.write("a.py", OLD)
    reply = answer(home, repo, harness, event, tool, arguments)
    reply = reply["hookSpecificOutput"] if harness in ("claude", "codex") else reply
    assert reply["permission" if harness == "cursor" else "permissionDecision"] == "deny"
    reason = reply["agent_message" if harness == "cursor" else "permissionDecisionReason"]
    [finding] = [json.loads(line) for line in reason.split("\n") if line.startswith("{")]
    assert (finding["lesson_id"], finding["path"], finding["line"]) == (lesson, "a.py", 5)


def test_a_note_reaches_the_agent_as_early_as_it_can_and_decides_nothing(home, repo, guarded):
    guarded(state="proposed")
    write = {"file_path": "new/a.py", "content": BAD}
    reply = answer(home, repo, "claude", "PreToolUse", "Write", write)["hookSpecificOutput"]
    assert reply.keys() == {"hookEventName", "additionalContext"}
    assert not answer(home, repo, "cursor", "preToolUse", "Write", write)
    later = answer(home, repo, "cursor", "postToolUse", "Write", write)["additional_context"]
    assert '"path":"new/a.py","line":1' in later
    assert Conversation(Home.locate(home), "1").take_notes() == []


def test_the_git_hook_stops_a_commit_beside_another_hook_but_not_for_its_own_fault(
    home, memory, repo, guarded
):
    guarded()
    theirs = "#!/bin/sh -e\necho ran >>.git/theirs\nexit 0\n"
    repo.write(".git/hooks/pre-commit", theirs).chmod(0o755)
    hook = install_git_hook(repo.path)
    once = hook.read_text()
    assert install_git_hook(repo.path).read_text() == once
    repo.write("a.py", BAD)
    repo.git("add", ".")
    stopped = repo.git("commit", "-m", "Call", check=False)
    assert (stopped.returncode, b"a.py:1: error: Calls hang" in stopped.stderr) == (1, True)
    memory.close()
    Home.locate(home).store.write_bytes(b"no database" * 500)
    repo.git("commit", "-m", "Call")
    assert (repo.path / ".git/theirs").read_text() == "ran\n"
    assert uninstall_git_hook(repo.path).read_text() == theirs


def test_a_hook_in_another_language_is_called_afterwards_and_put_back(home, repo):
    theirs = "#!/usr/bin/env python3\nraise SystemExit('theirs said no')\n"
    repo.git("config", "core.hooksPath", "hooks")
    repo.write("hooks/pre-commit", theirs).chmod(0o755)
    install_git_hook(repo.path)
    assert b"theirs said no" in repo.git("commit", "--allow-empty", "-mx", check=False).stderr
    assert uninstall_git_hook(repo.path).read_text() == theirs
    assert uninstall_git_hook(repo.path) is None


def test_the_command_answers_in_each_format(cli, repo, guarded):
    lesson = guarded(title="100% of calls,\nhang")
    repo.write("a, b.py", BAD)
    repo.git("add", ".")
    diff = repo.git("diff", "--cached").stdout
    [finding] = cli.json("guard", "-", "--json", input=diff, cwd=repo.path, status=1)["findings"]
    assert (finding["lesson_id"], finding["path"], finding["level"]) == (lesson, "a, b.py", "error")
    github = cli("guard", "--format", "github", cwd=repo.path, status=1).stdout
    assert github.startswith("::error file=a%2C b.py,line=1,title=100%25 of calls%2C%0Ahang::Rule")
    [run] = cli.json("guard", "--all", "--format", "sarif", cwd=repo.path, status=1)["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%2C%20b.py"


def test_a_fault_fails_in_ci_alone(cli, tmp_path):
    assert "did not check" in cli("guard", "--hook", cwd=tmp_path, env={"CI": ""}).stderr
    cli("guard", "--hook", cwd=tmp_path, env={"CI": "true"}, status=2)


def test_the_report_that_a_finding_suggests_runs_from_a_subfolder(cli, repo, guarded):
    guarded()
    folder = repo.write("my app/a.py", "requests.get(url)\n").parent
    hint = cli("guard", cwd=folder, status=1).stdout.rpartition("afterwit ")[2]
    assert "requests.get(url)" in cli(*shlex.split(hint), cwd=folder).stdout
