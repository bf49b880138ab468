"""The graph screen at scale, in the real window on a virtual display with software OpenGL.

python -m tests.benchmarks.graph [--lessons 10000] [--home FOLDER]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from afterwit import Memory
from afterwit_desktop.features import load_features
from afterwit_desktop.shell.application import start_qt
from afterwit_desktop.shell.screenshot import wait_until_settled
from afterwit_desktop.shell.window import MainWindow
from tests.benchmarks.stalls import StallMeter
from tests.support.display import start_virtual_display

ORBIT_FRAMES = 90


def wait_for(condition, seconds=120):
    loop, timer, start = QEventLoop(), QTimer(interval=1), time.perf_counter()
    timer.timeout.connect(loop.quit)
    timer.start()
    while not condition():
        loop.exec()
        if time.perf_counter() - start > seconds:
            raise TimeoutError


def cpu_seconds():
    """Of the window and the renderer together."""
    children = [p.cpu_times() for p in psutil.Process().children() if p.name() != "Xvfb"]
    return time.process_time() + sum(each.user + each.system for each in children)


def first_picture(window):
    """The time until the graph is on the screen, VTK has drawn it, and it shows the problems."""
    start, start_cpu, reached = time.perf_counter(), cpu_seconds(), {}
    window.session.go("graph")
    screen = window.current_screen

    def has_all():
        if screen.view and (frame := screen.view.canvas.frame):
            if screen.view.canvas.problem:
                sys.exit(screen.view.canvas.problem)
            for stage, holds in enumerate((True, frame.is_3d, len(frame.scene.ranked))):
                if holds and stage not in reached:
                    wall, cpu = time.perf_counter() - start, cpu_seconds() - start_cpu
                    reached[stage] = f"{wall:.2f} s ({cpu:.2f} s of CPU)"
        return len(reached) == 3

    wait_for(has_all)
    return [reached[stage] for stage in range(3)]


def orbit(window, canvas):
    """Mean milliseconds, and those of CPU, between painted frames of a drag that never pauses."""
    wait_until_settled(window)
    times, loop = [], QEventLoop()

    def turn():
        canvas.repaint()
        times.append(time.perf_counter())
        if len(times) > ORBIT_FRAMES:
            loop.quit()

    mouse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    # By the frame and not by the clock, so that a busy machine does the same work.
    start = canvas.camera
    mouse.timeout.connect(lambda: canvas.move_camera(start.orbited(2 * len(times) + 2, 0)))
    canvas.frame_shown.connect(turn)
    start_cpu = cpu_seconds()
    mouse.start()
    loop.exec()
    mouse.stop()
    canvas.frame_shown.disconnect(turn)
    cpu = (cpu_seconds() - start_cpu) / len(times)
    return (times[-1] - times[0]) / ORBIT_FRAMES * 1000, cpu * 1000


def change_views(view, count):
    graph = view.canvas.scene.graph
    colours = cycle(("growth", "proof", "type", "protection"))
    for number in range(count):
        before = view.canvas.frame.scene
        if number % 4:
            view.session.selection.set([graph.ids[(number * 7_919 + count) % len(graph)]])
        else:
            view.header.colour_by.set_value(next(colours))
        view.canvas.move_camera(view.canvas.camera.orbited(1, 0))
        view.restage()
        wait_for(lambda before=before: view.canvas.frame.scene is not before)


def megabytes():
    processes = [p for p in psutil.Process().children() if p.name() != "Xvfb"]
    return sum(p.memory_info().rss for p in (psutil.Process(), *processes)) / 1e6


def open_window(home):
    # The sidebar's counts would look for proposals meanwhile, which another benchmark times.
    features = [replace(feature, count=None) for feature in load_features()]
    window = MainWindow(Memory(home), features, "light")
    window.resize(1280, 720)
    window.show()
    wait_until_settled(window)
    return window


def first_launch(home):
    """A process of its own, since a store's map is drawn only once."""
    Path(home, "cache", "clusters.json").unlink(missing_ok=True)
    command = [sys.executable, "-m", __spec__.name, "--home", home, "--first-picture-only"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def measure(home, changes):
    first_ever, _, problems_ever = first_launch(home)
    window = open_window(home)
    stalls = StallMeter()
    first, first_3d, with_problems = first_picture(window)
    view = window.current_screen.view
    canvas = view.canvas
    wait_until_settled(window)
    loading_stall = stalls.take()

    frames = {"the overview": orbit(window, canvas)}
    canvas.show_area(int(canvas.scene.populations.argmax()))
    frames["the largest area"] = orbit(window, canvas)
    lens = view.lens
    view.lens = replace(lens, until=-1)
    view.restage()
    empty, empty_cpu = orbit(window, canvas)
    view.lens = lens
    view.restage()
    canvas.show_all()
    wait_until_settled(window)

    change_views(view, changes // 5)
    warm = megabytes()
    change_views(view, changes)
    print(f"{len(canvas.scene.graph):,} nodes; canvas {canvas.width()}×{canvas.height()}\n")
    rows = [
        ("first picture at the first launch, layout included", first_ever, "≤ 3 s"),
        ("the same, until it shows the problems", problems_ever, ""),
        ("first picture at a later launch", first, "≤ 3 s"),
        ("the same, until VTK has shaded it", first_3d, "≤ 3 s"),
        ("the same, until it shows the problems", with_problems, ""),
        ("a frame of an empty scene", f"{empty:.1f} ms ({empty_cpu:.1f} ms of CPU)", ""),
        *(
            (
                f"a frame while orbiting {name}",
                f"{ms:.1f} ms, {ms / empty:.1f} × ({cpu / empty_cpu:.1f} × the CPU)",
                "≤ 2 ×",
            )
            for name, (ms, cpu) in frames.items()
        ),
        ("longest stall while loading and laying out", loading_stall, "≤ 100 ms"),
        ("longest stall while orbiting and changing views", stalls.take(), "≤ 100 ms"),
        ("memory, window and renderer", f"{megabytes():.0f} MB", "≤ 1,000 MB"),
        (f"growth over {changes:,} view changes", f"{megabytes() - warm:+.0f} MB", "flat"),
    ]
    print("| Graph | Measured | Target |\n|---|---|---|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
    window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=10_000)
    parser.add_argument("--changes", type=int, default=200, help="view changes for the memory")
    parser.add_argument("--home", help="a store to copy, in place of a synthetic one")
    parser.add_argument("--first-picture-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the app does
    start_virtual_display()
    start_qt()
    if options.first_picture_only:
        window = open_window(options.home)
        print(*first_picture(window), sep="\n")
        window.close()
        return
    with tempfile.TemporaryDirectory() as scratch:
        if options.home:
            shutil.copytree(options.home, scratch, dirs_exist_ok=True)
        else:
            builder = [sys.executable, "-m", "tests.support.big_store"]
            subprocess.run([*builder, scratch, str(options.lessons)], check=True)
        measure(scratch, options.changes)


if __name__ == "__main__":
    main()
