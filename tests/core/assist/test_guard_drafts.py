import subprocess

import msgspec
import pytest

from afterwit import BadInput, Failed
from afterwit.agents.mcp_tools import TOOLS
from afterwit.api.guards import Guard
from tests.support.curating import only
from tests.support.guarding import (
    BAD,
    GOOD,
    POSTING,
    TIMEOUT,
    approved_lesson,
    fixed_lesson,
    guards_of,
    shop,
)
from tests.support.mcp_client import mcp_session

DRAFT = msgspec.to_builtins(TIMEOUT)
TOO_WIDE = DRAFT | {"pattern": "requests.get($$$)"}


def test_gemini_is_told_why_its_guard_fails_and_nothing_is_stored(memory, gemini):
    lesson = fixed_lesson(memory)
    gemini.reply_json(TOO_WIDE)
    gemini.reply_json(DRAFT)

    draft = memory.assistant.draft_guard(lesson)

    assert (draft.guard.pattern, draft.fault) == (TIMEOUT.pattern, "")
    assert draft.guard.bad == (BAD, f"page = {BAD}")
    assert f"page = {BAD}" in gemini.requests[0].text
    assert "it matches its good example" in gemini.requests[1].text
    assert not guards_of(memory, lesson) and not memory.show(lesson).held


def test_gemini_cannot_pass_by_leaving_out_an_example(memory, gemini):
    for _ in range(3):
        gemini.reply_json(DRAFT)
    start = Guard(good=("requests.get(LOCAL)",))
    draft = memory.assistant.draft_guard(approved_lesson(memory), start)
    assert "requests.get(LOCAL)" in draft.fault and draft.guard.good == (*start.good, GOOD)


def test_gemini_may_say_that_the_mistake_does_not_show_in_code(memory, gemini):
    gemini.reply_json({"pattern": "", "regex": ""})
    with pytest.raises(Failed, match="nothing in the code"):
        memory.assistant.draft_guard(approved_lesson(memory))


def test_agents_draft_finds_nothing_until_it_is_applied(no_model, home, memory, tmp_path):
    lesson, folder = approved_lesson(memory), shop(tmp_path)
    subprocess.run(["git", "init", "-q", folder], check=True)
    with mcp_session(home, cwd=folder) as agent:

        def draft(guard, **more):
            return agent.answer("draft_failure_guard", {"id": lesson, "guard": guard, **more})

        assert "matches its good example" in draft(TOO_WIDE)["message"]
        assert draft(DRAFT, try_only=True)["hits"] == ["shop.py:2"]
        assert not memory.show(lesson).held
        assert draft(DRAFT)["kept"] and not draft(DRAFT)["kept"]
    assert not memory.guards.check_all(folder).findings

    memory.review.edit(lesson, {"guards": [POSTING]})
    item = only(memory, "conflict")
    assert "Drafted by test-agent" in item.why
    memory.review.decide(item.id, "approve")

    assert guards_of(memory, lesson) == (POSTING, TIMEOUT)
    assert memory.guards.check_all(folder).has_errors


def test_agents_draft_must_pass_the_code_of_the_fix(memory, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    request = {"id": fixed_lesson(memory), "guard": msgspec.to_builtins(POSTING)}
    answer = TOOLS["draft_failure_guard"].call(memory, request, "codex")
    assert not answer.kept and f"page = {BAD}" in answer.message


def test_command_holds_geminis_draft_for_review(no_model, memory, gemini, cli):
    lesson = approved_lesson(memory)
    gemini.reply_json(DRAFT)
    assert TIMEOUT.pattern in cli("guard", "draft", lesson).stdout
    assert only(memory, "conflict").lessons[0].record.guards == ()


@pytest.mark.parametrize("change", [{"off": True}, {"good": [BAD]}])
def test_unproved_draft_is_refused(memory, change):
    guard = msgspec.convert(DRAFT | change, Guard)
    with pytest.raises(BadInput):
        memory.guards.add_draft(approved_lesson(memory), guard, drafted_by="codex")
