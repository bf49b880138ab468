"""What was looked up and caught on this machine. Being outside the log, it never leaves it."""

import contextlib
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from afterwit.model.errors import Failed
from afterwit.model.events import datable
from afterwit.store.database import Database
from afterwit.store.log import EACH, listed
from afterwit.text.masking import mask

_MIGRATIONS = (
    """
    CREATE TABLE lookups (id TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
    CREATE INDEX lookups_by_time ON lookups (at);
    """,
    "CREATE TABLE catches (lesson TEXT, kind TEXT, place BLOB, PRIMARY KEY (lesson, kind, place))",
)
_KEPT_SECONDS = 365 * 86_400
_KEPT_CHARACTERS = 4000


class Lookup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One recall attempt, or one search that a person settled on."""

    id: str = ""
    at: float = 0
    kind: Literal["recall", "search"]
    agent: str = ""
    text: str = ""
    """Empty for a hook's look-up: prompts are not kept."""
    found: tuple[str, ...] = ()
    """The ids returned; for a search, those that were not weak."""
    candidates: int = 0
    filtered: int = 0
    latency_ms: float = 0
    input_characters: int = 0
    output_characters: int = 0


class Journal:
    def __init__(self, path: Path, now: Callable[[], float]) -> None:
        self.database = Database(path, _MIGRATIONS, durable=False, lock_wait=10)
        self._now = now

    def add(self, lookup: Lookup) -> str:
        """Returns the id that it gave the look-up. A full disk must not cost anyone an answer."""
        lookup = msgspec.structs.replace(
            lookup,
            id=f"{lookup.kind}_{os.urandom(10).hex()}",
            at=datable(self._now()),
            agent=mask(lookup.agent),
            text=mask(lookup.text[: 2 * _KEPT_CHARACTERS])[:_KEPT_CHARACTERS],
        )
        row = (lookup.id, lookup.at, msgspec.json.encode(lookup).decode())
        with contextlib.suppress(Failed), self.database.transaction() as connection:
            connection.execute("INSERT INTO lookups VALUES (?, ?, ?)", row)
            connection.execute("DELETE FROM lookups WHERE at < ?", (lookup.at - _KEPT_SECONDS,))
        return lookup.id

    def get(self, lookup_id: str) -> Lookup | None:
        body = self.database.value("SELECT body FROM lookups WHERE id = ?", (mask(lookup_id),))
        return msgspec.json.decode(body, type=Lookup) if body else None

    def since(self, start: float = 0) -> list[Lookup]:
        rows = self.database.query("SELECT body FROM lookups WHERE at >= ? ORDER BY at", (start,))
        return [msgspec.json.decode(body, type=Lookup) for (body,) in rows]

    def count_catches(self, catches: Iterable[tuple[str, str, str]]) -> None:
        """Each is a lesson, what became of its finding, and a text that tells its place.

        Of that text, four bytes of a hash are kept: enough to count a place once, and no more.
        """
        rows = [(key, kind, hashlib.sha256(at.encode()).digest()[:4]) for key, kind, at in catches]
        if rows:
            with contextlib.suppress(Failed), self.database.transaction() as connection:
                connection.executemany("INSERT OR IGNORE INTO catches VALUES (?, ?, ?)", rows)

    def catches(self) -> Counter[tuple[str, str]]:
        rows = self.database.query("SELECT lesson, kind, count(*) FROM catches GROUP BY 1, 2")
        return Counter({(lesson, kind): count for lesson, kind, count in rows})

    def forget_texts(self, lookup_ids: Collection[str]) -> None:
        sql = f"UPDATE lookups SET body = json_remove(body, '$.text') WHERE id IN {EACH}"
        self.database.query(sql, [listed(lookup_ids)])

    def without_text(self) -> list[str]:
        rows = self.database.query("SELECT id FROM lookups WHERE body ->> 'text' IS NULL")
        return [lookup_id for (lookup_id,) in rows]

    def forget_words(self, erased: Iterable[str], is_gone: Callable[[str], bool]) -> None:
        """Drops the text of the look-ups with a word that only these erased JSON bodies had."""
        words = {word for body in erased for word in telling_words(re.sub(r"\\.", " ", body))}
        is_gone = cache(is_gone)
        self.forget_texts(
            [e.id for e in self.since() if any(map(is_gone, words & telling_words(e.text)))]
        )

    def forget(self, record_ids: Collection[str]) -> None:
        """Drops the text of the look-ups that found these records, as it may quote them."""
        self.database.query(
            "UPDATE lookups SET body = json_remove(body, '$.text') WHERE EXISTS "
            f"(SELECT 1 FROM json_each(body, '$.found') AS found WHERE found.value IN {EACH})",
            [listed(record_ids)],
        )
        self.database.query(f"DELETE FROM catches WHERE lesson IN {EACH}", [listed(record_ids)])
        self.database.scrub()


def telling_words(text: str) -> set[str]:
    return set(re.findall(r"\w{6,}", text.lower()))
