"""Which events each import wrote, so that it can be undone as a whole.

The notes are local to this store and outside the log: importing an export must give the same
state, with nothing added.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from afterwit.exchange.reports import ImportBatch
from afterwit.model.errors import NotFound
from afterwit.model.events import Event
from afterwit.store.store import Store

_PREFIX = "import_"


class _Note(Struct, frozen=True):
    batch: ImportBatch
    spans: tuple[tuple[int, int], ...] = ()
    """Positions in the log: after the first of each pair, up to the second."""


class Batch:
    def __init__(self, store: Store, note: _Note) -> None:
        self._store = store
        self._note = note

    @classmethod
    def start(cls, store: Store, paths: Sequence[Path]) -> "Batch":
        """Nothing is stored until the first event is."""
        shown = tuple(map(printable, paths))
        batch = ImportBatch(id=_PREFIX + os.urandom(5).hex(), at=store.now(), paths=shown)
        return cls(store, _Note(batch))

    @classmethod
    def load(cls, store: Store, batch_id: str) -> "Batch":
        for note in _notes(store):
            if note.batch.id == batch_id:
                return cls(store, note)
        raise NotFound(f"No import has the id {batch_id!r}. `afterwit import --list` shows them.")

    @property
    def summary(self) -> ImportBatch:
        return self._note.batch

    @property
    def has_events(self) -> bool:
        return bool(self._note.spans)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """One transaction, whose events become part of this import."""
        with self._store.transaction():
            before = self._store.log.count()
            yield
            after = self._store.log.count()
            if after > before:
                spans = list(self._note.spans)
                if spans and spans[-1][1] == before:
                    before = spans.pop()[0]
                self._note = _Note(self.summary, (*spans, (before, after)))
                self.update()

    def add(self, *, lessons: int, failures: int, updated: int) -> None:
        so_far = self.summary
        self.update(
            lessons=so_far.lessons + lessons,
            failures=so_far.failures + failures,
            updated=so_far.updated + updated,
        )

    def update(self, **fields: object) -> None:
        self._note = _Note(structs.replace(self.summary, **fields), self._note.spans)
        if self.has_events:
            self._store.log.set_meta(self.summary.id, msgspec.json.encode(self._note).decode())

    def events(self) -> Iterator[Event]:
        for after, last in self._note.spans:
            yield from self._store.log.select("position <= ?", (last,), after=after)


def earlier_imports(store: Store) -> list[ImportBatch]:
    """The latest first."""
    return [note.batch for note in sorted(_notes(store), key=lambda n: n.spans, reverse=True)]


def printable(path: Path) -> str:
    """A path as text that can be stored, even when its name is in no valid encoding."""
    return str(path).encode(errors="replace").decode()


def _notes(store: Store) -> list[_Note]:
    rows = store.database.query("SELECT value FROM meta WHERE name GLOB ?", (f"{_PREFIX}*",))
    return [msgspec.json.decode(value, type=_Note) for (value,) in rows]
