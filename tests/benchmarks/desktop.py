"""Launch, typing, stalls and memory of the real window, on a synthetic store.

    python -m tests.benchmarks.desktop [--lessons 10000] [--rounds 1000] [--store FOLDER]

The records get stand-in vectors; queries are really embedded.
`--store` keeps the filled store for the next run.
"""

import argparse
import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest

from afterwit import Memory
from afterwit.api.runs import Job
from afterwit_desktop.features import load_features
from afterwit_desktop.shell.application import BACKGROUND_DELAY_MS, Request, open_window, start_qt
from tests.benchmarks.stalls import StallMeter
from tests.support import big_store
from tests.support.desk import Desk
from tests.support.display import start_virtual_display
from tests.support.falkor import Server

MB = 1 << 20
PREPARE = """
import sys
from afterwit import Memory
from tests.benchmarks.stand_in_vectors import add_stand_in_vectors
from tests.support.big_store import fill
with Memory(sys.argv[1]) as memory:
    if not memory.status(digests=False).lessons:
        fill(memory._store, int(sys.argv[2]))
    add_stand_in_vectors(memory)
"""
# The installed entry point, with a key pressed as soon as the window is on the screen.
LAUNCH = """
import os
from afterwit_desktop import launch
from afterwit_desktop.shell import application
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest

def type_into(window):
    QTest.qWaitForWindowExposed(window)
    field = window.current_screen.box.field
    QTest.keyClicks(window.focusWidget(), "x")
    window.repaint()
    print(field.text(), flush=True)
    os._exit(0)

def show_and_type(window, request, show=application.show_request):
    show(window, request)
    QTimer.singleShot(0, lambda: type_into(window))

application.show_request = show_and_type
launch.main([])
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--lessons", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=1_000, help="searches and view changes")
    parser.add_argument("--store", type=Path, help="where the prepared store is kept")
    parser.add_argument("--stalls-only", action="store_true", help="skip launch, typing and memory")
    parser.add_argument("--explain", action="store_true", help="say what held the window up")
    options = parser.parse_args()
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        prepared = options.store or folder / "prepared"
        subprocess.run([sys.executable, "-c", PREPARE, prepared, str(options.lessons)], check=True)
        os.environ["AFTERWIT_HOME"] = str(shutil.copytree(prepared, folder / "home"))
        start_virtual_display()
        application = start_qt()
        with Memory() as memory:
            print(f"{memory.status(digests=False).lessons:,} lessons\n")
            print("| | Measured | Target |\n|---|---|---|")
            if not options.stalls_only:
                report(
                    "launch until one can type, median of 5", f"{launch_time():.2f} s", "≤ 1.5 s"
                )
            desk = Desk(open_window(memory, load_features(), Request(), (1280, 720)))
            gc.freeze()
            QTimer.singleShot(BACKGROUND_DELAY_MS, desk.window.start_background)  # as the app does
            measure(desk, folder, options)
            desk.window.close()
        application.quit()


def measure(desk, folder, options):
    meter = StallMeter(explain=options.explain)
    with stalls(meter, "the graph's layout and first picture"):
        desk.settle()
        desk.go("graph")
    wait_until(lambda: not desk.session.jobs.commands)
    with stalls(meter, "each other screen's first opening"):
        for feature in load_features():
            if feature.screen and feature.name not in desk.window.screens:
                desk.go(feature.name)
    if not options.stalls_only:
        measure_use(desk, options.rounds)
    desk.go("search", "deadlock")
    measure_stalls(desk, folder, meter)


def measure_use(desk, rounds):
    desk.go("search")
    delays = keystroke_delays(desk)
    median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    figure = f"{p95 * 1000:.0f} ms (median {median * 1000:.0f}, {len(delays)} keys)"
    report("keystroke to painted results, p95", figure, "≤ 100 ms")
    sizes = memory_over(desk, rounds)
    report("memory with the renderer's process, peak", f"{max(sizes) // MB:,} MB", "≤ 1 GB")
    growth = " → ".join(f"{size // MB:,}" for size in sizes)
    report(f"memory over {rounds:,} searches and view changes", f"{growth} MB", "flat")


def report(what, figure, target):
    print(f"| {what} | {figure} | {target} |", flush=True)


def launch_time():
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", LAUNCH], stdout=subprocess.PIPE) as window:
            assert window.stdout.readline().strip() == b"x"
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def wait_until(condition):
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def queries():
    chance = random.Random(1)
    lists = (big_store.COMPONENTS, big_store.SUBJECTS, [f[0] for f in big_store.FAULTS])
    while True:
        yield " ".join(map(chance.choice, lists))


def keystroke_delays(desk):
    """At a typist's pace of a key each 120 ms, or when the results are there if that is later."""
    screen, delays, texts = desk.window.current_screen, [], queries()
    while len(delays) < 200:
        screen.box.set_text("")
        desk.settle()
        for key in next(texts):
            pressed = time.perf_counter()
            QTest.keyClicks(screen.box.field, key)
            wait_until(lambda: screen.results.query == screen.query)
            screen.list.viewport().repaint()
            delays.append(time.perf_counter() - pressed)
            wait_until(lambda due=pressed + 0.12: time.perf_counter() > due)
    return delays


def memory_over(desk, rounds):
    """Each tenth round changes the view. Returns the resident size after each fifth of them."""
    views = cycle(["graph", "review", "runs", "mentor", "insights", "team", "exchange"])
    process, texts, sizes = psutil.Process(), queries(), []
    for number in range(1, rounds + 1):
        if number % 10 == 0:
            desk.go(next(views))
        else:
            desk.session.go("search", next(texts))
            wait_until(desk.session.jobs.is_idle)
        if number % max(1, rounds // 5) == 0:
            children = [
                child for child in process.children(recursive=True) if child.name() != "Xvfb"
            ]
            sizes.append(sum(each.memory_info().rss for each in (process, *children)))
    return sizes


@contextmanager
def stalls(meter, during):
    meter.forget()
    started = time.perf_counter()
    yield
    figure = f"{meter.take()}, in {time.perf_counter() - started:.1f} s"
    report(f"longest stall during {during}", figure, "≤ 100 ms")


def measure_stalls(desk, folder, meter):
    def perform(work):
        errors = []
        job = desk.session.run("Working", work, failed=errors.append)
        wait_until(lambda: not job.running)
        desk.settle()
        assert not errors, errors

    file, texts = folder / "lessons.jsonl", queries()
    rows = ({"id": f"new-{n}", "title": next(texts), "rule": next(texts)} for n in range(1_000))
    file.write_text("\n".join(map(json.dumps, rows)))
    noisy = Job(command=("sh", "-c", "seq 200000; sleep 1; exit 1"))
    with stalls(meter, "a run"):
        perform(lambda memory, _: memory.runs.run(noisy))
    with stalls(meter, "an import of 1,000 lessons"):
        perform(
            lambda memory, progress: memory.exchange.import_paths(
                file, wait=False, progress=progress
            )
        )
    with Server(folder / "server") as server:
        perform(lambda memory, _: memory.team.create("Benchmark", server.url))
        ids = [hit.id for hit in desk.memory.browse(limit=1_000).results]
        with stalls(meter, "sharing and syncing 1,000 records with their evidence"):
            perform(lambda memory, _: memory.team.share(memory.team.preview(ids)))
            perform(lambda memory, progress: memory.team.sync(progress))


if __name__ == "__main__":
    main()
