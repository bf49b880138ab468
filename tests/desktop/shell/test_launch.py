import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from afterwit import Memory
from afterwit_desktop.feature import Feature
from afterwit_desktop.links import link_to, record_in
from afterwit_desktop.shell import link_handler
from afterwit_desktop.shell.application import open_store, show_request
from afterwit_desktop.shell.crashes import CrashReporter, log_file
from afterwit_desktop.shell.instance import Instance, Request
from afterwit_desktop.theme.colors import DARK
from tests.support.cases import case

SCRIPT = Path(sys.executable).with_name("afterwit-desktop")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about X11 and desktop entries")


# The real entry point, with a user who quits once the background work has begun.
QUIT_SOON = """
from afterwit_desktop import launch
from afterwit_desktop.shell.window import MainWindow

def start_and_quit(window, start=MainWindow.start_background):
    start(window)
    window.session.invoke("quit")

MainWindow.start_background = start_and_quit
launch.main(["--search", "rotate"])
"""


def launch(*arguments, without=(), **variables):
    environment = {name: value for name, value in os.environ.items() if name not in without}
    return subprocess.run(
        [SCRIPT, *arguments],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_screenshot_shows_the_loaded_search_in_the_asked_theme(qapp, memory, tmp_path):
    memory.remember(case())
    file = tmp_path / "window.png"

    done = launch(
        "--search", "rotate", "--theme", "dark", "--size", "1280x720", "--screenshot", file
    )

    picture = QImage(str(file))
    colors = {picture.pixelColor(x, y).name() for x in range(0, 1280, 3) for y in range(0, 720, 3)}
    assert done.returncode == 0, done.stderr
    assert picture.size().toTuple() == (1280, 720)
    assert {DARK.surface, DARK.selected, DARK.mark, DARK.accent_soft} <= colors


def test_a_high_density_display_gets_twice_the_pixels(qapp, home, tmp_path):
    file = tmp_path / "window.png"

    launch("--size", "1024x600", "--screenshot", file, QT_SCALE_FACTOR="2")

    assert QImage(str(file)).size().toTuple() == (2048, 1200)


@linux_only
def test_with_no_display_it_says_so(home):
    done = launch(without=("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))

    assert done.returncode == 1
    assert "no display" in done.stderr


def test_a_platform_that_qt_cannot_load_is_a_message_and_no_abort(home):
    done = launch(QT_QPA_PLATFORM="missing")

    assert done.returncode == 1
    assert "The display could not be opened" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [("--view", "nowhere"), ("--size", "big"), ("--screenshot", "missing/folder/a.png")],
)
def test_bad_arguments_are_named(qapp, home, arguments):
    done = launch(*arguments)

    assert done.returncode == 2
    assert arguments[1] in done.stderr
    assert "Traceback" not in done.stderr


def test_a_second_launch_opens_its_link_in_the_first_window(desk, memory, qtbot):
    lesson = memory.remember(case()).lesson_id
    first = Instance(memory.home)
    assert first.claim()
    first.requested.connect(lambda request: show_request(desk.window, request))

    with qtbot.waitSignal(first.requested, timeout=60_000):
        second = subprocess.Popen([SCRIPT, link_to(lesson)])
    desk.settle()
    first.release()

    assert second.wait(60) == 0
    assert desk.window.current_screen.details.stored.id == lesson


def test_a_window_opens_after_another_was_killed_and_quits_cleanly(qapp, memory, qtbot):
    memory.remember(case())
    with subprocess.Popen([SCRIPT]) as killed:
        try:
            qtbot.waitUntil(log_file(memory.home).exists, timeout=60_000)
        finally:
            killed.kill()
    assert (memory.home / "desktop.lock").exists()

    done = subprocess.run(
        [sys.executable, "-c", QUIT_SOON], capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    assert log_file(memory.home).read_text() == ""
    assert not (memory.home / "desktop.lock").exists()


def test_a_search_that_opens_on_another_view_still_lights_its_hits(desk, memory):
    lesson = memory.remember(case()).lesson_id

    show_request(desk.window, Request(view="insights", search="rotate log files"))
    desk.settle()

    assert desk.session.navigation.place.view == "insights"
    assert lesson in desk.session.highlight.ids


def test_each_store_has_an_instance_of_its_own(qapp, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    first, same, other = (Instance(tmp_path / name) for name in "aab")

    assert [first.claim(), same.claim(), other.claim()] == [True, False, True]
    first.release()
    assert same.claim()
    same.release()
    other.release()


@pytest.mark.parametrize(
    ("link", "record"),
    [
        ("afterwit://lesson/lesson_0a", "lesson_0a"),
        ("AFTERWIT://lesson_0a/", "lesson_0a"),
        ("afterwit://failure/docs%2Fdisk%20full", "docs/disk full"),
        ("https://example.com/lesson_0a", ""),
    ],
)
def test_a_link_names_its_record(link, record):
    assert record_in(link) == record


@linux_only
def test_registering_links_writes_a_desktop_entry(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))

    link_handler.register()

    entry = (tmp_path / "applications" / "afterwit.desktop").read_text()
    assert f'Exec="{sys.executable}" "-m" "afterwit_desktop" %u' in entry
    assert "MimeType=x-scheme-handler/afterwit;" in entry


def test_an_unexpected_error_is_logged_without_its_secret_and_shown_once(desk, memory):
    reporter = CrashReporter(memory.home)

    for _ in range(3):
        reporter.report(ValueError, ValueError("cannot reach redis://app:hunter2pw@db"), None)
    desk.settle()

    [dialog] = [
        w for w in QApplication.topLevelWidgets() if w.windowTitle() == "Something went wrong"
    ]
    dialog.accept()
    assert log_file(memory.home).read_text().count("ValueError: cannot reach") == 3
    assert "hunter2pw" not in log_file(memory.home).read_text()
    assert desk.window.isVisible()


def test_a_damaged_store_is_handed_to_the_rescue_and_then_opened(qapp, memory, tmp_path):
    memory.remember(case())
    memory.backups.create(tmp_path / "backup")
    memory.close()
    (memory.home / "store.sqlite3").write_bytes(b"not a database " * 500)
    faults = []

    def rescue(home, fault):
        faults.append(fault)
        Memory(home).backups.restore(tmp_path / "backup", replace=True)
        return True

    with open_store([Feature("rescue", "Rescue", "history", rescue=rescue)], "light") as opened:
        assert opened.status().lessons == 1
    assert len(faults) == 1
