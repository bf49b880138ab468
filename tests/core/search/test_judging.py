"""What recall says when lessons are all alike, when logs look alike, and when it is unsure."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from afterwit import Failed
from afterwit.model.nodes import Failure, Lesson
from afterwit.search.calibration import WEIGHTS_FILE, formulas
from afterwit.text.posts import is_post
from tests.support.lessons_to_find import LESSONS, PORT_ERROR, TRACE, add, change

LOGS = Path(__file__).parents[2] / "benchmarks/search/data/logs"
FAQ = {
    "export": (
        "Why is my Ledgerly export empty?",
        "Ledgerly exports only reconciled entries. Reconcile the month, then export it again.",
    ),
    "currency": (
        "Can a Ledgerly account hold two currencies?",
        "No. Create one Ledgerly account for each currency and link them with a transfer.",
    ),
    "bank": (
        "The Ledgerly bank feed stopped updating",
        "Banks end Ledgerly's consent after 90 days. Authorize the feed again under Connections.",
    ),
    "invoice": (
        "How do I change the numbers of Ledgerly invoices?",
        "Set the prefix and the next number under Ledgerly's invoice settings.",
    ),
    "users": (
        "How do I give my accountant access to Ledgerly?",
        "Invite them to your Ledgerly books with the adviser role.",
    ),
}
UNANSWERED = (
    "Dark mode in Ledgerly\n\nHi, I use Ledgerly every evening for our books and my eyes hurt. "
    "Is there a dark theme for the Ledgerly screens?"
)
ODD_SYMPTOM = "the night shift keeps complaining that the packing scanner freezes"


@pytest.fixture
def faq(store):
    lessons = {key: Lesson(title=t, rule=r, component="Ledgerly") for key, (t, r) in FAQ.items()}
    return add(store, **lessons)


def wrapped(line):
    closing = "collect2: error: ld returned 1 exit status\nmake: *** [all] Error 1"
    return f"gcc -o app app.c\n{line}\n{closing}"


def test_a_products_own_words_make_no_match_but_a_possibility(faq, memory, recalled):
    answer = memory.recall({"text": UNANSWERED})
    assert answer.lessons == ()
    assert 1 <= len(answer.possible) <= 3
    post = "Bank feed not updating\n\nHello, our bank feed stopped updating in May. What can I do?"
    assert recalled(post) == ["bank"]


def test_a_typed_symptom_finds_its_account_among_others_of_one_product(store, recalled):
    accounts = {
        "sync": ("Ledgerly bank sync skips pages", "Transactions missing", "An offset shifted."),
        "tax": ("Ledgerly rounds tax on each line", "Invoice total off by a cent", "Floats."),
        "close": ("Ledgerly closes the month in UTC", "Entries in the wrong month", "No zone."),
        "mail": ("Ledgerly mails reminders twice", "Duplicate reminder", "The job is retried."),
        "lock": ("Ledgerly reconciliation deadlocks", "Reconciling hangs", "Two lock orders."),
    }
    lessons = {
        key: Lesson(title=title, error=error, cause=cause, rule=f"Test Ledgerly for it. {cause}")
        for key, (title, error, cause) in accounts.items()
    }
    add(store, **lessons)

    assert recalled("the invoice is one cent too high") == ["tax"]
    assert recalled("add a dark theme to the Ledgerly invoice screen") == []


def test_a_write_up_is_likely_and_no_more_for_an_error_that_it_does_not_quote(
    store, ids, memory, recalled
):
    symptoms = "ZplError when the bays run their morning batch\nThe print queue grows"
    note = Lesson(
        title="Long street names made shipping labels too wide to print",
        error=symptoms,
        cause="The label grew with the address, past the width of the print head.",
        rule="Wrap the address to the width of the print head.",
        description=f"{symptoms}\n" + "We looked through the warehouse's logs for a day. " * 40,
        origin="imported",
    )
    add(store, note=note)
    pasted = "job 7 rejected by bay2\nZplError: shipping label too wide for the print head"

    (found,) = memory.recall({"text": pasted}).lessons

    assert found.source_id == "note" and found.relevance_score < 0.9
    assert recalled("job 7 rejected by bay2\nAuthError: the carrier token expired") == []


def test_an_unrelated_query_gets_no_possibility(faq, ids, memory):
    answer = memory.recall({"text": "center a div"})
    assert (answer.lessons, answer.possible) == ((), ())


def test_a_log_matches_on_its_cause_and_not_on_its_closing_line(store, recalled):
    twice = "/usr/bin/ld: b.o:(.data+0x0): multiple definition of `{}'; a.o: first defined here"
    lesson = Lesson(
        title="A variable was defined in a header",
        error=wrapped(twice.format("items")),
        cause="Each file that includes the header defines it again.",
        rule="Declare it extern in the header.",
    )
    add(store, header=lesson)
    assert recalled(wrapped(twice.format("routes"))) == ["header"]
    assert recalled(wrapped("/usr/bin/ld: cannot find -lssl: No such file or directory")) == []
    assert recalled("gcc -o app app.c\nmake: Leaving directory '/srv/app'") == []
    assert recalled("gcc -o app app.c") == []


def test_a_name_that_the_lesson_is_about_has_to_be_the_same(store, memory):
    error = "Checking the report\nAttributeError: '{}' object has no attribute 'group'"
    lesson = Lesson(
        title="re.match returned None",
        error=error.format("NoneType"),
        rule="Check the match for None before reading a group.",
    )
    add(store, none=lesson)

    def score(name):
        request = {"text": error.format(name), "min_relevance": 0.0001}
        return memory.recall(request).lessons[0].relevance_score

    assert score("str") < 0.9 < score("NoneType")


def test_real_logs_are_told_apart_without_a_model(no_model, memory, recalled):
    memory.exchange.import_paths([LOGS / "lessons.jsonl"])
    right = {"same": [], "other": [], "harmless": []}
    for query in map(json.loads, (LOGS / "queries.jsonl").read_text("utf-8").splitlines()):
        right[query["kind"]].append(recalled(query["text"])[:1] == query["relevant"])
    assert all(sum(each) >= 0.8 * len(each) for each in right.values()), right


def test_a_cue_finds_its_lesson_and_harms_no_other_query(ids, store, memory, recalled):
    sideways = {"text": "what I typed vanishes if I hold my mobile sideways"}
    before = memory.recall(sideways).lessons[0].relevance_score
    assert recalled(ODD_SYMPTOM) == []
    change(store, ids["rotation"], cues=[ODD_SYMPTOM])
    assert recalled(ODD_SYMPTOM) == ["rotation"]
    assert recalled("packers on nights say that their scanner keeps freezing") == ["rotation"]
    assert memory.recall(sideways).lessons[0].relevance_score >= before


def test_a_starter_lesson_answers_a_planned_migration(memory):
    memory.exchange.load_starter()
    answer = memory.recall({"text": "write a migration that adds a unique index on users.email"})
    assert "UNIQUE INDEX" in answer.lessons[0].title


def test_an_unsolved_failure_is_a_possibility_until_it_has_a_lesson(ids, store, memory):
    (possible,) = memory.recall({"text": TRACE}).possible
    assert (possible.kind, possible.source_id) == ("failure", "BUG-1")
    change(store, ids["BUG-1"], prevented_by=[ids["emoji"]])
    assert "failure" not in [each.kind for each in memory.recall({"text": TRACE}).possible]


def test_another_repositorys_failure_is_no_possibility(store, memory):
    add(store, far=Failure(title="Writer dies", error=TRACE, project="example.org/shop/api"))
    assert memory.recall({"text": TRACE, "project": "example.org/shop/api"}).possible
    assert not memory.recall({"text": TRACE, "project": "example.org/shop/web"}).possible


def test_lessons_that_restate_one_another_take_one_place(store, recalled):
    port = LESSONS["port"]
    reworded = replace(
        port,
        cause="The earlier process was not stopped.",
        rule="Shut the server down on SIGTERM, and pick a free port in tests.",
    )
    made = add(store, one=port, two=reworded)
    change(store, made["one"], state="approved")
    assert recalled(PORT_ERROR) == ["one"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always set SO_REUSEPORT on the listener.", "Never set SO_REUSEPORT on the listener."),
        ("Raise the server's backlog to 500.", "Lower the server's backlog to 50."),
        ("Let the dev server listen on port 3001.", "Let the dev server listen on port 4000."),
    ],
)
def test_lessons_that_disagree_are_both_given(store, recalled, one, other):
    add(store, one=replace(LESSONS["port"], rule=one), other=replace(LESSONS["port"], rule=other))
    assert sorted(recalled(PORT_ERROR)) == ["one", "other"]


@pytest.mark.parametrize("mode", ["auto", "exact"])
def test_a_lessons_own_rule_scores_one(ids, memory, mode):
    request = {"text": LESSONS["emoji"].rule.upper(), "mode": mode, "min_relevance": 1}
    assert [lesson.source_id for lesson in memory.recall(request).lessons] == ["emoji"]


def test_letters_with_a_stroke_are_found_without_it(no_model, store, found):
    add(store, queue=Failure(title="Kolejka zgłoszeń stoi"))
    assert found("zgloszen") == ["queue"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (UNANSWERED, True),
        (f"Crash at start\n\nI upgraded today and now get this:\n{TRACE}", True),
        ("Embedding a chart\n\nIs this supported yet?", True),
        ("we keep losing writes", False),
        (TRACE, False),
        ("fatal: not a repository\n\nMake sure that we can read it.", False),
    ],
)
def test_a_persons_account_is_told_from_output(text, expected):
    assert is_post(text) is expected


@pytest.mark.parametrize("harm", [lambda w: w.update(no_such_signal=1), lambda w: w.popitem()])
def test_weights_for_other_signals_are_refused(tmp_path, harm):
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    harm(stored["profiles"]["english"]["log"]["weights"])
    (tmp_path / "weights.json").write_text(json.dumps(stored))
    with pytest.raises(Failed, match="do not fit the signals"):
        formulas(tmp_path / "weights.json")


def test_one_line_of_output_that_passed_is_not_tried_alone(store, recalled):
    add(store, **LESSONS)
    lines = [f"check_{name} ... ok" for name in ("login_page", "signup_form", "invoice_totals")]
    assert recalled("\n".join([*lines, "form_state_lost_when_phone_rotates ... ok", "OK"])) == []
