"""Which records go on a web page. It is made to be shown, so it starts from what is shared."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from afterwit.model.errors import BadInput
from afterwit.model.nodes import RECALLED_STATES, Failure, Lesson
from afterwit.model.records import Stored
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

MOST_RECORDS = 20_000
# A failure is told on its lesson's page, or was retired with it. A run's output is no account.
_LISTED = f"""(
    kind = 'lesson' AND state IN {EACH}
    OR kind = 'failure' AND (scope = 'team' OR body ->> 'source' IS NOT 'sandbox run')
    AND NOT EXISTS (
        SELECT 1 FROM edges CROSS JOIN records AS lesson ON lesson.id = source
        WHERE target = records.id AND type = 'PREVENTS' AND lesson.scope IN {EACH})
)"""


class PageChoice(NamedTuple):
    ids: Sequence[str] = ()
    """Only these lessons or failures, whatever their state and scope."""
    private: bool = False
    lessons_only: bool = False


class Content(NamedTuple):
    records: list[Stored[Any]]
    """Lessons first, approved ones before the others, and then the newest."""
    scopes: tuple[str, ...]
    withheld: int
    """Private records that were not asked for."""

    def failures_behind(self, store: Store, lesson: Stored[Any]) -> list[Stored[Failure]]:
        allowed = {*self.scopes, lesson.scope}
        found = store.targets(lesson.id, "PREVENTS")
        return [one for one in found if one.kind == "failure" and one.scope in allowed]


def content_of(store: Store, choice: PageChoice) -> Content:
    scopes = ("team", "private") if choice.private or not store.team_id else ("team",)
    if choice.ids:
        return Content(_named(store, choice.ids), scopes, 0)
    rows = store.database.query(
        f"SELECT id, scope FROM records WHERE kind IN {EACH} AND {_LISTED}",
        (
            listed(["lesson"] if choice.lessons_only else ["lesson", "failure"]),
            listed(RECALLED_STATES),
            listed(scopes),
        ),
    )
    ids = [record_id for record_id, scope in rows if scope in scopes]
    if len(ids) > MOST_RECORDS:
        way_out = "Name some with --id." if choice.lessons_only else "Add --lessons-only."
        raise BadInput(
            f"A web page holds up to {MOST_RECORDS:,} records, and this one would have "
            f"{len(ids):,}. {way_out}"
        )
    records = sorted(store.get_many(ids).values(), key=_place)
    return Content(records, scopes, len(rows) - len(ids))


def date_of(stored: Stored[Any]) -> float:
    """0 for a failure that was imported with no date."""
    is_imported = stored.kind == Failure.kind and stored.record.source_digest
    return float(stored.record.occurred_at or (0 if is_imported else stored.created_at))


def _named(store: Store, references: Sequence[str]) -> list[Stored[Any]]:
    found = {stored.id: stored for stored in map(store.resolve, references)}
    for stored in found.values():
        if not isinstance(stored.record, Lesson | Failure):
            raise BadInput(f"{stored.id} is no lesson or failure. Name one of those.", field="id")
    return list(found.values())


def _place(stored: Stored[Any]) -> tuple[bool, bool, float, int]:
    is_approved = getattr(stored.record, "state", "") == "approved"
    return stored.kind != "lesson", not is_approved, -date_of(stored), stored.row
