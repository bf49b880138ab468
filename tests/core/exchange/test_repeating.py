"""Importing again, importing changes, and undoing."""

import pytest

from afterwit import Cancelled, Refused
from afterwit.model.changes import Create, Update
from afterwit.model.nodes import Lesson
from afterwit.model.records import new_id
from tests.support.sample_files import (
    JIRA_HEADER,
    JIRA_ROWS,
    LESSON,
    bring_in,
    failures_in,
    lessons_in,
    write_lessons,
    write_reports,
    write_table,
)

NOTE = "# Exports time out\n## Problem\nLarge exports fail after thirty seconds at the gateway.\n"


def edit(store, source_id, **fields):
    store.commit([Update(store.resolve(source_id), fields)], action="edit")


def test_the_command_counts_and_a_repeat_adds_nothing(cli, tmp_path):
    folder = tmp_path / "knowledge"
    write_table(folder / "export.csv", [JIRA_HEADER, *JIRA_ROWS])
    write_lessons(folder / "deep" / "lessons.jsonl", LESSON)
    write_lessons(folder / ".git" / "hidden.jsonl", LESSON | {"id": "hidden"})
    (folder / "logo.png").write_bytes(b"\x89PNG")

    dry = cli.json("import", folder, "--dry-run", "--json")
    first = cli.json("import", folder, "--json")
    status = cli.json("store-status", "--json")
    repeat = cli.json("import", folder, "--json")

    for answer in (dry, first):
        assert (answer["lessons"], answer["failures"], answer["unchanged"]) == (1, 3, 0)
    assert first["skipped"] == [
        {"source": str(folder / "logo.png"), "reason": "Afterwit does not read .png files"}
    ]
    assert (repeat["lessons"], repeat["failures"], repeat["unchanged"]) == (0, 0, 4)
    assert cli.json("store-status", "--json") == status

    assert first["batch"] in cli("import", "--list").stdout
    assert cli.json("import", "--undo", first["batch"], "--json")["removed"] == 4


def test_a_moved_and_saved_again_file_adds_nothing(memory, tmp_path):
    bring_in(memory, write_table(tmp_path / "a.csv", [JIRA_HEADER, *JIRA_ROWS]))
    rows = [row[::-1] for row in (JIRA_HEADER, *JIRA_ROWS[::-1])]

    report = bring_in(memory, write_table(tmp_path / "b/c.csv", rows, delimiter=";"))

    assert (report.unchanged, report.batch) == (3, "")


def test_a_changed_file_updates_its_record(memory, tmp_path):
    path = write_lessons(tmp_path / "lessons.jsonl", LESSON)
    bring_in(memory, path)
    write_lessons(path, LESSON | {"title": "Bound the whole request", "rule": "Set a deadline."})

    report = bring_in(memory, path)

    (lesson,) = lessons_in(memory)
    assert (report.updated, report.lessons) == (1, 0)
    assert (lesson.title, lesson.rule) == ("Bound the whole request", "Set a deadline.")


def test_a_newer_export_under_another_name_updates_and_the_older_one_does_not(memory, tmp_path):
    old = write_table(tmp_path / "january.csv", [JIRA_HEADER, JIRA_ROWS[0]])
    new = write_table(tmp_path / "march.csv", [JIRA_HEADER, [*JIRA_ROWS[0][:5], "Now known."]])

    first, repeat = (bring_in(memory, old, new) for _ in range(2))

    assert (first.failures, first.updated, repeat.unchanged) == (1, 1, 2)
    assert [failure.description for failure in failures_in(memory)] == ["Now known."]


def test_a_failure_gains_its_lesson_when_the_document_gains_a_fix(memory, tmp_path):
    path = tmp_path / "note.md"
    path.write_text(NOTE)
    assert bring_in(memory, path).failures == 1
    path.write_text(NOTE + "## Fix\nStream the rows.\n")

    bring_in(memory, path)

    assert [lesson.rule for lesson in lessons_in(memory)] == ["Stream the rows."]
    assert len(failures_in(memory)) == 1


def test_an_entry_with_a_new_heading_is_the_same_record(memory, tmp_path):
    path = tmp_path / "troubleshooting.md"
    entry = "## {}\nFix: run `make clean`.\n"
    path.write_text(entry.format("Link error") + "## Port refused\nFix: stop the other server.\n")
    bring_in(memory, path)
    renamed = entry.format("Undefined symbol") + "## Disk error\nFix: prune the images.\n"
    path.write_text(renamed)

    report = bring_in(memory, path)

    assert (report.updated, report.lessons) == (1, 1)
    titles = [lesson.title for lesson in lessons_in(memory)]
    assert titles == ["Undefined symbol", "Port refused", "Disk error"]
    assert bring_in(memory, path).unchanged == 2


def test_a_new_entry_does_not_replace_a_like_one_that_is_still_there(memory, tmp_path):
    path = tmp_path / "troubleshooting.md"
    entries = [f"## {name} error\nFix: run `make clean`.\n" for name in ("Parse", "Link", "Load")]
    path.write_text("".join(entries[1:]))
    bring_in(memory, path)
    path.write_text("".join(entries))

    report = bring_in(memory, path)

    assert (report.lessons, report.updated, report.unchanged) == (1, 0, 2)


