"""What recall offers when it is unsure: titles to open, and never a rule."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from afterwit.model.records import Stored
from afterwit.search.answers import Possibility
from afterwit.search.filtering import Condition
from afterwit.search.matches import Match
from afterwit.search.pool import Pool
from afterwit.search.ranking import Ranker
from afterwit.search.reading import Query
from afterwit.search.restating import distinct
from afterwit.store.projects import is_repository
from afterwit.store.steering import may_steer
from afterwit.store.store import Store

MOST_POSSIBLE = 3
# Beside a lesson this likely, others would only distract.
_SURE = 0.9
# Among 100,000 failures, comparing meaning too doubled the time of a recall.
_MOST_BY_MEANING = 5_000
_UNREVIEWED = "An unsolved failure that a teammate recorded"
_AN_ID = re.compile(r"[\w.:/#-]{1,40}")
_UNSOLVED = Condition(
    "NOT EXISTS (SELECT 1 FROM edges WHERE target = records.id AND type = 'PREVENTS')", (), False
)


def possibilities(
    store: Store,
    ranker: Ranker,
    query: Query,
    matched: Sequence[Match],
    others: Sequence[Match],
    projects: Collection[str],
    mode: str,
    unsolved: Pool | None,
) -> tuple[Possibility, ...]:
    """Near misses among the `others` and the unsolved failures, the likeliest first."""
    if mode == "exact" or any(match.relevance >= _SURE for match in matched):
        return ()
    near = distinct([match for match in others if match.is_possible], besides=matched)
    unsolved = unsolved or unsolved_by_words(ranker, query)
    failures = _matching(ranker, unsolved, projects, by_meaning=mode != "lexical")
    best = sorted([*near, *failures], key=lambda match: -match.log_odds)[:MOST_POSSIBLE]
    return tuple(_named(store, match.stored) for match in best)


def unsolved_by_words(ranker: Ranker, query: Query) -> Pool:
    return ranker.by_words(query, "failure", _UNSOLVED)


def _named(store: Store, stored: Stored[Any]) -> Possibility:
    """That a teammate met this failure is worth knowing. Their words for it had no review."""
    title, source_id = stored.record.title, stored.record.source_id
    if not may_steer(store, stored):
        title, source_id = _UNREVIEWED, source_id if _AN_ID.fullmatch(source_id) else ""
    return Possibility(id=stored.id, source_id=source_id, kind=stored.kind, title=title)


def _matching(
    ranker: Ranker, pool: Pool, projects: Collection[str], *, by_meaning: bool
) -> list[Match]:
    def is_elsewhere(project: str) -> bool:
        return bool(projects) and is_repository(project) and project not in projects

    by_meaning &= ranker.words["failure"].rarity(()).records <= _MOST_BY_MEANING
    return [
        match
        for match in (ranker.ranked(pool, by_meaning=by_meaning) if pool.records else ())
        if match.is_possible and not is_elsewhere(match.stored.record.project)
    ]
