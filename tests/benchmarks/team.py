"""Sync against a real FalkorDB on loopback: python -m tests.benchmarks.team [--events N]"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from itertools import batched
from pathlib import Path

import msgspec

from afterwit.model import events
from afterwit.model.changes import Delta
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import new_id
from tests.support.command_line import SCRIPT
from tests.support.falkor import Server
from tests.support.teams import Crew, shared_lesson

SMALL = 1000
REPEATS = 21
CHANGES_EACH = 25


def signed_history(store, count):
    """One record an event, of which one in ten is a lesson for the failure before it."""
    previous, clock = store.log.latest_of(store.identity.key, store.team_id)
    clock, record_id = max(clock, store.log.clock()), ""
    for number in range(count):
        text = f"Worker {number} of queue q{number % 97} timed out after {number % 300} s. "
        if number % 10 == 9:
            record = Lesson(title=text, rule=f"Bound the retries. {text}", prevents=(record_id,))
        else:
            record = Failure(title=text, error=f"TimeoutError: {text}", description=text * 4)
        record_id = new_id(type(record))
        delta = Delta(
            nonce=os.urandom(16).hex(), action="share", create=msgspec.to_builtins(record)
        )
        parts = [events.part_of(record_id, msgspec.json.encode(delta).decode())]
        header = events.Header(
            type=events.CHANGE,
            author=store.identity.key,
            clock=clock + number + 1,
            previous=previous,
            time=int(time.time() * 1000),
            scope="team",
            team=store.team_id,
            payload_hash=events.payload_hash(parts),
        )
        event = events.signed_event(header, parts, store.identity.sign)
        previous = event.id
        yield event


def grow(crew, count):
    # Already verified by being signed here, and it keeps the set-up short.
    store = crew.lead._store
    for batch in batched(signed_history(store, count), 5000):
        with store.transaction():
            store._writer.add(batch)
    return seconds(crew.lead.team.sync)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def routine_syncs(crew, member):
    """Median milliseconds: with nothing new, sending one change, and receiving it."""
    crew.sync()
    samples = []
    for number in range(REPEATS):
        idle = seconds(member.team.sync)
        shared_lesson(member, f"Change {number}")
        samples.append((idle, seconds(member.team.sync), seconds(crew.lead.team.sync)))
    return [1000 * statistics.median(column) for column in zip(*samples, strict=True)]


def push_at_once(crew, count):
    members = [crew.add(f"member {number}") for number in range(count)]
    for member in members:
        for number in range(CHANGES_EACH):
            shared_lesson(member, f"Lesson {number} of {member.name}")
    clients = [
        subprocess.Popen(
            [SCRIPT, "sync", "--no-wait"],
            env=os.environ | {"AFTERWIT_HOME": str(member.home)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for member in members
    ]
    failed = sum(client.wait() != 0 for client in clients)
    crew.lead.team.sync()
    lost = count * CHANGES_EACH - crew.lead.status().lessons
    crew.sync()
    return f"{lost} of {count * CHANGES_EACH} lost, {failed} failed, {len(crew.digests())} digest"


def measure(folder, count, members):
    with Server(folder / "falkordb") as server:
        with Crew(server.url, folder / "large") as crew:
            member = crew.add("member")
            grow(crew, SMALL)
            small = routine_syncs(crew, member)
            member.close()
            crew.everyone.remove(member)
            sent = grow(crew, count - SMALL)
            yield f"Send {count - SMALL:,} events, with their graph", f"{sent:.1f} s", "none"
            newcomer = crew.ask("newcomer")
            crew.lead.team.admit("newcomer")
            pulled = seconds(newcomer.team.sync)
            assert newcomer.status().events > count
            yield f"A new member pulls and verifies {count:,} events", f"{pulled:.1f} s", "≤ 45 s"
            large = routine_syncs(crew, newcomer)
            server.query(crew.log, "MATCH (e:Event {position: 1}) DELETE e")
            mended = seconds(lambda: crew.lead.team.sync(full=True))
            yield (
                f"`sync --full` renumbers and rewrites {count:,} events",
                f"{mended:.1f} s",
                "none",
            )
            crew.sync()
            assert len(crew.digests()) == 1
        yield f"A sync with nothing new, at {count:,} events", f"{large[0]:.0f} ms", "< 50 ms"
        for at, verb in ((1, "Send"), (2, "Receive")):
            figure = f"{small[at]:.0f} ms / {large[at]:.0f} ms"
            yield f"{verb} one change, at {SMALL:,} / {count:,} events", figure, "the same"
        with Crew(server.url, folder / "many") as crew:
            yield f"{members} processes push at once", push_at_once(crew, members), "none lost"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--members", type=int, default=20)
    options = parser.parse_args()
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    print("| Measure | Figure | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for row in measure(Path(folder), max(options.events, SMALL), options.members):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
