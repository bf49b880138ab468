import msgspec
import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QAbstractButton

from afterwit import BadInput
from afterwit.api.guards import Guard
from afterwit_desktop.guards.hits import FOLDER_SETTING
from afterwit_desktop.guards.texts import GuardTexts
from afterwit_desktop.widgets.labels import Badge
from tests.support.falkor import Server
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
from tests.support.teams import Crew, share

pytestmark = pytest.mark.usefixtures("no_model")


def verdicts(desk):
    return [badge.text() for badge in desk.visible(Badge)]


def choose(desk, entry):
    menu = desk.find("More for this guard", QAbstractButton).menu()
    next(action for action in menu.actions() if action.text() == entry).trigger()
    desk.settle()


def test_guard_starts_from_the_fix_and_is_proved_and_tried_as_one_types(desk, tmp_path):
    lesson = fixed_lesson(desk.memory)
    desk.go("record", lesson)
    desk.click("Add a guard")
    desk.fill("Repository", str(shop(tmp_path)))
    desk.press("Return")

    desk.fill("Expression", "requests.put($URL)")
    assert verdicts(desk) == ["Missed", "Passes"] and "No hit in 1 file" in desk.text()
    desk.fill("Expression", "requests.get($$$)")
    assert verdicts(desk) == ["Caught", "Wrongly caught"]
    desk.click("Save")
    assert "not saved" in desk.text() and not guards_of(desk.memory, lesson)

    desk.fill("Expression", TIMEOUT.pattern)
    assert "Proved" in desk.text() and f"shop.py\n    2  page = {BAD}" in desk.text()
    desk.click("Save")
    saved = replace(TIMEOUT, bad=(f"page = {BAD}",), good=(f"page = {GOOD}",))
    assert guards_of(desk.memory, lesson) == (saved,)


def test_esc_keeps_a_draft_for_each_guard_and_a_purge_drops_it(desk):
    lesson = approved_lesson(desk.memory, TIMEOUT)
    desk.go("record", lesson)
    desk.click("Edit the guard")
    desk.click("Add a bad example")
    desk.fill("Bad example 2", "get(\n  1)")
    desk.press("Escape")

    desk.click("Add a guard")
    assert "get(\n  1)" not in desk.text()
    desk.press("Escape")
    desk.click("Drafts")
    assert desk.find("Bad example 2").text() == "get(\n  1)" and TIMEOUT.pattern in desk.text()
    desk.press("Escape")

    desk.memory.review.purge(lesson)
    assert not desk.memory.capturing.kept_drafts()


def test_guard_is_switched_off_and_removed_and_its_counts_show(desk, tmp_path):
    lesson = approved_lesson(desk.memory, TIMEOUT, POSTING)
    desk.memory.guards.check_all(shop(tmp_path))
    desk.go("insights")
    assert "1 place caught" in desk.text()
    desk.go("record", lesson)
    assert "1 caught · 0 waived · 0 reported" in desk.text()

    choose(desk, "Switch off")
    assert guards_of(desk.memory, lesson) == (replace(TIMEOUT, off=True), POSTING)
    choose(desk, "Remove")
    assert guards_of(desk.memory, lesson) == (POSTING,)


@pytest.mark.parametrize("narrows", [True, False])
def test_accepting_a_wrong_finding_narrows_the_guard_or_switches_it_off(desk, tmp_path, narrows):
    lesson = approved_lesson(desk.memory, TIMEOUT)
    desk.memory.guards.report(shop(tmp_path, "requests.get(LOCAL)\n") / "shop.py", 1)
    desk.go("review", "false_positive")
    assert "requests.get(LOCAL)" in desk.text()

    desk.press("A")
    assert verdicts(desk) == ["Caught", "Wrongly caught", "Passes"]
    if narrows:
        desk.fill("Expression", BAD)
    desk.click("Save" if narrows else "Switch it off instead")

    [guard] = guards_of(desk.memory, lesson)
    assert guard.off != narrows and "requests.get(LOCAL)" in guard.good
    assert not desk.memory.review.items("false_positive")


