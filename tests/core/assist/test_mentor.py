import pytest
from hypothesis import given, strategies
from msgspec.structs import replace

from afterwit import BadInput, Cancelled, Refused
from afterwit.api.assist import Advice, Source
from afterwit.assist.gemini.messages import estimate_tokens
from afterwit.assist.mentor.context import BUDGET_TOKENS
from afterwit.assist.mentor.intent import reports_error
from tests.support.cases import case
from tests.support.falkor import Server
from tests.support.teams import Crew

AWAIT = ("forgot to await coroutine", "missing await keyword", "coroutine object is not awaitable")
UNRELATED = "KeyError: 'user_id'"
MINUTE, DAY = 60, 86_400


def groups(mentor):
    return [{each.text for each in observation.evidence} for observation in mentor.observations()]


def test_three_phrasings_are_one_observation_in_the_next_system_prompt(mentor, gemini, clock):
    for text in (*AWAIT, UNRELATED, AWAIT[0]):
        gemini.reply(f"Noted: {len(gemini.requests)} {text}")
        mentor.ask(text)
        clock(DAY if text in AWAIT[1:] else MINUTE)
    assert groups(mentor) == [set(AWAIT), {UNRELATED}]
    gemini.reply("Use gather.")
    mentor.ask("How do I fetch two pages at the same time?")
    system = gemini.requests[-1].system
    assert "4 times across 3 sessions" in system and all(text in system for text in AWAIT)
    assert "user_id" not in system


def test_consolidation_needs_neither_key_nor_model(no_model, mentor):
    for text in (*AWAIT, UNRELATED):
        advice = mentor.ask(text)
    assert groups(mentor) == [set(AWAIT), {UNRELATED}]
    assert advice.ending == "offline" and "GEMINI_API_KEY" in advice.error


def test_mistakes_of_no_known_kind_are_grouped_by_meaning(mentor):
    default = {
        "mutable default argument keeps values between calls",
        "default list parameter is shared across function calls",
    }
    apart = ["TypeError: unhashable type: 'list'", "TypeError: 'str' object is not callable"]
    for text in (*default, *apart):
        mentor.ask(text)
    assert groups(mentor) == [default, {apart[1]}, {apart[0]}]


@pytest.mark.parametrize(
    ("text", "language", "kind"),
    [
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3',
            "Python",
            "missing key",
        ),
        (
            "Uncaught TypeError: Cannot read properties of null (reading 'id')",
            "JavaScript",
            "null value",
        ),
        ("error[E0382]: borrow of moved value: `name`", "Rust", "ownership"),
        ("panic: runtime error: index out of range [5] with length 2", "Go", "index out of range"),
        ("java.lang.ArithmeticException: / by zero", "Java", "division by zero"),
        ('ERROR: duplicate key value violates unique constraint "pk"', "SQL", "duplicate key"),
        ("the printer is on fire", "unknown", "other"),
    ],
)
def test_errors_are_classified_by_language_and_kind(no_model, mentor, text, language, kind):
    mentor.ask(text)
    [encounter] = mentor.observations()[0].evidence
    assert (encounter.language, encounter.kind) == (language, kind)


def test_questions_and_follow_ups_are_not_counted_as_errors(no_model, mentor):
    follow_ups = ("Why is a missing await a problem?", "it is inside a loop", "thanks, I got it")
    for text in ("What is a deadlock?", "Add paging to the list", AWAIT[0], *follow_ups):
        mentor.ask(text)
    assert groups(mentor) == [{AWAIT[0]}]


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("Add a timeout to outgoing HTTP calls", False),
        ("Migrate billing from MySQL to Postgres", False),
        ("Retry failed webhooks so that none can't be lost", False),
        ("Build takes forever after the upgrade", True),
        ("Use after free in the parser", True),
        ("Deploy timed out", True),
        ("set changed size during iteration", True),
        ("Forgot the await", True),
    ],
)
def test_request_for_work_is_told_from_an_error(text, is_error):
    assert reports_error(text, follows_up=False) == is_error


def test_third_meeting_is_announced_and_taught(mentor, gemini, clock):
    notices = []
    for text in AWAIT:
        gemini.reply("Add await.")
        notices.append(mentor.ask(text).notice)
        clock(DAY)
    assert notices[:2] == ["", ""] and "third time" in notices[2]
    assert ["teach its cause" in each.system for each in gemini.requests] == [False, False, True]


def test_answer_streams_and_cites_the_team_lesson(memory, mentor, gemini):
    lesson_id = memory.remember(case()).lesson_id
    gemini.reply("Rotate ", "them [L1].")
    seen = []
    advice = mentor.ask(
        case()["observed"]["error"], on_update=lambda so_far: seen.append(so_far.text)
    )
    assert seen == ["", "Rotate ", "Rotate them [L1]."] and gemini.requests[0].streamed
    assert "Rotate log files" in gemini.requests[0].system
    assert [source.id for source in advice.cited] == [lesson_id]


