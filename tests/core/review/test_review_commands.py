import re

import pytest

from tests.support.curating import LESSONS, PASSING_CHECK, add, lesson, outcome_of

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.fixture
def pair(memory):
    return [add(memory, name, source_id=name) for name in ("http", "grpc")]


def test_a_proposal_is_listed_shown_approved_and_undone(cli, memory, pair):
    item, *new = cli.json("review", "list", "--json")["items"]
    assert [each["queue"] for each in (item, *new)] == ["generalization", "new", "new"]
    assert {each["source_id"] for each in item["lessons"]} == {"http", "grpc"}
    assert "Draft: " in cli("review", "show", item["id"]).stdout
    assert "with the specifics of" in cli("review", "preview", item["id"]).stdout

    said = cli(
        "review", "approve", item["id"], "--rule", "Time out.", "--reason", "One rule"
    ).stdout

    assert lesson(memory, lesson(memory, "http").parent).rule == "Time out."
    assert "decided that already" in cli("review", "reject", item["id"], status=1).stderr
    assert "Reason: One rule" in cli("review", "log").stdout
    cli("undo", re.search(r"afterwit undo (\w+)", said)[1])
    assert lesson(memory, "http").parent == ""


def test_clusters_speak_the_wire_format(cli, memory, pair):
    run = cli.json("cluster", "propose")
    assert (run["lesson_count"], run["proposal_count"], run["semantic"]) == (2, 1, False)
    request = {
        "run_id": run["run_id"],
        "cluster_key": run["clusters"][0]["key"],
        "decision": "accept",
        "rationale_code": "same_rule",
        "supporting_lesson_version_ids": run["clusters"][0]["lesson_version_ids"],
    }
    assert cli.json("cluster", "review", input=request, status=2)["field"] == "generalized_lesson"
    request["generalized_lesson"] = {"title": "Deadlines", "rule": "Give calls a deadline."}

    first, again = (cli.json("cluster", "review", input=request) for _ in range(2))

    assert (first["status"], first["retrieval_status"]) == ("recorded", "active")
    assert lesson(memory, "http").parent == first["lesson_id"] == again["lesson_id"]
    assert (again["duplicate"], again["event_id"]) == (True, first["event_id"])
    assert "error" in cli.json("cluster", "propose", "--threshold", "nan", status=2)


def test_outcome_answers_in_json_whatever_it_is_given(cli, pair):
    answer = cli.json("outcome", input=outcome_of("http", "stale"))
    assert (answer["lesson_id"], answer["retrieval_status"]) == (pair[0], "stale")
    assert cli.json("outcome", input="[1", status=2)["retryable"]


def test_lessons_are_edited_reported_and_narrowed(cli, memory, pair):
    cli("lesson", "edit", "http", "grpc", "--tag", "network", "--review-on", "2999-01-31")
    cli("lesson", "report", "http", "never-a-failure", "--wait")
    (item,) = memory.review.items("false_positive")

    cli("review", "decide", "narrow", item.id, "--version", "ruby <3")

    assert (lesson(memory, "http").versions, lesson(memory, "grpc").tags) == (
        {"ruby": "<3"},
        ("network",),
    )
    history = cli("lesson", "history", "http").stdout
    assert "versions: {+ruby <3+}" in history and "review_at: {+2999-01-31+}" in history
    cli("lesson", "supersede", "http", "--by", "grpc")
    assert "cycle" in cli("lesson", "supersede", "grpc", "--by", "http", status=1).stderr


def test_purge_asks_first(cli, memory, pair):
    assert LESSONS["http"].title in cli("purge", "http", status=2).stderr
    assert memory.status().lessons == 2

    assert "No known backup" in cli("purge", "http", "--yes").stdout

    assert memory.status().lessons == 1


def test_a_reviewer_sees_all_that_they_approve_and_what_a_decision_changed(cli, memory):
    add(memory, "http", source_id="http", check=PASSING_CHECK)

    shown = cli("review", "show", "http").stdout
    cli("review", "approve", "http", "--owner", "ops")

    assert LESSONS["http"].prevention in shown and PASSING_CHECK.reproduce in shown
    assert "Evidence: reported" in shown
    assert "owner: {+ops+}" in cli("review", "log").stdout
