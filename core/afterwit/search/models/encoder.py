"""Runs an installed model."""

import threading
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import numpy as np

from afterwit.search.models.catalog import Model, ModelDamaged
from afterwit.search.models.runtime import Runtime
from afterwit.search.vectors import Vectors, unit

DIMENSIONS = 384
MOST_TOKENS = 256
STYLES = ("error", "symptom", "task")
"""The ways of asking. `Encoder.styles` has a typical vector for each."""


class Encoder:
    """Threads may share one, and run in parallel. The model is loaded for the first text."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model = model
        self._folder = folder
        self._lock = threading.Lock()
        self._asking = ThreadPoolExecutor(2)
        self.ask = lru_cache(maxsize=8)(self._start)
        """A query's vector, made in the background, and kept while that query is answered."""
        self._runtime: Runtime | None = None
        with self._reading():
            self.references: Vectors = np.load(folder / "references.npy")
            self.styles: Vectors = np.load(folder / "styles.npy")
        self.centre: Vectors = self.references.mean(axis=0)
        self.tag = f"{model.folder_name}-{zlib.crc32(self.references.tobytes()):08x}"

    def encode(
        self, texts: Sequence[str], most_tokens: int = MOST_TOKENS, workers: Executor | None = None
    ) -> Vectors:
        """Unit vectors, as the model's publisher defines them."""
        distinct = list(dict.fromkeys(texts))
        made = (workers.map if workers else map)(self._pooled, distinct, repeat(most_tokens))
        pooled = dict(zip(distinct, made, strict=True))
        return unit(np.array([pooled[text] for text in texts], np.float32).reshape(-1, DIMENSIONS))

    def centred(self, vectors: Vectors) -> Vectors:
        """Without what all texts share, so that unrelated ones have a cosine near zero."""
        return unit(vectors - self.centre)

    def load(self) -> Runtime:
        with self._lock, self._reading():
            self._runtime = self._runtime or Runtime(self._folder)
            return self._runtime

    def unload(self) -> None:
        self._runtime = None

    def _start(self, query: str, most_tokens: int) -> Future[Vectors]:
        return self._asking.submit(self._answer, query, most_tokens)

    def _answer(self, query: str, most_tokens: int) -> Vectors:
        return unit(self._pooled(query, most_tokens))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the libraries raise plain Exceptions
            raise ModelDamaged(self._folder) from error

    def _pooled(self, text: str, most_tokens: int) -> Vectors:
        return self.load().pooled(text, most_tokens, self.model.pools_first_token)
