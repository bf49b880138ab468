import json
import random
from pathlib import Path

import pytest

from afterwit import BadInput, Memory, NotFound, Refused
from afterwit.insights.problems.links import MOST_COMPARED
from afterwit.model.changes import Create, Update, removal
from afterwit.model.nodes import Attempt, Failure, Lesson
from afterwit.model.records import derived_id
from tests.support.falkor import Server
from tests.support.nodes import add, days_ago
from tests.support.teams import Crew, share

LOGS = Path(__file__).parents[2] / "benchmarks" / "search" / "data" / "logs"
LEDGER = "ConnectionRefusedError: could not connect to the ledger at 10.0.0.{}:5432"
QUOTA = "OSError: the quota of volume /mnt/disk{} is used up"
LOCK = "RuntimeError: lock {} is still held by another worker"
REWORDED = (
    (
        "Download window never finishes",
        "The download is done, but its window still shows progress.",
    ),
    ("Download window does not finish", "The window still shows progress once a download is done."),
)


def logs(store, error, *numbers, **fields):
    failures = (Failure(title=error.format(n), error=error.format(n), **fields) for n in numbers)
    return add(store, *failures)


def tickets(store, *reports):
    return add(store, *(Failure(title=title, description=text) for title, text in reports))


def groups(memory):
    return {frozenset(problem.failures) for problem in memory.insights.problems()}


def sets(*each):
    return set(map(frozenset, each))


def find(memory, failure):
    return memory.insights.triage.find(failure)


@pytest.fixture
def triage(no_model, memory):
    return memory.insights.triage


def test_a_cause_is_one_problem_under_any_wrapper_and_in_a_ticket(no_model, memory, store):
    under_make = f"./check\n{LEDGER.format(7)}\nmake: *** [Makefile:2: check] Error 1"
    told = f"We saw this when I deployed on Monday, and it is still there:\n{LEDGER.format(9)}"
    same = logs(store, LEDGER, 1) + add(store, Failure(title="make failed", error=under_make))
    same += tickets(store, ("Deploys to staging hang for good", told))
    other = add(store, Failure(error=under_make.replace(LEDGER.format(7), QUOTA.format(1))))
    assert groups(memory) == sets(same, other)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("TypeError: Object of type set is not JSON serializable", "set/date", True),
        ("ReferenceError: readings is not defined", "readings/items", True),
        ("OSError: could not reach the upstream server, connection refused", "refused/lost", False),
        ("AttributeError: 'NoneType' object has no attribute 'group'", "NoneType/str", False),
        ("KeyError: 'price'", "price/host", False),
        ("a.c:(.text+0x23): undefined reference to `main'", "main/sqrt", False),
    ],
)
def test_a_name_counts_only_where_the_message_says_too_little(
    no_model, memory, store, one, other, is_same
):
    add(store, Failure(error=one), Failure(error=one.replace(*other.split("/"))))
    assert len(groups(memory)) == (1 if is_same else 2)


def test_one_bare_assertion_in_two_tests_is_two_problems(no_model, memory, store):
    def failed(test, got):
        error = f"AssertionError: {got} != 2"
        return Failure(title=f"{test}: {error}", error=error)

    *same, other = add(store, failed("test_sum", 1), failed("test_sum", 3), failed("test_io", 1))
    assert groups(memory) == sets(same, [other])


def test_any_number_of_tickets_with_one_title_are_one_problem(no_model, memory, store):
    same = tickets(store, *(("Checkout page is blank", f"Seen by customer {n}") for n in range(54)))
    crashes = tickets(store, ("Crash", "When printing a page"), ("Crash", "While mail is sent"))
    assert groups(memory) == sets(same, crashes[:1], crashes[1:])


def test_incidents_with_a_stock_title_stay_apart(no_model, memory, store):
    told = {"2024-01-02 Cluster outage": "A disk was full.", "2024-03-04 Cluster outage": "DNS."}
    add(store, *(Failure(title=t, description=d, read_as="account") for t, d in told.items()))
    assert len(groups(memory)) == 2


def test_reworded_reports_are_one_problem_and_those_of_a_series_are_not(memory, store):
    same = tickets(store, *REWORDED)
    series = tickets(store, *((f"Upgrade Netty to 4.1.{n}", "Upgrade Netty.") for n in (77, 89)))
    assert groups(memory) == sets(same, series[:1], series[1:])
    assert memory.insights.grouping_notice() == ""


