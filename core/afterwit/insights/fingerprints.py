"""The fingerprints by which repeats are recognized, worked out once for each revision."""

from itertools import batched

from afterwit.search.errors import fingerprint, line_fingerprints
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

_ERROR_CHARACTERS = 6_000


class Fingerprints:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, tuple[str, str]] = {}

    def of(self, record_ids: list[str]) -> dict[str, str]:
        """That of a lesson's or failure's error if it says enough, else that of its title."""
        query = self._store.database.query
        revisions = query(
            f"SELECT id, revision FROM records WHERE id IN {EACH}", [listed(record_ids)]
        )
        known = {id_: self._known.get(id_, ("", "")) for id_, _ in revisions}
        for batch in batched((id_ for id_, latest in revisions if known[id_][0] != latest), 500):
            error = f"substr(coalesce(body ->> 'error', ''), 1, {_ERROR_CHARACTERS})"
            sql = f"SELECT id, revision, title, {error} FROM records WHERE id IN {EACH}"
            for id_, revision, title, text in query(sql, [listed(batch)]):
                known[id_] = (
                    revision,
                    next(iter(line_fingerprints(text)), "") or fingerprint(title),
                )
        self._known = known
        return {id_: found for id_, (_, found) in known.items()}
