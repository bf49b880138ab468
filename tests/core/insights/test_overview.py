import re

import pytest
from markdown_it import MarkdownIt

from afterwit import BadInput
from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit.store.journal import Lookup
from tests.support.cases import case
from tests.support.curating import travel
from tests.support.nodes import add, days_ago


def refused(port):
    error = f"ConnectionRefusedError: could not connect to the ledger at 10.0.0.{port % 9}:{port}"
    return {"title": f"Ledger down on port {port}", "error": error}


def report(memory, target_type, target_id, outcome):
    request = {"target_type": target_type, "target_id": target_id, "outcome": outcome}
    memory.review.report_outcome(request | {"evidence_code": "seen"})


def test_repeats_of_one_error_are_grouped_and_single_failures_left_out(memory, store):
    group = add(store, *(Failure(**refused(port)) for port in (5432, 6432, 7001)))
    add(store, Failure(title="The logo is blurry"), Failure(title="The footer is missing"))
    (found,) = memory.insights.overview().recurring
    assert (set(found.ids), found.value) == (set(group), 3)


def test_the_day_of_an_import_is_not_the_day_of_its_failures(no_model, memory, store, tmp_path):
    (dated,) = add(store, Failure(title="The logo is blurry", occurred_at=days_ago(store, 40)))
    (tmp_path / "faq.md").write_text("# FAQ\n## Why is the disk full?\nRotate the logs each day.")
    (tmp_path / "bugs.csv").write_text("id,title\n1,Login hangs for good\n2,Login hangs for good")
    memory.exchange.import_paths([tmp_path / "faq.md", tmp_path / "bugs.csv"])
    insights = memory.insights

    week, ever = insights.overview(7), insights.overview()
    assert (week.failures, week.worst, week.recurring, week.trends) == ((), (), (), ())
    assert (len(ever.failures), ever.undated) == (4, 3)
    assert [key for trend in ever.trends for step in trend.ids for key in step] == [dated]
    assert ever.recurring[0].detail == "twice, no date"
    assert "Login hangs for good" in ever.headlines[0].text
    login = insights.problems()[0]
    assert (login.count, login.first_seen, login.last_seen, login.strikes) == (2, 0, 0, ())
    assert "4 failures recorded (3 with no date)" in insights.digest()


def test_a_log_with_no_date_is_a_return_and_a_document_is_none(no_model, memory, store, tmp_path):
    error = refused(5432)["error"]
    (tmp_path / "a.md").write_text(f"# Ledger down\n## Error\n{error}\n## Fix\nStart the ledger.")
    (tmp_path / "b.md").write_text(f"# No ledger\n## Error\n{error}\n## Cause\nIt was stopped.")
    (tmp_path / "ci.log").write_text(error)
    statuses = []
    for name in ("a.md", "b.md", "ci.log"):
        travel(memory, days=1)
        memory.exchange.import_paths(tmp_path / name)
        statuses += [problem.status for problem in memory.insights.problems()]

    assert statuses == ["covered", "covered", "returned"]
    assert [found.value for found in memory.insights.overview(7).came_back] == [1]


def test_the_bare_name_of_an_exception_makes_no_group(memory, store):
    error = "java.lang.NullPointerException\n\tat app.{0}.run({0}.java:3)"
    add(store, *(Failure(title="Crash", error=error.format(at)) for at in ("Login", "Export")))
    assert memory.insights.overview().recurring == ()


def test_lost_time_makes_a_rarer_failure_the_costlier(memory, store):
    often, slow = add(
        store, Failure(title="Flaky lint", occurrences=4), Failure(title="Hung build")
    )
    for outcome in add(store, *[Outcome(duration=1_800)] * 2):
        add(store, Attempt(failure=slow, outcome=outcome))
    first, second = memory.insights.overview().worst
    assert (first.ids, second.ids) == ((slow,), (often,))
    assert "twice, 60 min of failed runs" in first.detail


def test_a_failure_with_a_lesson_is_not_listed_as_lacking_one(memory, store):
    (failure,) = add(store, Failure(title="Flaky lint", occurrences=4))
    add(store, Lesson(title="Pin the linter", prevents=(failure,)))
    overview = memory.insights.overview()
    assert overview.recurring == overview.came_back == ()


def test_a_lesson_came_back_only_when_its_failure_is_recorded_again(memory):
    first = memory.remember(case())
    assert memory.insights.overview().came_back == ()
    again = memory.remember(case())
    (found,) = memory.insights.overview().came_back
    assert (found.ids, found.value) == ((first.lesson_id, again.incident_id), 1)


