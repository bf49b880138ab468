from tests.support.projects import BROKEN, MENDED, STILL_BROKEN, cart, read_files


def fill_form(desk, folder):
    desk.go("runs", "Solve")
    desk.fill("Task", cart(folder).task)
    desk.fill("Folder", str(folder))
    desk.fill("Deciding command", "python3 decide.py")


def test_without_a_key_the_tab_says_how_to_add_one(desk):
    desk.go("runs", "Solve")
    assert "Add a key" in desk.text()


def test_attempts_are_shown_and_the_folder_waits_for_accept(gemini, desk, tmp_path):
    folder = tmp_path / "project"
    gemini.reply_change({"cart.py": STILL_BROKEN})
    gemini.reply_change({"cart.py": MENDED}, rule="Sum the whole list.")
    fill_form(desk, folder)
    desk.click("Solve")
    assert "the total is 3" in desk.text() and "Attempt 2 passed" in desk.text()
    assert len(desk.session.highlight.ids) == 3
    assert desk.session.selection.first.startswith("lesson_")
    assert read_files(folder)["cart.py"] == BROKEN
    desk.click("Accept the diff")
    assert read_files(folder)["cart.py"] == MENDED
    desk.click("Open the lesson")
    assert "Sum the whole list." in desk.text()


def test_output_is_live_and_stop_keeps_the_attempts(gemini, desk, memory, qtbot, tmp_path):
    gemini.reply_change(
        {"cart.py": "import time\nprint('a' + 'live', flush=True)\ntime.sleep(60)\n"}
    )
    fill_form(desk, tmp_path / "project")
    desk.click("Solve", settle=False)
    qtbot.waitUntil(lambda: "alive" in desk.text(), timeout=60_000)
    desk.click("Stop")
    assert "attempts so far are kept" in desk.text() and len(memory.runs.history()) == 2


def test_bad_input_is_explained_in_the_form(gemini, desk, tmp_path):
    fill_form(desk, tmp_path / "project")
    desk.fill("Folder", str(tmp_path / "nowhere"))
    desk.click("Solve")
    assert "is not a folder" in desk.text()
    desk.fill("Deciding command", "echo 'open")
    desk.click("Solve")
    assert "No closing quotation" in desk.text() and not gemini.requests
