import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit import BadInput
from afterwit.model import confidence
from afterwit.model.changes import Update
from afterwit.model.checks import check_hash
from afterwit.model.environments import applies, by_environment, suggest_versions, validate_ranges
from afterwit.model.nodes import Lesson, Outcome
from tests.support.checks import add_lesson, add_run, check

YEAR = 365 * 86_400
LESSON = Lesson(check=check())


def said(supports=True, source="one", is_run=True):
    outcome = Outcome(check_hash=check_hash(LESSON.check), occurred_at=1)
    return confidence.Testimony(outcome=outcome, supports=supports, source=source, is_run=is_run)


def assessed(*testimonies, age=0):
    return confidence.assess(LESSON, testimonies, created_at=1, now=1 + age)


def rows(held, failed, tool="python"):
    return by_environment(
        Outcome(verdict=verdict, environment={tool: version})
        for verdict, versions in (("verified", held), ("contradicted", failed))
        for version in versions
    )


testimonies = st.builds(said, st.booleans(), st.sampled_from("abc"), st.booleans())


@pytest.mark.parametrize(
    ("evidence", "age", "expected"),
    [
        ([], 0, 0.5),
        ([said(is_run=False)], 0, 0.6),
        ([said()], 0, 0.75),
        ([said()] * 100, 0, 0.77),
        ([said(source=machine) for machine in "ab"], 0, 0.83),
        ([said(source=machine) for machine in "abcde"], 0, 0.92),
        ([said(), said(False, "two")], 0, 0.43),
        ([said(False)], 0, 0.2),
        ([said()], YEAR, 0.56),
    ],
)
def test_confidence_is_as_documented(evidence, age, expected):
    assert assessed(*evidence, age=age).confidence == expected


@given(st.lists(testimonies, max_size=8), testimonies, st.integers(0, 5 * YEAR))
def test_support_never_lowers_and_doubt_or_age_never_raises(evidence, extra, age):
    before, after = assessed(*evidence).confidence, assessed(*evidence, extra).confidence
    assert after >= before if extra.supports else after <= before
    aged = assessed(*evidence, age=age)
    assert 0 < aged.confidence <= before < 1
    assert sum(reason.change for reason in aged.reasons) == pytest.approx(aged.confidence)
    assert assessed(*reversed(evidence)).confidence == before


def test_runs_of_an_earlier_check_stop_counting(memory, store):
    lesson_id = add_lesson(store, check())
    add_run(store, lesson_id, "verified")
    memory.runs.set_check(lesson_id, check(fix="echo other"))
    weighed = memory.show(lesson_id).assessment
    assert (weighed.tier, weighed.confidence) == ("reported", 0.5)
    assert "earlier form of the check" in weighed.explanation


def test_parent_draws_on_its_children_without_being_verified(memory, store):
    parent, child = add_lesson(store), add_lesson(store, check())
    store.commit([Update(store.get(child), {"parent": parent})], action="generalize")
    add_run(store, child, "verified")
    weighed = memory.show(parent).assessment
    assert (weighed.tier, weighed.confidence) == ("reported", 0.6)


def test_split_by_version_reaches_the_conflict_queue_and_ends_with_its_range(cli, memory, store):
    lesson_id = add_lesson(
        store, check(), title="distutils is missing", error="No module distutils"
    )
    add_run(store, lesson_id, "verified", "one", python="3.11.7", os="Linux")
    add_run(store, lesson_id, "contradicted", "two", python="3.12.1", os="Linux")
    split = memory.show(lesson_id).assessment
    assert [row.verdict for row in split.environments] == ["verified", "contradicted"]
    assert split.suggested_versions == {"python": "<3.12"}
    items = cli.json("review", "list", "--json")["items"]
    assert [item["lessons"][0]["id"] for item in items if item["queue"] == "conflict"] == [
        lesson_id
    ]

    narrowing = Update(store.get(lesson_id), {"versions": split.suggested_versions})
    store.commit([narrowing], action="edit")
    settled = memory.show(lesson_id).assessment
    assert (settled.is_split, settled.confidence, len(settled.environments)) == (False, 0.75, 2)
    for version, found in (("3.10", 1), ("3.13", 0)):
        request = {"text": "No module distutils", "environment": {"python": version}}
        assert len(memory.recall(request).lessons) == found


@pytest.mark.parametrize(
    ("held", "failed", "current", "expected"),
    [
        (["15.18"], ["16.2"], {}, "<16"),
        (["3.9.1", "3.11.7"], ["3.8.18", "3.12.0"], {}, ">=3.9,<3.12"),
        (["3.9.1", "3.12.1"], ["3.10.4"], {}, "!=3.10"),
        (["3.11.7"], ["3.12.1"], {"python": ">=3.9,<4"}, ">=3.9,<3.12"),
        (["3.11"], ["3.11.2"], {}, None),
        (["3.11.7"], [], {}, None),
    ],
)
def test_suggested_range(held, failed, current, expected):
    assert suggest_versions(rows(held, failed), current).get("python") == expected


@given(st.dictionaries(st.tuples(*[st.integers(0, 3)] * 3), st.booleans(), min_size=2, max_size=6))
def test_suggested_range_keeps_what_held_and_drops_what_failed(results):
    versions = {".".join(map(str, version)): held for version, held in results.items()}
    held, failed = ([v for v in versions if versions[v] is want] for want in (True, False))
    suggestion = suggest_versions(rows(held, failed), {})
    assert bool(suggestion) == bool(held and failed)
    if suggestion:
        assert {v: applies(suggestion, {"python": v}) for v in versions} == versions


@pytest.mark.parametrize(
    ("versions", "environment", "expected"),
    [
        ({"python": "<=3.11"}, {"python": "3.11.7"}, True),
        ({"python": ">=3.9"}, {"Python3": "3.10"}, True),
        ({"python": ">3.11"}, {"python": "3.11.7"}, False),
        ({"python": "<3.12"}, {"python": "3"}, True),
        ({"python": "<3.12"}, {"node": "20"}, True),
        ({"python": "<3.12"}, {"python": "unknown"}, True),
        ({"postgres": "15.*"}, {"postgresql": "16.1 (Debian)"}, False),
        ({"os": "linux"}, {"os": "Debian 12 (Linux)"}, True),
        ({"os": "windows"}, {"os": "macOS 15"}, False),
    ],
)
def test_range_rules_out_only_a_version_known_to_be_outside(versions, environment, expected):
    assert applies(versions, environment) is expected


def test_malformed_range_is_named():
    with pytest.raises(BadInput, match="no version range for python"):
        validate_ranges({"python": "=>3"})
