"""Every lesson and failure as a row of a table, to filter, count and sort.

The rows are kept in memory. A facet is a column of small numbers, so that filtering and counting
cost the same few array operations however the facets are combined.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, count
from operator import attrgetter
from typing import Any, Literal, get_args

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from afterwit.model.errors import BadInput
from afterwit.model.nodes import RECALLED_STATES
from afterwit.model.progress import Progress, no_progress
from afterwit.search.library_rows import (
    LibraryRow,
    bearings,
    evidence_of,
    read_rows,
    solved_failures,
)
from afterwit.search.word_index import KINDS
from afterwit.store.derived import Derived
from afterwit.store.projects import project_meant
from afterwit.store.store import Store
from afterwit.text.words import terms

type Facet = Literal[
    "kind",
    "state",
    "tier",
    "component",
    "tag",
    "owner",
    "project",
    "has",
    "helped",
    "author",
    "scope",
    "when",
]
type Order = Literal["when", "title", "state", "tier", "component", "tag", "owner", "helped"]
type _Mask = NDArray[np.bool_]
type _Places = NDArray[np.intp]

FACETS: tuple[Facet, ...] = get_args(Facet.__value__)
SPANS = {"week": 7, "month": 30, "year": 365}
NONE = ""
"""The value of a record that has no component, tag, owner or the like."""

_ALL_MUST_HOLD = ("tag", "has")
_SHOWN_UNASKED = (*RECALLED_STATES, "unsolved", "solved")
_IN_ORDER = (*_SHOWN_UNASKED, "stale", "superseded", "retired", "verified", "reported", "imported")
_DAY = 86_400
_BATCH = 4_000
_MOST_WORDS = 32
_BYTES_SORTED = 128
# What each facet's column holds of a row. `Library._values` turns it into the facet's values.
_HELD: dict[Facet, Callable[[LibraryRow], Any]] = {
    "kind": attrgetter("kind"),
    "state": attrgetter("state"),
    "tier": attrgetter("tier"),
    "component": attrgetter("component"),
    "tag": attrgetter("tags"),
    "owner": attrgetter("owner"),
    "project": attrgetter("project"),
    "has": attrgetter("has_check", "has_guard"),
    "helped": lambda row: row.helped_at // _DAY if row.kind == "lesson" else None,
    "author": attrgetter("author", "recorded_by"),
    "scope": attrgetter("scope"),
    "when": lambda row: row.occurred_at // _DAY,
}


class LibraryView(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A record needs one of each facet's chosen values, and all the chosen of "tag" and "has".

    Without a chosen state, stale, superseded and retired lessons stay hidden, as in search.
    """

    text: str = ""
    chosen: dict[Facet, tuple[str, ...]] = {}
    order: Order = "when"
    reverse: bool = False
    """Times are newest first, and all else is A to Z, unless reversed. Blanks come last."""


@dataclass(frozen=True, slots=True)
class Listing:
    view: LibraryView
    rows: Sequence[LibraryRow]
    counts: Mapping[Facet, Mapping[str, int]]
    """How many records have each value, among those that the other facets admit."""
    total: int
    """All the lessons and failures of the store."""