def test_the_same_error_after_a_lesson_came_back_and_one_before_it_did_not(memory, store):
    first, _, later = add(
        store, *(Failure(**refused(1000 + n), occurred_at=days_ago(store, n)) for n in (30, 20, 2))
    )
    (lesson,) = add(store, Lesson(prevents=(first,), occurred_at=days_ago(store, 10)))
    assert [found.ids for found in memory.insights.overview().came_back] == [(lesson, later)]


def test_outcomes_say_which_lessons_helped_and_which_did_not(memory):
    answer = memory.remember(case())
    recall = memory.recall({"text": case()["observed"]["error"]})
    report(memory, "recall", recall.attempt_id, "applied")
    report(memory, "recall", recall.attempt_id, "prevented_recurrence")
    report(memory, "repair", answer.repair_recommendation_id, "recurrence_observed")
    overview = memory.insights.overview()
    (helped,), (returned,) = overview.helped, overview.came_back
    assert helped.ids == returned.ids == (answer.lesson_id,)
    assert (helped.value, helped.detail) == (1, "1 good report, 1 recall")


def test_a_passing_run_that_used_a_lesson_is_help_and_its_own_check_is_not(memory, store):
    used, checked, passed, failed = add(
        store,
        Lesson(title="Used"),
        Lesson(title="Checked"),
        Outcome(exit_code=0),
        Outcome(exit_code=1),
    )
    add(
        store,
        Attempt(informed_by=(used,), outcome=passed),
        Attempt(informed_by=(used, checked), outcome=failed),
        Attempt(informed_by=(checked,), outcome=passed, step="fix"),
    )
    assert memory.insights.overview().helped == ()


def test_questions_that_found_nothing_are_counted_until_one_finds_something(memory, store):
    for text in ("center a div", "Center a div!", "rotate a pdf"):
        memory.recall({"text": text})
    store.journal.add(Lookup(kind="recall"))  # a hook's, which keeps no text
    found = memory.insights.overview().unanswered
    assert [(f.query, f.value) for f in found] == [("Center a div!", 2), ("rotate a pdf", 1)]
    store.journal.add(Lookup(kind="search", text="center a div", found=("lesson_1",)))
    assert [f.query for f in memory.insights.overview().unanswered] == ["rotate a pdf"]


def test_each_lesson_in_use_or_stale_is_in_one_health_group(memory, store):
    stale, old, imported, reported, _ = add(
        store,
        Lesson(state="stale"),
        Lesson(state="approved", occurred_at=days_ago(store, 400)),
        Lesson(origin="imported"),
        Lesson(state="approved"),
        Lesson(state="retired"),
    )
    assert {f.title: f.ids for f in memory.insights.overview().health} == {
        "Marked stale": (stale,),
        "Due for review": (old,),
        "Unverified, imported": (imported,),
        "Unverified, reported": (reported,),
    }
    assert [item.lessons[0].id for item in memory.review.items("stale")] == [old]


def test_the_backlog_counts_each_queue_and_says_its_age(memory, store):
    memory.remember(case(), agent="Codex")
    items, later = memory.review.items("new"), days_ago(store, -3.5)
    store.now = lambda: later
    (found,) = memory.insights.backlog(items)
    assert (found.queue, found.value, found.detail) == ("new", 1, "oldest 3 days, median 3 days")


def test_trends_put_each_failure_in_its_components_day(memory, store):
    dated = [
        ("Redis", 0.5),
        ("redis", 0.6),
        ("Redis", 6.5),
        ("nginx", 2.5),
        ("nginx", 9),
        ("Go", 30),
    ]
    add(store, *(Failure(component=c, occurred_at=days_ago(store, days)) for c, days in dated))
    overview = memory.insights.overview(7)
    assert [(trend.title, trend.counts) for trend in overview.trends] == [
        ("Redis", (1, 0, 0, 0, 0, 0, 2)),
        ("nginx", (0, 0, 0, 0, 1, 0, 0)),
    ]
    assert (len(overview.failures), overview.failures_before) == (4, 1)


def test_a_period_leaves_out_groups_that_have_gone_quiet(memory, store):
    add(store, Failure(title="Flaky lint", occurrences=4, occurred_at=days_ago(store, 40)))
    assert memory.insights.overview(30).recurring == ()
    assert len(memory.insights.overview(90).recurring) == 1


