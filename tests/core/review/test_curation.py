import pytest

from afterwit import BadInput, Refused
from afterwit.api.review import parse_versions
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure
from afterwit.model.records import new_id
from tests.support.curating import add, add_all, lesson, recalled

pytestmark = pytest.mark.usefixtures("no_model")


def test_history_shows_each_edit_word_by_word(memory):
    yaml = add(memory, "yaml")
    memory.review.edit(yaml, {"rule": "Quote all strings in YAML."}, reason="Clearer")

    edit, creation = memory.review.revisions(yaml)

    assert (edit.reason, edit.can_undo, creation.can_undo) == ("Clearer", True, False)
    assert [span.text.strip() for span in edit.changes[0].spans() if span.kind != "same"] == ["all"]


@pytest.mark.parametrize(
    "fields",
    [
        {"state": "approved"},
        {"rule": "  "},
        {"rule": "x" * 30_000},
        {"tags": "one"},
        {"versions": {"python": "~~3"}},
        {"review_at": float("nan")},
    ],
)
def test_a_bad_edit_is_refused(memory, fields):
    yaml = add(memory, "yaml")
    with pytest.raises(BadInput):
        memory.review.edit(yaml, fields)
    assert len(memory.review.revisions(yaml)) == 1


def test_version_ranges_are_read_as_people_write_them():
    written = "Postgres>=12; python >=3.9,<3.12 ; os linux;"
    assert parse_versions(written) == {"postgresql": ">=12", "python": ">=3.9,<3.12", "os": "linux"}
    with pytest.raises(BadInput, match="a tool and a range"):
        parse_versions("python")


def test_many_lessons_are_tagged_in_one_step(memory):
    ids = [add(memory, "yaml", tags=("old", "config")), add(memory, "stacking")]

    receipt = memory.review.edit_all(ids, {"owner": "web"}, add_tags=["q3"], remove_tags=["old"])

    assert [lesson(memory, key).tags for key in ids] == [("config", "q3"), ("q3",)]
    memory.review.undo(receipt.event[:8])
    assert [lesson(memory, key).owner for key in ids] == ["", ""]


@pytest.mark.parametrize("join", ["supersede", "set_parent"])
def test_cycles_are_refused(memory, join):
    first, second, third = add_all(memory, "yaml", "stacking", "packet")
    connect = getattr(memory.review, join)
    connect([first], second)
    memory.review.set_parent([second], third)
    before = memory.status()

    for target in (first, third):
        with pytest.raises(Refused, match="cycle"):
            connect([third], target)

    assert memory.status() == before


def test_an_undo_cannot_close_a_cycle(memory):
    first, second = add_all(memory, "yaml", "stacking")
    memory.review.supersede([first], second)
    restored = memory.review.set_state([first], "approved")
    memory.review.supersede([second], first)

    with pytest.raises(Refused, match="cycle"):
        memory.review.undo(restored.event)

    assert lesson(memory, first).state == "approved"


def test_an_undo_is_refused_twice_and_can_be_redone(memory):
    yaml = add(memory, "yaml")
    retired = memory.review.set_state([yaml], "retired")
    undone = memory.review.undo(retired.event)
    with pytest.raises(Refused, match="already undone"):
        memory.review.undo(retired.event)
    assert [entry.is_undone for entry in memory.review.decisions()] == [False, True]

    memory.review.undo(undone.event)

    assert lesson(memory, yaml).state == "retired"


def test_a_link_goes_both_ways(memory):
    first, second = add_all(memory, "yaml", "stacking")
    memory.review.link(first, second)
    assert (lesson(memory, first).related, lesson(memory, second).related) == ((second,), (first,))

    memory.review.link(second, first, remove=True)

    assert lesson(memory, first).related == lesson(memory, second).related == ()


def test_a_promoted_failure_is_recalled_and_is_the_lessons_evidence(memory, store):
    error = "java.io.IOException: Too many open files in ManifestReader.load"
    failure = Failure(title="Descriptors run out", error=error, source_id="BUG-7")
    store.commit([Create(new_id(Failure), failure)], action="import")
    with pytest.raises(BadInput, match="needs a rule"):
        memory.review.promote("BUG-7", {})

    promoted = memory.review.promote("BUG-7", {"rule": "Close streams on every path."}).lesson

    assert recalled(memory, error) == [promoted]
    assert [each.record for each in memory.show(promoted).failures] == [failure]
    with pytest.raises(Refused, match="has a lesson already"):
        memory.review.promote("BUG-7", {"rule": "Again."})
