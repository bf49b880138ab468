import time

import pytest
from msgspec.structs import replace

from afterwit import BadInput
from afterwit.api.search import SearchFilters
from afterwit.model.nodes import Failure
from tests.support.cases import case
from tests.support.lessons_to_find import LESSONS, PORT_ERROR, TRACE, add, change, in_build_log

DAY = 86_400


def test_pasted_trace_finds_its_report_and_says_why(ids, memory):
    other_run = TRACE.replace("part-0001", "part-0417").replace("212", "230")
    first, *rest = memory.search(in_build_log(other_run)).results
    assert (first.source_id, first.kind, first.weak) == ("BUG-1", "failure", False)
    assert "same error" in first.reasons
    assert "Lease" in first.matched_words
    assert all(hit.weak for hit in rest)


def test_unrelated_query_has_only_weak_matches(ids, found):
    assert found("center a div") == []


@pytest.mark.parametrize("text", ["mysql", "utf8m", "character se", "emoji", "EMOJI"])
def test_keywords_half_typed_words_and_ids_find_a_lesson(ids, memory, text):
    assert memory.search(text).results[0].source_id == "emoji"


def test_lesson_stands_for_its_own_failure_unless_failures_are_asked_for(memory):
    memory.remember(case())
    text, failures = "No space left on device", SearchFilters(kinds=("failure",))
    assert [hit.kind for hit in memory.search(text).results] == ["lesson"]
    assert [hit.kind for hit in memory.browse().results] == ["lesson"]
    assert [hit.kind for hit in memory.search(text, filters=failures).results] == ["failure"]


def test_retired_lesson_shows_only_with_a_filter(ids, store, found):
    change(store, ids["port"], state="retired")
    assert found(PORT_ERROR) == []
    assert found(PORT_ERROR, filters=SearchFilters(states=("retired",))) == ["port"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (SearchFilters(component="postgresql"), {"index"}),
        (SearchFilters(tags=("migrations",)), {"index"}),
        (SearchFilters(tiers=("reported",)), set(LESSONS)),
        (SearchFilters(tiers=("verified",)), set()),
        (SearchFilters(kinds=("failure",)), {"BUG-1", "BUG-2"}),
        (SearchFilters(author="nobody"), set()),
        (SearchFilters(scope="team"), set()),
    ],
)
def test_filters_hold_for_browsing_and_searching(ids, memory, filters, expected):
    assert {hit.source_id for hit in memory.browse(filters).results} == expected
    hits = memory.search("table writer", filters=filters).results
    assert {hit.source_id for hit in hits} <= expected
    assert bool(hits) == bool(expected)


def test_filter_reaches_past_better_matches(no_model, store, found):
    many = {f"r{n}": Failure(title=f"Timeout timeout {n}") for n in range(200)}
    add(store, **many, rare=Failure(title="A long story with a timeout in it", component="Billing"))
    assert found("timeout", filters=SearchFilters(component="Billing")) == ["rare"]


def test_time_phrase_prefers_and_lists_its_period(store, memory):
    report = Failure(title="Nightly deploy timed out")
    recent, old = (replace(report, occurred_at=time.time() - days * DAY) for days in (5, 300))
    add(store, recent=recent, old=old)
    assert memory.search("deploy timed out last week").results[0].source_id == "recent"
    assert memory.search("deploy timed out a year ago").results[0].source_id == "old"
    assert [hit.source_id for hit in memory.search("failures last week").results] == ["recent"]


def test_edit_replaces_the_old_words(no_model, ids, store, found):
    change(store, ids["BUG-2"], title="Mistake in the handbook")
    assert (found("handbook"), found("manual")) == (["BUG-2"], [])


@pytest.mark.parametrize(
    "text", ['"emoji', "emoji AND (NOT", "title:emoji*", "NEAR(emoji", "emoji\0", "emoji \ud800"]
)
def test_query_syntax_and_odd_characters_are_just_text(ids, memory, text):
    assert memory.search(text).results[0].source_id == "emoji"


@pytest.mark.parametrize(
    "filler", ["a", "/a", "1.", "a.b ", "line of a log\n", "é", "磁", " ", "["]
)
def test_megabyte_is_cut_visibly_and_its_end_is_read(no_model, ids, memory, filler):
    answer = memory.search(f"x{filler * (2**20 // len(filler))}\n{PORT_ERROR}")
    assert answer.results[0].source_id == "port"
    assert "200,000 characters" in answer.notice


@pytest.mark.parametrize("text", ["", " \n", "\0"])
def test_empty_query_is_refused(memory, text):
    with pytest.raises(BadInput, match="empty"):
        memory.search(text)


def test_only_a_settled_query_is_journalled(ids, store, memory):
    memory.search("emo")
    memory.search("emoji", record=True)
    assert [(e.text, e.found) for e in store.journal.since()] == [("emoji", (ids["emoji"],))]
