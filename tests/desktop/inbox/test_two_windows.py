"""Two people, each at their own window, with a real server between them."""

import pytest
from PySide6.QtTest import QTest

from afterwit_desktop.inbox import herald
from afterwit_desktop.shell.tray import Tray
from tests.support.curating import LESSONS, add, add_all, lesson, recalled
from tests.support.teams import Crew, share

ERROR = "psycopg2.errors.LockNotAvailable: canceling statement due to lock timeout on orders"
RULE = "Create indexes on live tables with CONCURRENTLY, outside a transaction."


@pytest.fixture
def crew(no_model, server, tmp_path):
    with Crew(server.url, tmp_path) as founded:
        yield founded


def sync(*desks):
    for desk in desks:
        desk.session.invoke("sync")
        desk.settle()
        desk.notice_changes()


def badge(desk, screen):
    return desk.window.sidebar.places[screen].count.text()


def test_an_author_is_shown_how_a_teammate_reworded_their_lesson(crew, open_desk):
    ben = crew.add("Ben")
    share(ben, yaml := add(ben, "yaml"))
    crew.sync()
    crew.lead.review.edit(yaml, {"rule": "Quote codes in YAML."})
    crew.sync()
    desk = open_desk(ben)

    desk.go("inbox")
    desk.click_row("Notices", 0)

    assert "lead changed its rule" in desk.text() and "Quote strings codes in YAML." in desk.text()


def test_a_lesson_is_captured_shared_sent_back_corrected_approved_and_recalled(crew, open_desk):
    ben, cy = open_desk(crew.add("Ben")), crew.add("Cy")
    lead = open_desk(crew.lead)

    ben.click("Record a failure")
    ben.fill("Error", ERROR)
    ben.fill("Rule", "Be careful with indexes.")
    ben.click("Record")
    (lesson_id,) = [item.lessons[0].id for item in ben.memory.review.items("new")]
    ben.go("record", lesson_id)
    ben.click("Share…")
    ben.click("Share")
    sync(ben, lead)
    assert (badge(lead, "review"), badge(ben, "review")) == ("1", "")
    assert recalled(lead.memory, ERROR) == [] and recalled(ben.memory, ERROR) == [lesson_id]

    lead.go("review")
    assert "Unanswered: 4 of the 4 questions" in lead.text()
    lead.press("B")
    lead.fill("What should change?", "Say what to do, <b>exactly</b>.")
    lead.click("Send back")
    assert "Nothing to review" in lead.text()
    sync(lead, ben)

    assert badge(ben, "inbox") == "1"
    ben.go("inbox")
    ben.press("J")
    assert "lead requested changes" in ben.text() and "<b>exactly</b>" in ben.text()
    assert badge(ben, "inbox") == ""
    ben.click("Correct it…")
    ben.fill("Rule", RULE)
    ben.click("Save")
    ben.press("C")
    QTest.keyClicks(ben.find("Your comment"), "Done, @le")
    ben.press("Return")
    ben.press("Ctrl+Return")
    sync(ben, lead)

    lead.go("inbox")
    assert "Ben mentioned you: Done, @lead" in lead.text()
    lead.click_row("Notices", 1)
    lead.click("Open in Review")
    change = lead.find("Change to rule").toPlainText()
    assert "careful" in change and "CONCURRENTLY" in change
    lead.press("A")
    sync(lead, ben)
    cy.team.sync()

    assert "lead approved it" in ben.text() and lesson(cy, lesson_id).rule == RULE
    assert recalled(lead.memory, ERROR) == recalled(cy, ERROR) == [lesson_id]


def test_the_tray_tells_of_news_once_unless_it_is_switched_off(crew, open_desk, qtbot, monkeypatch):
    monkeypatch.setattr(herald, "GATHER_MS", 0)
    ben, yaml = crew.add("Ben"), add(crew.lead, "yaml")
    share(crew.lead, yaml)
    crew.sync()
    desk, shown = open_desk(crew.lead), []
    tray = Tray(desk.window)
    tray.showMessage = lambda title, text, _: shown.append((title, text))
    desk.window.isActiveWindow = lambda: False
    herald.Herald(desk.session)
    desk.settle()

    def arrive(text, tip):
        ben.review.comment(yaml, text)
        crew.sync()
        desk.notice_changes()
        qtbot.waitUntil(lambda: tray.toolTip() == tip, timeout=60_000)

    arrive("First", "Afterwit: 1 unread")
    assert shown == [(LESSONS["yaml"].title, "Ben commented")]
    desk.go("inbox")
    desk.press("J")
    desk.press("E")
    assert "Nothing waits for you" in desk.text()
    desk.click("Undo")
    assert "Ben commented: First" in desk.text()
    qtbot.waitUntil(lambda: tray.toolTip() == "Afterwit", timeout=60_000)

    desk.session.invoke("settings", "Inbox")
    desk.click("Tell me from the tray when something arrives")
    arrive("Second", "Afterwit: 1 unread")
    assert len(shown) == 1


def test_items_are_assigned_and_filtered_and_a_comment_survives_a_look_around(no_model, desk):
    packet, *_ = add_all(desk.memory, "packet", "stacking", "yaml")
    desk.go("review", "new")
    rows = desk.find("Open items")
    desk.press("I")
    desk.click("Assign")
    assert desk.memory.show(packet).assignee == desk.memory.name

    desk.fill("Your comment", "Half a thought")
    desk.click_row("Open items", 1)
    assert desk.find("Your comment").text() == ""
    desk.find("Assignee").set_value("me")
    desk.settle()
    assert [each.title for each in rows.rows] == [LESSONS["packet"].title]
    assert desk.find("Your comment").text() == "Half a thought"

    desk.fill("Filter", "norway")
    assert "No item fits" in desk.text()
    desk.find("Assignee").set_value("nobody")
    desk.settle()
    assert [each.title for each in rows.rows] == [LESSONS["yaml"].title]


def test_commenting_from_elsewhere_opens_the_page_at_the_box(no_model, desk):
    yaml = add(desk.memory, "yaml")
    desk.session.invoke("comment", [yaml])
    desk.settle()
    assert desk.window.focusWidget() is desk.find("Your comment")
