"""Importing a large tracker export, and how each reader's cost grows with its input.

    python -m tests.benchmarks.exchange [--reports 100000] [--data EXPORT.csv] [--skip-growth]

With `--data`, a real Jira or Bugzilla export's rows are repeated under new ids. Without it the
reports are made up, at about a kilobyte each.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from itertools import accumulate, cycle, islice
from pathlib import Path

import openpyxl

from afterwit import Memory
from tests.support.command_line import SCRIPT
from tests.support.sample_files import JIRA_HEADER, LESSON, write_lessons, write_table

NEEDLE = "quetzal"
ENTRIES = 200


def made_up_rows():
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucmp", k=3 + n % 7)) for n in range(30_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length):
        return " ".join(chance.choices(words, cum_weights=zipf, k=length))

    yield JIRA_HEADER
    for _ in range(5000):
        trace = f"java.io.IOException: {text(6)}\n\tat org.example.Job.run(Job.java:42)"
        description = f"{text(120)}\n{trace if chance.random() < 0.3 else text(12)}"
        yield [text(8), "", "Open", "", "30/Sep/21 17:20", description]


def write_export(path, data, count):
    csv.field_size_limit(sys.maxsize)
    if data:
        with data.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
    else:
        header, *rows = made_up_rows()
    title, key = header.index("Summary"), header.index("Issue id")

    def numbered():
        yield header
        for number, row in enumerate(islice(cycle(rows), count), 1):
            copy = list(row)
            copy[key] = number
            copy[title] += f" {NEEDLE}" if number == count else f" {number}"
            yield copy

    return write_table(path, numbered())


def run(home, *arguments):
    """A command's answer, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    command = [SCRIPT, *arguments, "--json"]
    environment = os.environ | {"AFTERWIT_HOME": str(home)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        answer = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return answer, time.perf_counter() - start, peak


def measure_import(folder, data, count):
    export = write_export(folder / "export.csv", data, count)
    home = folder / "home"
    report, seconds, peak = run(home, "import", export, "--no-wait")
    assert report["failures"] == count, report
    found = run(home, "search", NEEDLE)[0]["results"]
    assert found[0]["source_id"] == str(count), "the last report cannot be found"
    repeat, repeat_seconds, _ = run(home, "import", export, "--no-wait")
    assert repeat["unchanged"] == count, repeat
    print(
        f"| {count:,} reports, {export.stat().st_size / 1e6:,.0f} MB | Figure | Target at 100,000 |"
    )
    print("|---|---|---|")
    print(f"| until searchable by words | {seconds:.1f} s | ≤ 90 s |")
    print(f"| peak memory | {peak:,.0f} MB | ≤ 1,024 MB |")
    print(f"| the same import again | {repeat_seconds:.1f} s | |")


def write_sample(folder, name, count):
    path = folder / f"{count}" / name
    path.parent.mkdir(exist_ok=True)
    # Letters, since fingerprints ignore numbers.
    jobs = ["".join("ghjkmnpqrs"[int(digit)] for digit in str(n)) for n in range(count)]
    lessons = [LESSON | {"id": job, "title": f"Job {job} hangs"} for job in jobs]
    rows = [list(LESSON), *(list(lesson.values()) for lesson in lessons)]
    errors = [f"IOError: the lease of worker {job} was lost" for job in jobs]
    if name == "table.csv":
        return write_table(path, rows)
    if name == "lessons.jsonl":
        return write_lessons(path, *lessons)
    if name == "table.xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
        return path
    entries = (f"## {one['title']}\n**Cause:** {one['cause']}\n" for one in lessons)
    cases = (f'<testcase name="t"><failure message="{error}"/></testcase>' for error in errors)
    texts = {
        "issues.json": json.dumps(lessons),
        "troubleshooting.md": "\n".join(entries),
        "outage.md": "# Outage\n## Summary\nIt failed.\n## Timeline\n" + "\n\n".join(errors),
        "report.xml": f"<testsuite>{''.join(cases)}</testsuite>",
        "ci.log": "\nretrying\n".join(errors),
    }
    path.write_text(texts[name])
    return path


def cost(memory, path):
    """CPU seconds and peak bytes of a dry run."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        memory.exchange.import_paths(path, dry_run=True)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    memory.exchange.import_paths(path, dry_run=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def measure_growth(folder):
    print(f"\n| {ENTRIES * 10:,} entries against {ENTRIES} | CPU time | Memory | Target |")
    print("|---|---|---|---|")
    names = ("table.csv", "table.xlsx", "lessons.jsonl", "issues.json", "troubleshooting.md")
    with Memory(folder / "empty") as memory:
        for name in (*names, "outage.md", "report.xml", "ci.log"):
            small, large = (cost(memory, write_sample(folder, name, ENTRIES * n)) for n in (1, 10))
            ratios = (f"{big / little:.1f} ×" for little, big in zip(small, large, strict=True))
            print(f"| {name} | {' | '.join(ratios)} | about 10 × or less |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=100_000)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--skip-growth", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure_import(Path(folder), options.data, options.reports)
        if not options.skip_growth:
            measure_growth(Path(folder))


if __name__ == "__main__":
    main()
