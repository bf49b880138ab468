"""One model's vectors, in a file that can be deleted at any time and is then made again.

sqlite-vec scans one bit for each dimension; the few that it finds are then scored at 16 bits.
"""

import hashlib
import json
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import apsw
import numpy as np
import sqlite_vec

from afterwit.model.records import kind_of
from afterwit.search.models.encoder import DIMENSIONS, MOST_TOKENS, Encoder
from afterwit.search.passages import LESSON_VIEWS, Passages, passages_of
from afterwit.search.requests import Kind
from afterwit.search.vectors import Vectors
from afterwit.store.database import Database
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# Raise it when the tables or the views change. It is part of the file's name.
FORMAT = 3

_SCHEMA = f"""
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE vectors (
        row INTEGER PRIMARY KEY, digest BLOB NOT NULL, views BLOB NOT NULL, cues INTEGER NOT NULL
    );
    CREATE TABLE pending (
        ticket INTEGER PRIMARY KEY AUTOINCREMENT,
        row INTEGER NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        is_urgent INTEGER NOT NULL
    );
    CREATE INDEX pending_in_order ON pending (kind, is_urgent);
    CREATE VIRTUAL TABLE lesson_bits USING vec0 (bits bit[{DIMENSIONS}]);
    CREATE VIRTUAL TABLE failure_bits USING vec0 (bits bit[{DIMENSIONS}]);
"""
# A report says what it is about early on, and time grows faster than length.
_TOKENS = {"lesson": MOST_TOKENS, "failure": 128}
# A record is scanned for by its whole, and a lesson by each part and cue too: row * slots + n.
SLOTS = {"lesson": 64, "failure": 1}


class Views(NamedTuple):
    """A record's vectors, in the order of its `Passages`."""

    matrix: Vectors
    cue_count: int = 0

    @property
    def fixed(self) -> Vectors:
        return self.matrix[: len(LESSON_VIEWS)]

    @property
    def passages(self) -> Vectors:
        return self.matrix[len(LESSON_VIEWS) : len(self.matrix) - self.cue_count]

    @property
    def cues(self) -> Vectors:
        return self.matrix[len(self.matrix) - self.cue_count :]

    @property
    def scanned(self) -> Vectors:
        return np.concatenate([self.matrix[:1], self.matrix[len(LESSON_VIEWS) :]])


class Pending(NamedTuple):
    ticket: int
    row: int
    kind: Kind
    is_urgent: bool


class VectorIndex:
    def __init__(self, store: Store, encoder: Encoder, path: Path, kinds: Sequence[Kind]) -> None:
        self.encoder = encoder
        self.kinds = kinds
        self.store = store
        self.database = Database(path, [_SCHEMA], durable=False, on_connect=_load_extension)

    def close(self) -> None:
        self.database.close()

    def notice_changes(self, few: int) -> None:
        """Queues the records that changed, urgently if few, and forgets those that went."""
        if self.cursor() == self.store.change_cursor():
            return
        with self.database.transaction() as connection:
            feed = self.store.changes_since(self.cursor())
            changed = {key: row for key, row in feed.rows.items() if kind_of(key) in self.kinds}
            gone = {changed.pop(key) for key in self.store.gone(changed)}
            if feed.is_reset:
                connection.execute("DELETE FROM pending")
                known = {row for (row,) in connection.execute("SELECT row FROM vectors")}
                gone = known - set(changed.values())
            self._forget(gone)
            for kind in self.kinds:
                rows = [row for key, row in changed.items() if kind_of(key) == kind]
                connection.executemany(
                    "REPLACE INTO pending VALUES (NULL, ?, ?, ?)",
                    [(row, kind, len(rows) <= few) for row in rows],
                )
            connection.execute("REPLACE INTO meta VALUES ('cursor', ?)", (feed.cursor,))

    def backlog(self, kind: Kind | None = None) -> int:
        sql = f"SELECT count(*) FROM pending WHERE kind IN {EACH}"
        return int(self.database.value(sql, [listed([kind] if kind else self.kinds)]))

    def lacking(self) -> int:
        """An edited record, and each one after a rebuild, waits too, but has its last vectors."""
        sql = "SELECT count(*) FROM pending WHERE row NOT IN (SELECT row FROM vectors)"
        return int(self.database.value(sql))

    def is_empty(self) -> bool:
        return not self.database.query("SELECT 1 FROM vectors LIMIT 1")

    def next_pending(self, kind: Kind, limit: int) -> list[Pending]:
        """The urgent first, and then the newest."""
        rows = self.database.query(
            "SELECT * FROM pending WHERE kind = ? ORDER BY is_urgent DESC, ticket DESC LIMIT ?",
            (kind, limit),
        )
        return [Pending(*row) for row in rows]

    def pending_among(self, rows: Collection[int]) -> list[Pending]:
        sql = f"SELECT * FROM pending WHERE row IN {EACH}"
        return [Pending(*row) for row in self.database.query(sql, [listed(rows)])]

    def embed(self, batch: Sequence[Pending], workers: Executor) -> None:
        """One transaction, so a build that is stopped loses one batch at most."""
        rows = [item.row for item in batch]
        records = self.store.at_rows(rows)
        sql = f"SELECT row, digest FROM vectors WHERE row IN {EACH}"
        digests = {row[0]: row[1] for row in self.database.query(sql, [listed(rows)])}

        def embedded(item: Pending) -> tuple[bytes, Views] | None:
            stored = records.get(item.row)
            if stored is None or stored.kind != item.kind:
                return None
            passages = passages_of(stored.record)
            digest = digest_of(passages)
            if digest == digests.get(item.row):
                return None
            return digest, self.encode(passages, item.kind)

        results = list(workers.map(embedded, batch))
        with self.database.transaction():
            for item, result in zip(batch, results, strict=True):
                # No ticket: the record was edited or purged meanwhile, or another process won.
                taken = "DELETE FROM pending WHERE ticket = ? RETURNING row"
                if self.database.query(taken, (item.ticket,)) and result:
                    self.put(item.row, item.kind, *result)

    def encode(self, passages: Passages, kind: Kind) -> Views:
        texts = [text for group in passages for text in group]
        return Views(self.encoder.encode(texts, _TOKENS[kind]), len(passages.cues))

    def put(self, row: int, kind: Kind, digest: bytes, views: Views) -> None:
        rounded = views.matrix.astype(np.float16).tobytes()
        with self.database.transaction() as connection:
            if self.database.value("SELECT 1 FROM vectors WHERE row = ?", (row,)):
                self._forget([row])
            connection.execute(
                "INSERT INTO vectors VALUES (?, ?, ?, ?)", (row, digest, rounded, views.cue_count)
            )
            insert = f"INSERT INTO {kind}_bits (rowid, bits) VALUES (?, vec_bit(?))"
            connection.executemany(insert, self.slots(row, kind, views).items())

    def nearest(self, kind: Kind, vector: Vectors, limit: int) -> list[int]:
        """The records that have the `limit` nearest vectors."""
        scan = f"SELECT rowid FROM {kind}_bits WHERE bits MATCH vec_bit(?) AND k = ?"
        # As one row, since each row waits for the interpreter's lock.
        sql = f"SELECT json_group_array(rowid) FROM ({scan})"
        slots = json.loads(self.database.value(sql, (self._bits(vector), limit)))
        return list(dict.fromkeys(slot // SLOTS[kind] for slot in slots))

    def slots(self, row: int, kind: Kind, views: Views) -> dict[int, bytes]:
        """The record's rows in the table that is scanned."""
        first, scanned = row * SLOTS[kind], views.scanned[: SLOTS[kind]]
        return dict(enumerate(map(self._bits, scanned), first))

    def views(self, rows: Collection[int]) -> dict[int, Views]:
        """A record that has no vectors yet is left out."""
        sql = f"SELECT row, views, cues FROM vectors WHERE row IN {EACH}"
        return {
            row: Views(_unpacked(blob), cues)
            for row, blob, cues in self.database.query(sql, [listed(rows)])
        }

    def one_view(self, rows: Collection[int], view: int) -> tuple[list[int], Vectors]:
        """The rows that have vectors, and a centred vector for each."""
        sql = f"SELECT row, substr(views, ?, ?) FROM vectors WHERE row IN {EACH}"
        size = 2 * DIMENSIONS
        found = self.database.query(sql, [view * size + 1, size, listed(rows)])
        matrix = _unpacked(b"".join(blob for _, blob in found)).reshape(len(found), DIMENSIONS)
        return [row for row, _ in found], self.encoder.centred(matrix)

    def scrub(self) -> None:
        self.database.scrub()

    def _bits(self, vector: Vectors) -> bytes:
        return np.packbits(self.encoder.centred(vector) > 0).tobytes()

    def cursor(self) -> str:
        return self.database.value("SELECT value FROM meta WHERE key = 'cursor'") or ""

    def _forget(self, rows: Collection[int]) -> None:
        listing = [listed(rows)]
        self.database.query(f"DELETE FROM pending WHERE row IN {EACH}", listing)
        had = self.database.query(
            f"DELETE FROM vectors WHERE row IN {EACH} RETURNING row, length(views)", listing
        )
        for kind in self.kinds:
            slots = [
                (row * SLOTS[kind] + number,)
                for row, size in had
                for number in range(min(size // (2 * DIMENSIONS), SLOTS[kind]))
            ]
            self.database.connection.executemany(f"DELETE FROM {kind}_bits WHERE rowid = ?", slots)


def digest_of(passages: Passages) -> bytes:
    return hashlib.sha256(repr(tuple(passages)).encode()).digest()[:12]


def _unpacked(blob: bytes) -> Vectors:
    return np.frombuffer(blob, np.float16).astype(np.float32).reshape(-1, DIMENSIONS)


def _load_extension(connection: apsw.Connection) -> None:
    connection.enable_load_extension(True)
    connection.load_extension(sqlite_vec.loadable_path())
    connection.enable_load_extension(False)