def test_a_curators_edit_is_not_overwritten(memory, store, tmp_path):
    path = write_lessons(tmp_path / "lessons.jsonl", LESSON)
    bring_in(memory, path)
    edit(store, "L1", rule="The curator's rule.", component="Networking")
    assert bring_in(memory, path).unchanged == 1
    write_lessons(path, LESSON | {"rule": "The file's rule.", "cause": "A new cause."})

    report = bring_in(memory, path)

    (lesson,) = lessons_in(memory)
    assert (lesson.rule, lesson.component) == ("The curator's rule.", "Networking")
    assert (lesson.cause, report.conflicts) == ("A new cause.", 1)
    assert [held.fields for held in store.held()] == [{"rule": "The file's rule."}]
    assert bring_in(memory, path).unchanged == 1


@pytest.mark.parametrize("second_name", ["other.csv", "export.csv"])
def test_two_trackers_with_the_same_ids_keep_their_own_records(memory, tmp_path, second_name):
    bring_in(memory, write_table(tmp_path / "export.csv", [JIRA_HEADER, JIRA_ROWS[0]]))
    other = ["Printer is offline", "101", "NEW", "", "2019-01-01", "Nothing prints."]

    report = bring_in(memory, write_table(tmp_path / second_name, [JIRA_HEADER, other]))

    assert (report.failures, len(failures_in(memory))) == (1, 2)


def test_rows_that_share_an_id_or_all_but_their_id_are_all_kept(memory, tmp_path):
    rows = [["id", "title", "body"], [1, "Crash", "a"], [1, "Crash", "b"], [2, "Crash", "a"]]
    path = write_table(tmp_path / "rows.csv", [*rows, [1, "Hang", "c"]])

    assert bring_in(memory, path, dry_run=True).failures == 4
    assert bring_in(memory, path).failures == 4
    assert bring_in(memory, path).unchanged == 4


def test_two_documents_with_one_name_and_title_stay_two(memory, tmp_path):
    texts = {"a": NOTE, "b": "# Exports time out\n## Problem\nA lock in SQLite was never freed.\n"}
    for folder, text in texts.items():
        (tmp_path / "docs" / folder).mkdir(parents=True)
        (tmp_path / "docs" / folder / "note.md").write_text(text)

    assert bring_in(memory, tmp_path / "docs").failures == 2
    assert bring_in(memory, tmp_path / "docs").unchanged == 2


def test_a_secret_is_masked_and_a_purged_record_stays_erased(memory, store, tmp_path):
    token = "ghp_" + "a1" * 18
    path = write_lessons(tmp_path / "lessons.jsonl", LESSON | {"error": f"Bad token {token}"})
    assert token not in repr(bring_in(memory, path))
    assert bring_in(memory, path).unchanged == 1
    lesson = store.resolve("L1")
    assert token not in lesson.record.error
    store.purge([lesson.id, *lesson.record.prevents])

    assert "purged" in bring_in(memory, path).skipped[0].reason
    assert lessons_in(memory) == failures_in(memory) == []


def test_undo_removes_what_was_added_and_reverts_what_was_updated(memory, tmp_path):
    path = write_lessons(tmp_path / "lessons.jsonl", LESSON)
    bring_in(memory, path)
    write_lessons(path, LESSON | {"rule": "Changed."}, LESSON | {"id": "L2", "title": "Another"})
    batch = bring_in(memory, path).batch

    undone = memory.exchange.undo_import(batch)

    assert (undone.removed, undone.reverted, undone.kept) == (1, 1, 0)
    assert [lesson.rule for lesson in lessons_in(memory)] == [LESSON["rule"]]
    assert len(failures_in(memory)) == 1
    with pytest.raises(Refused, match="undone already"):
        memory.exchange.undo_import(batch)
    again = bring_in(memory, path)
    assert (again.lessons, again.updated) == (1, 1)


def test_undo_keeps_what_people_worked_on(memory, store, tmp_path):
    lessons = write_lessons(tmp_path / "lessons.jsonl", LESSON)
    batch = bring_in(memory, lessons, write_reports(tmp_path / "reports.csv", 3)).batch
    edit(store, "L1", rule="Edited.")
    promoted = Lesson(title="Renew leases", rule="Renew.", prevents=(store.resolve("1").id,))
    store.commit([Create(new_id(Lesson), promoted)], action="promote")

    undone = memory.exchange.undo_import(batch)

    assert (undone.removed, undone.kept) == (2, 2)
    assert {failure.source_id for failure in failures_in(memory)} == {"L1", "1"}


def test_a_cancelled_import_can_be_finished_or_undone(memory, tmp_path):
    path = write_reports(tmp_path / "reports.csv", 900)

    def cancel_early(stage, done, total):
        if done > total // 4:
            raise Cancelled

    with pytest.raises(Cancelled):
        bring_in(memory, path, progress=cancel_early)
    (stopped,) = memory.exchange.imports()
    rest = bring_in(memory, path)

    assert not stopped.is_finished
    assert 0 < stopped.failures == rest.unchanged == 900 - rest.failures < 900
    assert memory.exchange.undo_import(stopped.id).removed == stopped.failures
