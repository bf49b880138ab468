import pytest

from afterwit import BadInput, Memory
from afterwit.api.capture import MAX_SCREENSHOT_BYTES
from afterwit.window import Draft, unanswered
from tests.support.cases import case
from tests.support.command_line import cli as cli
from tests.support.falkor import Server
from tests.support.teams import Crew, share

pytestmark = pytest.mark.usefixtures("no_model")

ERROR = "Traceback (most recent call last):\nKeyError: 'tenant_quokka7' is not in the routing table"
RULE = "Look tenants up with a default. Never index the table."
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4


def files_with(home, text):
    return [path.name for path in home.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_the_command_records_standard_input_and_list_shows_it(cli):
    unsolved = cli.json("add", "--json", input=f"\x1b[31m{ERROR}\x1b[0m\r\n".encode("utf-16"))
    solved = cli.json("add", "--title", "Routing", "--rule", RULE, "--json", input=ERROR)

    records = cli.json("list", "--json")["records"]

    assert unsolved["lesson_id"] is None
    assert {each["id"]: (each["title"], each["state"]) for each in records} == {
        unsolved["failure_id"]: (ERROR.splitlines()[1], None),
        solved["failure_id"]: ("Routing", None),
        solved["lesson_id"]: ("Routing", "proposed"),
    }
    assert "nothing to record" in cli("add", input=" \n", status=2).stderr


def test_the_same_rule_for_the_same_error_is_one_lesson_until_it_is_retired(memory):
    first, again = (memory.add({"error": ERROR, "rule": rule}) for rule in (RULE, RULE.upper()))
    assert (again.lesson_id, again.is_repeat) == (first.lesson_id, True)
    assert memory.show(first.lesson_id).occurrences == 2
    assert memory.recall({"text": ERROR}).lessons[0].title == "Look tenants up with a default."

    memory.review.set_state([first.lesson_id], "retired")

    assert memory.add({"error": ERROR, "rule": RULE}).lesson_id != first.lesson_id


def test_a_known_error_is_named_and_not_linked_unasked(memory):
    lesson = memory.add({"error": ERROR, "rule": RULE}).lesson_id

    answer = memory.add({"error": ERROR})

    assert (answer.known[0].id, answer.lesson_id) == (lesson, None)


def test_a_long_log_keeps_the_error_in_its_middle(memory):
    routine = "".join(f"step {number} is done\n" for number in range(15_000))

    answer = memory.add({"error": f"{routine}{ERROR}\n{routine}", "rule": RULE})

    assert "tenant_quokka7" in memory.show(answer.lesson_id).stored.record.error


def test_secrets_of_the_folder_and_of_the_text_reach_no_file(memory, home, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".env").write_text("DB_PASSWORD=plainwords-only\n")
    error = "OSError: login with plainwords-only failed at postgres://app:s3cr3tPw9@db/x"

    memory.add({"error": error, "rule": "Do not use plainwords-only."}, folder=tmp_path)

    assert files_with(home, b"plainwords-only") + files_with(home, b"s3cr3tPw9") == []


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ({"rule": RULE}, "error"),
        ({"error": ERROR, "rule": "n/a"}, "rule"),
        ({"error": ERROR, "title": "x" * 301}, "title"),
        ({"screenshots": [b"GIF89a"]}, "screenshots"),
        ({"screenshots": [PICTURE] * 5}, "screenshots"),
        ({"screenshots": [PICTURE + bytes(MAX_SCREENSHOT_BYTES)]}, "screenshots"),
    ],
)
def test_a_bad_request_names_its_field_and_writes_nothing(memory, request_, field):
    with pytest.raises(BadInput) as refusal:
        memory.add(request_)

    assert (refusal.value.field, memory.status().events) == (field, 0)


def test_only_a_quickly_added_lesson_has_open_questions(memory):
    def open_in(lesson_id):
        details = memory.show(lesson_id)
        questions = unanswered(details.stored.record, [each.record for each in details.failures])
        return list(questions.values())

    added = memory.add({"error": ERROR, "rule": RULE, "cause": "A new tenant"}).lesson_id

    assert open_in(added) == [("expectation",), ("impact",), ("prevention", "verification")]
    assert open_in(memory.remember(case()).lesson_id) == []


def test_a_screenshot_is_exported_whole_and_purged_with_its_failure_even_if_undone(
    memory, home, tmp_path
):
    answer = memory.add({"error": ERROR, "screenshots": [PICTURE]})
    memory.exchange.export(tmp_path / "all.jsonl")
    with Memory(tmp_path / "other") as other:
        other.exchange.import_paths(tmp_path / "all.jsonl")
        assert other.capturing.screenshots(other.show(answer.failure_id).screenshots) == [PICTURE]
    assert files_with(home, b"iVBORw0KGgo")

    memory.undo(answer.event)
    memory.review.purge(answer.failure_id)

    assert files_with(home, b"iVBORw0KGgo") == []


def test_a_screenshot_reaches_the_team_only_through_a_preview(tmp_path):
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path) as crew:
        lead, member = crew.lead, crew.add("Ana")
        lead.team.share_project("example.com/a/b")
        request = {"error": ERROR, "screenshots": [PICTURE], "project": "example.com/a/b"}
        failure = lead.add(request).failure_id
        crew.sync()
        assert member.show(failure).screenshots == ()

        share(lead, failure)
        crew.sync()

        assert member.capturing.screenshots(member.show(failure).screenshots) == [PICTURE]


def test_a_purge_erases_the_drafts_about_a_record_and_the_quotes_in_others(memory, home):
    lesson = memory.add({"error": ERROR, "rule": RULE, "screenshots": [PICTURE]}).lesson_id
    drafts = memory.capturing.drafts
    drafts.keep("edit", lesson, Draft(texts={"cause": "the wombat did it"}))
    typed = f"My routing notes\n{ERROR.splitlines()[1]}\nask TENANT_QUOKKA7"
    drafts.keep("remember", "new-1", Draft(texts={"error": typed}, images=(PICTURE,)))
    assert (home / "drafts.sqlite3").stat().st_mode & 0o077 == 0

    memory.review.purge(lesson)

    _, left = drafts.latest("remember")
    assert (left.texts, left.images) == ({"error": "My routing notes"}, ())
    assert [files_with(home, text) for text in (b"wombat", b"quokka7", b"iVBORw0")] == [[], [], []]


def test_a_damaged_file_of_drafts_stops_no_purge_and_no_later_draft(memory, home):
    failure = memory.add({"error": ERROR}).failure_id
    (home / "drafts.sqlite3").write_text(ERROR * 100)

    memory.review.purge(failure)
    memory.capturing.drafts.keep("remember", "new-1", Draft(texts={"error": "Later"}))

    assert files_with(home, b"quokka7") == []
    assert [kept.title for kept in memory.capturing.kept_drafts()] == ["Later"]
