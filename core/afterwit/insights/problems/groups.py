"""The groups that failures form before anyone decides anything, in a file that follows the log.

A group is the keys that links connect. A link depends only on the keys that share its mark, so the
order of arrival does not matter, and a change reaches only the few that share a mark with it.
"""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import msgspec

from afterwit.insights.problems.links import MOST_COMPARED, Candidate, links_among, packed
from afterwit.insights.problems.members import Members, failures_named_by
from afterwit.insights.problems.problem import Member
from afterwit.insights.problems.sameness import Mark, Reading, marks_of, reading_of
from afterwit.insights.problems.vectors import failure_views
from afterwit.model.events import text_hash
from afterwit.model.progress import Progress
from afterwit.search.service import Search
from afterwit.store.database import Database
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# Raise it when the tables or any rule of sameness or severity change.
_FORMAT = 6
_BATCH = 1000
# Another process may be grouping a large import.
_LOCK_WAIT_SECONDS = 600
_TABLES = ("meta", "failures", "reads", "outdated", "keys", "marks", "links", "stamps")
_SCHEMA = """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value);
    CREATE TABLE failures (
        id TEXT PRIMARY KEY, key TEXT, date REAL, digest TEXT, row INTEGER, reading BLOB,
        member BLOB
    );
    CREATE INDEX failures_by_key ON failures (key, date, digest);
    CREATE TABLE reads (id TEXT, failure TEXT, PRIMARY KEY (id, failure)) WITHOUT ROWID;
    CREATE INDEX reads_by_failure ON reads (failure);
    CREATE TABLE outdated (key TEXT PRIMARY KEY) WITHOUT ROWID;
    -- The earliest failure stands for its key. A vector is NULL while it is awaited.
    CREATE TABLE keys (
        key TEXT PRIMARY KEY, root TEXT, date REAL, digest TEXT, row INTEGER, reading BLOB,
        vector BLOB
    );
    CREATE INDEX keys_by_root ON keys (root, key);
    CREATE INDEX keys_awaiting ON keys (row) WHERE vector IS NULL;
    CREATE TABLE marks (mark INTEGER, key TEXT, PRIMARY KEY (mark, key)) WITHOUT ROWID;
    CREATE TABLE links (mark INTEGER, one TEXT, other TEXT, PRIMARY KEY (mark, one, other))
        WITHOUT ROWID;
    CREATE INDEX links_by_one ON links (one);
    CREATE INDEX links_by_other ON links (other);
    CREATE TABLE stamps (stamp INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT UNIQUE);
"""
_SHARED_MARKS = f"""
    SELECT value FROM json_each(?) WHERE iif(value % 4 = {Mark.WORDS:d},
        (SELECT count(*) FROM (SELECT 1 FROM marks WHERE mark = value LIMIT {MOST_COMPARED + 1}))
        BETWEEN 2 AND {MOST_COMPARED}, 1)
"""
_encode = msgspec.msgpack.encode
_reading = msgspec.msgpack.Decoder(Reading).decode
_member = msgspec.msgpack.Decoder(Member).decode


class Regrouped(NamedTuple):
    cursor: tuple[str, int]
    is_reset: bool
    groups: dict[str, list[Member]]
    """Those that changed, by their earliest key. One that is no more has no members."""


