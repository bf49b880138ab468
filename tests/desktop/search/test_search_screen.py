import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from afterwit.model.changes import Create
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import new_id
from tests.support.cases import case
from tests.support.nodes import add

TRACE = """Exception in thread "main" java.lang.IllegalStateException: Shutdown in progress
\tat org.example.fs.HookRegistry.addHook(HookRegistry.java:{line})
\tat org.example.fs.FileSystemCache.get(FileSystemCache.java:3570)
\tat org.example.Main.main(Main.java:12)"""


def add_failures(store, *failures):
    creations = [Create(new_id(Failure), failure) for failure in failures]
    store.commit(creations, action="import")
    return [creation.id for creation in creations]


@pytest.fixture
def lesson(memory):
    return memory.remember(case()).lesson_id


@pytest.fixture
def report(store):
    failure = Failure(title="Cache breaks at exit", error=TRACE.format(line=301), component="fs")
    return add_failures(store, failure)[0]


@pytest.fixture
def screen(lesson, report, desk):
    return desk.window.current_screen


def shown(desk):
    return [row.id for row in desk.window.current_screen.list.rows]


def paste(desk, text):
    QApplication.clipboard().setText(text)
    desk.press("Ctrl+V")


def test_with_no_text_the_newest_records_are_listed(screen, desk, lesson, report):
    assert shown(desk)[0] == report
    assert lesson in shown(desk)


def test_typing_finds_a_lesson_before_the_word_is_finished_and_marks_it(screen, desk, lesson):
    QTest.keyClicks(desk.find("Search text"), "unbounded rotat")
    desk.settle()

    assert shown(desk)[0] == lesson
    assert any(word.lower().startswith("rotat") for word in screen.list.rows[0].marks)
    assert desk.find("Rule").toPlainText() == case()["lesson"]["rule"]


def test_a_pasted_stack_trace_finds_its_report_and_can_be_taken_away(screen, desk, report):
    paste(desk, TRACE.format(line=299))

    assert shown(desk)[0] == report
    assert "4 lines" in desk.text()
    assert report in desk.session.highlight.ids

    desk.press("Backspace")
    assert desk.session.query == ""


def test_a_far_off_record_is_no_match_until_someone_says_that_it_was_it(
    screen, desk, memory, lesson
):
    query = "cache warming for the storefront's product carousel images"
    desk.fill("Search text", query)
    assert "Nothing matches" in desk.text()

    desk.click("Show the nearest")
    desk.click_row("Results", shown(desk).index(lesson))
    assert "No match" in desk.text()
    assert desk.session.highlight.ids == ()

    desk.click("This was it")
    assert memory.show(lesson).stored.record.cues == (query,)


def test_beside_a_strong_match_the_faintest_wait_until_asked_for(no_model, desk, memory):
    memory.exchange.load_starter()
    desk.notice_changes()
    desk.fill("Search text", "A plain CREATE UNIQUE INDEX blocks writes on a busy table")
    folded = shown(desk)

    desk.click("Show more distant records")

    assert shown(desk)[0] == folded[0]
    assert len(shown(desk)) > len(folded)
    assert "Show more distant records" not in desk.text()


def test_filters_narrow_the_results_and_clear_in_one_step(screen, desk, lesson, report):
    desk.click("Lessons")
    assert shown(desk) == [lesson]

    desk.click("Clear filters")
    desk.find("Component").set_value("fs")
    desk.settle()
    assert shown(desk) == [report]

    desk.find("Evidence").set_value("verified")
    desk.settle()
    assert "Nothing fits these filters" in desk.text()


def test_arrows_choose_from_the_field_and_enter_opens(screen, desk):
    second = shown(desk)[1]

    desk.press("Down")
    assert desk.session.selection.ids == (second,)
    desk.press("Return")

    assert desk.window.current_screen.details.stored.id == second


def test_the_selection_is_shared_both_ways(screen, desk, lesson):
    desk.click_row("Results", 1, Qt.KeyboardModifier.ControlModifier)
    assert set(desk.session.selection.ids) == set(shown(desk)[:2])

    desk.session.selection.set([lesson])
    desk.settle()

    assert screen.list.selected_ids() == [lesson]
    assert screen.reader.page.details.stored.id == lesson


def test_a_record_that_nobody_chose_is_not_selected_on_other_screens(screen, desk, report):
    desk.go("insights")
    assert desk.session.selection.ids == ()

    desk.go("search")
    assert screen.reader.page.details.stored.id == report


def test_a_results_menu_has_the_records_actions(screen, desk):
    point = screen.list.rect().center()
    screen.list.contextMenuEvent(QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, point, point))
    desk.settle()

    menu = QApplication.activePopupWidget()
    titles = [action.text() for action in menu.actions()]
    menu.close()
    assert {"Open", "Copy as Markdown", "Copy link"} <= set(titles)


@pytest.mark.parametrize(
    "text",
    ["   ", '"disk AND NEAR( * -x:', "disk\0full", "<b>disk</b>", "a line of a log\n" * 70_000],
    ids=["blank", "fts syntax", "nul", "markup", "a megabyte"],
)
def test_odd_text_gets_results_or_a_clear_message(screen, desk, text):
    paste(desk, text)

    assert screen.results.query.text == text.lstrip().rstrip("\n")
    assert shown(desk) or "Nothing matches" in desk.text() or "cannot be searched" in desk.text()


def test_finding_nothing_offers_to_record_what_was_typed(screen, desk):
    desk.fill("Search text", "zyzzyva qwertzuiop")

    desk.click("Record this failure")

    assert desk.find("Error").toPlainText() == "zyzzyva qwertzuiop"


def test_scrolling_to_the_end_loads_more(desk, store):
    add_failures(store, *(Failure(title=f"Job {number} failed") for number in range(45)))
    desk.notice_changes()
    assert len(shown(desk)) == 30

    desk.find("Results").scrollToBottom()
    desk.settle()

    assert len(shown(desk)) == 45


def test_a_taller_window_is_filled_with_results(desk, store):
    add_failures(store, *(Failure(title=f"Job {number} failed") for number in range(20)))
    desk.notice_changes()
    desk.fill("Search text", "job failed")
    assert len(shown(desk)) == 10

    desk.window.resize(1280, 1150)
    desk.settle()

    assert len(shown(desk)) == 20


def test_with_only_weak_matches_the_query_can_be_recorded(screen, desk):
    desk.fill("Search text", "cache warming for the storefront's product carousel images")
    desk.click("Record this failure")
    assert desk.find("Error").toPlainText() == screen.query.text


def test_a_keyword_lists_its_records_without_a_figure(desk, store):
    add(store, Lesson(title="The handshake fails", rule="Renew the certificate in good time."))
    screen = desk.go("search", "certif")
    assert [(row.title, row.trailing) for row in screen.results.rows] == [
        ("The handshake fails", "")
    ]
    assert "1 match" in desk.text() and "Relevance" not in desk.text()


def test_a_rule_in_markdown_is_shown_without_its_marks_and_a_glob_stays(desk, store):
    rules = ("Restart the **whole** __main__:\n\n```\nsudo x <y>\n```", "Ignore **/build/** too.")
    written, plain = add(store, *(Lesson(title="Upgrades", rule=rule) for rule in rules))
    desk.go("record", written)
    shown = " ".join(desk.find("Rule").toPlainText().split())
    assert shown == "Restart the whole __main__: sudo x <y>"
    desk.go("record", plain)
    assert desk.find("Rule").toPlainText() == rules[1]
