"""What the sandbox adds to a run: python -m tests.benchmarks.sandbox [--size FILES]"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from afterwit import Memory
from afterwit.api.runs import Job

COMMAND = ("cat", "src/0/0.txt")
SMALL_FILES = 50


def fill(folder, count):
    for number in range(count):
        path = folder / str(number // 50) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a line of text\n" * 100)


def median_ms(work, repeats):
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def added_ms(runs, folder, repeats):
    """By isolation alone, and with the run recorded too."""
    job = Job(command=COMMAND, folder=folder)
    assert runs.execute(job).passed
    direct = median_ms(
        lambda: subprocess.run(COMMAND, cwd=folder, capture_output=True, check=True), repeats
    )
    return [
        median_ms(lambda way=way: way(job), repeats) - direct for way in (runs.execute, runs.run)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=50_000, help="files in each large folder")
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Memory(Path(scratch, "home")) as memory:
        project = Path(scratch, "project")
        fill(project / "src", SMALL_FILES)
        print(f"Isolation: {memory.runs.isolation().name}. Medians of {arguments.repeats} runs.\n")
        print("| Folder | Sandbox adds | With recording | Target |\n|---|---|---|---|")
        row = "| {} | {:.0f} ms | {:.0f} ms | {} |"
        added = added_ms(memory.runs, project, arguments.repeats)
        print(row.format(f"{SMALL_FILES} files", *added, "under 100 ms"))
        for name in (".git", "node_modules"):
            fill(project / name, arguments.size)
        os.sync()
        added = added_ms(memory.runs, project, arguments.repeats)
        label = f"the same, and {arguments.size:,} files each in .git and node_modules"
        print(row.format(label, *added, "does not grow with them"))


if __name__ == "__main__":
    main()
