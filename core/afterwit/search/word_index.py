"""The full-text index and the fingerprints, which change in the store's own transaction.

Lessons and failures have a table each, so that importing a tracker does not change how rare a
word is among the lessons.
"""

from collections.abc import Sequence
from typing import Any

import apsw

from afterwit.model.errors import Failed
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import Stored
from afterwit.search.requests import Kind
from afterwit.store.database import Database
from afterwit.store.log import EACH, listed
from afterwit.text.words import spaced_terms

KINDS: tuple[Kind, ...] = ("lesson", "failure")

_FINGERPRINTS_KEPT = 4
_SCHEMA = """
    DROP TABLE IF EXISTS search_rows;
    DROP TABLE IF EXISTS search_fingerprints;
    CREATE TABLE search_rows (row INTEGER PRIMARY KEY, kind TEXT NOT NULL, at REAL NOT NULL);
    CREATE INDEX search_rows_by_time ON search_rows (at);
    CREATE TABLE search_fingerprints (
        fingerprint TEXT, row INTEGER, PRIMARY KEY (fingerprint, row)
    ) WITHOUT ROWID;
    CREATE INDEX search_fingerprints_by_row ON search_fingerprints (row);
"""
_WORDS_SCHEMA = """
    DROP TABLE IF EXISTS {kind}_terms;
    DROP TABLE IF EXISTS {kind}_words;
    CREATE VIRTUAL TABLE {kind}_words
    USING fts5 (title, body, content = '', contentless_delete = 1, tokenize = 'ascii');
    INSERT INTO {kind}_words ({kind}_words, rank) VALUES ('hashsize', 16000000);
    CREATE VIRTUAL TABLE {kind}_terms USING fts5vocab ({kind}_words, row);
"""


class WordIndex:
    version = "4"

    def reset(self, connection: apsw.Connection) -> None:
        connection.execute(_SCHEMA)
        for kind in KINDS:
            connection.execute(_WORDS_SCHEMA.format(kind=kind))

    def update(
        self,
        connection: apsw.Connection,
        dropped_rows: Sequence[int],
        records: Sequence[Stored[Any]],
    ) -> None:
        if dropped_rows:
            _forget(connection, dropped_rows)
        indexed = [stored for stored in records if stored.kind in KINDS]
        connection.executemany(
            "INSERT INTO search_rows VALUES (?, ?, ?)",
            [(stored.row, stored.kind, time_of(stored)) for stored in indexed],
        )
        connection.executemany(
            "INSERT OR IGNORE INTO search_fingerprints VALUES (?, ?)",
            [(mark, stored.row) for stored in indexed for mark in fingerprints_of(stored.record)],
        )
        for kind in KINDS:
            connection.executemany(
                f"INSERT INTO {kind}_words (rowid, title, body) VALUES (?, ?, ?)",
                [_word_row(stored) for stored in indexed if stored.kind == kind],
            )

    def scrub(self, connection: apsw.Connection) -> None:
        # A deleted row's terms stay in their segment until it is written again. Merging skips an
        # index of one segment, so a row that comes and goes first makes a second.
        for kind in KINDS:
            table = f"{kind}_words"
            connection.execute(f"INSERT INTO {table} (rowid, title) VALUES (-1, 'x')")
            connection.execute(f"INSERT INTO {table} ({table}) VALUES ('flush')")
            connection.execute(f"DELETE FROM {table} WHERE rowid = -1")
            connection.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def is_sound(database: Database) -> bool:
    try:
        for table in ("search_rows", "search_fingerprints", "lesson_terms", "failure_terms"):
            database.query(f"SELECT count(*) FROM {table}")
        checks = (database.value(f"PRAGMA integrity_check({kind}_words)") for kind in KINDS)
        return all(check == "ok" for check in checks)
    except Failed:
        return False


def time_of(stored: Stored[Any]) -> float:
    return float(stored.record.occurred_at or stored.created_at)


def fingerprints_of(record: Lesson | Failure) -> list[str]:
    from afterwit.text.errors import line_fingerprints  # 35 ms, which only writers should pay

    return line_fingerprints(record.error)[:_FINGERPRINTS_KEPT] if record.error else []


def _word_row(stored: Stored[Any]) -> tuple[int, str, str]:
    from afterwit.search.passages import searched_text

    return stored.row, spaced_terms(stored.record.title), spaced_terms(searched_text(stored.record))


def _forget(connection: apsw.Connection, rows: Sequence[int]) -> None:
    listing = [listed(rows)]
    connection.execute(f"DELETE FROM search_fingerprints WHERE row IN {EACH}", listing)
    forgotten = f"DELETE FROM search_rows WHERE row IN {EACH} RETURNING row, kind"
    for row, kind in connection.execute(forgotten, listing).fetchall():
        connection.execute(f"DELETE FROM {kind}_words WHERE rowid = ?", (row,))