def test_an_edit_regroups_by_the_new_meaning(memory, store):
    first, second = tickets(store, *REWORDED)
    assert len(groups(memory)) == 1
    edit = {"title": "Download window has a wrong font", "description": "Its labels are in serif."}
    store.commit([Update(store.get(second), edit)], action="edit")
    assert groups(memory) == sets([first], [second])


def test_links_follow_a_word_that_becomes_common_and_rare_again(memory, store):
    same = tickets(store, *REWORDED)
    before = find(memory, same[0])
    # One text, so that the model runs once; a version in the title makes each a key of its own.
    title = "Download window 1.0.{} never finishes, does not finish"
    crowd = tickets(store, *((title.format(n), "") for n in range(MOST_COMPARED)))
    memory.build_index()
    followed = memory.insights.problems()
    memory.insights._listing.reset()
    assert memory.insights.problems() == followed
    store.commit([removal(stored) for stored in store.get_many(crowd).values()], action="remove")
    assert memory.insights.problems() == (before,)


def test_the_order_of_arrival_changes_no_problem_and_no_id(tmp_path):
    lines = (LOGS / "queries.jsonl").read_text().splitlines()
    records = [Failure(error=json.loads(line)["text"]) for line in lines[:48]]
    records += [Failure(title=title, description=text) for title, text in REWORDED]
    changes = [Create(derived_id(Failure, str(n)), record) for n, record in enumerate(records)]
    seen = []
    for seed in range(2):
        random.Random(seed).shuffle(changes)
        with Memory(tmp_path / str(seed)) as memory:
            for start in range(0, len(changes), 8):
                memory._store.commit(changes[start : start + 8], action="import")
                found = memory.insights.problems()
            seen.append({problem.id: set(problem.failures) for problem in found})
    assert seen[0] == seen[1]
    assert len(seen[0]) < len(records) - 3


def test_a_later_report_leaves_the_id_and_an_old_id_still_finds_the_problem(memory, store):
    dated = zip(REWORDED, (days_ago(store, 9), days_ago(store, 2)), strict=True)
    early, late = (Failure(title=t, description=d, occurred_at=at) for (t, d), at in dated)
    own_id = find(memory, *add(store, late)).id
    joined = find(memory, *add(store, early))
    assert own_id != joined.id == find(memory, own_id).id
    add(store, Failure(title="The download window never ever finishes", description=REWORDED[0][1]))
    assert [(one.id, one.count) for one in memory.insights.problems()] == [(joined.id, 3)]


def test_a_change_reads_only_what_changed(no_model, memory, store, monkeypatch):
    logs(store, LEDGER, 1, 2), logs(store, QUOTA, 1)
    ledger, quota = listed = memory.insights.problems()
    assert memory.insights.problems() is listed
    logs(store, QUOTA, 2, 3)
    assert memory.insights.problems()[1] is ledger
    monkeypatch.setattr("afterwit.insights.problems.groups.reading_of", None)
    with Memory(memory.home) as restarted:
        assert [one.id for one in restarted.insights.problems()] == [quota.id, ledger.id]


def test_a_damaged_cache_is_made_again(no_model, memory, store):
    same = logs(store, LEDGER, 1, 2)
    memory.insights.problems()
    memory.close()
    (memory.home / "cache" / "problems.sqlite3").write_bytes(b"not a database" * 100)
    assert groups(memory) == sets(same)


def test_what_is_growing_outranks_what_struck_more_often(no_model, memory, store):
    (old,) = logs(store, LEDGER, 1, occurrences=5, occurred_at=days_ago(store, 90))
    (burst,) = logs(store, LOCK, 1, occurrences=4)
    new = [logs(store, QUOTA, n, occurred_at=days_ago(store, n))[0] for n in (1, 5, 9)]
    ranked = [(one.failures[0], one.is_growing) for one in memory.insights.problems()]
    assert ranked == [(new[0], True), (old, False), (burst, False)]


def test_a_fault_outranks_a_chore_that_came_up_more_often(no_model, memory, store):
    titles = ["Update the copyright year"] * 5 + ["The nightly backup fails on Sundays"] * 2
    add(store, *(Failure(title=title, details={"Status": "Open"}) for title in titles))
    assert [(one.count, one.cost) for one in memory.insights.problems()] == [(2, 2), (5, 1.25)]


