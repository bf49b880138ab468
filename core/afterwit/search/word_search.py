"""Reads the full-text index: how common terms are, and which records have them."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from afterwit.search.filtering import JOINED, Condition
from afterwit.search.requests import Kind
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store

# FTS5 scores every row that has any of the terms, so the commonest terms are left to the rescore.
_POSTINGS = 3000
_SPARE_ROWS = 200
_MOST_TERMS = 32
# A small store says little about how rare a word is, so it counts as part of a larger one.
SMALLEST_STORE = 50
_COMPLETIONS = 3


class Rarity(NamedTuple):
    records: int
    frequencies: Mapping[str, int]

    def of(self, term: str) -> float:
        """1 for a term that no record has, falling to 0 for one that all have."""
        records = self.records + SMALLEST_STORE
        frequency = min(self.frequencies.get(term, 0), self.records)
        return math.log(records / (frequency + 0.5)) / math.log(2 * records)


class WordSearch:
    def __init__(self, store: Store, kind: Kind) -> None:
        self._database = store.database
        self._store = store
        self._kind = kind
        self._known: tuple[str, int, dict[str, int]] = ("", 0, {})

    def rarity(self, terms: Collection[str]) -> Rarity:
        """Counting a common term reads all its postings, so counts are kept until a change."""
        cursor = self._store.change_cursor()
        if self._known[0] != cursor or len(self._known[2]) > 100_000:
            count = "SELECT count(*) FROM records WHERE kind = ?"
            records = self._database.value(count, (self._kind,))
            # A few new records hardly move the counts that are slow to make.
            is_close = abs(records - self._known[1]) * 100 < records
            slow = {t: n for t, n in self._known[2].copy().items() if is_close and n > _POSTINGS}
            self._known = cursor, records, slow
        _, records, frequencies = self._known
        if records and (new := [term for term in terms if term not in frequencies]):
            sql = f"SELECT term, doc FROM {self._kind}_terms WHERE term IN {EACH}"
            found = {row[0]: row[1] for row in self._database.query(sql, [listed(new)])}
            frequencies |= dict.fromkeys(new, 0) | found
        return Rarity(records, frequencies)

    def completions(self, prefix: str) -> list[str]:
        sql = (
            f"SELECT term FROM (SELECT term, doc FROM {self._kind}_terms "
            "WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT 50) ORDER BY doc DESC LIMIT ?2"
        )
        return [term for (term,) in self._database.query(sql, (prefix, _COMPLETIONS))]

    def best(
        self, counts: Mapping[str, int], rarity: Rarity, condition: Condition, limit: int
    ) -> list[int]:
        """By BM25, best first."""
        present = [term for term in counts if rarity.frequencies.get(term)]
        present.sort(key=lambda term: (-rarity.of(term) * (1 + math.log(counts[term])), term))
        chosen: list[str] = []
        left = _POSTINGS
        for term in present:
            if rarity.frequencies[term] <= left and len(chosen) < _MOST_TERMS:
                chosen.append(term)
                left -= rarity.frequencies[term]
        rows = self._matching(" OR ", chosen, condition, limit)
        common = [term for term in present if term not in chosen]
        # Words that are each too common to rank by can still be rare together.
        for count in (4, 2, 1) if common and (len(chosen) < 2 or len(rows) < limit) else ():
            if together := self._matching(" AND ", common[:count], condition, limit):
                return list(dict.fromkeys([*rows, *together]))
        return rows

    def with_fingerprints(
        self, fingerprints: Collection[str], condition: Condition, limit: int
    ) -> list[int]:
        sql = (
            "SELECT row FROM search_fingerprints CROSS JOIN search_rows USING (row) "
            "CROSS JOIN records USING (row) WHERE fingerprint = ? AND records.kind = ? "
            f"AND {condition.sql} ORDER BY search_fingerprints.row DESC LIMIT {limit}"
        )
        found = (
            self._database.query(sql, (mark, self._kind, *condition.parameters))
            for mark in fingerprints
        )
        return list(dict.fromkeys(row for rows in found for (row,) in rows))[:limit]

    def _matching(
        self, joiner: str, terms: list[str], condition: Condition, limit: int
    ) -> list[int]:
        if not terms:
            return []
        table = f"{self._kind}_words"
        admits = f"EXISTS (SELECT 1 FROM {JOINED} WHERE row = found AND {condition.sql})"
        # A narrow filter goes before the ranking. Any other goes after, and looks at fewer rows.
        before, after = (admits, "1") if condition.is_narrow else ("1", admits)
        matched = (
            f"SELECT rowid AS found, bm25({table}, 3, 1) AS score FROM {table} "
            f"WHERE {table} MATCH ? AND {before} ORDER BY rowid DESC LIMIT {_POSTINGS}"
        )
        ranked = f"SELECT found FROM ({matched}) ORDER BY score LIMIT {limit + _SPARE_ROWS}"
        # Terms hold no quotes, so quoting them leaves nothing that FTS5 could take for syntax.
        parameters = (joiner.join(f'"{term}"' for term in terms), *condition.parameters)
        sql = f"SELECT found FROM ({ranked}) WHERE {after} LIMIT {limit}"
        return [row for (row,) in self._database.query(sql, parameters)]
