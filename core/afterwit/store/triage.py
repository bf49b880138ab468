"""The decisions on problems that go with some failures, when those are shared or purged."""

from collections.abc import Collection

from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_NAMED = "json_each(decision.body, '$.failures') AS named"
_DECISIONS = "SELECT decision.id FROM records AS decision WHERE decision.kind = 'triage'"


def triage_naming(store: Store, failure_id: str) -> list[str]:
    sql = f"{_DECISIONS} AND EXISTS (SELECT 1 FROM {_NAMED} WHERE named.value = ?)"
    return [key for (key,) in store.database.query(sql, (failure_id,))]


def triage_only_about(store: Store, record_ids: Collection[str]) -> list[str]:
    """Those that name one of these records, and no other that is still here.

    From the log, since a decision that was undone is in no table and still has its text.
    """
    each = EACH.replace("?", "?1")
    named = "json_each(iif(json_valid(part.body), part.body, '{}'), '$.create.failures') AS named"
    sql = f"""SELECT DISTINCT subject FROM parts AS part WHERE subject GLOB 'triage_*'
        AND EXISTS (SELECT 1 FROM {named} WHERE named.value IN {each})
        AND NOT EXISTS (SELECT 1 FROM {named} CROSS JOIN records AS other
            ON other.id = named.value WHERE named.value NOT IN {each})"""
    return [key for (key,) in store.database.query(sql, [listed(record_ids)])]


def triage_to_share(store: Store, record_ids: Collection[str]) -> list[str]:
    """The private ones that name one of these records, and none that stays private."""
    each = EACH.replace("?", "?1")
    sql = f"""{_DECISIONS} AND decision.scope = 'private'
        AND EXISTS (SELECT 1 FROM {_NAMED} WHERE named.value IN {each})
        AND NOT EXISTS (SELECT 1 FROM {_NAMED} CROSS JOIN records AS other
            ON other.id = named.value
            WHERE other.scope = 'private' AND named.value NOT IN {each})"""
    return [key for (key,) in store.database.query(sql, [listed(record_ids)])]
