"""Runs an installed model."""

import os
import threading
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterwit.search.models.catalog import Model, ModelDamaged
from afterwit.search.models.tokenizing import Tokenizer

type Vectors = NDArray[np.float32]

DIMENSIONS = 384
MOST_TOKENS = 256
_QUERY_TOKENS = 96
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
        self.unload()
        with self._reading():
            self.references: Vectors = np.load(folder / "references.npy")
            self.styles: Vectors = np.load(folder / "styles.npy")
        self._centre = self.references.mean(axis=0)
        self.tag = f"{model.folder_name}-{zlib.crc32(self.references.tobytes()):08x}"

    def encode(
        self, texts: Sequence[str], most_tokens: int = MOST_TOKENS, workers: Executor | None = None
    ) -> Vectors:
        """Unit vectors, as the model's publisher defines them."""
        pooled = list((workers.map if workers else map)(self._pooled, texts, repeat(most_tokens)))
        return unit(np.array(pooled, np.float32).reshape(len(texts), DIMENSIONS))

    def centred(self, vectors: Vectors) -> Vectors:
        """Without what all texts share, so that unrelated ones have a cosine near zero."""
        return unit(vectors - self._centre)

    def load(self) -> None:
        with self._reading():
            self._tokenizer.load()
            self._running()

    def unload(self) -> None:
        self._tokenizer = Tokenizer(self._folder / "tokenizer.json", self.model.is_byte_level)
        self._session: Any = None

    def _start(self, query: str) -> Future[Vectors]:
        return self._asking.submit(lambda: self.encode([query], _QUERY_TOKENS)[0])

    def _running(self) -> Any:
        with self._lock:
            self._session = self._session or _session(self._folder / "model.onnx")
            return self._session

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the libraries raise plain Exceptions
            raise ModelDamaged(self._folder) from error

    def _pooled(self, text: str, most_tokens: int) -> Vectors:
        with self._reading():
            ids = self._tokenizer.ids(text[: 16 * most_tokens].encode(errors="replace").decode())
            session = self._running()
        if len(ids) > most_tokens:
            ids = [*ids[: most_tokens - 1], ids[-1]]
        feed = {"ids": np.array([ids], np.int64), "positions": np.arange(len(ids))[None]}
        states: Vectors = session.run(None, feed)[0][0]
        pooled: Vectors = states[0] if self.model.pools_first_token else states.mean(axis=0)
        return pooled


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def _session(file: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import writes a device id and queues events
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    # The graph is written fused, so optimizing would only slow a cold start.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
