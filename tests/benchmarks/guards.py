"""Guards: what the starter set finds in real code, and how long a check takes.

python -m tests.benchmarks.guards findings FOLDER...    every hit, to be read
python -m tests.benchmarks.guards speed FOLDER          FOLDER holds Python, such as the library
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from afterwit import Memory
from afterwit.exchange.starter import starter_guards
from afterwit.guard.changes import whole_files
from afterwit.guard.findings import Skipped
from afterwit.guard.scanning import scan
from afterwit.patterns.languages import language_of
from afterwit.patterns.matching import Matcher

# Each is about a call that real code makes, and differs by a name.
_CALLS = ("os.path.join", "self.assertEqual", "re.compile", "isinstance", "open", "getattr")


def findings(folders):
    owners = {Matcher(guard): key for key, guards in starter_guards().items() for guard in guards}
    for folder in map(Path, folders):
        paths = sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.suffix != ".pyc")
        lines, hits = 0, Counter()
        for scanned in scan(list(owners), whole_files(folder, paths)):
            if isinstance(scanned, Skipped):
                continue
            file, matches = scanned
            if language_of(file.path, file.text) not in ("", "markdown", "html", "css", "json"):
                lines += file.text.count("\n")
            for matcher, _, line in matches:
                hits[owners[matcher]] += 1
                code = file.text.split("\n")[line - 1].strip()[:130]
                print(f"{owners[matcher]}\t{folder / file.path}:{line}\t{code}")
        print(f"# {folder}: {lines:,} lines of code, {dict(hits)}", flush=True)
    print(
        "# unused or late:",
        [(key, m.fault, m.missed) for m, key in owners.items() if m.fault or m.missed],
    )


def _guard(number):
    call = _CALLS[number % len(_CALLS)]
    bad, good = [f"{call}(a, legacy_{number}=b)"], [f"{call}(a)"]
    if number % 2:
        pattern = f"{call}($$$A, legacy_{number}=$B)"
        return {"language": "python", "pattern": pattern, "bad": bad, "good": good}
    regex = rf"(?i)\b{call.rpartition('.')[2]}\([^()]*\blegacy_{number}\s*="
    return {"regex": regex, "paths": ["*.py"], "bad": bad, "good": good}


def _timed(arguments, folder, runs):
    script, times = Path(sys.executable).with_name("afterwit"), []
    for _ in range(runs):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([script, *arguments], cwd=folder, capture_output=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append((time.perf_counter() - started, sum(after[:2]) - sum(before[:2])))
    wall, processor = map(statistics.median, zip(*times, strict=True))
    found = len(json.loads(done.stdout)["findings"])
    return f"{wall:.2f} s, {processor:.2f} s of processor time, {found} findings"


def _small_commit(repository, files):
    subprocess.run(["git", "init", "-q", repository], check=True)
    for file in files:
        lines = file.read_text().splitlines(keepends=True)
        (repository / file.name).write_text("".join([*lines[:199], lines[-1]]))
    subprocess.run(["git", "add", "."], cwd=repository, check=True)
    print(
        f"ten new files of 2,000 lines: {_timed(['guard', '--staged', '--json'], repository, 11)}"
    )


def speed(source, scratch):
    os.environ["AFTERWIT_HOME"] = str(scratch / "home")
    own = 500 - sum(map(len, starter_guards().values()))
    rows = [
        {"id": f"g{n}", "title": f"Mistake {n}", "rule": f"Do not pass {n}.", "guards": [_guard(n)]}
        for n in range(own)
    ]
    (scratch / "lessons.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with Memory() as memory:
        memory.exchange.load_starter()
        memory.exchange.import_paths([scratch / "lessons.jsonl"])
    repository = scratch / "repository"
    subprocess.run(["git", "init", "-q", repository], check=True)
    texts = (path.read_text(errors="replace") for path in sorted(Path(source).rglob("*.py")))
    lines = 0
    for number, text in enumerate(text for text in texts if 200 < text.count("\n") < 3000):
        mistake = f"{_guard(number)['bad'][0]}\n" if number < 3 else ""
        (repository / f"m{number}.py").write_text(text + mistake)
        before, lines = lines, lines + text.count("\n")
        if number == 9:
            _small_commit(scratch / "small", sorted(repository.glob("*.py")))
            subprocess.run(["git", "add", "."], cwd=repository, check=True)
            timing = _timed(["guard", "--staged", "--json"], repository, 11)
            print(f"ten new files of {lines:,} lines: {timing}", flush=True)
        if any(before < size <= lines for size in (125_000, 500_000)):
            print(
                f"--all on {lines:,} lines: {_timed(['guard', '--all', '--json'], repository, 1)}"
            )
        if lines >= 500_000:
            break


if __name__ == "__main__":
    if sys.argv[1] == "findings":
        findings(sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as name:
            speed(sys.argv[2], Path(name))
