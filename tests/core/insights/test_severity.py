import pytest

from afterwit.insights.problems.severity import outage_minutes
from afterwit.model.nodes import Failure
from tests.support.nodes import add

TICKETS = """\
Key,Summary,Priority,Status,Resolution
A-1,Export fails on an empty sheet,Minor,Open,
A-2,Login fails after a password change,Blocker,Open,
A-3,Upgrade the linter,Blocker,Open,
A-4,Checkout fails with a coupon,Critical,Closed,Not A Bug
A-5,Search fails on quotes,Critical,Open,
"""


def test_a_faults_priority_counts_and_a_chores_does_not(no_model, memory, tmp_path):
    (tmp_path / "tickets.csv").write_text(TICKETS)
    memory.exchange.import_paths([tmp_path / "tickets.csv"])

    found = memory.insights.problems()

    assert [(one.source_ids, one.severity) for one in found[:3]] == [
        (("A-2",), "Blocker"),
        (("A-5",), "Critical"),
        (("A-1",), ""),
    ]
    assert [one.cost for one in found[3:]] == [0.25, 0.25]


def test_only_a_title_that_asks_for_work_is_a_chore(no_model, memory, store):
    faults = ("Login page crashes", "Upgrade hangs", "Memory leak in the cache")
    unclear = ("Blank page after login", "Seite bleibt leer")
    chores = ("Bump the parser", "[db] Remove old tables", "API: add paging", "Change the logo")
    expected = dict.fromkeys(faults, 1) | dict.fromkeys(unclear, 0.5) | dict.fromkeys(chores, 0.25)
    add(store, *(Failure(title=title, details={"Status": "Open"}) for title in expected))

    costs = {one.title: one.cost for one in memory.insights.problems()}

    assert costs == expected


def test_a_sentence_is_read_whole_wherever_the_opening_ends():
    sentence = ". It was down for an hour before anyone noticed."
    assert not any(outage_minutes("x" * length + sentence) for length in range(940, 1_010))


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("The shop was down for about 40 minutes.", 40),
        ("This caused a nine hour outage.", 540),
        ("Duration: 1h 30m", 90),
        ("We noticed that it was down 3 hours after the deploy.", 0),
        ("It happened earlier this year, and lasted 24 hours.", 0),
        ("It was down for an hour before anyone noticed.", 0),
        ("The job ran for 2 hours. Nothing was down.", 0),
    ],
)
def test_only_the_outages_own_length_is_taken(text, minutes):
    assert outage_minutes(text) == minutes
