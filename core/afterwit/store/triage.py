"""The decisions on problems that go with some failures, when those are shared."""

from collections.abc import Collection

from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_NAMED = "json_each(decision.body, '$.failures') AS named"
_DECISIONS = "SELECT decision.id FROM records AS decision WHERE decision.kind = 'triage'"


def triage_to_share(store: Store, record_ids: Collection[str]) -> list[str]:
    """The private ones that name one of these records, and none that stays private."""
    each = EACH.replace("?", "?1")
    sql = f"""{_DECISIONS} AND decision.scope = 'private'
        AND EXISTS (SELECT 1 FROM {_NAMED} WHERE named.value IN {each})
        AND NOT EXISTS (SELECT 1 FROM {_NAMED} CROSS JOIN records AS other
            ON other.id = named.value
            WHERE other.scope = 'private' AND named.value NOT IN {each})"""
    return [key for (key,) in store.database.query(sql, [listed(record_ids)])]
