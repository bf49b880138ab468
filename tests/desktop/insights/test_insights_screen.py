import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from afterwit.model.nodes import Failure
from tests.support.cases import case
from tests.support.nodes import add, days_ago


@pytest.fixture
def failures(store):
    dated = (days_ago(store, days) for days in (0.5, 0.6, 45))
    return add(
        store, *(Failure(title="<b>Lint</b> hangs", component="CI", occurred_at=at) for at in dated)
    )


def listed(screen):
    return {row.id for row in screen.records.list.rows}


def test_an_empty_store_says_what_to_do(desk):
    desk.go("insights")
    assert "No insights yet" in desk.text()


def test_a_recurring_problem_opens_in_triage_with_the_failures_that_were_counted(failures, desk):
    desk.go("insights")
    desk.click_row("Recurring, with no lesson", 0)
    assert [row.id for row in desk.window.current_screen.detail.failures.rows] == failures


def test_a_column_of_a_trend_opens_the_failures_of_that_time(failures, desk):
    screen = desk.go("insights")
    desk.click("Week")
    place = screen.trends.column_area(0, 6).center().toPoint()
    QTest.mouseClick(screen.trends.viewport(), Qt.MouseButton.LeftButton, pos=place)
    desk.settle()
    assert listed(screen) == set(failures[:2])
    desk.click("Show in graph")
    assert set(desk.session.highlight.ids) == set(failures[:2])


def test_the_keyboard_follows_a_bar_to_search_and_to_review(memory, desk):
    memory.remember(case(), agent="Codex")
    memory.recall({"text": "center a div"})
    for chart, view in (("unanswered", "search"), ("backlog", "review")):
        desk.go("insights").charts[chart].setFocus()
        desk.press("Home")
        desk.press("Return")
        assert desk.session.navigation.place.view == view
    assert desk.session.query == "center a div"


def test_a_long_chart_unfolds(store, desk):
    add(store, *(Failure(title=f"{word} hangs", occurrences=2) for word in "ABCDEFG"))
    chart = desk.go("insights").charts["recurring"]
    assert len(chart.rows) == 5
    desk.click("All 7")
    assert len(chart.rows) == 7


def test_the_weekly_digest_is_copied_as_markdown(failures, desk):
    desk.go("insights")
    desk.click("Weekly summary")
    assert "<b>Lint</b> hangs" in desk.text()
    desk.click("Copy as Markdown")
    assert QGuiApplication.clipboard().text().startswith("# Afterwit digest")


def test_writing_a_groups_lesson_takes_it_off_the_chart(failures, desk):
    screen = desk.go("insights")
    assert screen.period.value() == "90"
    desk.click("Write its lesson…")
    desk.fill("Rule", "Give the linter a time limit.")
    desk.click("Promote")
    desk.go("insights")
    assert not screen.charts["recurring"].rows


def test_a_cost_keeps_its_fraction_and_a_quiet_period_denies_no_open_problem(store, desk):
    chore = Failure(title="Bump lint", details={"Status": "Open"}, occurred_at=days_ago(store, 50))
    add(store, chore)
    assert desk.go("insights").charts["worst"].rows[0].trailing == "0.25"
    desk.click("Week")
    assert "No open problem struck in this period." in desk.text()
