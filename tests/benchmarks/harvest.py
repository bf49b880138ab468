"""Harvests a real repository, and tests its lessons at the head and with each fix reverted.

    python -m tests.benchmarks.harvest REPOSITORY --last 100 --truth FILE -- pytest {tests}

FILE lists the commits whose tests fail and then pass, one hash a line. The reverting is done in a
temporary copy of the repository.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from afterwit import Memory
from afterwit.api.runs import RunOptions
from afterwit.sandbox.suites import (
    has_inline_tests,
    is_test,
    with_inline_tests,
)


def git(folder, *arguments, given=None):
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, input=given, capture_output=True, check=False)


def cpu_seconds():
    kinds = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(sum(resource.getrusage(kind)[:2]) for kind in kinds)


def verdicts(memory, folder, ids=None):
    results = memory.runs.verify(ids, RunOptions(folder=folder), current=True, workers=1)
    return {each.lesson.id: each.trial for each in results}


def revert_source(folder, commit):
    """False where later commits changed the same lines."""
    changed = git(folder, "diff", "--name-only", "-z", f"{commit}^", commit).stdout.decode()
    paths = [
        p for p in changed.split("\0")[:-1] if not is_test(p) and not p.endswith(("md", "rst"))
    ]
    tests = {p: (folder / p).read_text() for p in paths if has_inline_tests(p)}
    patch = git(folder, "diff", "--binary", commit, f"{commit}^", "--", *paths).stdout
    if git(folder, "apply", "--3way", given=patch).returncode:
        return False
    for path, text in tests.items():
        (folder / path).write_text(with_inline_tests((folder / path).read_text(), text))
    return True


def measure_reverts(memory, repository, lessons, at_head, most):
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(repository, Path(scratch, repository.name), symlinks=True))
        for each in lessons:
            git(copy, "reset", "--hard")
            if not most or at_head[each.lesson].verdict != "holds":
                continue
            if revert_source(copy, each.commit):
                most -= 1
                found = verdicts(memory, copy)
                own = found.pop(each.lesson)
                others = [
                    o.commit[:10]
                    for o in lessons
                    if o != each and found[o.lesson].verdict == "regressed"
                ]
                print(f"reverted {each.commit[:10]}: {own.verdict}; others regressed: {others}")
                if own.verdict != "regressed":
                    print(f"    {own.reason}")


def measure_recall(memory, repository, lessons):
    found = Counter()
    for each in lessons:
        failure = memory.show(each.lesson).chains[0].failed_attempt.record.outcome
        output = memory.show(failure).stored.record.output
        line = memory.show(each.lesson).stored.record.check.expected_error
        for kind, text in (("whole output", output), ("one line", line)):
            answer = memory.recall({"text": text, "project": str(repository)})
            found[kind] += each.lesson in [lesson.lesson_id for lesson in answer.lessons]
    print(f"recalled, of {len(lessons)}: {dict(found)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=lambda text: Path(text).resolve())
    parser.add_argument("command", nargs="+")
    parser.add_argument("--last", type=int, default=100)
    parser.add_argument("--truth", type=Path)
    parser.add_argument("--reverts", type=int, default=3, help="how many fixes to revert in turn")
    parser.add_argument("--home", type=Path, help="keep the store in this new folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Memory(given.home or home) as memory:
        started, cpu = time.monotonic(), cpu_seconds()
        found = memory.harvest.run(given.repository, given.command, last=given.last, workers=1)
        seconds, cpu = time.monotonic() - started, cpu_seconds() - cpu
        tested = [each for each in found.commits if each.was_tested]
        own = sum(each.test_seconds for each in tested)
        print(f"{len(found.commits)} commits, {len(tested)} tested, {len(found.lessons)} lessons")
        print(
            f"{seconds:.1f} s, CPU {cpu:.1f} s; beyond the tests' own, for a tested commit:",
            end=" ",
        )
        print(f"{(seconds - own) / max(1, len(tested)):.2f} s")
        truth = set(given.truth.read_text().split()) if given.truth else set()
        for each in found.commits if truth else tested:
            if bool(each.lesson) != (each.commit in truth):
                print(f"differs {each.commit[:10]} {each.subject[:50]}: {each.reason or 'lesson'}")
        print(f"of {len(truth)} true: {sum(each.commit in truth for each in found.lessons)}")
        at_head = verdicts(memory, given.repository)
        print("at the head:", dict(Counter(trial.verdict for trial in at_head.values())))
        for each in found.lessons:
            if (trial := at_head[each.lesson]).verdict != "holds":
                print(f"    {each.commit[:10]} {trial.verdict}: {trial.reason}")
        measure_reverts(memory, given.repository, found.lessons, at_head, given.reverts)
        memory.build_index()
        measure_recall(memory, given.repository, found.lessons)


if __name__ == "__main__":
    main()
