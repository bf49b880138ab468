"""Keeps the installed models and their vector files in working order for one store."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

import apsw

from afterwit.model.errors import Failed
from afterwit.model.progress import Progress, no_progress
from afterwit.search.models.catalog import Model, ModelDamaged, locate
from afterwit.search.requests import Kind
from afterwit.store.derived import Derived
from afterwit.store.store import Store

# A search without a model never imports numpy or the runtime.
if TYPE_CHECKING:
    from afterwit.search.models.encoder import Encoder
    from afterwit.search.vector_index import Pending, VectorIndex

FEW = 32
"""So many new records are embedded by the next query, without waiting for a build."""
_BATCH = 32
_MOST_THREADS = 8
_BUILD_NICENESS = 4


class Meaning(Derived):
    """The first installed model of `choices`, with the vectors that it made of `kinds`."""

    def __init__(
        self,
        store: Store,
        name: str,
        choices: Sequence[Model],
        kinds: Sequence[Kind],
        *,
        is_seldom_used: bool = False,
    ) -> None:
        self.problem = ""
        self._store = store
        self._name = name
        self._choices = choices
        self._kinds = kinds
        self._is_seldom_used = is_seldom_used
        self._lock = threading.RLock()
        self._open: tuple[tuple[Path, int], VectorIndex] | None = None

    @property
    def model(self) -> Model | None:
        return next(filter(locate, self._choices), None)

    def encoder(self, *, loaded: bool = True) -> Encoder | None:
        model = self.model
        folder = model and locate(model)
        if not (model and folder):
            return None
        try:
            encoder = _encoder(model, folder, _identity(folder))
            if loaded:
                encoder.load()
        except ModelDamaged as error:
            self.problem = str(error)
            return None
        return encoder

    def using[T](self, work: Callable[[VectorIndex], T]) -> T | None:
        """Runs the work on an index that knows of every change. None if there can be none.

        A damaged file is thrown away, and the work runs again on an empty one.
        """
        for is_retry in (False, True):
            try:
                if (index := self._index()) is None:
                    return None
                index.notice_changes(FEW)
                result = work(index)
            except (Failed, ValueError) as error:  # a ValueError is a vector of the wrong size
                self.problem = str(error)
                if is_retry or _is_passing(error):
                    break
                self.reset()
            else:
                self.problem = ""
                return result
        return None

    def backlog(self) -> int:
        """Without the few that a seldom used model leaves to the query that needs them."""
        count = self.using(lambda index: index.backlog()) or 0
        return 0 if self._is_seldom_used and count <= FEW else count

    def apply(self, progress: Progress = no_progress) -> None:
        def embed_all(index: VectorIndex) -> None:
            done = 0
            while batch := next(
                filter(None, (index.next_pending(k, _BATCH) for k in index.kinds)), []
            ):
                progress("Indexing by meaning", done, done + index.backlog())
                embed_now(index, batch, yielding=True)
                done += len(batch)
                index.notice_changes(FEW)
            if done:
                progress("Indexing by meaning", done, done)

        if self.backlog():
            self.using(embed_all)
            if self._is_seldom_used and (encoder := self.encoder(loaded=False)):
                encoder.unload()  # the multilingual model takes half a gigabyte
        if self.model and self.problem:
            raise Failed(self.problem)

    def erase(self, record_ids: Collection[str] = ()) -> None:
        """A file that cannot be cleaned, as its model is gone or another's, is deleted."""
        if self._files() and not self.using(_scrubbed):
            self.reset()

    def reset(self) -> None:
        with self._lock:
            self._open = None
            _delete(self._files())

    def fault(self) -> str:
        from afterwit.search.vector_checks import vector_fault

        return self.using(vector_fault) or ""

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open[1].close()
            self._open = None

    def _files(self) -> list[Path]:
        return list(self._store.home.cache.glob(f"{self._name}-*.sqlite3*"))

    def _index(self) -> VectorIndex | None:
        if (encoder := self.encoder(loaded=False)) is None:
            return None
        from afterwit.search.vector_index import FORMAT, VectorIndex

        path = self._store.home.cache / f"{self._name}-{FORMAT}-{encoder.tag}.sqlite3"
        with self._lock:
            # Another process may have replaced the file, and an open handle would not notice.
            if self._open is None or self._open[0] != _identity(path):
                # Other models' files, and the log of a file that someone deleted.
                own = path.name if path.exists() else "/"
                _delete([file for file in self._files() if not file.name.startswith(own)])
                index = VectorIndex(self._store, encoder, path, self._kinds)
                index.backlog()  # creates the file
                self._open = _identity(path), index
            return self._open[1]


def embed_now(index: VectorIndex, pending: Sequence[Pending], *, yielding: bool = False) -> None:
    if pending:
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads, initializer=_give_way if yielding else None) as workers:
            for batch in batched(pending, _BATCH):
                index.embed(batch, workers)


def _give_way() -> None:
    """Keeps a build from slowing a search. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(_BUILD_NICENESS)


@lru_cache(maxsize=4)
def _encoder(model: Model, folder: Path, installation: object) -> Encoder:
    """One for all stores, and a new one once the model was installed again."""
    from afterwit.search.models.encoder import Encoder

    return Encoder(model, folder)


def _identity(path: Path) -> tuple[Path, int]:
    try:
        return path, path.stat().st_ino
    except OSError:
        return path, -1


def _scrubbed(index: VectorIndex) -> bool:
    index.scrub()
    return True


def _is_passing(error: Exception) -> bool:
    """A busy file, a full disk or a damaged model says nothing against the vectors."""
    is_blocked = isinstance(error.__cause__, apsw.BusyError | apsw.FullError)
    return is_blocked or isinstance(error, ModelDamaged)


def _delete(files: Sequence[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()
