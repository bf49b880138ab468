"""Gathers the outcomes that bear on lessons, and has them assessed."""

import hashlib
import platform
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from afterwit.model.confidence import Assessment, Testimony, assess, is_verified
from afterwit.model.nodes import Lesson, Outcome
from afterwit.model.records import Stored
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# Rows of (lesson, the lesson that the outcome is about, outcome): a parent draws on its children.
# An inconclusive run has no edge of its own; its attempt leads to the lesson.
_FAMILY = """
WITH RECURSIVE family(lesson, member) AS (
    SELECT value, value FROM json_each(?)
    UNION
    SELECT lesson, target FROM family JOIN edges ON source = member AND type = 'GENERALIZES'
)"""
_OUTCOMES = f"""{_FAMILY}
SELECT lesson, member, target FROM family
CROSS JOIN edges ON source = member AND type IN ('SUPPORTED_BY', 'CONTRADICTED_BY')
UNION
SELECT lesson, member, result.target FROM family
CROSS JOIN edges informed ON informed.target = member AND informed.type = 'INFORMED_BY'
CROSS JOIN edges result ON result.source = informed.source AND result.type = 'RESULTED_IN'
WHERE lesson = member
"""
_GROUNDS = f"""{_FAMILY}
SELECT lesson, member, target FROM family LEFT JOIN edges
ON source = member AND type IN ('SUPPORTED_BY', 'CONTRADICTED_BY')
UNION ALL
SELECT lesson, informed.source, result.target FROM family
CROSS JOIN edges informed ON informed.target = member AND informed.type = 'INFORMED_BY'
LEFT JOIN edges result ON result.source = informed.source AND result.type = 'RESULTED_IN'
"""
_SUPPORTING_RUNS = f"""
SELECT source, target FROM edges CROSS JOIN records ON id = target
WHERE source IN {EACH} AND type = 'SUPPORTED_BY' AND body ->> 'verdict' IS NOT NULL
"""


def grounds_of(store: Store, lesson_ids: Collection[str]) -> dict[str, set[str]]:
    """For each lesson, the records whose change, or whose new edge, can change its assessment."""
    grounds: dict[str, set[str]] = defaultdict(set)
    for lesson_id, *ids in store.database.query(_GROUNDS, [listed(lesson_ids)]):
        grounds[lesson_id].update(filter(None, ids))
    return grounds


def assess_lesson(store: Store, lesson: Stored[Lesson]) -> Assessment:
    return assess_lessons(store, [lesson])[lesson.id]


def assess_lessons(store: Store, lessons: Collection[Stored[Lesson]]) -> dict[str, Assessment]:
    """Tier, confidence and the table by environment, by lesson id, in two queries."""
    links = store.database.query(_OUTCOMES, [listed(lesson.id for lesson in lessons)])
    outcomes = store.get_many({outcome_id for *_, outcome_id in links})
    testimonies = defaultdict(list)
    now = store.now()
    for lesson_id, subject, outcome_id in links:
        stored = outcomes.get(outcome_id)
        if stored and stored.kind == Outcome.kind:
            testimony = _testimony(store, subject, stored, now)
            if subject != lesson_id:  # A child's run does not test the wider rule.
                testimony = msgspec.structs.replace(testimony, is_run=False)
            if testimony.supports is not None or (
                testimony.is_run
                and stored.record.verdict == "inconclusive"
                and stored.record.check_hash  # A run on today's code has none.
            ):
                testimonies[lesson_id].append(testimony)
    return {
        lesson.id: assess(
            lesson.record, testimonies[lesson.id], created_at=lesson.created_at, now=now
        )
        for lesson in lessons
    }


def verified_among(store: Store, lesson_ids: Collection[str]) -> set[str]:
    """Those whose tier is "verified", at a fraction of the cost of assessing them all."""
    links = store.database.query(_SUPPORTING_RUNS, [listed(lesson_ids)])
    records, now = store.get_many({key for link in links for key in link}), store.now()
    runs = defaultdict(list)
    for lesson_id, outcome_id in links:
        if lesson_id in records and records[outcome_id].kind == Outcome.kind:
            runs[lesson_id].append(_testimony(store, lesson_id, records[outcome_id], now))
    return {key for key, found in runs.items() if is_verified(records[key].record, found)}


@cache
def this_machine() -> str:
    """An opaque id that all stores on one machine share."""
    installation = ""
    with suppress(OSError):
        installation = Path("/etc/machine-id").read_text().strip()
    return hashlib.sha256(f"afterwit {installation or platform.node()}".encode()).hexdigest()[:16]


def _testimony(store: Store, lesson_id: str, stored: Stored[Outcome], now: float) -> Testimony:
    outcome = stored.record
    if not 0 < outcome.occurred_at <= now:
        outcome = msgspec.structs.replace(outcome, occurred_at=min(stored.created_at, now))
    supports = True if lesson_id in outcome.supports else None
    # Anyone can write a verdict into an export, so a stranger's run is only a report.
    is_run = outcome.verdict is not None and (
        stored.scope == "team"
        or outcome.machine == this_machine()
        or stored.author == store.identity.key
    )
    return Testimony(
        outcome=outcome,
        supports=False if lesson_id in outcome.contradicts else supports,
        source=outcome.machine if is_run and outcome.machine else stored.author,
        is_run=is_run,
    )
