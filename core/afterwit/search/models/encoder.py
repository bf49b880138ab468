"""Runs an installed model."""

import zlib
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import repeat
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from afterwit.model.errors import Failed
from afterwit.search.models.catalog import Model

type Vectors = NDArray[np.float32]

DIMENSIONS = 384
MOST_TOKENS = 256
STYLES = ("error", "symptom", "task")
"""The ways of asking. `Encoder.styles` has a typical vector for each."""


class Encoder:
    """Threads may share one, and run in parallel."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model = model
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # The graph is written fused, so optimizing would only slow a cold start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
            )
            self.references: Vectors = np.load(folder / "references.npy")
            self.styles: Vectors = np.load(folder / "styles.npy")
        except Exception as error:  # both libraries raise plain Exceptions
            raise Failed(
                f"The model in {folder} is damaged. Run `afterwit adapters install` to replace it."
            ) from error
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

    def _pooled(self, text: str, most_tokens: int) -> Vectors:
        bounded = text[: 16 * most_tokens].encode(errors="replace").decode()
        cut = tokenizers.Truncation(max_length=most_tokens)
        ids = self._tokenizer.encode(bounded, truncation=cut).ids
        feed = {"ids": np.array([ids], np.int64), "positions": np.arange(len(ids))[None]}
        states: Vectors = self._session.run(None, feed)[0][0]
        pooled: Vectors = states[0] if self.model.pools_first_token else states.mean(axis=0)
        return pooled


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled
