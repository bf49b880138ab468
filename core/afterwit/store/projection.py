"""The tables that queries read. They are folded from the log, and can be dropped."""

import os
from collections.abc import Callable, Collection, Sequence
from itertools import batched, groupby
from typing import Any, NamedTuple, Protocol

import apsw
import msgspec

from afterwit.model.authority import OWN_REVIEWER, Standing, may_decide
from afterwit.model.events import CHANGE, PURGE, RECORD_EVENTS, datable
from afterwit.model.fold import Entry, Folded, fold_record
from afterwit.model.kinds import RECORD_TYPES
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Scope, Stored, edges_of, kind_of
from afterwit.store.database import Database, Row
from afterwit.store.log import EACH, Log, listed

# Raise the number when the tables or the fold change: the next open then rebuilds them.
_VERSION = f"3:{','.join(RECORD_TYPES)}"
_BATCH = 1000
_COLUMNS = ("title", "source_id", "state", "component", "project")
_TABLES = ("records", "edges", "held", "refused", "gone", "changes")
_SCHEMA = """
    CREATE TABLE records (
        row INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        scope TEXT NOT NULL,
        author TEXT NOT NULL,
        revision TEXT NOT NULL,
        created_at REAL NOT NULL,
        updated_at REAL NOT NULL,
        -- Copies of the fields with these names; empty for a kind that has none.
        title TEXT NOT NULL,
        source_id TEXT NOT NULL,
        state TEXT NOT NULL,
        component TEXT NOT NULL,
        project TEXT NOT NULL,
        body TEXT NOT NULL  -- JSON; a field at its default may be missing
    );
    CREATE INDEX records_by_kind ON records (kind, state);
    CREATE INDEX records_by_source_id ON records (source_id) WHERE source_id != '';
    CREATE INDEX comments_by_record ON records (body ->> 'about') WHERE kind = 'comment';
    CREATE INDEX assignments_by_record ON records (body ->> 'about') WHERE kind = 'assignment';
    CREATE INDEX records_with_guards ON records (kind) WHERE instr(body, '"guards":[{');
    CREATE INDEX records_with_diff ON records (kind) WHERE instr(body, '\\n@@ -');
    -- Either end may be absent: private to someone else, removed or purged.
    CREATE TABLE edges (
        source TEXT, type TEXT, target TEXT, owner TEXT, PRIMARY KEY (source, type, target, owner)
    ) WITHOUT ROWID;
    CREATE INDEX edges_by_target ON edges (target, type);
    CREATE INDEX edges_by_owner ON edges (owner);
    CREATE TABLE held (
        id TEXT, event TEXT, scope TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (id, event)
    );
    CREATE TABLE refused (
        id TEXT, event TEXT, author TEXT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (id, event)
    );
    CREATE TABLE gone (id TEXT PRIMARY KEY, why TEXT NOT NULL, scope TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE changes (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, row INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS unscrubbed (id TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Index(Protocol):
    """Tables in the store's file that change in the same transaction as the records."""

    @property
    def version(self) -> str:
        """When it differs from the stored one, the index is made again."""

    def reset(self, connection: apsw.Connection) -> None:
        """Drops its tables and creates them empty."""

    def update(
        self,
        connection: apsw.Connection,
        dropped_rows: Sequence[int],
        records: Sequence[Stored[Any]],
    ) -> None:
        """Forgets the rows, then adds the records, of every kind. An edited one is in both."""

    def scrub(self, connection: apsw.Connection) -> None:
        """Leaves no trace of the rows that it forgot."""


class _LoggedPart(NamedTuple):
    subject: str
    row: int
    body: str | None
    event: str
    type: str
    author: str
    time: int
    team: str
    role: Any
    person: str
    needs_second_person: int

    @property
    def standing(self) -> Standing:
        if not self.team:
            return OWN_REVIEWER
        second = bool(self.needs_second_person)
        return Standing(role=self.role, person=self.person, needs_second_person=second)


class _Subject(NamedTuple):
    row: int
    folded: Folded
    purged_in: Scope | None
    rows_to_erase: list[int]


class Projection:
    def __init__(
        self,
        database: Database,
        log: Log,
        index: Index | None,
        on_erase: Callable[[list[str]], None],
    ) -> None:
        self._on_erase = on_erase
        self._database = database
        self._log = log
        self._index = index

    def is_current(self) -> bool:
        return self._log.meta("projection") == _VERSION and self._index_is_current()

    def make_current(self) -> None:
        with self._database.transaction():
            if self._log.meta("projection") != _VERSION:
                self.rebuild()
            elif not self._index_is_current():
                self.rebuild_index()

    def rebuild(self, progress: Progress = no_progress) -> None:
        with self._database.transaction() as connection:
            for table in _TABLES:
                connection.execute(f"DROP TABLE IF EXISTS {table}")
            connection.execute(_SCHEMA)
            self._reset_index()
            self._log.set_meta("projection", _VERSION)
            self._log.set_meta("generation", os.urandom(8).hex())
            rows = self._database.query("SELECT subject FROM parts GROUP BY 1 ORDER BY min(row)")
            self.refold([subject for (subject,) in rows], progress)

    def rebuild_index(self, progress: Progress = no_progress) -> None:
        if self._index is None:
            return
        with self._database.transaction() as connection:
            self._reset_index()
            rows = [row for (row,) in self._database.query("SELECT row FROM records")]
            for number, batch in enumerate(batched(sorted(rows), _BATCH)):
                progress("Indexing words", number * _BATCH, len(rows))
                found = self._database.query(
                    f"{SELECT_STORED} WHERE row IN {EACH}", [listed(batch)]
                )
                self._index.update(connection, (), [stored_from(row) for row in found])

    def refold(self, record_ids: Collection[str], progress: Progress = no_progress) -> None:
        known = [record_id for record_id in record_ids if kind_of(record_id) in RECORD_TYPES]
        for number, batch in enumerate(batched(known, _BATCH)):
            progress("Rebuilding", number * _BATCH, len(known))
            self._write(sorted(self._fold(batch), key=lambda subject: subject.row))

    def folded(self, record_ids: Collection[str]) -> dict[str, Folded]:
        """Records straight from the log, with their history, removed ones too."""
        known = [record_id for record_id in record_ids if kind_of(record_id) in RECORD_TYPES]
        return {subject.folded.id: subject.folded for subject in self._fold(known)}

    def erase(self, part_rows: Collection[int]) -> None:
        """Takes these parts' bodies out of the log, and notes that the files need scrubbing."""
        if not part_rows:
            return
        query, rows = self._database.query, [listed(part_rows)]
        bodies = [body for (body,) in query(f"SELECT body FROM parts WHERE row IN {EACH}", rows)]
        query(f"REPLACE INTO unscrubbed SELECT subject FROM parts WHERE row IN {EACH}", rows)
        query(f"UPDATE parts SET body = NULL WHERE row IN {EACH}", rows)
        self._on_erase(bodies)

    def scrub_index(self) -> None:
        if self._index:
            with self._database.transaction() as connection:
                self._index.scrub(connection)

    def _index_is_current(self) -> bool:
        return self._index is None or self._log.meta("index") == self._index.version

    def _reset_index(self) -> None:
        self._log.set_meta("index", self._index.version if self._index else None)
        if self._index:
            self._index.reset(self._database.connection)

    def _fold(self, record_ids: Collection[str]) -> list[_Subject]:
        own_team = self._log.meta("team") or None
        rows = self._database.query(
            "SELECT subject, row, body, id, type, author, time, team, role, person, "
            "needs_second_person FROM parts JOIN events USING (position) "
            f"WHERE subject IN {EACH} ORDER BY subject, clock, id",
            [listed(record_ids)],
        )
        return [
            _fold_subject(subject, [_LoggedPart(*row) for row in group], own_team)
            for subject, group in groupby(rows, key=lambda row: row[0])
        ]

    def _write(self, subjects: Sequence[_Subject]) -> None:
        connection = self._database.connection
        ids = [listed(subject.folded.id for subject in subjects)]
        dropped = self._database.query(f"DELETE FROM records WHERE id IN {EACH} RETURNING row", ids)
        connection.execute(f"DELETE FROM edges WHERE owner IN {EACH}", ids)
        for table in ("held", "refused", "gone"):
            connection.execute(f"DELETE FROM {table} WHERE id IN {EACH}", ids)

        self.erase([row for subject in subjects for row in subject.rows_to_erase])
        rows: dict[str, list[Row]] = {table: [] for table in _TABLES}
        records = []
        for subject in subjects:
            if stored := _add_rows(subject, rows):
                records.append(stored)
        for table, values in rows.items():
            if values:
                marks = ", ".join("?" * len(values[0]))
                connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", values)
        if self._index:
            self._index.update(connection, [row for (row,) in dropped], records)
        else:
            self._log.set_meta("index", None)


SELECT_STORED = (
    "SELECT id, kind, body, scope, author, revision, created_at, updated_at, row FROM records"
)
_DECODERS = {kind: msgspec.json.Decoder(record_type) for kind, record_type in RECORD_TYPES.items()}


def stored_from(row: Row) -> Stored[Any]:
    return Stored(row[0], _DECODERS[row[1]].decode(row[2]), *row[3:])


def _fold_subject(record_id: str, parts: list[_LoggedPart], own_team: str | None) -> _Subject:
    def scope_of(part: _LoggedPart) -> Scope:
        return "team" if part.team == own_team else "private"

    counted = [part for part in parts if part.role and part.type in RECORD_EVENTS]
    purges = {scope_of(p) for p in counted if p.type == PURGE and may_decide(p.standing)}
    purged_in: Scope | None = "team" if "team" in purges else next(iter(purges), None)

    def is_purged(part: _LoggedPart) -> bool:
        return purged_in == "team" or purged_in == scope_of(part)

    entries = [
        Entry(p.event, p.type, p.author, datable(p.time / 1000), scope_of(p), p.standing, p.body)
        for p in _from_first_foreign_copy(counted, own_team)
        if p.body is not None and p.type != PURGE and not is_purged(p)
        if p.type == CHANGE or may_decide(p.standing)
    ]
    return _Subject(
        row=min(part.row for part in parts),
        folded=fold_record(record_id, RECORD_TYPES[kind_of(record_id)], entries),
        purged_in=purged_in,
        rows_to_erase=[p.row for p in parts if p.body and p.type != PURGE and is_purged(p)],
    )


def _from_first_foreign_copy(parts: list[_LoggedPart], own_team: str | None) -> list[_LoggedPart]:
    """Another team's record, from an export or a team that one left, goes on as a private one.

    Its life before it was shared is left out, as it was for that team.
    """
    for index, part in enumerate(parts):
        if part.team not in ("", own_team) and part.body is not None:
            return [earlier for earlier in parts[:index] if earlier.team] + parts[index:]
    return parts


def _add_rows(subject: _Subject, rows: dict[str, list[Row]]) -> Stored[Any] | None:
    folded = subject.folded
    record, first, last = folded.record, folded.creation, folded.latest
    rows["changes"].append((None, folded.id, subject.row))
    rows["refused"] += [(folded.id, r.event, r.author, r.reason) for r in folded.rejections]
    if record is None or first is None or last is None:
        if subject.purged_in:
            rows["gone"].append((folded.id, "purged", subject.purged_in))
        return None
    if folded.is_removed:
        rows["gone"].append((folded.id, "removed", first.scope))
        return None
    envelope = (first.scope, first.author, last.event, first.at, last.at)
    columns = [getattr(record, name, "") for name in _COLUMNS]
    body = msgspec.json.encode(folded.fields, order="sorted").decode()
    rows["records"].append((subject.row, folded.id, record.kind, *envelope, *columns, body))
    rows["edges"] += [(e.source, e.type, e.target, folded.id) for e in edges_of(folded.id, record)]
    rows["held"] += [
        (folded.id, edit.event, edit.scope, msgspec.json.encode(edit, order="sorted").decode())
        for edit in folded.held
    ]
    return Stored(folded.id, record, *envelope, subject.row)
