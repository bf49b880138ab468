"""The records of one kind that might fit a query, and the weighing of each beside the others."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from afterwit.model.past_fixes import is_its_failure
from afterwit.model.records import Stored
from afterwit.search.calibration import WORDS, Signals, Situation, situations_of
from afterwit.search.filtering import Condition
from afterwit.search.matches import Match
from afterwit.search.reading import Document, Query
from afterwit.search.requests import Kind
from afterwit.search.signals import Comparison, mean_of_best
from afterwit.search.word_search import Rarity
from afterwit.store.store import Store

if TYPE_CHECKING:
    from afterwit.search.models.encoder import Encoder
    from afterwit.search.vector_index import Views
    from afterwit.search.vectors import Vectors

NEAR = 8
"""A lesson is judged beside so many by words and as many by meaning, whatever the limit."""
# Near lessons of different technologies have a mean cosine of up to 0.22, of one product from 0.26.
_CROWDED = 0.25
_LOOK_ALIKE = 0.3


class Embedded(NamedTuple):
    encoder: Encoder
    asked: Sequence[Vectors]
    views: Mapping[int, Views]
    """By row. A record that has no vectors yet is judged by its words."""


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
        self.nearest: Future[list[int]] | None = None
        self.records: dict[int, Stored[Any]] = {}
        self._documents: dict[int, Document] = {}
        self._bm25: dict[int, float] = {}
        self._store = store
        self._comparison = Comparison(query, rarity)

    def add(self, rows: Sequence[int]) -> None:
        found = self._store.at_rows([row for row in rows if row not in self.records])
        for row in filter(found.__contains__, rows):
            self.include(found[row])

    def include(self, stored: Stored[Any]) -> None:
        self.records[stored.row] = stored
        self._documents[stored.row] = document = _document(_Version(stored))
        # Read now, while the model is busy with the query.
        self._bm25[stored.row] = self._comparison.bm25(document)

    def matches(self, embedded: Embedded | None) -> list[Match]:
        if embedded:
            self.add(list(embedded.views))
            kept = {row: views for row, views in embedded.views.items() if row in self.records}
            embedded = embedded._replace(views=kept) if kept else None
        return self._lessons(embedded) if self.kind == "lesson" else self._failures(embedded)

    def _failures(self, embedded: Embedded | None) -> list[Match]:
        compared = self._comparison.with_failure
        matches = {
            row: Match(self.records[row], each, compared(each, self._bm25[row]), "failure")
            for row, each in self._documents.items()
        }
        if embedded:
            from afterwit.search.likeness import failure_likeness

            encoder, asked, views = embedded
            alike = failure_likeness(encoder, asked, list(views.values()))
            for row, signals in zip(views, alike, strict=True):
                matches[row].signals |= signals
                matches[row].profile = encoder.model.profile
        return list(matches.values())

    def _lessons(self, embedded: Embedded | None) -> list[Match]:
        documents = self._documents
        near = sorted(self._bm25, key=lambda row: (-self._bm25[row], row))[:NEAR]
        meaning: dict[int, Signals] = {}
        rivals: dict[int, list[int]] = {}
        crowding, profile = 0.0, WORDS
        if embedded:
            from afterwit.search.likeness import closest, lesson_likeness

            encoder, (asked,), views = embedded
            near = list(dict.fromkeys([*closest(encoder, asked, views)[:NEAR], *near]))
            rows = list(views)
            beside = [rows.index(row) for row in near if row in views]
            alike = lesson_likeness(encoder, asked, list(views.values()), beside)
            meaning = dict(zip(rows, alike.signals, strict=True))
            rivals = {row: [rows[at] for at in alike.rivals[n]] for n, row in enumerate(rows)}
            crowding, profile = alike.crowding, encoder.model.profile
        telling = self._comparison.beside([documents[row] for row in near])
        matches = []
        for row, lesson in documents.items():
            own = profile if row in meaning else WORDS
            situation = self._situation(own, lesson, crowding)
            signals = self._comparison.with_lesson(lesson, situation, telling)
            others = rivals.get(row, [other for other in near if other != row])
            usual = mean_of_best(math.log1p(self._bm25[other]) for other in others)
            signals["words_over_others"] = math.log1p(self._bm25[row]) - usual
            signals |= meaning.get(row, {})
            match = Match(self.records[row], lesson, signals, situation, own)
            if embedded and row in meaning:
                match.views = embedded.encoder.centred(embedded.views[row].fixed)
            self._note_identity(match)
            matches.append(match)
        return matches

    def _situation(self, profile: str, lesson: Document, crowding: float) -> Situation:
        query = self.query
        if "foreign" in situations_of(profile):
            return "foreign"
        has_no_cause = not query.signature.is_cause
        lacks_its_cause = has_no_cause and "\n" in query.text and lesson.signature.is_cause
        is_log = query.is_output and (lesson.has_log or lacks_its_cause or query.has_passed)
        is_its_command = has_no_cause and query.program and query.program in lesson.commands
        is_log = is_log or is_its_command or self._comparison.cause_likeness(lesson) > _LOOK_ALIKE
        # A write-up quotes its error in part and among other symptoms, so lines do not compare.
        tells_nothing = has_no_cause and ("\n" in query.text or query.has_passed)
        if is_log and (tells_nothing or query.is_post or not lesson.is_write_up):
            return "log"
        if query.is_post:
            return "close"
        if crowding > _CROWDED:
            return "notes" if lesson.is_write_up or lesson.is_account else "close"
        return "notes" if lesson.is_write_up else "varied"

    def _note_identity(self, match: Match) -> None:
        query, lesson = self.query, match.document
        if match.stored.row in self.recurrences:
            match.signals["same_error"] = 1
        is_root = match.signals["same_error"] and query.fingerprints[0] in lesson.fingerprints
        has_same_root = is_root or match.stored.row in self.recurrences
        # Without its particulars, "AssertionError: 1 != 2" is any failed test.
        match.is_known = bool(has_same_root) and not query.signature.is_bare
        match.is_known |= query.folded in lesson.folded_cues
        # As common an error says enough in the very test that it broke.
        match.is_known |= is_its_failure(match.stored.record, query.text)
        match.is_quoted = query.folded in lesson.folded_statements


@dataclass(frozen=True)
class _Version:
    stored: Stored[Any]

    def __hash__(self) -> int:
        return hash((self.stored.id, self.stored.revision))


@lru_cache(maxsize=2048)
def _document(version: _Version) -> Document:
    return Document(version.stored.record)
