"""Lessons with small checks, and a way to run a job as an ordinary user."""

import os
import subprocess
import sys
from pathlib import Path

import msgspec

from afterwit.model.changes import Create
from afterwit.model.checks import Check, check_hash
from afterwit.model.nodes import Lesson, Outcome
from afterwit.model.records import new_id
from afterwit.sandbox.jobs import Job, RunResult
from afterwit.sandbox.runner import run_job

NOBODY = 65534
INDEX_LESSON = "starter-unique-index-blocks-writes"
# Ends by itself, so that a limit that fails cannot leave it running.
LONG_WAIT = "sleep 60"


def check(**fields):
    steps = {
        "reproduce": "echo it broke; exit 1",
        "expected_error": "it broke",
        "fix": "echo mended",
    }
    return Check(**steps | fields)


def add_lesson(store, lesson_check=None, **fields):
    lesson_id = new_id(Lesson)
    lesson = Lesson(**{"title": "It breaks", "rule": "Mend it", "check": lesson_check} | fields)
    store.commit([Create(lesson_id, lesson)], action="remember")
    return lesson_id


def add_run(store, lesson_id, verdict, machine="one", **environment):
    """The outcome that a run of the lesson's check on another machine would leave."""
    outcome = Outcome(
        verdict=verdict,
        check_hash=check_hash(store.get(lesson_id).record.check),
        machine=machine,
        environment=environment,
        occurred_at=store.now(),
        **{"supports" if verdict == "verified" else "contradicts": (lesson_id,)},
    )
    store.commit([Create(new_id(Outcome), outcome)], action="verify")


def run_as_nobody(job):
    """For a test that runs as root."""
    request = msgspec.json.encode(job, enc_hook=str)
    done = subprocess.run(
        [sys.executable, __file__], input=request, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    return msgspec.json.decode(done.stdout, type=RunResult)


if __name__ == "__main__":
    job = msgspec.json.decode(sys.stdin.read(), type=Job, dec_hook=lambda _, path: Path(path))
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    sys.stdout.buffer.write(msgspec.json.encode(run_job(job)))