def test_geminis_draft_is_marked_and_can_be_taken_back(gemini, desk):
    lesson = approved_lesson(desk.memory)
    desk.go("record", lesson)
    desk.click("Add a guard")
    desk.fill("Expression", "my own start")
    for _ in range(2):
        gemini.reply_json(msgspec.to_builtins(TIMEOUT))

    desk.click("Draft with Gemini")
    assert "A draft by gemini" in desk.text() and not guards_of(desk.memory, lesson)
    desk.click("Take it back")
    assert desk.find("Expression").text() == "my own start"

    desk.click("Draft with Gemini")
    desk.press("Escape")
    desk.click("Add a guard")
    assert "A draft by gemini" in desk.text()
    desk.click("Save")
    assert guards_of(desk.memory, lesson) == (TIMEOUT,)
    assert desk.memory.show(lesson).history[-1].reason.startswith("Drafted by gemini")


def test_a_draft_is_corrected_and_accepted_in_one_step(desk):
    lesson = approved_lesson(desk.memory, POSTING)
    desk.memory.guards.add_draft(lesson, TIMEOUT, drafted_by="codex")
    desk.go("record", lesson)
    desk.click("Review…")
    desk.fill("Paths", "src/*.{py,pyi}, !tests/")
    desk.click("Save")
    narrowed = replace(TIMEOUT, paths=("src/*.{py,pyi}", "!tests/"))
    assert guards_of(desk.memory, lesson) == (POSTING, narrowed)
    assert "Draft guard" not in desk.text()


def test_a_members_draft_reaches_the_reviewer_with_examples_and_hits(open_desk, tmp_path):
    (tmp_path / "server").mkdir()
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path) as crew:
        member, lesson = crew.add("member"), approved_lesson(crew.lead)
        share(crew.lead, lesson)
        crew.sync()
        member.guards.add_draft(lesson, TIMEOUT, drafted_by="codex")
        crew.sync()
        assert not crew.lead.show(lesson).held

        desk = open_desk(member)
        desk.go("record", lesson)
        desk.click("Review…")
        desk.click("Send for review")
        desk.window.close()
        crew.sync()
        assert len(member.show(lesson).held) == 1 and not guards_of(member, lesson)

        desk = open_desk(crew.lead)
        desk.session.settings.setValue(FOLDER_SETTING, str(shop(tmp_path)))
        desk.go("review", "conflict")
        assert GOOD in desk.text() and "1 hit in 1 file" in desk.text()
        desk.press("A")
        desk.window.close()
        assert guards_of(crew.lead, lesson) == (TIMEOUT,)


def test_form_gives_back_the_guard_that_it_was_given():
    rule = {"any": [{"regex": "(?x)\n a \n"}, {"matches": "call"}], "kind": "no"}
    for guard in (
        Guard(language="py", rule=rule, utils={"call": {"kind": "call"}}, bad=("a\r\n",)),
        Guard(regex=" x ", paths=("*.{c,h}", "!a b"), only_if="a", unless="b"),
    ):
        assert GuardTexts.of(guard).guard() == guard


@pytest.mark.parametrize("text", ["kind: [", "f($A)", "a: &x [1]\nb: *x", "rule: 3"])
def test_unreadable_rule_is_explained(text):
    with pytest.raises(BadInput):
        GuardTexts.of(Guard())._replace(kind="rule", expression=text).guard()


def test_a_regex_is_shown_by_what_it_catches_and_lends_a_new_guard_its_language(desk):
    guard = replace(TIMEOUT, pattern="", regex=r"get\(\w+\)")
    desk.go("record", approved_lesson(desk.memory, guard))
    assert BAD in desk.text() and guard.regex not in desk.text()
    desk.click("Details")
    assert guard.regex in desk.text()
    desk.click("Add a guard")
    assert desk.find("Language").value() == "python"