class Groups:
    def __init__(self, store: Store, search: Search, path: Path) -> None:
        self._store, self._search = store, search
        self.database = Database(path, [_SCHEMA], durable=False, lock_wait=_LOCK_WAIT_SECONDS)

    def catch_up(self, progress: Progress) -> None:
        self.read_changes(progress)
        if self.database.value("SELECT 1 FROM outdated") or self._may_have_vectors():
            with self.database.transaction():
                self._regroup(progress, with_vectors=True)

    def forget_purged(self, progress: Progress) -> None:
        self.read_changes(progress)
        with self.database.transaction():
            self._regroup(progress, with_vectors=False)
        self.database.scrub()

    def clear(self) -> None:
        with self.database.transaction() as connection:
            for table in _TABLES:
                connection.execute(f"DELETE FROM {table}")

    def awaiting(self) -> int:
        """How many distinct reports have not been compared by meaning."""
        return int(self.database.value("SELECT count(*) FROM keys WHERE vector IS NULL"))

    def root_of(self, key: str) -> str:
        return self.database.value("SELECT root FROM keys WHERE key = ?", (key,)) or ""

    def since(self, cursor: tuple[str, int]) -> Regrouped:
        members = "SELECT root, member FROM keys JOIN failures USING (key)"
        with self.database.snapshot() as connection:
            generation = self._meta("generation")
            latest = self.database.value("SELECT max(stamp) FROM stamps") or 0
            groups: dict[str, list[Member]] = defaultdict(list)
            if generation == cursor[0]:
                changed = "SELECT root FROM stamps WHERE stamp > ?"
                groups.update((root, []) for (root,) in connection.execute(changed, cursor[1:]))
                rows = connection.execute(f"{members} WHERE root IN ({changed})", cursor[1:])
            else:
                rows = connection.execute(members)
            for root, member in rows:
                groups[root].append(_member(member))
        return Regrouped((generation, latest), generation != cursor[0], dict(groups))

    def read_changes(self, progress: Progress) -> None:
        """A batch at a time, so that what was read before an interruption is kept."""
        store, rules = self._store, f"{_FORMAT} {self._search.model_name}"
        done = 0
        while (self._meta("cursor"), self._meta("rules")) != (store.change_cursor(), rules):
            with self.database.transaction(), store.database.snapshot():
                cursor = self._meta("cursor") if self._meta("rules") == rules else ""
                feed = store.changes_since(cursor, _BATCH)
                if feed.is_reset:
                    self.clear()
                    self._note(generation=os.urandom(8).hex(), rules=rules)
                sql = f"SELECT failure FROM reads WHERE id IN {EACH}"
                readers = {key for (key,) in self.database.query(sql, [listed(feed.rows)])}
                self._read(readers | failures_named_by(store, feed.rows))
                self._note(cursor=feed.cursor)
            if len(feed.rows) < _BATCH:
                break
            done += _BATCH
            progress("Reading failures", done, 0)

    def _read(self, ids: Collection[str]) -> None:
        connection, listing = self.database.connection, [listed(ids)]
        connection.execute(f"DELETE FROM reads WHERE failure IN {EACH}", listing)
        sql = f"DELETE FROM failures WHERE id IN {EACH} RETURNING key, digest, reading"
        before = self.database.query(sql, listing)
        keys, known = {row[0] for row in before}, {row[1]: row[2] for row in before}
        members = Members(self._store, ids)
        for stored in self._store.get_many(ids).values():
            record = stored.record
            texts = (record.title, record.error, record.description, record.read_as)
            digest = text_hash("\x1f".join(texts))[:20]
            known[digest] = known.get(digest) or _encode(reading_of(record))
            member, read = members.of(stored, _reading(known[digest]))
            key = member.key
            # When it was recorded is no use here: that differs between two imports of one file.
            date = record.occurred_at or math.inf
            connection.execute(
                "INSERT INTO failures VALUES (?, ?, ?, ?, ?, ?, ?)",
                (stored.id, key, date, digest, stored.row, known[digest], _encode(member)),
            )
            self._each("INSERT INTO reads VALUES (?, ?)", [(id_, stored.id) for id_ in read])
            keys.add(key)
        self._each("INSERT OR IGNORE INTO outdated VALUES (?)", [(key,) for key in keys])

    def _regroup(self, progress: Progress, *, with_vectors: bool) -> None:
        outdated = [key for (key,) in self.database.query("DELETE FROM outdated RETURNING key")]
        marks: set[int] = set()
        moved: set[str] = set()
        for number, keys in enumerate(batched(outdated, _BATCH)):
            if number:
                progress("Grouping", number * _BATCH, len(outdated))
            self._stamp(keys)
            moved.update(key for key in keys if self._renew(key, marks))
        if with_vectors:
            self._add_vectors(marks)
        for number, some in enumerate(batched(sorted(marks), 20 * _BATCH)):
            if number:
                progress("Comparing", number * 20 * _BATCH, len(marks))
            moved |= self._relink(some)
        while moved:
            moved -= self._reroot(moved.pop())

    def _renew(self, key: str, marks: set[int]) -> bool:
        """Whether its group may have another root now. Adds the marks to look at again."""
        query, fields = self.database.query, "date, digest, row, reading"
        sql = f"SELECT {fields} FROM failures WHERE key = ? ORDER BY date, digest LIMIT 1"
        new, old = query(sql, (key,)), query(f"SELECT {fields} FROM keys WHERE key = ?", (key,))
        if new and old and new[0][1] == old[0][1]:
            query("UPDATE keys SET date = ?, row = ? WHERE key = ?", (new[0][0], new[0][2], key))
            return bool(new[0][0] != old[0][0])
        for *_, reading in old:
            marks |= (had := marks_of(_reading(reading)))
            self._each("DELETE FROM marks WHERE mark = ? AND key = ?", [(m, key) for m in had])
            query("DELETE FROM keys WHERE key = ?", (key,))
        for row in new:
            marks |= (has := marks_of(reading := _reading(row[-1])))
            self._each("INSERT INTO marks VALUES (?, ?)", [(mark, key) for mark in has])
            vector = b"" if reading.form == "output" else None
            query("INSERT INTO keys VALUES (?, NULL, ?, ?, ?, ?, ?)", (key, *row, vector))
        return True

    def _may_have_vectors(self) -> bool:
        awaited = self.database.value("SELECT 1 FROM keys WHERE vector IS NULL")
        return bool(awaited and self._search.model_name)

    def _add_vectors(self, marks: set[int]) -> None:
        if not self._may_have_vectors():
            return
        awaited = self.database.query("SELECT row, reading FROM keys WHERE vector IS NULL")
        readings = {row[0]: row[1] for row in awaited}
        for row, views in failure_views(self._search, readings):
            reading = _reading(readings[row])
            marks |= marks_of(reading)
            sql = "UPDATE keys SET vector = ? WHERE key = ?"
            self.database.query(sql, (packed(reading, views), reading.key))

    def _relink(self, marks: Collection[int]) -> set[str]:
        """Returns the keys that gained or lost a link."""
        query, listing = self.database.query, [listed(marks)]
        old = set(query(f"SELECT mark, one, other FROM links WHERE mark IN {EACH}", listing))
        new = set()
        sql = "SELECT reading, vector FROM marks JOIN keys USING (key) WHERE mark = ? ORDER BY key"
        for (mark,) in query(_SHARED_MARKS, listing):
            candidates = [Candidate(_reading(row[0]), row[1]) for row in query(sql, (mark,))]
            new |= {(mark, *pair) for pair in links_among(Mark(mark % 4), candidates)}
        self._each("DELETE FROM links WHERE mark = ? AND one = ? AND other = ?", old - new)
        self._each("INSERT INTO links VALUES (?, ?, ?)", new - old)
        return {key for _, *pair in old ^ new for key in pair}

    def _reroot(self, key: str) -> set[str]:
        """Names the group after its earliest key, which later failures leave as it is."""
        query, each = self.database.query, EACH.replace("?", "?1")
        linked = (
            f"SELECT other FROM links WHERE one IN {each} "
            f"UNION SELECT one FROM links WHERE other IN {each}"
        )
        group, last = {key}, {key}
        while last := {other for (other,) in query(linked, [listed(last)])} - group:
            group |= last
        rows = query(f"SELECT date, key, root FROM keys WHERE key IN {EACH}", [listed(group)])
        if rows:
            root = min(rows)[1]
            strays = [row for row in rows if row[2] != root]
            self._each("UPDATE keys SET root = ? WHERE key = ?", [(root, r[1]) for r in strays])
            roots = {root, *(row[2] for row in strays if row[2])}
            self._each("REPLACE INTO stamps (root) VALUES (?)", [(one,) for one in roots])
        return group

    def _stamp(self, keys: Collection[str]) -> None:
        sql = f"REPLACE INTO stamps (root) SELECT DISTINCT root FROM keys WHERE key IN {EACH}"
        self.database.query(sql, [listed(keys)])

    def _each(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        self.database.connection.executemany(sql, rows)  # type: ignore[arg-type]

    def _meta(self, name: str) -> str:
        return self.database.value("SELECT value FROM meta WHERE name = ?", (name,)) or ""

    def _note(self, **values: str) -> None:
        self._each("REPLACE INTO meta VALUES (?, ?)", values.items())