def test_only_real_citations_outside_code_become_links():
    sources = [Source(label="L1", id="lesson_1", kind="lesson", title="One")]
    text = "[L1, L9] `a[L1]`\n```\nb[L1]"
    assert (
        Advice(id=1, session="", at=0, question="", text=text, sources=sources).markdown
        == "[\\[L1\\]](afterwit://lesson/lesson_1)[L9] `a[L1]`\n```\nb[L1]"
    )


@pytest.mark.parametrize(("pause", "result"), [(9 * MINUTE, "failed"), (11 * MINUTE, "accepted")])
def test_same_error_within_ten_minutes_fails_the_advice(mentor, gemini, clock, pause, result):
    gemini.reply("Wrap it in asyncio.run.")
    mentor.rate("accepted", mentor.ask(AWAIT[0]).id)
    clock(pause)
    gemini.reply("Show me the caller.")
    mentor.ask(AWAIT[1])
    assert mentor.conversation()[0].result == result
    was_warned = "Advice that failed: Wrap it in asyncio.run." in gemini.requests[1].system
    assert was_warned == (result == "failed")


def test_repeat_of_failed_advice_is_never_shown_and_is_asked_anew(mentor, gemini):
    gemini.reply("Wrap the call in asyncio.run [O1].")
    mentor.rate("revised", mentor.ask(AWAIT[0]).id, note="I used a task.")
    gemini.reply("Wrap the ca", "ll in asyncio.run!")
    gemini.reply("Which function calls it, and ", "is that async?")
    seen = []
    advice = mentor.ask(AWAIT[1], on_update=lambda so_far: seen.append(so_far.text))
    assert seen == ["", "Which function calls it, and ", advice.text] and not advice.caveat
    assert "repeated advice that failed" in gemini.requests[2].system
    assert mentor.conversation()[0].note.startswith("I used a task.")


def test_second_repeat_is_shown_with_a_warning(mentor, gemini):
    for _ in range(3):
        gemini.reply("Use margin: auto.")
    mentor.rate("failed", mentor.ask("How do I centre a box?").id)
    seen = []
    advice = mentor.ask("What else is there?", on_update=lambda so_far: seen.append(so_far.text))
    assert seen[-1] == advice.text == "Use margin: auto." and "did not work" in advice.caveat


def test_own_words_and_revisions_are_tracked(mentor, gemini):
    for reply in ("First idea.", "Second idea.", "Good.", "Third idea.", "Fine."):
        gemini.reply(reply)
    for text in (AWAIT[0], "that didn't work", "that worked, thanks", UNRELATED):
        mentor.ask(text)
    mentor.rate("revised", note="I used dict.get")
    mentor.ask("How should I handle KeyError?")
    results = [advice.result for advice in mentor.conversation()]
    assert results == ["failed", "accepted", "open", "revised", "open"]
    assert "Advice that failed: First idea." in gemini.requests[1].system
    assert gemini.requests[1].messages == [AWAIT[0], "First idea.", "that didn't work"]
    assert "I used dict.get" in gemini.requests[4].system


def test_sending_again_after_a_fault_counts_once(mentor, gemini):
    gemini.break_off("Put aw")
    broken = mentor.ask(AWAIT[0])
    assert (broken.text, broken.ending) == ("Put aw", "error") and "broke off" in broken.error
    gemini.reply("Put await first", finish="MAX_TOKENS")
    assert "cut off" in mentor.ask(AWAIT[0]).caveat
    assert mentor.observations()[0].count == 1


def test_cancelled_answer_keeps_what_had_arrived(mentor, gemini):
    gemini.stall("Put aw")

    def stop_at_first_word(advice):
        if advice.text:
            raise Cancelled

    with pytest.raises(Cancelled):
        mentor.ask(AWAIT[0], on_update=stop_at_first_word)
    assert [(each.text, each.ending) for each in mentor.conversation()] == [("Put aw", "stopped")]


def test_system_prompt_stays_within_its_budget(no_model, mentor, gemini):
    errors = (AWAIT[0], UNRELATED, "division by zero", "deadlock detected", "merge conflict")
    for text in errors * 4:
        gemini.reply(f"Advice number{len(gemini.requests)} at length. " * 500)
        mentor.ask(text)
    on_record = gemini.requests[-1].system.partition("# On record")[2].partition("# This")[0]
    assert BUDGET_TOKENS / 2 < estimate_tokens(on_record) <= BUDGET_TOKENS + 10
    assert "Merge conflict" in on_record.partition("[O2]")[0]


@pytest.mark.parametrize(
    ("days_ago", "trend"),
    [
        ((3, 1), "new"),
        ((20, 3, 1), "rising"),
        ((20, 1), "steady"),
        ((21, 20, 1), "falling"),
        ((40, 30), "quiet"),
    ],
)
def test_trend_follows_the_dates(no_model, mentor, clock, days_ago, trend):
    for days in days_ago:
        clock(-days * DAY)
        mentor.ask(AWAIT[0])
        clock(days * DAY)
    assert mentor.observations()[0].trend == trend


