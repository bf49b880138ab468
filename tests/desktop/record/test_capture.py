import os

from PySide6.QtGui import QGuiApplication, QImage

from afterwit.api.capture import MAX_SCREENSHOT_BYTES
from tests.support.cases import case

ERROR = """Traceback (most recent call last):
  File "billing/run.py", line 31, in send
psycopg.errors.DeadlockDetected: deadlock detected on invoices"""


def paste(desk, content):
    clipboard = QGuiApplication.clipboard()
    (clipboard.setText if isinstance(content, str) else clipboard.setImage)(content)
    desk.press("Ctrl+V")


def noise(side):
    return QImage(os.urandom(side * side * 3), side, side, QImage.Format.Format_RGB888).copy()


def on_show(desk):
    return desk.window.current_screen.details


def test_a_paste_and_two_keys_record_an_unsolved_failure(desk, memory):
    desk.press("Ctrl+N")
    paste(desk, ERROR)
    assert "Nothing like it so far" in desk.text()
    desk.press("Return")

    failure = on_show(desk).stored.record
    assert (failure.error, failure.title) == (ERROR, ERROR.splitlines()[-1])
    assert (desk.dialog, desk.toast) == (None, "Recorded as an unsolved failure")
    assert memory.status().lessons == 0
    assert "Drafts" not in desk.text()


def test_a_rule_makes_a_proposed_lesson_whose_open_questions_can_be_answered(desk):
    desk.click("Record a failure")
    desk.fill("Error", ERROR)
    desk.fill("Rule", "Lock invoices in the order of their ids.")
    desk.press("Return")
    assert on_show(desk).stored.record.state == "proposed"
    assert "Unanswered: 4 of the 4 questions" in desk.text()

    desk.click("Answer…")
    desk.fill("What did it cost?", "Forty late invoices")
    desk.fill("What caused it, and how do you know?", "The log names both transactions")
    desk.click("Save")

    assert "Unanswered: 2 of the 4 questions" in desk.text()
    assert on_show(desk).failures[0].record.impact == "Forty late invoices"


def test_a_known_error_is_shown_first_and_can_be_counted_as_a_repeat(desk, memory):
    lesson = memory.add({"error": ERROR, "rule": "Lock invoices in id order."}).lesson_id
    desk.press("Ctrl+N")
    paste(desk, ERROR)
    assert "Lock invoices in id order." in desk.text()

    desk.click("It happened again")

    assert memory.show(lesson).occurrences == 2


def test_a_refusal_leaves_the_form_as_it_was(desk, memory):
    desk.session.invoke("remember", ERROR)
    desk.fill("Rule", "TBD")
    desk.press("Return")

    assert "placeholder" in desk.dialog.banner.text()
    assert (desk.find("Error").text(), memory.status().failures) == (ERROR, 0)


def test_a_pasted_screenshot_comes_with_a_warning_and_is_reduced_to_the_limit(desk, memory):
    desk.press("Ctrl+N")
    paste(desk, noise(900))
    assert "Masking cannot read a screenshot" in desk.text()
    desk.press("Return")

    [file] = memory.capturing.screenshots(on_show(desk).screenshots)
    assert 0 < len(file) <= MAX_SCREENSHOT_BYTES
    assert desk.find("Screenshot 1").isEnabled()


def test_escape_keeps_a_masked_draft_that_another_window_finds(desk, memory, open_desk):
    desk.press("Ctrl+N")
    paste(desk, f"{ERROR}\npassword=hunter2-Secret9")
    paste(desk, noise(20))
    desk.press("Esc")
    assert desk.toast == "Kept as a draft"
    desk.window.close()

    later = open_desk(memory)
    later.click("Drafts")

    assert later.find("Error").text() == f"{ERROR}\npassword=[masked]"
    assert later.find("Screenshot 1")


def test_a_draft_is_on_disk_while_its_form_is_still_open(desk, memory, qtbot):
    desk.press("Ctrl+N")
    paste(desk, ERROR)

    qtbot.waitUntil(lambda: memory.capturing.drafts.latest("remember") is not None, timeout=30_000)


def test_an_error_pasted_over_a_draft_gets_none_of_it_and_leaves_it_kept(desk, memory):
    desk.session.invoke("remember", ERROR)
    desk.fill("Rule", "Lock invoices in id order.")
    desk.press("Esc")

    desk.press("Ctrl+N")
    paste(desk, "OSError: No space left on device")
    desk.press("Return")

    assert on_show(desk).stored.record.error == "OSError: No space left on device"
    assert memory.status().lessons == 0
    desk.press("Ctrl+N")
    assert desk.find("Rule").text() == "Lock invoices in id order."


def test_the_four_questions_take_over_what_was_typed(desk, memory):
    desk.session.invoke("remember", ERROR)
    desk.fill("Rule", "Lock invoices in id order.")

    desk.click("Answer the four questions…")

    assert desk.find("Error or stack trace").text() == ERROR
    assert [kept.form for kept in memory.capturing.kept_drafts()] == ["remember-in-full"]


def test_an_edit_survives_escape_and_says_when_the_lesson_changed_meanwhile(desk, memory):
    lesson = memory.remember(case()).lesson_id
    desk.session.invoke("edit", [lesson])
    desk.settle()
    desk.fill("Rule", "Rotate **daily** with `logrotate`.")
    desk.press("Esc")
    memory.review.edit(lesson, {"rule": "Rotate logs weekly.", "owner": "Dana"})

    desk.session.invoke("edit", [lesson])
    desk.settle()
    assert "were changed since" in desk.text()
    desk.click("Preview")
    assert "Rotate daily with logrotate." in desk.text()
    desk.click("Save")

    saved = memory.show(lesson).stored.record
    assert (saved.rule, saved.owner) == ("Rotate **daily** with `logrotate`.", "Dana")
    assert "Drafts" not in desk.text()


def test_escape_asks_first_in_a_dialog_that_keeps_no_draft(desk, memory):
    desk.session.invoke("report-does-not-fit", [memory.remember(case()).lesson_id])
    desk.settle()
    desk.fill("Query", "A long query")

    desk.press("Esc")
    desk.click("Cancel")

    assert desk.find("Query").text() == "A long query"
