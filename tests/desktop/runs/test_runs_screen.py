import shutil

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QTabWidget

from afterwit.api.runs import Job
from afterwit.model.changes import Update
from tests.support.checks import INDEX_LESSON, LONG_WAIT, add_lesson, add_run, check

PATIENCE_MS = 60_000


def open_lesson(desk, lesson_id):
    desk.notice_changes()
    desk.go("record", lesson_id)


def start_long_run(desk, store, qtbot):
    long = check(reproduce=f"echo first words; {LONG_WAIT}")
    desk.memory.runs.give_consent(long)
    open_lesson(desk, add_lesson(store, long))
    desk.click("Run", settle=False)
    qtbot.waitUntil(lambda: bool(desk.dialog) and "first words" in desk.text(), timeout=PATIENCE_MS)


def test_run_button_verifies_the_unique_index_lesson(desk, memory):
    memory.exchange.load_starter()
    open_lesson(desk, memory.show(INDEX_LESSON).stored.id)
    desk.click("Run")
    assert "mkfifo session" in desk.text()
    assert memory.runs.history() == []
    desk.click("Agree and run")
    assert "Verified." in desk.text()
    assert "lock timeout" in desk.find("Reproduce output").toPlainText()
    assert "never blocked" in desk.find("Fix output").toPlainText()
    desk.click("Close")
    assert memory.show(INDEX_LESSON).assessment.tier == "verified"
    assert "1 run on 1 machine" in desk.text()


def test_consent_is_asked_once_and_again_after_a_change(desk, store):
    lesson_id = add_lesson(store, check())
    open_lesson(desk, lesson_id)
    desk.click("Run")
    desk.click("Agree and run")
    desk.click("Close")
    desk.click("Run")
    assert "Verified." in desk.text()
    desk.click("Close")
    changed = check(setup="true " + "x" * 70_000 + " the very end")
    store.commit([Update(store.get(lesson_id), {"check": changed})], action="edit")
    desk.click("Run")
    shown = desk.find("The whole check").toPlainText()
    assert shown.count("x") >= 70_000
    assert "the very end" in shown
    desk.click("Cancel")
    assert len(desk.memory.runs.history()) == 4


def test_output_is_live_and_stop_ends_the_run(desk, store, qtbot):
    start_long_run(desk, store, qtbot)
    desk.click("Stop")
    assert "Stopped before it ended" in desk.text()
    assert desk.memory.runs.history() == []


def test_closing_the_dialog_ends_the_run(desk, store, qtbot):
    start_long_run(desk, store, qtbot)
    desk.click("Close")
    assert desk.memory.runs.history() == []


def test_without_a_sandbox_running_bare_is_an_explicit_choice(desk, store, tmp_path, monkeypatch):
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(tmp_path))
    desk.memory.runs.give_consent(check())
    open_lesson(desk, add_lesson(store, check()))
    desk.click("Run")
    assert "apt install bubblewrap" in desk.text()
    desk.click("Run once without isolation")
    assert "isolation: none" in desk.text()
    desk.click("Run again")
    assert "apt install bubblewrap" in desk.text()


def test_check_of_a_project_asks_for_its_folder(desk, store, tmp_path):
    (tmp_path / "notes").write_text("from the project")
    needy = check(project_files=("notes",), fix="cat notes")
    desk.memory.runs.give_consent(needy)
    open_lesson(desk, add_lesson(store, needy))
    desk.click("Run")
    desk.click("Replay the fix")
    chooser = desk.window.findChild(QFileDialog)
    chooser.setDirectory(str(tmp_path))
    chooser.accept()
    desk.settle()
    assert desk.find("Fix output").toPlainText() == "from the project"


def test_check_is_written_tried_and_saved(desk, store):
    lesson_id = add_lesson(store)
    open_lesson(desk, lesson_id)
    desk.click("Add a check")
    desk.click("Save")
    assert "needs a reproduce step" in desk.text()
    for name, text in (("Reproduce", "sh app"), ("Expected error", "bad"), ("Fix", "sh app")):
        desk.fill(name, text)
    desk.find("Parts of the check", QTabWidget).setCurrentIndex(1)
    desk.click("Add a file")
    desk.fill("Path, such as src/app.py", "app")
    desk.click("Add")
    desk.fill("File content", "echo bad; false")
    desk.click("Trial run")
    assert "Contradicted." in desk.text()
    desk.click("Fixed")
    desk.fill("File content", "true")
    desk.click("Trial run")
    assert "Verified." in desk.text()
    desk.click("Save")
    saved = store.get(lesson_id).record.check
    assert (saved.files, saved.fix_files) == ({"app": "echo bad; false"}, {"app": "true"})
    assert (desk.toast, desk.memory.runs.history()) == ("Check saved", [])


def test_saving_an_untouched_check_changes_nothing(desk, store):
    lesson_id = add_lesson(store, check(files={"dos.sh": "a\r\nb\u00a0"}, setup="true\r\n"))
    before = store.get(lesson_id)
    open_lesson(desk, lesson_id)
    desk.session.invoke("edit-check", [lesson_id])
    desk.settle()
    desk.click("Trial run")
    assert "Run this check?" in desk.text()
    desk.click("Cancel")
    desk.click("Save")
    assert store.get(lesson_id) == before


def test_page_explains_confidence_by_environment(desk, store):
    lesson_id = add_lesson(store, check())
    add_run(store, lesson_id, "verified", "one", python="3.11.7")
    add_run(store, lesson_id, "contradicted", "two", python="3.12.1")
    open_lesson(desk, lesson_id)
    text = desk.text()
    assert "Contradicted by 1 run on 1 machine\n−32%" in text
    assert "python 3.11.7\nHolds" in text
    assert "python 3.12.1\nFix fails" in text
    assert "Suggested range: python <3.12" in text


def test_all_checks_run_and_two_runs_are_compared(desk, store):
    add_lesson(store, check())
    add_lesson(store, check(fix="echo worse; false"))
    desk.go("runs")
    assert "Not run yet" in desk.text()
    desk.click("Run the check")
    assert "Run this check?" in desk.text()
    desk.click("Cancel")
    desk.click("Run all checks")
    desk.click("Agree and run")
    assert "1 verified" in desk.toast
    assert "1 contradicted" in desk.toast
    desk.go("runs", "History")
    desk.click_row("Run history", 0)
    desk.click_row("Run history", 1, Qt.KeyboardModifier.ControlModifier)
    assert "-it broke" in desk.find("Output changes").toPlainText()


def test_drafted_lesson_is_kept_from_the_history(desk, memory, tmp_path):
    job = Job(command=("sh", "app.sh"), folder=tmp_path)
    for script in ("echo Error: no port; false", "true"):
        (tmp_path / "app.sh").write_text(script)
        memory.runs.run(job)
    desk.go("runs")
    desk.click("Keep as a lesson…")
    desk.fill("Rule", "Always give a port")
    desk.click("Save lesson")
    [(lesson, weighed)] = memory.runs.checked_lessons()
    assert (lesson.record.rule, weighed.tier) == ("Always give a port", "verified")