def test_reflection_has_counts_without_a_key_and_a_reading_with_one(mentor, request):
    for text in (*AWAIT, UNRELATED):
        mentor.ask(text)
    offline = mentor.reflect()
    assert (offline.encounters, offline.kinds) == (4, {"missing await": 3, "missing key": 1})
    assert "Coroutines" in offline.learn_next[0] and "GEMINI_API_KEY" in offline.note
    gemini = request.getfixturevalue("gemini")
    gemini.reply("You forget await 99 times [O1].")
    online = mentor.reflect()
    assert "3 times in 1 session" in gemini.requests[0].system
    assert online.observations[0].count == 3 and online.text.startswith("You forget")


def test_empty_bank_is_not_sent_for_reflection(mentor, gemini):
    assert "empty" in mentor.reflect().note and not gemini.requests


def test_recurring_observation_becomes_a_proposed_lesson_once(memory, store, mentor):
    key = mentor.ask(AWAIT[0]).observation_id
    draft = replace(mentor.lesson_draft(key), rule="Await every coroutine.")
    with pytest.raises(Refused, match="has not recurred"):
        mentor.propose(key, draft)
    mentor.ask(AWAIT[1])
    lesson_id = mentor.propose(key, draft)
    assert memory.show(lesson_id).to_json()["state"] == "proposed"
    assert [each.record.occurrences for each in store.targets(lesson_id, "PREVENTS")] == [2]
    assert lesson_id in [source.id for source in mentor.ask(AWAIT[2]).sources]
    with pytest.raises(Refused, match="already proposed"):
        mentor.propose(key, draft)


def test_bank_stays_out_of_the_log_and_erasing_leaves_no_trace(memory, mentor, gemini, home):
    def holders(word):
        return {
            path.name for path in home.rglob("*") if path.is_file() and word in path.read_bytes()
        }

    events = memory.status().events
    for text in ("KeyError: 'zanzibar'", "forgot to await timbuktu"):
        gemini.reply("Noted.")
        advice = mentor.ask(text)
    assert memory.status().events == events
    mentor.erase(advice.observation_id)
    assert holders(b"zanzibar") and not holders(b"timbuktu")
    mentor.erase()
    assert not holders(b"zanzibar") and not mentor.observations()


def test_huge_message_is_cut_and_masked(no_model, mentor):
    advice = mentor.ask("password=hunter22 " + "noise\n" * 200_000 + UNRELATED)
    assert len(advice.question) < 13_000 and "hunter22" not in advice.question
    assert mentor.observations()[0].kind == "missing key"


@given(text=strategies.text(strategies.characters()))
def test_any_text_gets_an_answer_or_a_clear_refusal(no_model, mentor, text):
    try:
        assert mentor.ask(text).ending == "offline"
    except BadInput as error:
        assert "blank" in str(error)


def test_failed_answer_to_a_plain_question_is_not_repeated_either(no_model, mentor, gemini):
    gemini.reply("Use margin: auto.")
    gemini.reply("Use flexbox.")
    mentor.rate("failed", mentor.ask("How do I centre a box?").id)
    mentor.ask("What else is there?")
    assert "Advice that failed:\n```\nUse margin: auto." in gemini.requests[1].system


def test_unrelated_habit_is_not_listed_as_a_match(no_model, mentor):
    for text in (*AWAIT, UNRELATED):
        advice = mentor.ask(text)
    assert [source.title for source in advice.sources] == ["Missing key", "Missing await"]
    assert [source.title for source in advice.cited] == ["Missing key"]


def test_wordings_that_recall_one_lesson_are_one_mistake(memory, mentor):
    wordings = (
        case()["observed"]["error"],
        "plain FileHandler so the Python log grew without bound",
    )
    for text in wordings:
        mentor.ask(text)
    assert len(mentor.observations()) == 2
    mentor.erase()
    memory.remember(case())
    for text in wordings:
        mentor.ask(text)
    assert groups(mentor) == [set(wordings)]


def test_proposal_reaches_the_team_and_the_rest_of_the_bank_does_not(no_model, memory, tmp_path):
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path, memory) as crew:
        mentor = crew.add("member").assistant.mentor
        mentor.ask("forgot to await zanzibar")
        key = mentor.ask(AWAIT[1]).observation_id
        lesson_id = mentor.propose(key, replace(mentor.lesson_draft(key), rule="Await it."))
        crew.sync()
        assert memory.show(lesson_id).to_json()["state"] == "proposed"
    stored = b"".join(p.read_bytes() for p in (tmp_path / "server").rglob("*.aof"))
    assert b"Await it." in stored and b"zanzibar" not in stored


@pytest.mark.parametrize("text", ["No space left on device", "No module named yaml"])
def test_error_that_starts_like_a_reply_is_counted(no_model, mentor, text):
    mentor.ask(AWAIT[0])
    assert mentor.ask(text).observation_id