def test_a_problem_is_raised_again_each_time_that_it_returns(triage, memory, store):
    first, _ = logs(store, LEDGER, 1, 2, occurred_at=days_ago(store, 3))
    lesson = memory.review.promote(first, {"rule": "Wait for the ledger."}).lesson
    assert (find(memory, first).status, find(memory, first).lessons) == ("covered", (lesson,))
    for days in (1, 2):
        later = days_ago(store, -days)
        store.now = lambda later=later: later
        again = logs(store, LEDGER, 3)
        assert (find(memory, first).status, list(find(memory, first).returns)) == (
            "returned",
            again,
        )
        triage.resolve([first])
        assert find(memory, first).status == "covered"
    memory.review.set_state([lesson], "retired")
    assert find(memory, first).status == "needs_lesson"


def test_another_log_with_the_same_error_is_a_return(no_model, memory, store, tmp_path):
    def import_log(number):
        (tmp_path / f"{number}.log").write_text(f"starting run {number}\n{LEDGER.format(number)}\n")
        memory.exchange.import_paths([tmp_path / f"{number}.log"])
        (problem,) = memory.insights.problems()
        return problem

    memory.review.promote(import_log(1).failures[0], {"rule": "Wait for the ledger."})
    later = days_ago(store, -1)
    store.now = lambda: later
    assert (import_log(2).status, memory.insights.overview().came_back[0].value) == ("returned", 1)


@pytest.mark.parametrize(("step", "status"), [("reproduce", "covered"), ("current", "returned")])
def test_a_regression_is_a_return_and_a_rehearsal_is_not(no_model, memory, store, step, status):
    (failure,) = logs(store, LEDGER, 1, occurred_at=days_ago(store, 9))
    add(store, Lesson(prevents=(failure,), occurred_at=days_ago(store, 8)))
    add(store, Attempt(failure=failure, step=step))
    assert find(memory, failure).status == status


def test_a_superseded_lesson_hands_its_problem_on(no_model, memory, store):
    (failure,) = logs(store, LEDGER, 1)
    old, new = add(store, Lesson(prevents=(failure,)), Lesson(title="Newer"))
    memory.review.supersede([old], new)
    assert find(memory, failure).lessons == (new,)
    memory.review.set_state([new], "retired")
    assert find(memory, failure).status == "needs_lesson"


def test_linking_an_older_lesson_covers_the_problem_and_one_undo_takes_it_back(
    triage, store, memory
):
    (lesson,) = add(store, Lesson(title="Wait", occurred_at=days_ago(store, 30)))
    failures = [logs(store, LEDGER, n, occurred_at=days_ago(store, n))[0] for n in (1, 2)]
    receipt = triage.link(failures[1], lesson)
    assert (find(memory, failures[0]).status, len(store.targets(lesson, "PREVENTS"))) == (
        "covered",
        1,
    )
    memory.undo(receipt.event)
    assert find(memory, failures[0]).status == "needs_lesson"


def test_decisions_hold_for_later_repeats_and_through_a_rebuild(triage, memory, store):
    ledger, quota, lock = (logs(store, error, 1) for error in (LEDGER, QUOTA, LOCK))
    kept_id = find(memory, ledger[0]).id
    triage.merge([ledger[0], quota[0]])
    triage.rename(quota[0], " The  storage host ")
    triage.ignore(lock)
    memory.review.assign(find(memory, kept_id).assigned_by_way_of, "me")
    quota += logs(store, QUOTA, 2)
    lock += logs(store, LOCK, 2)
    memory.build_index(rebuild=True)
    merged, ignored = memory.insights.problems()
    assert (merged.id, merged.title, merged.assignee) == (kept_id, "The storage host", memory.name)
    assert (set(merged.failures), set(ignored.failures)) == ({*ledger, *quota}, set(lock))
    assert [finding.problem for finding in memory.insights.overview().recurring] == [kept_id]
    triage.reopen(lock)
    assert find(memory, lock[0]).status == "needs_lesson"


