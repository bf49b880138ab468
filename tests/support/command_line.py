"""Runs the installed `afterwit` script, as a user's shell would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(sys.executable).with_name("afterwit")


class CommandLine:
    def __init__(self, home):
        self.home = home

    def __call__(self, *arguments, input=None, status=0, cwd=None, env=None):
        """`input` is text, bytes or a JSON value. `status=None` accepts any exit status."""
        if input is not None and not isinstance(input, str | bytes):
            input = json.dumps(input)
        done = subprocess.run(
            [SCRIPT, *map(str, arguments)],
            input=input.encode() if isinstance(input, str) else input or b"",
            capture_output=True,
            cwd=cwd,
            env=os.environ | {"AFTERWIT_HOME": str(self.home)} | (env or {}),
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "fault of its own" not in done.stderr, self._last_fault()
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, **options).stdout)

    def _last_fault(self):
        return (self.home / "logs" / "last-error.log").read_text()


@pytest.fixture
def cli(home):
    return CommandLine(home)
