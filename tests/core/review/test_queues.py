import time

import pytest

from afterwit import BadInput, NotFound, Refused
from tests.support.cases import case
from tests.support.curating import (
    DAY,
    LESSONS,
    add,
    add_all,
    add_evidence,
    lesson,
    only,
    outcome_of,
    recalled,
    travel,
)

pytestmark = pytest.mark.usefixtures("no_model")


def test_new_lessons_are_approved_or_retired(memory):
    first, second = add_all(memory, "stacking", "yaml")
    items = memory.review.items("new")

    memory.review.decide(items[0].id, "approve", reason="Seen it myself")
    memory.review.decide(items[1].id, "reject")

    assert (lesson(memory, first).state, lesson(memory, second).state) == ("approved", "retired")
    assert memory.review.items() == []
    latest, earlier = memory.review.decisions()
    assert latest.summary == f"Retired: “{LESSONS['yaml'].title}”"
    assert (earlier.by, earlier.reason) == (memory.name, "Seen it myself")


@pytest.mark.parametrize("second", ["approve", "reject", "defer"])
def test_deciding_twice_changes_nothing(memory, second):
    add(memory, "yaml")
    item = only(memory, "new")
    memory.review.decide(item.id, "approve")
    before = memory.status()

    with pytest.raises(Refused, match="has decided that already: approved"):
        memory.review.decide(item.id, second)

    assert memory.status() == before


@pytest.mark.parametrize("queue", ["new", "generalization"])
def test_an_item_whose_lesson_changed_meanwhile_is_refused(memory, queue):
    http, _ = add_all(memory, "http", "grpc")
    item = memory.review.items(queue)[0]
    memory.review.edit(http, {"rule": "Set a short timeout on every request to another service."})
    before = memory.status()

    with pytest.raises(Refused, match=f"changed after.*{memory.review.items(queue)[0].id}"):
        memory.review.decide(item.id, "approve")

    assert memory.status() == before


def test_an_item_whose_lesson_was_retired_meanwhile_is_refused(memory):
    http, _ = add_all(memory, "http", "grpc")
    item = only(memory, "generalization")
    memory.review.set_state([http], "retired")

    with pytest.raises(Refused, match="no longer open"):
        memory.review.decide(item.id, "approve")


def test_a_lessons_id_decides_its_own_item_and_never_a_group(memory):
    add(memory, "http", source_id="T-1")
    add(memory, "grpc")

    memory.review.decide("T-1", "approve")

    assert lesson(memory, "T-1").state == "approved"
    with pytest.raises(Refused, match="Name an item: group-"):
        memory.review.decide("T-1", "approve")


def test_unknown_ids_and_choices_are_explained(memory):
    add(memory, "yaml")
    with pytest.raises(NotFound, match="review list"):
        memory.review.decide("nothing\0\ud800", "approve")
    with pytest.raises(BadInput, match="Choose approve, reject"):
        memory.review.decide(only(memory, "new").id, "merge")
    with pytest.raises(BadInput, match="changes no fields"):
        memory.review.decide(only(memory, "new").id, "reject", fields={"rule": "Lost?"})


def test_a_bulk_decision_is_all_or_nothing_and_one_undo(memory):
    ids = add_all(memory, "stacking", "yaml", "packet")
    items = [item.id for item in memory.review.items("new")]
    memory.review.edit(ids[2], {"rule": "Send smaller rows."})
    with pytest.raises(Refused):
        memory.review.decide_all(items, "approve")
    assert memory.review.counts()["new"] == 3

    receipt = memory.review.decide_all(items[:2], "approve")
    assert memory.review.counts()["new"] == 1
    memory.review.undo(receipt.event)

    assert memory.review.counts()["new"] == 3


def test_a_duplicate_is_superseded_by_the_one_that_is_kept(memory):
    first = add(memory, "yaml", tags=("config",))
    second = add(memory, "yaml", title="An unquoted NO becomes False", tags=("i18n",))

    memory.review.decide(only(memory, "duplicate").id, "approve", members=[second])

    assert (lesson(memory, first).state, lesson(memory, first).successor) == ("superseded", second)
    assert lesson(memory, second).tags == ("i18n", "config")
    assert recalled(memory, LESSONS["yaml"].error) == [second]


def test_lessons_that_differ_are_not_called_duplicates_again(memory):
    add_all(memory, "yaml", "yaml")
    memory.review.decide(only(memory, "duplicate").id, "reject")
    add(memory, "stacking")
    assert memory.review.items("duplicate") == []


