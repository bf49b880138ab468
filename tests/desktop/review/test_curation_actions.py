import pytest

from afterwit.model.changes import Create
from afterwit.model.nodes import Failure
from afterwit.model.records import new_id
from afterwit_desktop.pages.actions import actions_for
from tests.support.curating import LESSONS, add, add_all, lesson, only

pytestmark = pytest.mark.usefixtures("no_model")


def invoke(desk, action, *ids):
    desk.notice_changes()
    desk.session.invoke(action, list(ids))
    desk.settle()


def test_an_edit_shows_in_the_history_and_is_undone_there(desk, memory):
    yaml = add(memory, "yaml")
    invoke(desk, "edit", yaml)
    desk.fill("Rule", "Quote every string in YAML.")
    desk.fill("Review on", "2999-01-31")
    desk.fill("Reason", "Clearer")
    desk.click("Save")
    assert lesson(memory, yaml).review_at > 0

    invoke(desk, "history", yaml)
    assert "Clearer" in desk.text() and "every string" in desk.find("Change to rule").toPlainText()
    desk.click("Undo this")

    assert lesson(memory, yaml).rule == LESSONS["yaml"].rule


def test_a_refused_edit_keeps_what_was_typed(desk, memory):
    invoke(desk, "edit", add(memory, "yaml"))
    desk.fill("Cause", "A long explanation")
    desk.fill("Rule", " ")

    desk.click("Save")

    assert "needs a rule" in desk.text() and desk.find("Cause").text() == "A long explanation"


def test_both_reports_are_made_from_a_lesson(desk, memory):
    yaml = add(memory, "yaml")
    desk.notice_changes()
    desk.go("search", "Norway flag emoji")
    invoke(desk, "report-does-not-fit", yaml)
    desk.click("Report")
    invoke(desk, "report-never-a-failure", yaml)
    desk.fill("Note", "It was a preference")
    desk.click("Report")

    desk.go("record", yaml)

    assert "It was a preference" in desk.text() and "Norway flag emoji" in desk.text()
    assert lesson(memory, yaml).state == "retired"


def test_selected_lessons_are_tagged_and_proposed_together(desk, memory):
    ids = add_all(memory, "yaml", "stacking", tags=("old",))
    invoke(desk, "edit-all", *ids)
    desk.fill("Tags", "web, q3")
    desk.click("Save")

    invoke(desk, "generalize", *ids)

    assert [lesson(memory, key).tags for key in ids] == [("old", "web", "q3")] * 2
    assert "Merged rule" in desk.text() and len(only(memory, "generalization").lessons) == 2


def test_a_lesson_is_superseded_by_one_that_is_looked_up(desk, memory):
    packet, idle = add_all(memory, "packet", "idle")
    invoke(desk, "supersede", packet)
    desk.fill("Find a lesson", "first query of the morning")

    desk.click("Replace")

    assert lesson(memory, packet).successor == idle


def test_a_failure_is_promoted(desk, memory, store):
    failure = new_id(Failure)
    store.commit([Create(failure, Failure(title="Descriptors run out"))], action="import")
    invoke(desk, "promote", failure)
    desk.fill("Rule", "Close streams on every path.")

    desk.click("Promote")

    promoted = only(memory, "new").lessons[0].record
    assert (promoted.title, promoted.prevents) == ("Descriptors run out", (failure,))


def test_promoting_is_offered_while_a_failure_has_no_live_lesson(desk, memory, store):
    def is_offered():
        return "promote" in [a.name for a in actions_for(desk.session, [memory.show(failure)])]

    failure = new_id(Failure)
    store.commit([Create(failure, Failure(title="Descriptors run out"))], action="import")
    assert is_offered()
    promoted = memory.review.promote(failure, {"rule": "Close streams on every path."}).lesson
    assert not is_offered()
    memory.review.set_state([promoted], "retired", reason="The streams were not the cause")
    assert is_offered()


def test_purge_lists_what_goes_and_then_the_backups(desk, memory, tmp_path):
    yaml = add(memory, "yaml")
    memory.backups.create(tmp_path / "nightly")
    invoke(desk, "purge", yaml)
    assert "Purge 2 records?" in desk.text() and memory.status().lessons == 1

    desk.click("Purge")

    assert str(tmp_path / "nightly") in desk.text() and memory.status().lessons == 0
