"""Turns filters into SQL over the `records` and `search_rows` tables."""

from collections.abc import Collection
from typing import Any, NamedTuple

from afterwit.model.nodes import RECALLED_STATES
from afterwit.search.requests import Kind, SearchFilters
from afterwit.search.word_index import KINDS
from afterwit.store.evidence import assess_lessons
from afterwit.store.log import EACH, listed
from afterwit.store.projects import project_meant
from afterwit.store.store import Store

JOINED = "search_rows CROSS JOIN records USING (row)"


class Condition(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]
    is_narrow: bool
    """It may admit so few records that the best matches overall hold none of them."""


def kinds_wanted(filters: SearchFilters) -> list[Kind]:
    only_lessons = filters.states or filters.tiers
    wanted = filters.kinds or (("lesson",) if only_lessons else KINDS)
    return [kind for kind in KINDS if kind in wanted]


def condition_of(store: Store, filters: SearchFilters) -> Condition:
    states = filters.states or RECALLED_STATES
    clauses: list[tuple[Any, ...]] = [(f"(state = '' OR state IN {EACH})", listed(states))]
    if filters.component:
        clauses.append(("component = ? COLLATE NOCASE", filters.component.strip()))
    if filters.project:
        project = project_meant(filters.project) or filters.project
        clauses.append(("project = ? COLLATE NOCASE", project))
    tagged = "EXISTS (SELECT 1 FROM json_each(body, '$.tags') WHERE value = ? COLLATE NOCASE)"
    clauses += [(tagged, tag) for tag in filters.tags]
    if filters.author:
        by = f"(author IN {EACH} OR body ->> 'recorded_by' = ? COLLATE NOCASE)"
        clauses.append((by, listed(_keys_of(store, filters.author)), filters.author))
    if filters.scope:
        clauses.append(("scope = ?", filters.scope))
    if filters.since:
        clauses.append(("at >= ?", filters.since))
    if filters.until:
        clauses.append(("at <= ?", filters.until))
    if filters.tiers:
        verified = listed(_verified(store))
        tier = f"iif(id IN {EACH}, 'verified', coalesce(body ->> 'origin', 'reported'))"
        clauses.append((f"(state = '' OR {tier} IN {EACH})", verified, listed(filters.tiers)))
    return Condition(
        " AND ".join(clause[0] for clause in clauses),
        tuple(_encodable(value) for clause in clauses for value in clause[1:]),
        is_narrow=len(clauses) > 1 or bool(filters.states),
    )


def admitted(store: Store, condition: Condition, rows: Collection[int]) -> list[int]:
    """In their order, without repeats."""
    sql = f"SELECT row FROM {JOINED} WHERE row IN {EACH} AND {condition.sql}"
    kept = {row for (row,) in store.database.query(sql, (listed(rows), *condition.parameters))}
    return [row for row in dict.fromkeys(rows) if row in kept]


def _encodable(value: object) -> object:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _keys_of(store: Store, author: str) -> list[str]:
    keys = [key for (key,) in store.database.query("SELECT DISTINCT author FROM records")]
    wanted = author.strip().casefold()
    return [key for key in keys if wanted in (key.casefold(), store.name_of(key).casefold())]


def _verified(store: Store) -> list[str]:
    rows = store.database.query("SELECT DISTINCT source FROM edges WHERE type = 'SUPPORTED_BY'")
    supported = store.get_many([lesson_id for (lesson_id,) in rows]).values()
    assessed = assess_lessons(store, [stored for stored in supported if stored.kind == "lesson"])
    return [lesson_id for lesson_id, found in assessed.items() if found.tier == "verified"]
