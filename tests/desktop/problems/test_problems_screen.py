import pytest

from afterwit.model.nodes import Failure, Lesson
from tests.support.nodes import add, days_ago

TITLES = ("<b>Lint</b> hangs", "The cache is cold", "Logins time out")


@pytest.fixture
def failures(no_model, store):
    """Three problems, of three, two and one."""
    return [
        add(
            store,
            *(Failure(title=title, occurred_at=days_ago(store, 90 + n)) for n in range(count)),
        )
        for title, count in zip(TITLES, (3, 2, 1), strict=True)
    ]


def titles(screen):
    return [row.title for row in screen.list.rows]


def chosen(screen):
    return [problem.title for problem in screen.list.chosen()]


def test_an_empty_store_says_what_to_do(no_model, desk):
    desk.go("problems")
    assert "No problems yet" in desk.text()


def test_the_keyboard_ignores_undoes_and_writes_a_lesson(failures, desk):
    screen = desk.go("problems")
    assert titles(screen) == list(TITLES)
    desk.press("I")
    assert (titles(screen), chosen(screen)) == (list(TITLES[1:]), [TITLES[1]])
    desk.press("U")
    desk.press("W")
    desk.fill("Rule", "Warm the cache before a release.")
    desk.press("Ctrl+Return")
    assert titles(screen) == [TITLES[0], TITLES[2]]
    desk.go("problems", failures[1][0])
    assert (screen.views.value(), chosen(screen)) == ("covered", [TITLES[1]])
    assert "Warm the cache before a release." in desk.text()


def test_the_keyboard_merges_renames_and_splits(failures, desk):
    screen = desk.go("problems")
    desk.press("Shift+Down")
    desk.press("M")
    assert [problem.count for problem in screen.list.problems] == [5, 1]
    desk.press("R")
    desk.fill("Name", "CI is slow")
    desk.press("Return")
    desk.press("Return")
    desk.press("S")
    assert [problem.count for problem in screen.list.problems] == [4, 1, 1]
    assert chosen(screen) == ["CI is slow"]


def test_a_lesson_and_a_twin_are_found_by_typing(failures, store, desk):
    (lesson,) = add(store, Lesson(title="Give the linter a limit", rule="Lint with a time limit."))
    screen = desk.go("problems")
    for key, field, words in (("M", "Find a problem", "logins"), ("L", "Find a lesson", "linter")):
        desk.press(key)
        desk.fill(field, words)
        desk.press("Return")
    assert titles(screen) == [TITLES[1]]
    assert desk.memory.insights.triage.find(failures[2][0]).lessons == (lesson,)


def test_what_came_back_leads_until_it_is_handled(failures, store, desk):
    add(store, Lesson(prevents=(failures[1][1],), occurred_at=days_ago(store, 90.5)))
    screen = desk.go("problems")
    assert (titles(screen)[0], screen.list.rows[0].badges[-1][0]) == (TITLES[1], "Came back")
    desk.press("H")
    assert TITLES[1] not in titles(screen)


def test_an_assigned_problem_is_found_by_its_assignee(failures, memory, desk):
    memory.name = "Mia"
    screen = desk.go("problems")
    desk.press("J")
    desk.press("A")
    desk.press("Return")
    desk.fill("Filter", "mia")
    assert titles(screen) == [TITLES[1]]


def test_a_long_report_does_not_end_in_a_heading(no_model, store, desk):
    told = "The hub was slow.\n\n## Timeline\n\n### Monday\n\n" + "We looked. " * 100
    add(store, Failure(title="Slow hub", description=told, read_as="account"))
    desk.go("problems")
    assert "The hub was slow." in desk.text() and "Timeline" not in desk.text()
