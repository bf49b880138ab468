"""Tells which events from elsewhere may enter the log, and with what text."""

import os
from collections.abc import Sequence
from itertools import batched, chain

import msgspec

from afterwit.model.changes import Rejection
from afterwit.model.events import PURGE, Event, Header, InvalidEvent, Part, verify
from afterwit.store.database import Database
from afterwit.store.log import EACH, listed

# No honest log skips this many events, and a signer cannot exhaust the clock in steps this small.
_LARGEST_CLOCK_STEP = 2**32
_EVENTS_A_TASK = 250
_MOST_THREADS = 4


def admit(incoming: Sequence[Event], clock: int) -> tuple[list[Event], list[Rejection]]:
    """The valid events in their order, and why each of the others is not."""
    from concurrent.futures import ThreadPoolExecutor

    def faults_of(events: Sequence[Event]) -> list[str]:
        return [_fault(event, clock) for event in events]

    # Checking a signature releases the GIL.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as workers:
        faults = chain.from_iterable(workers.map(faults_of, batched(incoming, _EVENTS_A_TASK)))
        judged = list(zip(incoming, faults, strict=True))
    return (
        [event for event, fault in judged if not fault],
        [Rejection(event.id, event.header.author, fault) for event, fault in judged if fault],
    )


def without_purged_text(database: Database, batch: Sequence[Event], team: str) -> Sequence[Event]:
    subjects = [listed({part.subject for event in batch for part in event.parts})]
    sql = f"SELECT id, scope FROM gone WHERE why = 'purged' AND id IN {EACH}"
    purged = {row[0]: row[1] for row in database.query(sql, subjects)}
    if not purged:
        return batch
    own_team = team or None

    def kept(header: Header, part: Part) -> Part:
        scope = "team" if header.team == own_team else "private"
        is_purged = header.type != PURGE and purged.get(part.subject) in ("team", scope)
        return Part(part.subject, part.hash, None) if is_purged else part

    return [
        msgspec.structs.replace(event, parts=tuple(kept(event.header, p) for p in event.parts))
        for event in batch
    ]


def _fault(event: Event, clock: int) -> str:
    try:
        verify(event)
    except InvalidEvent as error:
        return str(error)
    is_plausible = event.header.clock <= clock + _LARGEST_CLOCK_STEP
    return "" if is_plausible else "its clock is impossibly far ahead"
