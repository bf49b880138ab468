import pytest

from afterwit import NotFound
from tests.support.cases import case
from tests.support.curating import LESSONS, add, add_all, lesson, only, recalled

SECRET = "zqxjvkwplumbago"


def files_with(home, word=SECRET):
    files = (path for path in home.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes().lower()]


def test_purge_erases_a_lesson_with_all_that_was_recorded_for_it(memory):
    leaky = case(
        summary=f"The job logged the password {SECRET}",
        observed={"error": f"login failed for {SECRET}"},
        cause={"recommended_change": f"Stop logging {SECRET}"},
        lesson={"rule": f"Never log {SECRET}."},
    )
    memory.remember(leaky | {"classification": "uncertain"})
    recorded, other = memory.remember(leaky), add(memory, "yaml")
    memory.review.edit(recorded.lesson_id, {"rule": "Never log passwords."})
    memory.review.report(recorded.lesson_id, "does_not_fit", query=f"rotate {SECRET}", wait=True)
    assert recalled(memory, f"login failed for {SECRET}") and memory.review.items()
    assert files_with(memory.home)

    memory.review.purge(recorded.lesson_id)

    assert files_with(memory.home) == []
    with pytest.raises(NotFound, match="purged"):
        memory.show(recorded.lesson_id)
    assert [item.lessons[0].id for item in memory.review.items()] == [other]
    digest = memory.status().state_digest
    memory.build_index(rebuild=True)
    assert memory.status().state_digest == digest and files_with(memory.home) == []


@pytest.mark.parametrize("is_undone", [False, True])
def test_purge_erases_a_parent_that_quotes_the_lesson(memory, is_undone):
    leaky = add(memory, "http", rule=f"Set a timeout on every request, {SECRET} too.")
    others = add_all(memory, "grpc", "smtp")
    receipt = memory.review.decide(only(memory, "generalization").id, "approve")
    if is_undone:
        memory.review.undo(receipt.event)

    assert receipt.lesson in memory.review.purge(leaky).ids

    assert files_with(memory.home) == []
    assert recalled(memory, LESSONS["grpc"].error)[0] == others[0]
    assert {each.id for each in only(memory, "generalization").lessons} == set(others)


def test_purge_keeps_a_parent_in_the_reviewers_own_words(no_model, memory):
    leaky, _ = add(memory, "http", error=f"The worker hung with {SECRET}"), add(memory, "grpc")
    words = dict.fromkeys(("title", "rule", "cause", "prevention"), "Calls need deadlines.")
    parent = memory.review.decide(only(memory, "generalization").id, "approve", fields=words).lesson

    memory.review.purge(leaky)

    assert lesson(memory, parent).state == "approved" and files_with(memory.home) == []


def test_purging_a_parent_keeps_its_children(no_model, memory):
    children = add_all(memory, "http", "grpc")
    item = only(memory, "generalization")
    parent = memory.review.decide(item.id, "approve", fields={"title": SECRET}).lesson

    memory.review.purge(parent)

    assert files_with(memory.home) == []
    assert recalled(memory, LESSONS["http"].error) == children[:1]


def test_another_lesson_with_the_same_error_is_named_and_kept(no_model, memory):
    packet, idle = add_all(memory, "packet", "idle")

    purged = memory.review.purge(packet)

    assert idle in [stored.id for stored in purged.also_in] and idle in purged.message
    assert memory.show(idle).failures


def test_purge_names_the_backups_that_hold_the_text(no_model, memory, tmp_path):
    add(memory, "stacking")
    memory.backups.create(tmp_path / "before")
    leaky = add(memory, "yaml", rule=SECRET)
    memory.backups.create(tmp_path / "after")

    assert memory.review.purge(leaky).backups == (tmp_path / "after",)


def test_purge_erases_a_look_up_that_quotes_the_lesson_and_missed_it(no_model, memory):
    leaky, _ = add(memory, "yaml", cause=f"It logs\n{SECRET}"), add(memory, "http")
    assert not recalled(memory, SECRET, mode="exact")
    unrelated = memory.recall({"text": "Rendered reports never arrive", "mode": "exact"})
    add(memory, "stacking", cause="It is rendered too early.")

    memory.review.purge(leaky)

    assert files_with(memory.home) == []
    assert memory._store.journal.get(unrelated.attempt_id).text


def test_purge_erases_a_parent_that_kept_only_a_short_line(no_model, memory):
    leaky, _ = add(memory, "http", verification=SECRET), add(memory, "grpc")
    words = dict.fromkeys(("title", "rule", "cause", "prevention"), "Calls need deadlines.")
    memory.review.decide(only(memory, "generalization").id, "approve", fields=words)

    memory.review.purge(leaky)

    assert files_with(memory.home) == []


@pytest.mark.parametrize("opening", ["Ask hunter2. ", "先问张三。"])
def test_purge_erases_a_parent_titled_with_the_rules_first_sentence(no_model, memory, opening):
    child = add(memory, "http", rule=f"{opening}Then set a timeout.")
    item = memory.review.propose([child, add(memory, "grpc", rule="Call `stub.with_deadline()`.")])
    own_words = dict.fromkeys(("cause", "prevention", "verification"), "")
    fields = own_words | {"rule": f"{opening}Then bound every call."}
    parent = memory.review.decide(item.id, "approve", fields=fields).lesson
    assert lesson(memory, parent).title == opening.removesuffix(". ")

    assert parent in memory.review.plan_purge(child).ids
