import json
import threading
from pathlib import Path

import pytest

from afterwit import BadInput, Failed, Memory, StoreDamaged
from afterwit.store.backups.service import Backups
from afterwit.store.home import Home
from tests.support.sample_files import LESSON, bring_in, lessons_in, write_lessons, write_reports

DAY = 86_400


@pytest.fixture
def add_lesson(memory, tmp_path):
    def add(name):
        lesson = LESSON | {"id": name, "title": name}
        bring_in(memory, write_lessons(tmp_path / f"{name}.jsonl", lesson))

    return add


@pytest.fixture
def backup(memory, add_lesson, tmp_path):
    add_lesson("before")
    memory.backups.create(tmp_path / "backup")
    add_lesson("after")
    return tmp_path / "backup"


def titles(memory):
    return [lesson.title for lesson in lessons_in(memory)]


def test_a_restore_goes_back_and_its_safety_backup_comes_forward_again(cli, memory, backup):
    latest = memory.status().state_digest
    cli("backup", "verify", backup)
    assert "--replace" in cli("backup", "restore", backup, status=2).stderr

    restored = cli.json("backup", "restore", backup, "--replace", "--json")

    # This process had the store open all along.
    assert titles(memory) == ["before"]
    assert [hit.title for hit in memory.search("overall deadline").results] == ["before"]
    cli("backup", "restore", restored["previous"], "--replace")
    assert memory.status().state_digest == latest
    kinds = [known["kind"] for known in cli.json("backup", "list", "--json")["backups"]]
    assert kinds == ["safety", "safety", "manual"]


def test_a_backup_carries_the_identity_and_settings_but_no_credentials(memory, store, tmp_path):
    memory.name = "On call"
    store.credentials.set("server", "a-password")
    memory.backups.create(tmp_path / "backup")

    with Memory(tmp_path / "new-laptop") as other:
        other.backups.restore(tmp_path / "backup")
        assert (other.name, other._store.identity.key) == ("On call", store.identity.key)
    for path in (tmp_path / "backup").iterdir():
        assert b"a-password" not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0


def test_a_backup_made_during_an_import_is_consistent(memory, tmp_path):
    halfway = threading.Event()

    def notice_first_commit(stage, done, total):
        if not halfway.is_set() and memory.status(digests=False).failures:
            halfway.set()

    def import_all():
        bring_in(memory, write_reports(tmp_path / "many.csv", 1300), progress=notice_first_commit)

    writer = threading.Thread(target=import_all)
    writer.start()
    halfway.wait()
    made = memory.backups.create(tmp_path / "backup")
    writer.join()

    with Memory(tmp_path / "other") as other:
        other.backups.restore(made.path)
        assert other.status().failures == made.failures >= 400


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("store.sqlite3", b"x", "store.sqlite3 does not match its checksum"),
        ("identity.json", None, "identity.json is missing"),
        ("manifest.json", b"{", "manifest.json cannot be read"),
        ("manifest.json", b'{"afterwit_backup": 2}', "Upgrade Afterwit"),
    ],
)
def test_a_damaged_backup_is_named_and_never_restored(memory, backup, name, content, fault):
    (backup / name).write_bytes(content) if content else (backup / name).unlink()

    with pytest.raises(Failed, match=fault):
        memory.backups.verify(backup)
    with pytest.raises(Failed, match=fault):
        memory.backups.restore(backup, replace=True)
    assert titles(memory) == ["before", "after"]


def test_a_manifest_cannot_name_files_outside_its_folder(memory, backup):
    manifest = json.loads((backup / "manifest.json").read_text())
    manifest["files"]["../before.jsonl"] = manifest["files"]["identity.json"]
    (backup / "manifest.json").write_text(json.dumps(manifest))

    with pytest.raises(Failed, match="does not list a store's files"):
        memory.backups.restore(backup, replace=True)


def test_a_folder_in_use_is_left_alone(memory, backup, tmp_path):
    with pytest.raises(BadInput, match="already holds a backup"):
        memory.backups.create(backup)
    with pytest.raises(BadInput, match="is in use"):
        memory.backups.create(tmp_path)
    assert memory.backups.verify(backup).lessons == 1


@pytest.mark.parametrize("kept_bytes", [0, 100, 4096])
def test_a_damaged_store_is_replaced_and_its_bytes_are_kept(memory, home, backup, kept_bytes):
    memory.close()
    whole = (home / "store.sqlite3").read_bytes()
    damaged = whole[:kept_bytes] + b"?" * (len(whole) - kept_bytes)
    (home / "store.sqlite3").write_bytes(damaged)
    with pytest.raises(StoreDamaged):
        memory.status()
    memory.close()

    restored = memory.backups.restore(backup, replace=True)

    assert titles(memory) == ["before"]
    assert Path(restored.previous, "store.sqlite3").read_bytes() == damaged


def test_daily_backups_rotate_and_skip_days_without_news(home, add_lesson):
    day = 20_000
    backups = Backups(Home(home), now=lambda: day * DAY)
    for number in range(9):
        day += 1
        add_lesson(f"lesson-{number}")
        assert backups.rotate_daily().lessons == number + 1
        assert backups.rotate_daily() is None
    day += 1

    assert backups.rotate_daily() is None
    assert [known.lessons for known in backups.known()] == [9, 8, 7, 6, 5, 4, 3]


def test_only_backups_that_hold_a_purged_record_are_named(memory, store, backup, tmp_path):
    before, after = (store.resolve(name).id for name in ("before", "after"))
    store.purge([before])
    memory.backups.create(tmp_path / "later")

    assert memory.backups.holding([before]) == [backup]
    assert memory.backups.holding([after]) == [tmp_path / "later"]
