"""Times hooks, as whole processes, and a warm MCP recall through the SDK's client.

python -m tests.benchmarks.agents [--lessons 10000] [--home DIR]

The records get stand-in vectors; queries are really embedded. --home keeps the filled store.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time

from afterwit import Memory
from tests.benchmarks.stand_in_vectors import add_stand_in_vectors
from tests.support import big_store
from tests.support.command_line import SCRIPT
from tests.support.mcp_client import mcp_session


def timed(call, inputs):
    times = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def queries(count):
    choose = random.Random(count).choice
    parts = (big_store.COMPONENTS, big_store.SUBJECTS, big_store.FAULTS, big_store.OCCASIONS)
    drawn = [[choose(part) for part in parts] for _ in range(count)]
    return [f"our {tool} {subject} {fault[0]} {when}" for tool, subject, fault, when in drawn]


def measure(home):
    answers = []

    def hook(payload):
        command = [SCRIPT, "hook", "--harness", "claude", "--home", home]
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True)
        answers.append(bool(done.stdout))

    passed = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_response": {"stdout": ""},
    }
    yield "hook with nothing to look up", timed(hook, [passed] * 40), 100
    prompts = [{"prompt": text, "session_id": os.urandom(8).hex()} for text in queries(40)]
    cold = timed(hook, prompts)
    yield f"cold hook that recalls ({sum(answers)} of 40 add a lesson)", cold, 500
    with mcp_session(home) as agent:

        def recall(text):
            agent.answer("recall_failure_lessons", {"text": text})

        timed(recall, queries(5))
        yield "warm MCP recall, round trip", timed(recall, queries(200)), 30


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=10_000)
    parser.add_argument("--home")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or scratch
        with Memory(home) as memory:
            if not memory.status(digests=False).lessons:
                big_store.fill(memory._store, options.lessons)
            add_stand_in_vectors(memory)
            lessons = memory.status(digests=False).lessons
        print(f"| At {lessons:,} lessons | Median | p95 | Target |\n|---|---|---|---|")
        for name, (median, p95), target in measure(home):
            print(f"| {name} | {median:.0f} ms | {p95:.0f} ms | {target} ms |", flush=True)


if __name__ == "__main__":
    main()
