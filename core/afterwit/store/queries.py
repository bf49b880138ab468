"""Reading the projection."""

import hashlib
import re
from collections.abc import Collection, Iterator
from itertools import batched
from typing import Any, Literal, NamedTuple, overload

import msgspec

from afterwit.model.changes import HeldEdit, Rejection
from afterwit.model.errors import BadInput, NotFound
from afterwit.model.records import Edge, Record, Scope, Stored
from afterwit.store.database import Database
from afterwit.store.log import EACH, Log, listed
from afterwit.store.projection import SELECT_STORED, stored_from
from afterwit.text.masking import mask

_PAGE = 500
_SHORTEST_PREFIX = 4
_SHORT_COMMIT = re.compile("[0-9a-f]{7,39}")
_OWN_ID = re.compile(r"[a-z]+_[0-9a-f]+(?:@.*)?")


class ChangeFeed(NamedTuple):
    cursor: str
    """Pass it to the next `changes_since`."""
    rows: dict[str, int]
    """The records that changed or went, by id, with their `Stored.row`."""
    is_reset: bool
    """The old cursor was of another or a rebuilt store: forget all, since all are listed anew."""


class Queries:
    def __init__(self, database: Database, log: Log) -> None:
        self.database = database
        self.log = log

    @overload
    def get(self, record_id: str) -> Stored[Any] | None: ...
    @overload
    def get[R: Record](self, record_id: str, record_type: type[R]) -> Stored[R] | None: ...
    def get(self, record_id: str, record_type: type[Record] = Record) -> Stored[Any] | None:
        found = self._select("id = ?", record_id)
        return found[0] if found and isinstance(found[0].record, record_type) else None

    def get_many(self, record_ids: Collection[str]) -> dict[str, Stored[Any]]:
        return {stored.id: stored for stored in self._select(f"id IN {EACH}", listed(record_ids))}

    def at_rows(self, rows: Collection[int]) -> dict[int, Stored[Any]]:
        return {stored.row: stored for stored in self._select(f"row IN {EACH}", listed(rows))}

    def with_source_ids(self, source_ids: Collection[str]) -> list[Stored[Any]]:
        return self._select(f"source_id != '' AND source_id IN {EACH}", listed(source_ids))

    def all[R: Record](
        self, record_type: type[R], condition: str = "1", *parameters: Any
    ) -> Iterator[Stored[R]]:
        """Oldest first, a page at a time. The condition is SQL over the `records` table."""
        rows = self.database.query(
            f"SELECT row FROM records WHERE kind = ? AND ({condition})",
            (record_type.kind, *parameters),
        )
        for page in batched(sorted(row for (row,) in rows), _PAGE):
            yield from self._select(f"row IN {EACH} ORDER BY row", listed(page))

    def count(self, record_type: type[Record]) -> int:
        sql = "SELECT count(*) FROM records WHERE kind = ?"
        return int(self.database.value(sql, (record_type.kind,)))

    @overload
    def resolve(self, reference: str) -> Stored[Any]: ...
    @overload
    def resolve[R: Record](self, reference: str, record_type: type[R]) -> Stored[R]: ...
    def resolve(self, reference: str, record_type: type[Record] = Record) -> Stored[Any]:
        """What a person means by an id, a version id, a source id, a key or an id's start."""
        reference = reference.encode(errors="replace").decode().strip()
        record_id = reference.partition("@")[0]
        wanted = getattr(record_type, "kind", "record")
        found = self._select("id = ?", record_id) or self.with_source_ids([reference])
        found = found or self._with_key(reference)
        if not found and len(record_id.partition("_")[2]) >= _SHORTEST_PREFIX:
            found = self._select("id > ?1 AND id < ?1 || 'g' LIMIT 6", record_id)
        if not found and _SHORT_COMMIT.fullmatch(reference):
            starts = "source_id != '' AND source_id > ?1 AND source_id < ?1 || 'g'"
            found = self._select(f"{starts} AND length(source_id) IN (40, 64) LIMIT 12", reference)
        fitting = [stored for stored in found if isinstance(stored.record, record_type)]
        # A lesson and the failure behind it share a source id.
        fitting = [stored for stored in fitting if stored.kind == "lesson"] or fitting
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            choices = "; ".join(f"{stored.id} ({stored.record.title})" for stored in fitting[:5])
            raise BadInput(f"{reference!r} names several records. Use one of: {choices}.")
        if found:
            raise BadInput(f"{reference!r} is a {found[0].kind}, and this needs a {wanted}.")
        if why := self.gone([record_id]).get(record_id):
            raise NotFound(f"{record_id} was {why}.")
        shown = mask(reference[:80])
        raise NotFound(f"No {wanted} has the id {shown!r}. `afterwit search` shows ids.")

    def gone(self, record_ids: Collection[str]) -> dict[str, Literal["removed", "purged"]]:
        sql = f"SELECT id, why FROM gone WHERE id IN {EACH}"
        return {row[0]: row[1] for row in self.database.query(sql, [listed(record_ids)])}

    def edges(self, record_ids: Collection[str]) -> list[Edge]:
        """The edges at these records, in either direction, whose two ends are both here."""
        each = EACH.replace("?", "?1")
        rows = self.database.query(
            f"SELECT * FROM (SELECT source, type, target FROM edges WHERE source IN {each} "
            f"UNION SELECT source, type, target FROM edges WHERE target IN {each}) "
            "WHERE EXISTS (SELECT 1 FROM records WHERE id = source) "
            "AND EXISTS (SELECT 1 FROM records WHERE id = target)",
            [listed(record_ids)],
        )
        return [Edge(*row) for row in rows]

    def targets(self, record_id: str, edge: str) -> list[Stored[Any]]:
        """The records that this one points to by that edge, oldest first."""
        inner = "SELECT target FROM edges WHERE source = ? AND type = ?"
        return self._select(f"id IN ({inner}) ORDER BY row", record_id, edge)

    def sources(self, record_id: str, edge: str) -> list[Stored[Any]]:
        """The records that point to this one by that edge, oldest first."""
        inner = "SELECT source FROM edges WHERE target = ? AND type = ?"
        return self._select(f"id IN ({inner}) ORDER BY row", record_id, edge)

    def held(self, record_id: str | None = None) -> list[HeldEdit]:
        """The edits that wait to be settled, of one record or of all."""
        if record_id is None:
            rows = self.database.query("SELECT body FROM held ORDER BY id, event")
        else:
            rows = self.database.query("SELECT body FROM held WHERE id = ?", (record_id,))
        return [msgspec.json.decode(body, type=HeldEdit) for (body,) in rows]

    def rejections(self) -> list[Rejection]:
        """The team's signed events that count for nothing, wholly or for one record."""
        rows = self.database.query(
            "SELECT id, author, rejection FROM events WHERE role IS NULL AND team = ? "
            "UNION ALL SELECT DISTINCT event, author, reason FROM refused",
            (self.log.meta("team"),),
        )
        return [Rejection(*row) for row in rows]

    def change_cursor(self) -> str:
        """Differs after any process changed a record."""
        sequence = self.database.value("SELECT max(sequence) FROM changes") or 0
        return f"{self.log.meta('generation')}:{sequence}"

    def changes_since(self, cursor: str = "", limit: int = -1) -> ChangeFeed:
        with self.database.snapshot():
            generation, _, latest = self.change_cursor().partition(":")
            old_generation, _, old = cursor.partition(":")
            is_reset = old_generation != generation or int(old) > int(latest)
            start = 0 if is_reset else int(old)
            rows = self.database.query(
                "SELECT sequence, id, row FROM changes WHERE sequence > ? ORDER BY 1 LIMIT ?",
                (start, limit),
            )
        reached = rows[-1][0] if rows else start
        return ChangeFeed(f"{generation}:{reached}", {r[1]: r[2] for r in rows}, is_reset)

    def digest(self, scope: Scope | None = None) -> str:
        """A hash of the folded state, equal wherever the same events were folded."""
        digest = hashlib.sha256()
        with self.database.snapshot() as connection:
            for columns, table, order in (
                ("id, author, revision, body", "records", "id"),
                ("body", "held", "id, event"),
                ("id, why", "gone", "id"),
            ):
                sql = (
                    f"SELECT {columns} FROM {table} WHERE ?1 IS NULL OR scope = ?1 ORDER BY {order}"
                )
                for row in connection.execute(sql, (scope,)):
                    digest.update(msgspec.json.encode(row))
            # An invite changes no one's state, and members on an earlier release cannot read it.
            membership = (
                "SELECT id FROM events WHERE type GLOB 'team.*' AND type != 'team.invited' "
                "AND role IS NOT NULL"
            )
            team = self.log.meta("team")
            for row in sorted(self.database.query(f"{membership} AND team = ?", (team,))):
                digest.update(row[0].encode())
        return digest.hexdigest()

    def _with_key(self, key: str) -> list[Stored[Any]]:
        """The failures that a tracker also knows by this key, and their lessons."""
        if _OWN_ID.fullmatch(key):  # spares a reading of every failure
            return []
        failures = self._select(
            "kind = 'failure' AND source_id != '' AND instr(body, ?1) "
            "AND body ->> '$.details.Key' = ?1",
            key,
        )
        lessons = (one for failure in failures for one in self.sources(failure.id, "PREVENTS"))
        source_ids = {failure.record.source_id for failure in failures}
        return failures + [one for one in lessons if one.record.source_id in source_ids]

    def _select(self, condition: str, *parameters: Any) -> list[Stored[Any]]:
        rows = self.database.query(f"{SELECT_STORED} WHERE {condition}", parameters)
        return [stored_from(row) for row in rows]