class Library(Derived):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self.reset()

    def reset(self) -> None:
        with self._lock:
            self._cursor = ""
            # A changed row is appended, and its old place is no longer live.
            self._rows: list[LibraryRow] = []
            self._place_of: dict[str, int] = {}
            self._is_live: _Mask = np.zeros(0, bool)
            self._numbers = np.zeros((0, 3))  # Stored.row, occurred_at, helped_at
            self._codes = {facet: np.zeros(0, np.int32) for facet in FACETS}
            self._held = {facet: defaultdict[Any, int](count().__next__) for facet in FACETS}
            self._solved: set[str] = set()
            self._bearings: set[tuple[str, str]] = set()

    def apply(self, progress: Progress = no_progress) -> None:
        store = self._store
        with self._lock, store.database.snapshot():
            if (cursor := store.change_cursor()) == self._cursor:
                return
            is_wasteful = len(self._rows) > 2 * len(self._place_of) + _BATCH
            if is_wasteful or store.changes_since(self._cursor, limit=0).is_reset:
                self.reset()
            solved, pairs = solved_failures(store), bearings(store)
            ids: set[str] | None = None
            if self._cursor:
                ids = {*store.changes_since(self._cursor).rows, *(solved ^ self._solved)}
                ids |= {lesson for lesson, outcome in pairs if outcome in ids}
                ids |= {lesson for lesson, _ in pairs ^ self._bearings}
                places = [self._place_of.pop(key) for key in ids if key in self._place_of]
                self._is_live[places] = False
            self._cursor = ""  # if reading fails, the next call starts afresh
            witnessed = {lesson for lesson, _ in pairs}
            evidence = evidence_of(store, witnessed if ids is None else witnessed & ids)
            for rows in batched(read_rows(store, ids, solved, evidence), _BATCH):
                self._append(rows)
            self._cursor, self._solved, self._bearings = cursor, solved, pairs

    def listing(self, view: LibraryView | None = None) -> Listing:
        view = _checked(view or LibraryView())
        with self._lock:
            self.apply()
            values = {f: [self._values(f, held) for held in self._held[f]] for f in FACETS}
            chosen = {"state": _SHOWN_UNASKED} | {
                facet: self._meant(facet, wanted) for facet, wanted in view.chosen.items() if wanted
            }
            masks = {f: self._admitted(f, values[f], chosen[f]) for f in FACETS if f in chosen}
            found = self._is_live & self._with_words(view.text)

            def among(without: Facet | None) -> _Mask:
                others = (mask for f, mask in masks.items() if f != without or f in _ALL_MUST_HOLD)
                return np.logical_and.reduce([found, *others])  # type: ignore[no-any-return]

            places = self._sorted(np.flatnonzero(among(None)), view, values)
            return Listing(
                view,
                [self._rows[place] for place in places.tolist()],
                {facet: self._counted(facet, values[facet], among(facet)) for facet in FACETS},
                len(self._place_of),
            )

    def _append(self, rows: Sequence[LibraryRow]) -> None:
        self._place_of.update(zip((row.id for row in rows), count(len(self._rows))))
        self._rows += rows
        self._is_live = np.concatenate([self._is_live, np.ones(len(rows), bool)])
        numbers = list(map(attrgetter("row", "occurred_at", "helped_at"), rows))
        self._numbers = np.concatenate([self._numbers, numbers])
        for facet, held in _HELD.items():
            codes = np.fromiter(map(self._held[facet].__getitem__, map(held, rows)), np.int32)
            self._codes[facet] = np.concatenate([self._codes[facet], codes])

    def _values(self, facet: Facet, held: Any) -> tuple[str, ...]:
        match facet:
            case "tag":
                return held or (NONE,)
            case "has":
                named = zip(("check", "guard"), held, strict=True)
                return tuple(name for name, has in named if has)
            case "author":
                return tuple(filter(None, (self._store.name_of(held[0]), held[1])))
            case "helped" if not held:
                return () if held is None else ("never",)
            case "helped" | "when":
                age = self._store.now() // _DAY - held
                return tuple(span for span, days in SPANS.items() if age <= days) or ("earlier",)
        return (held,)

    def _meant(self, facet: Facet, wanted: Sequence[str]) -> Sequence[str]:
        if facet == "project":
            return [project_meant(each) or each for each in wanted]
        if facet == "author":
            keys = {key for key, _ in self._held[facet]}
            return [self._store.name_of(each) if each in keys else each for each in wanted]
        return wanted

    def _admitted(
        self, facet: Facet, values: Iterable[Sequence[str]], wanted: Sequence[str]
    ) -> _Mask:
        folded = {each.strip().casefold() for each in wanted}
        needed = len(folded) if facet in _ALL_MUST_HOLD else 1
        fits = [len(folded.intersection(map(str.casefold, each))) >= needed for each in values]
        return np.array(fits, bool)[self._codes[facet]]

    def _counted(
        self, facet: Facet, values: Sequence[Sequence[str]], mask: _Mask
    ) -> dict[str, int]:
        """Commonest first. Spellings that differ only in case count as the commonest of them."""
        totals = np.bincount(self._codes[facet][mask])
        counts, spelled = Counter[str](), dict[str, str]()
        for code in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
            for value in {spelled.setdefault(each.casefold(), each) for each in values[code]}:
                counts[value] += int(totals[code])
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def _with_words(self, text: str) -> _Mask:
        """The rows with every word: anywhere in their text, or as part of a title or an id."""
        if not (parts := text.casefold().split()[:_MOST_WORDS]):
            return self._is_live
        longest = max(parts, key=len)
        names = (f"{row.title} {row.source_id}".casefold() for row in self._rows)
        is_named = (longest in name and all(part in name for part in parts) for name in names)
        mask: _Mask = np.fromiter(is_named, bool, len(self._rows))
        if (place := self._place_of.get(text.strip())) is not None:
            mask[place] = True
        # Terms hold no quotes, so quoting them leaves nothing that FTS5 could take for syntax.
        if match := " ".join(f'"{term}"' for term in terms(" ".join(text.split()[:_MOST_WORDS]))):
            for kind in KINDS:
                sql = f"SELECT json_group_array(rowid) FROM {kind}_words(?)"
                rows = msgspec.json.decode(self._store.database.value(sql, (match,)))
                mask |= np.isin(self._numbers[:, 0], rows)
        return mask

    def _sorted(
        self, places: _Places, view: LibraryView, values: Mapping[Facet, Sequence[Sequence[str]]]
    ) -> _Places:
        rows, occurred, helped = self._numbers[places].T
        if view.order == "when" or view.order == "helped":
            rank = -(occurred if view.order == "when" else helped)
        elif view.order == "title":
            rank = _ranks([self._rows[place].title.casefold() for place in places.tolist()])
        else:
            texts = ["\0".join(each).casefold() for each in values[view.order]]
            if view.order in ("state", "tier"):
                texts = [text and f"{_IN_ORDER.index(text):02}" for text in texts]
            rank = _ranks(texts)[self._codes[view.order][places]]
        return places[np.lexsort((-rows, -occurred, -rank if view.reverse else rank, rank == 0))]


def _ranks(texts: Sequence[str]) -> NDArray[Any]:
    """From 1 in alphabetical order, and 0 for a blank."""
    # Python's own sort would keep the interpreter's lock from the window for as long as it takes.
    starts = np.zeros(len(texts) + 1, f"S{_BYTES_SORTED}")
    for at in range(0, len(texts), _BATCH):
        starts[at + 1 : at + 1 + _BATCH] = [text.encode() for text in texts[at : at + _BATCH]]
    return np.unique(starts, return_inverse=True)[1][1:]


def _checked(view: LibraryView) -> LibraryView:
    if unknown := (view.chosen.keys() - set(FACETS)) | (
        {view.order} - set(get_args(Order.__value__))
    ):
        raise BadInput(f"The library has no column {min(unknown)!r}.")
    return view
