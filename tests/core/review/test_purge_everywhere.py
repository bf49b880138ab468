"""A purge reaches backups and teammates. Every file is scanned."""

from pathlib import Path

import pytest

from afterwit import NotFound
from afterwit.model.screenshots import screenshot_ids
from tests.support.cases import case
from tests.support.curating import add, add_all
from tests.support.falkor import Server
from tests.support.teams import Crew, share

SECRET = "zqxjvkwplumbago"


def files_with_it(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [str(path) for path in files if SECRET.encode() in path.read_bytes().lower()]


@pytest.fixture
def leaky(no_model, memory):
    add(memory, "http")
    lesson = add(memory, "yaml", rule=f"Never log {SECRET}.")
    memory.recall({"text": SECRET, "mode": "exact"})
    return lesson


def test_the_stores_own_backups_lose_the_text_and_stay_sound(memory, leaky, home):
    daily = memory.backups.rotate_daily()
    safety = memory.backups.restore(daily.path, replace=True).previous

    assert memory.review.purge(leaky).backups == ()

    assert files_with_it(home) == []
    for folder in (daily.path, safety):
        assert memory.backups.verify(folder).lessons == 1
        assert not any(p.stat().st_mode & 0o077 for p in [Path(folder), *Path(folder).iterdir()])


def test_a_damaged_backup_that_holds_the_text_is_deleted(memory, leaky, home):
    daily = Path(memory.backups.rotate_daily().path)
    with (daily / "store.sqlite3").open("r+b") as file:
        file.write(b"junk")

    memory.review.purge(leaky)

    assert files_with_it(home) == [] and not daily.exists()


@pytest.mark.parametrize("is_store_lost", [False, True])
def test_restoring_an_older_backup_leaves_it_purged(memory, leaky, home, tmp_path, is_store_lost):
    memory.backups.create(tmp_path / "elsewhere")
    memory.review.purge(leaky)
    if is_store_lost:
        memory.close()
        (home / "store.sqlite3").write_bytes(b"")

    restored = memory.backups.restore(tmp_path / "elsewhere", replace=True)

    assert files_with_it(home) == []
    assert memory.status().lessons == 1 and restored.previous
    with pytest.raises(NotFound, match="purged"):
        memory.show(leaky)


def test_a_purge_by_sync_leaves_nothing_in_any_members_home(tmp_path):
    leaky = case(
        summary=f"The job logged the password {SECRET}",
        observed={"error": f"login failed for {SECRET}"},
        cause={"recommended_change": f"Stop logging {SECRET}"},
        lesson={"rule": f"Set a timeout on every request, {SECRET} too."},
    )
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path) as crew:
        author, reader = crew.add("author"), crew.add("reader")
        author.remember(leaky | {"classification": "uncertain"})
        lesson = author.remember(leaky).lesson_id
        alike = add(author, "http", rule=f"Set a timeout on every request to {SECRET}.")
        share(author, lesson, alike, *add_all(author, "grpc", "smtp"))
        crew.sync()
        for member in crew.everyone:
            member.review.items()
            member.insights.graph()
            member.search(f"login failed for {SECRET}", record=True)
            member.recall({"text": SECRET, "mode": "exact"})
            member.backups.rotate_daily()
        outside = reader.backups.create(tmp_path / "outside").path

        crew.lead.review.purge(lesson)
        crew.lead.review.purge(alike)
        crew.sync()
        for member in crew.everyone:
            member.review.items()

        assert files_with_it(*(member.home for member in crew.everyone)) == []
        reader.backups.restore(outside, replace=True)
        assert files_with_it(reader.home) == []
        crew.sync()
        assert len(crew.digests()) == 1


def test_what_named_a_record_goes_too_even_if_written_unaware_of_the_purge(no_model, tmp_path):
    picture = b"\x89PNG\r\n\x1a\n" * 3
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path) as crew:
        lead, ben = crew.lead, crew.add("Ben", "reviewer")
        added = lead.add({"error": "KeyError: 'price'", "rule": "Give prices a default."})
        lesson, failure = added.lesson_id, added.failure_id
        share(lead, lesson)
        lead.insights.rename_area(lesson, f"{SECRET} a")
        lead.undo(lead.review.report(lesson, "never_a_failure", note=SECRET, wait=True).event)
        crew.sync()
        ben.insights.triage.rename(failure, f"{SECRET} b")
        ben.insights.rename_area(lesson, f"{SECRET} c")
        ben.review.report(lesson, "never_a_failure", note=f"{SECRET} d", wait=True)
        ben.capturing.attach(failure, [picture])
        share(ben, failure)

        lead.review.purge(lesson)
        assert files_with_it(lead.home) == []
        ben.team.sync()
        assert ben.capturing.screenshots(screenshot_ids(failure)) == [picture]
        crew.sync()

        assert files_with_it(lead.home, ben.home, tmp_path / "server") == []
        assert ben.capturing.screenshots(screenshot_ids(failure)) == []
        assert len(crew.digests()) == 1


@pytest.mark.parametrize(("name", "stays"), [(f"Host {SECRET.title()}", False), ("Prices", True)])
def test_a_problem_that_lives_on_loses_a_name_taken_from_the_record(no_model, memory, name, stays):
    error = "KeyError: 'prices'"
    leaky, other = (memory.add({"error": error, "cause": c}).failure_id for c in (SECRET, ""))
    memory.insights.triage.rename(leaky, name)

    memory.review.purge(leaky)

    assert (memory.insights.triage.find(other).title == name) == stays
    assert files_with_it(memory.home) == []
