"""What was said about a record, which has to go when the record is purged."""

from collections.abc import Collection

from afterwit.model.authority import may_decide
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# From the log, since a deleted comment is in no table and still has its text.
_SAID_ABOUT = """
    SELECT DISTINCT subject, team FROM parts JOIN events USING (position)
    WHERE subject GLOB '{kind}_*' AND role IS NOT NULL
    AND CASE WHEN json_valid(body) THEN body ->> '$.create.about' END IN {records}
"""
_PURGED = "(SELECT id FROM gone WHERE why = 'purged')"


def said_about(store: Store, record_ids: Collection[str]) -> list[str]:
    """The comments and assignments on these records."""
    return [subject for subject, _ in _rows(store, EACH, [listed(record_ids)])]


def purge_leftovers(store: Store) -> None:
    """For what was written unaware of a purge, or was unknown to whoever made it.

    Until a reviewer or lead syncs, such a shared comment is in the log and on no page.
    """
    if not store.database.value(f"SELECT EXISTS {_PURGED}"):
        return
    rows = _rows(store, _PURGED, [])
    shared = {subject for subject, team in rows if team == store.team_id}
    barred = set() if may_decide(store.standing("team")) else shared
    if left := {subject for subject, _ in rows} - barred:
        store.purge(left)


def _rows(store: Store, records: str, values: list[str]) -> list[tuple[str, str]]:
    queries = (_SAID_ABOUT.format(kind=kind, records=records) for kind in ("comment", "assignment"))
    return [(row[0], row[1]) for sql in queries for row in store.database.query(sql, values)]
