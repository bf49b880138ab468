from tests.support.cases import case

ANSWERS = {
    "What happened?": "A cron job ran twice",
    "Environment": "Python 3.12, cron",
    "What should have held?": "Invoices are sent once",
    "Where was that set?": "Billing policy",
    "What shows that it came first?": "The policy is from last year",
    "What did you see instead?": "Two invoices each",
    "What did it cost?": "Forty refunds",
    "What caused it, and how do you know?": "Two hosts ran the same crontab",
    "Component": "billing",
    "The rule for next time": "Take a lock before a scheduled job does anything.",
    "What prevents it?": "An advisory lock",
    "How can one check that?": "Start it twice",
}


def open_form(desk, answers=None):
    desk.session.invoke("remember-in-full")
    desk.settle()
    for label, text in (answers or {}).items():
        desk.fill(label, text)


def test_answering_the_four_questions_records_a_lesson_and_opens_it(desk):
    open_form(desk, ANSWERS)
    assert "4 of 4 questions answered" in desk.text()

    desk.click("Record")

    details = desk.window.current_screen.details
    assert desk.toast == "Lesson recorded"
    assert details.stored.record.rule == ANSWERS["The rule for next time"]
    assert details.failures[0].record.environment == {"python": "3.12", "cron": ""}


def test_an_unanswered_question_is_named_and_nothing_typed_is_lost(desk, memory):
    open_form(desk, ANSWERS | {"What did it cost?": ""})

    desk.click("Record")

    assert "Is there a mismatch to inspect" in desk.dialog.banner.text()
    assert desk.find("What did it cost?").property("invalid")
    assert memory.status().lessons == 0

    desk.fill("What did it cost?", "Two days")
    desk.click("Record")
    assert memory.status().lessons == 1


def test_a_changed_preference_is_no_failure(desk, memory):
    open_form(desk, ANSWERS)
    desk.find("What kind of event was it?").set_value("preference_update")

    desk.click("Record")

    assert "is no failure" in desk.dialog.banner.text()
    assert memory.status().lessons == 0


def test_mixed_feedback_asks_for_the_part_that_failed(desk):
    open_form(desk)
    assert "Which part broke" not in desk.text()

    desk.find("What kind of event was it?").set_value("mixed")

    assert "Which part broke" in desk.text()


def test_an_exact_repeat_is_counted(desk, memory):
    open_form(desk, ANSWERS)
    desk.click("Record")
    open_form(desk, ANSWERS)

    desk.click("Record")

    assert "occurrence 2" in desk.toast
    assert memory.status().lessons == 1


def test_text_that_is_too_long_is_refused_at_its_field(desk):
    open_form(desk, ANSWERS | {"Component": "x" * 600})

    desk.click("Record")

    assert "cause.component" in desk.dialog.banner.text()
    assert desk.find("Component").property("invalid")


def test_similar_lessons_appear_while_typing(desk, memory):
    memory.remember(case())
    open_form(desk)

    desk.fill("What happened?", "Unrotated log files filled the disk, no space left on device")

    assert "Rotate log files" in desk.text()


def test_a_closed_form_comes_back_until_its_draft_is_discarded(desk):
    open_form(desk, {"What happened?": "Half a thought"})
    desk.press("Esc")
    open_form(desk)
    assert desk.find("What happened?").text() == "Half a thought"

    desk.click("Discard the draft")
    desk.press("Esc")
    open_form(desk)

    assert desk.find("What happened?").text() == ""
