"""Of a record's ten nearest on the screen, the share that are among its fifty nearest in meaning.

python -m tests.benchmarks.neighbourhood HOME...

Each HOME is a store with its vectors built, such as an imported tracker. It is copied, not changed.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from afterwit import Memory
from afterwit_desktop.graph.camera import Camera

ON_SCREEN, IN_MEANING, MOST_ASKED = 10, 50, 3_000


def share(points, vectors):
    kept = []
    for row in range(0, len(points), len(points) // MOST_ASKED + 1):
        apart, unlike = ((points - points[row]) ** 2).sum(axis=1), -(vectors @ vectors[row])
        apart[row] = unlike[row] = np.inf
        near = np.argpartition(apart, ON_SCREEN)[:ON_SCREEN]
        kept.append(np.isin(near, np.argpartition(unlike, IN_MEANING)[:IN_MEANING]).mean())
    return float(np.mean(kept))


def measure(home):
    with Memory(home) as memory:
        memory.insights.regroup()
        start = time.process_time()
        graph = memory.insights.graph(rated=False)
        seconds = time.process_time() - start
        built = memory._search.vectors([graph.ids[row] for row in graph.is_anchor().nonzero()[0]])
    points, vectors = graph.place[graph.rows(built)], np.array(list(built.values()))
    views = [Camera(1000, 700), Camera(1000, 700, azimuth=90), Camera(1000, 700, flat=True)]
    shares = [share(camera.fitted(points).project(points)[0], vectors) for camera in views]
    figures = [f"{each:.2f}" for each in (*shares, share(points, vectors))]
    return [f"{len(built):,}", *figures, f"{seconds:.1f} s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+", type=Path, metavar="HOME")
    print("| Store | Records | As opened | Turned by 90° | In 2D | In space | CPU time |")
    print("|---" * 7 + "|")
    for home in parser.parse_args().homes:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(home, Path(scratch, "home"))
            print(f"| {' | '.join([home.name, *measure(copy)])} |")


if __name__ == "__main__":
    main()
