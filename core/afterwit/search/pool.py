"""The records of one kind that might fit a query, with the evidence so far for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from afterwit.model.records import Stored
from afterwit.search.filtering import Condition
from afterwit.search.matches import Match
from afterwit.search.reading import Document, Query
from afterwit.search.requests import Kind
from afterwit.search.signals import Comparison, Signals
from afterwit.search.word_search import Rarity
from afterwit.store.store import Store


class Pool:
    def __init__(
        self,
        store: Store,
        query: Query,
        kind: Kind,
        condition: Condition,
        rarity: Rarity,
        count: int,
    ) -> None:
        self.query = query
        self.kind = kind
        self.condition = condition
        self.count = count
        """How many to take from words, and as many from meaning."""
        self.has_no_records = not rarity.records
        self.recurrences: Collection[int] = ()
        """The lessons that have the query's error among their later failures."""
        self.matches: dict[int, Match] = {}
        self._store = store
        self._comparison = Comparison(query, rarity)

    def add(self, rows: Sequence[int]) -> None:
        new = [row for row in rows if row not in self.matches]
        found = self._store.at_rows(new)
        self.matches |= {row: self._compared(found[row]) for row in new if row in found}

    def add_meaning(self, profile: str, likeness: Mapping[int, Signals]) -> None:
        self.add(list(likeness))
        for row in likeness.keys() & self.matches.keys():
            self.matches[row].signals |= likeness[row]
            self.matches[row].profile = profile

    def _compared(self, stored: Stored[Any]) -> Match:
        document = _document(_Version(stored))
        if self.kind == "failure":
            return Match(stored, document, self._comparison.with_failure(document))
        signals = self._comparison.with_lesson(document)
        if stored.row in self.recurrences:
            return Match(stored, document, signals | {"same_error": 1}, has_same_root=True)
        is_root = signals["same_error"] and self.query.fingerprints[0] in document.fingerprints
        return Match(stored, document, signals, has_same_root=bool(is_root))


@dataclass(frozen=True)
class _Version:
    stored: Stored[Any]

    def __hash__(self) -> int:
        return hash((self.stored.id, self.stored.revision))


@lru_cache(maxsize=2048)
def _document(version: _Version) -> Document:
    return Document(version.stored.record)