def test_splits_and_merges_count_in_their_order(triage, memory, store):
    ledger, quota = logs(store, LEDGER, 1, 2), logs(store, QUOTA, 1)
    triage.merge([ledger[0], quota[0]])
    triage.rename(quota[0], "Storage")
    triage.split(quota)
    quota += logs(store, QUOTA, 2)
    assert groups(memory) == sets(ledger, quota)
    assert find(memory, ledger[0]).title == "Storage" != find(memory, quota[0]).title

    triage.split(ledger[:1])
    ledger += logs(store, LEDGER, 3)
    assert groups(memory) == sets(ledger[:1], ledger[1:], quota)
    receipt = triage.merge([ledger[0], quota[0]])
    assert groups(memory) == sets(ledger[:1] + quota, ledger[1:])
    memory.undo(receipt.event)
    assert groups(memory) == sets(ledger[:1], ledger[1:], quota)


def test_a_decision_that_cannot_be_made_says_why(triage, store):
    ledger, quota = logs(store, LEDGER, 1, 2), logs(store, QUOTA, 1)
    (retired,) = add(store, Lesson(title="Old", state="retired"))
    for error, words, decide in (
        (BadInput, "two different", lambda: triage.merge(ledger)),
        (BadInput, "all of its failures", lambda: triage.split(ledger)),
        (BadInput, "one problem", lambda: triage.split([ledger[0], quota[0]])),
        (BadInput, "200 characters", lambda: triage.rename(quota[0], "x" * 201)),
        (Refused, "no lesson", lambda: triage.resolve(quota)),
        (Refused, "retired", lambda: triage.link(quota[0], retired)),
        (NotFound, "afterwit problems", lambda: triage.ignore(["problem_\ud800"])),
    ):
        with pytest.raises(error, match=words):
            decide()


def test_a_purge_leaves_no_text_in_a_name_or_in_the_cache(triage, memory, store):
    secret = logs(store, "OSError: cannot mount the zanzibar volume {}", 1)
    kept = logs(store, LEDGER, 1, 2)
    memory.undo(triage.rename(secret[0], "Zanzibar, once more").event)
    triage.rename(secret[0], "Zanzibar again")
    triage.rename(kept[0], "The ledger")
    memory.insights.problems()
    memory.review.purge(secret[0]), memory.review.purge(kept[0])
    files = [path for path in memory.home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"zanzibar" in path.read_bytes().lower()]
    assert [problem.title for problem in memory.insights.problems()] == ["The ledger"]


def test_teammates_see_the_same_problems_and_decisions(no_model, tmp_path_factory, tmp_path):
    with Server(tmp_path_factory.mktemp("falkordb")) as server, Crew(server.url, tmp_path) as crew:
        lead, member = crew.lead, crew.add("Mia")
        ledger, quota, lock = (logs(lead._store, error, 1, 2) for error in (LEDGER, QUOTA, LOCK))
        lead.insights.triage.merge([ledger[0], quota[0]])  # while they are private
        share(lead)
        crew.sync()
        (private,) = logs(member._store, LOCK, 3)
        member.insights.triage.ignore([private])
        for memory, name in ((lead, "Storage"), (member, "Disks")):
            memory.insights.triage.rename(quota[1], name)
        lead.review.assign(find(lead, ledger[0]).assigned_by_way_of, "Mia")
        crew.sync()

        ours, theirs = (memory.insights.problems() for memory in (lead, member))
        assert ours[0] == theirs[0]
        assert (len(ours[0].failures), ours[0].assignee) == (4, "Mia")
        assert (ours[1].id, ours[1].status) == (theirs[1].id, "ignored")
        assert set(ours[1].failures) == set(lock)
        assert not lead._store.database.value(
            "SELECT 1 FROM parts WHERE instr(body, ?)", (private,)
        )


def test_the_command_lists_problems_and_takes_source_ids(no_model, memory, store, cli):
    (ledger,), _ = logs(store, LEDGER, 1, source_id="T-1"), logs(store, QUOTA, 1, source_id="T-2")
    memory.insights.triage.merge(["T-1", "T-2"])
    cli("problems", "lesson", "T-2", "--rule", "Watch the storage host.")
    (problem,) = cli.json("problems", "--json")["problems"]
    assert {"id": ledger, "source_id": "T-1"} in problem["failures"]
    assert "has a lesson" in cli("problems", "show", problem["id"][:14]).stdout
