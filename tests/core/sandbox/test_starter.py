import pytest

from afterwit.exchange.starter import starter_recordings, starter_stories
from afterwit.model.checks import check_hash
from afterwit.model.kinds import NODE_KINDS
from afterwit.sandbox.steps import RunOptions
from afterwit.sandbox.trials import run_check
from tests.support.checks import add_lesson


def kinds(store):
    return {kind for (kind,) in store.database.query("SELECT DISTINCT kind FROM records")}


@pytest.mark.parametrize("story", starter_stories(), ids=lambda story: story.id)
def test_starter_lesson_is_true(story):
    recording = starter_recordings()[story.id]
    assert recording.check_hash == check_hash(story.check), "run tests.support.record_starter"
    assert story.error in recording.reproduce.output
    trial = run_check(story.check, RunOptions())
    assert trial.verdict == "verified", trial


def test_starter_lessons_have_full_chains_and_none_is_verified_before_a_run(memory, store):
    assert memory.exchange.load_starter() == len(starter_stories()) >= 25
    assert kinds(store) == set(NODE_KINDS)
    assert memory.runs.history() == []
    for story in starter_stories():
        details = memory.show(f"starter-{story.id}")
        [chain] = details.chains
        assert all([chain.solution, chain.failed_attempt, chain.failure, chain.task])
        assert not chain.agent.record.is_person
        assert details.assessment.tier == "imported"
        assert details.stored.record.check == story.check


def test_demo_repeats_without_adding_and_is_removed_in_one_step(no_model, cli, memory, store):
    own = add_lesson(store)
    count = cli.json("demo", "--json")["lessons"]
    assert cli.json("demo", "--json") == {"lessons": 0}
    memory.runs.verify(["starter-unquoted-variable-splits"], assume_consent=True)
    assert memory.exchange.starter_loaded()
    assert cli.json("demo", "--remove", "--json") == {"removed": count}
    assert not memory.exchange.starter_loaded()
    assert (kinds(store), bool(store.get(own))) == ({"lesson", "agent"}, True)
    assert memory.exchange.load_starter() == count
