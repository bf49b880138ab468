"""What the library shows of a lesson or a failure, read without decoding the rest of it."""

from collections.abc import Collection, Iterator, Mapping
from itertools import batched
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from afterwit.model.nodes import RECALLED_STATES, LessonState, Tier
from afterwit.model.records import Scope
from afterwit.search.requests import Kind
from afterwit.store.evidence import verified_among
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_PAGE = 2_000
# The fields of a `LibraryRow`, as far as the record itself tells them.
_ROW = """json_array(
    id, source_id, kind, title, iif(state = '', 'unsolved', state),
    iif(state = '', '', ifnull(body ->> 'origin', 'reported')), component,
    json(ifnull(body -> 'tags', '[]')), iif(state = '', '', ifnull(body ->> 'owner', '')), project,
    scope, author, ifnull(body ->> 'recorded_by', ''),
    iif(state = '', 0, body ->> 'check' IS NOT NULL),
    iif(state = '', 0, json_array_length(body, '$.guards') IS TRUE),
    ifnull(nullif(body ->> 'occurred_at', 0), created_at), 0, row
)"""
_SOLVED = f"""
    SELECT json_group_array(target) FROM records CROSS JOIN edges ON source = id
    WHERE kind = 'lesson' AND state IN {EACH} AND type = 'PREVENTS' AND target GLOB 'failure_*'
"""
_BEARINGS = """
    SELECT json_group_array(json_array(source, target)) FROM edges
    WHERE source > 'lesson_' AND source < 'lesson`' AND type IN ('SUPPORTED_BY', 'CONTRADICTED_BY')
"""
# A run of the lesson's check shows that it is true, and only a report says that it helped.
_HELPED = f"""
    SELECT source, max(min(ifnull(nullif(body ->> 'occurred_at', 0), created_at), created_at))
    FROM edges CROSS JOIN records ON id = target WHERE source IN {EACH} AND type = 'SUPPORTED_BY'
    AND body ->> 'verdict' IS NULL AND body ->> 'exit_code' IS NULL GROUP BY source
"""


class LibraryRow(Struct, frozen=True, gc=False, array_like=True):
    id: str
    source_id: str
    kind: Kind
    title: str
    state: LessonState | Literal["solved", "unsolved"]
    """A lesson's state. A failure is "solved" while it has a live lesson, else "unsolved"."""
    tier: Tier | Literal[""]
    component: str
    tags: tuple[str, ...]
    owner: str
    project: str
    scope: Scope
    author: str
    """A key."""
    recorded_by: str
    has_check: bool
    has_guard: bool
    occurred_at: float
    helped_at: float
    """When someone last reported that it helped; 0 for never."""
    row: int


_DECODER = msgspec.json.Decoder(list[LibraryRow], strict=False)


def solved_failures(store: Store) -> set[str]:
    return set(msgspec.json.decode(store.database.value(_SOLVED, [listed(RECALLED_STATES)])))


def bearings(store: Store) -> set[tuple[str, str]]:
    """Each lesson with each outcome that supports or contradicts it."""
    return msgspec.json.decode(store.database.value(_BEARINGS), type=set[tuple[str, str]])


def evidence_of(store: Store, lesson_ids: Collection[str]) -> dict[str, tuple[str, float]]:
    """Each one's "verified" or "", and when it last helped."""
    found: dict[str, tuple[str, float]] = {}
    for page in batched(lesson_ids, _PAGE):
        helped = {row[0]: row[1] for row in store.database.query(_HELPED, [listed(page)])}
        verified = verified_among(store, page)
        found |= {key: ("verified" * (key in verified), helped.get(key, 0)) for key in page}
    return found


def read_rows(
    store: Store,
    ids: Collection[str] | None,
    solved: Collection[str],
    evidence: Mapping[str, tuple[str, float]],
) -> Iterator[LibraryRow]:
    """Of these records, or of all."""
    among, parameters = ("kind", []) if ids is None else (f"id IN {EACH} AND +kind", [listed(ids)])
    sql = f"SELECT json_group_array(row) FROM records WHERE {among} IN ('lesson', 'failure')"
    # One JSON value a page: a row at a time would hand the interpreter's lock back and forth.
    page_sql = f"SELECT json_group_array({_ROW}) FROM records WHERE row IN {EACH}"
    for page in batched(sorted(msgspec.json.decode(store.database.value(sql, parameters))), _PAGE):
        for row in _DECODER.decode(store.database.value(page_sql, [listed(page)])):
            if row.id in evidence:
                proven, helped_at = evidence[row.id]
                yield replace(row, tier=proven or row.tier, helped_at=helped_at)
            else:
                yield replace(row, state="solved") if row.id in solved else row
