"""The library and quick capture in the real window, on a large store.

    python -m tests.benchmarks.library STORE

STORE is a store's folder, such as one that `tests.benchmarks.desktop --store` filled. It is copied.
Each step is timed from the key or click until the window has settled, by the wall clock and by the
process's CPU clock.
"""

import argparse
import gc
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QTimer

from afterwit import Memory
from afterwit_desktop.features import load_features
from afterwit_desktop.library.bulk import MOST_AT_ONCE
from afterwit_desktop.search.reader import GRAPH_SETTING
from afterwit_desktop.shell.application import start_qt
from afterwit_desktop.shell.window import MainWindow
from tests.benchmarks.stalls import StallMeter
from tests.support.desk import Desk
from tests.support.display import start_virtual_display

ERROR = "Traceback (most recent call last):\nConnectionResetError: the peer closed the connection"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("store", type=Path)
    parser.add_argument("--explain", action="store_true", help="say what held the window up")
    options = parser.parse_args()
    start_virtual_display()
    start_qt()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Memory(shutil.copytree(options.store, Path(scratch) / "home")) as memory,
    ):
        # Working out the sidebar's counts would be taken for the library's time.
        window = MainWindow(memory, [replace(f, count=None) for f in load_features()], "light")
        window.session.settings.setValue(GRAPH_SETTING, False)
        window.resize(1280, 720)
        window.show()
        desk = Desk(window)
        desk.go("search")
        gc.freeze()
        measure(desk, StallMeter(explain=options.explain))
        window.close()


def measure(desk, meter):
    def step(name, *acts):
        meter.forget()
        wall, cpu = map(statistics.median, zip(*(timed(desk, act) for act in acts), strict=True))
        print(f"| {name} | {wall:.0f} ms | {cpu:.0f} ms | {meter.take()} |", flush=True)

    print("| Step (median) | Wall | CPU | Longest stall |\n|---|---|---|---|")
    before = psutil.Process().memory_info().rss
    step("open for the first time", lambda: desk.session.go("library", "All"))
    grown = (psutil.Process().memory_info().rss - before) >> 20
    screen = desk.window.current_screen
    table, bar, count = screen.table, screen.table.verticalScrollBar(), len(screen.table.rows)

    def choose(**chosen):
        screen.facets.choose(chosen, {})
        screen.facets.changed.emit()

    def scroll(share):
        bar.setValue(int(bar.maximum() * share))
        table.viewport().repaint()

    facets = ({"state": ("unsolved",)}, {"kind": ("lesson",)}, {"owner": ("",)}, {})
    step("choose a facet", *(lambda chosen=chosen: choose(**chosen) for chosen in facets))
    for order in ("title", "component", "when"):
        step(f"sort by {order}", *[lambda order=order: table.sorted_by.emit(order)] * 3)
    texts = ("c", "conn", "connection", "connection t", "connection timeout", "")
    step("type a filter", *(lambda text=text: screen.words.setText(text) for text in texts))
    step("scroll anywhere", *(lambda at=at: scroll(at / 20) for at in range(20)))
    step("select all", table.selectAll)
    step("refresh with all selected", screen.invalidate)
    table.clearSelection()
    for size in (1, MOST_AT_ONCE):
        ids = [row.id for row in table.rows[:size]]
        step(f"tag {size:,} and show it", lambda ids=ids: tag(desk, ids))
    step("open quick capture", lambda: desk.session.invoke("remember"))
    editor = desk.find("Error")
    step("say whether it is known", *(lambda n=n: editor.setText(ERROR * n) for n in (3, 2, 1)))
    step("record it and open its page", lambda: desk.click("Record", settle=False))
    print(f"\n{count:,} rows; opening took {grown} MB")


def tag(desk, ids):
    desk.session.run("Saving", lambda memory, _: memory.review.edit_all(ids, add_tags=["q3"]))


def timed(desk, act):
    session, loop, timer = desk.session, QEventLoop(), QTimer(interval=5)

    def is_busy():
        view = desk.dialog.similar if desk.dialog else desk.window.current_screen
        is_reading = session.jobs.is_reading(view) or session.jobs.is_reading(session)
        return view.is_loading() or is_reading or session.jobs.foreground()

    timer.timeout.connect(lambda: is_busy() or loop.quit())
    wall, cpu = time.perf_counter(), time.process_time()
    act()
    timer.start()
    loop.exec()
    took = (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000
    desk.settle()
    return took


if __name__ == "__main__":
    main()