def test_age_alone_queues_a_lesson_but_leaves_it_in_recall(memory):
    old = add(memory, "yaml", state="approved", occurred_at=time.time() - 400 * DAY)
    add(memory, "stacking", state="approved")

    item = only(memory, "stale")
    assert "400 days" in item.why and recalled(memory, LESSONS["yaml"].error) == [old]
    memory.review.decide(item.id, "approve")

    assert lesson(memory, old).state == "stale"
    assert recalled(memory, LESSONS["yaml"].error) == []


def test_fresh_evidence_or_an_approval_keeps_a_lesson_out_of_the_stale_queue(memory):
    long_ago = time.time() - 400 * DAY
    supported = add(memory, "yaml", state="approved", occurred_at=long_ago)
    add_evidence(memory, supported, "verified")
    memory.review.decide(add(memory, "stacking", occurred_at=long_ago), "approve")

    assert memory.review.items("stale") == []


def test_a_review_date_comes_due_and_a_lesson_that_holds_gets_a_new_one(memory):
    owned = add(memory, "yaml", state="approved")
    memory.review.edit(owned, {"owner": "platform", "review_at": time.time() + 30 * DAY})
    assert memory.review.items("stale") == []
    travel(memory, 33)

    item = only(memory, "stale")
    assert item.why == "platform’s review date was 3 days ago."
    memory.review.decide(item.id, "reject")

    assert memory.review.items("stale") == []
    travel(memory, 366)
    assert only(memory, "stale").id != item.id


def test_evidence_against_a_lesson_suggests_a_version_range(memory):
    split = add(memory, "yaml", state="approved")
    add_evidence(memory, split, "verified", python="3.11.4")
    add_evidence(memory, split, "contradicted", python="3.12.1")

    item = only(memory, "conflict")
    assert item.suggested_versions == {"python": "<3.12"}
    memory.review.decide(item.id, "approve")

    assert memory.review.items("conflict") == []
    error = LESSONS["yaml"].error
    assert recalled(memory, error, environment={"python": "3.11.9"}) == [split]
    assert recalled(memory, error, environment={"python": "3.12.1"}) == []


def test_dismissed_evidence_stays_dismissed_until_more_comes(memory):
    doubted = add(memory, "yaml", state="approved")
    add_evidence(memory, doubted, "contradicted")
    memory.review.decide(only(memory, "conflict").id, "reject")
    assert memory.review.items("conflict") == []

    add_evidence(memory, doubted, "contradicted")

    assert len(only(memory, "conflict").evidence) == 1


def test_a_retired_lesson_whose_failure_came_back_is_a_conflict(memory):
    first = memory.remember(case())
    memory.review.report_outcome(outcome_of(first.lesson_version_id, "false_positive"))
    assert memory.review.items() == []

    again = memory.remember(case())

    item = only(memory, "conflict")
    assert [failure.id for failure in item.evidence] == [again.incident_id]
    assert lesson(memory, first.lesson_id).state == "retired"
    restored = memory.review.decide(item.id, "approve")
    assert lesson(memory, first.lesson_id).state == "approved"
    memory.review.undo(restored.event)
    assert only(memory, "conflict").id == item.id


def test_a_retired_lesson_that_is_learnt_again_is_a_conflict(memory):
    memory.review.set_state([add(memory, "yaml")], "retired")
    travel(memory, 1)
    relearnt = add(memory, "yaml", title="An unquoted NO becomes False")

    item = only(memory, "conflict")
    assert [each.id for each in item.evidence] == [relearnt]
    memory.review.decide(item.id, "reject")
    assert memory.review.items("conflict") == []


@pytest.mark.parametrize(("choice", "rule"), [("approve", "Second."), ("reject", "First.")])
def test_two_edits_of_one_field_wait_as_a_conflict(memory, choice, rule):
    base = memory.show(add(memory, "yaml")).stored
    memory.review.edit(base, {"rule": "First."})
    assert memory.review.edit(base, {"rule": "Second.", "owner": "ops"}).is_waiting

    item = only(memory, "conflict")
    assert [(c.field, c.before, c.after) for c in item.changes] == [("rule", "First.", "Second.")]
    receipt = memory.review.decide(item.id, choice)

    assert (lesson(memory, base.id).rule, lesson(memory, base.id).owner) == (rule, "ops")
    assert memory.review.items("conflict") == []
    memory.review.undo(receipt.event)
    assert only(memory, "conflict").id == item.id
