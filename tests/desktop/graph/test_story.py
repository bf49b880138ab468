"""The focus: a story's cards and edges, and a generalization reviewed in the graph."""

from itertools import combinations

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox

from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit_desktop.graph.marks import mark
from afterwit_desktop.graph.story.telling import tell
from tests.support.big_store import fill
from tests.support.curating import add_all, lesson
from tests.support.nodes import add, days_ago


@pytest.fixture
def flat_desk(no_model, desk):
    desk.session.settings.setValue("graph/dimensions", "2d")
    return desk


def story_of(memory, record):
    return tell(memory, mark(memory.insights.graph(), memory.insights.problems()), record)


def edges(story):
    names = {step.key: step.heading.partition(" · ")[0] for step in story.steps}
    return {(names[link.source], link.label, names[link.target]) for link in story.links}


def test_a_story_runs_from_the_task_to_the_lesson_with_its_parent_above(flat_desk, store):
    child = fill(store, 52)[-1]
    board = flat_desk.go("graph", child).view.story.board
    assert edges(board.story) == {
        ("Task", "tried", "Attempt"),
        ("Task", "tried", "Fix"),
        ("Attempt", "failed with", "Failure"),
        ("Attempt", "retried as", "Fix"),
        ("Fix", "resulted in", "Outcome"),
        ("Failure", "taught", "Lesson"),
        ("Outcome", "supports", "Lesson"),
        ("Parent rule", "generalizes", "Lesson"),
    }
    at = {card.step.heading.partition(" · ")[0]: card for card in board.cards.values()}
    assert at["Task"].x() < at["Attempt"].x() < at["Failure"].x() < at["Lesson"].x()
    assert at["Parent rule"].geometry().bottom() < at["Lesson"].y()
    assert not any(a.geometry().intersects(b.geometry()) for a, b in combinations(at.values(), 2))
    agent = flat_desk.memory.show(child).stored.record.recorded_by
    assert (agent, "neutral") in at["Attempt"].step.badges
    QTest.mouseClick(at["Parent rule"], Qt.MouseButton.LeftButton)
    flat_desk.settle()
    assert ("Lesson", "is a case of", "Lesson") in edges(
        flat_desk.go("graph").view.story.board.story
    )


def test_a_lesson_with_no_attempts_is_told_by_its_cause_and_its_recurrences(memory, store):
    days = (30, 20, 1)
    failures = add(
        store, *(Failure(title="Disk full", occurred_at=days_ago(store, n)) for n in days)
    )
    record = Lesson(rule="Cap logs.", cause="Logs grow.", prevention="Rotate.", prevents=failures)
    add(store, record)
    story = story_of(memory, failures[1])
    assert edges(story) == {
        ("Failure", "caused by", "Cause"),
        ("Cause", "prevented by", "Prevention"),
        ("Prevention", "taught", "Lesson"),
    }
    assert [moment.record for moment in story.moments] == failures


def test_a_problem_with_no_lesson_ends_in_an_offer_to_write_one(flat_desk, store):
    failures = add(store, *(Failure(title="<b>Lint</b> hangs on start") for _ in range(5)))
    flat_desk.go("graph", failures[0])
    assert "Struck 5 times" in flat_desk.text() and "No lesson yet" in flat_desk.text()
    flat_desk.click("Write its lesson")
    assert flat_desk.dialog


def test_a_failed_run_is_quoted_by_its_error_and_not_by_its_last_line(no_model, memory, store):
    error = "ERROR:  canceling statement due to lock timeout"
    (lesson_id,) = add(store, Lesson(title="Build it concurrently"))
    output = f"{error}\nLINE 1: INSERT INTO customers\n        ^"
    (outcome,) = add(store, Outcome(exit_code=1, output=output, contradicts=(lesson_id,)))
    add(store, Attempt(outcome=outcome))
    quotes = {step.key: step.quote for step in story_of(memory, lesson_id).steps}
    assert quotes[outcome].split() == error.split()


def test_a_long_history_keeps_its_ends_and_counts_the_rest(memory, store):
    (subject,) = add(store, Lesson(title="Lock first"))
    outcomes = add(store, *(Outcome(supports=(subject,)) for _ in range(30)))
    attempts = add(store, *(Attempt(outcome=outcome) for outcome in outcomes))
    story = story_of(memory, subject)
    assert {attempts[0], attempts[-1]} <= {step.key for step in story.steps}
    assert story.left_out == ["26 attempts"]


def test_every_record_has_a_story_whose_cards_do_not_share_a_cell(no_model, memory, store):
    fill(store, 3)
    add(store, Outcome(), Attempt(), Lesson(), Failure())
    marks = mark(memory.insights.graph(), memory.insights.problems())
    for record in marks.graph.ids:
        steps = tell(memory, marks, record).steps
        cells = [(step.column, step.row + down) for step in steps for down in range(step.rows)]
        assert cells and len(cells) == len(set(cells))


def test_a_generalization_is_reviewed_with_its_members_around_the_rule(flat_desk, memory):
    members = add_all(memory, "http", "grpc", "smtp")
    item = memory.review.propose(members)
    board = flat_desk.go("graph", f"proposal:{item.id}").view.story.board
    across = [board.cards[member].x() for member in members]
    assert min(across) < board.cards["proposed rule"].x() < max(across)
    board.cards[members[2]].findChild(QCheckBox).click()
    flat_desk.settle()
    flat_desk.click("Approve")
    first, second, third = (lesson(memory, member).parent for member in members)
    assert first and first == second and not third


def test_a_proposed_rule_says_where_it_is_from_and_what_it_would_match(flat_desk, memory, store):
    rule = "### Fix\n\nGive every call a **deadline**."
    item = memory.review.propose(add(store, *(Lesson(title=name, rule=rule) for name in "AB")))
    page = flat_desk.go("graph", f"proposal:{item.id}").view.story
    flat_desk.click("Preview")
    step = page.board.story.steps[-1]
    assert step.text == "Give every call a deadline."
    assert "Copied from lesson" in flat_desk.text()
    assert memory.review.preview(item.id).summary in flat_desk.text()
