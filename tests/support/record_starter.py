"""Runs the starter lessons' checks, and stores the runs that `afterwit demo` loads.

Run it after changing a check: python -m tests.support.record_starter
"""

import sys
import time
from importlib.resources import files
from pathlib import Path

import msgspec

from afterwit.exchange.starter import RecordedStep, Recording, starter_stories
from afterwit.model.checks import check_hash
from afterwit.sandbox.steps import RunOptions
from afterwit.sandbox.trials import run_check


def record(story):
    trial = run_check(story.check, RunOptions())
    if trial.verdict != "verified":
        sys.exit(f"{story.id} is {trial.verdict}: {trial.reason}")
    return Recording(
        check_hash=check_hash(story.check),
        at=int(time.time()),
        isolation=trial.fix.isolation,
        environment=trial.fix.environment,
        **{
            name: RecordedStep(result.exit_code, result.output, round(result.seconds, 2))
            for name, result in trial.steps.items()
        },
    )


if __name__ == "__main__":
    recordings = {story.id: record(story) for story in starter_stories()}
    path = Path(files("afterwit_resources") / "starter" / "recordings.json")
    path.write_bytes(msgspec.json.format(msgspec.json.encode(recordings)) + b"\n")
