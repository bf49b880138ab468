import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QTabWidget

from afterwit import StoreDamaged
from afterwit_desktop.exchange.feature import FEATURE
from afterwit_desktop.widgets.controls import Button
from tests.support.cases import case
from tests.support.sample_files import (
    LESSON,
    bring_in,
    lessons_in,
    write_lessons,
    write_reports,
    write_table,
)


@pytest.fixture(autouse=True)
def _without_vectors(no_model):
    """Nothing here is about meaning."""


@pytest.fixture
def lesson_file(tmp_path):
    return write_lessons(tmp_path / "knowledge" / "lessons.jsonl", LESSON)


def drop(desk, path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    buttons = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    desk.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, content, *buttons))
    desk.settle()


def choose(desk, path):
    dialog = desk.dialog
    assert isinstance(dialog, QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    desk.settle()


def test_a_dropped_folder_is_previewed_then_imported_and_undone(desk, memory, lesson_file):
    (lesson_file.parent / "template.md").write_text("# {{ title }}\n## Summary\n{{ summary }}\n")

    drop(desk, lesson_file.parent)
    preview = desk.text()
    assert LESSON["title"] in preview
    assert "It is a template" in preview
    assert "1 lesson · 1 skipped" in preview
    assert lessons_in(memory) == []

    desk.click("Import")
    assert (desk.dialog, desk.toast) == (None, "Imported 1 lesson, skipped 1")
    assert len(lessons_in(memory)) == 1

    desk.click("Undo")
    assert lessons_in(memory) == []


def test_a_file_is_chosen_in_the_dialog_and_a_repeat_offers_nothing(desk, memory, lesson_file):
    bring_in(memory, lesson_file)

    desk.press("Ctrl+I")
    desk.click("Choose files…")
    choose(desk, lesson_file)

    assert "Nothing new · 1 already here" in desk.text()
    assert not desk.find("Import", Button).isEnabled()


def test_correcting_a_column_changes_the_preview_and_the_import(desk, memory, tmp_path):
    rows = [["Alpha", "Beta"], ["The queue backed up", "Resume the consumer after each deploy"]]
    drop(desk, write_table(tmp_path / "sheet.csv", rows))
    assert "1 failure" in desk.text()

    desk.find("The selected file", QTabWidget).setCurrentIndex(1)
    choice = desk.find("Rule or fix", QComboBox)
    choice.set_value("Beta")
    choice.activated.emit(choice.currentIndex())
    desk.settle()
    assert "1 lesson" in desk.text()

    desk.click("Import")
    assert lessons_in(memory)[0].rule == "Resume the consumer after each deploy"


def test_a_file_that_cannot_be_read_names_the_cause(desk, tmp_path):
    (tmp_path / "export.csv").write_text("<html><b>Sign in</b></html>")

    drop(desk, tmp_path / "export.csv")

    assert "it is a web page" in desk.text()
    assert not desk.find("Import", Button).isEnabled()


def test_a_cancelled_import_is_listed_and_can_be_undone(desk, memory, store, tmp_path, qtbot):
    drop(desk, write_reports(tmp_path / "reports.csv", 900))
    # Holding the write lock keeps the import from getting past its first commit.
    at_commit = threading.Event()
    transaction = store.transaction
    with transaction():
        store.transaction = lambda: at_commit.set() or transaction()
        desk.click("Import", settle=False)
        qtbot.waitUntil(at_commit.is_set, timeout=60_000)
        desk.click("Cancel", settle=False)
    desk.settle()

    assert desk.toast.startswith("Import stopped")
    desk.click("Show imports")
    assert "Unfinished · 400 failures" in desk.text()
    desk.click("Undo import…")
    desk.click("Undo import")
    assert desk.toast == "Removed 400 records."
    assert memory.status().failures == 0


def test_an_export_is_written_in_the_chosen_format(desk, memory, lesson_file, tmp_path):
    bring_in(memory, lesson_file)

    desk.go("exchange")
    desk.click("Export…")
    desk.click_row("Formats", 3)
    desk.click("Export…")
    choose(desk, tmp_path / "sheet")

    assert desk.toast == "Exported to sheet.csv"
    assert LESSON["rule"] in (tmp_path / "sheet.csv").read_text("utf-8")


def test_a_web_page_is_exported_of_all_or_of_one_lesson(desk, memory, lesson_file, tmp_path):
    bring_in(memory, lesson_file, write_reports(tmp_path / "reports.csv", 2))
    desk.go("exchange")
    desk.click("Export…")
    desk.click_row("Formats", 1)
    desk.click("Leave out failures that have no lesson")
    desk.click("Export…")
    choose(desk, tmp_path / "all")
    assert desk.toast == "Exported 1 record to all.html"

    desk.session.invoke("export-page", [memory.show(LESSON["id"]).stored.id])
    choose(desk, tmp_path / "one")
    assert LESSON["title"] in (tmp_path / "one.html").read_text("utf-8")


def test_a_backup_is_made_verified_and_restored(desk, memory, lesson_file, tmp_path):
    bring_in(memory, lesson_file)
    desk.go("exchange")
    desk.click("Back up now…")
    choose(desk, tmp_path / "monday")
    bring_in(memory, write_reports(tmp_path / "reports.csv", 2))

    desk.click("Verify")
    assert desk.toast.endswith("is sound")
    desk.click("Restore…")
    desk.click("Restore")

    assert desk.toast.startswith("Restored the backup")
    assert memory.status().events == 1
    assert "Before a restore" in desk.text()


@pytest.mark.parametrize("is_wanted", [True, False])
def test_the_daily_backup_follows_its_setting(desk, memory, lesson_file, qtbot, is_wanted):
    bring_in(memory, lesson_file)
    desk.go("exchange")
    if not is_wanted:
        desk.click("Back up every day, and keep the last seven")

    FEATURE.start(desk.session)
    qtbot.waitUntil(lambda: not desk.session.jobs.commands, timeout=60_000)

    assert [backup.kind for backup in memory.backups.known()] == ["daily"] * is_wanted


def test_a_damaged_store_is_offered_its_newest_backup(memory, home, lesson_file, qtbot):
    bring_in(memory, lesson_file)
    memory.backups.rotate_daily()
    memory.close()
    (home / "store.sqlite3").write_bytes(b"?" * 8192)
    with pytest.raises(StoreDamaged) as damage:
        memory.status()
    memory.close()

    def press_restore():
        for button in QApplication.activeModalWidget().findChildren(Button):
            if button.text() == "Restore" and button.isEnabled():
                person.stop()
                button.click()

    person = QTimer(interval=10, timeout=press_restore)
    person.start()

    assert FEATURE.rescue(home, str(damage.value))
    assert len(lessons_in(memory)) == 1


def test_a_command_that_masked_a_secret_says_so(desk):
    request = case(observed={"error": "login failed: password=hunter22"})
    desk.session.run("Saving", lambda memory, _: memory.remember(request))
    desk.settle()
    assert desk.toast.endswith("what looked like a secret: password.")