@pytest.mark.parametrize("days", [0, -1, 10**30])
def test_an_impossible_period_is_refused(memory, days):
    with pytest.raises(BadInput, match="days"):
        memory.insights.overview(days)


def test_the_digest_links_to_records_and_keeps_their_titles_as_text(memory, store):
    title = "[x](https://example.com) <img src=x> **bold** `code` &amp;\n# heading"
    (failure,) = add(store, Failure(title=title, occurrences=2, component="1. # a"))
    page = MarkdownIt().render(memory.insights.digest())
    assert re.findall(r'href="(.*?)"', page) == [f"afterwit://failure/{failure}"]
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "p", "ol", "ul", "li", "a"}
    assert page.count("<h1") == 1


def test_the_digest_command_prints_markdown_or_json(memory, cli):
    assert "0 failures recorded" in cli("digest").stdout
    answer = memory.remember(case())
    assert f"(afterwit://lesson/{answer.lesson_id})" in cli("digest").stdout
    assert cli.json("digest", "--json")["failures"] == [answer.incident_id]
    assert "days" in cli("digest", "--days", "0", status=2).stderr


def test_reports_group_by_an_exception_pasted_into_their_description(memory, store):
    text = "Seen on {}.\njava.io.IOException: The journal lease has expired\n\tat a.B.c(B.java:1)"
    group = add(
        store, *(Failure(title=day, description=text.format(day)) for day in ("Mon", "Tue"))
    )
    assert [set(found.ids) for found in memory.insights.overview().recurring] == [set(group)]


def test_titles_that_name_different_versions_are_different_work(memory, store):
    add(store, *(Failure(title=f"Upgrade libfoo to {to}") for to in ("1.2.3", "2.0.1")))
    group = add(store, *(Failure(title=f"Lost 10.0.0.{n} after {n}.5 s") for n in (1, 2)))
    assert [set(found.ids) for found in memory.insights.overview().recurring] == [set(group)]


def test_a_lesson_for_one_of_a_group_covers_the_rest_and_sees_the_next_come_back(memory, store):
    def flaky(days):
        return Failure(title=f"Nightly build {days} hangs", occurred_at=days_ago(store, days))

    first, *_ = add(store, flaky(1), flaky(2), flaky(3))
    lesson = memory.review.promote(first, {"title": "Hangs", "rule": "Set a limit."}).lesson
    overview = memory.insights.overview()
    assert overview.recurring == overview.came_back == ()
    (again,) = add(store, flaky(0))
    assert [found.ids for found in memory.insights.overview().came_back] == [(lesson, again)]


def test_insights_open_on_a_period_that_has_data(no_model, memory, store):
    assert memory.insights.period() == 7
    add(store, *(Failure(title="Lint hangs", occurred_at=days_ago(store, 60)) for _ in range(10)))
    assert memory.insights.period() == 90
    assert "“Lint hangs” struck 10 times" in memory.insights.digest()
    add(store, Failure(title="One stray failure"))
    assert (memory.insights.period(), memory.insights.digest_days()) == (90, 7)


def test_three_findings_lead_and_each_count_is_that_of_its_list(no_model, memory, store):
    def dated(title, *days):
        return add(store, *(Failure(title=title, occurred_at=days_ago(store, n)) for n in days))

    cache, lint = dated("The cache is cold", 50, 3), dated("Lint hangs", 2, 40, 80)
    dated("The logo is blurry", 70, 75)
    (lesson,) = add(store, Lesson(prevents=(cache[0],), occurred_at=days_ago(store, 45)))
    found = memory.insights.overview(60).headlines
    assert [(one.text, one.finding.ids) for one in found] == [
        ("“The cache is cold” came back once after its lesson.", (lesson, cache[1])),
        ("“Lint hangs” struck 3 times, and has no lesson.", tuple(lint)),
        ("In all, 2 problems have struck more than once, and have no lesson.", ()),
    ]
    assert memory.insights.overview(60).recurring[0].detail.startswith("3 times, 2 in this period")


def test_what_guards_caught_is_counted_once_for_each_place(no_model, memory, store):
    (lesson,) = add(store, Lesson(title="Set a timeout"))
    places = [("caught", "a.py"), ("caught", "a.py"), ("caught", "b.py"), ("waived", "c.py")]
    store.journal.count_catches((lesson, *place) for place in places)
    (found,) = memory.insights.overview().caught
    assert (found.ids, found.detail) == ((lesson,), "2 places caught, 1 waived")
