import threading

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from afterwit import Failed
from afterwit_desktop.widgets.jobs import Job, Jobs


@pytest.fixture
def jobs(qapp):
    parent = QObject()
    running = Jobs(parent)
    yield running
    running.close()


def test_only_the_latest_read_is_answered_and_those_between_never_run(jobs, qtbot):
    owner, gate, ran, answers = QObject(), threading.Event(), [], []

    def work(number):
        gate.wait()
        ran.append(number)
        return number

    for number in range(5):
        jobs.read(owner, lambda number=number: work(number), answers.append)
    gate.set()
    qtbot.waitUntil(jobs.is_idle)

    assert (ran, answers) == ([0, 4], [4])


def test_work_runs_off_the_ui_thread_and_is_answered_on_it(jobs, qtbot):
    owner, threads = QObject(), []

    jobs.read(
        owner, threading.current_thread, lambda t: threads.extend([t, threading.current_thread()])
    )
    qtbot.waitUntil(jobs.is_idle)

    assert threads[0] is not threading.main_thread()
    assert threads[1] is threading.main_thread()


def test_a_closed_owner_is_not_called_back(jobs, qtbot):
    owner, answers = QObject(), []

    jobs.read(owner, lambda: 1, answers.append)
    delete(owner)
    qtbot.waitUntil(jobs.is_idle)

    assert answers == []


def test_cancelling_stops_a_command_at_its_next_progress_and_is_no_error(jobs, qtbot):
    job, gate, endings = Job("Counting", background=False), threading.Event(), []

    def work(progress):
        progress("counting", 1, 2)
        gate.wait()
        progress("counting", 2, 2)

    with qtbot.waitSignal(job.progressed) as report:
        jobs.run(job, work, endings.append, endings.append)
    job.cancel()
    with qtbot.waitSignal(job.finished):
        gate.set()

    assert report.args == ["counting", 1, 2]
    assert endings == []


def test_an_error_that_nobody_takes_is_reported_with_the_commands_title(jobs, qtbot):
    def work(_):
        raise Failed("The disk is full.")

    with qtbot.waitSignal(jobs.failed) as report:
        jobs.run(Job("Saving", background=False), work)

    assert report.args == ["Saving", "The disk is full."]


def test_a_bug_in_the_work_reaches_the_error_hook_and_frees_the_caller(jobs, qtbot):
    job, errors = Job("Dividing", background=False), []

    with qtbot.captureExceptions() as caught, qtbot.waitSignal(job.finished):
        jobs.run(job, lambda _: 1 / 0, failed=errors.append)

    assert [kind for kind, *_ in caught] == [ZeroDivisionError]
    assert "division by zero" in str(errors[0])
